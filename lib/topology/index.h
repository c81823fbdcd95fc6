/* The memory of a topology, and the maps that find its nodes. */
#ifndef TOPOLOGY_INDEX_H
#define TOPOLOGY_INDEX_H

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include "base/table.h"
#include "topology/scan.h"
#include "topology/topology.h"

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

/* One allocation holds a node, its ports and then its id. */
struct node_entry {
	struct state_node node;
	struct table_node by_id;
	struct node_entry *next_in_host, *next_in_bucket;
	struct position at;  /* where the source defines it; valid only while it is being built */
	uint32_t first_port; /* its port 1, among the ports of all nodes */
	bool is_renamed;
	bool is_from_cable_plan, is_type_assumed;
	char device_name[DEVICE_NAME_MAX + 1];
	struct state_port ports[];
};

/* Nodes and ports are numbered apart, so one node's GUID may be that of another node's port. */
struct guid_entry {
	struct table_node by_guid;
	struct state_node *node;       /* whose node GUID it is, or NULL */
	struct state_node *port_owner; /* whose port has it, or NULL */
	struct guid_entry *next;
};

/* The adapters whose descriptions begin with one host name, in the source's order. */
struct host_entry {
	struct node_entry *first, *last;
	unsigned count;
	bool ambiguous; /* they cannot all be in one machine */
	UT_hash_handle hh;
};

struct topology_index {
	struct table ids, guids; /* uthash's longer chains made a seventh of a load */
	struct guid_entry *guid_entries;
	struct host_entry *hosts;
	struct node_entry **described; /* a bucket for each node, by description */
	struct kept_string *strings;
	uint32_t node_capacity, port_count, bucket_count;
};

static inline struct node_entry *node_entry(const struct state_node *node)
{
	return container_of(node, struct node_entry, node);
}

/* Nobody can see the blanks that some descriptions begin or end with. */
static inline struct span visible_description(const struct state_node *node)
{
	return span_trim(span_of(node->description));
}

/* " at line 3" for a message about @file, " at FILE:3" if it is from another, or "". */
const char *node_defined_at(const struct state_node *node, const char *file,
			    char buffer[LOG_LINE_MAX]);

/* All that allocate return NULL when memory runs out. topology_free() undoes them. */
struct topology *topology_new(void);

/* Appends a node that has only its index, id and uncabled ports. @id must be new. */
struct state_node *index_add_node(struct topology *topology, struct span id, uint8_t port_count);
struct state_node *index_find_id(const struct topology *topology, struct span id);

/* A copy of @text that lives as long as @topology. */
const char *index_keep_string(struct topology *topology, const char *text);

/* Once the descriptions are final. Returns 0 or -ENOMEM. */
int index_descriptions(struct topology *topology);
/* Likewise for a node that was added after that. */
void index_add_description(struct topology *topology, struct state_node *node);
/* The next node, in the source's order, that is visibly described so. @after is NULL at first. */
struct state_node *index_find_description(const struct topology *topology, struct span text,
					  const struct state_node *after);

/* Likewise for those whose description shortens to @text. */
struct state_node *index_find_brief(const struct topology *topology, struct span text,
				    const struct state_node *after);
/* Drops what every managed switch says. The result is @description, or is in @buffer. */
struct span shorten_description(struct span description, char buffer[DESCRIPTION_MAX + 1]);

/* The index_get_*() calls add an empty entry if there is none. */
struct guid_entry *index_get_guid(struct topology *topology, uint64_t guid);
struct guid_entry *index_find_guid(const struct topology *topology, uint64_t guid);

/* @name must live as long as @topology. */
struct host_entry *index_get_host(struct topology *topology, struct span name);
struct host_entry *index_find_host(const struct topology *topology, struct span name);

#endif
