#include "analysis/shape.h"

#include <errno.h>
#include <stdlib.h>

enum { MARKS_EACH = 3 };

bool is_aggregation_node(const struct state_node *node)
{
	return node->type == MDL_NODE_ADAPTER && node->device_id == AGGREGATION_DEVICE;
}

static struct node_shape *shape_of(const struct shape *shape, const struct state_node *node)
{
	return &shape->nodes[node->index];
}

static bool is_comparable(const struct state_port *port, bool to_switch)
{
	return port->peer && is_switch(port->peer) == to_switch &&
	       !is_aggregation_node(port->peer) && state_rate_is_known(port);
}

/* The commonest, or the fastest of those. A single cable says nothing. */
static struct rate usual_rate(const struct state_node *node, bool to_switch)
{
	uint8_t counts[RATE_MOST_LANES + 1][MDL_SPEED_XDR + 1] = { 0 };
	unsigned most = 0, total = 0;
	struct rate best = { 0 };

	for (unsigned number = 1; number <= node->port_count; number++) {
		struct rate rate = node->ports[number].rate;
		unsigned count;

		if (!is_comparable(&node->ports[number], to_switch))
			continue;
		total++;
		count = ++counts[rate.lanes][rate.speed];
		if (count > most || (count == most && rate_compare(rate, best) > 0)) {
			most = count;
			best = rate;
		}
	}
	return total > 1 ? best : (struct rate){ 0 };
}

bool shape_is_slow(const struct shape *shape, const struct state_node *node, unsigned number,
		   struct rate *usual)
{
	const struct state_port *port = &node->ports[number];
	struct rate near, far;

	if (!port->peer || !state_rate_is_known(port) || is_aggregation_node(node) ||
	    is_aggregation_node(port->peer))
		return false;
	near = shape_of(shape, node)->usual[is_switch(port->peer)];
	far = shape_of(shape, port->peer)->usual[is_switch(node)];
	*usual = !far.lanes || (near.lanes && rate_compare(near, far) < 0) ? near : far;
	return usual->lanes && rate_compare(port->rate, *usual) < 0;
}

static void survey_switch(struct shape *shape, const struct state_node *node)
{
	struct node_shape *own = shape_of(shape, node);

	for (unsigned number = 1; number <= node->port_count; number++) {
		const struct state_node *peer = node->ports[number].peer;

		if (peer && !is_switch(peer) && !is_aggregation_node(peer))
			own->hosts++;
	}
	own->usual[false] = usual_rate(node, false);
	own->usual[true] = usual_rate(node, true);
}

/* A packet cannot pass through an adapter, so one with two ports joins no planes. */
static void find_planes(struct shape *shape, const struct state_node **queue)
{
	const struct topology *topology = shape->topology;

	for (uint32_t i = 0; i < topology->state.node_count; i++) {
		size_t count = 0;

		if (!is_switch(topology->state.nodes[i]) || shape->nodes[i].plane)
			continue;
		queue[count++] = topology->state.nodes[i];
		shape->nodes[i].plane = ++shape->planes;
		for (size_t at = 0; at < count; at++) {
			for (unsigned number = 1; number <= queue[at]->port_count; number++) {
				const struct state_node *peer = queue[at]->ports[number].peer;

				if (!is_switch(peer) || shape_of(shape, peer)->plane)
					continue;
				shape_of(shape, peer)->plane = shape->planes;
				queue[count++] = peer;
			}
		}
	}
}

/* Two adapters that are cabled back to back are a subnet too. */
static void count_direct_cables(struct shape *shape)
{
	for (uint32_t i = 0; i < shape->topology->state.node_count; i++) {
		const struct state_node *node = shape->topology->state.nodes[i];

		for (unsigned number = 1; !is_switch(node) && number <= node->port_count; number++)
			shape->planes += state_cable_starts(node, number) &&
					 !is_switch(node->ports[number].peer);
	}
}

/* Gives @mark, which must be new, to the switches next to @node. Returns how many they are. */
static unsigned mark_neighbours(const struct state_node *node, uint32_t *marks, uint32_t mark)
{
	unsigned count = 0;

	for (unsigned number = 1; number <= node->port_count; number++) {
		const struct state_node *peer = node->ports[number].peer;

		if (is_switch(peer) && peer != node && marks[peer->index] != mark) {
			marks[peer->index] = mark;
			count++;
		}
	}
	return count;
}

/* Managers and storage often hang off a spine or a core, which makes no leaf of that. */
static bool is_plainly_leaf(const struct shape *shape, const struct state_node *node,
			    uint32_t *marks)
{
	unsigned neighbours = mark_neighbours(node, marks, MARKS_EACH * node->index + 1);
	unsigned hosts = shape_of(shape, node)->hosts;

	for (unsigned number = 1; neighbours > 1 && number <= node->port_count; number++) {
		const struct state_node *peer = node->ports[number].peer;

		if (peer && shape_of(shape, peer)->hosts > 4 * hosts)
			return false;
	}
	return hosts && 4 * hosts >= neighbours;
}

/* Gives every switch that the leaves reach its tier. */
static void climb(struct shape *shape, const struct state_node **queue)
{
	size_t count = 0;

	for (uint32_t i = 0; i < shape->topology->state.node_count; i++) {
		if (shape->nodes[i].tier == 1)
			queue[count++] = shape->topology->state.nodes[i];
		else
			shape->nodes[i].tier = 0;
	}
	for (size_t at = 0; at < count; at++) {
		shape->tiers = shape_of(shape, queue[at])->tier;
		for (unsigned number = 1; number <= queue[at]->port_count; number++) {
			const struct state_node *peer = queue[at]->ports[number].peer;

			if (is_switch(peer) && !shape_of(shape, peer)->tier) {
				shape_of(shape, peer)->tier = shape->tiers + 1;
				queue[count++] = peer;
			}
		}
	}
}

static const struct state_node *first_in_tier(const struct shape *shape,
					      const struct state_node *node, uint32_t tier)
{
	for (unsigned number = 1; node && number <= node->port_count; number++) {
		const struct state_node *peer = node->ports[number].peer;

		if (is_switch(peer) && shape_of(shape, peer)->tier == tier)
			return peer;
	}
	return NULL;
}

/*
 * A leaf with few hosts or none lies two hops from the others, as a core does. But it shares most
 * of its spines with one of them, where a core's are in different pods. Further out, it is a dead
 * end.
 */
static bool is_idle_leaf(const struct shape *shape, const struct state_node *node, uint32_t *marks)
{
	const struct state_node *leaf = first_in_tier(shape, first_in_tier(shape, node, 2), 1);
	uint32_t unshared = MARKS_EACH * node->index + 2, shared = unshared + 1;
	unsigned neighbours = mark_neighbours(node, marks, unshared), common = 0;

	if (shape_of(shape, node)->tier > 3)
		return neighbours == 1;
	for (unsigned number = 1; leaf && number <= leaf->port_count; number++) {
		const struct state_node *peer = leaf->ports[number].peer;

		if (peer && marks[peer->index] == unshared) {
			marks[peer->index] = shared;
			common++;
		}
	}
	return 2 * common > neighbours && common > 1;
}

static void find_tiers(struct shape *shape, const struct state_node **queue, uint32_t *marks)
{
	const struct topology *topology = shape->topology;
	size_t idle = 0;

	for (uint32_t i = 0; i < topology->state.node_count; i++)
		shape->nodes[i].tier = is_plainly_leaf(shape, topology->state.nodes[i], marks);
	climb(shape, queue);
	/* In a plane with no plain leaf, those with a host will do. */
	for (uint32_t i = 0; i < topology->state.node_count; i++)
		if (shape->nodes[i].tier ?
			    shape->nodes[i].tier >= 3 &&
				    is_idle_leaf(shape, topology->state.nodes[i], marks) :
			    shape->nodes[i].hosts)
			queue[idle++] = topology->state.nodes[i];
	while (idle--)
		shape_of(shape, queue[idle])->tier = 1;
	climb(shape, queue);
	for (uint32_t i = 0; i < topology->state.node_count; i++) {
		if (is_switch(topology->state.nodes[i]) && !shape->nodes[i].tier) {
			shape->nodes[i].tier = 1;
			shape->tiers += !shape->tiers;
		}
	}
}

int shape_find(struct shape *shape, const struct topology *topology)
{
	const struct state_node **queue =
		calloc(topology->state.node_count, sizeof(struct state_node *));
	uint32_t *marks = calloc(topology->state.node_count, sizeof(*marks));

	*shape = (struct shape){ .topology = topology };
	shape->nodes = calloc(topology->state.node_count, sizeof(*shape->nodes));
	if (queue && marks && shape->nodes) {
		for (uint32_t i = 0; i < topology->state.node_count; i++)
			if (is_switch(topology->state.nodes[i]))
				survey_switch(shape, topology->state.nodes[i]);
		find_planes(shape, queue);
		count_direct_cables(shape);
		find_tiers(shape, queue, marks);
	} else {
		free(shape->nodes);
		shape->nodes = NULL;
	}
	free(queue);
	free(marks);
	return shape->nodes ? 0 : -ENOMEM;
}

void shape_release(struct shape *shape)
{
	free(shape->nodes);
}
