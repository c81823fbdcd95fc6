#include <stdbool.h>

#include "base/heap.h"
#include "base/random.h"
#include "support/test.h"

enum { ITEMS = 200, STEPS = 20000 };

struct item {
	struct heap_node node;
	uint64_t key;
	unsigned since;
	bool is_in;
};

static struct item *least_of(struct item *items)
{
	struct item *least = NULL;

	for (struct item *item = items; item < items + ITEMS; item++)
		if (item->is_in && (!least || item->key < least->key ||
				    (item->key == least->key && item->since < least->since)))
			least = item;
	return least;
}

static void take_out(struct heap *heap, struct item *item)
{
	heap_remove(heap, &item->node);
	item->is_in = false;
}

static void assert_follows_model(uint64_t seed, uint64_t keys)
{
	struct item items[ITEMS] = { 0 }, *least = NULL;
	struct heap heap = { 0 };

	for (unsigned step = 0; step < STEPS || least; step++) {
		struct item *item = &items[random_below(&seed, ITEMS)];

		if (least && (step >= STEPS || !random_below(&seed, 4))) {
			take_out(&heap, least);
		} else if (item->is_in) {
			take_out(&heap, item);
		} else {
			item->is_in = true;
			item->key = random_below(&seed, keys);
			item->since = step;
			heap_insert(&heap, &item->node, item->key);
		}
		least = least_of(items);
		assert_ptr_equal(heap.least, least ? &least->node : NULL);
	}
}

static void least_key_is_on_top_after_any_insertion_or_removal(void **state)
{
	for (uint64_t seed = 1; seed <= 4; seed++)
		assert_follows_model(seed, UINT64_MAX);
}

static void equal_keys_come_out_as_they_went_in(void **state)
{
	for (uint64_t keys = 1; keys <= 4; keys++)
		assert_follows_model(keys, keys);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(least_key_is_on_top_after_any_insertion_or_removal),
		cmocka_unit_test(equal_keys_come_out_as_they_went_in),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
