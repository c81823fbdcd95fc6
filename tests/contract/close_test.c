#include <signal.h>

#include "contract/peers.h"
#include "contract/suite.h"

/* More than the default window, so that some are in the backlog. */
enum { IN_FLIGHT = 100 };

struct closing {
	void *handle;
	struct outcome outcome;
	unsigned calls_when_closed, closed;
};

static struct mdl_context *signalled;

static void put_in_flight(struct peers *peers, struct outcome *outcome)
{
	for (int i = 0; i < IN_FLIGHT; i++)
		peers_send(peers, ORDER(ORDER_IGNORE), outcome);
	dispatch_until(peers->fixture, seen(peers, ORDER_IGNORE));
}

static void assert_all_cancelled(const struct outcome *outcome)
{
	assert_int_equal(outcome->calls, IN_FLIGHT);
	assert_int_equal(outcome->errors, IN_FLIGHT);
	assert_int_equal(outcome->error, -ECANCELED);
}

static void note_closed(void *arg)
{
	struct closing *closing = arg;

	closing->closed++;
	closing->calls_when_closed = closing->outcome.calls;
}

static void closing_an_agent_completes_its_requests_first(void **state)
{
	struct peers *peers = *state;
	struct closing closing = { 0 };

	put_in_flight(peers, &closing.outcome);
	assert_int_equal(mdl_close(peers->client, note_closed, &closing), 0);
	peers->client = NULL;
	assert_int_equal(closing.outcome.calls, 0);
	dispatch_until(peers->fixture, closing.closed);
	assert_int_equal(closing.calls_when_closed, IN_FLIGHT);
	assert_all_cancelled(&closing.outcome);
}

static void closing_a_port_closes_its_agents(void **state)
{
	struct peers *peers = *state;
	struct outcome outcome = { 0 };
	struct mdl_mad *mad;

	put_in_flight(peers, &outcome);
	assert_int_equal(mdl_close_wait(peers->fixture->port), 0);
	peers->fixture->port = NULL;
	assert_all_cancelled(&outcome);
	assert_int_equal(mdl_mad_get(peers->client, &mad), -ESHUTDOWN);
}

static void close_on_completion(const struct mdl_completion *completion, void *arg)
{
	struct closing *closing = arg;

	assert_int_equal(completion->error, 0);
	assert_int_equal(mdl_close(closing->handle, note_closed, closing), 0);
}

static void assert_closes_from_a_completion(struct peers *peers, void *handle)
{
	struct closing closing = { .handle = handle };

	peers_send(peers, ORDER(ORDER_ECHO, .done = close_on_completion, .arg = &closing), NULL);
	put_in_flight(peers, &closing.outcome);
	dispatch_until(peers->fixture, closing.closed);
	assert_int_equal(closing.calls_when_closed, IN_FLIGHT);
	assert_all_cancelled(&closing.outcome);
}

static void agent_closes_from_its_own_completion(void **state)
{
	struct peers *peers = *state;

	assert_closes_from_a_completion(peers, peers->client);
	peers->client = NULL;
}

static void port_closes_from_a_completion(void **state)
{
	struct peers *peers = *state;

	assert_closes_from_a_completion(peers, peers->fixture->port);
	peers->fixture->port = NULL;
}

static void close_on_receipt(struct mdl_agent *agent, struct mdl_mad *mad, void *arg)
{
	struct closing *closing = arg;

	closing->outcome.calls++;
	assert_int_equal(mdl_close(agent, note_closed, closing), 0);
}

static void server_that_closes_on_receipt_receives_no_more(void **state)
{
	struct peers *peers = *state;
	struct closing closing = { 0 };
	struct outcome outcome = { 0 };
	struct mdl_agent *server;

	assert_int_equal(vendor_open(peers->fixture->port,
				     MDL_OPTS(mdl_agent_opts, .methods = { MDL_METHOD_DELETE },
					      .receive = close_on_receipt, .arg = &closing),
				     &server),
			 0);
	for (int i = 0; i < 10; i++)
		peers_send(peers,
			   ORDER(ORDER_IGNORE, .method = MDL_METHOD_DELETE, .timeout_ms = MDL_NONE),
			   &outcome);
	dispatch_until(peers->fixture, closing.closed && outcome.calls == 10);
	peers_flush(peers);
	assert_int_equal(closing.outcome.calls, 1);
}

static void kept_mads_outlive_the_context_and_are_reported(void **state)
{
	enum { KEPT = 13 };
	struct peers *peers = *state;
	struct outcome outcome = { 0 };

	for (int i = 0; i < KEPT; i++)
		peers_send_rmpp(peers, 100 * i, ORDER(ORDER_KEEP), &outcome);
	dispatch_until(peers->fixture, peers->kept_count == KEPT);
	peers_close(peers);
	assert_int_equal(fixture_free_context(peers->fixture), KEPT);
	assert_int_equal(outcome.calls, KEPT);
	assert_true(peers->fixture->logged > KEPT);
	for (int i = 0; i < KEPT; i++) {
		assert_true(pattern_is_in(peers->kept[i]));
		pattern_fill(peers->kept[i]);
	}
}

static void shut_down(int number)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): its header says that it is safe */
	mdl_context_shutdown(signalled);
}

static void shutdown_from_a_signal_runs_no_callback_until_the_context_is_freed(void **state)
{
	struct peers *peers = *state;
	struct outcome outcome = { 0 };
	struct mdl_mad *loan, *mad;

	assert_int_equal(mdl_mad_get(peers->client, &loan), 0);
	put_in_flight(peers, &outcome);
	signalled = peers->fixture->context;
	signal(SIGUSR1, shut_down);
	raise(SIGUSR1);
	signal(SIGUSR1, SIG_DFL);

	assert_int_equal(mdl_dispatch(peers->fixture->context, -1), -ESHUTDOWN);
	assert_int_equal(mdl_mad_get(peers->client, &mad), -ESHUTDOWN);
	assert_int_equal(outcome.calls, 0);
	pattern_fill(loan);
	assert_int_equal(mdl_send(peers->client, loan, NULL), -ESHUTDOWN);
	peers_close(peers);
	assert_int_equal(fixture_free_context(peers->fixture), 0);
	assert_all_cancelled(&outcome);
}

static void reject_mention_of_traffic(const char *line, void *arg)
{
	if (strstr(line, "agent") || strstr(line, "MAD") || strstr(line, "send"))
		fail_msg("the report has \"%s\"", line);
}

static void report_forgets_agents_once_they_are_closed(void **state)
{
	struct peers *peers = *state;
	struct fixture *fixture = peers->fixture;
	struct outcome outcome = { 0 };

	peers_send_rmpp(peers, 1000, ORDER(ORDER_ECHO), &outcome);
	put_in_flight(peers, &outcome);
	peers_close(peers);
	assert_int_equal(mdl_close_wait(fixture->port), 0);
	fixture->port = NULL;
	/* What remains are the handles of the context and of its fabric. */
	assert_int_equal(mdl_context_report(fixture->context, reject_mention_of_traffic, NULL),
			 1 + (fixture->fabric != NULL));
	assert_int_equal(fixture_free_context(fixture), 0);
	assert_int_equal(fixture->logged, 0);
}

int run_close_tests(void)
{
	const struct CMUnitTest closing[] = {
		peers_test(closing_an_agent_completes_its_requests_first),
		peers_test(closing_a_port_closes_its_agents),
		peers_test(agent_closes_from_its_own_completion),
		peers_test(port_closes_from_a_completion),
		peers_test(server_that_closes_on_receipt_receives_no_more),
		peers_test(kept_mads_outlive_the_context_and_are_reported),
		peers_test(shutdown_from_a_signal_runs_no_callback_until_the_context_is_freed),
		peers_test(report_forgets_agents_once_they_are_closed),
	};

	return cmocka_run_group_tests(closing, NULL, NULL);
}
