/* A new connection, and what its records ask for. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/client.h"

enum { MAX_WORDS = 64 };

static void connection_close(struct object *object)
{
	struct connection *connection = (struct connection *)object;

	if (connection->watch.fd < 0)
		return;
	watch_stop(connection->server->loop, &connection->watch);
	close(connection->watch.fd);
}

static const struct object_type connection_type = {
	.name = "connection",
	.close = connection_close,
	.free = object_free,
};

static int reply(int fd, int error, const char *text)
{
	struct iovec payload = { (void *)text, strlen(text) };

	return channel_send(fd, RECORD_REPLY, error, &payload, 1, -1);
}

void connection_reply(struct connection *connection, int error, const char *text)
{
	/* One that asks without reading the answers has no claim on our memory. */
	if (object_is_open(&connection->object) && reply(connection->watch.fd, error, text))
		object_close(&connection->object);
}

static int open_kind(struct connection *connection, const struct record_header *header,
		     const struct open_request *request)
{
	const struct topology_host *host = hosts_find(connection->server, request->host);
	struct device_port at;
	struct node *adapter;

	if (header->type == RECORD_OPEN_RDMA_CM)
		return host ? rdma_cm_open(connection, host) : -ENODEV;
	if (header->type == RECORD_OPEN_UVERBS) {
		adapter = hosts_find_adapter(connection->server, request);
		return adapter ? uverbs_open(connection, adapter) : -ENODEV;
	}
	at = hosts_find_port(connection->server, request);
	if (!at.port)
		return -ENODEV;
	if (header->type == RECORD_OPEN_UMAD)
		return umad_open(connection, at);
	return at.qps & HAS_QP0 ? issm_open(connection, at.port, header->value != O_NONBLOCK) :
				  -ENODEV;
}

static bool open_device(struct connection *connection, const struct record *record)
{
	struct open_request request;
	int error;

	if (record_read(record, 0, &request, sizeof(request)))
		return false;
	error = descriptor_fits(connection->watch.fd, DEVICE_HEADROOM) ?
			open_kind(connection, &record->header, &request) :
			-ENFILE;
	shortage_note(connection->server, error, "a program could not open a device");
	if (error)
		connection_reply(connection, error, "");
	return false;
}

static bool has_hung_up(const struct connection *connection)
{
	struct pollfd state = { .fd = connection->watch.fd };

	return poll(&state, 1, 0) > 0;
}

static bool run_command(struct connection *connection, struct record *record)
{
	char *words[MAX_WORDS + 1], *text = (char *)record->start;
	size_t size = record->header.size, count = 0;

	if (size > RECORD_INLINE_MAX) {
		connection_reply(connection, -EINVAL, "the command is too long");
		return true;
	}
	if (!size || text[size - 1])
		return false;
	for (char *word = text; word < text + size; word += strlen(word) + 1) {
		if (count == MAX_WORDS) {
			connection_reply(connection, -EINVAL, "the command has too many words");
			return true;
		}
		words[count++] = word;
	}
	words[count] = NULL;
	command_run(connection, words);
	return true;
}

/* Returns whether the connection goes on as one. */
static bool obey(struct connection *connection, struct record *record)
{
	switch (record->header.type) {
	case RECORD_OPEN_UMAD:
	case RECORD_OPEN_ISSM:
	case RECORD_OPEN_UVERBS:
	case RECORD_OPEN_RDMA_CM:
		return open_device(connection, record);
	case RECORD_REFRESH:
		clients_reap(connection->server, NULL);
		connection_reply(connection,
				 hosts_refresh(connection->server, (uint64_t)record->header.value),
				 "");
		return false;
	case RECORD_REAP:
		clients_reap(connection->server, NULL);
		connection_reply(connection, 0, "");
		return false;
	case RECORD_COMMAND:
		/*
		 * It has given up, as on a server that was suspended, and has said that it failed.
		 */
		return !has_hung_up(connection) && run_command(connection, record);
	default:
		return false;
	}
}

static void readable(struct watch *watch, uint32_t events)
{
	struct connection *connection = container_of(watch, struct connection, watch);
	struct record record;
	int error = channel_receive(watch->fd, &record);

	(void)events;
	if (error == -EAGAIN)
		return;
	if (error || !obey(connection, &record))
		object_close(&connection->object);
	record_release(&record);
}

void connection_accept(struct server *server, int fd)
{
	struct connection *connection = calloc(1, sizeof(*connection));
	struct ucred peer = { .uid = (uid_t)-1 };
	socklen_t size = sizeof(peer);
	int error = connection ? 0 : -ENOMEM;

	/* The directory keeps others out, unless someone has opened it up. */
	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	if (peer.uid != geteuid() && peer.uid != 0)
		error = -EACCES;
	else if (!descriptor_fits(fd, CONNECTION_HEADROOM))
		error = -ENFILE;
	if (!error) {
		connection->watch = (struct watch){ fd, readable };
		error = watch_start(server->loop, &connection->watch, EPOLLIN);
	}
	if (error) {
		shortage_note(server, error, "a connection was refused");
		reply(fd, error,
		      error == -EACCES ? "the fabric is another user's" : strerror(-error));
		close(fd);
		free(connection);
		return;
	}
	object_init(&connection->object, &connection_type, &server->object);
	connection->server = server;
	connection->pid = peer.pid;
}
