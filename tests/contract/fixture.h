/* A context with an open port. Tearing it down proves that nothing is left. */
#ifndef TESTS_CONTRACT_FIXTURE_H
#define TESTS_CONTRACT_FIXTURE_H

#include <errno.h>
#include <stdbool.h>

#include "madloom/fabric.h"
#include "support/test.h"

#define MS UINT64_C(1000000)

struct fixture {
	struct mdl_context *context;
	struct mdl_fabric *fabric; /* NULL on umad */
	struct mdl_port *port;
	struct mdl_port_info info;
	struct mdl_address self; /* reaches the port's own agents on QP1 */
	unsigned port_events, context_events;
	unsigned logged; /* lines */
};

void fixture_use_umad(void);

int fixture_set_up(void **state);
int fixture_tear_down(void **state);

#define contract_test(test) cmocka_unit_test_setup_teardown(test, fixture_set_up, fixture_tear_down)

/* Closes the port and the fabric, frees the context, and returns the number of holds left. */
int fixture_free_context(struct fixture *fixture);

/* Skips the test on an Ethernet port. */
void fixture_need_qp0(const struct fixture *fixture);

/* Dispatches once, and fails the test if the wait that began at @since has lasted minutes. */
void fixture_dispatch(struct fixture *fixture, uint64_t since, const char *condition);

#define dispatch_until(fixture, condition)                                 \
	for (uint64_t since_ = mdl_now((fixture)->context); !(condition);) \
	fixture_dispatch(fixture, since_, #condition)

#endif
