/* Results that depend on the link layer. */
#include "probe.h"

static void link_source_address(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	const ib_mad_addr_t *a = &rx->umad.addr;

	ask(new_client(PLAIN, NO_RMPP), server, PLAIN, 1, 0, 0);
	say("%s own-lid=%s path_bits=%u grh=%u own-gid=%s gid_index=%u hop_limit=%u",
	    port.link_layer, yes(be16toh(a->lid) == port.base_lid), a->path_bits, a->grh_present,
	    yes(a->ib_gid.global.interface_id == port.port_guid), a->gid_index, a->hop_limit);
}

static void link_send_address(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);

	compose(PLAIN, SEND, 1);
	tx->umad.addr.qkey = htobe32(0x1234);
	say("wrong-qkey=%s", outcome(send_mad(client, 0, 0)));
	say(" (delivered %d)", drain(server));
	compose(PLAIN, SEND, 2);
	tx->umad.addr.grh_present = 0;
	say(" no-grh=%s", outcome(send_mad(client, 0, 0)));
	say(" (delivered %d)", drain(server));
}

static void link_qp0(void)
{
	int fd = open_port();

	say("class-0x01=%s", outcome(register1(fd, 0x01, 1, 0, 0)));
	say(" class-0x81=%s", outcome(register1(fd, 0x81, 1, 0, 0)));
	say(" other-class-on-qp0=%s", outcome(register_raw(fd, 0, PLAIN)));
}

const struct probe_case link_cases[] = {
	{ "link.source-address", link_source_address },
	{ "link.send-address", link_send_address },
	{ "link.qp0", link_qp0 },
	{ NULL, NULL },
};
