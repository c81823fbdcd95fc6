/* Each test changes the port as a subnet manager would, and leaves it so. */
#include "contract/peers.h"
#include "contract/suite.h"

enum { SMP_DATA = 64 };

static void exchange(struct fixture *fixture, typeof(mdl_get) call, uint16_t attribute,
		     uint8_t data[SMP_DATA])
{
	struct mdl_agent *agent;

	fixture_need_qp0(fixture);
	assert_int_equal(mdl_agent_open(fixture->port,
					MDL_OPTS(mdl_agent_opts, .mgmt_class = MDL_CLASS_SMP,
						 .timeout_ms = LONG_MS),
					&agent),
			 0);
	assert_int_equal(call(agent, NULL, attribute, 0, data, SMP_DATA), 0);
	assert_int_equal(mdl_close_wait(agent), 0);
}

static void expect_only(struct fixture *fixture, unsigned event)
{
	dispatch_until(fixture, fixture->port_events);
	assert_int_equal(fixture->port_events, event);
	assert_int_equal(fixture->context_events, 0);
	assert_int_equal(mdl_port_query(fixture->port, &fixture->info, sizeof(fixture->info)), 0);
}

static void set_port_info(struct fixture *fixture, enum mdl_field field, uint64_t value)
{
	uint8_t data[SMP_DATA] = { 0 };

	exchange(fixture, mdl_get, MDL_ATTR_PORT_INFO, data);
	/* In a Set, zero leaves these two as they are. */
	mdl_field_set(data, MDL_PORT_INFO_STATE, 0);
	mdl_field_set(data, MDL_PORT_INFO_PHYSICAL_STATE, 0);
	mdl_field_set(data, field, value);
	exchange(fixture, mdl_set, MDL_ATTR_PORT_INFO, data);
}

static void new_partition_is_announced(void **state)
{
	uint8_t table[SMP_DATA] = { 0xff, 0xff, 0x00, 0x00, 0x81, 0x23 };
	struct fixture *fixture = *state;

	exchange(fixture, mdl_set, MDL_ATTR_PKEY_TABLE, table);
	expect_only(fixture, MDL_EVENT_PKEY);
	assert_int_equal(mdl_port_find_pkey(fixture->port, 0x8123), 2);
}

static void new_subnet_manager_is_announced(void **state)
{
	struct fixture *fixture = *state;

	set_port_info(fixture, MDL_PORT_INFO_SM_LID, 0x222);
	expect_only(fixture, MDL_EVENT_SM);
	assert_int_equal(fixture->info.sm_lid, 0x222);
}

static void new_lid_is_announced(void **state)
{
	struct fixture *fixture = *state;

	set_port_info(fixture, MDL_PORT_INFO_LID, 0x111);
	expect_only(fixture, MDL_EVENT_LID);
	assert_int_equal(fixture->info.lid, 0x111);
}

static void loss_of_the_link_is_announced(void **state)
{
	struct fixture *fixture = *state;

	set_port_info(fixture, MDL_PORT_INFO_PHYSICAL_STATE, MDL_PHYSICAL_DISABLED);
	dispatch_until(fixture, fixture->port_events & MDL_EVENT_STATE);
	assert_int_equal(mdl_port_query(fixture->port, &fixture->info, sizeof(fixture->info)), 0);
	assert_int_equal(fixture->info.state, MDL_PORT_DOWN);
}

int run_event_tests(void)
{
	const struct CMUnitTest events[] = {
		contract_test(new_partition_is_announced),
		contract_test(new_subnet_manager_is_announced),
		contract_test(new_lid_is_announced),
		contract_test(loss_of_the_link_is_announced),
	};

	return cmocka_run_group_tests(events, NULL, NULL);
}
