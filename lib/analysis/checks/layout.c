/* Cables that depart from the pattern of the others: missing uplinks, and crossed rails. */
#include <stdlib.h>
#include <string.h>

#include "analysis/checker.h"
#include "analysis/votes.h"
#include "topology/hosts.h"
#include "topology/index.h"

/* A switch's hosts, and its cables to other switches. */
struct wiring {
	unsigned hosts, cables, uplinks, within_tier;
	unsigned uppers; /* the switches that its uplinks lead to */
	unsigned widest; /* the most uplinks to one of those */
};

static struct wiring wiring_of(const struct shape *shape, const struct state_node *node)
{
	uint32_t tier = shape->nodes[node->index].tier;
	struct wiring wiring = { .hosts = shape->nodes[node->index].hosts };

	for (unsigned number = 1; number <= node->port_count; number++) {
		const struct state_node *peer = node->ports[number].peer;
		unsigned parallel = 0;

		if (!is_switch(peer))
			continue;
		wiring.cables++;
		wiring.within_tier += shape->nodes[peer->index].tier == tier;
		if (shape->nodes[peer->index].tier <= tier)
			continue;
		for (unsigned other = 1; other <= number; other++)
			parallel += node->ports[other].peer == peer;
		wiring.uplinks++;
		wiring.uppers += parallel == 1;
		wiring.widest = (unsigned)most(wiring.widest, parallel);
	}
	return wiring;
}

/* Any of them may be an uplink. */
static unsigned count_unknown_links(const struct state_node *node)
{
	unsigned count = 0;

	for (struct port_of at = { node, 1 }; at.port <= node->port_count; at.port++)
		count += !port_at(at)->peer &&
			 (port_at(at)->silence || (node->failure && !port_at(at)->has_info));
	return count;
}

static unsigned count_free_ports(const struct state_node *node)
{
	unsigned count = 0;

	for (unsigned number = 1; number <= node->port_count; number++)
		count += !state_is_linked(&node->ports[number]);
	return count;
}

/*
 * Finds how those of a tier are wired that have the usual number of uplinks. False if it has no
 * such design: few are alike, or they are cabled to each other as no tier of a tree is.
 */
static bool find_design(const struct shape *shape, const struct vote *first, struct wiring *design)
{
	size_t uplinks = 0, within_tier = 0;

	*design = (struct wiring){ .uplinks = (unsigned)first->usual, .widest = STATE_MAX_PORTS };
	for (const struct vote *vote = first; vote < first + first->voters; vote++) {
		struct wiring wiring = wiring_of(shape, vote->at.node);

		uplinks += wiring.uplinks;
		within_tier += wiring.within_tier;
		if (vote->value != vote->usual)
			continue;
		design->hosts = (unsigned)most(design->hosts, wiring.hosts);
		design->cables = (unsigned)most(design->cables, wiring.cables);
		design->widest = (unsigned)least(design->widest, wiring.widest);
	}
	return 5 * first->in_favour >= 2 * first->voters && 2 * within_tier < uplinks;
}

/* Returns how many uplinks a switch has lost, which is none if it never was of the @design. */
static unsigned count_lost(const struct shape *shape, const struct state_node *node,
			   const struct wiring *design)
{
	struct wiring wiring = wiring_of(shape, node);
	unsigned unknown = count_unknown_links(node), uplinks = wiring.uplinks + unknown;

	if (uplinks >= design->uplinks || uplinks + count_free_ports(node) < design->uplinks)
		return 0;
	/*
	 * In a torus whose hosts are partly off, the tiers are chance, and all have their cables.
	 */
	if (wiring.cables + unknown >= design->cables)
		return 0;
	/* No loss makes cables parallel. */
	if (wiring.uppers && wiring.uplinks / wiring.uppers > design->widest)
		return 0;
	/* Managers and login hosts often have a switch of their own, with an uplink or two. */
	if (wiring.hosts && 2 * wiring.hosts < design->hosts && 4 * uplinks < design->uplinks)
		return 0;
	return design->uplinks - uplinks;
}

static void check_tier(struct checker *checker, const struct vote *first)
{
	uint32_t tier = checker->shape->nodes[first->at.node->index].tier;
	struct wiring design;
	size_t missing = 0;

	if (!find_design(checker->shape, first, &design))
		return;
	for (const struct vote *vote = first; vote < first + first->voters; vote++) {
		unsigned lost = count_lost(checker->shape, vote->at.node, &design);

		if (lost && add_site(checker, vote->at, "%u of %u uplinks", design.uplinks - lost,
				     design.uplinks))
			missing += lost;
	}
	conclude(
		checker, SEVERITY_WARNING,
		"Look for ports that are down at these switches. Their hosts get less bandwidth, and routing engines for trees may give up.",
		"%zu of %zu %s %s fewer uplinks than the usual %u: %zu %s missing",
		site_count(checker), first->voters,
		tier == 1 ? "leaves" : "switches of a higher tier",
		site_count(checker) == 1 ? "has" : "have", (unsigned)first->usual,
		COUNTED(missing, "cable is", "cables are"));
}

void check_uplinks(struct checker *checker)
{
	struct vote *votes = checker_alloc(checker, checker->state->node_count, sizeof(*votes));
	size_t count = 0;

	if (!votes)
		return;
	for_each_state_node(node, checker->state) {
		const struct node_shape *shape = &checker->shape->nodes[node->index];

		if (state_is_switch(node))
			votes[count++] = (struct vote){ (uint64_t)shape->plane << 32 | shape->tier,
							wiring_of(checker->shape, node).uplinks,
							.at = { node, WHOLE_NODE } };
	}
	votes_count(votes, count);
	for (const struct vote *first = votes; first < votes + count; first += first->voters)
		check_tier(checker, first);
	free(votes);
}

static uint64_t device_of(const struct state_node *node)
{
	const char *name = node_entry(node)->device_name;

	return digest_of(name, strlen(name));
}

/*
 * Hosts of different builds give one name to adapters of different rails, so each is compared only
 * with those that have the same set of names. 0 if it has but one adapter.
 */
static uint64_t build_of(const struct topology *topology, const struct state_node *node)
{
	const struct host_entry *host = index_find_host(topology, host_name(node));
	uint64_t build = 0;

	if (!host || host->ambiguous || host->count < 2)
		return 0;
	for (const struct node_entry *entry = host->first; entry; entry = entry->next_in_host)
		build += device_of(&entry->node);
	return build;
}

static struct span usual_device(const struct vote *vote)
{
	while (vote->value != vote->usual)
		vote++;
	return host_device(vote->at.node);
}

static void add_strays(struct checker *checker, const struct vote *first)
{
	for (const struct vote *vote = first; vote < first + first->voters; vote++)
		if (vote->value != vote->usual)
			add_site(checker, vote->at, "the rail of %.*s, by %zu of its %zu hosts",
				 SPAN_ARGUMENTS(usual_device(first)), vote->in_favour,
				 vote->voters);
}

/* A fabric has rails if three of four adapters have the device name that is usual at their leaf. */
void check_rails(struct checker *checker)
{
	struct vote *votes =
		checker_alloc(checker, checker->topology->index->port_count, sizeof(*votes));
	size_t count = 0, compared = 0, in_line = 0;

	if (!votes)
		return;
	for_each_state_port(at, checker->state) {
		const struct state_node *leaf = port_at(at)->peer;
		uint64_t build = is_switch(leaf) && at.node->type == MDL_NODE_ADAPTER ?
					 build_of(checker->topology, at.node) :
					 0;

		if (build)
			votes[count++] = (struct vote){ build << 20 ^ leaf->index,
							device_of(at.node), .at = at };
	}
	votes_count(votes, count);
	for (const struct vote *first = votes; first < votes + count; first += first->voters) {
		compared += first->voters > 1 ? first->voters : 0;
		in_line += first->voters > 1 ? first->in_favour : 0;
	}
	for (const struct vote *first = votes; first < votes + count; first += first->voters)
		if (4 * in_line >= 3 * compared && 3 * first->in_favour >= 2 * first->voters)
			add_strays(checker, first);
	conclude(
		checker, SEVERITY_WARNING,
		"Move the cable to the leaf of its own rail; two of one host have often changed places. Until then its traffic crosses the spines.",
		"%zu %s cabled to a leaf of another rail",
		COUNTED(site_count(checker), "adapter is", "adapters are"));
	free(votes);
}
