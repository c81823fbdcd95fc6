/* From a topology to nodes that are switched on and cabled. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "fabric/life.h"

/* Ports are known by their places in one array, so room for added nodes is kept from the start. */
enum { SPARE_NODES = 256, SPARE_PORTS = 2048 };

/* A device is taken to be as fast as its fastest link. */
static struct rate best_rate(const struct state_node *planned)
{
	struct rate best = { 4, MDL_SPEED_UNKNOWN };

	for (unsigned number = 1; number <= planned->port_count; number++)
		if (planned->ports[number].peer && planned->ports[number].rate.speed > best.speed)
			best.speed = planned->ports[number].rate.speed;
	if (!best.speed)
		best.speed = MDL_SPEED_SDR;
	return best;
}

static bool leads_to_switch(const struct state_port *port)
{
	return port->peer && state_is_switch(port->peer);
}

/*
 * Where most of a switch's links to hosts, or to switches, are narrow, that is by design, as when
 * its ports are split in two. Those ports support no more.
 */
static void narrow_ports(struct node *node, const struct state_node *planned, struct rate best)
{
	unsigned counts[2][RATE_MOST_LANES + 1] = { 0 }, totals[2] = { 0 };

	for (const struct state_port *port = planned->ports + 1;
	     port <= planned->ports + planned->port_count; port++) {
		counts[leads_to_switch(port)][port->rate.lanes] += port->peer != NULL;
		totals[leads_to_switch(port)] += port->peer != NULL;
	}
	for_each_external_port(port, node) {
		const struct state_port *plan = &planned->ports[port->number];
		unsigned alike = counts[leads_to_switch(plan)][plan->rate.lanes];

		if (plan->peer && plan->rate.lanes == 2 && alike > 1 &&
		    2 * alike > totals[leads_to_switch(plan)])
			port_support(port, (struct rate){ plan->rate.lanes, best.speed });
	}
}

static void make_node(struct mdl_fabric *fabric, const struct state_node *planned)
{
	static const struct firmware usual_firmware = { 1, 0, 0, "MADLOOM" };
	struct node *node = fabric_node(fabric, planned);
	const struct node_identity id = {
		.type = planned->type,
		.port_count = planned->port_count,
		.enhanced_port0 = planned->enhanced_port0,
		.device_id = planned->device_id,
		.vendor_id = planned->vendor_id,
		.guid = planned->guid,
		.system_guid = planned->system_guid,
		.firmware =
			firmware_version(&planned->firmware) ? planned->firmware : usual_firmware,
	};

	node_init(node, &fabric->world, &id, fabric->ports + fabric->port_count,
		  best_rate(planned));
	fabric->port_count += planned->port_count + 1U;
	if (state_is_switch(planned))
		narrow_ports(node, planned, best_rate(planned));
	strncpy(node->description, planned->description, sizeof(node->description));
	for_each_end_port(port, node) {
		const struct state_port *plan = &planned->ports[port->number];

		port->guid = plan->guid;
		port_set(port, MDL_PORT_INFO_LID, plan->lid);
		port_set(port, MDL_PORT_INFO_LMC, plan->lmc);
	}
}

/* A cable is laid from the end that comes second, when both nodes exist. */
static void lay_cables(struct mdl_fabric *fabric, const struct state_node *planned)
{
	for_each_external_port(port, fabric_node(fabric, planned)) {
		const struct state_port *plan = &planned->ports[port->number];
		struct node_port *peer;

		if (!plan->peer || plan->peer->index > planned->index || port->peer)
			continue;
		peer = &fabric_node(fabric, plan->peer)->ports[plan->peer_port];
		port_connect(port, peer, plan->rate);
		port_connect(peer, port, plan->rate);
		port_train_quietly(port);
	}
}

int fabric_build(struct mdl_fabric *fabric)
{
	const struct topology *topology = fabric->topology;

	fabric->node_capacity = topology->state.node_count + SPARE_NODES;
	fabric->port_capacity = SPARE_PORTS;
	for (uint32_t i = 0; i < topology->state.node_count; i++)
		fabric->port_capacity += topology->state.nodes[i]->port_count + 1U;
	fabric->nodes = calloc(fabric->node_capacity, sizeof(*fabric->nodes));
	fabric->ports =
		fabric->nodes ? calloc(fabric->port_capacity, sizeof(*fabric->ports)) : NULL;
	if (!fabric->ports)
		return -ENOMEM;
	prefer_huge_pages(fabric->nodes, fabric->node_capacity * sizeof(*fabric->nodes));
	prefer_huge_pages(fabric->ports, fabric->port_capacity * sizeof(*fabric->ports));
	for (uint32_t i = 0; i < topology->state.node_count; i++) {
		make_node(fabric, topology->state.nodes[i]);
		lay_cables(fabric, topology->state.nodes[i]);
	}
	return 0;
}

int fabric_add_node(struct mdl_fabric *fabric, enum mdl_node_type type, const char *description,
		    unsigned port_count)
{
	struct state_node *planned = NULL;
	int error;

	if (fabric->topology->state.node_count == fabric->node_capacity ||
	    fabric->port_count + port_count >= fabric->port_capacity)
		return log_failure(
			fabric_log(fabric), -ENOSPC,
			"a running fabric has room for %d more nodes with %d ports; put the others in its topology",
			SPARE_NODES, SPARE_PORTS - SPARE_NODES);
	error = topology_add_node(fabric->topology, type, description, port_count,
				  fabric_log(fabric), &planned);
	if (planned) {
		make_node(fabric, planned);
		fabric->knows_twins = false;
	}
	return error;
}

bool fabric_set_guid(struct node *node, uint64_t guid)
{
	struct mdl_fabric *fabric = fabric_of(node->ports);
	struct state_node *planned = fabric_plan(fabric, node);
	uint64_t shift = guid - node->id.guid;

	for_each_end_port(port, node)
		if (!topology_add_guids(fabric->topology, planned, guid, port->guid + shift))
			return false;
	node->id.guid = guid;
	for_each_end_port(port, node)
		port->guid += shift;
	return true;
}

void fabric_unbuild(struct mdl_fabric *fabric)
{
	if (fabric->ports)
		for_each_node(node, fabric)
			node_release(node);
	free(fabric->ports);
	free(fabric->nodes);
	fabric->ports = NULL;
	fabric->nodes = NULL;
}
