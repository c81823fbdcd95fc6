/* A context on the virtual clock, in a Linux that has the adapter mlx5_0. */
#ifndef TESTS_UNIT_UMAD_FIXTURE_H
#define TESTS_UNIT_UMAD_FIXTURE_H

#include <errno.h>

#include "linux.h"
#include "sim/harness/allocations.h"
#include "support/test.h"

enum { POLL_MS = 1000 };

extern struct machine {
	struct mdl_context *context;
	struct mdl_port *port; /* the teardown closes these two */
	struct mdl_agent *agent;
	unsigned context_events, port_events;
} machine;

int machine_setup(void **state);
/* Checks that no memory and no open device is left. */
int machine_teardown(void **state);
#define machine_test(test) cmocka_unit_test_setup_teardown(test, machine_setup, machine_teardown)

/* Opens @machine.port. */
int open_port(const char *device);
void assert_no_port(const char *device, int error, const char *explanation);

/* Runs all that is due within @ms. */
void run(int ms);

#endif
