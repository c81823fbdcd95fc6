/* Ports, their events, and devices that come and go. */
#include "harness/sim.h"

static struct mdl_port_info info_of(const struct handle *port)
{
	struct mdl_port_info info;

	assert_int_equal(mdl_port_query(port->port, &info, sizeof(info)), 0);
	return info;
}

static unsigned take_events(struct handle *handle)
{
	unsigned events;

	sim_run(0);
	events = handle->events;
	handle->events = 0;
	return events;
}

/* Changes one field of an attribute of the port's own node. */
static void change(struct handle *port, uint16_t attribute, enum mdl_field field, uint64_t value)
{
	struct handle *agent = sim_agent(port, MDL_CLASS_SMP, NULL, 0);
	uint8_t data[64] = { 0 };

	assert_int_equal(mdl_get(agent->agent, NULL, attribute, 0, data, sizeof(data)), 0);
	if (attribute == MDL_ATTR_PORT_INFO) {
		mdl_field_set(data, MDL_PORT_INFO_STATE, 0);
		mdl_field_set(data, MDL_PORT_INFO_PHYSICAL_STATE, 0);
	}
	mdl_field_set(data, field, value);
	sim.may_call_back = true;
	assert_int_equal(mdl_set(agent->agent, NULL, attribute, 0, data, sizeof(data)), 0);
	allocations_ban(false);
}

static void list_shows_the_hosts_ports_and_counts_those_that_do_not_fit(void **state)
{
	struct mdl_port_info info;

	sim_begin(MDL_OPTS(mdl_fabric_opts, .host = "host003", .sm_host = "host005"));
	assert_int_equal(mdl_port_list(sim.context, NULL, sizeof(info), 0), 1);
	assert_int_equal(mdl_port_list(sim.context, &info, sizeof(info), 1), 1);
	assert_contains(info.description, "host003");
	assert_int_equal(info.lid, 3);
	assert_int_equal(info.sm_lid, 5);
	assert_int_equal(info.state, MDL_PORT_ACTIVE);
	assert_int_equal(info.link_layer, MDL_LINK_INFINIBAND);
	sim_end();
}

static void unmanaged_fabric_leaves_its_ports_in_init(void **state)
{
	sim_begin(MDL_OPTS(mdl_fabric_opts, .flags = MDL_FABRIC_UNMANAGED));
	assert_int_equal(info_of(sim_port(CLIENT_LID)).state, MDL_PORT_INIT);
	sim_end();
}

static void unknown_port_is_explained(void **state)
{
	struct mdl_port *port;

	assert_int_equal(mdl_port_open(sim.context, MDL_OPTS(mdl_port_opts, .number = 9), &port),
			 -ENODEV);
	assert_string_equal(mdl_last_error(sim.context), "there is no port 9 on any device");
	assert_int_equal(
		mdl_port_open(sim.context, MDL_OPTS(mdl_port_opts, .device = "gpu07"), &port),
		-ENODEV);
	assert_contains(mdl_last_error(sim.context), "gpu07");
}

static void every_open_of_a_port_hears_of_its_link(void **state)
{
	struct handle *port = sim_port(CLIENT_LID), *again = sim_port(CLIENT_LID);
	struct handle *other = sim_port(SERVER_LID);

	assert_int_equal(sim_control("link down host002:1"), 0);
	assert_int_equal(port->events, 0);
	assert_true(take_events(port) & MDL_EVENT_STATE);
	assert_true(take_events(again) & MDL_EVENT_STATE);
	assert_int_equal(info_of(port).state, MDL_PORT_DOWN);
	assert_int_equal(sim_control("link up host002:1"), 0);
	assert_true(take_events(port) & MDL_EVENT_STATE);
	assert_int_equal(info_of(port).state, MDL_PORT_INIT);
	assert_int_equal(sim_control("wait up"), 0);
	assert_true(take_events(port) & MDL_EVENT_STATE);
	assert_int_equal(info_of(port).state, MDL_PORT_ACTIVE);
	assert_int_equal(take_events(other), 0);
}

static void each_change_by_the_manager_has_its_own_event(void **state)
{
	struct handle *port = sim_port(CLIENT_LID);

	change(port, MDL_ATTR_PORT_INFO, MDL_PORT_INFO_LID, 100);
	assert_int_equal(take_events(port), MDL_EVENT_LID);
	assert_int_equal(info_of(port).lid, 100);
	change(port, MDL_ATTR_PORT_INFO, MDL_PORT_INFO_SM_LID, 5);
	assert_int_equal(take_events(port), MDL_EVENT_SM);
	change(port, MDL_ATTR_PORT_INFO, MDL_PORT_INFO_SM_SL, 3);
	assert_int_equal(take_events(port), MDL_EVENT_SM);
	change(port, MDL_ATTR_PORT_INFO, MDL_PORT_INFO_CLIENT_REREGISTER, 1);
	assert_int_equal(take_events(port), MDL_EVENT_REREGISTER);
	change(port, MDL_ATTR_PORT_INFO, MDL_PORT_INFO_LID, 100);
	assert_int_equal(take_events(port), 0);
}

static void new_partitions_are_announced_and_found_full_membership_first(void **state)
{
	const enum mdl_field first_four = MDL_FIELD(0, 64);
	struct handle *port = sim_port(CLIENT_LID);

	change(port, MDL_ATTR_PKEY_TABLE, first_four, UINT64_C(0xffff000580050006));
	assert_int_equal(take_events(port), MDL_EVENT_PKEY);
	assert_int_equal(mdl_port_find_pkey(port->port, 0x0005), 2);
	assert_int_equal(mdl_port_find_pkey(port->port, 0x8006), 3);
	assert_int_equal(mdl_port_find_pkey(port->port, 0x8007), -ENOENT);
	assert_int_equal(mdl_port_find_pkey(port->port, 0x8000), -ENOENT);
}

static void events_that_pile_up_arrive_together(void **state)
{
	sim_port(CLIENT_LID);
	assert_int_equal(sim_control("link down host002:1"), 0);
	assert_int_equal(sim_control("link up host002:1"), 0);
	sim_run(0);
	assert_int_equal(sim.callbacks, 1);
}

static void removal_closes_all_beneath_the_device_and_it_can_come_back(void **state)
{
	struct handle *port = sim_port(1), *agent = sim_agent(port, MDL_CLASS_SMP, NULL, 0);
	struct call *call = sim_ask(agent, .lid = NOBODY_LID);

	sim_borrow(agent);
	assert_int_equal(sim_control("device remove host001"), 0);
	assert_int_equal(take_events(port), MDL_EVENT_DEVICE_REMOVED);
	assert_int_equal(take_events(sim.root), MDL_EVENT_DEVICE_REMOVED);
	assert_ended(call, -ECANCELED);
	assert_int_equal(mdl_port_list(sim.context, NULL, 0, 0), 0);
	assert_int_equal(sim_port(1)->error, -ENODEV);

	assert_int_equal(sim_control("device add host001"), 0);
	assert_int_equal(take_events(sim.root), MDL_EVENT_DEVICE_ADDED);
	assert_int_equal(take_events(port), 0);
	assert_int_equal(sim_ask(agent, .lid = SERVER_LID)->id, -ESHUTDOWN);
	call = sim_ask(sim_agent(sim_port(1), MDL_CLASS_SMP, NULL, 0), .lid = SERVER_LID);
	sim_run(0);
	assert_ended(call, 0);
}

static void removal_is_not_told_once_the_fabric_is_closed(void **state)
{
	struct handle *port = sim_port(CLIENT_LID);

	assert_int_equal(sim_control("device remove host002"), 0);
	sim_close(sim.fabric);
	assert_int_equal(take_events(port), 0);
}

static void closing_one_open_of_a_port_spares_the_other(void **state)
{
	struct handle *port = sim_port(CLIENT_LID);
	struct call *call =
		sim_ask(sim_agent(sim_port(CLIENT_LID), MDL_CLASS_SMP, NULL, 0), .lid = SERVER_LID);

	sim_close(port);
	sim_run(0);
	assert_ended(call, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		sim_runs(list_shows_the_hosts_ports_and_counts_those_that_do_not_fit),
		sim_runs(unmanaged_fabric_leaves_its_ports_in_init),
		sim_test(unknown_port_is_explained),
		sim_test(every_open_of_a_port_hears_of_its_link),
		sim_test(each_change_by_the_manager_has_its_own_event),
		sim_test(new_partitions_are_announced_and_found_full_membership_first),
		sim_test(events_that_pile_up_arrive_together),
		sim_test(removal_closes_all_beneath_the_device_and_it_can_come_back),
		sim_test(removal_is_not_told_once_the_fabric_is_closed),
		sim_test(closing_one_open_of_a_port_spares_the_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
