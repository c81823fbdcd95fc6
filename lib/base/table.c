#include "base/table.h"

#include <stdlib.h>

enum { GROWTH_BITS = 2 };

static size_t bucket_count(const struct table *table)
{
	return (size_t)1 << (TABLE_SMALL_BITS + table->extra_bits);
}

static struct table_node **buckets(struct table *table)
{
	return table->large ? table->large : table->small;
}

/* Keys mostly count up, and keeping neighbours together is kinder to the cache than mixing. */
static struct table_node **bucket(struct table *table, uint64_t key)
{
	unsigned bits = TABLE_SMALL_BITS + table->extra_bits;
	uint64_t rest = (key >> bits) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);

	return &buckets(table)[(key + rest) & (bucket_count(table) - 1)];
}

static void chain(struct table *table, struct table_node *node)
{
	node->pointer = bucket(table, node->key);
	node->next = *node->pointer;
	if (node->next)
		node->next->pointer = &node->next;
	*node->pointer = node;
}

/* Kept apart, so that a reservation that is met already costs next to nothing. */
__attribute__((noinline)) static bool grow(struct table *table)
{
	struct table_node **old = buckets(table), **was_large = table->large;
	size_t old_count = bucket_count(table);
	struct table_node **large = calloc(old_count << GROWTH_BITS, sizeof(struct table_node *));

	if (!large)
		return false;
	table->large = large;
	table->extra_bits += GROWTH_BITS;
	for (size_t i = 0; i < old_count; i++) {
		while (old[i]) {
			struct table_node *node = old[i];

			old[i] = node->next;
			chain(table, node);
		}
	}
	free(was_large);
	return true;
}

/* Keys that count up lie in two runs of buckets, which in a full table would overlap. */
static bool has_room(const struct table *table, size_t count)
{
	return count <= (table->large ? bucket_count(table) / 4 : bucket_count(table));
}

bool table_reserve(struct table *table, size_t count)
{
	while (!has_room(table, count))
		if (!grow(table))
			return false;
	return true;
}

void table_insert(struct table *table, struct table_node *node, uint64_t key)
{
	table->count++;
	node->key = key;
	chain(table, node);
}

void table_add(struct table *table, struct table_node *node, uint64_t key)
{
	table_reserve(table, table->count + 1);
	table_insert(table, node, key);
}

void table_remove(struct table *table, struct table_node *node)
{
	if (!node->pointer)
		return;
	*node->pointer = node->next;
	if (node->next)
		node->next->pointer = node->pointer;
	node->pointer = NULL;
	table->count--;
}

struct table_node *table_find(struct table *table, uint64_t key, const struct table_node *after)
{
	struct table_node *node = after ? after->next : *bucket(table, key);

	while (node && node->key != key)
		node = node->next;
	return node;
}

void table_release(struct table *table)
{
	free(table->large);
	*table = (struct table){ 0 };
}
