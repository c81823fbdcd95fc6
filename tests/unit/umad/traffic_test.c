/* Sending and receiving while the kernel is late, refuses, or says nothing. */
#include "fixture.h"

enum {
	TIMEOUT_MS = 1000,
	GRACE_MS = 100, /* by which the watchdog follows the kernel's timer */
	VENDOR_CLASS = 0x30,
	LONG_SIZE = 1000,
	MORE_THAN_A_TURN_READS = 100,
};

static struct seen {
	unsigned requests, completions;
	int error;
	size_t size; /* of the data of the last of either */
} seen;
static struct umad *umad;

static void serve(struct mdl_agent *agent, struct mdl_mad *mad, void *arg)
{
	seen.requests++;
	seen.size = mdl_mad_size(mad);
}

static void done(const struct mdl_completion *completion, void *arg)
{
	seen.completions++;
	seen.error = completion->error;
	seen.size = mdl_mad_size(completion->mad);
}

static int setup(void **state)
{
	machine_setup(state);
	seen = (struct seen){ 0 };
	assert_int_equal(open_port(NULL), 0);
	assert_int_equal(mdl_agent_open(machine.port,
					MDL_OPTS(mdl_agent_opts, .mgmt_class = VENDOR_CLASS,
						 .oui = 1, .timeout_ms = TIMEOUT_MS, .retries = 1,
						 .methods = { MDL_METHOD_GET }, .receive = serve),
					&machine.agent),
			 0);
	umad = linux_last_umad();
	run(0);
	return 0;
}

#define agent_test(test) cmocka_unit_test_setup_teardown(test, setup, machine_teardown)

/* By RMPP unless @size is 0. */
static int64_t send_one(uint8_t method, size_t size)
{
	struct mdl_mad *mad;

	assert_int_equal(mdl_mad_get(machine.agent, &mad), 0);
	if (size)
		assert_int_equal(mdl_mad_resize(mad, size), 0);
	return mdl_send(machine.agent, mad,
			MDL_OPTS(mdl_send_opts, .to.lid = 1, .method = method, .done = done));
}

static struct umad_packet written(void)
{
	struct umad_packet packet;

	assert_true(linux_take(umad, &packet));
	return packet;
}

static void assert_nothing_written(void)
{
	assert_false(linux_take(umad, &(struct umad_packet){ 0 }));
}

static struct umad_packet ask(void)
{
	assert_true(send_one(MDL_METHOD_GET, 0) > 0);
	return written();
}

static void respond(struct umad_packet request, size_t size)
{
	request.mad.method = MDL_METHOD_GET_RESP;
	linux_give(umad, request, size);
}

static void report_timeout(struct umad_packet request)
{
	request.header.status = ETIMEDOUT;
	linux_give(umad, request, MAD_HEADER_SIZE);
	run(0);
}

static void assert_ended_with(int error)
{
	run(0);
	assert_int_equal(seen.completions, 1);
	assert_int_equal(seen.error, error);
}

static void request_that_the_kernel_loses_is_repeated_and_times_out(void **state)
{
	uint64_t tid = ask().mad.tid;

	run(TIMEOUT_MS + GRACE_MS - 1);
	assert_nothing_written();
	run(1);
	assert_int_equal(written().mad.tid, tid);
	run(TIMEOUT_MS + GRACE_MS);
	assert_ended_with(-ETIMEDOUT);
	assert_nothing_written();
}

static void late_record_of_an_earlier_try_does_not_end_the_next(void **state)
{
	struct umad_packet request = ask();

	run(TIMEOUT_MS + GRACE_MS);
	report_timeout(request);
	respond(written(), MDL_MAD_SIZE);
	assert_ended_with(0);
}

static void try_that_the_kernel_refuses_is_made_when_it_lets_go(void **state)
{
	struct umad_packet request = ask();

	kernel.write_error = EINVAL;
	run(TIMEOUT_MS + GRACE_MS);
	kernel.write_error = 0;
	assert_nothing_written();
	report_timeout(request);
	respond(written(), MDL_MAD_SIZE);
	assert_ended_with(0);
}

static void write_that_lacks_memory_counts_as_a_lost_packet(void **state)
{
	kernel.write_error = ENOMEM;
	assert_true(send_one(MDL_METHOD_GET, 0) > 0);
	kernel.write_error = 0;
	run(TIMEOUT_MS + GRACE_MS);
	respond(written(), MDL_MAD_SIZE);
	assert_ended_with(0);
}

static void refused_send_fails_at_once_and_never_calls_back(void **state)
{
	kernel.write_error = EINVAL;
	assert_int_equal(send_one(MDL_METHOD_GET, 0), -EINVAL);
	assert_int_equal(send_one(MDL_METHOD_SEND, 0), -EINVAL);
	kernel.write_error = EIO;
	assert_int_equal(send_one(MDL_METHOD_GET, 0), -ESHUTDOWN);
	assert_int_equal(send_one(MDL_METHOD_SEND, 0), -ESHUTDOWN);
	run(10 * TIMEOUT_MS);
	assert_int_equal(seen.completions, 0);
}

static void response_behind_a_flood_is_not_timed_out(void **state)
{
	struct umad_packet request = ask();

	run(TIMEOUT_MS + GRACE_MS);
	for (int i = 0; i < MORE_THAN_A_TURN_READS; i++)
		linux_give(umad, request, MDL_MAD_SIZE);
	respond(written(), MDL_MAD_SIZE);
	/* The program was busy elsewhere until the last watchdog was due. */
	machine.context->loop.now += (TIMEOUT_MS + GRACE_MS) * MILLISECOND;
	assert_ended_with(0);
	assert_int_equal(seen.requests, MORE_THAN_A_TURN_READS);
}

static void response_of_another_class_or_tid_is_ignored(void **state)
{
	struct umad_packet request = ask(), other = request;

	other.mad.mgmt_class++;
	respond(other, MDL_MAD_SIZE);
	other = request;
	other.mad.tid = ~other.mad.tid;
	respond(other, MDL_MAD_SIZE);
	run(0);
	assert_int_equal(seen.completions + seen.requests, 0);
	respond(request, MDL_MAD_SIZE);
	assert_ended_with(0);
}

static void long_message_waits_in_the_kernel_while_memory_is_short(void **state)
{
	respond(ask(), class_header_size(VENDOR_CLASS) + LONG_SIZE);
	allocations_run_short(true);
	run(TIMEOUT_MS / 2);
	assert_int_equal(seen.completions, 0);
	allocations_run_short(false);
	run(TIMEOUT_MS / 2);
	assert_ended_with(0);
	assert_int_equal(seen.size, LONG_SIZE);
}

static void closed_agent_stays_registered_while_a_long_message_leaves(void **state)
{
	assert_true(send_one(MDL_METHOD_SEND, LONG_SIZE) > 0);
	assert_ended_with(0);
	mdl_close(machine.agent, NULL, NULL);
	machine.agent = NULL;
	run(GRACE_MS);
	assert_true(linux_is_open(umad));
	run(TIMEOUT_MS);
	assert_false(linux_is_open(umad));
}

static void assert_removed(void)
{
	assert_ended_with(-ECANCELED);
	assert_int_equal(machine.port_events, MDL_EVENT_DEVICE_REMOVED);
	assert_int_equal(machine.context_events, MDL_EVENT_DEVICE_REMOVED);
}

static void removal_that_an_agent_sees_first_closes_the_port(void **state)
{
	ask();
	linux_hang_up(umad);
	assert_removed();
}

static void removal_that_the_port_sees_first_closes_the_agent(void **state)
{
	ask();
	linux_hang_up(&kernel.umads[0]);
	assert_removed();
	assert_false(linux_is_open(umad));
}

static void message_without_a_whole_header_counts_as_removal(void **state)
{
	linux_give(umad, ask(), MAD_HEADER_SIZE - 1);
	run(0);
	assert_int_equal(machine.port_events, MDL_EVENT_DEVICE_REMOVED);
	assert_int_equal(seen.requests, 0);
}

static void refusal_of_a_request_from_the_backlog_goes_to_its_callback(void **state)
{
	struct umad_packet first;

	machine.agent->window = 1;
	first = ask();
	assert_true(send_one(MDL_METHOD_GET, 0) > 0);
	kernel.write_error = EINVAL;
	respond(first, MDL_MAD_SIZE);
	run(0);
	assert_int_equal(seen.completions, 2);
	assert_int_equal(seen.error, -EINVAL);
}

static void shutdown_unregisters_the_agent(void **state)
{
	struct mdl_port *closed;

	/* It leaves a free slot for the shutdown to pass over. */
	assert_int_equal(mdl_port_open(machine.context, NULL, &closed), 0);
	assert_int_equal(mdl_close_wait(closed), 0);
	mdl_context_shutdown(machine.context);
	assert_false(linux_is_open(umad));
}

static void removal_between_the_two_reads_of_a_long_message_is_noticed(void **state)
{
	respond(ask(), LONG_SIZE);
	kernel.long_read_error = EIO;
	assert_removed();
}

static void tid_that_comes_round_while_its_request_waits_is_refused(void **state)
{
	ask();
	machine.context->last_id += UINT32_MAX;
	assert_int_equal(send_one(MDL_METHOD_GET, 0), -EINVAL);
	assert_nothing_written();
}

static void backlog_that_a_shutdown_overtakes_is_not_written(void **state)
{
	int64_t first;

	machine.agent->window = 1;
	first = send_one(MDL_METHOD_GET, 0);
	written();
	assert_true(send_one(MDL_METHOD_GET, 0) > 0);
	assert_int_equal(mdl_cancel(machine.agent, first), 0);
	/* As another thread leaves it, after the first step of mdl_context_shutdown(). */
	machine.context->silent = true;
	run(0);
	assert_int_equal(seen.error, -ESHUTDOWN);
	assert_nothing_written();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		agent_test(request_that_the_kernel_loses_is_repeated_and_times_out),
		agent_test(late_record_of_an_earlier_try_does_not_end_the_next),
		agent_test(try_that_the_kernel_refuses_is_made_when_it_lets_go),
		agent_test(write_that_lacks_memory_counts_as_a_lost_packet),
		agent_test(refused_send_fails_at_once_and_never_calls_back),
		agent_test(response_behind_a_flood_is_not_timed_out),
		agent_test(response_of_another_class_or_tid_is_ignored),
		agent_test(long_message_waits_in_the_kernel_while_memory_is_short),
		agent_test(closed_agent_stays_registered_while_a_long_message_leaves),
		agent_test(removal_that_an_agent_sees_first_closes_the_port),
		agent_test(removal_that_the_port_sees_first_closes_the_agent),
		agent_test(message_without_a_whole_header_counts_as_removal),
		agent_test(refusal_of_a_request_from_the_backlog_goes_to_its_callback),
		agent_test(shutdown_unregisters_the_agent),
		agent_test(removal_between_the_two_reads_of_a_long_message_is_noticed),
		agent_test(tid_that_comes_round_while_its_request_waits_is_refused),
		agent_test(backlog_that_a_shutdown_overtakes_is_not_written),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
