/* Requests and responses. */
#include "probe.h"

static void exchange_request(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);

	ask(new_client(PLAIN, NO_RMPP), server, PLAIN, 1, NEVER, 3);
	say_umad_header();
	say(" qpn=%u qkey=0x%x sl=%u pkey_index=%u", be32toh(rx->umad.addr.qpn),
	    be32toh(rx->umad.addr.qkey), rx->umad.addr.sl, rx->umad.addr.pkey_index);
}

static void exchange_response(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent first = new_client(PLAIN, NO_RMPP);
	struct agent client = add_agent(first.fd, PLAIN, 0, NO_RMPP);

	ask(client, server, PLAIN, 1, NEVER, 3);
	answer(server);
	receive(client, PATIENT);
	say_umad_header();
	say("; further messages: client %d", drain(client));
	say(", server %d", drain(server));
}

static void exchange_oui_routing(void)
{
	struct agent server = { .fd = open_port() };
	struct agent client = new_client(VENDOR, NO_RMPP);

	register_oui(server.fd, OUI, BIT(GET));
	register_oui(server.fd, OUI + 1, BIT(GET));
	for (int i = 0; i < 3; i++) {
		compose(VENDOR, GET, i);
		set_oui(OUI + i);
		send_mad(client, NEVER, 0);
		if (i < 2 && receive(server, PATIENT))
			say("oui%d to agent %u, ", i, rx->umad.agent_id);
	}
	say("unregistered OUI: client reads ");
	say_next(client, PATIENT);
}

static void exchange_trap(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);

	for (int waits = 1; waits >= 0; waits--) {
		compose(PLAIN, TRAP, waits);
		send_mad(client, waits ? NEVER : 0, 0);
		receive(server, PATIENT);
		compose_reply(TRAP_REPRESS);
		send_mad(server, 0, 0);
		say(waits ? "repress of a trap with a timeout: " : "; without: ");
		say_next(client, waits ? PATIENT : QUIET);
	}
}

static void tid_rewrite(void)
{
	const uint64_t tid = 0xaabbccdd11223344;
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent a = new_client(PLAIN, NO_RMPP);
	struct agent b = add_agent(a.fd, PLAIN, 0, NO_RMPP);
	uint64_t wire;

	ask(a, server, PLAIN, tid, NEVER, 0);
	wire = rx_tid();
	say("low=0x%08x high-kept=%s top-byte=%u caller-buffer-changed=%s", (uint32_t)wire,
	    yes(wire == tid), (unsigned)(wire >> 56), yes(be64toh(tx->mad.tid) != tid));
	answer(server);
	receive(a, PATIENT);
	say(" response-has-wire-tid=%s", yes(rx_tid() == wire));
	ask(a, server, PLAIN, 2, 0, 0);
	say(" same-agent-same-high=%s", yes(rx_tid() >> 32 == wire >> 32));
	ask(b, server, PLAIN, 3, 0, 0);
	say(" other-agent-same-high=%s", yes(rx_tid() >> 32 == wire >> 32));
}

static void tid_duplicate(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent a = new_client(PLAIN, NO_RMPP);
	struct agent b = add_agent(a.fd, PLAIN, 0, NO_RMPP);

	ask(a, server, PLAIN, 7, NEVER, 0);
	say("same=%s", outcome(send_mad(a, NEVER, 0)));
	compose(PLAIN, SET, BIT(40) | 7);
	say(" other-high-half-and-method=%s", outcome(send_mad(a, NEVER, 0)));
	say(" other-agent=%s", outcome(send_mad(b, NEVER, 0)));
	compose(PLAIN - 1, SEND, 7);
	say(" other-class=%s", outcome(send_mad(a, NEVER, 0)));
	answer(server);
	drain(a);
	compose(PLAIN, GET, 7);
	say(" after-response=%s", outcome(send_mad(a, NEVER, 0)));
}

static void timeout_retries(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);
	long start = now_ms();
	struct packet first;
	int copies = 1, identical = 1;

	ask(client, server, PLAIN, 1, 500, 2);
	first = *rx;
	receive(client, PATIENT);
	say("500 ms, 2 retries: %s after %ld periods", error_name(rx->umad.status),
	    (now_ms() - start + 100) / 500);
	for (; receive(server, QUIET); copies++)
		identical += !memcmp(&first, rx, sizeof(first));
	say(", server saw %d copies, %d identical", copies, identical);
}

static void timeout_record(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);
	uint64_t wire;

	ask(client, server, PLAIN, 0xaabbccdd11223344, SHORT, 1);
	wire = rx_tid();
	receive(client, PATIENT);
	say_umad_header();
	say(" method=0x%02x tid=%s address-as-sent=%s", rx->mad.method,
	    rx_tid() == wire	       ? "wire" :
	    rx->mad.tid == tx->mad.tid ? "caller" :
					 "other",
	    yes(!memcmp(&rx->umad.addr, &tx->umad.addr, sizeof(tx->umad.addr))));
}

static void timeout_zero(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);

	ask(client, server, PLAIN, 1, 0, 3);
	answer(server);
	say("answered at once, client reads ");
	say_next(client, QUIET);
	say("; retransmissions=%d", drain(server));
}

static void timeout_negative(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);

	ask(client, server, PLAIN, 1, -1, 0);
	usleep(QUIET * 1000);
	answer(server);
	say("timeout -1, answered after a pause: ");
	say_next(client, PATIENT);
}

static void timeout_on_response(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);

	ask(client, server, PLAIN, 1, NEVER, 0);
	compose_reply(GET_RESP);
	send_mad(server, 500, 1);
	say("same response again=%s; server reads ", outcome(send_mad(server, 500, 1)));
	say_next(server, PATIENT);
	say("; client got %d", drain(client));
}

static void response_to_retry(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);

	ask(client, server, PLAIN, 1, 500, 5);
	receive(server, PATIENT);
	answer(server);
	say_next(client, PATIENT);
	say(" retries=%u; further copies: ", rx->umad.retries);
	say_next(server, 700);
}

static void response_late(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);

	ask(client, server, PLAIN, 1, SHORT, 0);
	compose_reply(GET_RESP);
	say_next(client, PATIENT);
	say(", late send=%s, then ", outcome(send_mad(server, 0, 0)));
	say_next(client, QUIET);
}

static void response_matching(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);
	uint64_t wire;

	ask(client, server, PLAIN, 1, NEVER, 0);
	wire = rx_tid();
	compose(PLAIN, GET_RESP, wire + 1);
	send_mad(server, 0, 0);
	say("delivered: other-tid=%d", drain(client));
	compose(PLAIN, GET_RESP, (uint32_t)wire);
	send_mad(server, 0, 0);
	say(" high-half-zero=%d", drain(client));
	compose(PLAIN - 1, GET_RESP, wire);
	send_mad(server, 0, 0);
	say(" other-class=%d", drain(client));
	compose(PLAIN, REPORT | RESPONSE, wire);
	tx->mad.class_version = 9;
	tx->mad.attr_id = htobe16(0xff11);
	send_mad(server, 0, 0);
	say(" other-method-version-attribute=%d", drain(client));
	send_mad(server, 0, 0);
	say(" second-copy=%d", drain(client));
}

static void unhandled_methods(void)
{
	static const int methods[] = { GET, SET, SEND, TRAP, REPORT, GET_TABLE };
	struct agent client = new_client(PLAIN, NO_RMPP);

	for (size_t i = 0; i < COUNT(methods); i++) {
		compose(PLAIN, methods[i], i);
		send_mad(client, 500, 0);
		say("%s0x%02x=", i ? " " : "", methods[i]);
		say_next(client, PATIENT);
	}
}

static void unhandled_versions(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);

	compose(PLAIN, GET, 1);
	tx->mad.class_version = 2;
	memset(tx->rest, 0x5a, sizeof(tx->rest));
	send_mad(client, NEVER, 0);
	say("class-version-2=");
	say_next(client, PATIENT);
	say(" data-echoed=%s", yes(!memcmp(tx->rest, rx->rest, sizeof(tx->rest))));
	compose(PLAIN, GET, 2);
	tx->mad.base_version = 2;
	send_mad(client, SHORT, 0);
	say(" base-version-2=");
	say_next(client, PATIENT);
	compose(0x01, GET, 3);
	send_mad(client, SHORT, 0);
	say(" smp-on-qp1=");
	say_next(client, PATIENT);
	say("; server saw %d", drain(server));
}

const struct probe_case exchange_cases[] = {
	{ "exchange.request", exchange_request },
	{ "exchange.response", exchange_response },
	{ "exchange.oui-routing", exchange_oui_routing },
	{ "exchange.trap", exchange_trap },
	{ "tid.rewrite", tid_rewrite },
	{ "tid.duplicate", tid_duplicate },
	{ "timeout.retries", timeout_retries },
	{ "timeout.record", timeout_record },
	{ "timeout.zero", timeout_zero },
	{ "timeout.negative", timeout_negative },
	{ "timeout.on-response", timeout_on_response },
	{ "response.to-retry", response_to_retry },
	{ "response.late", response_late },
	{ "response.matching", response_matching },
	{ "unhandled.methods", unhandled_methods },
	{ "unhandled.versions", unhandled_versions },
	{ NULL, NULL },
};
