#include "contract/peers.h"
#include "contract/suite.h"

enum { MEBIBYTE = 1 << 20, FIRST_WINDOW_END = 65 * SEGMENT_DATA };

static const size_t sizes[] = {
	0,
	1,
	SEGMENT_DATA - 1,
	SEGMENT_DATA,
	SEGMENT_DATA + 1,
	2 * SEGMENT_DATA,
	2 * SEGMENT_DATA + 1,
	FIRST_WINDOW_END,
	FIRST_WINDOW_END + 1,
	MEBIBYTE,
};

enum { SIZE_COUNT = sizeof(sizes) / sizeof(*sizes) };

static void assert_carries(const struct outcome *outcome, size_t size)
{
	assert_int_equal(outcome->error, 0);
	assert_int_equal(outcome->status, 0);
	assert_int_equal(outcome->method, MDL_METHOD_GET_RESP);
	assert_int_equal(outcome->size, size);
	assert_true(outcome->has_pattern);
}

static void response_of_any_size_arrives_whole(void **state)
{
	struct peers *peers = *state;

	for (size_t i = 0; i < SIZE_COUNT; i++) {
		struct outcome outcome = { 0 };

		peers_send(peers, ORDER(ORDER_PRODUCE, .modifier = sizes[i]), &outcome);
		dispatch_until(peers->fixture, outcome.calls);
		assert_carries(&outcome, sizes[i]);
	}
	dispatch_until(peers->fixture, peers->replies_done == seen(peers, ORDER_PRODUCE));
}

static void request_of_any_size_arrives_whole(void **state)
{
	struct peers *peers = *state;

	for (size_t i = 0; i < SIZE_COUNT; i++) {
		struct outcome outcome = { 0 };

		peers_send_rmpp(
			peers, sizes[i],
			ORDER(ORDER_CONSUME, .method = MDL_METHOD_SET, .modifier = sizes[i]),
			&outcome);
		dispatch_until(peers->fixture, outcome.calls);
		assert_carries(&outcome, 0);
	}
}

static void request_of_any_size_can_be_turned_round(void **state)
{
	struct peers *peers = *state;

	for (size_t i = 0; i < SIZE_COUNT; i++) {
		struct outcome outcome = { 0 };

		peers_send_rmpp(peers, sizes[i], ORDER(ORDER_ECHO), &outcome);
		dispatch_until(peers->fixture, outcome.calls);
		assert_carries(&outcome, sizes[i]);
	}
}

static void assert_long_request_times_out(struct peers *peers, uint8_t method)
{
	struct outcome outcome = { 0 };

	peers_send_rmpp(peers, 1000, ORDER(ORDER_IGNORE, .method = method, .timeout_ms = SHORT_MS),
			&outcome);
	dispatch_until(peers->fixture, outcome.calls);
	assert_int_equal(outcome.error, -ETIMEDOUT);
	assert_int_equal(outcome.size, 1000);
	assert_true(outcome.has_pattern);
}

static void unanswered_long_request_times_out_and_is_delivered_once(void **state)
{
	struct peers *peers = *state;

	assert_long_request_times_out(peers, MDL_METHOD_SET);
	dispatch_until(peers->fixture, seen(peers, ORDER_IGNORE));
	peers_flush(peers);
	assert_int_equal(seen(peers, ORDER_IGNORE), 1);
}

static void unacknowledged_long_request_times_out(void **state)
{
	assert_long_request_times_out(*state, MDL_METHOD_DELETE);
}

static void long_request_can_be_cancelled(void **state)
{
	struct peers *peers = *state;
	struct outcome outcome = { 0 };
	int64_t id = peers_send_rmpp(peers, FIRST_WINDOW_END * 4, ORDER(ORDER_IGNORE), &outcome);

	assert_int_equal(mdl_cancel(peers->client, id), 0);
	peers_flush(peers);
	assert_int_equal(outcome.calls, 1);
	assert_int_equal(outcome.error, -ECANCELED);
	assert_true(outcome.has_pattern);
}

static void closing_after_its_completion_does_not_cut_a_long_reply_off(void **state)
{
	struct peers *peers = *state;
	struct outcome outcome = { 0 };

	peers_send(peers, ORDER(ORDER_PRODUCE, .modifier = MEBIBYTE), &outcome);
	dispatch_until(peers->fixture, peers->replies_done);
	assert_int_equal(mdl_close_wait(peers->server), 0);
	peers->server = NULL;
	dispatch_until(peers->fixture, outcome.calls);
	assert_carries(&outcome, MEBIBYTE);
}

static void blocking_get_says_that_a_long_response_did_not_fit(void **state)
{
	struct peers *peers = *state;
	uint8_t whole[1000] = { 0 }, start[100] = { 0 };
	const struct mdl_address *to = &peers->fixture->self;

	assert_int_equal(mdl_get(peers->client, to, ORDER_PRODUCE, 1000, whole, sizeof(whole)), 0);
	assert_int_equal(mdl_get(peers->client, to, ORDER_PRODUCE, 1000, start, sizeof(start)),
			 -EMSGSIZE);
	assert_memory_equal(start, whole, sizeof(start));
}

int run_rmpp_tests(void)
{
	const struct CMUnitTest rmpp[] = {
		peers_test(response_of_any_size_arrives_whole),
		peers_test(request_of_any_size_arrives_whole),
		peers_test(request_of_any_size_can_be_turned_round),
		peers_test(unanswered_long_request_times_out_and_is_delivered_once),
		peers_test(unacknowledged_long_request_times_out),
		peers_test(long_request_can_be_cancelled),
		peers_test(closing_after_its_completion_does_not_cut_a_long_reply_off),
		peers_test(blocking_get_says_that_a_long_response_did_not_fit),
	};

	return cmocka_run_group_tests(rmpp, NULL, NULL);
}
