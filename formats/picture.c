#include "formats/picture.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "topology/index.h"

/* What fits a page and stays legible. */
enum { MOST_HOSTS = 32, MOST_TIERS = 8, MOST_IN_TIER = 48, MOST_IN_MESH = 128 };

#define NO_BOX UINT32_MAX

struct folding {
	struct picture *picture;
	const struct topology *topology;
	const struct node_shape *shapes;
	uint32_t *box_of; /* by node */
	uint32_t *marks;  /* by node: the last tier whose pod it was found in */
	const struct state_node **queue;
	const struct state_node **sorted; /* by description, which is how boxes are numbered */

	/* With a plan. */
	uint32_t *planned_box_of; /* by node of the plan */
	uint8_t *cable_marks;	  /* by port */
	bool *is_changed;	  /* by node: it is new, or one of its cables differs */
	bool shows_changed_hosts; /* they are few enough to get a box each */
};

/* 0 for a host. Without tiers, all switches count as the first. */
static uint32_t tier_of(const struct folding *folding, const struct state_node *node)
{
	uint32_t tier = folding->shapes[node->index].tier;

	return folding->picture->has_tiers ? tier : tier > 0;
}

static void add_member(struct box *box, const struct state_node *node)
{
	if (!box->members++ || strverscmp(node->description, box->first->description) < 0)
		box->first = node;
	if (!box->last || strverscmp(node->description, box->last->description) > 0)
		box->last = node;
}

static void join(struct folding *folding, uint32_t number, const struct state_node *node)
{
	struct box *box = &folding->picture->boxes[number];
	const struct diff *diff = folding->picture->diff;

	add_member(box, node);
	box->topology = folding->topology;
	box->changes[CHANGE_NEW_NODE] += diff && !diff->partners[FOUND][node->index];
	box->tier = tier_of(folding, node);
	folding->box_of[node->index] = number;
}

/*
 * A pod is what hangs together in a tier and the one below it; for leaves, the one above. Its
 * switches in the tier of @start share a box.
 */
static void fold_pod(struct folding *folding, const struct state_node *start)
{
	uint32_t tier = folding->shapes[start->index].tier, other = tier == 1 ? 2 : tier - 1;
	uint32_t box = folding->picture->box_count++;
	size_t count = 0;

	folding->queue[count++] = start;
	folding->marks[start->index] = tier;
	for (size_t at = 0; at < count; at++) {
		const struct state_node *node = folding->queue[at];
		uint32_t own = folding->shapes[node->index].tier;

		if (own == tier)
			join(folding, box, node);
		for (unsigned number = 1; number <= node->port_count; number++) {
			const struct state_node *peer = node->ports[number].peer;

			if (!is_switch(peer) || folding->marks[peer->index] == tier ||
			    folding->shapes[peer->index].tier != (own == tier ? other : tier))
				continue;
			folding->marks[peer->index] = tier;
			folding->queue[count++] = peer;
		}
	}
}

/* In a mesh, what hangs together most is a switch's neighbours that are each other's too. */
static void fold_clique(struct folding *folding, const struct state_node *start)
{
	uint32_t box = folding->picture->box_count++;

	join(folding, box, start);
	for (unsigned number = 1; number <= start->port_count; number++) {
		const struct state_node *peer = start->ports[number].peer;
		uint32_t known = 0;

		if (!is_switch(peer) || folding->box_of[peer->index] != NO_BOX)
			continue;
		for (unsigned port = 1; port <= peer->port_count; port++)
			known += peer->ports[port].peer &&
				 folding->box_of[peer->ports[port].peer->index] == box;
		if (known >= folding->picture->boxes[box].members)
			join(folding, box, peer);
	}
}

static void place_tier(struct folding *folding, uint32_t tier)
{
	const struct topology *topology = folding->topology;
	bool has_tiers = folding->picture->has_tiers;
	uint32_t count = 0;

	for (uint32_t i = 0; i < topology->state.node_count; i++)
		count += tier_of(folding, topology->state.nodes[i]) == tier;
	for (uint32_t i = 0; i < topology->state.node_count; i++) {
		const struct state_node *node = folding->sorted[i];

		if (tier_of(folding, node) != tier || folding->box_of[node->index] != NO_BOX)
			continue;
		if (count <= (has_tiers ? MOST_IN_TIER : MOST_IN_MESH))
			join(folding, folding->picture->box_count++, node);
		else if (has_tiers)
			fold_pod(folding, node);
		else
			fold_clique(folding, node);
	}
}

static bool has_switch(const struct state_node *node)
{
	for (unsigned number = 1; number <= node->port_count; number++)
		if (is_switch(node->ports[number].peer))
			return true;
	return false;
}

static int by_description(const void *first, const void *second)
{
	const struct state_node *a = *(const struct state_node *const *)first;
	const struct state_node *b = *(const struct state_node *const *)second;
	int order = strverscmp(a->description, b->description);

	return order ? order : (a->index > b->index) - (a->index < b->index);
}

static void place_hosts(struct folding *folding)
{
	const struct topology *topology = folding->topology;
	uint32_t hosts = 0, strays = 0, box = NO_BOX;

	for (uint32_t i = 0; i < topology->state.node_count; i++) {
		const struct state_node *node = topology->state.nodes[i];

		hosts += !is_switch(node) && !is_aggregation_node(node);
		strays += !is_switch(node) && !has_switch(node);
	}
	for (uint32_t i = 0; i < topology->state.node_count; i++) {
		const struct state_node *node = folding->sorted[i];
		bool stands_out = folding->shows_changed_hosts && folding->is_changed[node->index];
		bool is_folded =
			has_switch(node) && (hosts > MOST_HOSTS || is_aggregation_node(node));

		if (tier_of(folding, node) || (is_folded && !stands_out))
			continue;
		if (stands_out) {
			join(folding, folding->picture->box_count++, node);
			continue;
		}
		if (box == NO_BOX || strays <= MOST_HOSTS || hosts <= MOST_HOSTS)
			box = folding->picture->box_count++;
		join(folding, box, node);
	}
}

static void place_nodes(struct folding *folding)
{
	const struct topology *topology = folding->topology;
	struct picture *picture = folding->picture;

	memcpy(folding->sorted, topology->state.nodes, topology->state.node_count * sizeof(void *));
	qsort(folding->sorted, topology->state.node_count, sizeof(void *), by_description);
	memset(folding->box_of, 0xff, topology->state.node_count * sizeof(*folding->box_of));
	picture->has_tiers = picture->shape.tiers > 1 && picture->shape.tiers <= MOST_TIERS;
	for (uint32_t tier = 1; tier <= (picture->has_tiers ? picture->shape.tiers : 1); tier++)
		place_tier(folding, tier);
	place_hosts(folding);
}

static uint8_t *marks_of(const struct folding *folding, const struct state_node *node,
			 unsigned number)
{
	return &folding->cable_marks[node_entry(node)->first_port + number - 1];
}

/* Returns the box that has to tell of the cable because it gets no line, or NULL. */
static struct box *add_line(struct picture *picture, uint32_t near, uint32_t far, struct rate rate,
			    uint32_t marks)
{
	struct box *boxes = picture->boxes;
	bool is_upward;

	if (near == NO_BOX && far == NO_BOX)
		return NULL;
	if (near == NO_BOX || far == NO_BOX || near == far) {
		struct box *box = &boxes[near == NO_BOX ? far : near];

		for (enum change change = 0; change < CHANGE_KINDS; change++)
			box->changes[change] += marks >> change & 1;
		return box;
	}
	is_upward = boxes[near].tier != boxes[far].tier ? boxes[near].tier < boxes[far].tier :
							  near > far;
	picture->lines[picture->line_count++] =
		(struct line){ is_upward ? far : near, is_upward ? near : far, rate, 1, marks };
	return NULL;
}

static void add_cable(struct folding *folding, const struct state_node *node, unsigned number)
{
	struct picture *picture = folding->picture;
	const struct state_port *port = &node->ports[number];
	uint32_t near = folding->box_of[node->index], far = folding->box_of[port->peer->index];
	uint32_t marks = picture->diff ? *marks_of(folding, node, number) : 0;
	bool is_inside = is_aggregation_node(node) || is_aggregation_node(port->peer);
	struct rate usual;
	/* Against a plan, colour means a difference, and a link may be slow by design. */
	bool is_slow = !picture->diff && shape_is_slow(&picture->shape, node, number, &usual);
	bool shows_rate = is_slow || marks & (1U << CHANGE_DEGRADED | 1U << CHANGE_UPGRADED);
	struct box *box;

	if (is_inside && !marks)
		return;
	box = add_line(picture, near, far, shows_rate ? port->rate : (struct rate){ 0 }, marks);
	if (box && !is_inside) {
		box->inner_links += near == far;
		box->hosts += near != far;
		box->slow_links += is_slow;
	}
}

static void mark_end(struct folding *folding, const struct state_node *node, unsigned number,
		     enum change change)
{
	if (node)
		folding->is_changed[node->index] = true;
	if (node && number)
		*marks_of(folding, node, number) |= (uint8_t)(1U << change);
}

static void mark_changes(struct folding *folding, const struct diff *diff)
{
	struct state_node *const *partners = diff->partners[PLANNED];
	size_t hosts = 0;

	for (size_t i = 0; i < diff->count; i++) {
		enum change change = diff->differences[i].change;
		struct cable_end end =
			diff->differences[i]
				.ends[change == CHANGE_MISSING || change == CHANGE_MISSING_NODE ?
					      PLANNED :
					      FOUND];
		const struct state_port *port = &end.node->ports[end.port];

		if (change == CHANGE_MISSING_NODE) {
			hosts += !is_switch(end.node);
		} else if (change == CHANGE_MISSING) {
			mark_end(folding, partners[end.node->index], 0, change);
			mark_end(folding, partners[port->peer->index], 0, change);
		} else {
			mark_end(folding, end.node, end.port, change);
			mark_end(folding, port->peer, port->peer_port, change);
		}
	}
	for (uint32_t i = 0; i < folding->topology->state.node_count; i++)
		hosts += folding->is_changed[i] && !is_switch(folding->topology->state.nodes[i]);
	folding->shows_changed_hosts = hosts <= MOST_HOSTS;
}

/*
 * Too many missing switches share a box for each tier. Too many hosts are told of by their cables.
 */
static void place_missing(struct folding *folding, const struct shape *planned)
{
	struct picture *picture = folding->picture;
	struct state_node *const *partners = picture->diff->partners[PLANNED];
	const struct state *plan = &planned->topology->state;
	uint32_t shared[MOST_TIERS + 1], switches = 0;

	memset(shared, 0xff, sizeof(shared));
	for (uint32_t i = 0; i < plan->node_count; i++)
		switches += !partners[i] && state_is_switch(plan->nodes[i]);
	for (uint32_t i = 0; i < plan->node_count; i++) {
		uint32_t tier = (uint32_t)least(planned->nodes[i].tier,
						picture->has_tiers ? MOST_TIERS : 1);
		struct box *box;

		folding->planned_box_of[i] =
			partners[i] ? folding->box_of[partners[i]->index] : NO_BOX;
		if (partners[i] || (!tier && !folding->shows_changed_hosts))
			continue;
		if (shared[tier] == NO_BOX || !tier || switches <= MOST_IN_TIER)
			shared[tier] = picture->box_count++;
		folding->planned_box_of[i] = shared[tier];
		box = &picture->boxes[shared[tier]];
		add_member(box, plan->nodes[i]);
		box->topology = planned->topology;
		box->tier = tier;
		box->changes[CHANGE_MISSING_NODE]++;
	}
}

static void add_planned_cable(struct folding *folding, const struct difference *difference)
{
	struct cable_end was = difference->ends[PLANNED], is = difference->ends[FOUND];
	uint32_t near = folding->planned_box_of[was.node->index];
	uint32_t far = folding->planned_box_of[was.node->ports[was.port].peer->index];

	if (difference->change == CHANGE_MISSING)
		add_line(folding->picture, near, far, (struct rate){ 0 }, 1U << CHANGE_MISSING);
	else if (far != folding->box_of[is.node->ports[is.port].peer->index])
		add_line(folding->picture, near, far, (struct rate){ 0 }, 1U << MARK_FORMER);
}

static int add_plan(struct folding *folding, const struct diff *diff)
{
	struct shape planned;
	int error = shape_find(&planned, diff->topologies[PLANNED]);

	if (!error)
		place_missing(folding, &planned);
	for (size_t i = 0; !error && i < diff->count; i++)
		if (diff->differences[i].change == CHANGE_MISSING ||
		    diff->differences[i].change == CHANGE_MOVED)
			add_planned_cable(folding, &diff->differences[i]);
	shape_release(&planned);
	return error;
}

static int compare_lines(const void *first, const void *second)
{
	const struct line *a = first, *b = second;

	if (a->upper != b->upper)
		return a->upper < b->upper ? -1 : 1;
	if (a->lower != b->lower)
		return a->lower < b->lower ? -1 : 1;
	if (a->marks != b->marks)
		return a->marks < b->marks ? -1 : 1;
	return rate_compare(a->rate, b->rate);
}

static void merge_lines(struct picture *picture)
{
	uint32_t count = 0;

	qsort(picture->lines, picture->line_count, sizeof(*picture->lines), compare_lines);
	for (uint32_t i = 0; i < picture->line_count; i++) {
		if (count && !compare_lines(&picture->lines[count - 1], &picture->lines[i]))
			picture->lines[count - 1].count++;
		else
			picture->lines[count++] = picture->lines[i];
	}
	picture->line_count = count;
}

static int fill(struct folding *folding)
{
	struct picture *picture = folding->picture;
	int error = shape_find(&picture->shape, folding->topology);

	if (error)
		return error;
	folding->shapes = picture->shape.nodes;
	if (picture->diff)
		mark_changes(folding, picture->diff);
	place_nodes(folding);
	for_each_cable(&folding->topology->state, node, number)
		add_cable(folding, node, number);
	if (picture->diff)
		error = add_plan(folding, picture->diff);
	merge_lines(picture);
	return error;
}

static int fold(struct picture *picture, const struct topology *topology, const struct diff *diff)
{
	size_t nodes = topology->state.node_count, ports = topology->index->port_count;
	size_t planned = diff ? diff->topologies[PLANNED]->state.node_count : 0;
	struct folding folding = {
		.picture = picture,
		.topology = topology,
		.box_of = calloc(nodes, sizeof(uint32_t)),
		.marks = calloc(nodes, sizeof(uint32_t)),
		.queue = calloc(nodes, sizeof(struct state_node *)),
		.sorted = calloc(nodes, sizeof(struct state_node *)),
		.planned_box_of = calloc(planned + 1, sizeof(uint32_t)),
		.cable_marks = calloc(ports, sizeof(uint8_t)),
		.is_changed = calloc(nodes, sizeof(bool)),
	};
	int error = -ENOMEM;

	*picture = (struct picture){
		.diff = diff,
		.boxes = calloc(nodes + planned, sizeof(struct box)),
		.lines = calloc(ports + (diff ? diff->count : 0), sizeof(struct line)),
	};
	if (folding.box_of && folding.marks && folding.queue && folding.sorted &&
	    folding.planned_box_of && folding.cable_marks && folding.is_changed && picture->boxes &&
	    picture->lines)
		error = fill(&folding);
	free(folding.box_of);
	free(folding.marks);
	free(folding.queue);
	free(folding.sorted);
	free(folding.planned_box_of);
	free(folding.cable_marks);
	free(folding.is_changed);
	return error;
}

int picture_fold(struct picture *picture, const struct topology *topology)
{
	return fold(picture, topology, NULL);
}

int picture_fold_diff(struct picture *picture, const struct diff *diff)
{
	return fold(picture, diff->topologies[FOUND], diff);
}

void picture_release(struct picture *picture)
{
	shape_release(&picture->shape);
	free(picture->boxes);
	free(picture->lines);
}
