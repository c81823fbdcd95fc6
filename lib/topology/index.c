#include "topology/index.h"

#include <stdlib.h>
#include <string.h>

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

/* Clearing a map leaves its entries chained, and costs less than deleting each. */
#define FREE_MAP(head)                                 \
	do {                                           \
		__typeof__(head) entry = (head), next; \
		HASH_CLEAR(hh, head);                  \
		for (; entry; entry = next) {          \
			next = entry->hh.next;         \
			free(entry);                   \
		}                                      \
	} while (0)

void topology_free(struct topology *topology)
{
	if (!topology)
		return;
	FREE_MAP(topology->index->hosts);
	FREE_MAP(topology->index->guids);
	FREE_MAP(topology->index->ids);
	free(topology->index);
	free(topology->nodes);
	free(topology);
}

static bool make_room_for_node(struct topology *topology)
{
	uint32_t capacity = topology->index->node_capacity;
	struct topology_node **nodes;

	if (topology->node_count < capacity)
		return true;
	capacity = capacity ? capacity * 2 : 16;
	nodes = realloc(topology->nodes, capacity * sizeof(struct topology_node *));
	if (!nodes)
		return false;
	topology->nodes = nodes;
	topology->index->node_capacity = capacity;
	return true;
}

struct topology_node *index_add_node(struct topology *topology, struct span id, uint8_t port_count)
{
	size_t ports_size = (port_count + 1U) * sizeof(struct topology_port);
	struct node_entry *entry;

	if (!make_room_for_node(topology))
		return NULL;
	entry = calloc(1, sizeof(*entry) + ports_size + id.length + 1);
	if (!entry)
		return NULL;
	entry->node.index = topology->node_count;
	entry->node.id = memcpy((char *)entry->ports + ports_size, id.start, id.length);
	entry->node.port_count = port_count;
	entry->node.ports = entry->ports;
	HASH_ADD_KEYPTR(hh, topology->index->ids, entry->node.id, (unsigned)id.length, entry);
	if (!entry->hh.tbl) {
		free(entry);
		return NULL;
	}
	topology->nodes[topology->node_count++] = &entry->node;
	return &entry->node;
}

struct topology_node *index_find_id(const struct topology *topology, struct span id)
{
	struct node_entry *entry;

	HASH_FIND(hh, topology->index->ids, id.start, (unsigned)id.length, entry);
	return entry ? &entry->node : NULL;
}

struct guid_entry *index_find_guid(const struct topology *topology, uint64_t guid)
{
	struct guid_entry *entry;

	HASH_FIND(hh, topology->index->guids, &guid, sizeof(guid), entry);
	return entry;
}

struct guid_entry *index_get_guid(struct topology *topology, uint64_t guid)
{
	struct guid_entry *entry = index_find_guid(topology, guid);

	if (entry)
		return entry;
	entry = calloc(1, sizeof(*entry));
	if (!entry)
		return NULL;
	entry->guid = guid;
	HASH_ADD(hh, topology->index->guids, guid, sizeof(guid), entry);
	if (!entry->hh.tbl) {
		free(entry);
		return NULL;
	}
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
