/* The two state machines of a port, and the training of its link. */
#include <stdio.h>

#include "fixture.h"

enum { WIDTH_1X = 1, WIDTH_4X = 2, WIDTH_12X = 8, WIDTH_2X = 16, NO_EXTENDED_SPEED = 30 };

static int set_state(uint64_t state)
{
	return set_port(LEAF1, 2, MDL_PORT_INFO_STATE, state);
}

static void set_physical(uint16_t lid, unsigned number, uint64_t state)
{
	assert_int_equal(set_port(lid, number, MDL_PORT_INFO_PHYSICAL_STATE, state), 0);
}

static void assert_rate(const char *expected)
{
	for (int end = 0; end < 2; end++) {
		struct rate rate = port_rate(end ? port_at(HOST2, 1) : port_at(LEAF1, 2));
		char text[16];

		snprintf(text, sizeof(text), "%ux%s", rate.lanes, speed_name(rate.speed));
		assert_string_equal(text, expected);
	}
}

static void bring_to(uint64_t state)
{
	control("link %s leaf1:2", state == MDL_PORT_DOWN ? "down" : "up");
	assert_int_equal(set_state(MDL_PORT_DOWN), 0);
	for (uint64_t next = MDL_PORT_ARMED; next <= state; next++)
		assert_int_equal(set_state(next), 0);
	assert_int_equal(field_at(LEAF1, 2, STATE), state);
}

static void only_legal_transitions_are_obeyed(void **state)
{
	enum { DOWN = MDL_PORT_DOWN, INIT, ARMED, ACTIVE };
	/* The result, by the present state and the one asked for; 0 is a refusal. */
	static const uint8_t results[ACTIVE + 1][16] = {
		[DOWN] = { DOWN, DOWN },
		[INIT] = { INIT, INIT, 0, ARMED },
		[ARMED] = { ARMED, INIT, 0, ARMED, ACTIVE },
		[ACTIVE] = { ACTIVE, INIT, 0, 0, ACTIVE },
	};

	for (unsigned from = DOWN; from <= ACTIVE; from++) {
		for (unsigned to = 0; to < 16; to++) {
			unsigned result = results[from][to];

			bring_to(from);
			assert_int_equal(set_state(to), result ? 0 : MDL_STATUS_INVALID_VALUE);
			assert_int_equal(field_at(LEAF1, 2, STATE), result ? result : from);
		}
	}
}

static void a_set_with_one_bad_field_changes_nothing(void **state)
{
	static const struct {
		enum mdl_field field;
		uint64_t value;
	} bad[] = {
		{ MDL_PORT_INFO_PHYSICAL_STATE, MDL_PHYSICAL_LINK_UP },
		{ MDL_PORT_INFO_DOWN_DEFAULT_STATE, MDL_PHYSICAL_DISABLED },
		{ MDL_PORT_INFO_WIDTH_ENABLED, WIDTH_12X },
		{ MDL_PORT_INFO_SPEED_EXT_ENABLED, 8 },
		{ MDL_PORT_INFO_NEIGHBOR_MTU, 6 },
		{ MDL_PORT_INFO_OPERATIONAL_VLS, 5 },
		{ MDL_PORT_INFO_LID, 0xc000 },
	};
	uint8_t before[SMP_DATA_SIZE], wanted[SMP_DATA_SIZE];

	memcpy(before, port_at(HOST2, 1)->info, sizeof(before));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		memcpy(wanted, before, sizeof(wanted));
		mdl_field_set(wanted, MDL_PORT_INFO_STATE, 0);
		mdl_field_set(wanted, MDL_PORT_INFO_PHYSICAL_STATE, 0);
		mdl_field_set(wanted, MDL_PORT_INFO_HOQ_LIFETIME, 7);
		mdl_field_set(wanted, bad[i].field, bad[i].value);
		assert_int_equal(mdl_set(lab.smp, TO(.lid = HOST2), MDL_ATTR_PORT_INFO, 1, wanted,
					 sizeof(wanted)),
				 MDL_STATUS_INVALID_VALUE);
		assert_memory_equal(port_at(HOST2, 1)->info, before, sizeof(before));
	}
}

static void port_info_keeps_what_is_set_across_a_reset(void **state)
{
	static const enum mdl_field fields[] = {
		MDL_PORT_INFO_HOQ_LIFETIME,    MDL_PORT_INFO_VL_STALL_COUNT,
		MDL_PORT_INFO_VL_HIGH_LIMIT,   MDL_PORT_INFO_NEIGHBOR_MTU,
		MDL_PORT_INFO_OPERATIONAL_VLS, MDL_PORT_INFO_SUBNET_TIMEOUT,
		MDL_PORT_INFO_GID_PREFIX,      MDL_PORT_INFO_OVERRUN_ERRORS,
	};
	uint8_t info[SMP_DATA_SIZE] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		assert_int_equal(set_port(HOST2, 1, fields[i], 2), 0);
	set_physical(HOST2, 1, MDL_PHYSICAL_POLLING);
	assert_int_equal(
		mdl_get(lab.smp, TO(.lid = HOST2), MDL_ATTR_PORT_INFO, 1, info, sizeof(info)), 0);
	assert_int_equal(mdl_field_get(info, MDL_PORT_INFO_STATE), MDL_PORT_INIT);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		assert_int_equal(mdl_field_get(info, fields[i]), 2);
}

static void a_link_change_is_flagged_counted_and_trapped(void **state)
{
	uint8_t info[SMP_DATA_SIZE] = { 0 };
	const struct mdl_address *leaf = TO(.lid = LEAF1);

	set_physical(LEAF1, 2, MDL_PHYSICAL_DISABLED);
	assert_int_equal(field_at(LEAF1, 2, PHYSICAL_STATE), MDL_PHYSICAL_DISABLED);
	assert_int_equal(field_at(HOST2, 1, PHYSICAL_STATE), MDL_PHYSICAL_POLLING);
	assert_int_equal(field_at(HOST2, 1, STATE), MDL_PORT_DOWN);
	assert_int_equal(counter_at(LEAF1, 2, LINK_DOWNED), 1);
	assert_int_equal(counter_at(HOST2, 1, LINK_DOWNED), 1);

	assert_int_equal(mdl_get(lab.smp, leaf, MDL_ATTR_SWITCH_INFO, 0, info, sizeof(info)), 0);
	assert_int_equal(mdl_field_get(info, MDL_SWITCH_INFO_PORT_STATE_CHANGE), 1);
	assert_int_equal(mdl_set(lab.smp, leaf, MDL_ATTR_SWITCH_INFO, 0, info, sizeof(info)), 0);
	assert_int_equal(mdl_field_get(info, MDL_SWITCH_INFO_PORT_STATE_CHANGE), 0);

	control("wait 0.1");
	assert_int_equal(lab.trap_count, 1);
	assert_int_equal(trap_field(0, MDL_NOTICE_TRAP_NUMBER), 128);
	assert_int_equal(trap_field(0, MDL_NOTICE_ISSUER_LID), LEAF1);
}

static void a_link_runs_at_every_rate(void **state)
{
	static const char *const rates[] = { "1xSDR", "4xDDR", "8xQDR",	 "4xFDR10", "4xFDR",
					     "4xEDR", "2xHDR", "12xNDR", "4xXDR",   "1xQDR" };

	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		control("link rate leaf1:2 %s", rates[i]);
		assert_rate(rates[i]);
	}
}

static void a_link_retrains_to_the_best_that_both_ends_enable(void **state)
{
	assert_int_equal(set_port(LEAF1, 2, MDL_PORT_INFO_WIDTH_ENABLED, WIDTH_1X | WIDTH_2X), 0);
	assert_int_equal(set_port(HOST2, 1, MDL_PORT_INFO_SPEED_EXT_ENABLED, 3), 0);
	assert_rate("4xHDR");
	set_physical(LEAF1, 2, MDL_PHYSICAL_POLLING);
	assert_rate("2xEDR");

	assert_int_equal(set_port(HOST2, 1, MDL_PORT_INFO_WIDTH_ENABLED, WIDTH_1X | WIDTH_4X), 0);
	assert_int_equal(set_port(LEAF1, 2, MDL_PORT_INFO_SPEED_EXT_ENABLED, NO_EXTENDED_SPEED), 0);
	assert_int_equal(set_port(LEAF1, 2, MDL_PORT_INFO_SPEED_ENABLED, 3), 0);
	set_physical(HOST2, 1, MDL_PHYSICAL_POLLING);
	assert_rate("1xDDR");
}

static void ends_with_no_common_width_stay_down_until_a_power_cycle(void **state)
{
	assert_int_equal(set_port(LEAF1, 2, MDL_PORT_INFO_WIDTH_ENABLED, WIDTH_4X), 0);
	assert_int_equal(set_port(HOST2, 1, MDL_PORT_INFO_WIDTH_ENABLED, WIDTH_1X), 0);
	set_physical(LEAF1, 2, MDL_PHYSICAL_POLLING);
	assert_string_equal(control("link up leaf1:2"),
			    "the link at leaf1:2 stays down: its ends enable no rate in common\n");
	control("node down host002");
	control("node up host002");
	assert_int_equal(field_at(HOST2, 1, STATE), MDL_PORT_INIT);
	assert_rate("4xHDR");
}

static void a_port_in_init_carries_only_smps(void **state)
{
	bring_to(MDL_PORT_INIT);
	assert_int_equal(get_node_info(TO(.lid = HOST2)), 0);
	assert_int_equal(ping(lab.pma, TO(.lid = HOST2)), -ETIMEDOUT);
	assert_string_equal(lab.drop, "leaf1:2: the port is not Active");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		lab_test(only_legal_transitions_are_obeyed),
		lab_test(a_set_with_one_bad_field_changes_nothing),
		lab_test(port_info_keeps_what_is_set_across_a_reset),
		lab_test(a_link_change_is_flagged_counted_and_trapped),
		lab_test(a_link_runs_at_every_rate),
		lab_test(a_link_retrains_to_the_best_that_both_ends_enable),
		lab_test(ends_with_no_common_width_stay_down_until_a_power_cycle),
		lab_test(a_port_in_init_carries_only_smps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
