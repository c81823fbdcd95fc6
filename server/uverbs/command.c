/* The framing of a write() to uverbsK, and the table of commands. */
#include <string.h>
#include <unistd.h>

#include "server/uverbs/file.h"

enum { PART_MAX = 512 };

struct kind {
	uint32_t code;
	int (*run)(struct command *command);
	/*
	 * The least that the request and the response may have, and what the driver adds to that.
	 */
	uint16_t request, response, driver_response;
	bool disturbs_work;
};

#define OLD(name) IB_USER_VERBS_CMD_##name
#define EXTENDED(name) (IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_##name)
#define IN(name) sizeof(struct ib_uverbs_##name), 0
#define IN_OUT(name) sizeof(struct ib_uverbs_##name), sizeof(struct ib_uverbs_##name##_resp)
#define RXE(name) sizeof(struct rxe_##name##_resp)

/* clang-format off */
static const struct kind kinds[] = {
	{ OLD(GET_CONTEXT), get_context, IN_OUT(get_context), 0, false },
	{ OLD(QUERY_DEVICE), query_device, IN_OUT(query_device), 0, false },
	{ OLD(QUERY_PORT), query_port, IN_OUT(query_port), 0, false },
	{ OLD(ALLOC_PD), alloc_pd, IN_OUT(alloc_pd), 0, false },
	{ OLD(DEALLOC_PD), dealloc_pd, IN(dealloc_pd), 0, false },
	{ OLD(REG_MR), register_region, IN_OUT(reg_mr), 0, false },
	{ OLD(DEREG_MR), deregister_region, IN(dereg_mr), 0, true },
	{ OLD(CREATE_AH), create_ah, IN_OUT(create_ah), RXE(create_ah), false },
	{ OLD(DESTROY_AH), destroy_ah, IN(destroy_ah), 0, true },
	{ OLD(CREATE_COMP_CHANNEL), create_channel, IN_OUT(create_comp_channel), 0, false },
	{ OLD(CREATE_CQ), create_cq, IN_OUT(create_cq), RXE(create_cq), false },
	{ OLD(RESIZE_CQ), resize_cq, IN_OUT(resize_cq), RXE(resize_cq), true },
	{ OLD(REQ_NOTIFY_CQ), arm_cq, IN(req_notify_cq), 0, false },
	{ OLD(DESTROY_CQ), destroy_cq, IN_OUT(destroy_cq), 0, false },
	{ OLD(CREATE_SRQ), create_srq, IN_OUT(create_srq), RXE(create_srq), false },
	{ OLD(CREATE_XSRQ), create_srq_extended, sizeof(struct ib_uverbs_create_xsrq),
	  sizeof(struct ib_uverbs_create_srq_resp), RXE(create_srq), false },
	{ OLD(MODIFY_SRQ), modify_srq, IN(modify_srq), sizeof(struct mminfo), false },
	{ OLD(QUERY_SRQ), query_srq, IN_OUT(query_srq), 0, false },
	{ OLD(DESTROY_SRQ), destroy_srq, IN_OUT(destroy_srq), 0, false },
	{ OLD(CREATE_QP), create_qp, IN_OUT(create_qp), RXE(create_qp), false },
	{ OLD(MODIFY_QP), modify_qp, IN(modify_qp), 0, true },
	{ OLD(QUERY_QP), query_qp, IN_OUT(query_qp), 0, true },
	{ OLD(DESTROY_QP), destroy_qp, IN_OUT(destroy_qp), 0, true },
	{ OLD(POST_SEND), post_send, IN_OUT(post_send), 0, false },
	{ OLD(ATTACH_MCAST), attach_to_group, IN(attach_mcast), 0, true },
	{ OLD(DETACH_MCAST), detach_from_group, IN(detach_mcast), 0, true },
	{ EXTENDED(QUERY_DEVICE), query_device_extended, sizeof(struct ib_uverbs_ex_query_device),
	  offsetof(struct ib_uverbs_ex_query_device_resp, odp_caps), 0, false },
	{ EXTENDED(CREATE_CQ), create_cq_extended, IN_OUT(ex_create_cq), RXE(create_cq), false },
	{ EXTENDED(CREATE_QP), create_qp_extended, IN_OUT(ex_create_qp), RXE(create_qp), false },
};
/* clang-format on */

/* Where the parts of one write() are. */
struct frame {
	const struct kind *kind;
	size_t request_at, request_size;
	size_t response_size, driver_room;
	uint64_t response_address;
};

static const struct kind *kind_of(const struct record *record)
{
	struct ib_uverbs_cmd_hdr header;

	if (record_read(record, 0, &header, sizeof(header)))
		return NULL;
	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++)
		if (kind->code == header.command)
			return kind;
	return NULL;
}

bool command_disturbs_work(const struct record *record)
{
	const struct kind *kind = kind_of(record);

	return kind && kind->disturbs_work;
}

static int read_extended_frame(const struct record *record, const struct ib_uverbs_cmd_hdr *header,
			       struct frame *frame)
{
	struct ib_uverbs_ex_cmd_hdr more;

	if (record_read(record, sizeof(*header), &more, sizeof(more)))
		return -EINVAL;
	frame->request_at += sizeof(more);
	frame->request_size = header->in_words * sizeof(uint64_t);
	frame->response_size = header->out_words * sizeof(uint64_t);
	frame->driver_room = more.provider_out_words * sizeof(uint64_t);
	frame->response_address = more.response;
	if (record->header.size != frame->request_at + frame->request_size +
					   more.provider_in_words * sizeof(uint64_t) ||
	    more.cmd_hdr_reserved)
		return -EINVAL;
	return frame->response_size < frame->kind->response ? -ENOSPC : 0;
}

static int read_old_frame(const struct record *record, const struct ib_uverbs_cmd_hdr *header,
			  struct frame *frame)
{
	size_t room = header->out_words * sizeof(uint32_t);

	if (record->header.size != header->in_words * sizeof(uint32_t))
		return -EINVAL;
	frame->request_size = record->header.size - sizeof(*header);
	frame->response_size = frame->kind->response;
	if (!frame->response_size) {
		frame->driver_room = frame->kind->driver_response;
		return 0;
	}
	frame->driver_room = room - frame->response_size;
	if (room < frame->response_size ||
	    record_read(record, sizeof(*header), &frame->response_address, sizeof(uint64_t)))
		return -ENOSPC;
	return 0;
}

static int read_frame(const struct record *record, struct frame *frame)
{
	struct ib_uverbs_cmd_hdr header;
	int error;

	*frame = (struct frame){ .kind = kind_of(record), .request_at = sizeof(header) };
	if (record_read(record, 0, &header, sizeof(header)) ||
	    (header.command & ~(IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_CMD_COMMAND_MASK)))
		return -EINVAL;
	if (!frame->kind)
		return -EOPNOTSUPP;
	error = header.command & IB_USER_VERBS_CMD_FLAG_EXTENDED ?
			read_extended_frame(record, &header, frame) :
			read_old_frame(record, &header, frame);
	if (error)
		return error;
	if (frame->request_size < frame->kind->request)
		return -ENOSPC;
	if (frame->driver_room < frame->kind->driver_response || frame->response_size > PART_MAX)
		return -EINVAL;
	return frame->response_size && !frame->response_address ? -EFAULT : 0;
}

static int run(struct command *command, const struct frame *frame)
{
	int error = command->file->events || frame->kind->run == get_context ?
			    frame->kind->run(command) :
			    -EINVAL;

	shortage_note(command->file->client.server, error, "a verb has failed");
	return error;
}

void command_obey(struct uverbs_file *file, const struct record *record)
{
	uint64_t request[PART_MAX / 8] = { 0 }, driver_response[PART_MAX / 8] = { 0 };
	struct {
		struct command_reply head;
		uint64_t response[PART_MAX / 8];
	} reply = { 0 };
	struct command command = { .file = file,
				   .request = request,
				   .response = reply.response,
				   .driver_response = driver_response,
				   .space = (uint64_t)record->header.value,
				   .reply_socket = record->attached,
				   .fd = -1 };
	struct iovec parts[] = { { &reply, sizeof(reply.head) }, { driver_response, 0 } };
	struct frame frame;
	int error = read_frame(record, &frame);

	if (!error)
		error = record_read(record, frame.request_at, request,
				    least(frame.request_size, PART_MAX));
	command.response_address = frame.response_address;
	if (!error)
		error = run(&command, &frame);
	if (!error && command.response_address) {
		reply.head.address = command.response_address;
		parts[0].iov_len += frame.response_size;
		parts[1].iov_len = frame.kind->driver_response;
	}
	channel_send(record->attached, RECORD_REPLY, error, parts, ARRAY_SIZE(parts),
		     error ? -1 : command.fd);
	if (command.fd >= 0)
		close(command.fd);
}
