/* Regions, through which every byte of a program's memory is reached. Nothing else keeps one. */
#include <errno.h>

#include "verbs/transport.h"

/* A key's low byte is always 0, so that one that is slightly wrong is not its neighbour's. */
enum { KEY_SHIFT = 8, LAST_KEY = 0xffffff };

static void region_close(struct object *object)
{
	struct region *region = (struct region *)object;

	table_remove(&verbs_of(object)->adapter->regions, &region->by_key);
	ref_drop(&region->pd);
}

const struct object_type region_type = { "region", region_close, NULL, verbs_release };

int region_open(struct region *region, struct pd *pd)
{
	struct verbs *verbs = verbs_of(&pd->object);
	struct table *regions = &verbs->adapter->regions;
	uint32_t number;

	if (region->address + region->length < region->address ||
	    region->iova + region->length < region->iova)
		return -EINVAL;
	if ((region->access & (ACCESS_REMOTE_WRITE | ACCESS_REMOTE_ATOMIC)) &&
	    !(region->access & ACCESS_LOCAL_WRITE))
		return -EINVAL;
	if (regions->count == LAST_KEY)
		return -ENOMEM;
	number = verbs_free_number(regions, &verbs_fabric(verbs)->last_region_key, 1, LAST_KEY);
	object_init(&region->object, &region_type, &verbs->object);
	verbs_depend(&region->pd, &pd->object);
	region->key = number << KEY_SHIFT;
	table_add(regions, &region->by_key, number);
	return 0;
}

static struct region *find(const struct object *pd, struct segment segment, unsigned access)
{
	struct table_node *node =
		table_find(&verbs_of(pd)->adapter->regions, segment.key >> KEY_SHIFT, NULL);
	struct region *region = node ? container_of(node, struct region, by_key) : NULL;

	if (!region || region->key != segment.key || region->pd.object != pd ||
	    (access & ~region->access))
		return NULL;
	if (segment.address < region->iova || segment.length > region->length ||
	    segment.address - region->iova > region->length - segment.length)
		return NULL;
	return region;
}

/* As the specification says, the key of an empty segment is not looked at. */
bool segment_check(const struct object *pd, struct segment segment, unsigned access)
{
	return !segment.length || find(pd, segment, access);
}

bool segment_read(const struct object *pd, struct segment segment, unsigned access, void *bytes)
{
	const struct region *region = find(pd, segment, access);

	return !segment.length ||
	       (region && region->memory->read(region->memory,
					       region->address + (segment.address - region->iova),
					       bytes, segment.length));
}

bool segment_write(const struct object *pd, struct segment segment, unsigned access,
		   const void *bytes)
{
	const struct region *region = find(pd, segment, access);

	return !segment.length ||
	       (region && region->memory->write(region->memory,
						region->address + (segment.address - region->iova),
						bytes, segment.length));
}

uint64_t segments_length(const struct segments *segments)
{
	uint64_t length = 0;

	for (uint32_t i = 0; i < segments->count; i++)
		length += segments->each[i].length;
	return length;
}

bool segments_check(const struct object *pd, const struct segments *segments, unsigned access)
{
	for (uint32_t i = 0; i < segments->count; i++)
		if (!segment_check(pd, segments->each[i], access))
			return false;
	return true;
}

/* The part of @segment with up to @size bytes from *@offset on, which moves past the segment. */
static struct segment clip(struct segment segment, uint64_t *offset, size_t size)
{
	uint32_t skipped = (uint32_t)least(*offset, segment.length);

	*offset -= skipped;
	segment.address += skipped;
	segment.length = (uint32_t)least(segment.length - skipped, size);
	return segment;
}

bool segments_read(const struct object *pd, const struct segments *segments, uint64_t offset,
		   void *bytes, size_t size)
{
	size_t done = 0;

	for (uint32_t i = 0; i < segments->count && done < size; i++) {
		struct segment part = clip(segments->each[i], &offset, size - done);

		if (!segment_read(pd, part, 0, (char *)bytes + done))
			return false;
		done += part.length;
	}
	return done == size;
}

bool segments_write(const struct object *pd, const struct segments *segments, uint64_t offset,
		    const void *bytes, size_t size)
{
	size_t done = 0;

	for (uint32_t i = 0; i < segments->count && done < size; i++) {
		struct segment part = clip(segments->each[i], &offset, size - done);

		if (!segment_write(pd, part, ACCESS_LOCAL_WRITE, (const char *)bytes + done))
			return false;
		done += part.length;
	}
	return done == size;
}
