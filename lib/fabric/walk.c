/* A packet's way through cables and switches, to the agents of the port that it is for. */
#include <string.h>

#include "fabric/packet.h"
#include "wire/route.h"

enum stage {
	STAGE_LEAVE,   /* it is about to cross the cable of @port */
	STAGE_ENTER,   /* it has come in by @port */
	STAGE_FORWARD, /* the node of @port looks at its LID */
	STAGE_DELIVER, /* it is for the end port behind @port */
	STAGE_END,
};

struct walk {
	struct mdl_fabric *fabric;
	struct packet *packet;
	struct node_port *port;
	uint64_t visit;		   /* marks the switches that have forwarded it since it was sent */
	struct node_port *retrain; /* once the answer is away */
};

static void count(struct node_port *port, enum direction direction, const struct packet *packet)
{
	if (packet->sl || packet->has_grh)
		counter_unusual_packet(port, direction, packet->sl, packet->has_grh);
	else
		port->packets[direction]++;
}

static bool has_lid(const struct node_port *end, uint16_t lid)
{
	return port_lid(end) && !((lid ^ port_lid(end)) >> port_get(end, MDL_PORT_INFO_LMC));
}

static enum stage discard(struct node_port *port, enum counter total, enum counter detail)
{
	counter_discard(port, total, detail);
	return STAGE_END;
}

static bool is_filtered(struct node_port *port, const struct packet *packet, bool outbound)
{
	return !packet_is_vl15(packet) && node_is_switch(port->node) &&
	       !port_enforce_pkey(port, packet->pkey, outbound);
}

static enum stage leave(struct walk *walk)
{
	struct node_port *port = walk->port;
	const struct packet *packet = walk->packet;

	if (port_state(port) < (packet_is_vl15(packet) ? MDL_PORT_INIT : MDL_PORT_ACTIVE))
		return discard(port, COUNTER_XMIT_DISCARDS, COUNTER_INACTIVE);
	if (is_filtered(port, packet, true))
		return STAGE_END;
	count(port, SENT, packet);
	walk->port = port->peer;
	return STAGE_ENTER;
}

static enum stage enter(struct walk *walk)
{
	struct node_port *port = walk->port;
	const struct packet *packet = walk->packet;

	if (!packet_is_vl15(packet) && port_state(port) < MDL_PORT_ARMED)
		return STAGE_END;
	count(port, RECEIVED, packet);
	if (is_filtered(port, packet, false))
		return STAGE_END;
	if (packet->dlid == MDL_LID_PERMISSIVE && packet_is_vl15(packet))
		return STAGE_DELIVER;
	if (node_is_switch(port->node))
		return STAGE_FORWARD;
	return has_lid(port, packet->dlid) ? STAGE_DELIVER :
					     discard(port, COUNTER_RCV_ERRORS, COUNTER_MALFORMED);
}

static unsigned look_up(const struct node *node, uint16_t lid)
{
	if (lid > mdl_field_get(node->switch_info, MDL_SWITCH_INFO_LINEAR_FDB_TOP) ||
	    lid >= node->forwarding.size)
		return NO_ROUTE;
	return node->forwarding.bytes[lid];
}

static enum stage forward(struct walk *walk)
{
	struct node_port *in = walk->port;
	struct node *node = in->node;
	uint16_t dlid = walk->packet->dlid;
	unsigned out;

	if (has_lid(end_port_of(in), dlid))
		return STAGE_DELIVER;
	if (!node_is_switch(node))
		return STAGE_LEAVE;
	out = look_up(node, dlid);
	if (!out || out > node->id.port_count)
		return discard(in, COUNTER_RCV_RELAY_ERRORS, COUNTER_DLID_MAPPING);
	if (out == in->number || fabric_node_of(node)->visit == walk->visit)
		return discard(in, COUNTER_RCV_RELAY_ERRORS, COUNTER_LOOPING);
	fabric_node_of(node)->visit = walk->visit;
	walk->port = &node->ports[out];
	return STAGE_LEAVE;
}

/* Sends the packet anew from the end port behind walk->port. */
static enum stage depart(struct walk *walk, int exit)
{
	struct node_port *end = end_port_of(walk->port);
	struct packet *packet = walk->packet;

	walk->port = end;
	walk->visit = ++walk->fabric->visits;
	if (exit == BY_LID)
		return packet->dlid == MDL_LID_PERMISSIVE && !node_is_switch(end->node) ?
			       STAGE_LEAVE :
			       STAGE_FORWARD;
	if (!exit || exit > end->node->id.port_count)
		return STAGE_END;
	packet->slid = packet->dlid = MDL_LID_PERMISSIVE;
	walk->port = &end->node->ports[exit];
	return STAGE_LEAVE;
}

static enum stage follow(struct walk *walk, struct route_step step)
{
	if (step.verdict == ROUTE_PORT)
		return depart(walk, step.port);
	if (step.verdict != ROUTE_BY_LID)
		return STAGE_END;
	walk->packet->slid = port_lid(end_port_of(walk->port));
	if (step.lid)
		walk->packet->dlid = step.lid;
	return depart(walk, BY_LID);
}

/* The MAD has been turned round; now its headers are. */
static enum stage answer(struct walk *walk, uint16_t pkey_index)
{
	struct node_port *end = end_port_of(walk->port);
	struct packet *packet = walk->packet;
	uint16_t requester = packet->slid;
	uint8_t gid[GID_SIZE];

	packet->slid = packet->dlid;
	packet->dlid = requester;
	packet->destination_qp = packet->source_qp;
	if (!packet_is_vl15(packet))
		packet->pkey = port_pkey(end, pkey_index);
	if (packet->has_grh) {
		memcpy(gid, packet->grh.source, GID_SIZE);
		memcpy(packet->grh.source, packet->grh.destination, GID_SIZE);
		memcpy(packet->grh.destination, gid, GID_SIZE);
	}
	if (packet->mad.mgmt_class != MDL_CLASS_SMP_DIRECTED)
		return depart(walk, BY_LID);
	return follow(walk, route_depart(&packet->mad, node_is_switch(end->node), end->number));
}

void port_gid(const struct node_port *port, unsigned index, uint8_t gid[GID_SIZE])
{
	uint64_t halves[] = { htobe64(port_get(port, MDL_PORT_INFO_GID_PREFIX)),
			      htobe64(port->guid) };

	if (index)
		port_table_read(port, TABLE_GUIDS, index * sizeof(uint64_t), &halves[1],
				sizeof(uint64_t));
	memcpy(gid, halves, GID_SIZE);
}

/* Only the GUID is compared, since a port also answers to the default prefix. */
static int find_gid(const struct node_port *end, const struct packet *packet)
{
	for (unsigned index = 0; index < port_get(end, MDL_PORT_INFO_GUID_CAP); index++) {
		uint8_t gid[GID_SIZE];

		port_gid(end, index, gid);
		if (!memcmp(gid + 8, packet->grh.destination + 8, 8))
			return (int)index;
	}
	return -1;
}

/* Returns the index of the packet's P_Key, or -1 if QP1 refuses it. */
static int check_keys(struct node_port *end, const struct packet *packet)
{
	int index = port_match_pkey(end, packet->pkey);
	struct trap_cause cause = {
		.slid = packet->slid,
		.dlid = packet->dlid,
		.key = index < 0 ? packet->pkey : packet->qkey,
		.source_qp = packet->source_qp,
		.destination_qp = packet->destination_qp,
		.sl = packet->sl,
	};

	if (index >= 0 && packet->qkey == QP1_QKEY)
		return index;
	port_violation(end, index < 0 ? TRAP_BAD_P_KEY : TRAP_BAD_Q_KEY, &cause);
	return -1;
}

/* The first step of Linux's receive path. */
static bool is_acceptable(const struct packet *packet)
{
	const struct mad *mad = &packet->mad;

	return packet->destination_qp == packet->source_qp &&
	       mad->base_version == MAD_BASE_VERSION &&
	       class_is_smp(mad->mgmt_class) == packet_is_vl15(packet) &&
	       (mad->mgmt_class != CLASS_COMMUNICATION || mad->method == MDL_METHOD_SEND ||
		be16toh(mad->attribute) == MDL_ATTR_CLASS_PORT_INFO);
}

static enum stage deliver(struct walk *walk)
{
	struct packet *packet = walk->packet;
	struct node_port *end = end_port_of(walk->port);
	struct node_request request = { .port = walk->port,
					.slid = packet->slid,
					.mad = &packet->mad };
	int pkey_index = packet_is_vl15(packet) ? 0 : check_keys(end, packet);
	int gid_index = packet->has_grh ? find_gid(end, packet) : 0;
	enum node_verdict verdict;

	if (pkey_index < 0 || gid_index < 0 || !is_acceptable(packet))
		return STAGE_END;
	if (packet->mad.mgmt_class == MDL_CLASS_SMP_DIRECTED) {
		struct route_step step =
			route_arrive(&packet->mad, node_is_switch(end->node), walk->port->number);

		if (step.verdict != ROUTE_HERE)
			return follow(walk, step);
	}
	if (fabric_node_of(end->node)->muted)
		return STAGE_END;
	verdict = node_handle(&request);
	if (request.retrain)
		walk->retrain = request.retrain;
	if (verdict == NODE_IGNORES && end->attachment) {
		fabric_link_receive(end, packet, (uint16_t)pkey_index, (uint8_t)gid_index);
	} else if (verdict == NODE_IGNORES && mad_is_get_or_set(&packet->mad)) {
		/* As the kernel of a host on which nothing runs. */
		mad_turn_round(&packet->mad, MDL_STATUS_UNSUPPORTED);
		verdict = NODE_ANSWERS;
	}
	return verdict == NODE_ANSWERS ? answer(walk, (uint16_t)pkey_index) : STAGE_END;
}

void packet_send(struct node_port *port, struct packet *packet, int exit)
{
	struct walk walk = { .fabric = fabric_of(port), .packet = packet, .port = port };

	for (enum stage stage = depart(&walk, exit); stage != STAGE_END;) {
		if (stage == STAGE_LEAVE)
			stage = leave(&walk);
		else if (stage == STAGE_ENTER)
			stage = enter(&walk);
		else if (stage == STAGE_FORWARD)
			stage = forward(&walk);
		else
			stage = deliver(&walk);
	}
	if (walk.retrain)
		port_retrain(walk.retrain);
}
