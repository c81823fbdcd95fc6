/* What the analysis of the routes has found. */
#include <inttypes.h>

#include "analysis/checker.h"

#define SWEEP_ADVICE \
	"Have the subnet manager sweep the fabric (OpenSM does on SIGHUP), and read its log."

static void check_pairs(struct checker *checker)
{
	const struct routes *routes = checker->routes;
	char from[BRIEF_NAME_MAX], to[BRIEF_NAME_MAX];
	uint64_t pairs = 0;

	for (const struct dead_end *end = routes->dead_ends;
	     end < routes->dead_ends + routes->dead_end_count; end++) {
		if (end->host_pairs &&
		    add_site(checker, (struct port_of){ end->at.node, end->at.port ?: WHOLE_NODE },
			     "%s, for %zu %s such as %s to %s at LID %u", fate_text(end->fate),
			     COUNTED(end->host_pairs, "pair", "pairs"),
			     topology_brief_name(checker->topology, end->example.from.node, from),
			     topology_brief_name(checker->topology, end->example.to.node, to),
			     end->example.lid))
			pairs += end->host_pairs;
	}
	conclude(checker, SEVERITY_ERROR,
		 SWEEP_ADVICE " If it stays so, its routing engine does not fit the cabling.",
		 "%" PRIu64 " of %" PRIu64 " pairs of adapter ports %s no route", pairs,
		 routes->pairs, pairs == 1 ? "has" : "have");
}

static void add_tree_faults(struct checker *checker, bool of_loops)
{
	const struct routes *routes = checker->routes;

	for (size_t i = 0; i < routes->tree_fault_count; i++)
		if (routes->tree_faults[i].is_loop == of_loops)
			add_site(checker, routes->tree_faults[i].at, "MLID 0x%04x",
				 routes->tree_faults[i].mlid);
}

void check_reach(struct checker *checker)
{
	if (!checker->routes)
		return;
	check_pairs(checker);
	add_tree_faults(checker, false);
	conclude(checker, SEVERITY_ERROR, SWEEP_ADVICE, "%zu %s cut off from the group's tree",
		 COUNTED(site_count(checker), "member of a multicast group is",
			 "members of multicast groups are"));
}

static void check_unicast_loop(struct checker *checker, const struct credit_loop *loop)
{
	char from[BRIEF_NAME_MAX], to[BRIEF_NAME_MAX];

	for (const struct loop_step *step = loop->steps; step < loop->steps + loop->length; step++)
		add_site(checker, step->out, "VL %u, such as from %s to %s", step->lane,
			 topology_brief_name(checker->topology, step->example.from.node, from),
			 topology_brief_name(checker->topology, step->example.to.node, to));
	conclude(
		checker, loop->is_certain ? SEVERITY_ERROR : SEVERITY_WARNING,
		"Under load these links can deadlock. Use a routing engine that is free of loops: updn or ftree for a tree, and else dfsssp, lash or torus-2QoS, with QoS.",
		"the routes form a credit loop of %zu links%s", loop->length,
		loop->is_certain ? "" : ", unless their SLs keep them apart, which no SA has said");
}

void check_loops(struct checker *checker)
{
	if (!checker->routes || checker->state->is_simulated)
		return;
	if (checker->routes->loop.length)
		check_unicast_loop(checker, &checker->routes->loop);
	add_tree_faults(checker, true);
	conclude(checker, SEVERITY_ERROR,
		 SWEEP_ADVICE " Until then one packet can go round for ever.",
		 "%zu multicast %s a loop", COUNTED(site_count(checker), "tree has", "trees have"));
}
