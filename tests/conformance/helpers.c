#include "probe.h"

umad_port_t port;
bool roce;
const char *remove_command;

struct packet *tx;
struct packet *rx;
int rx_length;

int open_fds[16];
size_t open_count;

_Noreturn void die(const char *what)
{
	fflush(stdout);
	fprintf(stderr, "\numad-probe: %s: %s\n", what, strerror(errno));
	exit(1);
}

const char *error_name(int error)
{
	const char *name = error ? strerrorname_np(error) : "ok";

	return name ? name : "unknown";
}

/* For calls that return a negative number and set errno. */
const char *outcome(long result)
{
	return error_name(result < 0 ? errno : 0);
}

const char *yes(bool condition)
{
	return condition ? "yes" : "no";
}

long now_ms(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000 + t.tv_nsec / 1000000;
}

int track(int fd)
{
	if (fd < 0 || open_count == COUNT(open_fds))
		die("cannot open the port");
	return open_fds[open_count++] = fd;
}

void close_early(int fd)
{
	for (size_t i = 0; i < open_count; i++)
		if (open_fds[i] == fd)
			open_fds[i] = open_fds[--open_count];
	umad_close_port(fd);
}

int open_port(void)
{
	return track(umad_open_port(port.ca_name, port.portnum));
}

/* Open the port's umadN without libibumad, which would enable P_Key headers. */
int open_device(int flags)
{
	char issm[256], path[256];

	if (umad_get_issm_path(port.ca_name, port.portnum, issm, sizeof(issm)))
		die("umad_get_issm_path");
	snprintf(path, sizeof(path), "/dev/infiniband/umad%s",
		 strrchr(issm, '/') + strlen("/issm"));
	return open(path, flags);
}

static int class_version(int class)
{
	return class == SA ? 2 : 1;
}

/* Bytes of header that RMPP repeats in every segment. */
int header_size(int class)
{
	return class == SA ? 56 : class == VENDOR ? 40 : 24;
}

int register1(int fd, int class, int version, int rmpp, uint64_t methods)
{
	long mask[16 / sizeof(long)] = { (long)methods };

	return umad_register(fd, class, version, rmpp, mask);
}

int register_oui(int fd, uint32_t oui, uint64_t methods)
{
	uint8_t bytes[3] = { oui >> 16, oui >> 8, oui };
	long mask[16 / sizeof(long)] = { (long)methods };

	return umad_register_oui(fd, VENDOR, 0, bytes, mask);
}

int register_raw(int fd, int qpn, int class)
{
	struct ib_user_mad_reg_req request = {
		.qpn = qpn,
		.mgmt_class = class,
		.class_version = 1,
	};

	return ioctl(fd, IB_USER_MAD_REGISTER_AGENT, &request);
}

struct agent add_agent(int fd, int class, uint64_t methods, enum rmpp_mode mode)
{
	struct umad_reg_attr attr = {
		.mgmt_class = class,
		.mgmt_class_version = class_version(class),
		.flags = mode == USER_RMPP ? UMAD_USER_RMPP : 0,
		.method_mask = { methods },
		.oui = OUI,
		.rmpp_version = mode != NO_RMPP,
	};
	struct agent agent = { .fd = fd };

	if ((errno = umad_register2(fd, &attr, &agent.id)))
		die("umad_register2");
	return agent;
}

/* An agent on a file descriptor of its own that receives only responses. */
struct agent new_client(int class, enum rmpp_mode mode)
{
	return add_agent(open_port(), class, 0, mode);
}

/* The same, but it also receives every request method that the probe uses. */
struct agent new_server(int class, enum rmpp_mode mode)
{
	return add_agent(open_port(), class,
			 BIT(GET) | BIT(SET) | BIT(SEND) | BIT(TRAP) | BIT(GET_TABLE), mode);
}

void set_oui(uint32_t oui)
{
	tx->rest[1] = oui >> 16;
	tx->rest[2] = oui >> 8;
	tx->rest[3] = oui;
}

/* Start a new MAD in tx, addressed to QP1 of our own port. */
void compose(int class, int method, uint64_t tid)
{
	memset(tx, 0, sizeof(*tx));
	umad_set_addr(tx, port.base_lid, 1, 0, UMAD_QKEY);
	if (roce) {
		ib_mad_addr_t grh = { .hop_limit = 64 };

		grh.ib_gid.global.subnet_prefix = port.gid_prefix;
		grh.ib_gid.global.interface_id = port.port_guid;
		umad_set_grh(tx, &grh);
	}
	tx->mad.base_version = 1;
	tx->mad.mgmt_class = class;
	tx->mad.class_version = class_version(class);
	tx->mad.method = method;
	tx->mad.tid = htobe64(tid);
	tx->mad.attr_id = htobe16(0xff10);
	if (class == VENDOR)
		set_oui(OUI);
}

uint64_t rx_tid(void)
{
	return be64toh(rx->mad.tid);
}

/* Start an answer to the message in rx, sent to where that came from. */
void compose_reply(int method)
{
	compose(rx->mad.mgmt_class, method, rx_tid());
	tx->umad.addr = rx->umad.addr;
	tx->umad.addr.qkey = htobe32(UMAD_QKEY);
}

void set_rmpp(int type, int flags, uint32_t segment, uint32_t length)
{
	tx->rmpp = (struct umad_rmpp_hdr){
		.rmpp_version = 1,
		.rmpp_type = type,
		.rmpp_rtime_flags = flags,
		.seg_num = htobe32(segment),
		.paylen_newwin = htobe32(length),
	};
}

uint8_t *payload(struct packet *packet, int class)
{
	return (uint8_t *)packet + HEADER + header_size(class);
}

/* Make tx an RMPP message with `size` bytes of data; returns its length. */
int add_rmpp_data(int size)
{
	int class = tx->mad.mgmt_class;

	set_rmpp(DATA, ACTIVE, 0, 0);
	for (int i = 0; i < size; i++)
		payload(tx, class)[i] = 1 + i % 251;
	return header_size(class) + size;
}

int send_bytes(struct agent from, int length, int timeout, int retries)
{
	return umad_send(from.fd, from.id, tx, length, timeout, retries);
}

int send_mad(struct agent from, int timeout, int retries)
{
	return send_bytes(from, MAD_SIZE, timeout, retries);
}

/* Read one message into rx. */
bool receive(struct agent to, int wait_ms)
{
	memset(rx, 0, sizeof(*rx));
	rx_length = MAD_SIZE + MAX_DATA;
	if (umad_recv(to.fd, rx, &rx_length, wait_ms) >= 0)
		return true;
	rx_length = 0;
	return false;
}

/* Read until nothing more comes; returns the number of messages. */
int drain(struct agent to)
{
	int count = 0;

	while (receive(to, QUIET))
		count++;
	return count;
}

/* Send a Get and let the server read it. */
void ask(struct agent client, struct agent server, int class, uint64_t tid, int timeout,
	 int retries)
{
	compose(class, GET, tid);
	send_mad(client, timeout, retries);
	receive(server, PATIENT);
}

void answer(struct agent server)
{
	compose_reply(GET_RESP);
	send_mad(server, 0, 0);
}

/* Describe the next message in a few words. */
void say_next(struct agent to, int wait_ms)
{
	if (!receive(to, wait_ms))
		say("nothing");
	else if (rx->umad.status)
		say("%s(%d bytes)", error_name(rx->umad.status), rx_length);
	else
		say("MAD(method 0x%02x, status 0x%04x, %d bytes)", rx->mad.method,
		    be16toh(rx->mad.status), rx_length);
}

void say_umad_header(void)
{
	say("read=%d id=%u status=%s length=%u timeout=%u retries=%u", HEADER + rx_length,
	    rx->umad.agent_id, error_name(rx->umad.status), rx->umad.length, rx->umad.timeout_ms,
	    rx->umad.retries);
}

void say_rmpp_header(void)
{
	static const char *const types[] = { "NONE", "DATA", "ACK", "STOP", "ABORT" };
	const struct umad_rmpp_hdr *h = &rx->rmpp;

	say("%s(method=0x%02x ver=%u rtime=%u flags=%u status=%u seg=%u %s=%u)",
	    h->rmpp_type < COUNT(types) ? types[h->rmpp_type] : "?", rx->mad.method,
	    h->rmpp_version, h->rmpp_rtime_flags >> 3, h->rmpp_rtime_flags & 7, h->rmpp_status,
	    be32toh(h->seg_num), h->rmpp_type == ACK ? "win" : "len", be32toh(h->paylen_newwin));
}

void say_next_rmpp(struct agent to, int wait_ms)
{
	if (receive(to, wait_ms))
		say_rmpp_header();
	else
		say("nothing");
}

int poll_now(int fd)
{
	struct pollfd p = { .fd = fd, .events = POLLIN | POLLOUT };

	poll(&p, 1, 0);
	return p.revents;
}

void say_events(const char *label, int events)
{
	say("%s=%s%s%s%s", label, events & POLLIN ? "IN+" : "", events & POLLOUT ? "OUT" : "",
	    events & POLLERR ? "ERR" : "", events & POLLHUP ? "HUP" : "");
}
