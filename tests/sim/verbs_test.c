/*
 * The transport. The ledger judges every byte and completion; these tests add outcomes and times.
 */
#include "harness/users.h"
#include "verbs/transport.h"

enum { MTU = 1024, RETRIES = 7 };
#define TIMEOUT (UINT64_C(4096) << 14)

static struct user *client, *server;

static void connect_with(enum transport transport, uint32_t memory)
{
	client = sim_user(CLIENT_LID, .transport = transport, .memory = memory);
	server = sim_user(SERVER_LID, .transport = transport, .memory = memory);
	users_connect(client, server);
}

static uint64_t packets_from(uint16_t lid)
{
	return counter_read(host_port(lid), MDL_COUNTER_XMIT_PACKETS);
}

static struct job *post(enum work_opcode opcode, uint32_t size, uint32_t segments)
{
	if (opcode > WORK_WRITE && opcode < WORK_READ)
		user_receive(server, opcode == WORK_WRITE_WITH_IMMEDIATE ? 0 : size, segments + 1);
	return sim_post(client, opcode, .size = size, .segments = segments);
}

static void assert_all_succeeded(const struct queue *queue)
{
	assert_true(queue->posted);
	for (uint32_t i = 0; i < queue->posted; i++)
		assert_completed(&queue->requests[i], STATUS_SUCCESS);
}

static void carry_each_operation(enum transport transport, uint32_t size, uint32_t segments)
{
	unsigned end = transport == TRANSPORT_RC ? WORK_UNSUPPORTED : WORK_READ;

	sim_describe("transport %d, %u bytes in %u segments", transport, size, segments);
	sim_begin(NULL);
	connect_with(transport, 7 * size + 8192);
	for (unsigned opcode = 0; opcode < end; opcode++)
		post(opcode, size, segments);
	sim_run(0);
	assert_int_equal(client->sends.completed, end);
	assert_all_succeeded(&client->sends);
	assert_all_succeeded(&server->receives);
	assert_memory_equal(server->bytes + client->sends.requests->remote,
			    client->sends.requests->bytes, size);
	sim_end();
}

static void every_operation_carries_exact_bytes_around_the_mtu_and_the_burst_limit(void **state)
{
	static const uint32_t edges[] = { 1, MTU, 2 * MTU, BURST_MAX, 2 * BURST_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(edges); i++) {
		for (uint32_t size = edges[i] - 1; size <= edges[i] + 1; size++) {
			carry_each_operation(TRANSPORT_RC, size, 1);
			carry_each_operation(TRANSPORT_RC, size, MAX_SEGMENTS - 1);
			carry_each_operation(TRANSPORT_UC, size, 3);
		}
	}
}

static void inline_unsignaled_and_missed_requests_do_what_they_say(void **state)
{
	struct job *quiet, *miss;

	connect_with(TRANSPORT_RC, 0);
	user_receive(server, MAX_INLINE, 2);
	quiet = sim_post(client, WORK_SEND, .size = MAX_INLINE, .is_inline = true,
			 .is_unsignaled = true);
	miss = sim_post(client, WORK_COMPARE_SWAP, .misses = true);
	sim_run(0);
	assert_false(quiet->ended);
	assert_int_equal(quiet->deliveries, 1);
	assert_completed(miss, STATUS_SUCCESS);
}

static void datagram_may_fill_the_mtu_and_a_longer_one_stops_only_the_send_queue(void **state)
{
	uint32_t mtu = mtu_bytes(port_get(host_port(CLIENT_LID), MDL_PORT_INFO_NEIGHBOR_MTU));
	struct job *sent[3], *receive;

	client = sim_user(CLIENT_LID, .transport = TRANSPORT_UD);
	user_ready(client, NULL);
	user_aim(client, &(struct mdl_address){ .lid = CLIENT_LID });
	user_receive(client, mtu, 5);
	receive = user_receive(client, 0, 1);
	for (uint32_t i = 0; i < 3; i++)
		sent[i] = sim_post(client, WORK_SEND_WITH_IMMEDIATE, .size = mtu + i % 2,
				   .segments = 3, .remote_qp = client->number);
	sim_run(0);
	assert_int_equal(sent[0]->deliveries, 1);
	assert_completed(sent[1], STATUS_LOCAL_LENGTH);
	assert_completed(sent[2], STATUS_FLUSHED);
	assert_false(receive->ended);
	assert_int_equal(user_move(client, QP_RTS), 0);
	sim_post(client, WORK_SEND, .remote_qp = client->number);
	sim_run(0);
	assert_completed(receive, STATUS_SUCCESS);
}

/* Returns how many packets both ends sent. */
static uint64_t run_under(const char *fault, unsigned nth, enum work_opcode opcode, uint32_t psn)
{
	uint64_t packets;

	sim_describe("opcode %d from PSN %#x, %s packet %u", opcode, psn, fault, nth);
	sim_begin(NULL);
	users.terms.send_psn = psn;
	connect_with(TRANSPORT_RC, 0);
	assert_int_equal(sim_control("fault %s --class data --nth %u", fault, nth), 0);
	post(opcode, 3 * MTU + 1, 2);
	post(opcode, 2 * MTU, 1);
	post(WORK_FETCH_ADD, 0, 1);
	post(WORK_SEND, 1, 1);
	sim_run(1000);
	assert_all_succeeded(&client->sends);
	assert_all_succeeded(&server->receives);
	assert_int_equal(qp_query(user_qp(client)).send_psn, qp_query(user_qp(server)).receive_psn);
	assert_true(client->sends.requests[3].ended_at <= 2 * TIMEOUT);
	packets = packets_from(CLIENT_LID) + packets_from(SERVER_LID);
	sim_end();
	return packets;
}

static void any_one_packet_may_be_lost_repeated_overtaken_or_late_across_the_psn_wrap(void **state)
{
	static const char *const faults[] = { "drop", "duplicate", "reorder", "delay 1",
					      "delay 100" };

	for (unsigned opcode = 0; opcode < WORK_UNSUPPORTED; opcode++) {
		uint64_t packets = run_under("drop", 1000, opcode, 0);

		for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
			for (unsigned nth = 1; nth <= packets; nth++)
				run_under(faults[i], nth, opcode, PSN_MASK - nth % 4);
	}
}

static void both_directions_stay_exact_when_a_tenth_of_all_packets_suffer(void **state)
{
	static const char *const faults[] = { "drop", "duplicate", "reorder", "delay 80" };

	for (unsigned seed = 1; seed <= 60; seed++) {
		sim_describe("seed %u", seed);
		sim_begin(MDL_OPTS(mdl_fabric_opts, .seed = seed));
		users.terms.send_psn = PSN_MASK - seed;
		users.terms.reads_out = 1 + seed % MAX_READS;
		connect_with(TRANSPORT_RC, 512 << 10);
		for (unsigned i = 0; i < ARRAY_SIZE(faults); i++)
			if ((1 + seed % 15) >> i & 1)
				sim_control("fault %s --class data --percent 10%s", faults[i],
					    seed % 4 ? "" : " --at leaf4");
		for (unsigned i = 0; i < 70; i++) {
			struct user *former = client;

			post((i * seed / 3) % WORK_UNSUPPORTED, i * 97 % 5000, 1 + i % 3);
			client = server;
			server = former;
		}
		sim_run(60000);
		assert_all_succeeded(&client->sends);
		assert_all_succeeded(&server->sends);
		sim_end();
	}
}

static void messages_and_queues_longer_than_the_windows_get_through(void **state)
{
	users.terms.mtu = 1;
	users.terms.send_psn = PSN_MASK - 2000;
	connect_with(TRANSPORT_RC, 5 * MESSAGE_MAX);
	post(WORK_READ, MESSAGE_MAX, 2);
	for (unsigned i = 0; i < 2 * MAX_PENDING; i++)
		post(i % WORK_UNSUPPORTED, 300, 1);
	sim_run(0);
	assert_all_succeeded(&client->sends);
	sim_control("fault delay 1 --class data");
	post(WORK_WRITE, MESSAGE_MAX, 2);
	sim_run(5);
	assert_all_succeeded(&client->sends);
}

static void bursts_and_single_packets_of_one_message_may_overlap(void **state)
{
	for (unsigned opcode = 0; opcode <= WORK_READ; opcode++) {
		sim_describe("opcode %u", opcode);
		sim_begin(NULL);
		connect_with(TRANSPORT_RC, 0);
		sim_control("fault drop --class data --nth 3 --count 100");
		post(opcode, 5 * MTU, 2);
		sim_run(1);
		sim_control("fault clear");
		sim_run(100);
		assert_all_succeeded(&client->sends);
		sim_end();
	}
}

static void repeated_read_skips_the_part_that_came_late(void **state)
{
	connect_with(TRANSPORT_RC, 0);
	sim_control("fault delay 100 --class data --nth 2");
	sim_control("fault drop --class data --nth 3 --count 2");
	sim_control("fault delay 50 --class data --nth 3");
	post(WORK_READ, 3 * MTU, 2);
	sim_run(70);
	sim_control("fault clear");
	sim_run(50);
	assert_all_succeeded(&client->sends);
}

static void uc_gives_up_a_message_that_lost_a_packet_and_delivers_the_next(void **state)
{
	for (unsigned nth = 1; nth <= 3; nth++) {
		struct job *lost, *next;

		sim_begin(NULL);
		connect_with(TRANSPORT_UC, 0);
		sim_control("fault drop --class data --nth %u", nth);
		lost = post(WORK_SEND, 3 * MTU, 1);
		next = post(WORK_SEND, 2 * MTU, 1);
		sim_run(1000);
		assert_all_succeeded(&client->sends);
		assert_int_equal(lost->deliveries, 0);
		assert_int_equal(next->deliveries, 1);
		assert_int_equal(server->receives.completed, 1);
		assert_int_equal(packets_from(SERVER_LID), 0);
		sim_end();
	}
}

static void pulled_cable_costs_the_timeout_for_each_try_and_then_all_is_flushed(void **state)
{
	for (unsigned retries = 0; retries <= RETRIES; retries++) {
		struct job *first, *second, *receive;

		sim_describe("%u retries", retries);
		sim_begin(NULL);
		users.terms.retries = retries;
		users.terms.timeout = 8 + retries;
		connect_with(TRANSPORT_RC, 0);
		pull_cable(host_port(SERVER_LID));
		receive = user_receive(client, 1, 1);
		first = post(retries % WORK_UNSUPPORTED, 1, 1);
		second = sim_post(client, WORK_WRITE, .is_unsignaled = true);
		sim_run(2000);
		assert_completed(first, STATUS_RETRIES_EXCEEDED);
		assert_int_equal(first->ended_at,
				 (UINT64_C(4096) << (8 + retries)) * (retries + 1));
		assert_int_equal(packets_from(CLIENT_LID), 2 * (retries + 1));
		assert_completed(second, STATUS_FLUSHED);
		assert_completed(receive, STATUS_FLUSHED);
		assert_int_equal(qp_state(user_qp(client)), QP_ERROR);
		sim_end();
	}
}

static void post_from_timer(struct timer *timer)
{
	post(WORK_WRITE, 1, 1);
}

static void request_posted_as_the_timeout_ends_does_not_prolong_it(void **state)
{
	struct job *first;
	struct timer timer;

	sim.context->loop.budget = 8;
	users.terms.retries = 0;
	connect_with(TRANSPORT_RC, 0);
	pull_cable(host_port(SERVER_LID));
	timer_init(&timer, post_from_timer);
	timer_start(&sim.context->loop, &timer, TIMEOUT);
	first = post(WORK_WRITE, 1, 1);
	sim_run(1000);
	assert_completed(first, STATUS_RETRIES_EXCEEDED);
	assert_int_equal(first->ended_at, TIMEOUT);
}

static void timeout_of_zero_waits_for_ever(void **state)
{
	users.terms.timeout = 0;
	connect_with(TRANSPORT_RC, 0);
	pull_cable(host_port(SERVER_LID));
	post(WORK_WRITE, 1, 1);
	sim_run(1000000);
	assert_int_equal(client->sends.completed, 0);
}

static void reroute_in_time_loses_and_repeats_nothing(void **state)
{
	for (unsigned events = 0; events < 16; events++) {
		struct node_port *exits[EXITS_MAX];

		sim_describe("cut after %u events", events);
		sim_begin(NULL);
		connect_with(TRANSPORT_RC, 8 * BURST_MAX);
		post(WORK_SEND, BURST_MAX + MTU, 2);
		post(WORK_FETCH_ADD, 0, 1);
		post(WORK_READ, BURST_MAX + MTU, 2);
		for (unsigned i = 0; i < events / 2; i++)
			sim_step(0);
		route_exits(events % 2 ? CLIENT_LID : SERVER_LID,
			    events % 2 ? SERVER_LID : CLIENT_LID, exits);
		pull_cable(exits[1]);
		post(WORK_WRITE_WITH_IMMEDIATE, MTU, 1);
		sim_run((int)(RETRIES * TIMEOUT / MILLISECOND) - 1);
		assert_int_not_equal(client->sends.completed, 4);
		assert_int_equal(sim_control("wait up"), 0);
		sim_run(100);
		assert_all_succeeded(&client->sends);
		sim_end();
	}
}

static void receiver_not_ready_costs_the_responders_time_for_each_retry(void **state)
{
	static const struct {
		unsigned code, microseconds;
	} times[] = { { 1, 10 },   { 2, 20 },	   { 3, 30 },	 { 12, 640 },
		      { 13, 960 }, { 31, 491520 }, { 0, 655360 } };

	for (unsigned retries = 0; retries < ARRAY_SIZE(times); retries++) {
		unsigned row = (retries + 1) % ARRAY_SIZE(times);
		struct job *request;

		sim_describe("%u retries", retries);
		sim_begin(NULL);
		client = sim_user(CLIENT_LID, .transport = TRANSPORT_RC);
		server = sim_user(SERVER_LID, .transport = TRANSPORT_RC);
		users.terms.retries = 0;
		users.terms.rnr_retries = retries;
		user_ready(client, server);
		users.terms.rnr_timer = times[row].code;
		user_ready(server, client);
		request = sim_post(client, retries % 2 ? WORK_SEND : WORK_WRITE_WITH_IMMEDIATE);
		sim_run(5000);
		assert_completed(request, STATUS_RNR_RETRIES_EXCEEDED);
		assert_int_equal(request->ended_at,
				 MICROSECOND * retries * times[row].microseconds);
		assert_int_equal(packets_from(SERVER_LID), retries + 1);
		assert_int_equal(qp_state(user_qp(server)), QP_RTS);
		sim_end();
	}
}

static void seven_rnr_retries_last_until_a_receive_is_posted(void **state)
{
	users.terms.rnr_retries = 7;
	connect_with(TRANSPORT_RC, 4 * BURST_MAX);
	sim_post(client, WORK_WRITE_WITH_IMMEDIATE, .size = BURST_MAX + 1);
	sim_post(client, WORK_FETCH_ADD);
	sim_run(1000);
	assert_int_equal(client->sends.completed, 0);
	user_receive(server, 0, 1);
	sim_run(2);
	assert_all_succeeded(&client->sends);
}

/* Each round trip takes 2 ms, so the times show what had to wait. */
static void fences_and_the_limit_of_reads_hold_requests_back(void **state)
{
	static const unsigned ends[] = { 2, 2, 2, 4, 4, 6, 6 };

	users.terms.reads_out = 2;
	connect_with(TRANSPORT_RC, 0);
	sim_control("fault delay 1 --class data");
	post(WORK_READ, 1, 1);
	post(WORK_FETCH_ADD, 0, 1);
	post(WORK_WRITE, 1, 1);
	post(WORK_READ, 1, 1);
	post(WORK_WRITE, 1, 1);
	sim_post(client, WORK_WRITE, .is_fenced = true);
	sim_post(client, WORK_WRITE, .is_fenced = true);
	sim_run(10);
	assert_all_succeeded(&client->sends);
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		assert_int_equal(client->sends.requests[i].ended_at, ends[i] * MILLISECOND);
}

static void draining_finishes_what_has_begun_and_begins_nothing(void **state)
{
	const struct qp_attributes drain = { .state = QP_SQD, .notifies_drained = 1 };

	connect_with(TRANSPORT_RC, 0);
	sim_control("fault drop --class data --nth 2");
	post(WORK_WRITE, 2 * MTU, 1);
	sim_run(0);
	assert_int_equal(qp_modify(user_qp(client), &drain, QP_STATE | QP_NOTIFY_DRAINED), 0);
	post(WORK_WRITE, 1, 1);
	assert_int_equal(client->events, 0);
	sim_run(1000);
	assert_int_equal(client->events, 1U << EVENT_SQ_DRAINED);
	assert_int_equal(client->sends.completed, 1);
	assert_int_equal(user_move(client, QP_RTS), 0);
	sim_run(0);
	assert_all_succeeded(&client->sends);
}

static void local_error_waits_for_the_requests_before_it(void **state)
{
	struct job *good, *bad, *next;

	connect_with(TRANSPORT_RC, 0);
	sim_control("fault drop --class data --nth 1");
	good = post(WORK_READ, 1, 1);
	bad = sim_post(client, WORK_WRITE, .size = 1, .key_error = 1);
	next = post(WORK_WRITE, 1, 1);
	sim_run(1000);
	assert_completed(good, STATUS_SUCCESS);
	assert_completed(bad, STATUS_LOCAL_PROTECTION);
	assert_completed(next, STATUS_FLUSHED);
}

static void send_longer_than_its_receive_fails_at_both_ends(void **state)
{
	struct job *receive, *send;

	connect_with(TRANSPORT_RC, 0);
	receive = user_receive(server, MTU, 2);
	send = sim_post(client, WORK_SEND, .size = MTU + 1);
	sim_run(0);
	assert_completed(receive, STATUS_LOCAL_LENGTH);
	assert_completed(send, STATUS_REMOTE_INVALID_REQUEST);
}

static void srq_tells_of_its_limit_and_keeps_its_receives_when_a_qp_fails(void **state)
{
	client = sim_user(CLIENT_LID, .transport = TRANSPORT_RC);
	server = sim_user(SERVER_LID, .has_srq = true);
	users_connect(client, server);
	server->srq->limit = 2;
	user_receive(server, 1, 1);
	user_receive(server, 1, 1);
	post(WORK_SEND, 1, 1);
	sim_run(0);
	assert_int_equal(server->events, 0);
	sim_post(client, WORK_SEND);
	sim_run(0);
	assert_int_equal(user_move(server, QP_ERROR), 0);
	assert_int_equal(server->events, 1U << EVENT_SRQ_LIMIT | 1U << EVENT_LAST_RECEIVE);
	assert_int_equal(server->receives.popped, 2);
}

static void completion_that_finds_its_cq_full_is_fatal_to_the_qp(void **state)
{
	for (unsigned i = 0; i < 3; i++) {
		sim_describe("case %u", i);
		sim_begin(NULL);
		connect_with(i ? TRANSPORT_UC : TRANSPORT_RC, 0);
		client->cq_is_full = true;
		sim_post(client, WORK_WRITE, .size = 1, .key_error = i == 2);
		sim_run(0);
		assert_int_equal(client->events, 1U << EVENT_CQ_ERROR | 1U << EVENT_QP_FATAL);
		assert_int_equal(qp_state(user_qp(client)), QP_ERROR);
		sim_end();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		sim_runs(every_operation_carries_exact_bytes_around_the_mtu_and_the_burst_limit),
		sim_test(inline_unsignaled_and_missed_requests_do_what_they_say),
		sim_test(datagram_may_fill_the_mtu_and_a_longer_one_stops_only_the_send_queue),
		sim_runs(any_one_packet_may_be_lost_repeated_overtaken_or_late_across_the_psn_wrap),
		sim_runs(both_directions_stay_exact_when_a_tenth_of_all_packets_suffer),
		sim_test(messages_and_queues_longer_than_the_windows_get_through),
		sim_runs(bursts_and_single_packets_of_one_message_may_overlap),
		sim_test(repeated_read_skips_the_part_that_came_late),
		sim_runs(uc_gives_up_a_message_that_lost_a_packet_and_delivers_the_next),
		sim_runs(pulled_cable_costs_the_timeout_for_each_try_and_then_all_is_flushed),
		sim_test(request_posted_as_the_timeout_ends_does_not_prolong_it),
		sim_test(timeout_of_zero_waits_for_ever),
		sim_runs(reroute_in_time_loses_and_repeats_nothing),
		sim_runs(receiver_not_ready_costs_the_responders_time_for_each_retry),
		sim_test(seven_rnr_retries_last_until_a_receive_is_posted),
		sim_test(fences_and_the_limit_of_reads_hold_requests_back),
		sim_test(draining_finishes_what_has_begun_and_begins_nothing),
		sim_test(local_error_waits_for_the_requests_before_it),
		sim_test(send_longer_than_its_receive_fails_at_both_ends),
		sim_test(srq_tells_of_its_limit_and_keeps_its_receives_when_a_qp_fails),
		sim_runs(completion_that_finds_its_cq_full_is_fatal_to_the_qp),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
