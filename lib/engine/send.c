/* The life of a send, by whichever route it goes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "engine/engine.h"
#include "wire/route.h"

const struct ref_type address_handle_ref = { .label = "address handle, made" };

/* The handle's reference is also what keeps the owner of one of the engine's own sends. */
static void handle_create(struct address_handle *handle, struct object *owner)
{
	ref_take(&handle->ref, owner, &address_handle_ref, HERE);
}

static void handle_destroy(struct address_handle *handle)
{
	/* A link that read it now would send to nowhere, rather than happen to be right. */
	memset(&handle->address, 0xa5, offsetof(struct mdl_address, path));
	ref_drop(&handle->ref);
}

static void retire(struct send *send)
{
	handle_destroy(&send->handle);
	list_remove(&send->agent_link);
	if (send->mad)
		request_end(send->mad, send->outcome);
	else
		list_prepend(&send->port->spare_sends, &send->link);
}

/* The one place where a send changes state, and with it its list, its timer and its references. */
static void send_move(struct send *send, enum send_state state)
{
	struct engine_port *port = send->port;
	struct queue_pair *qp = &port->qps[send->post.qp];

	list_remove(&send->link);
	timer_stop(port->loop, &send->timer);
	if ((state == SEND_DRAINING || state == SEND_DONE) && send->agent)
		table_remove(&send->agent->waiting, &send->by_tid);
	send->state = state;
	switch (state) {
	case SEND_OVERFLOW:
		list_append(&qp->overflow, &send->link);
		break;
	case SEND_POSTED:
		qp->posted++;
		port->link->ops->post(port->link, &send->post);
		break;
	case SEND_LOCAL:
		list_append(&port->local, &send->link);
		task_queue(&port->loop->tasks, &port->run_local);
		break;
	case SEND_DONE:
		retire(send);
		break;
	default:
		break;
	}
}

void send_finish(struct send *send, int outcome)
{
	if (send->state == SEND_DRAINING)
		return;
	send->outcome = outcome;
	/* The link still reads the packet and the handle: wait for it. */
	send_move(send, send->state == SEND_POSTED ? SEND_DRAINING : SEND_DONE);
}

void send_cancel(struct mdl_mad *mad)
{
	send_finish(mad_provider_state(mad), -ECANCELED);
}

void send_transmit(struct send *send)
{
	const struct queue_pair *qp = &send->port->qps[send->post.qp];

	if (send->is_local)
		send_move(send, SEND_LOCAL);
	else if (qp->posted < send->port->link->depth && list_is_empty(&qp->overflow))
		send_move(send, SEND_POSTED);
	else
		send_move(send, SEND_OVERFLOW);
}

void send_wait(struct send *send, uint64_t timeout)
{
	send_move(send, SEND_WAITING);
	timer_start(send->port->loop, &send->timer, timeout);
}

static void expire(struct timer *timer)
{
	struct send *send = container_of(timer, struct send, timer);
	uint32_t segments = send->segments.count;

	/* A message that was acknowledged whole is not sent again for want of a response. */
	if (!send->retries_left || (segments && send->segments.acknowledged == segments)) {
		send_finish(send, -ETIMEDOUT);
		return;
	}
	send->retries_left--;
	if (segments)
		rmpp_rewind(send);
	else
		send_transmit(send);
}

/* Every route ends here once the packet has left. */
static void transmitted(struct send *send)
{
	if (send->state == SEND_DRAINING) {
		send_move(send, SEND_DONE);
		return;
	}
	send_move(send, SEND_WAITING);
	if (send->segments.count)
		rmpp_continue(send);
	else if (send->timeout)
		send_wait(send, send->timeout);
	else
		send_finish(send, 0);
}

void engine_sent(struct link *link, struct post *post)
{
	struct queue_pair *qp = &link->engine->qps[post->qp];
	struct send *next = list_first(&qp->overflow, struct send, link);

	qp->posted--;
	if (next)
		send_move(next, SEND_POSTED);
	transmitted(container_of(post, struct send, post));
}

void send_run_local(struct task *task)
{
	struct engine_port *port = container_of(task, struct engine_port, run_local);
	struct send *send = list_first(&port->local, struct send, link);
	enum local_verdict verdict;
	struct mad smp;

	if (!send)
		return;
	smp = send->packet;
	verdict = port->link->ops->offer(port->link, &smp);
	if (verdict == LOCAL_ANSWERED) {
		receive_local(port, true, send, &smp);
	} else {
		if (verdict == LOCAL_IGNORED)
			receive_local(port, false, send, &smp);
		if (send->agent && send->agent->has_linux_quirks)
			send->timeout = 0;
		transmitted(send);
	}
	if (!list_is_empty(&port->local))
		task_queue(&port->loop->tasks, task);
}

void engine_flush(struct mdl_port *open)
{
	struct engine_port *port = open->provided;

	while (!list_is_empty(&port->local))
		send_run_local(&port->run_local);
	for (unsigned qp = 0; qp < QP_COUNT; qp++)
		while (!list_is_empty(&port->qps[qp].overflow))
			port->link->ops->run_now(port->link);
}

/* Takes the first step of a directed route, in the send's own packet and address. */
static int route(struct send *send)
{
	const struct link *link = send->port->link;
	struct route_step step;

	if (send->packet.mgmt_class != MDL_CLASS_SMP_DIRECTED)
		return 0;
	step = route_depart(&send->packet, link->is_switch, link->number);
	send->is_local = step.verdict == ROUTE_HERE;
	send->post.directed = step.verdict == ROUTE_PORT;
	send->post.exit_port = step.port;
	if (step.lid)
		send->handle.address.lid = step.lid;
	return step.verdict == ROUTE_DISCARD ? -EINVAL : 0;
}

static void send_init(struct send *send, struct engine_port *port, struct engine_agent *agent,
		      uint8_t qp, const struct mad *packet, const struct mdl_address *to)
{
	clear_bytes(send, offsetof(struct send, handle));
	send->port = port;
	send->agent = agent;
	send->packet = *packet;
	send->handle.address = *to;
	send->post = (struct post){ .packet = &send->packet, .handle = &send->handle, .qp = qp };
	list_init(&send->link);
	list_init(&send->agent_link);
	timer_init(&send->timer, expire);
}

static bool duplicates_another(struct engine_agent *agent, const struct mdl_mad *mad)
{
	bool is_response = mad_is_response(mad->wire);

	table_for_each_match(node, &agent->waiting, be64toh(mad->wire->tid)) {
		const struct send *other = container_of(node, struct send, by_tid);

		if (other->packet.mgmt_class == mad->wire->mgmt_class &&
		    mad_is_response(&other->packet) == is_response &&
		    (!is_response || other->handle.address.lid == mad->peer.lid))
			return true;
	}
	return false;
}

static int check(struct engine_agent *agent, const struct mdl_mad *mad)
{
	const struct registration *registration = &agent->agent->registration;
	bool is_rmpp = mad_is_rmpp(mad->wire);

	if (!registration->qp && agent->port->link->refuses_smps)
		return -EPROTONOSUPPORT;
	if (!mad->peer.has_grh && agent->port->link->needs_grh)
		return -EINVAL;
	if (registration->rmpp_only && !class_has_rmpp(mad->wire->mgmt_class))
		return -EINVAL;
	if (mad->size > MDL_MAD_SIZE && !(is_rmpp && registration->does_rmpp))
		return -EINVAL;
	/* One who segments by hand sends the same TID many times. */
	if (is_rmpp && !registration->does_rmpp)
		return 0;
	if (!duplicates_another(agent, mad))
		return 0;
	return mad_is_response(mad->wire) ? -EINPROGRESS : -EINVAL;
}

HOT int send_start(struct mdl_agent *user, struct mdl_mad *mad)
{
	struct engine_agent *agent = user->provided;
	struct send *send = mad_provider_state(mad);
	struct mad *wire = mad->wire;
	int error;

	send_init(send, agent->port, agent, user->registration.qp, wire, &mad->peer);
	if (!mad_is_response(wire) && !user->registration.keeps_tids)
		send->packet.tid = wire->tid =
			htobe64(agent->by_number.key << 32 | (uint32_t)be64toh(wire->tid));
	error = check(agent, mad);
	if (!error)
		error = route(send);
	if (error)
		return error;

	send->mad = mad;
	send->timeout = mad->request.timeout;
	send->retries_left = mad->request.retries;
	handle_create(&send->handle, &user->object);
	if (user->registration.does_rmpp && class_has_rmpp(wire->mgmt_class)) {
		if (mad_is_rmpp(wire))
			rmpp_begin(send);
		else
			send->packet.rmpp = (struct rmpp_header){ 0 };
	}
	if (send->timeout || send->segments.count)
		table_insert(&agent->waiting, &send->by_tid, be64toh(wire->tid));
	send_transmit(send);
	return 0;
}

RARE void send_own(struct engine_port *port, struct engine_agent *agent, const struct mad *packet,
		   const struct mdl_address *address)
{
	struct send *send = list_pop(&port->spare_sends, struct send, link);

	if (!send)
		send = malloc(sizeof(*send));
	if (!send)
		return;
	send_init(send, port, agent, !class_is_smp(packet->mgmt_class), packet, address);
	if (route(send)) {
		list_prepend(&port->spare_sends, &send->link);
		return;
	}
	handle_create(&send->handle, agent ? &agent->agent->object : &port->object);
	if (agent)
		list_append(&agent->own_sends, &send->agent_link);
	send_transmit(send);
}

/* The responder's own address is not compared: any node may answer. */
static bool is_reply_to(const struct send *send, const struct arrival *arrival)
{
	const struct mdl_address *to = &send->handle.address, *from = arrival->source;
	bool is_response = mad_is_response(arrival->packet);
	unsigned path_mask = (1U << send->port->link->lmc) - 1;

	if (send->packet.mgmt_class != arrival->packet->mgmt_class)
		return false;
	if (send->packet.mgmt_class == MDL_CLASS_SMP_DIRECTED)
		return true;
	if (mad_is_response(&send->packet) == is_response || !to->has_grh != !from->has_grh)
		return false;
	if (to->has_grh)
		return is_response ? to->gid_index == from->gid_index :
				     !memcmp(to->gid, from->gid, sizeof(to->gid));
	return is_response ? !((to->path_bits ^ from->path_bits) & path_mask) :
			     to->lid == from->lid;
}

struct send *send_find(struct engine_agent *agent, const struct arrival *arrival)
{
	table_for_each_match(node, &agent->waiting, be64toh(arrival->packet->tid)) {
		struct send *send = container_of(node, struct send, by_tid);

		if (is_reply_to(send, arrival))
			return send;
	}
	return NULL;
}
