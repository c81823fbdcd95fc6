#include "analysis/diff.h"

#include <errno.h>
#include <stdlib.h>

#include "analysis/shape.h"
#include "topology/index.h"

struct search {
	struct diff *diff;
	bool *is_settled[SIDES]; /* for each port: its cable has its counterpart */
	int error;
};

/* Finds the found cable that a planned one may have become, by the end that stands for @near. */
typedef struct cable_end rule(const struct search *search, struct cable_end near);

static struct cable_end far_end(struct cable_end end)
{
	const struct state_port *port = &end.node->ports[end.port];

	return (struct cable_end){ port->peer, port->peer_port };
}

static bool *settled(const struct search *search, enum side side, struct cable_end end)
{
	return &search->is_settled[side][node_entry(end.node)->first_port + end.port - 1];
}

static bool is_open(const struct search *search, enum side side, struct cable_end end)
{
	return end.node && end.port <= end.node->port_count && end.node->ports[end.port].peer &&
	       !*settled(search, side, end);
}

static struct cable_end partner(const struct search *search, struct cable_end planned)
{
	const struct cable_end *end = diff_port_partner(search->diff, planned);

	if (end->node)
		return *end;
	return (struct cable_end){ search->diff->partners[PLANNED][planned.node->index],
				   planned.port };
}

static void note(struct search *search, enum change change, struct cable_end planned,
		 struct cable_end found)
{
	struct diff *diff = search->diff;

	if (diff->count == diff->capacity) {
		size_t capacity = diff->capacity ? 2 * diff->capacity : 64;
		struct difference *more = reallocarray(diff->differences, capacity, sizeof(*more));

		if (!more) {
			search->error = -ENOMEM;
			return;
		}
		diff->differences = more;
		diff->capacity = capacity;
	}
	diff->differences[diff->count++] = (struct difference){ change, { planned, found } };
}

static struct cable_end same_port(const struct search *search, struct cable_end near)
{
	struct cable_end found = partner(search, near);

	return is_open(search, FOUND, found) ? found : (struct cable_end){ 0 };
}

static struct cable_end same_port_and_peer(const struct search *search, struct cable_end near)
{
	struct cable_end found = same_port(search, near);

	return found.node && far_end(found).node == partner(search, far_end(near)).node ?
		       found :
		       (struct cable_end){ 0 };
}

static struct cable_end same_ends(const struct search *search, struct cable_end near)
{
	struct cable_end found = same_port_and_peer(search, near);

	return found.node && far_end(found).port == partner(search, far_end(near)).port ?
		       found :
		       (struct cable_end){ 0 };
}

/* When two hosts have changed places, each has moved; the switch's ports have not. */
static struct cable_end same_host_port(const struct search *search, struct cable_end near)
{
	struct cable_end found = same_port(search, near);

	return is_switch(found.node) ? (struct cable_end){ 0 } : found;
}

static struct cable_end same_trunk_port(const struct search *search, struct cable_end near)
{
	struct cable_end found = same_port(search, near);

	return found.node && is_switch(far_end(near).node) && is_switch(far_end(found).node) ?
		       found :
		       (struct cable_end){ 0 };
}

/* A host that uses another of its ports counts too, wherever that leads. */
static struct cable_end same_nodes(const struct search *search, struct cable_end near)
{
	const struct state_node *peer = partner(search, far_end(near)).node;
	struct cable_end found = partner(search, near);

	for (found.port = 1; found.node && found.port <= found.node->port_count; found.port++)
		if (is_open(search, FOUND, found) &&
		    (far_end(found).node == peer || !is_switch(found.node)))
			return found;
	return (struct cable_end){ 0 };
}

static void compare_rates(struct search *search, struct cable_end planned, struct cable_end found)
{
	const struct state_port *was = &planned.node->ports[planned.port];
	const struct state_port *is = &found.node->ports[found.port];
	int order = rate_compare(is->rate, was->rate);

	if (order && state_rate_is_known(was) && state_rate_is_known(is))
		note(search, order < 0 ? CHANGE_DEGRADED : CHANGE_UPGRADED, planned, found);
}

static void pair_cables(struct search *search, rule *find)
{
	const struct topology *plan = search->diff->topologies[PLANNED];

	for (uint32_t i = 0; i < plan->state.node_count; i++) {
		struct cable_end near = { plan->state.nodes[i], 1 }, found;

		for (; near.port <= near.node->port_count; near.port++) {
			if (!is_open(search, PLANNED, near) || !(found = find(search, near)).node)
				continue;
			*settled(search, PLANNED, near) = true;
			*settled(search, PLANNED, far_end(near)) = true;
			*settled(search, FOUND, found) = true;
			*settled(search, FOUND, far_end(found)) = true;
			if (find != same_ends)
				note(search, CHANGE_MOVED, near, found);
			compare_rates(search, near, found);
		}
	}
}

static void note_one_side(struct search *search, enum side side, enum change change,
			  struct cable_end end)
{
	const struct cable_end none = { 0 };

	note(search, change, side == PLANNED ? end : none, side == FOUND ? end : none);
}

static void note_unpaired(struct search *search, enum side side, enum change of_node,
			  enum change of_cable)
{
	const struct topology *topology = search->diff->topologies[side];
	unsigned omitted =
		diff_omitted_insides(search->diff->topologies[side == PLANNED ? FOUND : PLANNED]);

	for (uint32_t i = 0; i < topology->state.node_count; i++) {
		struct cable_end end = { topology->state.nodes[i], 0 };

		if (!search->diff->partners[side][i] && !diff_is_inside(end, omitted))
			note_one_side(search, side, of_node, end);
		for (end.port = 1; end.port <= end.node->port_count; end.port++)
			if (state_cable_starts(end.node, end.port) && is_open(search, side, end) &&
			    !diff_is_inside(end, omitted))
				note_one_side(search, side, of_cable, end);
	}
}

static bool is_silent_on_other_side(const struct diff *diff, enum side side, struct cable_end end)
{
	const struct state_node *other = end.node ? diff->partners[side][end.node->index] : NULL;

	return other && end.port <= other->port_count && state_is_silent(other, end.port);
}

/* A silent link hides the node at its end, and all that only such switches lead to. */
static int find_hidden(struct diff *diff, enum side side)
{
	const struct state *state = &diff->topologies[side]->state;
	uint32_t *pending = calloc(state->node_count, sizeof(*pending)), count = 0;
	bool *is_hidden = diff->is_hidden[side] = calloc(state->node_count, sizeof(bool));

	if (!pending || !is_hidden) {
		free(pending);
		return -ENOMEM;
	}
	for (uint32_t i = 0; i < state->node_count; i++) {
		struct cable_end end = { state->nodes[i], 1 };

		for (; !diff->partners[side][i] && end.port <= end.node->port_count; end.port++)
			is_hidden[i] |= is_silent_on_other_side(diff, side, far_end(end));
		if (is_hidden[i])
			pending[count++] = i;
	}
	while (count) {
		const struct state_node *node = state->nodes[pending[--count]];

		for (unsigned number = 1; is_switch(node) && number <= node->port_count; number++) {
			const struct state_node *peer = node->ports[number].peer;

			if (!peer || diff->partners[side][peer->index] || is_hidden[peer->index])
				continue;
			is_hidden[peer->index] = true;
			pending[count++] = peer->index;
		}
	}
	free(pending);
	return 0;
}

int diff_find(struct diff *diff, const struct topology *plan, const struct topology *found)
{
	/* From the surest to the least. */
	static rule *const rules[] = { same_ends, same_host_port, same_port_and_peer,
				       same_trunk_port, same_nodes };
	struct search search = { .diff = diff };

	*diff = (struct diff){ .topologies = { plan, found } };
	for (enum side side = 0; side < SIDES; side++) {
		const struct topology *topology = diff->topologies[side];

		diff->partners[side] =
			calloc(topology->state.node_count, sizeof(struct state_node *));
		search.is_settled[side] = calloc(topology->index->port_count, sizeof(bool));
		if (!diff->partners[side] || !search.is_settled[side])
			search.error = -ENOMEM;
	}
	diff->port_partners = calloc(plan->index->port_count, sizeof(*diff->port_partners));
	if (!search.error)
		search.error = diff->port_partners ? diff_match_nodes(diff) : -ENOMEM;
	for (enum side side = 0; side < SIDES && !search.error; side++)
		search.error = find_hidden(diff, side);
	if (!search.error) {
		for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
			pair_cables(&search, rules[i]);
		note_unpaired(&search, PLANNED, CHANGE_MISSING_NODE, CHANGE_MISSING);
		note_unpaired(&search, FOUND, CHANGE_NEW_NODE, CHANGE_NEW);
	}
	free(search.is_settled[PLANNED]);
	free(search.is_settled[FOUND]);
	return search.error;
}

bool diff_is_hidden(const struct diff *diff, enum side side, struct cable_end end)
{
	struct cable_end far = far_end(end);

	return is_silent_on_other_side(diff, side, end) ||
	       is_silent_on_other_side(diff, side, far) ||
	       (diff->is_hidden[side][end.node->index] && diff->is_hidden[side][far.node->index]);
}

void diff_release(struct diff *diff)
{
	for (enum side side = 0; side < SIDES; side++) {
		free(diff->partners[side]);
		free(diff->is_hidden[side]);
	}
	free(diff->port_partners);
	free(diff->differences);
}
