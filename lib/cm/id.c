/* The life of an id: its states, its one message with its retries, and its timer. */
#include <stdlib.h>

#include "cm/exchange.h"

static const struct ref_type sending_ref = { .label = "CM message, sent" };

static struct loop *loop_of(const struct cm_id *id)
{
	return &context_of(&id->object)->loop;
}

void id_tell(struct cm_id *id, enum cm_event_kind kind, int status, struct cm_data data)
{
	if (id->owner)
		id->cm->ops->event(id, &(struct cm_event){ kind, status, data });
}

static void sent(const struct mdl_completion *completion, void *arg)
{
	struct cm_id *id = arg;

	id->buffer = mdl_mad_keep(completion->mad);
	ref_drop(&id->sending);
	if (id->is_due)
		id_send(id);
}

void id_send(struct cm_id *id)
{
	struct mdl_mad *mad = id->buffer;

	id->is_due = !mad;
	if (!mad || !object_is_usable(&id->cm->agent->object))
		return;
	mad->wire->method = MDL_METHOD_SEND;
	mad->wire->attribute = htobe16(id->attribute);
	mad->wire->tid = htobe64(id->tid);
	memcpy(mdl_mad_data(mad), id->message, CM_DATA_SIZE);
	mad->peer = id->peer;
	/*
	 * Only an address that the port can never send to is refused, and then the id stays mute.
	 */
	id->buffer = NULL;
	mad_take_from_user(mad, HERE);
	if (request_start(id->cm->agent, mad, &(struct request){ .done = sent, .arg = id }, HERE) >
	    0)
		ref_take(&id->sending, &id->object, &sending_ref, HERE);
}

uint8_t *id_compose(struct cm_id *id, uint16_t attribute, size_t size, struct cm_data data)
{
	if (data.size > CM_DATA_SIZE - size)
		return NULL;
	id->attribute = attribute;
	memset(id->message, 0, CM_DATA_SIZE);
	if (data.size)
		memcpy(id->message + size, data.bytes, data.size);
	/* Every message but the first of an exchange has both ids at the same places. */
	mdl_field_set(id->message, MDL_CM_RTU_LOCAL_ID, id->local.id);
	if (id->transport != CM_UD)
		mdl_field_set(id->message, MDL_CM_RTU_REMOTE_ID, id->remote.id);
	return id->message;
}

static void forget_remote(struct cm_id *id)
{
	table_remove(&id->cm->remote_ids, &id->by_remote_id);
	table_remove(&id->cm->remote_qps, &id->by_remote_qp);
}

/* A request that led to no connection is remembered until it would have come again. */
static uint64_t time_wait(const struct cm_id *id)
{
	uint64_t round_trip = 2 * cm_lifetime(id);

	return id->patience ? id->patience + 2 * round_trip : round_trip;
}

void id_repeat_answer(struct cm_id *id)
{
	timer_start(loop_of(id), &id->timer, time_wait(id));
	id_send(id);
}

void id_move(struct cm_id *id, enum cm_state state)
{
	bool awaits_answer = state == CM_REQ_SENT || state == CM_REP_SENT ||
			     state == CM_DREQ_SENT || state == CM_SIDR_SENT;

	id->state = state;
	id->tries_left = id->retries;
	id->has_mra = false;
	if (state == CM_ESTABLISHED || state == CM_DREQ_RECEIVED)
		id->patience = 0;
	if (awaits_answer)
		timer_start(loop_of(id), &id->timer, id->try_time);
	else
		timer_start(loop_of(id), &id->timer,
			    state == CM_TIME_WAIT ? time_wait(id) : FOREVER);
	/* As on Linux, its peer's QP may connect again at once. */
	if (state == CM_TIME_WAIT)
		table_remove(&id->cm->remote_qps, &id->by_remote_qp);
	if (state != CM_IDLE)
		return;
	forget_remote(id);
	if (!id->owner)
		object_close(&id->object);
}

static void expire(struct timer *timer)
{
	struct cm_id *id = container_of(timer, struct cm_id, timer);
	enum cm_state state = id->state;

	if (state != CM_TIME_WAIT && id->tries_left) {
		id->tries_left--;
		id_send(id);
		timer_start(loop_of(id), timer, id->try_time);
		return;
	}
	/* If only the RTUs were lost, the other end is connected. */
	if (state == CM_REP_SENT)
		cm_reject(id, REJECT_TIMEOUT, (struct cm_data){ 0 });
	else
		id_move(id, state == CM_DREQ_SENT ? CM_TIME_WAIT : CM_IDLE);
	if (state == CM_TIME_WAIT)
		id_tell(id, CM_TIME_WAIT_OVER, 0, (struct cm_data){ 0 });
	else
		id_tell(id, state == CM_DREQ_SENT ? CM_DISCONNECTED : CM_UNREACHABLE, -ETIMEDOUT,
			(struct cm_data){ 0 });
}

static void id_close(struct object *object)
{
	struct cm_id *id = (struct cm_id *)object;

	id_tell(id, CM_GONE, 0, (struct cm_data){ 0 });
	/* Its REJ or DREQ goes out once: retries would hold the port up for minutes. */
	cm_release(id);
	timer_stop(loop_of(id), &id->timer);
	table_remove(&id->cm->ids, &id->by_id);
	forget_remote(id);
}

static void id_closed(struct object *object)
{
	struct cm_id *id = (struct cm_id *)object;

	if (id->buffer)
		mdl_mad_put(id->buffer);
}

const struct object_type cm_id_type = { "CM id", id_close, id_closed, object_free };

struct cm_id *id_new(struct cm *cm)
{
	struct cm_id *id = calloc(1, sizeof(*id));

	if (!id || !cm_reserve_send(cm) || mdl_mad_get(cm->agent, &id->buffer)) {
		free(id);
		return NULL;
	}
	object_init(&id->object, &cm_id_type, &cm->object);
	id->cm = cm;
	while (!++cm->last_id || id_find(cm, cm->last_id))
		continue;
	id->local.id = cm->last_id;
	id->local.guid = cm->guid;
	table_add(&cm->ids, &id->by_id, id->local.id);
	table_reserve(&cm->remote_ids, cm->ids.count);
	table_reserve(&cm->remote_qps, cm->ids.count);
	timer_init(&id->timer, expire);
	return id;
}

struct cm_id *id_find(struct cm *cm, uint32_t local_id)
{
	struct table_node *node = table_find(&cm->ids, local_id, NULL);

	return node ? container_of(node, struct cm_id, by_id) : NULL;
}

static uint64_t key_of(uint64_t guid, uint32_t number)
{
	return guid << 32 ^ number;
}

struct cm_id *id_find_remote(struct cm *cm, uint64_t guid, uint32_t remote_id)
{
	table_for_each_match(node, &cm->remote_ids, key_of(guid, remote_id))
		if (container_of(node, struct cm_id, by_remote_id)->remote.guid == guid)
			return container_of(node, struct cm_id, by_remote_id);
	return NULL;
}

struct cm_id *id_find_remote_qp(struct cm *cm, uint64_t guid, uint32_t qp)
{
	table_for_each_match(node, &cm->remote_qps, key_of(guid, qp))
		if (container_of(node, struct cm_id, by_remote_qp)->remote.guid == guid)
			return container_of(node, struct cm_id, by_remote_qp);
	return NULL;
}

void id_note_remote(struct cm_id *id)
{
	table_insert(&id->cm->remote_ids, &id->by_remote_id,
		     key_of(id->remote.guid, id->remote.id));
	if (id->transport != CM_UD)
		table_insert(&id->cm->remote_qps, &id->by_remote_qp,
			     key_of(id->remote.guid, id->remote.qp));
}

enum cm_verdict id_offer(struct cm_id *id, const struct message *message, enum cm_state state)
{
	enum cm_verdict verdict;

	id->tid = be64toh(message->mad->wire->tid);
	id->peer = message->mad->peer;
	id_note_remote(id);
	id_move(id, state);
	verdict = id->cm->ops->requested(id, message->data);
	if (verdict != CM_TAKEN)
		id_move(id, CM_IDLE);
	return verdict;
}

static int find_peer(struct cm *cm, const struct cm_request *request, struct mdl_address *peer)
{
	int index = mdl_port_find_pkey(
		cm->port, (uint16_t)mdl_field_get(request->path, MDL_PATH_RECORD_PKEY));
	struct mdl_port_info info;

	if (index < 0 || cm->port->ops->query(cm->port, &info))
		return -EINVAL;
	*peer = cm_path_address(request->path, info.lmc, request->needs_grh);
	peer->qp = 1;
	peer->pkey_index = (uint16_t)index;
	return 0;
}

static void take_end(struct cm_id *id, const struct cm_end *end)
{
	uint32_t local_id = id->local.id;

	id->local = *end;
	id->local.id = local_id;
	id->local.guid = id->cm->guid;
}

int cm_connect(struct cm *cm, const struct cm_request *request, void *owner, struct cm_id **result)
{
	bool is_datagram = request->transport == CM_UD;
	size_t size = is_datagram ? MDL_SIZEOF_CM_SIDR_REQ : MDL_SIZEOF_CM_REQ;
	struct mdl_address peer;
	struct cm_id *id;

	if (!object_is_usable(&cm->object))
		return -ESHUTDOWN;
	if (request->data.size > CM_DATA_SIZE - size || find_peer(cm, request, &peer))
		return -EINVAL;
	id = id_new(cm);
	if (!id)
		return -ENOMEM;
	id->owner = owner;
	id->transport = request->transport;
	id->service_id = request->service_id;
	id->peer = peer;
	memcpy(id->path, request->path, sizeof(id->path));
	take_end(id, &request->end);
	id->tid = id->local.id;
	id->retries = MAX_RETRIES;
	id->try_time = cm_time(RESPONSE_TIME) + (is_datagram ? 0 : 2 * cm_lifetime(id));
	id_compose(id, is_datagram ? MDL_ATTR_CM_SIDR_REQ : MDL_ATTR_CM_REQ, size, request->data);
	(is_datagram ? send_sidr_req : send_req)(id);
	*result = id;
	return 0;
}

int cm_accept(struct cm_id *id, const struct cm_end *end, struct cm_data data)
{
	if (id->state != CM_REQ_RECEIVED && id->state != CM_SIDR_RECEIVED)
		return -EINVAL;
	take_end(id, end);
	return id->transport == CM_UD ? send_sidr_rep(id, SIDR_SUCCESS, data) : send_rep(id, data);
}

void cm_release(struct cm_id *id)
{
	id->owner = NULL;
	if (id->state == CM_IDLE || id->state == CM_SIDR_SENT)
		id_move(id, CM_IDLE);
	else if (id->state == CM_ESTABLISHED || id->state == CM_DREQ_RECEIVED)
		cm_disconnect(id);
	else if (id->state != CM_DREQ_SENT && id->state != CM_TIME_WAIT)
		cm_reject(id, id->state == CM_REQ_SENT ? REJECT_TIMEOUT : REJECT_CONSUMER,
			  (struct cm_data){ 0 });
}
