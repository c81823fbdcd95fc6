#include "topology/index.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "state/record.h"

struct kept_string {
	struct kept_string *next;
	char text[];
};

const char *node_defined_at(const struct state_node *node, const char *file,
			    char buffer[LOG_LINE_MAX])
{
	struct position at = node_entry(node)->at;

	if (!at.line)
		return "";
	if (strcmp(at.file, file) != 0)
		snprintf(buffer, LOG_LINE_MAX, " at %s:%u", at.file, at.line);
	else
		snprintf(buffer, LOG_LINE_MAX, " at line %u", at.line);
	return buffer;
}

struct topology *topology_new(void)
{
	struct topology *topology = calloc(1, sizeof(*topology));

	if (!topology)
		return NULL;
	topology->index = calloc(1, sizeof(*topology->index));
	if (!topology->index) {
		free(topology);
		return NULL;
	}
	return topology;
}

#define FREE_LIST(head)                                                    \
	for (__typeof__(head) entry = (head), next; entry; entry = next) { \
		next = entry->next;                                        \
		free(entry);                                               \
	}

void topology_free(struct topology *topology)
{
	if (!topology)
		return;
	for (uint32_t i = 0; i < topology->state.node_count; i++) {
		if (!topology->borrows_records)
			records_free(topology->state.nodes[i]);
		free(node_entry(topology->state.nodes[i]));
	}
	table_release(&topology->index->ids);
	table_release(&topology->index->guids);
	FREE_MAP(topology->index->hosts);
	FREE_LIST(topology->index->guid_entries);
	FREE_LIST(topology->index->strings);
	FREE_LIST(topology->commands);
	FREE_LIST(topology->files);
	free(topology->index->described);
	free(topology->index);
	free(topology->state.nodes);
	free(topology);
}

static bool make_room_for_node(struct topology *topology)
{
	uint32_t capacity = topology->index->node_capacity;
	struct state_node **nodes;

	if (topology->state.node_count < capacity)
		return true;
	capacity = capacity ? capacity * 2 : 16;
	nodes = realloc(topology->state.nodes, capacity * sizeof(struct state_node *));
	if (!nodes)
		return false;
	topology->state.nodes = nodes;
	topology->index->node_capacity = capacity;
	return true;
}

struct state_node *index_add_node(struct topology *topology, struct span id, uint8_t port_count)
{
	size_t ports_size = (port_count + 1U) * sizeof(struct state_port);
	struct table *ids = &topology->index->ids;
	struct node_entry *entry;

	if (!make_room_for_node(topology) || !table_reserve(ids, ids->count + 1))
		return NULL;
	entry = calloc(1, sizeof(*entry) + ports_size + id.length + 1);
	if (!entry)
		return NULL;
	entry->node.index = topology->state.node_count;
	entry->node.id = memcpy((char *)entry->ports + ports_size, id.start, id.length);
	entry->node.port_count = port_count;
	entry->node.ports = entry->ports;
	table_insert(ids, &entry->by_id, digest_of(id.start, id.length));
	entry->first_port = topology->index->port_count;
	topology->index->port_count += port_count;
	topology->state.nodes[topology->state.node_count++] = &entry->node;
	return &entry->node;
}

struct state_node *index_find_id(const struct topology *topology, struct span id)
{
	uint64_t key = digest_of(id.start, id.length);

	table_for_each_match(found, &topology->index->ids, key) {
		struct node_entry *entry = container_of(found, struct node_entry, by_id);

		if (span_is(id, entry->node.id))
			return &entry->node;
	}
	return NULL;
}

const char *index_keep_string(struct topology *topology, const char *text)
{
	size_t size = strlen(text) + 1;
	struct kept_string *kept = malloc(sizeof(*kept) + size);

	if (!kept)
		return NULL;
	kept->next = topology->index->strings;
	topology->index->strings = kept;
	return memcpy(kept->text, text, size);
}

static struct node_entry **bucket_of(const struct topology *topology, struct span description)
{
	char buffer[DESCRIPTION_MAX + 1];
	unsigned hash;

	description = shorten_description(description, buffer);
	HASH_VALUE(description.start, (unsigned)description.length, hash);
	return &topology->index->described[hash % topology->index->bucket_count];
}

int index_descriptions(struct topology *topology)
{
	topology->index->bucket_count = topology->state.node_count;
	topology->index->described =
		calloc(topology->state.node_count, sizeof(struct node_entry *));
	if (!topology->index->described)
		return -ENOMEM;
	for (uint32_t i = topology->state.node_count; i--;) {
		struct node_entry *entry = node_entry(topology->state.nodes[i]);
		struct node_entry **bucket = bucket_of(topology, visible_description(&entry->node));

		entry->next_in_bucket = *bucket;
		*bucket = entry;
	}
	return 0;
}

void index_add_description(struct topology *topology, struct state_node *node)
{
	struct node_entry **end = bucket_of(topology, visible_description(node));

	while (*end)
		end = &(*end)->next_in_bucket;
	*end = node_entry(node);
}

struct state_node *index_find_description(const struct topology *topology, struct span text,
					  const struct state_node *after)
{
	struct node_entry *entry =
		after ? node_entry(after)->next_in_bucket : *bucket_of(topology, text);

	while (entry && !span_equal(visible_description(&entry->node), text))
		entry = entry->next_in_bucket;
	return entry ? &entry->node : NULL;
}

struct state_node *index_find_brief(const struct topology *topology, struct span text,
				    const struct state_node *after)
{
	struct node_entry *entry =
		after ? node_entry(after)->next_in_bucket : *bucket_of(topology, text);
	char buffer[DESCRIPTION_MAX + 1];

	while (entry &&
	       !span_equal(shorten_description(visible_description(&entry->node), buffer), text))
		entry = entry->next_in_bucket;
	return entry ? &entry->node : NULL;
}

struct guid_entry *index_find_guid(const struct topology *topology, uint64_t guid)
{
	struct table_node *found = table_find(&topology->index->guids, guid, NULL);

	return found ? container_of(found, struct guid_entry, by_guid) : NULL;
}

struct guid_entry *index_get_guid(struct topology *topology, uint64_t guid)
{
	struct guid_entry *entry = index_find_guid(topology, guid);
	struct table *guids = &topology->index->guids;

	if (entry)
		return entry;
	entry = table_reserve(guids, guids->count + 1) ? calloc(1, sizeof(*entry)) : NULL;
	if (!entry)
		return NULL;
	entry->next = topology->index->guid_entries;
	topology->index->guid_entries = entry;
	table_insert(guids, &entry->by_guid, guid);
	return entry;
}

struct host_entry *index_find_host(const struct topology *topology, struct span name)
{
	struct host_entry *entry;

	HASH_FIND(hh, topology->index->hosts, name.start, (unsigned)name.length, entry);
	return entry;
}

struct host_entry *index_get_host(struct topology *topology, struct span name)
{
	struct host_entry *entry = index_find_host(topology, name);

	if (entry)
		return entry;
	entry = calloc(1, sizeof(*entry));
	if (!entry)
		return NULL;
	HASH_ADD_KEYPTR(hh, topology->index->hosts, name.start, (unsigned)name.length, entry);
	if (!entry->hh.tbl) {
		free(entry);
		return NULL;
	}
	return entry;
}
