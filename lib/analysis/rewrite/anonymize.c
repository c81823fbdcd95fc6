#include "analysis/rewrite/anonymize.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "state/record.h"
#include "topology/hosts.h"
#include "topology/index.h"

/* Its second bit says that no maker has assigned it. */
#define FIRST_GUID UINT64_C(0x0200000000000100)
/* A twin gives a port whose GUID is not known that of its node plus its number. */
enum { GUID_STEP = 0x100 };

/* The values of one sort are gathered in a first pass, and replaced by their ranks in a second. */
struct ranking {
	uint64_t *values;
	size_t count, capacity;
	bool is_sorted, lacks_memory;
};

struct disguise {
	struct ranking guids, names;
};

static int by_value(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static size_t rank_of(struct ranking *ranking, uint64_t value)
{
	if (ranking->is_sorted) {
		const uint64_t *found = ranking->values ?
						bsearch(&value, ranking->values, ranking->count,
							sizeof(value), by_value) :
						NULL;

		return found ? (size_t)(found - ranking->values) : 0;
	}
	if (ranking->count == ranking->capacity) {
		uint64_t *more =
			reallocarray(ranking->values, 2 * ranking->count + 64, sizeof(value));

		ranking->lacks_memory |= !more;
		if (!more)
			return 0;
		ranking->values = more;
		ranking->capacity = 2 * ranking->count + 64;
	}
	ranking->values[ranking->count++] = value;
	return 0;
}

static void sort_ranking(struct ranking *ranking)
{
	size_t kept = 0;

	if (ranking->count)
		qsort(ranking->values, ranking->count, sizeof(uint64_t), by_value);
	for (size_t i = 0; i < ranking->count; i++)
		if (!kept || ranking->values[kept - 1] != ranking->values[i])
			ranking->values[kept++] = ranking->values[i];
	ranking->count = kept;
	ranking->is_sorted = true;
}

static void disguise_guid(struct disguise *disguise, uint64_t *guid)
{
	size_t rank = *guid ? rank_of(&disguise->guids, *guid) : 0;

	if (*guid && disguise->guids.is_sorted)
		*guid = FIRST_GUID + rank * GUID_STEP;
}

/* An adapter that has the factory's description still looks as if it had. */
static void disguise_name(struct disguise *disguise, enum mdl_node_type type, char *description)
{
	struct state_node node = { .type = type };
	struct span host, name;
	const char *word = type == MDL_NODE_SWITCH ? "switch" : "node";
	size_t rank;

	memcpy(node.description, description, sizeof(node.description));
	host = host_name(&node);
	name = host.length ? host : visible_description(&node);
	rank = rank_of(&disguise->names, digest_of(name.start, name.length)) + 1;
	if (!disguise->names.is_sorted || !name.length)
		return;
	memset(description, 0, sizeof(node.description));
	if (host.length)
		snprintf(description, sizeof(node.description), "anon-%s-%zu %.*s", word, rank,
			 SPAN_ARGUMENTS(host_device(&node)));
	else
		snprintf(description, sizeof(node.description), "anon-%s-%zu%s", word, rank,
			 has_factory_description(&node) ? " Mellanox Technologies" : "");
}

static void disguise_record(struct disguise *disguise, struct record *record)
{
	struct blob *guids = record->parts[PART_GUIDS];

	for (size_t at = 0; guids && at < guids->size; at += sizeof(uint64_t)) {
		uint64_t guid = mdl_field_get(guids->bytes + at, MDL_GUID_INFO_GUID0);

		disguise_guid(disguise, &guid);
		mdl_field_set(guids->bytes + at, MDL_GUID_INFO_GUID0, guid);
	}
	if (record->namesake) {
		disguise_guid(disguise, &record->namesake->guid);
		disguise_name(disguise, MDL_NODE_ADAPTER, record->namesake->description);
	}
}

static void disguise_all(struct disguise *disguise, const struct state *state)
{
	for (uint32_t i = 0; i < state->node_count; i++) {
		struct state_node *node = state->nodes[i];

		disguise_guid(disguise, &node->guid);
		disguise_guid(disguise, &node->system_guid);
		disguise_name(disguise, node->type, node->description);
		for (unsigned number = 0; number <= node->port_count; number++) {
			disguise_guid(disguise, &node->ports[number].guid);
			if (node->records)
				disguise_record(disguise, &node->records[number]);
		}
	}
}

bool topology_anonymize(struct topology *topology)
{
	struct disguise disguise = { 0 };
	bool is_done;

	disguise_all(&disguise, &topology->state);
	is_done = !disguise.guids.lacks_memory && !disguise.names.lacks_memory;
	if (is_done) {
		topology->state.is_anonymized = true;
		sort_ranking(&disguise.guids);
		sort_ranking(&disguise.names);
		disguise_all(&disguise, &topology->state);
		for (uint32_t i = 0; i < topology->state.node_count; i++)
			*topology->state.nodes[i]->id = '\0';
	}
	free(disguise.guids.values);
	free(disguise.names.values);
	return is_done;
}
