/* When traps are repeated, and what ends that. */
#include "fixture.h"

enum { TRIES = 6 };

static void repress(uint16_t lid, uint64_t tid)
{
	struct mdl_mad *mad;

	assert_int_equal(mdl_mad_get(lab.smp, &mad), 0);
	mdl_field_set(mdl_mad_header(mad), MDL_MAD_TID, tid);
	assert_true(mdl_send(lab.smp, mad,
			     MDL_OPTS(mdl_send_opts, .to.lid = lid, .attribute = MDL_ATTR_NOTICE,
				      .method = MDL_METHOD_TRAP_REPRESS, .timeout_ms = MDL_NONE)) >
		    0);
}

static void every_trap_backs_off_and_ends_after_six_tries(void **state)
{
	static const unsigned numbers[] = { 128, 129, 130, 131, 144, 145, 256, 257, 258 };
	static const unsigned milliseconds[TRIES] = { 0, 500, 1500, 3500, 7500, 15500 };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		uint64_t start = mdl_now(lab.context);

		lab.trap_count = 0;
		control("trap leaf2 %u", numbers[i]);
		control("wait 1000");
		assert_int_equal(lab.trap_count, TRIES);
		assert_int_equal(trap_field(0, MDL_NOTICE_TRAP_NUMBER), numbers[i]);
		for (size_t try = 0; try < TRIES; try++) {
			assert_int_equal(lab.traps[try].time - start,
					 milliseconds[try] * MILLISECOND);
			assert_memory_equal(&lab.traps[try].mad, &lab.traps[0].mad, MDL_MAD_SIZE);
		}
	}
}

static void only_a_repress_with_its_tid_ends_a_trap(void **state)
{
	control("trap leaf2 129");
	control("wait 0.1");
	repress(LEAF2, be64toh(lab.traps[0].mad.tid) + 1);
	control("wait 0.5");
	assert_int_equal(lab.trap_count, 2);
	repress(LEAF2, be64toh(lab.traps[0].mad.tid));
	control("wait 1000");
	assert_int_equal(lab.trap_count, 2);
}

static void a_flapping_link_keeps_one_trap_pending(void **state)
{
	for (int i = 0; i < 100; i++) {
		control("link down leaf2:1");
		control("link up leaf2:1");
	}
	control("wait 1000");
	assert_int_equal(lab.trap_count, TRIES);
}

static void a_flood_of_bad_keys_raises_one_trap_at_a_time(void **state)
{
	for (uint16_t index = 1; index <= 4; index++)
		assert_int_equal(ping(lab.pma, TO(.lid = HOST2, .pkey_index = index)), -ETIMEDOUT);
	assert_int_equal(field_at(HOST2, 1, PKEY_VIOLATIONS), 4);
	assert_int_equal(lab.trap_count, 1);
}

static void a_node_that_has_lost_power_sends_no_old_trap(void **state)
{
	control("trap host002 144");
	control("wait 0.1");
	control("node down host002");
	control("node up host002");
	control("wait 1000");
	for (size_t i = 1; i < lab.trap_count; i++)
		assert_int_equal(trap_field(i, MDL_NOTICE_ISSUER_LID), LEAF1);
	assert_int_equal(lab.trap_count, 1 + TRIES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		lab_test(every_trap_backs_off_and_ends_after_six_tries),
		lab_test(only_a_repress_with_its_tid_ends_a_trap),
		lab_test(a_flapping_link_keeps_one_trap_pending),
		lab_test(a_flood_of_bad_keys_raises_one_trap_at_a_time),
		lab_test(a_node_that_has_lost_power_sends_no_old_trap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
