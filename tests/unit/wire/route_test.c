/* The rules for an adapter are Linux's. A switch also takes up a route that began by LID. */
#include "base/util.h"
#include "support/test.h"
#include "wire/route.h"

enum { OUT = 0, BACK = SMP_DIRECTION };
enum { ADAPTER, SWITCH };
enum { ANY = MDL_LID_PERMISSIVE, LID = 77 };

/* Hop i of every route leaves by port INITIAL + i and returns by port RETURN + i. */
enum { INITIAL = 100, RETURN = 10, OTHER = 5 };

struct rule {
	uint16_t direction;
	uint8_t count, pointer;
	uint16_t dr_slid, dr_dlid;
	uint8_t port;

	uint8_t new_pointer;
	uint16_t target; /* the port or the LID of the verdict */
	enum route_verdict verdict;
	bool records; /* the port in the return path */
};

#define DROP .verdict = ROUTE_DISCARD
#define STAY(pointer) .verdict = ROUTE_HERE, .new_pointer = (pointer)
#define LEAVE(pointer, port) .verdict = ROUTE_PORT, .new_pointer = (pointer), .target = (port)
#define BY_LID(pointer, lid) .verdict = ROUTE_BY_LID, .new_pointer = (pointer), .target = (lid)

typedef struct route_step router(struct mad *smp, bool is_switch, uint8_t port);

static struct mad smp_for(const struct rule *rule)
{
	struct mad smp = {
		.mgmt_class = MDL_CLASS_SMP_DIRECTED,
		.status = htobe16(rule->direction),
		.hop_count = rule->count,
		.hop_pointer = rule->pointer,
		.dr_slid = htobe16(rule->dr_slid),
		.dr_dlid = htobe16(rule->dr_dlid),
	};

	for (int hop = 1; hop <= MDL_HOPS_MAX; hop++) {
		smp.initial_path[hop] = INITIAL + hop;
		smp.return_path[hop] = RETURN + hop;
	}
	return smp;
}

static void assert_rules(router *route, bool is_switch, const struct rule *rules, size_t count)
{
	for (const struct rule *rule = rules; rule < rules + count; rule++) {
		struct mad smp = smp_for(rule), expected = smp;
		struct route_step step = route(&smp, is_switch, rule->port);
		unsigned target = step.verdict == ROUTE_PORT ? step.port : step.lid;

		if (step.verdict != rule->verdict || target != rule->target)
			fail_msg("rule %td: verdict %d, target %u", rule - rules, step.verdict,
				 target);
		if (step.verdict == ROUTE_DISCARD)
			continue;
		expected.hop_pointer = rule->new_pointer;
		if (rule->records)
			expected.return_path[rule->pointer] = rule->port;
		assert_memory_equal(&smp, &expected, sizeof(smp));
	}
}

static void adapter_sends_only_from_the_ends_of_a_route(void **state)
{
	static const struct rule rules[] = {
		{ OUT, 3, 0, ANY, ANY, INITIAL + 1, LEAVE(1, INITIAL + 1) },
		{ OUT, 3, 0, ANY, LID, INITIAL + 1, LEAVE(1, INITIAL + 1) },
		{ OUT, 3, 0, ANY, ANY, OTHER, DROP },
		{ OUT, 3, 1, ANY, ANY, INITIAL + 2, DROP },
		{ OUT, 3, 2, ANY, ANY, INITIAL + 3, DROP },
		{ OUT, 3, 3, ANY, ANY, OTHER, STAY(4) },
		{ OUT, 3, 3, ANY, LID, OTHER, DROP },
		{ OUT, 0, 0, ANY, ANY, OTHER, STAY(1) },
		{ OUT, 0, 0, ANY, LID, OTHER, DROP },
		{ OUT, 3, 4, ANY, ANY, OTHER, STAY(4) },
		{ OUT, 3, 5, ANY, ANY, OTHER, DROP },
		{ OUT, 3, 0, LID, ANY, OTHER, BY_LID(0, 0) },
		{ BACK, 3, 4, ANY, ANY, RETURN + 3, LEAVE(3, RETURN + 3) },
		{ BACK, 3, 4, ANY, ANY, OTHER, DROP },
		{ BACK, 3, 3, ANY, ANY, RETURN + 2, DROP },
		{ BACK, 3, 2, ANY, ANY, RETURN + 1, DROP },
		{ BACK, 3, 1, ANY, ANY, OTHER, STAY(0) },
		{ BACK, 3, 1, LID, ANY, OTHER, DROP },
		{ BACK, 0, 1, ANY, ANY, OTHER, STAY(0) },
		{ BACK, 3, 0, ANY, ANY, OTHER, STAY(0) },
		{ BACK, 3, 5, ANY, ANY, RETURN + 4, DROP },
		{ BACK, 3, 4, ANY, LID, OTHER, BY_LID(4, 0) },
	};

	assert_rules(route_depart, ADAPTER, rules, ARRAY_SIZE(rules));
}

static void adapter_receives_only_at_the_ends_of_a_route(void **state)
{
	static const struct rule rules[] = {
		{ OUT, 3, 0, ANY, ANY, INITIAL + 1, DROP },
		{ OUT, 3, 1, ANY, ANY, INITIAL + 2, DROP },
		{ OUT, 3, 2, ANY, ANY, INITIAL + 3, DROP },
		{ OUT, 3, 3, ANY, ANY, OTHER, STAY(4), .records = true },
		{ OUT, 3, 3, LID, ANY, OTHER, STAY(4), .records = true },
		{ OUT, 3, 3, ANY, LID, OTHER, DROP },
		{ OUT, 0, 0, ANY, ANY, OTHER, STAY(1) },
		{ OUT, 3, 4, ANY, LID, OTHER, STAY(4) },
		{ OUT, 3, 5, ANY, ANY, OTHER, DROP },
		{ BACK, 3, 4, ANY, ANY, RETURN + 3, STAY(3) },
		{ BACK, 3, 4, ANY, ANY, OTHER, DROP },
		{ BACK, 3, 3, ANY, ANY, RETURN + 2, DROP },
		{ BACK, 3, 2, ANY, ANY, RETURN + 1, DROP },
		{ BACK, 3, 1, ANY, ANY, OTHER, STAY(0) },
		{ BACK, 3, 1, LID, ANY, OTHER, DROP },
		{ BACK, 3, 0, LID, ANY, OTHER, STAY(0) },
		{ BACK, 3, 5, ANY, ANY, RETURN + 4, DROP },
	};

	assert_rules(route_arrive, ADAPTER, rules, ARRAY_SIZE(rules));
}

static void switch_sends_by_any_port_and_from_any_hop(void **state)
{
	static const struct rule rules[] = {
		{ OUT, 3, 0, ANY, ANY, 0, LEAVE(1, INITIAL + 1) },
		{ OUT, 3, 2, ANY, ANY, 0, LEAVE(3, INITIAL + 3) },
		{ OUT, 3, 3, ANY, ANY, 0, STAY(4) },
		{ OUT, 0, 0, ANY, LID, 0, BY_LID(1, LID) },
		{ OUT, 3, 4, ANY, ANY, 0, STAY(4) },
		{ OUT, 3, 5, ANY, ANY, 0, DROP },
		{ OUT, 3, 0, LID, ANY, 0, BY_LID(0, 0) },
		{ BACK, 3, 4, ANY, ANY, 0, LEAVE(3, RETURN + 3) },
		{ BACK, 3, 2, ANY, ANY, 0, LEAVE(1, RETURN + 1) },
		{ BACK, 3, 1, ANY, ANY, 0, STAY(0) },
		{ BACK, 3, 1, LID, ANY, 0, BY_LID(0, LID) },
		{ BACK, 3, 0, ANY, ANY, 0, STAY(0) },
		{ BACK, 3, 5, ANY, ANY, 0, DROP },
	};

	assert_rules(route_depart, SWITCH, rules, ARRAY_SIZE(rules));
}

static void switch_passes_on_what_is_not_for_it(void **state)
{
	static const struct rule rules[] = {
		{ OUT, 3, 0, LID, ANY, OTHER, LEAVE(1, INITIAL + 1) },
		{ OUT, 3, 1, ANY, ANY, OTHER, LEAVE(2, INITIAL + 2), .records = true },
		{ OUT, 3, 2, ANY, ANY, OTHER, LEAVE(3, INITIAL + 3), .records = true },
		{ OUT, 3, 3, ANY, ANY, OTHER, STAY(4), .records = true },
		{ OUT, 3, 3, ANY, LID, OTHER, BY_LID(4, LID), .records = true },
		{ OUT, 3, 3, ANY, 0, OTHER, DROP },
		{ OUT, 3, 4, ANY, LID, OTHER, STAY(4) },
		{ OUT, 3, 5, ANY, ANY, OTHER, DROP },
		{ BACK, 3, 4, ANY, LID, OTHER, LEAVE(3, RETURN + 3) },
		{ BACK, 3, 3, ANY, ANY, OTHER, LEAVE(2, RETURN + 2) },
		{ BACK, 3, 2, ANY, ANY, OTHER, LEAVE(1, RETURN + 1) },
		{ BACK, 3, 1, ANY, ANY, OTHER, STAY(0) },
		{ BACK, 3, 1, LID, ANY, OTHER, BY_LID(0, LID) },
		{ BACK, 3, 0, LID, ANY, OTHER, STAY(0) },
		{ BACK, 3, 5, ANY, ANY, OTHER, DROP },
	};

	assert_rules(route_arrive, SWITCH, rules, ARRAY_SIZE(rules));
}

static void route_of_more_than_63_hops_is_always_refused(void **state)
{
	for (int pointer = 0; pointer <= UINT8_MAX; pointer++) {
		const struct rule rules[] = {
			{ OUT, 64, pointer, ANY, ANY, INITIAL + 1, DROP },
			{ OUT, 64, pointer, LID, LID, INITIAL + 1, DROP },
			{ BACK, 64, pointer, ANY, ANY, RETURN + 1, DROP },
			{ BACK, 255, pointer, LID, LID, RETURN + 1, DROP },
		};

		for (int kind = ADAPTER; kind <= SWITCH; kind++) {
			assert_rules(route_depart, kind, rules, ARRAY_SIZE(rules));
			assert_rules(route_arrive, kind, rules, ARRAY_SIZE(rules));
		}
	}
}

static void response_retraces_the_longest_route(void **state)
{
	struct mad smp = smp_for(&(struct rule){ OUT, MDL_HOPS_MAX, 0, ANY, ANY, 0, DROP });

	memset(smp.return_path, 0, sizeof(smp.return_path));
	assert_int_equal(route_depart(&smp, ADAPTER, INITIAL + 1).port, INITIAL + 1);
	for (int hop = 1; hop < MDL_HOPS_MAX; hop++)
		assert_int_equal(route_arrive(&smp, SWITCH, hop).port, INITIAL + hop + 1);
	assert_int_equal(route_arrive(&smp, ADAPTER, 2).verdict, ROUTE_HERE);
	mad_turn_round(&smp, 0);
	assert_int_equal(route_depart(&smp, ADAPTER, 2).port, 2);
	for (int hop = MDL_HOPS_MAX - 1; hop > 0; hop--)
		assert_int_equal(route_arrive(&smp, SWITCH, INITIAL + hop + 1).port, hop);
	assert_int_equal(route_arrive(&smp, ADAPTER, INITIAL + 1).verdict, ROUTE_HERE);
	assert_int_equal(smp.hop_pointer, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(adapter_sends_only_from_the_ends_of_a_route),
		cmocka_unit_test(adapter_receives_only_at_the_ends_of_a_route),
		cmocka_unit_test(switch_sends_by_any_port_and_from_any_hop),
		cmocka_unit_test(switch_passes_on_what_is_not_for_it),
		cmocka_unit_test(route_of_more_than_63_hops_is_always_refused),
		cmocka_unit_test(response_retraces_the_longest_route),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
