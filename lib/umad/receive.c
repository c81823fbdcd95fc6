/* Reading an agent's descriptor: requests, responses, and the records of timeouts. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "umad/umad.h"

#define MEMORY_PAUSE (100 * MILLISECOND)

enum { READS_IN_A_TURN = 64, HEADER_SIZE = offsetof(struct umad_packet, mad) };

struct message {
	struct umad_packet first;
	struct mad *whole; /* from the heap, if it is longer than one packet */
	size_t size;
};

static int read_long(int fd, struct message *message)
{
	size_t room = message->first.header.length;
	char *buffer = room > sizeof(message->first) ? malloc(room) : NULL;
	ssize_t size;

	if (!buffer)
		return -ENOMEM;
	size = read(fd, buffer, room);
	if (size < (ssize_t)sizeof(message->first)) {
		int error = size < 0 ? -errno : -EAGAIN;

		free(buffer);
		return error;
	}
	message->size = (size_t)size - HEADER_SIZE;
	/* The room that the header took is what sending the message back will need. */
	message->whole = memmove(buffer, buffer + HEADER_SIZE, message->size);
	return 0;
}

static int read_message(int fd, struct message *message)
{
	ssize_t size = read(fd, &message->first, sizeof(message->first));

	if (size < 0)
		return errno == ENOSPC ? read_long(fd, message) : -errno;
	if (size < HEADER_SIZE + MAD_HEADER_SIZE)
		return -EIO;
	message->size = (size_t)size - HEADER_SIZE;
	return 0;
}

static void fill(struct mdl_mad *mad, struct message *message)
{
	struct mdl_address source;

	umad_header_to(&message->first.header, &source);
	mad->small = message->first.mad;
	mad_adopt(mad, message->whole ? message->whole : &mad->small, message->size, &source);
	message->whole = NULL;
}

/* If it is lost, the sender repeats its segments, and they are acknowledged again. */
static void acknowledge(const struct umad_agent *agent, const struct umad_packet *segment,
			struct rmpp_header header)
{
	struct umad_packet ack = { .mad = rmpp_turn_round(&segment->mad, header) };
	struct mdl_address source;

	umad_header_to(&segment->header, &source);
	umad_header_from(&ack.header, &source);
	ack.header.id = agent->reassembling_id;
	if (write(agent->channel.watch.fd, &ack, sizeof(ack)) < 0)
		return;
}

/* Returns whether @message is now the whole response to @mad, which may be NULL. */
static bool add_segment(struct umad_agent *agent, struct mdl_mad *mad, struct message *message)
{
	const struct mad *segment = &message->first.mad;
	const struct rmpp_header *rmpp = &segment->rmpp;
	struct reassembly *response = mad ? umad_request_response(mad) : NULL;
	uint32_t number = be32toh(rmpp->segment);
	enum reassembly_verdict verdict;

	if (rmpp->version != RMPP_VERSION || rmpp->type != RMPP_DATA || rmpp->status ||
	    (number == 1) != !!(rmpp->flags & RMPP_FIRST))
		return false;
	/* The request has ended, and the sender has missed the last ACK or need not go on. */
	if (!response && (rmpp->flags & RMPP_LAST))
		acknowledge(agent, &message->first,
			    (struct rmpp_header){ .type = RMPP_ACK,
						  .segment = rmpp->segment,
						  .length = htobe32(number + RMPP_WINDOW) });
	if (!response ||
	    (!response->message && (number != 1 || !reassembly_begin(response, segment))))
		return false;
	if (number > response->contiguous && number <= response->window)
		umad_request_progress(mad);
	verdict = reassembly_add(response, segment);
	if (verdict == REASSEMBLY_IS_TOO_LONG)
		umad_request_end(mad, -ECONNABORTED);
	else if (verdict != REASSEMBLY_WAITS)
		acknowledge(agent, &message->first, reassembly_acknowledge(response));
	if (verdict != REASSEMBLY_IS_WHOLE)
		return false;
	message->whole = reassembly_take(response, &message->size);
	message->first.mad = *message->whole;
	return true;
}

static void route(struct umad_agent *agent, struct message *message)
{
	const struct mad *header = &message->first.mad;
	bool is_response = mad_is_response(header);
	struct mdl_mad *mad;

	if (message->first.header.status) {
		mad = is_response ? NULL : umad_find_request(agent, header);
		if (mad)
			umad_request_expired(mad);
		return;
	}
	mad = is_response ? umad_find_request(agent, header) : agent_receive_buffer(agent->agent);
	if (is_response && mad_is_rmpp(header) && agent->reassembles && !message->whole &&
	    message->first.header.id == agent->reassembling_id && !add_segment(agent, mad, message))
		return;
	if (!mad)
		return;
	if (is_response && request_is_redirected(agent->agent, mad, header)) {
		umad_request_end(mad, REQUEST_REDIRECTED);
		return;
	}
	fill(mad, message);
	if (is_response)
		umad_request_end(mad, 0);
	else
		agent_receive(agent->agent, mad);
}

static int receive_one(struct umad_agent *agent)
{
	struct message message = { 0 };
	int error = read_message(agent->channel.watch.fd, &message);

	if (!error && object_is_usable(&agent->agent->object) &&
	    message.size <= MDL_DATA_MAX + class_header_size(message.first.mad.mgmt_class))
		route(agent, &message);
	free(message.whole);
	return error;
}

/*
 * Completions mostly send again, and the first responses come before the last has run. So while
 * there are some, reading goes on in the next turn, and the loop need not sleep.
 */
static void receive(struct umad_agent *agent, int error)
{
	struct loop *loop = channel_loop(&agent->channel);
	size_t awaited = agent->waiting.count;

	task_cancel(&agent->read_on);
	for (unsigned reads = 0; !error && reads < READS_IN_A_TURN; reads++) {
		error = receive_one(agent);
		if (awaited && !agent->waiting.count)
			break;
	}
	if (agent->waiting.count + 1 < awaited)
		loop_defer_to_next_turn(loop, &agent->read_on);
	agent->hit_read_limit = !error;
	if (error == -EIO) {
		umad_agent_lose(agent);
	} else if (error && error != -EAGAIN && error != -EINTR) {
		/* A message cannot be dropped unread, and trying again at once would spin. */
		watch_change(loop, &agent->channel.watch, 0);
		timer_start(loop, &agent->resume, MEMORY_PAUSE);
	}
}

void umad_receive_ready(struct watch *watch, uint32_t events)
{
	receive(container_of(watch, struct umad_agent, channel.watch),
		events & (EPOLLERR | EPOLLHUP) ? -EIO : 0);
}

void umad_receive_more(struct task *task)
{
	struct umad_agent *agent = container_of(task, struct umad_agent, read_on);

	if (agent->waiting.count && !context_of(&agent->agent->object)->silent)
		receive(agent, 0);
}

void umad_receive_resume(struct timer *timer)
{
	struct umad_agent *agent = container_of(timer, struct umad_agent, resume);

	watch_change(channel_loop(&agent->channel), &agent->channel.watch, EPOLLIN);
}
