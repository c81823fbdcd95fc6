/* How the cabling differs from a plan, and what has gone since a snapshot. */
#include <stdio.h>

#include "analysis/checker.h"
#include "analysis/diff.h"

static const struct {
	enum severity severity;
	bool is_loss;
	const char *one, *several, *advice;
} causes[CHANGE_KINDS] = {
	[CHANGE_MISSING_NODE] = { SEVERITY_ERROR, true, "node is missing", "nodes are missing",
				  "See that it has power, and that its cables are in." },
	[CHANGE_NEW_NODE] = { SEVERITY_WARNING, false, "node is new", "nodes are new",
			      "Add it to the plan, if it belongs here." },
	[CHANGE_MISSING] = { SEVERITY_ERROR, true, "cable is missing", "cables are missing",
			     "See that the cable is in at both ends, and that neither port is disabled." },
	[CHANGE_NEW] = { SEVERITY_WARNING, false, "cable is new", "cables are new",
			 "Add it to the plan, if it belongs here." },
	[CHANGE_MOVED] = { SEVERITY_ERROR, true, "cable has moved", "cables have moved",
			   "Plug it in where it belongs, or bring the plan up to date." },
	[CHANGE_DEGRADED] = { SEVERITY_ERROR, true, "link is slower", "links are slower",
			      "Reseat the cable, and replace it if it stays slow." },
	[CHANGE_UPGRADED] = { SEVERITY_WARNING, false, "link is faster", "links are faster",
			      "Bring the plan up to date." },
};

static struct port_of port_of_end(struct cable_end end)
{
	return (struct port_of){ end.node, end.port };
}

static bool is_on_both_sides(const struct diff *diff, enum side side, const struct state_node *node)
{
	return diff->partners[side][node->index];
}

/* What is silent, or behind a node that is, has its own finding and need not be missing at all. */
static bool may_be_there(const struct diff *diff, struct cable_end end)
{
	return end.port ? diff_is_hidden(diff, PLANNED, end) :
			  diff->is_hidden[PLANNED][end.node->index];
}

/* A node that is missing or new is shown at its first cable, and that stands for the others. */
static void add_one_sided(struct checker *checker, const struct diff *diff, enum side side,
			  struct port_of at)
{
	if (at.port && (!is_on_both_sides(diff, side, at.node) ||
			!is_on_both_sides(diff, side, port_at(at)->peer)))
		return;
	if (at.port)
		at = switch_end_of(at);
	else if (!state_is_switch(at.node))
		at = cabled_port_of(at.node);
	if (!port_at(at)->peer)
		at.port = WHOLE_NODE;
	add_site_of(checker, diff->topologies[side], at, "");
}

static void add_difference(struct checker *checker, const struct diff *diff,
			   const struct difference *difference)
{
	struct port_of was = port_of_end(difference->ends[PLANNED]);
	struct port_of is = port_of_end(difference->ends[FOUND]);
	char names[2][BRIEF_NAME_MAX];

	if (!is.node && (!was.node || may_be_there(diff, difference->ends[PLANNED])))
		return;
	if (!was.node || !is.node)
		add_one_sided(checker, diff, is.node ? FOUND : PLANNED, is.node ? is : was);
	else if (difference->change == CHANGE_MOVED)
		add_site(checker, is, "not %s:%u - %s:%u",
			 topology_brief_name(diff->topologies[PLANNED], was.node, names[0]),
			 was.port,
			 topology_brief_name(diff->topologies[PLANNED], port_at(was)->peer,
					     names[1]),
			 port_at(was)->peer_port);
	else
		add_site(checker, switch_end_of(is), "%s, not %s",
			 rate_name(port_at(is)->rate, names[0]),
			 rate_name(port_at(was)->rate, names[1]));
}

static void compare_with(struct checker *checker, const struct topology *other, bool is_plan)
{
	struct diff diff;

	checker->lacks_memory |= diff_find(&diff, other, checker->topology) != 0;
	for (enum change change = 0; change < CHANGE_KINDS; change++) {
		if (!is_plan && !causes[change].is_loss)
			continue;
		for (size_t i = 0; i < diff.count; i++)
			if (diff.differences[i].change == change)
				add_difference(checker, &diff, &diff.differences[i]);
		conclude(checker, causes[change].severity, causes[change].advice, "%zu %s, %s",
			 COUNTED(site_count(checker), causes[change].one, causes[change].several),
			 is_plan ? "against the plan" : "since the snapshot");
	}
	diff_release(&diff);
}

void check_cabling(struct checker *checker)
{
	if (checker->opts->plan)
		compare_with(checker, checker->opts->plan, true);
	if (checker->opts->earlier)
		compare_with(checker, checker->opts->earlier, false);
}
