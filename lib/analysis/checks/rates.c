/* Links that are slower than their ends can be, or than their peers are. */
#include <stdlib.h>

#include "analysis/checker.h"
#include "analysis/votes.h"

enum slowness { AT_FULL_RATE, BELOW_PEERS, BELOW_ENABLED, BELOW_SUPPORTED };

struct rating {
	struct checker *checker;
	struct rate (*in_tier)[2]; /* by node: what is usual in its tier, as node_shape.usual */
	bool *is_all_slow;	   /* by node */
};

static struct rate_set set_at(struct port_of at, bool enabled)
{
	const struct blob *own = record_part(at.node, at.port, PART_PORT_INFO);
	const struct blob *end =
		record_part(at.node, state_is_switch(at.node) ? 0 : at.port, PART_PORT_INFO);

	return own && end ? rate_set_of(own->bytes, end->bytes, enabled) : (struct rate_set){ 0 };
}

static bool falls_short(struct port_of at, bool enabled, struct rate *best)
{
	struct rate rate = port_at(at)->rate;

	*best = rate_best_in_common(set_at(at, enabled), set_at(far_end_of(at), enabled));
	return best->lanes && best->speed && (rate.lanes < best->lanes || rate.speed < best->speed);
}

static bool is_rated(struct port_of at)
{
	const struct state_port *port = port_at(at);

	return port->peer && state_rate_is_known(port) && !is_aggregation_node(at.node) &&
	       !is_aggregation_node(port->peer);
}

/* Most files do not say what a port supports, but none has only one lane. */
static bool has_lost_lanes(struct port_of at, struct rate usual)
{
	return !record_part(at.node, at.port, PART_PORT_INFO) && port_at(at)->rate.lanes == 1 &&
	       usual.lanes > 1;
}

static enum slowness rate_link(const struct rating *rating, struct port_of at, bool by_tier,
			       struct rate *expected)
{
	struct rate enabled;

	if (!is_rated(at))
		return AT_FULL_RATE;
	if (falls_short(at, false, expected))
		return falls_short(at, true, &enabled) ? BELOW_SUPPORTED : BELOW_ENABLED;
	if (shape_is_slow(rating->checker->shape, at.node, at.port, expected))
		return has_lost_lanes(at, *expected) ? BELOW_SUPPORTED : BELOW_PEERS;
	*expected = rating->in_tier[at.node->index][is_switch(port_at(at)->peer)];
	return by_tier && expected->lanes && rate_compare(port_at(at)->rate, *expected) < 0 ?
		       BELOW_PEERS :
		       AT_FULL_RATE;
}

static void add_link(struct checker *checker, struct port_of at, struct rate expected)
{
	char is[RATE_NAME_MAX], should[RATE_NAME_MAX];

	add_site(checker, at, "%s, not %s", rate_name(port_at(at)->rate, is),
		 rate_name(expected, should));
}

static void find_usual_in_tiers(const struct rating *rating, struct vote *votes)
{
	const struct checker *checker = rating->checker;
	size_t count = 0;

	for_each_state_node(node, checker->state) {
		const struct node_shape *shape = &checker->shape->nodes[node->index];

		for (unsigned sort = 0; sort < 2; sort++)
			if (shape->usual[sort].lanes)
				votes[count++] = (struct vote){
					(uint64_t)shape->plane << 32 | shape->tier << 1 | sort,
					(uint64_t)rate_megabits(shape->usual[sort]) << 16 |
						(unsigned)shape->usual[sort].speed << 8 |
						shape->usual[sort].lanes,
					.at = { node, sort }
				};
	}
	votes_count(votes, count);
	for (const struct vote *vote = votes; vote < votes + count; vote++)
		rating->in_tier[vote->at.node->index][vote->at.port] =
			(struct rate){ (uint8_t)vote->usual, (uint8_t)(vote->usual >> 8) };
}

/* Returns the worst of its links, unless one of them is at its full rate or it has but one. */
static enum slowness rate_switch(const struct rating *rating, const struct state_node *node)
{
	enum slowness worst = AT_FULL_RATE;
	struct rate expected;
	unsigned links = 0;

	for (struct port_of at = { node, 1 }; at.port <= node->port_count; at.port++) {
		enum slowness slowness = rate_link(rating, at, true, &expected);

		if (is_rated(at) && !slowness)
			return AT_FULL_RATE;
		links += is_rated(at);
		worst = slowness > worst ? slowness : worst;
	}
	return links > 1 ? worst : AT_FULL_RATE;
}

/* Where its neighbours are all slow too, no one switch is the cause. */
static bool stands_out(const struct rating *rating, const struct state_node *node)
{
	for (unsigned number = 1; number <= node->port_count; number++)
		if (is_switch(node->ports[number].peer) &&
		    rate_switch(rating, node->ports[number].peer))
			return false;
	return true;
}

static void check_switch(const struct rating *rating, const struct state_node *node)
{
	enum slowness worst = rate_switch(rating, node);
	struct checker *checker = rating->checker;
	char name[BRIEF_NAME_MAX];
	struct rate expected;

	if (!worst || !stands_out(rating, node))
		return;
	rating->is_all_slow[node->index] = true;
	for (struct port_of at = { node, 1 }; at.port <= node->port_count; at.port++)
		if (rate_link(rating, at, true, &expected))
			add_link(checker, at, expected);
	conclude(
		checker, worst == BELOW_PEERS ? SEVERITY_WARNING : SEVERITY_ERROR,
		"Look at the switch rather than its cables: its model, its firmware, and the speeds that its ports enable.",
		"all links of %s are slow", topology_brief_name(checker->topology, node, name));
}

static void add_links(const struct rating *rating, enum slowness slowness)
{
	struct rate expected;

	for_each_cable(rating->checker->state, node, number) {
		struct port_of at = switch_end_of((struct port_of){ node, number });

		if (!rating->is_all_slow[node->index] &&
		    !rating->is_all_slow[node->ports[number].peer->index] &&
		    rate_link(rating, at, false, &expected) == slowness)
			add_link(rating->checker, at, expected);
	}
}

static void check_links(const struct rating *rating)
{
	struct checker *checker = rating->checker;

	add_links(rating, BELOW_SUPPORTED);
	conclude(
		checker, SEVERITY_ERROR,
		"Reseat the cable and reset the port (ibportstate ... reset). If it stays slow, replace it with one that is made for that rate.",
		"%zu %s slower than both ends support",
		COUNTED(site_count(checker), "link is", "links are"));
	add_links(rating, BELOW_ENABLED);
	conclude(
		checker, SEVERITY_ERROR,
		"Enable all widths and speeds at both ends, with ibportstate or in the subnet manager's force_link_* options, and reset the port.",
		"%zu %s held back by the rates that an end enables",
		COUNTED(site_count(checker), "link is", "links are"));
	add_links(rating, BELOW_PEERS);
	conclude(
		checker, SEVERITY_WARNING,
		record_part(checker->state->nodes[0], 0, PART_NODE_INFO) ?
			"One of its ends supports no more. If that is as planned, put it in an ignore file." :
			"The file does not say what its ends support. If both support more, reseat the cable; else put it in an ignore file.",
		"%zu %s slower than others at the same switch",
		COUNTED(site_count(checker), "link is", "links are"));
}

void check_rates(struct checker *checker)
{
	size_t count = checker->state->node_count;
	struct vote *votes = checker_alloc(checker, 2 * count, sizeof(*votes));
	const struct rating rating = { checker,
				       checker_alloc(checker, count, 2 * sizeof(struct rate)),
				       checker_alloc(checker, count, sizeof(bool)) };

	if (votes && rating.in_tier && rating.is_all_slow) {
		find_usual_in_tiers(&rating, votes);
		for_each_state_node(node, checker->state)
			if (state_is_switch(node))
				check_switch(&rating, node);
		check_links(&rating);
	}
	free(votes);
	free(rating.in_tier);
	free(rating.is_all_slow);
}
