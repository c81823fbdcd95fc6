/* QP0 and directed routes, which only InfiniBand has. The port must be port 1 of a CA. */
#include <infiniband/umad_sm.h>

#include "probe.h"

enum { ROUTED = 0x01, DIRECTED = 0x81, PERMISSIVE = 0xffff, RETURNING = 0x8000 };

static struct umad_smp *smp_of(struct packet *packet)
{
	return (struct umad_smp *)&packet->mad;
}

/* Starts a Get that leaves by the port itself, and then by each node's port 1. */
static struct umad_smp *compose_directed(int attribute, int hop_count, int hop_pointer)
{
	static uint64_t tid;
	struct umad_smp *smp = smp_of(tx);

	compose(DIRECTED, GET, ++tid);
	umad_set_addr(tx, PERMISSIVE, 0, 0, 0);
	smp->attr_id = htobe16(attribute);
	smp->hop_cnt = hop_count;
	smp->hop_ptr = hop_pointer;
	smp->dr_slid = smp->dr_dlid = htobe16(PERMISSIVE);
	memset(smp->initial_path + 1, 1, sizeof(smp->initial_path) - 1);
	memset(smp->return_path + 1, 1, sizeof(smp->return_path) - 1);
	return smp;
}

static void compose_routed(int attribute)
{
	compose(ROUTED, GET, attribute);
	umad_set_addr(tx, port.base_lid, 0, 0, 0);
	tx->mad.attr_id = htobe16(attribute);
}

static void smp_registration(void)
{
	int fd = open_port(), other = open_port();

	say("routed-get=%s", outcome(register1(fd, ROUTED, 1, 0, BIT(GET))));
	say(" directed-get=%s", outcome(register1(fd, DIRECTED, 1, 0, BIT(GET))));
	say(" again=%s", outcome(register1(other, DIRECTED, 1, 0, BIT(GET))));
	say(" routed-rmpp=%s", outcome(register1(fd, ROUTED, 1, 1, 0)));
	say(" directed-rmpp=%s", outcome(register1(fd, DIRECTED, 1, 1, 0)));
	say(" class-0-on-qp0=%s", outcome(register_raw(fd, 0, 0)));
}

static void smp_departure(void)
{
	static const struct {
		const char *name;
		int status, hop_count, hop_pointer;
	} tries[] = {
		{ "out", 0, 1, 0 },
		{ "63-hops", 0, 63, 0 },
		{ "64-hops", 0, 64, 0 },
		{ "out-midway", 0, 2, 1 },
		{ "out-at-end", 0, 1, 1 },
		{ "out-arrived", 0, 1, 2 },
		{ "out-beyond", 0, 1, 3 },
		{ "back", RETURNING, 1, 2 },
		{ "back-midway", RETURNING, 2, 2 },
		{ "back-beyond", RETURNING, 1, 3 },
	};
	struct agent client = new_client(DIRECTED, NO_RMPP);

	for (size_t i = 0; i < COUNT(tries); i++) {
		compose_directed(UMAD_SM_ATTR_NODE_INFO, tries[i].hop_count, tries[i].hop_pointer)
			->status = htobe16(tries[i].status);
		say("%s=%s ", tries[i].name, outcome(send_mad(client, 0, 0)));
	}
	compose_directed(UMAD_SM_ATTR_NODE_INFO, 1, 0)->initial_path[1] = 2;
	say("other-port=%s", outcome(send_mad(client, NEVER, 0)));
	compose_directed(UMAD_SM_ATTR_NODE_INFO, 0, 0)->dr_dlid = htobe16(1);
	say(" local-with-dlid=%s", outcome(send_mad(client, NEVER, 0)));
}

static void smp_hop_pointer(void)
{
	struct agent client = new_client(DIRECTED, NO_RMPP);

	compose_directed(UMAD_SM_ATTR_NODE_INFO, 1, 0);
	send_mad(client, NEVER, 0);
	say_next(client, PATIENT);
	say(" pointer=%u callers=%u; to no port: ", smp_of(rx)->hop_ptr, smp_of(tx)->hop_ptr);
	compose_directed(UMAD_SM_ATTR_NODE_INFO, 2, 0)->initial_path[2] = 200;
	send_mad(client, SHORT, 1);
	say_next(client, PATIENT);
	say(" pointer=%u", smp_of(rx)->hop_ptr);
}

static void smp_local_answer(void)
{
	struct agent server = new_server(DIRECTED, NO_RMPP);
	struct agent client = new_client(DIRECTED, NO_RMPP);
	const ib_mad_addr_t *from = &rx->umad.addr;

	compose_directed(UMAD_SM_ATTR_NODE_INFO, 0, 0);
	tx->umad.addr.sl = 3;
	tx->umad.addr.pkey_index = 1;
	send_mad(client, 0, 0);
	say("with timeout 0: ");
	say_next(client, PATIENT);
	say(" lid=0x%x qpn=%u sl=%u path_bits=%u grh=%u pkey_index=%u", be16toh(from->lid),
	    be32toh(from->qpn), from->sl, from->path_bits, from->grh_present, from->pkey_index);
	say("; the owner of Get saw %d", drain(server));
}

static void smp_local_manager(void)
{
	struct agent client = new_client(DIRECTED, NO_RMPP), server;

	compose_directed(UMAD_SM_ATTR_SM_INFO, 0, 0);
	send_mad(client, SHORT, 1);
	say("SMInfo with no agent: ");
	say_next(client, 10 * SHORT);

	server = new_server(DIRECTED, NO_RMPP);
	compose_directed(UMAD_SM_ATTR_SM_INFO, 0, 0);
	send_mad(client, 0, 0);
	say("; with one, it reads ");
	say_next(server, PATIENT);
	say(" pointer=%u", smp_of(rx)->hop_ptr);

	tx->mad = rx->mad;
	tx->mad.method = GET_RESP;
	tx->mad.status = htobe16(RETURNING);
	send_mad(server, 0, 0);
	say(" and the client ");
	say_next(client, PATIENT);
}

static void smp_own_lid(void)
{
	struct agent client = new_client(ROUTED, NO_RMPP);

	compose_routed(UMAD_SM_ATTR_NODE_INFO);
	send_mad(client, 0, 0);
	say("with timeout 0: ");
	say_next(client, QUIET);
	send_mad(client, NEVER, 0);
	say("; with one: ");
	say_next(client, PATIENT);
	say(" own-lid=%s", yes(be16toh(rx->umad.addr.lid) == port.base_lid));
	compose_routed(UMAD_SM_ATTR_SM_INFO);
	send_mad(client, NEVER, 0);
	say("; SMInfo with no agent: ");
	say_next(client, PATIENT);
}

const struct probe_case smp_cases[] = {
	{ "smp.registration", smp_registration },
	{ "smp.departure", smp_departure },
	{ "smp.hop-pointer", smp_hop_pointer },
	{ "smp.local-answer", smp_local_answer },
	{ "smp.local-manager", smp_local_manager },
	{ "smp.own-lid", smp_own_lid },
	{ NULL, NULL },
};
