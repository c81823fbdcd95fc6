/*
 * Embedded nodes found by an integer key, which need not be unique.
 *
 * uthash allocates for a table's first member and can refuse one. Here adding always succeeds:
 * if the buckets cannot grow, the chains do. The path of a send depends on that.
 */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include <stdbool.h>

#include "base/util.h"

enum { TABLE_SMALL = 4 };

struct table_node {
	struct table_node *next;
	struct table_node **pointer; /* what points here; NULL if it is in no table */
	uint64_t key;
};

/* All zeros is an empty table. It must not move once it has members. */
struct table {
	struct table_node **large;
	struct table_node *small[TABLE_SMALL];
	size_t large_mask;
	size_t count;
};

void table_add(struct table *table, struct table_node *node, uint64_t key);

/* The two halves of table_add(), for a member that comes when nothing may be allocated. */
bool table_reserve(struct table *table, size_t count);
void table_insert(struct table *table, struct table_node *node, uint64_t key);

/* Harmless if @node is in no table. */
void table_remove(struct table *table, struct table_node *node);

/* The next node with @key after @after, which is NULL at first. */
struct table_node *table_find(struct table *table, uint64_t key, const struct table_node *after);

/* Frees the buckets, and forgets any members. */
void table_release(struct table *table);

/* NOLINTBEGIN(bugprone-macro-parentheses): @node makes a declaration */
#define table_for_each_match(node, table, key)                                       \
	for (struct table_node *node = table_find(table, key, NULL); (node) != NULL; \
	     (node) = table_find(table, key, node))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
