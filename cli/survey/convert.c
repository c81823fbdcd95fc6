/* From what a discovery has found to a topology, which every format can write. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/message.h"
#include "cli/survey/graph.h"
#include "topology/builder.h"
#include "topology/name_map.h"

static int add_node(struct builder *builder, const struct found_node *found)
{
	struct node_spec spec = {
		.type = found->type,
		.description = span_of(found->description),
		.port_count = found->port_count,
		.guid = found->by_guid.key,
		.system_guid = found->system_guid,
		.vendor_id = found->vendor_id,
		.device_id = found->device_id,
		.enhanced_port0 = found->enhanced_port0,
	};
	struct topology_node *node;
	int error = builder_add_node(builder, &spec, &node);

	if (error)
		return error;
	for (unsigned port = topology_first_end_port(node); port <= topology_last_end_port(node);
	     port++) {
		node->ports[port].guid = found->ports[port].guid;
		node->ports[port].lid = found->ports[port].lid;
		node->ports[port].lmc = found->ports[port].lmc;
	}
	return 0;
}

static int add_cables(struct builder *builder, const struct found_node *found)
{
	struct topology_node **nodes = builder->topology->nodes;
	int error = 0;

	for (unsigned number = 1; number <= found->port_count && !error; number++) {
		const struct found_port *port = &found->ports[number];

		if (port->peer && port->peer->index >= found->index)
			error = builder_connect(
				builder, (struct cable_end){ nodes[found->index], number },
				(struct cable_end){ nodes[port->peer->index], port->peer_port },
				found_rate(port));
	}
	return error;
}

static int begin(struct builder *builder, const struct graph *graph, struct log *log)
{
	int error = builder_init(builder, "the fabric", log);

	builder->as_found = true;
	for (size_t i = 0; i < graph->count && !error; i++)
		error = add_node(builder, graph->nodes[i]);
	return error;
}

static int fail(struct builder *builder, int error, bool is_bad_input)
{
	say("%s", error == -ENOMEM ? "out of memory" : builder->log->error);
	topology_free(builder->topology);
	return is_bad_input && error != -ENOMEM ? EXIT_USAGE : EXIT_FAILURE;
}

int graph_to_topology(const struct graph *graph, const char *name_map, struct topology **topology)
{
	struct log log = { .write = say_logged };
	struct builder builder;
	int error = begin(&builder, graph, &log);

	*topology = NULL;
	for (size_t i = 0; i < graph->count && !error; i++)
		error = add_cables(&builder, graph->nodes[i]);
	if (error)
		return fail(&builder, error, false);
	builder.opts.name_map = name_map;
	builder.origin.node_guid = graph->nodes[0]->by_guid.key;
	builder.origin.port_guid = found_end_port(graph->nodes[0], graph->own_port)->guid;
	error = builder_finish(&builder);
	if (error)
		return fail(&builder, error, name_map);
	*topology = builder.topology;
	return EXIT_SUCCESS;
}

/* The builder is not finished, or it would repeat its doubts at each of a monitor's discoveries. */
int graph_rename(struct graph *graph, const char *name_map)
{
	struct log log = { .write = say_logged };
	struct builder builder;
	int error = begin(&builder, graph, &log);

	if (error)
		return fail(&builder, error, false);
	error = name_map_apply(&builder, name_map);
	if (error)
		return fail(&builder, error, true);
	for (size_t i = 0; i < graph->count; i++)
		memcpy(graph->nodes[i]->description, builder.topology->nodes[i]->description,
		       sizeof(graph->nodes[i]->description));
	topology_free(builder.topology);
	return EXIT_SUCCESS;
}
