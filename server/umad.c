/* A umad file's life, and its MADs in both directions. */
#include "server/umad.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/umad_header.h"
#include "engine/engine.h"

enum { IOCTL_ARGUMENT_MAX = 64 };
/* Linux has no limit but memory. Near ours each write waits for its verdict, and so can fail. */
enum { MAX_SENDS = 1 << 18, CROWDED_SENDS = MAX_SENDS - 2 * RING_SLOTS };

static void count_send(struct umad_file *file, int change)
{
	file->sends += (size_t)change;
	if (file->sends == CROWDED_SENDS || file->sends == CROWDED_SENDS - 1)
		file->page->crowded = file->sends == CROWDED_SENDS;
}

static uint32_t id_of(const struct umad_agent *slot)
{
	return (uint32_t)(slot - slot->file->agents);
}

void umad_receive(struct mdl_agent *agent, struct mdl_mad *mad, void *arg)
{
	struct umad_agent *slot = arg;
	struct ib_user_mad_hdr header = umad_header_from(&mad->peer);

	(void)agent;
	header.id = id_of(slot);
	header.length = (uint32_t)(slot->file->header_size + mad->size);
	inbox_put(slot->file, &header, mad, mad->size);
}

/* What a buffer remembers of the write that filled it. */
struct written {
	struct ib_user_mad_hdr header;
	bool is_answering;
};

static void note_answering(struct umad_agent *slot, int change)
{
	_Atomic uint8_t *flags = &slot->file->page->agent_flags[id_of(slot)];

	slot->answering += (unsigned)change;
	if (slot->answering)
		*flags |= FILE_AGENT_ANSWERING;
	else
		*flags &= (uint8_t)~FILE_AGENT_ANSWERING;
}

/* A timeout is the only failure that Linux reports. */
static void sent(const struct mdl_completion *completion, void *arg)
{
	struct umad_agent *slot = arg;
	struct mdl_mad *mad = completion->mad;
	struct written *written = mdl_mad_user(mad);

	count_send(slot->file, -1);
	if (!object_is_open(&completion->agent->object))
		return;
	if (written->is_answering)
		note_answering(slot, -1);
	if (completion->error == -ETIMEDOUT) {
		written->header.status = ETIMEDOUT;
		inbox_put(slot->file, &written->header, mad, MAD_HEADER_SIZE);
	} else if (!completion->error && mad->received) {
		umad_receive(completion->agent, mad, slot);
	}
}

/* Fills @mad with the @size bytes that follow the header. */
static int load(struct umad_agent *slot, struct mdl_mad *mad, const struct record *record,
		size_t size)
{
	size_t offset = slot->file->header_size;
	bool is_long;
	int error;

	clear_bytes(&mad->small, sizeof(mad->small));
	error = record_read(record, offset, mad->wire, size < MDL_MAD_SIZE ? size : MDL_MAD_SIZE);
	if (error)
		return error;
	is_long = slot->agent->registration.does_rmpp && mad_is_rmpp(mad->wire);
	if (size < class_header_size(mad->wire->mgmt_class) || (size > MDL_MAD_SIZE && !is_long))
		return -EINVAL;
	if (!is_long)
		return 0;
	if (size - class_header_size(mad->wire->mgmt_class) > MDL_DATA_MAX)
		return -ENOMEM;
	error = mad_set_size(mad, size);
	return error ? error : record_read(record, offset, mad->wire, size);
}

static int send_mad(struct umad_agent *slot, struct mdl_mad *mad,
		    const struct ib_user_mad_hdr *header)
{
	struct written *written = mdl_mad_user(mad);
	const struct request request = {
		.timeout =
			header->timeout_ms > INT32_MAX ? FOREVER : header->timeout_ms * MILLISECOND,
		.retries = header->retries,
		.done = sent,
		.arg = slot,
	};
	bool is_answering =
		mad_is_response(mad->wire) && (request.timeout || mad_is_rmpp(mad->wire));
	int64_t id;

	*written = (struct written){ *header, is_answering };
	mad->peer = umad_header_address(header);
	id = request_start(slot->agent, mad, &request, HERE);
	if (id < 0)
		return (int)id;
	count_send(slot->file, 1);
	if (is_answering)
		note_answering(slot, 1);
	return 0;
}

int umad_write(struct umad_file *file, const struct record *record)
{
	struct ib_user_mad_hdr header = { 0 };
	struct umad_agent *slot;
	struct mdl_mad *mad;
	int error;

	if (record->header.size < file->header_size + RMPP_HEADER_END)
		return -EINVAL;
	memcpy(&header, record->start, file->header_size);
	if (header.id >= UMAD_MAX_AGENTS)
		return -EINVAL;
	slot = &file->agents[header.id];
	if (!slot->agent)
		return -EIO;
	if (header.grh_present &&
	    header.gid_index >= port_get(file->client.at, MDL_PORT_INFO_GUID_CAP))
		return -EINVAL;
	if (file->sends == MAX_SENDS || pool_lend(file->pool, &slot->agent->object, HERE, &mad))
		return -ENOMEM;
	error = load(slot, mad, record, record->header.size - file->header_size);
	if (!error)
		return send_mad(slot, mad, &header);
	pool_return(mad);
	return error;
}

static bool obey(struct client *client, struct record *record)
{
	struct umad_file *file = (struct umad_file *)client;
	uint64_t argument[IOCTL_ARGUMENT_MAX / sizeof(uint64_t)];
	struct iovec payload = { argument, 0 };
	int result = 0, attached = -1;

	switch (record->header.type) {
	case RECORD_WRITE:
		result = umad_write(file, record);
		break;
	case RECORD_IOCTL:
		if (record->header.size <= sizeof(argument))
			payload.iov_len = record->header.size;
		memcpy(argument, record->start, payload.iov_len);
		result =
			umad_ioctl(file, (uint64_t)record->header.value, argument, payload.iov_len);
		break;
	case RECORD_MAP:
		attached = file->page_fd;
		break;
	case RECORD_FETCH:
		result = inbox_fetch(file, (uint64_t)record->header.value, &payload);
		break;
	case RECORD_SYNC:
		inbox_top_up(file);
		inbox_ring(file);
		break;
	case RECORD_KICK:
		break;
	default:
		return false;
	}
	listen_to(file);
	if (record->attached >= 0)
		channel_send(record->attached, RECORD_REPLY, result, &payload, 1, attached);
	return true;
}

static unsigned drain(struct client *client)
{
	struct engine_port *port = client->port->provided;
	unsigned count = listen_drain((struct umad_file *)client, RING_SLOTS);

	/* Linux handles a local SMP inside write(), so nothing that follows may cancel it. */
	while (!list_is_empty(&port->local))
		send_run_local(&port->run_local);
	/* Nor may it withdraw what has overflowed only because this server was behind. */
	for (unsigned qp = 0; qp < QP_COUNT; qp++)
		while (!list_is_empty(&port->qps[qp].overflow))
			fabric_link_hurry(port->link);
	return count;
}

static void umad_close(struct object *object)
{
	struct umad_file *file = (struct umad_file *)object;

	file->page->removed = true;
	list_remove(&file->listening);
	client_close(object);
	inbox_release(&file->inbox);
}

static void release_page(struct umad_file *file)
{
	if (file->page && file->page != MAP_FAILED)
		munmap(file->page, sizeof(*file->page));
	if (file->page_fd >= 0)
		close(file->page_fd);
}

static void umad_free(struct object *object)
{
	release_page((struct umad_file *)object);
	client_free(object);
}

static const struct client_kind umad_kind = {
	.type = { .name = "umad", .close = umad_close, .free = umad_free },
	.obey = obey,
	.drain = drain,
	.unread = inbox_unread,
};

/* Sealed, or a client could shrink it and so crash the server. */
static int make_page(struct umad_file *file, const struct node_port *at)
{
	pthread_mutexattr_t shared;

	file->page_fd = memfd_create("madloom-file", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (file->page_fd < 0 || ftruncate(file->page_fd, sizeof(*file->page)) ||
	    fcntl(file->page_fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return errno == EMFILE ? -ENFILE : -errno;
	if (!descriptor_fits(file->page_fd, DEVICE_HEADROOM))
		return -ENFILE;
	file->page = mmap(NULL, sizeof(*file->page), PROT_READ | PROT_WRITE, MAP_SHARED,
			  file->page_fd, 0);
	if (file->page == MAP_FAILED)
		return -ENOMEM;
	file->page->header_size = file->header_size = UMAD_OLD_HEADER_SIZE;
	file->page->is_switch = node_is_switch(at->node);
	file->page->port = at->number;
	file->page->nap = file->naps = 1;
	pthread_mutexattr_init(&shared);
	pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&shared, PTHREAD_MUTEX_ROBUST);
	pthread_mutexattr_settype(&shared, PTHREAD_MUTEX_ERRORCHECK);
	pthread_mutex_init(&file->page->write_lock, &shared);
	pthread_mutex_init(&file->page->bell_lock, &shared);
	pthread_mutexattr_destroy(&shared);
	return 0;
}

int umad_open(struct connection *connection, struct node_port *at)
{
	struct umad_file *file = calloc(1, sizeof(*file));
	int error;

	if (!file)
		return -ENOMEM;
	inbox_init(&file->inbox);
	list_init(&file->listening);
	error = make_page(file, at);
	if (!error)
		error = client_init(&file->client, &umad_kind, connection, at);
	if (error) {
		release_page(file);
		free(file);
		return error;
	}
	file->pool = pool_new(&file->client.object,
			      MDL_OPTS(mdl_pool_opts, .user_size = sizeof(struct written)));
	channel_send(file->client.watch.fd, RECORD_REPLY, file->pool ? 0 : -ENOMEM, NULL, 0, -1);
	if (!file->pool)
		client_hang_up(&file->client);
	return 0;
}
