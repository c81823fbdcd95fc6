/*
 * Sends. The kernel cannot cancel one, so it is given a single try at a time and the retries are
 * made here. It can also lose one without a word, so each try has a watchdog.
 */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "umad/umad.h"

/* How late the kernel may be with the record of a timeout. */
#define GRACE (100 * MILLISECOND)
#define LONGEST_TIMEOUT (INT32_MAX * MILLISECOND)
/* A generous guess at the pace of RMPP, whose progress the kernel does not show. */
#define SEGMENT_TIME (500 * MICROSECOND)

enum { MOST_POSTPONEMENTS = 100 };
/* Recent kernels have no more of an agent's requests in flight. The rest wait, with no timer. */
enum { KERNEL_SA_WINDOW = 16, KERNEL_WINDOW = 128 };

struct send {
	struct umad_agent *agent;
	struct mdl_mad *mad;
	struct table_node by_tid;
	struct timer watchdog;

	/* What the kernel is told, and how long after a write the watchdog barks. */
	uint64_t timeout;
	unsigned kernel_retries;
	uint64_t patience;

	unsigned retries_left, postponements;
	uint64_t written_at;
	bool owed; /* the last try was not written, as the kernel still had the one before */
	struct reassembly response;
};

_Static_assert(sizeof(struct send) <= PROVIDER_STATE_SIZE, "a send fits into its MAD");

static struct loop *loop_of(const struct send *send)
{
	return channel_loop(&send->agent->channel);
}

/* The kernel puts a number of its own into the upper half. */
static uint32_t tid_of(const struct mad *header)
{
	return (uint32_t)be64toh(header->tid);
}

static bool is_long(const struct mdl_mad *mad)
{
	return mad->size > MDL_MAD_SIZE;
}

static uint64_t transfer_time(const struct mdl_mad *mad)
{
	size_t room = MDL_MAD_SIZE - class_header_size(mad->wire->mgmt_class);

	return 2 * GRACE + mad->size / room * SEGMENT_TIME;
}

static bool is_local(const struct mad *smp)
{
	return smp->mgmt_class == MDL_CLASS_SMP_DIRECTED && !smp->hop_count;
}

static int write_once(const struct send *send, const void *bytes, size_t size)
{
	return write(send->agent->channel.watch.fd, bytes, size) < 0 ? -errno : 0;
}

/* ib_umad takes a header and its MAD only in one piece, so the MAD moves aside for a moment. */
static int write_long(const struct send *send, const struct ib_user_mad_hdr *header)
{
	char *bytes = (char *)send->mad->wire;
	size_t size = send->mad->size;
	int error;

	memmove(bytes + sizeof(*header), bytes, size);
	memcpy(bytes, header, sizeof(*header));
	error = write_once(send, bytes, sizeof(*header) + size);
	memmove(bytes, bytes + sizeof(*header), size);
	return error;
}

/* A virtual function takes SMP agents, and then refuses each write with EPERM or EINVAL. */
static bool shows_lack_of_qp0(const struct send *send, int error)
{
	const struct mdl_mad *mad = send->mad;
	const struct mdl_agent *user = send->agent->agent;
	/* Any port gives EINVAL for a TID that is in flight, and for a route by another port. */
	bool is_first_try = tid_of(mad->wire) == (uint32_t)mad->id && !send->written_at;
	bool has_good_route =
		!mad->wire->hop_count || mad->wire->initial_path[1] == user->port->number;

	return !user->registration.qp &&
	       (error == -EPERM || (error == -EINVAL && is_first_try && has_good_route));
}

static int transmit(struct send *send)
{
	const struct mdl_mad *mad = send->mad;
	struct umad_packet packet;
	int error;

	umad_header_from(&packet.header, &mad->peer);
	packet.mad = *mad->wire;
	packet.header.id = send->agent->reassembles && send->timeout && !mad_is_rmpp(mad->wire) ?
				   send->agent->reassembling_id :
				   send->agent->id;
	packet.header.timeout_ms = (uint32_t)((send->timeout + MILLISECOND - 1) / MILLISECOND);
	packet.header.retries = send->kernel_retries;
	if (is_long(mad))
		error = write_long(send, &packet.header);
	else
		error = write_once(send, &packet, sizeof(packet.header) + mad->size);
	loop_touch(loop_of(send));
	if (!error)
		send->written_at = loop_of(send)->now;
	return error && shows_lack_of_qp0(send, error) ? -EPROTONOSUPPORT : error;
}

void umad_request_end(struct mdl_mad *mad, int error)
{
	struct send *send = mad_provider_state(mad);

	timer_stop(loop_of(send), &send->watchdog);
	table_remove(&send->agent->waiting, &send->by_tid);
	free(send->response.message);
	request_end(mad, error);
}

void umad_request_cancel(struct mdl_mad *mad)
{
	umad_request_end(mad, -ECANCELED);
}

/* How many windows of requests the kernel may have to see out before it sends the last written. */
static uint64_t windows_ahead(const struct send *send)
{
	size_t window =
		send->mad->wire->mgmt_class == MDL_CLASS_SA ? KERNEL_SA_WINDOW : KERNEL_WINDOW;

	return (send->agent->waiting.count - 1) / window;
}

/* Any other failure of a write counts as a packet that was lost. */
static void await(struct send *send, int write_error)
{
	uint64_t ahead = write_error || is_local(send->mad->wire) ? 0 : windows_ahead(send);

	send->owed = write_error == -EINVAL;
	send->postponements = 0;
	/* The write has just read the clock. */
	timer_start_at(loop_of(send), &send->watchdog,
		       loop_of(send)->now +
			       least(send->patience * (1 + ahead), 2 * LONGEST_TIMEOUT));
}

static void retry(struct send *send)
{
	if (!send->retries_left) {
		umad_request_end(send->mad, -ETIMEDOUT);
		return;
	}
	send->retries_left--;
	/* The next response may differ from the one that has stalled. */
	free(send->response.message);
	send->response = (struct reassembly){ 0 };
	await(send, transmit(send));
}

struct reassembly *umad_request_response(struct mdl_mad *mad)
{
	return &((struct send *)mad_provider_state(mad))->response;
}

void umad_request_progress(struct mdl_mad *mad)
{
	struct send *send = mad_provider_state(mad);

	send->owed = false;
	timer_start(loop_of(send), &send->watchdog, most(send->timeout, SEGMENT_PATIENCE));
}

void umad_request_expired(struct mdl_mad *mad)
{
	struct send *send = mad_provider_state(mad);
	uint64_t waited = loop_of(send)->now - send->written_at;

	if (send->response.message)
		return;
	/* A record that comes far too soon is that of an earlier try, overtaken by the watchdog. */
	if (send->owed)
		await(send, transmit(send));
	else if (waited >= least(send->timeout, LONGEST_ACK_WAIT) / 2)
		retry(send);
}

static bool has_unread(const struct umad_agent *agent)
{
	struct pollfd state = { .fd = agent->channel.watch.fd, .events = POLLIN };

	return agent->hit_read_limit && poll(&state, 1, 0) > 0;
}

static void bark(struct timer *timer)
{
	struct send *send = container_of(timer, struct send, watchdog);

	/* The response may be among the messages that are still to be read. */
	if (has_unread(send->agent) && send->postponements++ < MOST_POSTPONEMENTS)
		timer_start(loop_of(send), timer, GRACE);
	else
		retry(send);
}

/*
 * Only the kernel knows which segments to repeat, so here the retries are its own. With a timeout
 * of 2 s or less, Linux never repeats any once the first ACK has come. A longer one cures that, at
 * the price of a first repeat after 2 s, which is paid if the caller would wait so long.
 */
static void plan_long_request(struct send *send, unsigned retries)
{
	uint64_t tries = (retries + UINT64_C(1)) * least(send->timeout, LONGEST_ACK_WAIT);

	send->patience = transfer_time(send->mad) + most(tries, send->timeout);
	send->kernel_retries = retries;
	if (tries > LONGEST_ACK_WAIT) {
		send->timeout = most(send->timeout, LONGEST_ACK_WAIT + MILLISECOND);
		send->kernel_retries = (unsigned)((tries - 1) / LONGEST_ACK_WAIT);
	}
}

static int send_request(struct send *send)
{
	const struct mdl_mad *mad = send->mad;
	int error;

	if (umad_find_request(send->agent, mad->wire))
		return -EINVAL;
	if (is_long(mad)) {
		plan_long_request(send, mad->request.retries);
	} else {
		/* The kernel keeps no timer for a local SMP. */
		send->patience = send->timeout + (is_local(mad->wire) ? 0 : GRACE);
		send->retries_left = mad->request.retries;
	}
	error = transmit(send);
	/* A TID that is not new may be refused because the kernel has yet to let go of it. */
	if (error == -EIO || error == -EPROTONOSUPPORT ||
	    (error == -EINVAL && tid_of(mad->wire) == (uint32_t)mad->id))
		return error;
	table_insert(&send->agent->waiting, &send->by_tid, tid_of(mad->wire));
	await(send, error);
	return 0;
}

/* The kernel never reports success, so being written is all the end that such a send has. */
static int send_one_way(struct send *send)
{
	struct umad_agent *agent = send->agent;
	struct mdl_mad *mad = send->mad;
	int error;

	if (mad_is_rmpp(mad->wire))
		send->kernel_retries = mad->request.retries;
	error = transmit(send);
	/* The kernel has one error for a duplicate and for an address of the wrong kind. */
	if (mad_is_response(mad->wire)) {
		bool *has_answered = &agent->has_answered[mad->peer.has_grh != 0];

		if (error == -EINVAL && *has_answered && agent->agent->registration.does_rmpp)
			return -EINPROGRESS;
		*has_answered |= !error;
	}
	if (error == -EIO || error == -EINVAL || error == -EPROTONOSUPPORT)
		return error;
	if (!error && is_long(mad))
		agent->busy_until = most(agent->busy_until, send->written_at + transfer_time(mad));
	request_end(mad, error);
	return 0;
}

int umad_request_start(struct mdl_agent *user, struct mdl_mad *mad)
{
	struct send *send = mad_provider_state(mad);
	int error;

	/* The backlog still moves up while a context that was shut down is freed. */
	if (context_of(&user->object)->silent)
		return -ESHUTDOWN;
	*send = (struct send){
		.agent = user->provided,
		.mad = mad,
		.timeout = least(mad->request.timeout, LONGEST_TIMEOUT),
	};
	timer_init(&send->watchdog, bark);
	error = send->timeout ? send_request(send) : send_one_way(send);
	/* The device is gone, and the next turn of the loop will close the agent. */
	return error == -EIO ? -ESHUTDOWN : error;
}

struct mdl_mad *umad_find_request(struct umad_agent *agent, const struct mad *header)
{
	table_for_each_match(node, &agent->waiting, tid_of(header)) {
		struct mdl_mad *mad = container_of(node, struct send, by_tid)->mad;

		if (mad->wire->mgmt_class == header->mgmt_class)
			return mad;
	}
	return NULL;
}
