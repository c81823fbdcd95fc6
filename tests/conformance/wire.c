/* RMPP on the wire, with the probe as one end. */
#include "probe.h"

/* Start a kernel RMPP Get; leaves the first segment in rx. */
struct transfer start_transfer(int class, int size, int timeout, int retries)
{
	struct transfer t = {
		.kernel = new_client(class, KERNEL_RMPP),
		.peer = new_server(class, USER_RMPP),
	};

	compose(class, GET, 1);
	send_bytes(t.kernel, add_rmpp_data(size), timeout, retries);
	receive(t.peer, PATIENT);
	t.tid = rx_tid();
	return t;
}

static void end_transfer(struct transfer t)
{
	close_early(t.kernel.fd);
	close_early(t.peer.fd);
}

static void send_control(struct transfer t, int class, int type, int status, int segment,
			 int window)
{
	compose(class, GET_RESP, t.tid);
	set_rmpp(type, ACTIVE, segment, window);
	tx->rmpp.rmpp_status = status;
	send_mad(t.peer, 0, 0);
}

/* Acknowledge, then list the segment numbers that arrive. */
static void say_after_ack(struct transfer t, int segment, int window)
{
	send_control(t, VENDOR, ACK, 0, segment, window);
	say("; ack(%d,%d) ->", segment, window);
	while (receive(t.peer, QUIET))
		say(" %u", be32toh(rx->rmpp.seg_num));
}

static void say_segments(int class)
{
	struct transfer t = start_transfer(class, 500, 0, 0);

	say_rmpp_header();
	send_control(t, class, ACK, 0, 1, 10);
	while (receive(t.peer, QUIET)) {
		say(" ");
		say_rmpp_header();
	}
	send_control(t, class, ACK, 0, 3, 10);
	say("; after the last ACK: peer %d", drain(t.peer));
	say(", sender %d", drain(t.kernel));
}

static void wire_vendor_segments(void)
{
	say_segments(VENDOR);
}

static void wire_sa_segments(void)
{
	say_segments(SA);
}

static void wire_send_window(void)
{
	struct transfer t = start_transfer(VENDOR, 10 * 216, 0, 0);

	say("before any ACK: %d", 1 + drain(t.peer));
	say_after_ack(t, 1, 4);
	say_after_ack(t, 2, 4);
	say_after_ack(t, 2, 6);
	say_after_ack(t, 1, 9);
	say_after_ack(t, 6, 100);
}

/* Acknowledge 2 of 5 segments, then fall silent.  One retry is allowed. */
static void say_stalled_transfer(int timeout)
{
	struct transfer t = start_transfer(VENDOR, 5 * 216, timeout, 1);

	say("timeout=%d", timeout);
	drain(t.peer);
	say_after_ack(t, 1, 4);
	say_after_ack(t, 2, 4);
	say("; within 8 s sender reads ");
	say_next(t.kernel, 8000);
	say(", resent [");
	while (receive(t.peer, QUIET))
		say(" %u", be32toh(rx->rmpp.seg_num));
	say(" ]");
	end_transfer(t);
}

static void wire_retransmit(void)
{
	say_stalled_transfer(0);
	say(" | ");
	say_stalled_transfer(2001);
}

static void wire_retransmit_short(void)
{
	say_stalled_transfer(1000);
	say(" | ");
	say_stalled_transfer(2000);
}

static void wire_no_ack(void)
{
	static const struct {
		int timeout, retries;
	} tries[] = {
		{ 500, 1 },
		{ 0, 1 },
		{ NEVER, 0 },
	};

	for (size_t i = 0; i < COUNT(tries); i++) {
		long start = now_ms();
		struct transfer t = start_transfer(VENDOR, 500, tries[i].timeout, tries[i].retries);

		say("%stimeout=%d retries=%d: ", i ? "; " : "", tries[i].timeout, tries[i].retries);
		say_next(t.kernel, 2 * PATIENT);
		say(" after %ld s", (now_ms() - start + 500) / 1000);
		say(", peer saw %d", 1 + drain(t.peer));
		end_transfer(t);
	}
}

static void wire_turnaround(void)
{
	struct transfer t = start_transfer(VENDOR, 100, 1000, 2);

	send_control(t, VENDOR, ACK, 0, 1, 1);
	say("last ACK is answered by ");
	say_next_rmpp(t.peer, PATIENT);
	say("; with no response and 2 retries: ");
	say_next(t.kernel, 2 * PATIENT);
	say(", resent %d", drain(t.peer));
}

static void wire_sender_stopped(void)
{
	static const struct {
		const char *name;
		int type, status, segment, window;
	} tries[] = {
		{ "stop", STOP, 1, 0, 0 },
		{ "abort", ABORT, 127, 0, 0 },
		{ "window-too-small", ACK, 0, 1, 0 },
		{ "segment-too-big", ACK, 0, 2, 5 },
	};

	for (size_t i = 0; i < COUNT(tries); i++) {
		struct transfer t = start_transfer(VENDOR, 500, 500, 1);

		send_control(t, VENDOR, tries[i].type, tries[i].status, tries[i].segment,
			     tries[i].window);
		say("%s%s: sender ", i ? "; " : "", tries[i].name);
		say_next(t.kernel, 1300);
		say(", peer ");
		say_next_rmpp(t.peer, QUIET);
		end_transfer(t);
	}
}

static void wire_plain_agent(void)
{
	struct agent server = new_server(VENDOR, NO_RMPP);

	compose(VENDOR, SEND, 1);
	send_bytes(new_client(VENDOR, KERNEL_RMPP), add_rmpp_data(500), 0, 0);
	say("an agent without RMPP reads ");
	say_next_rmpp(server, PATIENT);
	say(" and %d more", drain(server));
}

/* RMPP on the wire: the probe sends, the kernel acknowledges */

/* Put segment `number` of `total` full segments in tx. */
void compose_segment(int number, int total)
{
	int flags = ACTIVE | (number == 1 ? FIRST : 0) | (number == total ? LAST : 0);

	compose(VENDOR, SEND, 1);
	set_rmpp(DATA, flags, number, number == total ? 220 : number == 1 ? 220 * total : 0);
}

static void say_acks(struct agent peer)
{
	while (receive(peer, QUIET))
		say(" ack(%u,%u)", be32toh(rx->rmpp.seg_num), be32toh(rx->rmpp.paylen_newwin));
}

static void wire_receive_window(void)
{
	struct agent server = new_server(VENDOR, KERNEL_RMPP);
	struct agent peer = new_client(VENDOR, USER_RMPP);

	for (int number = 1; number <= 140; number++) {
		compose_segment(number, 140);
		send_mad(peer, 0, 0);
	}
	say("140 segments: ");
	say_next_rmpp(peer, PATIENT);
	say_acks(peer);
	say("; server reads ");
	say_next(server, PATIENT);
}

static void wire_receive_disorder(void)
{
	static const int order[] = { 2, 1, 1, 3, 3, 70, 4, 2, 3 };
	struct agent server = new_server(VENDOR, KERNEL_RMPP);
	struct agent peer = new_client(VENDOR, USER_RMPP);

	say("4 segments");
	for (size_t i = 0; i < COUNT(order); i++) {
		compose_segment(order[i], 4);
		send_mad(peer, 0, 0);
		say(", %d", order[i]);
		say_acks(peer);
	}
	say("; delivered=%d", drain(server));
}

static void say_rejection(const char *label, struct agent peer)
{
	send_mad(peer, 0, 0);
	say("%s=", label);
	if (receive(peer, PATIENT))
		say("type%u/status%u", rx->rmpp.rmpp_type, rx->rmpp.rmpp_status);
	else
		say("nothing");
}

static void wire_receive_invalid(void)
{
	struct agent server = new_server(VENDOR, KERNEL_RMPP);
	struct agent peer = new_client(VENDOR, USER_RMPP);

	compose_segment(1, 2);
	tx->rmpp.rmpp_version = 2;
	say_rejection("version-2", peer);
	set_rmpp(9, ACTIVE, 1, 0);
	say_rejection(" type-9", peer);
	set_rmpp(DATA, ACTIVE, 1, 440);
	say_rejection(" segment-1-not-first", peer);
	set_rmpp(DATA, ACTIVE | FIRST, 2, 440);
	say_rejection(" segment-2-first", peer);
	compose_segment(1, 2);
	tx->rmpp.rmpp_status = 1;
	say_rejection(" data-with-status", peer);
	say("; delivered=%d", drain(server));
}

const struct probe_case wire_cases[] = {
	{ "wire.vendor-segments", wire_vendor_segments },
	{ "wire.sa-segments", wire_sa_segments },
	{ "wire.send-window", wire_send_window },
	{ "wire.retransmit", wire_retransmit },
	{ "wire.retransmit-short-timeout", wire_retransmit_short },
	{ "wire.no-ack", wire_no_ack },
	{ "wire.turnaround", wire_turnaround },
	{ "wire.sender-stopped", wire_sender_stopped },
	{ "wire.plain-agent", wire_plain_agent },
	{ "wire.receive-window", wire_receive_window },
	{ "wire.receive-disorder", wire_receive_disorder },
	{ "wire.receive-invalid", wire_receive_invalid },
	{ NULL, NULL },
};
