/* Compares two sets of tables. Their LIDs may differ, so ports are matched by their nodes. */
#include <stdlib.h>

#include "analysis/crowd.h"
#include "base/util.h"

struct counterpart {
	const struct endpoint *other; /* the same port on the other side, or NULL */
	bool is_hidden;		      /* if that is NULL: it may be there all the same */
};

struct comparison {
	struct moves *moves;
	const struct diff *diff;
	struct tracer *tracers[SIDES];
	struct counterpart *counterparts[SIDES]; /* for each endpoint */
};

static const struct state_node *former_node(const struct comparison *comparison,
					    const struct state_node *node)
{
	return comparison->diff->partners[FOUND][node->index];
}

static int by_port(const void *a, const void *b)
{
	return port_order(*(const struct port_of *)a, ((const struct endpoint *)b)->at);
}

static struct counterpart *counterpart_of(const struct comparison *comparison, enum side side,
					  const struct endpoint *endpoint)
{
	return &comparison->counterparts[side][endpoint - comparison->tracers[side]->endpoints];
}

static void match_endpoints(const struct comparison *comparison, enum side side)
{
	const struct tracer *others = comparison->tracers[side == PLANNED ? FOUND : PLANNED];
	const struct diff *diff = comparison->diff;

	for_each_endpoint(endpoint, comparison->tracers[side]) {
		struct counterpart *counterpart = counterpart_of(comparison, side, endpoint);
		struct state_node *node =
			diff->topologies[side]->state.nodes[endpoint->at.node->index];
		const struct port_of key = { diff->partners[side][node->index], endpoint->at.port };

		if (key.node)
			counterpart->other =
				bsearch(&key, others->endpoints, others->endpoint_count,
					sizeof(*endpoint), by_port);
		if (counterpart->other)
			continue;
		counterpart->is_hidden =
			(key.node && key.node->failure) ||
			diff_is_hidden(diff, side, (struct cable_end){ node, key.port });
		comparison->moves->alone[side][node->index] |= !counterpart->is_hidden;
	}
}

/* The switch as it was, if the last trace of the former tables came by it. */
static const struct waypoint *former_waypoint(const struct comparison *comparison,
					      const struct waypoint *at)
{
	const struct tracer *before = comparison->tracers[PLANNED];
	const struct state_node *node = former_node(comparison, at->node);
	const struct waypoint *former =
		node ? &before->waypoints[before->waypoint_of[node->index]] : NULL;

	return former && former->trace == before->traces ? former : NULL;
}

static void mark_moved(const struct comparison *comparison)
{
	const struct tracer *now = comparison->tracers[FOUND];

	for (uint32_t i = 0; i < now->reached_count; i++) {
		struct waypoint *at = &now->waypoints[now->reached[i]];
		const struct waypoint *former = former_waypoint(comparison, at);
		const struct state_node *peer = at->node->ports[at->out].peer;

		at->is_marked =
			!former || former->out != at->out || !peer ||
			former->node->ports[at->out].peer != former_node(comparison, peer) ||
			(at->next != NO_WAYPOINT && now->waypoints[at->next].is_marked);
	}
}

static void compare_traces(const struct comparison *comparison)
{
	const struct tracer *now = comparison->tracers[FOUND],
			    *before = comparison->tracers[PLANNED];
	struct moves *moves = comparison->moves;

	mark_moved(comparison);
	for_each_endpoint(from, now) {
		const struct endpoint *former = counterpart_of(comparison, FOUND, from)->other;
		const struct waypoint *is = tracer_start(now, from);
		const struct waypoint *was = former ? tracer_start(before, former) : NULL;

		if (!is || !was)
			continue;
		if (is->fate == FATE_UNKNOWN || was->fate == FATE_UNKNOWN) {
			moves->unknown++;
			continue;
		}
		moves->pairs++;
		moves->common++;
		if (is->fate != FATE_ARRIVES && was->fate == FATE_ARRIVES)
			crowd_add(&moves->lost, former, before->destination);
		else if (is->fate == FATE_ARRIVES && was->fate != FATE_ARRIVES)
			crowd_add(&moves->gained, from, now->destination);
		else if (is->fate == FATE_ARRIVES &&
			 (is->is_marked || was->node != former_node(comparison, is->node)))
			crowd_add(&moves->moved, from, now->destination);
	}
}

static void compare_common(const struct comparison *comparison)
{
	struct tracer *now = comparison->tracers[FOUND];

	for_each_destination(to, lid, now) {
		const struct endpoint *former = counterpart_of(comparison, FOUND, to)->other;

		if (!former || lid - to->lid >= former->lid_count)
			continue;
		tracer_follow(now, to, lid);
		tracer_follow(comparison->tracers[PLANNED], former,
			      (uint16_t)(former->lid + lid - to->lid));
		compare_traces(comparison);
	}
}

static bool has_own_endpoints(const struct comparison *comparison, enum side side)
{
	for_each_endpoint(endpoint, comparison->tracers[side])
		if (!counterpart_of(comparison, side, endpoint)->other)
			return true;
	return false;
}

/* A port that has gone has lost all its routes, and so have all others theirs to it. */
static void count_one_sided(const struct comparison *comparison, enum side side,
			    struct crowd *crowd)
{
	struct tracer *tracer = comparison->tracers[side];
	struct moves *moves = comparison->moves;

	if (!has_own_endpoints(comparison, side))
		return;
	for_each_destination(to, lid, tracer) {
		const struct counterpart *target = counterpart_of(comparison, side, to);

		tracer_follow(tracer, to, lid);
		for_each_endpoint(from, tracer) {
			const struct counterpart *source = counterpart_of(comparison, side, from);
			const struct waypoint *start = tracer_start(tracer, from);

			if (!start || (source->other && target->other))
				continue;
			if (source->is_hidden || target->is_hidden || start->fate == FATE_UNKNOWN) {
				moves->unknown++;
				continue;
			}
			moves->pairs++;
			if (start->fate == FATE_ARRIVES)
				crowd_add(crowd, from, to);
		}
	}
}

static bool prepare_side(struct comparison *comparison, enum side side)
{
	comparison->counterparts[side] =
		calloc(comparison->tracers[side]->endpoint_count + 1, sizeof(struct counterpart));
	comparison->moves->alone[side] =
		calloc(comparison->diff->topologies[side]->state.node_count, sizeof(bool));
	if (!comparison->counterparts[side] || !comparison->moves->alone[side])
		return false;
	match_endpoints(comparison, side);
	return true;
}

bool moves_find(struct moves *moves, struct tracer *tracer, const struct diff *diff)
{
	const struct state *was = &diff->topologies[PLANNED]->state;
	const struct state *is = &diff->topologies[FOUND]->state;
	struct tracer before;
	struct comparison comparison = { moves, diff,
					 .tracers = { [PLANNED] = &before, [FOUND] = tracer } };
	bool is_ready;

	*moves = (struct moves){ 0 };
	is_ready = tracer_init(&before, was) && prepare_side(&comparison, PLANNED) &&
		   prepare_side(&comparison, FOUND) && crowd_init(&moves->moved, is) &&
		   crowd_init(&moves->lost, was) && crowd_init(&moves->gained, is);
	if (is_ready) {
		compare_common(&comparison);
		count_one_sided(&comparison, PLANNED, &moves->lost);
		count_one_sided(&comparison, FOUND, &moves->gained);
	}
	tracer_release(&before);
	free(comparison.counterparts[PLANNED]);
	free(comparison.counterparts[FOUND]);
	return is_ready;
}

void moves_release(struct moves *moves)
{
	crowd_release(&moves->moved);
	crowd_release(&moves->lost);
	crowd_release(&moves->gained);
	free(moves->alone[PLANNED]);
	free(moves->alone[FOUND]);
}
