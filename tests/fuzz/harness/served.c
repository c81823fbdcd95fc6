#include "harness/served.h"

#include <errno.h>
#include <json.h>
#include <limits.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/umad_header.h"
#include "harness/compose.h"

enum { VENDOR_CLASS = MDL_CLASS_VENDOR_OUI_FIRST };

static struct server *server;
static char directory[PATH_MAX];

static void stop(void *arg)
{
	(void)arg;
}

struct server *served_open(const uint8_t *data, size_t size, unsigned allowed)
{
	const struct server_opts opts = { .directory = directory, .sm_kind = "none", .stop = stop };
	const char *parent = getenv("TMPDIR");

	world_open(data, size, allowed);
	snprintf(directory, sizeof(directory), "%s/madloom-fuzz-XXXXXX",
		 parent && *parent == '/' ? parent : P_tmpdir);
	require(mkdtemp(directory));
	require(!server_start(world.fabric, &opts, &server));
	return server;
}

int served_connect(void)
{
	int fd = channel_connect(directory);

	require(fd >= 0);
	return fd;
}

static void check_nothing_is_live(void)
{
	static const char *const counts[] = { "clients",	 "agents", "sends", "mads",
					      "address_handles", "qps",	   "cqs",   "regions" };
	char text[RECORD_INLINE_MAX + 1] = "status";
	struct json_object *status, *live, *count;
	int fd = served_connect();
	struct record reply;

	require(!channel_send(fd, RECORD_COMMAND, 0, &(struct iovec){ text, strlen(text) + 1 }, 1,
			      -1));
	world_settle();
	require(!channel_receive(fd, &reply) && !reply.header.value);
	require(reply.header.size < sizeof(text) &&
		!record_read(&reply, 0, text, reply.header.size));
	status = json_tokener_parse(text);
	require(json_object_object_get_ex(status, "live", &live));
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		require(json_object_object_get_ex(live, counts[i], &count) &&
			!json_object_get_int64(count));
	json_object_put(status);
	close(fd);
}

static void free_server(void)
{
	server_free(server);
	server = NULL;
	require(!rmdir(directory));
}

void served_close(void)
{
	world_settle();
	check_nothing_is_live();
	world_settle();
	require(list_is_empty(&server->object.children) && list_is_empty(&server->listening));
	for_each_node(node, world.fabric)
		for_each_end_port(port, node)
			require(!(port_get(port, MDL_PORT_INFO_CAPABILITY_MASK) &
				  CAPABILITY_IS_SM));
	world_close(free_server);
}

/* Returns the client's end of @connection. */
static int make_connection(struct connection *connection)
{
	int pair[2];

	require(!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair));
	*connection = (struct connection){ .server = server, .pid = getpid(), .watch.fd = pair[1] };
	require(!watch_start(server->loop, &connection->watch, EPOLLIN));
	return pair[0];
}

int served_open_umad(struct node_port *end)
{
	struct connection connection;
	struct record reply;
	int fd;

	if (fabric_node_of(end->node)->removed)
		return -1;
	fd = make_connection(&connection);
	require(!umad_open(&connection, (struct device_port){ end, HAS_QP0 | HAS_QP1 }));
	require(!channel_receive(fd, &reply) && !reply.header.value);
	return fd;
}

int served_open_uverbs(struct node *adapter, int *memfd)
{
	struct connection connection;
	struct record reply;
	int fd;

	if (fabric_node_of(adapter)->removed)
		return -1;
	fd = make_connection(&connection);
	require(!uverbs_open(&connection, adapter));
	require(!channel_receive(fd, &reply) && !reply.header.value && reply.attached >= 0);
	*memfd = reply.attached;
	return fd;
}

void served_check_record(const struct record *record)
{
	const struct record_header *header = &record->header;
	char *payload = malloc(header->size + 1);

	require(header->type == RECORD_REPLY || header->type == RECORD_BELL);
	require(header->value <= 0 && header->value > -4096);
	require(payload && !record_read(record, 0, payload, header->size));
	free(payload);
}

bool served_call(int fd, enum record_type type, int64_t value, void *payload, size_t size,
		 struct record *reply)
{
	struct record second;
	int pair[2], error;

	require(!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair));
	channel_send(fd, type, value, &(struct iovec){ payload, size }, 1, pair[1]);
	close(pair[1]);
	world_settle();
	error = channel_receive(pair[0], reply);
	if (!error) {
		served_check_record(reply);
		error = channel_receive(pair[0], &second);
		close(pair[0]);
		require(error == -EPIPE);
		return true;
	}
	/* A caller whose socket the server kept would wait for ever. */
	require(error == -EPIPE);
	close(pair[0]);
	return false;
}

static void turn_a_few_times(void)
{
	for (unsigned count = take_below(16) + 1; count; count--)
		world_turn();
}

void served_take_interlude(void)
{
	static void (*const steps[])(void) = { turn_a_few_times, world_take_time,
					       world_take_trouble };

	TAKE_ONE_OF(steps)();
}

static uint8_t take_class(void)
{
	return (uint8_t)TAKE_AMONG(MDL_CLASS_SMP_DIRECTED, MDL_CLASS_SMP, MDL_CLASS_SA,
				   MDL_CLASS_PERFORMANCE, VENDOR_CLASS, 0);
}

union argument {
	struct ib_user_mad_reg_req old;
	struct ib_user_mad_reg_req2 new;
	uint32_t id;
	uint8_t bytes[128];
};

static void take_registration(union argument *argument, bool is_old)
{
	const struct mad mad = plain_mad(take_class(), 0, 0);
	unsigned options = take_byte();
	uint8_t qp = !class_is_smp(mad.mgmt_class);
	uint8_t rmpp = class_has_rmpp(mad.mgmt_class) != (options & 1);
	uint64_t methods = options & 2 ? 0 : UINT64_MAX;

	if (is_old) {
		argument->old = (struct ib_user_mad_reg_req){
			.method_mask = { methods },
			.qpn = qp,
			.mgmt_class = mad.mgmt_class,
			.mgmt_class_version = mad.class_version,
			.rmpp_version = rmpp,
		};
		memcpy(argument->old.oui, mad.oui, sizeof(mad.oui));
		return;
	}
	argument->new = (struct ib_user_mad_reg_req2){
		.qpn = qp,
		.mgmt_class = mad.mgmt_class,
		.mgmt_class_version = mad.class_version,
		.flags = options & 4 ? IB_USER_MAD_USER_RMPP : 0,
		.method_mask = { methods },
		.oui = OUI + options / 16,
		.rmpp_version = rmpp,
	};
}

void served_take_ioctl(int fd)
{
	uint64_t request = TAKE_AMONG(IB_USER_MAD_REGISTER_AGENT2, IB_USER_MAD_REGISTER_AGENT,
				      IB_USER_MAD_UNREGISTER_AGENT, IB_USER_MAD_ENABLE_PKEY);
	union argument argument = { .bytes = { 0 } };
	size_t size = _IOC_SIZE(request) % sizeof(argument);
	struct record reply;

	if (request == IB_USER_MAD_UNREGISTER_AGENT)
		argument.id = (uint32_t)take_number();
	else if (size)
		take_registration(&argument, request == IB_USER_MAD_REGISTER_AGENT);
	take_patches(&argument, size);
	if (served_call(fd, RECORD_IOCTL, (int64_t)request, &argument, size, &reply)) {
		require(reply.header.value || reply.header.size == size);
		record_release(&reply);
	}
}

size_t served_take_write(uint8_t *buffer, size_t header_size)
{
	struct mad mad = take_request(take_class());
	struct mdl_address to = take_address(&mad);
	struct ib_user_mad_hdr header;
	unsigned options = take_byte();
	size_t size = header_size + MDL_MAD_SIZE;

	umad_header_from(&header, &to);
	header.id = options % 4;
	if (options & 0x04)
		header.timeout_ms = (uint32_t)take_number();
	if (options & 0x08)
		header.retries = (uint32_t)take_number();
	if (options & 0x10)
		mad.rmpp = (struct rmpp_header){ RMPP_VERSION, RMPP_DATA, RMPP_ACTIVE, 0, 0, 0 };
	if (options & 0x20)
		size = (size + take_number()) % LONGEST_WRITE;
	if (options & 0x40)
		take_patches(&header, sizeof(header));
	memset(buffer, 0, size);
	memcpy(buffer, &header, header_size);
	memcpy(buffer + header_size, &mad, sizeof(mad));
	return size;
}
