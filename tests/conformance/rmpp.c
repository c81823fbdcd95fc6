/* RMPP with the kernel at both ends. */
#include "probe.h"

/* Print "sent->received" data sizes and the PayloadLength the reader sees. */
static void say_transfer(int class, int size)
{
	bool intact = !memcmp(payload(tx, class), payload(rx, class), size);

	say(" %d->%d(len=%u%s)", size, rx_length - header_size(class),
	    be32toh(rx->rmpp.paylen_newwin), intact ? "" : ", CORRUPT");
}

static void rmpp_vendor_sizes(void)
{
	static const int sizes[] = { 0, 1, 216, 217, 65536, MAX_DATA };
	struct agent server = new_server(VENDOR, KERNEL_RMPP);
	struct agent client = new_client(VENDOR, KERNEL_RMPP);

	say("requests");
	for (size_t i = 0; i < COUNT(sizes); i++) {
		compose(VENDOR, SEND, i);
		send_bytes(client, add_rmpp_data(sizes[i]), 0, 0);
		receive(server, NEVER);
		say_transfer(VENDOR, sizes[i]);
	}
	say("; sender reads %d", drain(client));
}

static void rmpp_sa_sizes(void)
{
	static const int sizes[] = { 0, 1, 200, 201, 65536, MAX_DATA };
	struct agent server = new_server(SA, KERNEL_RMPP);
	struct agent client = new_client(SA, KERNEL_RMPP);

	say("responses");
	for (size_t i = 0; i < COUNT(sizes); i++) {
		compose(SA, GET_TABLE, i);
		send_mad(client, NEVER, 0);
		receive(server, PATIENT);
		compose_reply(GET_TABLE | RESPONSE);
		send_bytes(server, add_rmpp_data(sizes[i]), 0, 0);
		receive(client, NEVER);
		say_transfer(SA, sizes[i]);
	}
	say("; sender reads %d", drain(server));
}

static void rmpp_small_buffer(void)
{
	struct agent server = new_server(VENDOR, KERNEL_RMPP);
	int length = MAD_SIZE;

	compose(VENDOR, SEND, 1);
	send_bytes(new_client(VENDOR, KERNEL_RMPP), add_rmpp_data(1000), 0, 0);
	umad_poll(server.fd, PATIENT);
	memset(rx, 0, sizeof(*rx));
	say("319=%s", outcome(read(server.fd, rx, HEADER + MAD_SIZE - 1)));
	say(" 320=%s", outcome(read(server.fd, rx, HEADER + MAD_SIZE)));
	say(" length=%u first-segment-copied=%s", rx->umad.length,
	    yes(!memcmp(tx->rest, rx->rest, sizeof(tx->rest))));
	say("; umad_recv=%s", error_name(-umad_recv(server.fd, rx, &length, PATIENT)));
	say(" asks for %d; again=", length);
	say("%s ", outcome(umad_recv(server.fd, rx, &length, PATIENT)));
	say_rmpp_header();
}

static void rmpp_inactive(void)
{
	struct agent server = new_server(VENDOR, KERNEL_RMPP);

	for (enum rmpp_mode mode = NO_RMPP; mode <= KERNEL_RMPP; mode++) {
		compose(VENDOR, SEND, 1);
		set_rmpp(DATA, 0, 5, 6);
		send_mad(new_client(VENDOR, mode), 0, 0);
		say(mode == NO_RMPP ? "from plain agent " : "; from RMPP agent ");
		say_next_rmpp(server, PATIENT);
	}
}

static void rmpp_both_ways(void)
{
	struct agent server = new_server(VENDOR, KERNEL_RMPP);
	struct agent client = new_client(VENDOR, KERNEL_RMPP);

	compose(VENDOR, GET, 1);
	send_bytes(client, add_rmpp_data(1000), NEVER, 0);
	receive(server, PATIENT);
	say("request");
	say_transfer(VENDOR, 1000);
	compose_reply(GET_RESP);
	send_bytes(server, add_rmpp_data(2000), 0, 0);
	receive(client, PATIENT);
	say(", response");
	say_transfer(VENDOR, 2000);
}

/* The ACKs for a GetResp have method Get, even if the request was a Set. */
static void rmpp_ack_routing(void)
{
	struct agent server = add_agent(open_port(), VENDOR, BIT(SET), KERNEL_RMPP);
	struct agent client = new_client(VENDOR, KERNEL_RMPP);

	compose(VENDOR, SET, 1);
	send_mad(client, 1000, 0);
	receive(server, PATIENT);
	compose_reply(GET_RESP);
	send_bytes(server, add_rmpp_data(1000), 0, 0);
	say("long GetResp from a server registered for Set only: client reads ");
	say_next(client, PATIENT);
	say(", server reads ");
	say_next(server, PATIENT);
}

static void rmpp_tid_reuse(void)
{
	struct agent server = new_server(VENDOR, KERNEL_RMPP);
	struct agent client = new_client(VENDOR, KERNEL_RMPP);

	for (int i = 0; i < 2; i++) {
		compose(VENDOR, SEND, 1);
		say("%s=%s", i ? "; same TID again" : "first",
		    outcome(send_bytes(client, add_rmpp_data(100), 0, 0)));
		say(" delivered=%d", drain(server));
	}
	say("; sender reads ");
	say_next(client, PATIENT);
}

static void rmpp_late_response(void)
{
	struct agent server = new_server(VENDOR, KERNEL_RMPP);
	struct agent client = new_client(VENDOR, KERNEL_RMPP);

	ask(client, server, VENDOR, 1, SHORT, 0);
	compose_reply(GET_RESP);
	receive(client, PATIENT);
	send_bytes(server, add_rmpp_data(1000), 0, 0);
	say("server reads ");
	say_next(server, PATIENT);
	say(", client reads ");
	say_next(client, QUIET);
}

const struct probe_case rmpp_cases[] = {
	{ "rmpp.vendor-sizes", rmpp_vendor_sizes },
	{ "rmpp.sa-sizes", rmpp_sa_sizes },
	{ "rmpp.small-buffer", rmpp_small_buffer },
	{ "rmpp.inactive", rmpp_inactive },
	{ "rmpp.both-ways", rmpp_both_ways },
	{ "rmpp.ack-routing", rmpp_ack_routing },
	{ "rmpp.tid-reuse", rmpp_tid_reuse },
	{ "rmpp.late-response", rmpp_late_response },
	{ NULL, NULL },
};
