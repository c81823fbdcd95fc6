/* Fits the tables from files to the cabling from others. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "state/record.h"
#include "topology/dumps/route_dump.h"
#include "topology/index.h"
#include "wire/header.h"
#include "wire/lids.h"

enum { LID_COUNT = MDL_LID_UNICAST_MAX + 1 };

enum misfit { UNKNOWN_SWITCH, UNKNOWN_OWNER, OTHER_LID, NO_TABLE, MISFITS };

struct fitting {
	struct route_dump *dump;
	struct topology *topology;
	struct log *log;
	bool lacks_memory;
	/* By LID, the end port that has it by the cabling, and that the routes lead to. */
	struct cable_end holders[LID_COUNT], targets[LID_COUNT];
	struct {
		unsigned count;
		char first[LOG_LINE_MAX];
	} misfits[MISFITS];
};

static PRINTF_LIKE(3, 4) void note_misfit(struct fitting *fitting, enum misfit kind,
					  const char *format, ...)
{
	va_list arguments;

	if (fitting->misfits[kind].count++)
		return;
	va_start(arguments, format);
	vsnprintf(fitting->misfits[kind].first, LOG_LINE_MAX, format, arguments);
	va_end(arguments);
}

static struct state_port *port_of_end(struct cable_end end)
{
	return &end.node->ports[end.port];
}

static bool is_same_end(struct cable_end a, struct cable_end b)
{
	return a.node == b.node && a.port == b.port;
}

static bool has_made_up_guid(struct cable_end end)
{
	return end.node->guid_assumed || port_of_end(end)->guid_assumed || !port_of_end(end)->guid;
}

static void find_holders(struct fitting *fitting, struct state_node *node)
{
	for (unsigned number = state_first_end_port(node); number <= state_last_end_port(node);
	     number++) {
		const struct state_port *port = &node->ports[number];

		if (!lids_are_valid(port->lid, port->lmc) || (number && !port->peer))
			continue;
		for (unsigned lid = port->lid; lid < port->lid + (1U << port->lmc); lid++)
			fitting->holders[lid] = (struct cable_end){ node, number };
	}
}

/* A plan names a managed switch without what all of them say. */
static struct state_node *described_as(const struct topology *topology, const char *description)
{
	char buffer[DESCRIPTION_MAX + 1], brief[DESCRIPTION_MAX + 1];
	struct span shortened = shorten_description(span_trim(span_of(description)), buffer);

	snprintf(brief, sizeof(brief), "%.*s", SPAN_ARGUMENTS(shortened));
	return topology_sole_described(topology, description) ?:
		       topology_sole_described(topology, brief);
}

static void adopt_node_guid(struct fitting *fitting, struct state_node *node, uint64_t guid)
{
	const struct state_node *other = topology_find_node_guid(fitting->topology, guid);
	struct guid_entry *entry;

	if (!guid || (other && other != node))
		return;
	entry = index_get_guid(fitting->topology, guid);
	fitting->lacks_memory |= !entry;
	if (!entry)
		return;
	entry->node = node;
	if (node->system_guid == node->guid)
		node->system_guid = guid;
	/* Its port's stays made up until a route names it. */
	for (unsigned number = 0; number <= node->port_count; number++)
		node->ports[number].guid_assumed |= node->guid_assumed;
	node->guid = guid;
	node->guid_assumed = false;
}

/* iblinkinfo has only the GUID of a switch's port 0, which need not be the node's. */
static struct state_node *holder_of_own_lid(const struct fitting *fitting,
					    const struct dumped_table *table)
{
	const uint8_t *own = table->ports ? memchr(table->ports + 1, 0, table->count - 1) : NULL;
	struct state_node *node = own ? fitting->holders[own - table->ports].node : NULL;

	/* Makers number the two GUIDs of a switch alike. */
	return node && (node->guid_assumed ||
			(node->guid == node->ports[0].guid && !((node->guid ^ table->guid) >> 8) &&
			 fitting->topology->has_inferred_nodes)) ?
		       node :
		       NULL;
}

static void find_switch(struct fitting *fitting, struct dumped_table *table)
{
	const struct topology *topology = fitting->topology;
	struct state_node *node = topology_find_node_guid(topology, table->guid);
	struct state_node *named = described_as(topology, table->description);

	if (!node)
		node = topology_find_port_guid(topology, table->guid);
	if ((!node || node->guid_assumed) && named && named->guid_assumed)
		node = named;
	if (!node)
		node = holder_of_own_lid(fitting, table);
	if (!node || !state_is_switch(node))
		return;
	table->node = node;
	if (node->guid_assumed || topology->has_inferred_nodes)
		adopt_node_guid(fitting, node, table->guid);
}

static bool has_route(const uint8_t *ports, size_t count, size_t lid)
{
	return lid < count && ports[lid] != NO_ROUTE;
}

/* The file that has the entry that @table contradicts. */
static struct position place_of_other(const struct fitting *fitting,
				      const struct dumped_table *table, size_t lid)
{
	for_each_table(other, fitting->dump)
		if (other != table && other->node == table->node &&
		    other->is_multicast == table->is_multicast &&
		    (other->is_multicast || has_route(other->ports, other->count, lid)))
			return other->at;
	return node_entry(table->node)->at;
}

static int refuse_table(struct fitting *fitting, const struct dumped_table *table, size_t lid)
{
	struct position earlier = place_of_other(fitting, table, lid);

	return log_failure(fitting->log, -EINVAL,
			   "%s:%u: \"%s\" routes LID 0x%04zx otherwise than at %s:%u; "
			   "were they saved at different times?",
			   table->at.file, table->at.line, table->node->description, lid,
			   earlier.file, earlier.line);
}

/*
 * A route that is missing is a fault, which another file must not mend. A snapshot's table is
 * whole, and is compared before the others are applied to it. A dump's is whole within its range.
 */
static int compare_gaps(struct fitting *fitting, const struct dumped_table *table)
{
	const struct blob *routes = table->node ? record_part(table->node, 0, PART_ROUTES) : NULL;

	if (!routes || table->is_multicast)
		return 0;
	for (size_t lid = table->first; lid < table->end; lid++)
		if (fitting->holders[lid].node &&
		    has_route(table->ports, table->count, lid) !=
			    has_route(routes->bytes, routes->size, lid))
			return refuse_table(fitting, table, lid);
	return 0;
}

static int apply_unicast(struct fitting *fitting, const struct dumped_table *table)
{
	const struct blob *former = record_part(table->node, 0, PART_ROUTES);
	struct blob *routes =
		record_resize(table->node, 0, PART_ROUTES,
			      most(table->count, former ? former->size : 1), NO_ROUTE);

	if (!routes)
		return -ENOMEM;
	for (size_t lid = 0; lid < table->count; lid++) {
		if (table->ports[lid] == NO_ROUTE)
			continue;
		if (routes->bytes[lid] != NO_ROUTE && routes->bytes[lid] != table->ports[lid])
			return refuse_table(fitting, table, lid);
		routes->bytes[lid] = table->ports[lid];
	}
	return 0;
}

static int apply_group(struct fitting *fitting, const struct dumped_table *table,
		       const struct dumped_group *group)
{
	struct state_node *node = table->node;
	size_t size = ((group->mlid - (size_t)FIRST_MULTICAST_LID) / MASKS_IN_A_BLOCK + 1) *
		      multicast_positions(node->port_count) * SMP_DATA_SIZE;
	const struct blob *former = record_part(node, 0, PART_MULTICAST);
	bool had_any = false, has_any = false, differs = false;
	struct blob *masks;

	for (unsigned port = 0; port <= node->port_count; port++) {
		bool had = record_is_in_group(node, port, group->mlid);
		bool has = group->ports[port / 8] >> port % 8 & 1;

		had_any |= had;
		has_any |= has;
		differs |= had != has;
	}
	if (had_any && differs)
		return refuse_table(fitting, table, group->mlid);
	if (!has_any)
		return 0;
	masks = record_resize(node, 0, PART_MULTICAST, most(size, former ? former->size : 0), 0);
	for (unsigned port = 0; masks && port <= node->port_count; port++)
		masks->bytes[multicast_offset(node->port_count, port, group->mlid)] |=
			group->ports[port / 8] & 1U << port % 8;
	return masks ? 0 : -ENOMEM;
}

static int apply_table(struct fitting *fitting, const struct dumped_table *table)
{
	int error = 0;

	if (!table->node) {
		note_misfit(fitting, UNKNOWN_SWITCH,
			    "%s:%u: the cabling has no switch 0x%016" PRIx64 " for this table",
			    table->at.file, table->at.line, table->guid);
		return 0;
	}
	if (!table->is_multicast)
		return apply_unicast(fitting, table);
	/* An empty table is not an unknown one. A survey has said so by its SwitchInfo. */
	if (!record_part(table->node, 0, PART_SWITCH_INFO) &&
	    !record_part(table->node, 0, PART_MULTICAST) &&
	    !record_resize(table->node, 0, PART_MULTICAST, 0, 0))
		return -ENOMEM;
	for (size_t i = 0; i < table->count && !error; i++)
		error = apply_group(fitting, table, &table->groups[i]);
	return error;
}

/* Even a table that names nobody shows where its switch delivers a LID. */
static void find_targets(struct fitting *fitting, struct state_node *node)
{
	const struct blob *routes = record_part(node, 0, PART_ROUTES);

	for (size_t lid = 1; routes && lid < least(routes->size, LID_COUNT); lid++) {
		unsigned out = routes->bytes[lid];
		const struct state_port *port = out <= node->port_count ? &node->ports[out] : NULL;

		if (!out)
			fitting->targets[lid] = (struct cable_end){ node, 0 };
		else if (port && port->peer && !state_is_switch(port->peer))
			fitting->targets[lid] = (struct cable_end){ port->peer, port->peer_port };
	}
}

static struct cable_end end_with_guid(const struct topology *topology, uint64_t guid)
{
	struct cable_end end = { topology_find_port_guid(topology, guid), 0 };

	for (; end.node && end.port <= end.node->port_count; end.port++)
		if (port_of_end(end)->guid == guid)
			return end;
	return (struct cable_end){ 0 };
}

static struct cable_end find_owner(struct fitting *fitting, size_t lid)
{
	const struct lid_owner *owner = &fitting->dump->owners[lid];
	struct cable_end end = end_with_guid(fitting->topology, owner->guid);
	struct cable_end likely =
		fitting->holders[lid].node ? fitting->holders[lid] : fitting->targets[lid];
	struct guid_entry *entry;

	if (end.node && (!has_made_up_guid(end) || !likely.node))
		return end;
	if (!likely.node || !has_made_up_guid(likely))
		return end;
	/* A made-up GUID of another port may happen to be this one. */
	entry = end.node ? NULL : index_get_guid(fitting->topology, owner->guid);
	fitting->lacks_memory |= !end.node && !entry;
	if (entry) {
		if (likely.node->guid_assumed)
			adopt_node_guid(fitting, likely.node, owner->guid);
		entry->port_owner = likely.node;
		port_of_end(likely)->guid = owner->guid;
		port_of_end(likely)->guid_assumed = false;
	}
	return likely;
}

static void name_target(struct fitting *fitting, size_t lid)
{
	const struct lid_owner *owner = &fitting->dump->owners[lid];
	struct cable_end end = find_owner(fitting, lid);

	fitting->targets[lid] = end;
	if (!end.node)
		note_misfit(fitting, UNKNOWN_OWNER,
			    "%s:%u: LID %zu is of \"%s\", port 0x%016" PRIx64
			    ", which the cabling lacks",
			    owner->at.file, owner->at.line, lid, owner->description, owner->guid);
}

static bool leads_all_to(const struct fitting *fitting, struct cable_end end, size_t base,
			 unsigned lmc)
{
	if (!lids_are_valid((unsigned)base, lmc))
		return false;
	for (size_t lid = base; lid < base + (1U << lmc); lid++)
		if (!is_same_end(fitting->targets[lid], end) ||
		    (fitting->holders[lid].node && !is_same_end(fitting->holders[lid], end)))
			return false;
	return true;
}

/* Of the files with cabling, only ibnetdiscover's has LMCs. */
static void complete_lids(struct fitting *fitting, size_t lid)
{
	struct cable_end end = fitting->targets[lid];
	struct state_port *port = port_of_end(end);

	if (record_part(end.node, end.port, PART_PORT_INFO))
		return;
	if (!port->lid && !fitting->holders[lid].node)
		port->lid = (uint16_t)lid;
	if (port->lid != lid || port->lmc)
		return;
	while (leads_all_to(fitting, end, lid, port->lmc + 1U))
		port->lmc++;
}

static void compare_lids(struct fitting *fitting, size_t lid)
{
	const struct lid_owner *owner = &fitting->dump->owners[lid];
	const struct state_node *node = fitting->targets[lid].node;
	const struct state_port *port = port_of_end(fitting->targets[lid]);

	if ((port->lid ^ lid) >> port->lmc)
		note_misfit(fitting, OTHER_LID,
			    "%s:%u: \"%s\" has LID %zu here, but LID %u at %s:%u, which is kept",
			    owner->at.file, owner->at.line, node->description, lid, port->lid,
			    node_entry(node)->at.file, node_entry(node)->at.line);
}

static void settle_owners(struct fitting *fitting)
{
	const struct state *state = &fitting->topology->state;
	const struct lid_owner *owners = fitting->dump->owners;
	bool has_routes = false;

	for (uint32_t i = 0; i < state->node_count; i++) {
		find_targets(fitting, state->nodes[i]);
		has_routes |= record_part(state->nodes[i], 0, PART_ROUTES) != NULL;
	}
	for (size_t lid = 1; owners && lid < LID_COUNT; lid++)
		if (owners[lid].guid)
			name_target(fitting, lid);
	for (size_t lid = 1; lid < LID_COUNT; lid++) {
		if (!fitting->targets[lid].node)
			continue;
		complete_lids(fitting, lid);
		if (owners && owners[lid].guid)
			compare_lids(fitting, lid);
	}
	for (uint32_t i = 0; has_routes && i < state->node_count; i++) {
		const struct state_node *node = state->nodes[i];

		if (state_is_switch(node) && !record_part(node, 0, PART_ROUTES))
			note_misfit(fitting, NO_TABLE, "%s:%u: no file has the routes of \"%s\"",
				    node_entry(node)->at.file, node_entry(node)->at.line,
				    node->description);
	}
}

static int fit(struct fitting *fitting)
{
	const struct state *state = &fitting->topology->state;
	bool has_switch = false;
	int error = 0;

	for (uint32_t i = 0; i < state->node_count; i++)
		find_holders(fitting, state->nodes[i]);
	/* A table that names its switch lets others find it by its GUID. */
	for (unsigned pass = 0; pass < 2; pass++)
		for_each_table(table, fitting->dump)
			if (!table->node)
				find_switch(fitting, table);
	for_each_table(table, fitting->dump) {
		has_switch |= table->node != NULL;
		error = error ?: compare_gaps(fitting, table);
	}
	for_each_table(table, fitting->dump)
		error = error ?: apply_table(fitting, table);
	for_each_table(table, fitting->dump)
		error = error ?: compare_gaps(fitting, table);
	if (!has_switch)
		return log_failure(fitting->log, -EINVAL,
				   "%s, nor one for any other; are the files of one fabric?",
				   fitting->misfits[UNKNOWN_SWITCH].first);
	if (!error)
		settle_owners(fitting);
	return fitting->lacks_memory ? -ENOMEM : error;
}

int route_dump_apply(struct route_dump *dump, struct topology *topology, struct log *log)
{
	struct fitting *fitting = dump->first ? calloc(1, sizeof(*fitting)) : NULL;
	int error;

	if (!fitting)
		return dump->first ? -ENOMEM : 0;
	fitting->dump = dump;
	fitting->topology = topology;
	fitting->log = log;
	error = fit(fitting);
	for (enum misfit kind = 0; kind < MISFITS && !error; kind++) {
		unsigned count = fitting->misfits[kind].count;

		if (count == 1)
			log_line(log, "%s", fitting->misfits[kind].first);
		else if (count)
			log_line(log, "%s (%u times in all)", fitting->misfits[kind].first, count);
	}
	free(fitting);
	return error;
}
