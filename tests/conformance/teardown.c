/* Tear-down, load and issm. */
#include "probe.h"

static void unregister_outstanding(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);

	ask(client, server, PLAIN, 1, 500, 1);
	say("unregister=%s", outcome(umad_unregister(client.fd, client.id)));
	client = add_agent(client.fd, PLAIN, 0, NO_RMPP);
	answer(server);
	say("; new agent %u reads ", client.id);
	say_next(client, 1300);
	say("; retransmissions=%d", drain(server));
}

static void unregister_queued(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);

	compose(PLAIN, SEND, 1);
	send_mad(server, 0, 0);
	umad_poll(server.fd, PATIENT);
	umad_unregister(server.fd, server.id);
	say("read after unregister gives ");
	say_next(server, QUIET);
}

static void close_outstanding(void)
{
	struct transfer t = start_transfer(VENDOR, 500, 1000, 5);
	long start;

	compose(VENDOR, GET, 2);
	send_mad(t.kernel, 1000, 5);
	receive(t.peer, PATIENT);
	start = now_ms();
	close_early(t.kernel.fd);
	say("close-waits=%s; peer then reads ", yes(now_ms() - start > 500));
	say_next(t.peer, 1500);
}

static void close_duplicated_fd(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	int copy = track(dup(server.fd)), other = open_port();

	close_early(server.fd);
	say("registering its method: while a dup is open=%s",
	    outcome(register1(other, PLAIN, 1, 0, BIT(GET))));
	close_early(copy);
	say(" afterwards=%s", outcome(register1(other, PLAIN, 1, 0, BIT(GET))));
}

static void load_outstanding(void)
{
	enum { TOTAL = 5000 };
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);
	int sent = 0, seen = 0, ordered = 0, answered = 0;

	for (int i = 0; i < TOTAL; i++) {
		compose(PLAIN, GET, i);
		sent += send_mad(client, 10 * NEVER, 0) == 0;
	}
	say("accepted=%d ", sent);
	say_events("poll", poll_now(client.fd));
	for (; seen < sent && receive(server, PATIENT); seen++) {
		ordered += (uint32_t)rx_tid() == (uint32_t)seen;
		answer(server);
	}
	while (answered < seen && receive(client, PATIENT) && !rx->umad.status)
		answered++;
	say(" received=%d in-order=%d answered=%d", seen, ordered, answered);
}

static void load_timeouts(void)
{
	enum { TOTAL = 2000 };
	struct agent client = new_client(PLAIN, NO_RMPP);
	int sent = 0, expired = 0;

	for (int i = 0; i < TOTAL; i++) {
		compose(PLAIN, SEND, i);
		sent += send_mad(client, 500, 1) == 0;
	}
	while (expired < sent && receive(client, PATIENT) && rx->umad.status == ETIMEDOUT)
		expired++;
	say("accepted=%d timed-out=%d further=%d", sent, expired, drain(client));
}

static bool port_is_sm(void)
{
	umad_port_t now;
	bool is_sm;

	if (umad_get_port(port.ca_name, port.portnum, &now))
		die("umad_get_port");
	is_sm = be32toh(now.capmask) & 2;
	umad_release_port(&now);
	return is_sm;
}

static void issm_device(void)
{
	char path[256];
	int fd, second;

	umad_get_issm_path(port.ca_name, port.portnum, path, sizeof(path));
	say("IsSM before=%s", yes(port_is_sm()));
	fd = open(path, O_RDWR | O_NONBLOCK);
	say(" open=%s", outcome(fd));
	say(" during=%s", yes(port_is_sm()));
	second = open(path, O_RDWR | O_NONBLOCK);
	say(" second-open=%s", outcome(second));
	say(" read=%s", outcome(read(fd, rx, 1)));
	close(second);
	close(fd);
	say(" after=%s", yes(port_is_sm()));
}

const struct probe_case teardown_cases[] = {
	{ "unregister.outstanding", unregister_outstanding },
	{ "unregister.queued", unregister_queued },
	{ "close.outstanding", close_outstanding },
	{ "close.duplicated-fd", close_duplicated_fd },
	{ "load.outstanding", load_outstanding },
	{ "load.timeouts", load_timeouts },
	{ "issm.device", issm_device },
	{ NULL, NULL },
};
