#include "topology/guids.h"

#include <errno.h>
#include <inttypes.h>

#include "topology/index.h"

/* Nodes are numbered as ibsim numbers them, since its users' scripts name those GUIDs. */
enum { FIRST_ADAPTER_GUID = 0x100000, FIRST_SWITCH_GUID = 0x200000, FIRST_SPARE_GUID = 0x300000 };

struct counters {
	uint64_t adapter, switch_, spare;
};

static int claim(struct builder *builder, struct topology_node *node, uint64_t guid, bool of_port)
{
	struct guid_entry *entry = index_get_guid(builder->topology, guid);
	struct topology_node **owner;

	if (!entry)
		return -ENOMEM;
	owner = of_port ? &entry->port_owner : &entry->node;
	if (!*owner) {
		*owner = node;
		return 0;
	}
	builder->line = node_entry(node)->line;
	return builder_refuse(
		builder,
		"duplicate %s GUID 0x%016" PRIx64 ": \"%s\" has it, and so has \"%s\" at line %u",
		of_port ? "port" : "node", guid, node->id, (*owner)->id, node_entry(*owner)->line);
}

static int claim_given(struct builder *builder, struct topology_node *node)
{
	int error = node->guid ? claim(builder, node, node->guid, false) : 0;

	for (unsigned number = topology_first_end_port(node);
	     !error && number <= topology_last_end_port(node); number++)
		if (node->ports[number].guid)
			error = claim(builder, node, node->ports[number].guid, true);
	return error;
}

static uint64_t next_unused(const struct topology *topology, uint64_t *counter, unsigned step)
{
	uint64_t guid;

	do {
		guid = *counter;
		*counter += step;
	} while (index_find_guid(topology, guid));
	return guid;
}

static uint64_t invent_port_guid(const struct topology *topology, const struct topology_node *node,
				 unsigned number, struct counters *counters)
{
	uint64_t usual = node->guid + number;
	const struct guid_entry *entry = index_find_guid(topology, usual);

	if (usual && (!entry || (entry->node == node && !entry->port_owner)))
		return usual;
	return next_unused(topology, &counters->spare, 1);
}

static int invent_missing(struct builder *builder, struct topology_node *node,
			  struct counters *counters)
{
	const struct topology *topology = builder->topology;
	int error = 0;

	if (!node->guid) {
		if (node->type == MDL_NODE_SWITCH)
			node->guid = next_unused(topology, &counters->switch_, 1);
		else
			node->guid =
				next_unused(topology, &counters->adapter, node->port_count + 1U);
		error = claim(builder, node, node->guid, false);
	}
	if (!node->system_guid)
		node->system_guid = node->guid;
	for (unsigned number = topology_first_end_port(node);
	     !error && number <= topology_last_end_port(node); number++) {
		struct topology_port *port = &node->ports[number];

		if (port->guid)
			continue;
		port->guid = invent_port_guid(topology, node, number, counters);
		error = claim(builder, node, port->guid, true);
	}
	return error;
}

int guids_settle(struct builder *builder)
{
	struct counters counters = { FIRST_ADAPTER_GUID, FIRST_SWITCH_GUID, FIRST_SPARE_GUID };
	const struct topology *topology = builder->topology;
	int error = 0;

	/* Two passes, so that no invented GUID displaces one from later in the source. */
	for (uint32_t i = 0; !error && i < topology->node_count; i++)
		error = claim_given(builder, topology->nodes[i]);
	for (uint32_t i = 0; !error && i < topology->node_count; i++)
		error = invent_missing(builder, topology->nodes[i], &counters);
	return error;
}
