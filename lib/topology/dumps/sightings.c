#include "topology/dumps/sightings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "topology/index.h"

struct seen_node {
	uint64_t key;
	struct node_spec spec;
	uint32_t highest_port;
	const struct sighting *first;
	bool is_listed; /* it is the near end of some line */
	struct state_node *node;
	UT_hash_handle hh;
};

enum mdl_speed speed_of_gigabits(struct span text)
{
	static const char *const spellings[][2] = {
		[MDL_SPEED_SDR] = { "2.5", "2.5" },    [MDL_SPEED_DDR] = { "5", "5.0" },
		[MDL_SPEED_QDR] = { "10", "10.0" },    [MDL_SPEED_FDR10] = { "FDR10", "FDR_10" },
		[MDL_SPEED_FDR] = { "14", "14.0625" }, [MDL_SPEED_EDR] = { "25", "25.78125" },
		[MDL_SPEED_HDR] = { "50", "53.125" },  [MDL_SPEED_NDR] = { "100", "106.25" },
		[MDL_SPEED_XDR] = { "200", "212.5" },
	};

	for (enum mdl_speed speed = MDL_SPEED_SDR; speed <= MDL_SPEED_XDR; speed++)
		if (span_is(text, spellings[speed][0]) || span_is(text, spellings[speed][1]))
			return speed;
	return MDL_SPEED_UNKNOWN;
}

int sightings_add(struct sightings *sightings, struct builder *builder, const struct sighting *seen)
{
	uint32_t port = seen->far.port > STATE_MAX_PORTS ? seen->far.port : seen->near.port;

	if (!port || port > STATE_MAX_PORTS)
		return builder_refuse(builder, "port %u, where 1 to %d are possible", port,
				      STATE_MAX_PORTS);
	if (sightings->count == BUILDER_MAX_PORTS)
		return builder_refuse(builder, "too many ports in all; the limit is %d",
				      BUILDER_MAX_PORTS);
	if (sightings->count == sightings->capacity) {
		size_t capacity = 2 * sightings->capacity + 64;
		struct sighting *more = reallocarray(sightings->items, capacity, sizeof(*more));

		if (!more)
			return -ENOMEM;
		sightings->items = more;
		sightings->capacity = capacity;
	}
	sightings->items[sightings->count] = *seen;
	sightings->items[sightings->count++].line = builder->at.line;
	return 0;
}

static struct seen_node *node_of(struct seen_node *nodes, const struct seen_end *end)
{
	struct seen_node *node;

	HASH_FIND(hh, nodes, &end->key, sizeof(end->key), node);
	return node;
}

static int note_node(struct seen_node **nodes, const struct sighting *seen, bool is_near)
{
	const struct seen_end *end = is_near ? &seen->near : &seen->far;
	struct seen_node *node = node_of(*nodes, end);

	if (!node) {
		node = calloc(1, sizeof(*node));
		if (!node)
			return -ENOMEM;
		*node = (struct seen_node){ end->key, end->spec, .first = seen };
		HASH_ADD(hh, *nodes, key, sizeof(node->key), node);
		if (!node->hh.tbl) {
			free(node);
			return -ENOMEM;
		}
	}
	node->is_listed |= is_near;
	/* iblinkinfo pads a node's own description, but not its peer's. */
	if (!is_near)
		node->spec.description = end->spec.description;
	/* Where a node's GUID is inferred, a second port tells more than the first. */
	if (end->port > node->highest_port) {
		node->highest_port = end->port;
		node->spec.guid = end->spec.guid;
	}
	return 0;
}

static int add_seen_node(struct builder *builder, struct seen_node *seen)
{
	char id[sizeof("unlisted-0123456789abcdef-4294967295")];
	struct node_spec spec = seen->spec;

	if (!spec.port_count)
		spec.port_count = seen->highest_port;
	/* By its place, so that it has the same id in another day's file. */
	if (!spec.guid) {
		snprintf(id, sizeof(id), "unlisted-%016" PRIx64 "-%u", seen->first->near.port_guid,
			 seen->first->near.port);
		spec.id = span_of(id);
	}
	builder->at.line = seen->first->line;
	return builder_add_node(builder, &spec, &seen->node);
}

static int describe_end(struct builder *builder, struct cable_end end, const struct seen_end *seen)
{
	int error = builder_check_end(builder, end);
	uint16_t lid = (uint16_t)least(seen->lid, UINT16_MAX);
	struct state_port *port;

	if (error)
		return error;
	port = state_end_port(end.node, end.port);
	if (port->guid && seen->port_guid && port->guid != seen->port_guid)
		builder_doubt(builder, DOUBT_GUIDS_DIFFER);
	if (port->lid && lid && port->lid != lid)
		return builder_refuse(builder, "\"%s\" has LID %u here, but LID %u further up",
				      end.node->description, lid, port->lid);
	port->guid = port->guid ?: seen->port_guid;
	port->lid = port->lid ?: lid;
	return 0;
}

static int lay_sighting(struct builder *builder, struct seen_node *nodes,
			const struct sighting *seen)
{
	struct cable_end near = { node_of(nodes, &seen->near)->node, seen->near.port }, far;
	struct state_port *port;
	int error;

	builder->at.line = seen->line;
	error = describe_end(builder, near, &seen->near);
	if (error)
		return error;
	port = &near.node->ports[near.port];
	port->line = seen->line;
	port->has_info = seen->state;
	port->state = seen->state;
	if (!seen->far.port) {
		if (seen->state > MDL_PORT_DOWN && !port->peer) {
			port->silence = -ETIMEDOUT;
			port->rate = seen->rate;
		}
		return 0;
	}
	far = (struct cable_end){ node_of(nodes, &seen->far)->node, seen->far.port };
	error = describe_end(builder, far, &seen->far) ?:
			builder_connect(builder, near, far, seen->rate);
	if (error)
		return error;
	port->silence = far.node->ports[far.port].silence = 0;
	if (seen->is_rate_assumed)
		builder_assume_rate(near);
	return 0;
}

/* The two ends of a link that is up are in one state, but for a moment. */
static void complete_far_end(const struct sightings *sightings, struct builder *builder,
			     struct seen_node *nodes, const struct sighting *seen)
{
	const struct seen_node *peer = node_of(nodes, &seen->far);
	struct state_port *far = &peer->node->ports[seen->far.port];

	builder->at.line = seen->line;
	if (far->has_info || !seen->state)
		return;
	if (sightings->lists_both_ends || (peer->is_listed && !seen->far.spec.port_count))
		builder_doubt(builder, DOUBT_ONE_END);
	far->has_info = true;
	far->state = seen->state;
}

int sightings_build(const struct sightings *sightings, struct builder *builder)
{
	struct seen_node *nodes = NULL;
	int error = 0;

	for_each_sighting(seen, sightings)
		error = error ?: note_node(&nodes, seen, true);
	for_each_sighting(seen, sightings)
		if (seen->far.port)
			error = error ?: note_node(&nodes, seen, false);
	for (struct seen_node *node = nodes; node && !error; node = node->hh.next)
		error = add_seen_node(builder, node);
	for_each_sighting(seen, sightings)
		error = error ?: lay_sighting(builder, nodes, seen);
	for_each_sighting(seen, sightings)
		if (seen->far.port && !error)
			complete_far_end(sightings, builder, nodes, seen);
	FREE_MAP(nodes);
	return error;
}
