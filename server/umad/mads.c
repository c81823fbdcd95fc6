/* A umad file's MADs: what write() sends, and what comes back for read(). */
#include <errno.h>
#include <string.h>

#include "core/umad_header.h"
#include "server/umad/file.h"

/* Linux has no limit but memory. Near ours each write waits for its verdict, and so can fail. */
enum { MAX_SENDS = 1 << 18, CROWDED_SENDS = MAX_SENDS - 2 * RING_SLOTS };

/* Long writes always wait. One may begin as long as fewer bytes than this are under way. */
#define MAX_LONG_BYTES MDL_DATA_MAX

static void show_crowding(struct umad_file *file)
{
	bool is_crowded = file->sends >= CROWDED_SENDS || file->lacks_memory;

	if (file->is_crowded != is_crowded)
		file->page->crowded = file->is_crowded = is_crowded;
}

static void count_send(struct umad_file *file, const struct written *written, bool begins)
{
	file->sends += begins ? 1 : SIZE_MAX;
	file->long_bytes += begins ? written->long_size : -written->long_size;
	show_crowding(file);
	if (file->sends >= FLOOD_MADS || written->long_size)
		shortage_note_flood(file->client.server);
}

static uint32_t id_of(const struct agent_slot *slot)
{
	return (uint32_t)(slot - slot->file->agents);
}

void umad_receive(struct mdl_agent *agent, struct mdl_mad *mad, void *arg)
{
	struct agent_slot *slot = arg;
	struct ib_user_mad_hdr header;

	(void)agent;
	umad_header_from(&header, &mad->peer);
	header.id = id_of(slot);
	header.length = (uint32_t)(slot->file->header_size + mad->size);
	inbox_put(slot->file, &header, mad, mad->size);
}

static void note_answering(struct agent_slot *slot, int change)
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
	struct agent_slot *slot = arg;
	struct mdl_mad *mad = completion->mad;
	struct written *written = mdl_mad_user(mad);

	count_send(slot->file, written, false);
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
static int load(struct agent_slot *slot, struct mdl_mad *mad, const struct record *record,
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
	if (size - class_header_size(mad->wire->mgmt_class) > MDL_DATA_MAX ||
	    (size > MDL_MAD_SIZE && slot->file->long_bytes >= MAX_LONG_BYTES))
		return -ENOBUFS;
	error = mad_set_size(mad, size);
	return error ? error : record_read(record, offset, mad->wire, size);
}

static int send_mad(struct agent_slot *slot, struct mdl_mad *mad,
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
	bool is_local = mad->wire->mgmt_class == MDL_CLASS_SMP_DIRECTED && !mad->wire->hop_count;
	int64_t id;

	written->header = *header;
	written->is_answering = is_answering;
	written->long_size = mad->size > MDL_MAD_SIZE ? mad->size : 0;
	umad_header_to(header, &mad->peer);
	id = request_start(slot->agent, mad, &request, HERE);
	/* A virtual function has no agent for a local SMP, and no right to send another. */
	if (id == -EPROTONOSUPPORT)
		return is_local || slot->file->client.at->node->device_type == DEVICE_VIRTUAL_GRH ?
			       -EINVAL :
			       -EPERM;
	if (id < 0)
		return (int)id;
	count_send(slot->file, written, true);
	if (is_answering)
		note_answering(slot, 1);
	return 0;
}

/* Our own limits are -ENOBUFS here. */
static int try_write(struct umad_file *file, const struct record *record)
{
	struct ib_user_mad_hdr header = { 0 };
	struct agent_slot *slot;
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
	if (file->sends == MAX_SENDS)
		return -ENOBUFS;
	if (pool_lend(file->pool, &slot->agent->object, HERE, &mad))
		return -ENOMEM;
	error = load(slot, mad, record, record->header.size - file->header_size);
	if (!error)
		return send_mad(slot, mad, &header);
	pool_return(mad);
	return error;
}

int umad_write(struct umad_file *file, const struct record *record)
{
	int error = try_write(file, record);

	file->lacks_memory = error == -ENOMEM;
	show_crowding(file);
	if (error == -ENOMEM)
		shortage_note(file->client.server, error, "programs' sends fail");
	return error == -ENOBUFS ? -ENOMEM : error;
}

/* A program that waits for a response is told in the way of a timeout, but with the true cause. */
void umad_write_behind(struct umad_file *file, const struct record *record)
{
	struct ib_user_mad_hdr header = { 0 };

	if (umad_write(file, record) != -ENOMEM)
		return;
	file->client.server->lost_mads++;
	memcpy(&header, record->start, file->header_size);
	header.status = ENOMEM;
	if (header.timeout_ms)
		inbox_put_header(file, &header, record->start + file->header_size);
}
