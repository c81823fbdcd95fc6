#include <stdbool.h>

#include "base/random.h"
#include "base/table.h"
#include "support/test.h"

enum { ITEMS = 700, KEYS = 400, STEPS = 8000 };

struct item {
	struct table_node node;
	bool is_in;
	uint64_t key;
};

static bool out_of_memory;

void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);

void *__wrap_calloc(size_t count, size_t size)
{
	return out_of_memory ? NULL : __real_calloc(count, size);
}

static void assert_matches(struct table *table, const struct item *items, uint64_t key)
{
	size_t expected = 0, found = 0, count = 0;

	for (const struct item *item = items; item < items + ITEMS; item++) {
		count += item->is_in;
		expected += item->is_in && item->key == key;
	}
	table_for_each_match(node, table, key) {
		const struct item *item = container_of(node, struct item, node);

		assert_true(item->is_in && item->key == key && ++found <= expected);
	}
	assert_int_equal(found, expected);
	assert_int_equal(table->count, count);
}

/* Keys are multiples of @stride. Returns whether the buckets grew. */
static bool follow_model(uint64_t seed, uint64_t stride)
{
	struct item items[ITEMS] = { 0 };
	struct table table = { 0 };
	bool grew;

	for (unsigned step = 0; step < STEPS; step++) {
		struct item *item = &items[random_below(&seed, ITEMS)];

		if (item->is_in || !random_below(&seed, 8)) {
			table_remove(&table, &item->node);
			item->is_in = false;
		} else {
			item->key = random_below(&seed, KEYS) * stride;
			item->is_in = true;
			table_add(&table, &item->node, item->key);
		}
		assert_matches(&table, items, item->key);
		assert_matches(&table, items, random_below(&seed, KEYS) * stride);
	}
	for (size_t i = 0; i < ITEMS; i++)
		table_remove(&table, &items[i].node);
	assert_int_equal(table.count, 0);
	grew = table.large;
	table_release(&table);
	assert_null(table_find(&table, 0, NULL));
	return grew;
}

static void table_finds_exactly_the_members_with_a_key(void **state)
{
	assert_true(follow_model(1, 1));
	assert_true(follow_model(2, UINT64_C(1) << 32));
	assert_true(follow_model(3, UINT64_MAX / KEYS));
}

static void table_works_without_memory_to_grow(void **state)
{
	out_of_memory = true;
	assert_false(follow_model(4, 1));
	out_of_memory = false;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(table_finds_exactly_the_members_with_a_key),
		cmocka_unit_test(table_works_without_memory_to_grow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
