/* write, read, poll and ioctl. */
#include "probe.h"

static void write_lengths(void)
{
	static const struct {
		int class, length;
	} tries[] = {
		{ PLAIN, 0 },	{ PLAIN, 24 },	{ PLAIN, 35 },	{ PLAIN, 36 }, { PLAIN, 256 },
		{ PLAIN, 257 }, { VENDOR, 39 }, { VENDOR, 40 }, { SA, 55 },    { SA, 56 },
	};
	struct agent client = new_client(PLAIN, NO_RMPP);

	for (size_t i = 0; i < COUNT(tries); i++) {
		compose(tries[i].class, SEND, i);
		say("%s0x%02x/%d=%s", i ? " " : "", tries[i].class, tries[i].length,
		    outcome(send_bytes(client, tries[i].length, 0, 0)));
	}
	drain(client);
}

static void write_padding(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);
	int nonzero = 0;

	compose(PLAIN, SEND, 1);
	memset(tx->rest, 0xff, sizeof(tx->rest));
	tx->umad.agent_id = client.id;
	tx->umad.length = 12345;
	say("write of 64+40 returns %zd, arrives as ", write(client.fd, tx, HEADER + 40));
	say_next(server, PATIENT);
	for (size_t i = 4; i < sizeof(rx->rest); i++)
		nonzero += rx->rest[i] != 0;
	say(", nonzero padding bytes=%d", nonzero);
}

static void write_agent(void)
{
	struct agent plain = new_client(PLAIN, NO_RMPP);
	struct agent rmpp = new_client(SA, KERNEL_RMPP);
	int result;

	compose(PLAIN, SEND, 1);
	say("unused-id=%s", outcome(send_mad((struct agent){ plain.fd, 5 }, 0, 0)));
	result = send_mad((struct agent){ plain.fd, 32 }, 0, 0);
	say(" id-32=%s (umad_send returns %d)", outcome(result), result);
	say(" plain-class-from-rmpp-agent=%s", outcome(send_mad(rmpp, 0, 0)));
	compose(SA, SEND, 2);
	say(" sa-class-from-plain-agent=%s", outcome(send_mad(plain, 0, 0)));
	say(" long-without-active-flag=%s", outcome(send_bytes(rmpp, 257, 0, 0)));
	say(" long-from-plain-agent=%s", outcome(send_bytes(plain, add_rmpp_data(201), 0, 0)));
	drain(plain);
}

static void read_small(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);
	struct agent client = new_client(PLAIN, NO_RMPP);

	compose(PLAIN, GET, 1);
	send_mad(client, SHORT, 0);
	umad_poll(client.fd, PATIENT);
	say("MAD: 63=%s", outcome(read(server.fd, rx, HEADER - 1)));
	say(" 319=%s", outcome(read(server.fd, rx, HEADER + MAD_SIZE - 1)));
	say(" 320=%zd", read(server.fd, rx, HEADER + MAD_SIZE));
	say("; timeout record: 87=%s", outcome(read(client.fd, rx, HEADER + 23)));
	say(" 88=%zd", read(client.fd, rx, HEADER + 24));
}

static void read_empty(void)
{
	int fd = open_port(), length = MAD_SIZE;

	say("libibumad-opens-nonblocking=%s", yes(fcntl(fd, F_GETFL) & O_NONBLOCK));
	say(" read=%s", outcome(read(fd, rx, sizeof(*rx))));
	say(" umad_recv(0)=%s", error_name(-umad_recv(fd, rx, &length, 0)));
	length = MAD_SIZE;
	say(" umad_recv(10)=%s", error_name(-umad_recv(fd, rx, &length, 10)));
	say(" umad_poll(10)=%s", error_name(-umad_poll(fd, 10)));
}

static void read_blocking(void)
{
	struct agent client = add_agent(track(open_device(O_RDWR)), PLAIN, 0, NO_RMPP);
	ssize_t length;

	compose(PLAIN, SEND, 1);
	send_mad(client, SHORT, 0);
	length = read(client.fd, rx, sizeof(*rx));
	say("returns %zd with status %s", length, error_name(rx->umad.status));
}

static void poll_states(void)
{
	struct agent server = new_server(PLAIN, NO_RMPP);

	say_events("no-agent", poll_now(open_port()));
	compose(PLAIN, SEND, 1);
	send_mad(server, 0, 0);
	umad_poll(server.fd, PATIENT);
	say_events(" queued", poll_now(server.fd));
	receive(server, PATIENT);
	say_events(" after-read", poll_now(server.fd));
}

static void file_operations(void)
{
	int fd = open_port();

	say("unknown-ioctl=%s", outcome(ioctl(fd, _IO(IB_IOCTL_MAGIC, 99))));
	say(" lseek=%s", outcome(lseek(fd, 0, SEEK_SET)));
	say(" enable-pkey-again=%s", outcome(ioctl(fd, IB_USER_MAD_ENABLE_PKEY)));
	register1(fd, PLAIN, 1, 0, 0);
	say(" enable-pkey-after-register=%s", outcome(ioctl(fd, IB_USER_MAD_ENABLE_PKEY)));
}

/* Send an unhandled Get with a header of the given size; read the auto-reply. */
static void say_layout(const char *label, int fd, size_t header)
{
	uint8_t buffer[HEADER + MAD_SIZE];
	ssize_t length;

	compose(PLAIN, GET, 1);
	tx->umad.timeout_ms = NEVER;
	memcpy(buffer, &tx->umad, header);
	memcpy(buffer + header, &tx->mad, MAD_SIZE);
	say("%s: write=%zd", label, write(fd, buffer, header + MAD_SIZE));
	umad_poll(fd, PATIENT);
	length = read(fd, buffer, sizeof(buffer));
	memcpy(&rx->umad, buffer, header);
	say(" read=%zd length=%u method=0x%02x", length, rx->umad.length, buffer[header + 3]);
}

static void header_layouts(void)
{
	int fd = track(open_device(O_RDWR | O_NONBLOCK));

	register_raw(fd, 1, PLAIN);
	say_layout("old", fd, OLD_HEADER);
	add_agent(fd, PLAIN, 0, NO_RMPP);
	say_layout("; old, then register2", fd, OLD_HEADER);

	fd = track(open_device(O_RDWR | O_NONBLOCK));
	ioctl(fd, IB_USER_MAD_ENABLE_PKEY);
	register_raw(fd, 1, PLAIN);
	say_layout("; enable-pkey", fd, HEADER);

	fd = track(open_device(O_RDWR | O_NONBLOCK));
	add_agent(fd, PLAIN, 0, NO_RMPP);
	say_layout("; register2 first", fd, HEADER);
}

const struct probe_case file_cases[] = {
	{ "write.lengths", write_lengths },   { "write.padding", write_padding },
	{ "write.agent", write_agent },	      { "read.small", read_small },
	{ "read.empty", read_empty },	      { "read.blocking", read_blocking },
	{ "poll.states", poll_states },	      { "file.operations", file_operations },
	{ "header.layouts", header_layouts }, { NULL, NULL },
};
