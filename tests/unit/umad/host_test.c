/* Which ports sysfs shows, and why one cannot be opened. */
#include <stdio.h>

#include "fixture.h"
#include "madloom/sa.h"

static const struct mdl_query_opts node_query = { .size = sizeof(node_query),
						  .attribute = MDL_ATTR_NODE_RECORD };

static struct mdl_port_info only_port(void)
{
	struct mdl_port_info info;

	assert_int_equal(mdl_port_list(machine.context, &info, sizeof(info), 1), 1);
	return info;
}

static void rates_of_old_kernels_and_of_dead_links_are_understood(void **state)
{
	assert_int_equal(only_port().speed, MDL_SPEED_EDR);
	linux_write(PORT_DIRECTORY "/rate", "10 Gb/sec (4X)");
	assert_int_equal(only_port().speed, MDL_SPEED_SDR);
	assert_int_equal(only_port().lanes, 4);
	linux_remove(PORT_DIRECTORY "/rate");
	assert_int_equal(only_port().lanes, 0);
}

static void devices_without_mads_and_broken_ports_hide_no_other(void **state)
{
	linux_add_adapter("iwarp0", 1);
	linux_write(SYSFS_DEVICES "/iwarp0/node_type", "4: RNIC");
	linux_add_adapter("mlx4_0", 2);
	linux_remove(SYSFS_DEVICES "/mlx4_0/ports/1/lid");
	assert_string_equal(only_port().device, "mlx5_0");
}

static void unknown_device_or_port_is_explained(void **state)
{
	struct mdl_port *port;

	linux_add_adapter("mlx5_10", 1);
	linux_add_adapter("mlx5_2", 2);
	assert_no_port("mlx4_0", -ENODEV, "this host has mlx5_0, mlx5_2, mlx5_10");
	assert_int_equal(
		mdl_port_open(machine.context, MDL_OPTS(mdl_port_opts, .number = 2), &port),
		-ENODEV);
	assert_contains(mdl_last_error(machine.context), "there is no port 2 on any device");
	linux_remove(SYSFS_DEVICES);
	assert_no_port(NULL, -ENODEV, "there is no InfiniBand adapter");
}

static void port_without_a_umad_device_is_passed_over_or_explained(void **state)
{
	struct mdl_port_info info;

	linux_add_adapter("mlx5_1", 1);
	linux_remove(SYSFS_UMADS "/umad0");
	assert_no_port("mlx5_0", -ENODEV, "mlx5_0/1: its driver offers no management datagrams");
	assert_int_equal(open_port(NULL), 0);
	assert_int_equal(mdl_port_query(machine.port, &info, sizeof(info)), 0);
	assert_string_equal(info.device, "mlx5_1");
}

static void missing_module_is_explained(void **state)
{
	linux_remove(SYSFS_UMADS);
	assert_no_port(NULL, -ENODEV, "modprobe ib_umad");
}

static void device_that_cannot_be_opened_is_explained(void **state)
{
	kernel.device_error = EPERM;
	assert_no_port(NULL, -EACCES, "no permission to read and write /dev/infiniband/umad0");
	kernel.device_error = ENXIO;
	assert_no_port(NULL, -ENODEV, "cannot open a port");
	linux_remove("/dev/infiniband");
	assert_no_port(NULL, -ENODEV, "a container must be given the devices");
}

static int open_agent(void)
{
	return mdl_agent_open(machine.port, MDL_OPTS(mdl_agent_opts, .mgmt_class = MDL_CLASS_SMP),
			      &machine.agent);
}

static void refused_agent_is_explained(void **state)
{
	assert_int_equal(open_port(NULL), 0);
	kernel.register_error = EPROTONOSUPPORT;
	assert_int_equal(open_agent(), -EPROTONOSUPPORT);
	assert_contains(mdl_last_error(machine.context), "on mlx5_0/1: the port has no QP0");
	kernel.register_error = EPIPE;
	assert_int_equal(open_agent(), -ENODEV);
	linux_remove("/dev/infiniband");
	assert_int_equal(open_agent(), -ENODEV);
}

/* Fails each of the calls that @count counts in turn. A shortage must not pass for an absence. */
static void open_despite_each_failure(void **state, const long *count, long *failing, int expected)
{
	for (long nth = 1;; nth++) {
		int error;

		*failing = *count + nth;
		error = open_port(NULL);
		if (!error)
			error = open_agent();
		if (*count < *failing) {
			*failing = 0;
			assert_int_equal(error, 0);
			return;
		}
		if (error)
			assert_int_equal(error, expected);
		machine_teardown(state);
		machine_setup(state);
	}
}

static void any_allocation_of_an_open_may_fail(void **state)
{
	open_despite_each_failure(state, &allocations.count, &allocations.failing, -ENOMEM);
}

static void any_file_of_an_open_may_lack_a_descriptor(void **state)
{
	open_despite_each_failure(state, &kernel.opens, &kernel.failing_open, -EMFILE);
}

static void mixed_route_needs_the_ports_own_lid(void **state)
{
	const struct mdl_address to = { .lid = 1, .hop_count = 1, .path = { 2 } };

	assert_int_equal(open_port(NULL), 0);
	assert_int_equal(open_agent(), 0);
	kernel.failing_open = kernel.opens + 1;
	assert_int_equal(mdl_get(machine.agent, &to, MDL_ATTR_NODE_INFO, 0, NULL, 0), -EMFILE);
}

static void query_tells_why_its_last_try_could_not_leave(void **state)
{
	assert_int_equal(open_port(NULL), 0);
	kernel.write_error = EINVAL;
	assert_int_equal(mdl_query_wait(machine.port, &node_query), -EINVAL);
	assert_int_equal(mdl_now(machine.context), 3 * SECOND);
	linux_remove(PORT_DIRECTORY "/sm_lid");
	assert_int_equal(mdl_query_wait(machine.port, &node_query), -ENODEV);
}

static void shutdown_during_an_open_leaves_no_device_open(void **state)
{
	kernel.shut_down = machine.context;
	assert_int_equal(open_port(NULL), -ESHUTDOWN);
	assert_false(linux_is_open(linux_last_umad()));
}

static void query_does_not_guess_a_pkey_that_cannot_be_read(void **state)
{
	linux_remove(PORT_DIRECTORY "/pkeys/0");
	linux_write(PORT_DIRECTORY "/pkeys/0/in-the-way", "");
	assert_int_equal(open_port(NULL), 0);
	assert_int_equal(mdl_query_wait(machine.port, &node_query), -EISDIR);
	assert_false(linux_take(linux_last_umad(), &(struct umad_packet){ 0 }));
}

static void query_that_is_refused_after_waiting_its_turn_says_why(void **state)
{
	enum { WINDOW = 64 };

	assert_int_equal(open_port(NULL), 0);
	for (int i = 0; i < WINDOW; i++)
		assert_true(mdl_query(machine.port, &node_query) > 0);
	kernel.write_error = EIO;
	assert_int_equal(mdl_query_wait(machine.port, &node_query), -ESHUTDOWN);
	assert_true(mdl_now(machine.context) >= SECOND);
}

static void request_that_waits_in_the_kernels_backlog_is_not_given_up(void **state)
{
	enum { QUERIES = 17 };
	struct umad_packet packet;
	unsigned written = 0;
	struct umad *queries;

	assert_int_equal(open_port(NULL), 0);
	for (unsigned i = 0; i < QUERIES; i++)
		assert_true(mdl_query(machine.port,
				      MDL_OPTS(mdl_query_opts, .attribute = MDL_ATTR_NODE_RECORD)) >
			    0);
	queries = linux_last_umad() - 1;
	while (linux_take(queries, &packet))
		written++;
	assert_int_equal(written, QUERIES);
	/*
	 * The first 16 have had their time, and the watchdog repeats them. The last has just left.
	 */
	run(1500);
	for (written = 0; linux_take(queries, &packet);)
		written++;
	assert_int_equal(written, 16);
}

static void smps_take_the_first_plane_that_has_a_link(void **state)
{
	static const char *const files[][2] = {
		{ "state", "4: ACTIVE" },
		{ "phys_state", "5: LinkUp" },
		{ "lid", "0x5" },
		{ "lid_mask_count", "0" },
		{ "sm_lid", "0x1" },
		{ "sm_sl", "0" },
		{ "cap_mask", "0x2651e848" },
		{ "gids/0", "fe80:0000:0000:0000:0002:c903:0000:0011" },
	};
	const struct umad_port *port;
	char path[128];

	linux_write(PORT_DIRECTORY "/cap_mask", "0x2651ec48");
	linux_add_adapter("smi0", 1);
	linux_write(SYSFS_DEVICES "/smi0/ports/1/state", "1: DOWN");
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		snprintf(path, sizeof(path), SYSFS_DEVICES "/smi0/ports/2/%s", files[i][0]);
		linux_write(path, files[i][1]);
	}
	linux_write(SYSFS_UMADS "/umad2/ibdev", "smi0");
	linux_write(SYSFS_UMADS "/umad2/port", "2");

	assert_int_equal(open_port(NULL), 0);
	port = machine.port->provided;
	assert_int_equal(port->devices.of_qp[0], 2);
	assert_int_equal(port->devices.of_qp[1], 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		machine_test(rates_of_old_kernels_and_of_dead_links_are_understood),
		machine_test(devices_without_mads_and_broken_ports_hide_no_other),
		machine_test(unknown_device_or_port_is_explained),
		machine_test(port_without_a_umad_device_is_passed_over_or_explained),
		machine_test(missing_module_is_explained),
		machine_test(device_that_cannot_be_opened_is_explained),
		machine_test(refused_agent_is_explained),
		machine_test(any_allocation_of_an_open_may_fail),
		machine_test(any_file_of_an_open_may_lack_a_descriptor),
		machine_test(mixed_route_needs_the_ports_own_lid),
		machine_test(query_tells_why_its_last_try_could_not_leave),
		machine_test(shutdown_during_an_open_leaves_no_device_open),
		machine_test(query_does_not_guess_a_pkey_that_cannot_be_read),
		machine_test(query_that_is_refused_after_waiting_its_turn_says_why),
		machine_test(request_that_waits_in_the_kernels_backlog_is_not_given_up),
		machine_test(smps_take_the_first_plane_that_has_a_link),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
