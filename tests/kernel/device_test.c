/* Devices that come, go or cannot be opened. Each test leaves the guest as it found it. */
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "contract/peers.h"
#include "kernel/suite.h"

enum { NOBODY = 65534 };

#define ADD_RXE0 "rdma link add rxe0 type rxe netdev dummy0"

static void shell(char *command)
{
	char *words[] = { "sh", "-c", command, NULL };
	int status;
	pid_t child;

	assert_int_equal(posix_spawnp(&child, words[0], NULL, NULL, words, environ), 0);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

static int open_by_name(struct fixture *fixture, const char *device)
{
	struct mdl_port *port;
	int error =
		mdl_port_open(fixture->context, MDL_OPTS(mdl_port_opts, .device = device), &port);

	if (!error)
		assert_int_equal(mdl_close_wait(port), 0);
	return error;
}

static void close_port(struct fixture *fixture)
{
	assert_int_equal(mdl_close_wait(fixture->port), 0);
	fixture->port = NULL;
}

static void removal_cancels_requests_and_waits_for_no_loan(void **state)
{
	struct peers *peers = *state;
	struct fixture *fixture = peers->fixture;
	struct outcome outcome = { 0 };
	struct mdl_port_info info;

	peers_send(peers, ORDER(ORDER_KEEP), &outcome);
	dispatch_until(fixture, peers->kept_count);
	shell("rdma link delete rxe0");
	dispatch_until(fixture, outcome.calls && fixture->port_events && fixture->context_events);
	assert_int_equal(outcome.error, -ECANCELED);
	assert_int_equal(fixture->port_events, MDL_EVENT_DEVICE_REMOVED);
	assert_int_equal(fixture->context_events, MDL_EVENT_DEVICE_REMOVED);
	assert_int_equal(mdl_port_query(fixture->port, &info, sizeof(info)), -ESHUTDOWN);
	assert_true(pattern_is_in(peers->kept[0]));
	assert_int_equal(open_by_name(fixture, NULL), -ENODEV);
	assert_contains(mdl_last_error(fixture->context), "no InfiniBand adapter");

	shell(ADD_RXE0);
	dispatch_until(fixture, fixture->context_events & MDL_EVENT_DEVICE_ADDED);
	assert_int_equal(open_by_name(fixture, NULL), 0);
}

static void devices_are_announced_and_listed_in_natural_order(void **state)
{
	struct fixture *fixture = *state;
	struct mdl_port_info ports[3];

	close_port(fixture);
	shell("for n in 10 2; do ip link add net$n type dummy && "
	      "rdma link add rxe$n type rxe netdev net$n || exit; done");
	dispatch_until(fixture, fixture->context_events == MDL_EVENT_DEVICE_ADDED);
	assert_int_equal(mdl_port_list(fixture->context, ports, sizeof(*ports), 3), 3);
	assert_string_equal(ports[1].device, "rxe2");
	assert_string_equal(ports[2].device, "rxe10");
	assert_int_equal(open_by_name(fixture, "rxe10"), 0);
	assert_int_equal(open_by_name(fixture, "mlx5_0"), -ENODEV);
	assert_contains(mdl_last_error(fixture->context), "rxe0, rxe2, rxe10");

	shell("rdma link delete rxe2 && rdma link delete rxe10");
	dispatch_until(fixture, fixture->context_events & MDL_EVENT_DEVICE_REMOVED);
}

static void missing_module_is_explained(void **state)
{
	struct fixture *fixture = *state;
	int error;

	close_port(fixture);
	shell("rmmod ib_umad");
	error = open_by_name(fixture, NULL);
	shell("insmod /modules/ib_umad.ko");
	assert_int_equal(error, -ENODEV);
	assert_contains(mdl_last_error(fixture->context), "modprobe ib_umad");
}

static void missing_permission_is_explained(void **state)
{
	struct fixture *fixture = *state;
	int error;

	assert_int_equal(seteuid(NOBODY), 0);
	error = open_by_name(fixture, NULL);
	assert_int_equal(seteuid(0), 0);
	assert_int_equal(error, -EACCES);
	assert_contains(mdl_last_error(fixture->context),
			"no permission to read and write /dev/infiniband/umad0");
}

static void missing_device_node_is_explained(void **state)
{
	struct fixture *fixture = *state;
	int error;

	shell("mv /dev/infiniband/umad0 /dev/infiniband/hidden");
	error = open_by_name(fixture, NULL);
	shell("mv /dev/infiniband/hidden /dev/infiniband/umad0");
	assert_int_equal(error, -ENODEV);
	assert_contains(mdl_last_error(fixture->context), "there is no /dev/infiniband/umad0");
}

int run_device_tests(void)
{
	const struct CMUnitTest devices[] = {
		peers_test(removal_cancels_requests_and_waits_for_no_loan),
		contract_test(devices_are_announced_and_listed_in_natural_order),
		contract_test(missing_module_is_explained),
		contract_test(missing_permission_is_explained),
		contract_test(missing_device_node_is_explained),
	};

	return cmocka_run_group_tests(devices, NULL, NULL);
}
