/* Commands and Sets that find no memory for what they are to store. */
#include "fixture.h"
#include "sim/harness/allocations.h"

enum { CC_KEY_INFO = 0x12, CONFIG_SPACE = 0x50 };

static int close_lab(void **state)
{
	allocations_run_short(false);
	return lab_close(state);
}

#define short_test(test) cmocka_unit_test_setup_teardown(test, lab_setup, close_lab)

static void command_says_what_it_had_no_memory_for(void **state)
{
	allocations_run_short(true);
	assert_command_fails("counter set leaf1:1 PortRcvErrors 1", -ENOMEM, "the port's counters");
	assert_command_fails("traffic leaf1:1 1000", -ENOMEM, "the port's counters");
	assert_command_fails("Error leaf1:1 50", -ENOMEM, "no memory for the fault");
	assert_command_fails("route host001 host008", -ENOMEM, "the command's output");
	allocations_run_short(false);
	assert_int_equal(counter_at(LEAF1, 1, RCV_ERRORS), 0);
	assert_string_equal(control("fault list"), "");
}

static void assert_busy_until_there_is_memory(uint8_t mgmt_class, uint16_t lid, uint16_t attribute,
					      uint32_t modifier, uint8_t data[SMP_DATA_SIZE])
{
	struct mdl_agent *client = open_client(NULL, mgmt_class);

	/* After this the exchange itself needs none. */
	ping(client, TO(.lid = lid));
	allocations_run_short(true);
	assert_int_equal(mdl_set(client, TO(.lid = lid), attribute, modifier, data, SMP_DATA_SIZE),
			 MDL_STATUS_BUSY);
	allocations_run_short(false);
	assert_int_equal(mdl_set(client, TO(.lid = lid), attribute, modifier, data, SMP_DATA_SIZE),
			 0);
}

static void set_that_cannot_be_stored_is_answered_busy(void **state)
{
	uint8_t pkeys[SMP_DATA_SIZE] = { 0xff, 0xff, 0x80, 0x01 }, key[SMP_DATA_SIZE] = { 1 };
	uint8_t reset[SMP_DATA_SIZE] = { 0, 1, 0xff, 0xff };
	/* After a key of 8 bytes: the address of port 4's PortXmitWait, a value and a mask. */
	uint8_t write[SMP_DATA_SIZE] = { [9] = 0x10, 0x11, 0x3c, [15] = 1, [19] = 1 };

	assert_busy_until_there_is_memory(MDL_CLASS_SMP, HOST2, MDL_ATTR_PKEY_TABLE, 0, pkeys);
	assert_busy_until_there_is_memory(MDL_CLASS_CONGESTION, HOST3, CC_KEY_INFO, 0, key);
	assert_busy_until_there_is_memory(MDL_CLASS_PERFORMANCE, HOST4, MDL_ATTR_PORT_COUNTERS, 0,
					  reset);
	assert_busy_until_there_is_memory(CLASS_MELLANOX, LEAF4, CONFIG_SPACE, 1 << 16, write);
	assert_int_equal(counter_at(LEAF4, 4, XMIT_WAIT), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		short_test(command_says_what_it_had_no_memory_for),
		short_test(set_that_cannot_be_stored_is_answered_busy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
