#include "fabric/twin.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "fabric/fault.h"
#include "fabric/flow.h"
#include "fabric/life.h"
#include "fabric/manager.h"
#include "node/restore.h"

enum { SM_MASTER = 3, MOST_HOPS = 64 };

/*
 * Nobody knows what is behind the links that were silent. One muted switch stands for all of it, as
 * a silent switch may still have forwarded. A node with another's GUID gets a stand-in of its own.
 */
struct stand_ins {
	struct mdl_fabric *fabric;
	uint32_t first; /* of their indexes */
	struct state_node *hub;
	unsigned hub_ports, silent_links; /* that have been used, and that are left */
};

static const struct namesake *namesake_of(const struct state_node *node, unsigned number)
{
	const struct namesake *namesake = node->records ? node->records[number].namesake : NULL;

	return namesake && namesake->port ? namesake : NULL;
}

/* An adapter's other port may have a link into another subnet. */
static bool leads_to_unknown(const struct state_node *node, unsigned number)
{
	return !node->ports[number].peer &&
	       (node->ports[number].silence ||
		record_port_info(node, number, MDL_PORT_INFO_PHYSICAL_STATE) ==
			MDL_PHYSICAL_LINK_UP);
}

static int add_stand_in(struct stand_ins *stand_ins, enum mdl_node_type type, const char *name,
			unsigned port_count, struct state_node **node)
{
	struct topology *topology = stand_ins->fabric->topology;
	char description[DESCRIPTION_MAX];
	int error = -EEXIST;

	for (unsigned number = topology->state.node_count - stand_ins->first + 1; error == -EEXIST;
	     number++) {
		snprintf(description, sizeof(description), "%s-%u", name, number);
		error = topology_add_node(topology, type, description, port_count,
					  fabric_log(stand_ins->fabric), node);
	}
	return error;
}

static int attach_stand_in(struct stand_ins *stand_ins, struct state_node *node, unsigned number)
{
	const struct namesake *namesake = namesake_of(node, number);
	struct state_port *port = &node->ports[number];
	int error = 0;

	if (namesake) {
		const struct state_node *first =
			topology_find_node_guid(stand_ins->fabric->topology, namesake->guid) ?:
											       node;

		port->peer_port = namesake->port;
		error = add_stand_in(stand_ins, first->type, "duplicate",
				     (unsigned)most(first->port_count, namesake->port),
				     &port->peer);
		if (!error) {
			port->peer->vendor_id = first->vendor_id;
			port->peer->device_id = first->device_id;
		}
	} else {
		if (!stand_ins->hub || stand_ins->hub_ports == stand_ins->hub->port_count) {
			stand_ins->hub_ports = 0;
			error = add_stand_in(
				stand_ins, MDL_NODE_SWITCH, "silent",
				(unsigned)least(stand_ins->silent_links, STATE_MAX_PORTS),
				&stand_ins->hub);
		}
		port->peer = stand_ins->hub;
		port->peer_port = (uint8_t)++stand_ins->hub_ports;
	}
	stand_ins->silent_links--;
	if (!error)
		port->peer->ports[port->peer_port] = (struct state_port){
			.guid = port->peer->ports[port->peer_port].guid,
			.peer = node,
			.peer_port = (uint8_t)number,
			.rate = port->rate,
		};
	return error;
}

/* A snapshot keeps what was not known as unknown, but a running node must have something. */
static void fill_gaps(struct state_node *node)
{
	for (unsigned number = state_first_end_port(node); number <= node->port_count; number++) {
		struct state_port *port = &node->ports[number];

		if (!port->guid && number <= state_last_end_port(node))
			port->guid = node->guid + number;
		if ((port->peer || leads_to_unknown(node, number)) && !rate_megabits(port->rate))
			port->rate = (struct rate){ 4, MDL_SPEED_SDR };
	}
}

static int add_stand_ins(struct stand_ins *stand_ins)
{
	const struct state *state = &stand_ins->fabric->topology->state;
	int error = 0;

	for (uint32_t i = 0; i < stand_ins->first; i++) {
		fill_gaps(state->nodes[i]);
		for (unsigned number = 1; number <= state->nodes[i]->port_count; number++)
			stand_ins->silent_links += leads_to_unknown(state->nodes[i], number);
	}
	if (stand_ins->silent_links > STATE_MAX_PORTS)
		log_line(fabric_log(stand_ins->fabric),
			 "the snapshot has %u silent links, more than one switch can stand for; "
			 "some routes across them will not arrive",
			 stand_ins->silent_links);
	for (uint32_t i = 0; i < stand_ins->first && !error; i++)
		for (unsigned number = 1; number <= state->nodes[i]->port_count && !error; number++)
			if (leads_to_unknown(state->nodes[i], number))
				error = attach_stand_in(stand_ins, state->nodes[i], number);
	return error;
}

/* How many cables lie between @in and the owner of @lid, by recorded switches alone. */
static unsigned distance_from(const struct stand_ins *stand_ins, struct node_port *in, uint16_t lid)
{
	for (unsigned hops = 0; hops < MOST_HOPS; hops++) {
		struct hop hop = port_next_hop(in, lid);

		if (fabric_index(stand_ins->fabric, in->node) >= stand_ins->first)
			break;
		if (hop.verdict == HOP_HERE)
			return hops;
		if (hop.verdict != HOP_OUT || !node_is_switch(in->node) ||
		    !port_is_linked(&in->node->ports[hop.port]))
			break;
		in = in->node->ports[hop.port].peer;
	}
	return MOST_HOPS;
}

static uint8_t nearest_exit(const struct stand_ins *stand_ins, struct node *hub, uint16_t lid)
{
	unsigned nearest = MOST_HOPS;
	uint8_t exit = NO_ROUTE;

	for_each_external_port(port, hub) {
		unsigned distance =
			port->peer ? distance_from(stand_ins, port->peer, lid) : MOST_HOPS;

		if (distance < nearest) {
			nearest = distance;
			exit = port->number;
		}
	}
	return exit;
}

static bool route_hub(const struct stand_ins *stand_ins, struct node *hub)
{
	size_t size = 0;

	for_each_external_port(port, hub)
		if (port->peer)
			size = most(size, least(port->peer->node->forwarding.size, LINEAR_FDB_CAP));
	if (size)
		mdl_field_set(hub->switch_info, MDL_SWITCH_INFO_LINEAR_FDB_TOP, size - 1);
	for (size_t lid = 1; lid < size; lid++) {
		uint8_t exit = nearest_exit(stand_ins, hub, (uint16_t)lid);

		if (port_table_write(hub->ports, TABLE_FORWARDING, lid, &exit, 1) < 0)
			return false;
	}
	return true;
}

/* Its LIDs could not be asked for, but they are those that the switch before it sends to it. */
static void address_by_routes(struct node_port *port)
{
	enum { MOST_LMC = 7 };
	const struct forwarding *routes = &port->peer->node->forwarding;
	size_t end = least(routes->size, LINEAR_FDB_CAP), lid = 1, count = 0;
	unsigned lmc = 0;

	while (lid < end && forwarding_port(routes, (uint16_t)lid) != port->peer->number)
		lid++;
	while (lid + count < end &&
	       forwarding_port(routes, (uint16_t)(lid + count)) == port->peer->number)
		count++;
	while (lmc < MOST_LMC && 2U << lmc <= count && !(lid >> lmc & 1))
		lmc++;
	port_set(port, MDL_PORT_INFO_LID, count ? lid : 0);
	port_set(port, MDL_PORT_INFO_LMC, lmc);
}

/* Only its description is known, so the rest is taken from the node that it doubles. */
static bool imitate(struct mdl_fabric *fabric, struct node *node, const struct namesake *namesake)
{
	const struct state_node *first = topology_find_node_guid(fabric->topology, namesake->guid);
	struct node_port *port = &node->ports[namesake->port];

	memcpy(node->description, namesake->description, sizeof(node->description));
	if (!fabric_set_guid(node, namesake->guid))
		return false;
	if (node_is_switch(node))
		return true;
	if (first && port->number <= first->port_count && first->ports[port->number].guid)
		port->guid = first->ports[port->number].guid;
	address_by_routes(port);
	return true;
}

static bool start_stand_in(const struct stand_ins *stand_ins, struct node *node)
{
	const struct namesake *namesake = NULL;

	for_each_external_port(port, node) {
		if (!port->peer)
			continue;
		port_set(port, MDL_PORT_INFO_STATE, port_state(port->peer));
		namesake = namesake_of(fabric_plan(stand_ins->fabric, port->peer->node),
				       port->peer->number);
	}
	if (!namesake) {
		fabric_node_of(node)->muted = true;
		return route_hub(stand_ins, node);
	}
	return imitate(stand_ins->fabric, node, namesake);
}

/* A link that is slow only for what its ends enable has a cable that carries more. */
static void rate_cable(struct node_port *port)
{
	struct rate_set ends[2][2];

	for (unsigned enabled = 0; enabled < 2; enabled++) {
		ends[enabled][0] = rate_set_of(port->info, end_port_of(port)->info, enabled);
		ends[enabled][1] =
			rate_set_of(port->peer->info, end_port_of(port->peer)->info, enabled);
	}
	if (!rate_compare(port->cable, rate_best_in_common(ends[true][0], ends[true][1])))
		port->cable = rate_best_in_common(ends[false][0], ends[false][1]);
}

/* Files give routes but no states. Where there were routes, the links were Active. */
static void activate_unrecorded(struct node *node, const struct state_node *planned)
{
	for (unsigned number = first_end_port(node); number <= node->id.port_count; number++)
		if (port_is_linked(&node->ports[number]) &&
		    !record_part(planned, number, PART_PORT_INFO))
			port_set(&node->ports[number], MDL_PORT_INFO_STATE,
				 planned->ports[number].has_info &&
						 planned->ports[number].state >= MDL_PORT_INIT ?
					 least(planned->ports[number].state, MDL_PORT_ACTIVE) :
					 MDL_PORT_ACTIVE);
}

static bool add_failure(struct node *node, int mgmt_class, int attribute, int result)
{
	struct fault fault = FAULT_ON_EVERYTHING;

	fault.kind = result > 0 ? FAULT_STATUS : FAULT_DROP;
	fault.status = result > 0 ? (uint16_t)result : 0;
	fault.node = node;
	fault.port = 0;
	fault.mgmt_class = mgmt_class;
	fault.attribute = attribute;
	fault.method = MDL_METHOD_GET;
	return fault_add(fabric_of(node->ports), &fault);
}

/* Counters that were lost on a broken route come back when that is repaired. */
static int failure_of_pma(struct mdl_fabric *fabric, struct node *node)
{
	const struct state *state = &fabric->topology->state;
	struct node_port *own, *asked = NULL;
	int result = 0;

	for_each_external_port(port, node) {
		const struct readings *readings =
			record_readings(fabric_plan(fabric, node), port->number);

		if (readings && readings->known)
			return 0;
		if (readings && (readings->failure == -ETIMEDOUT || readings->failure > 0)) {
			result = readings->failure;
			asked = end_port_of(port);
		}
	}
	if (!asked || !state->origin)
		return 0;
	own = end_port_of(&fabric_node(fabric, state->origin)->ports[state->origin_port]);
	return own == asked || (route_leads(own, asked) && route_leads(asked, own)) ? result : 0;
}

static bool restore_failures(struct mdl_fabric *fabric, struct node *node)
{
	const struct state_node *planned = fabric_plan(fabric, node);
	int of_pma = failure_of_pma(fabric, node);

	return (!planned->failure ||
		add_failure(node, MDL_CLASS_SMP, planned->failed_attribute, planned->failure)) &&
	       (!of_pma || add_failure(node, MDL_CLASS_PERFORMANCE, FAULT_ANY, of_pma));
}

static bool restore_all(const struct stand_ins *stand_ins)
{
	struct mdl_fabric *fabric = stand_ins->fabric;
	bool is_done = true;

	for_each_node(node, fabric) {
		is_done = is_done && node_restore(node, fabric_plan(fabric, node));
		fabric->starts_as_recorded |= node->forwarding.size > 1;
	}
	for_each_node(node, fabric) {
		if (fabric->starts_as_recorded)
			activate_unrecorded(node, fabric_plan(fabric, node));
		for_each_external_port(port, node)
			if (port->peer)
				rate_cable(port);
	}
	for_each_node(node, fabric)
		if (fabric_index(fabric, node) >= stand_ins->first)
			is_done = is_done && start_stand_in(stand_ins, node);
	for_each_node(node, fabric)
		is_done = is_done && restore_failures(fabric, node);
	return is_done;
}

int twin_build(struct mdl_fabric *fabric)
{
	struct state *state = &fabric->topology->state;
	struct stand_ins stand_ins = { .fabric = fabric, .first = state->node_count };
	int error = add_stand_ins(&stand_ins);

	if (error)
		return error;
	if (fabric_build(fabric) || !restore_all(&stand_ins))
		return log_failure(fabric_log(fabric), -ENOMEM,
				   "no memory for the snapshot's fabric");
	fabric->has_recorded_managers = true;
	/* The nodes have it all now. */
	for (uint32_t i = 0; i < state->node_count; i++)
		records_free(state->nodes[i]);
	return 0;
}

struct node_port *twin_master(const struct mdl_fabric *fabric)
{
	uint8_t info[MDL_SIZEOF_SM_INFO];

	if (!fabric->has_recorded_managers)
		return NULL;
	for_each_node(node, fabric) {
		for_each_end_port(port, node) {
			port_table_read(port, TABLE_SM_INFO, 0, info, sizeof(info));
			if (mdl_field_get(info, MDL_SM_INFO_STATE) == SM_MASTER)
				return port;
		}
	}
	return NULL;
}

void twin_drop_managers(struct mdl_fabric *fabric)
{
	if (!fabric->has_recorded_managers)
		return;
	fabric->has_recorded_managers = false;
	if (fabric->recorded_sa)
		fabric->recorded_sa->stop(fabric->recorded_sa);
	for_each_node(node, fabric)
		for_each_end_port(port, node)
			port_drop_recorded_manager(port);
}
