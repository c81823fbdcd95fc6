#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "cli/show/routing.h"
#include "formats/hostlist.h"

enum { MOST_LISTED = 12 };

static void write_pair(const struct topology *topology, const struct pair *pair, FILE *out)
{
	char from[PLACE_NAME_MAX], to[PLACE_NAME_MAX];

	fprintf(out, "%s to %s at LID %u", name_port(topology, pair->from, from),
		name_port(topology, pair->to, to), pair->lid);
}

static void write_end(const struct topology *topology, struct port_of at, enum fate fate, FILE *out)
{
	char name[PLACE_NAME_MAX];

	fprintf(out, "%s %s",
		at.port ? name_port(topology, at, name) : name_node(topology, at.node, name),
		fate_text(fate));
}

static void write_rest(size_t count, FILE *out)
{
	if (count > MOST_LISTED)
		fprintf(out, "  and %zu more, which --json lists\n", count - MOST_LISTED);
}

static void write_reach(const struct topology *topology, const struct routes *routes, FILE *out)
{
	const char *separator = "";

	fprintf(out, "pairs        %" PRIu64 ", of %u adapter ports\nhops         ", routes->pairs,
		routes->tracer.endpoint_count);
	for (size_t hops = 0; hops < routes->hop_limit; hops++) {
		if (!routes->by_hops[hops])
			continue;
		fprintf(out, "%s%" PRIu64 " cross %zu", separator, routes->by_hops[hops], hops);
		fputs(*separator ? "" : plural_of(hops, " cable", " cables"), out);
		separator = ", ";
	}
	fprintf(out, "%s\nunreachable  %" PRIu64 "\n", *separator ? "" : "none",
		routes->unreachable);
	for (size_t i = 0; i < least(routes->dead_end_count, MOST_LISTED); i++) {
		const struct dead_end *end = &routes->dead_ends[i];

		fputs("  ", out);
		write_end(topology, end->at, end->fate, out);
		fprintf(out, ", for %" PRIu64 " %s such as ", end->pairs,
			plural_of(end->pairs, "pair", "pairs"));
		write_pair(topology, &end->example, out);
		fputc('\n', out);
	}
	write_rest(routes->dead_end_count, out);
}

static void write_omissions(const struct topology *topology, const struct routes *routes, FILE *out)
{
	char name[PLACE_NAME_MAX];

	if (routes->unknown)
		fprintf(out,
			"unknown      %" PRIu64 ", which cross a switch whose table is not known\n",
			routes->unknown);
	else if (routes->is_partial)
		fputs("unknown      the pairs of any adapters that are silent, or behind a silent node\n",
		      out);
	if (routes->inactive_count)
		fprintf(out, "left out     %zu adapter %s not Active with a LID, such as %s\n",
			routes->inactive_count,
			plural_of(routes->inactive_count, "port has a link, but is",
				  "ports have a link, but are"),
			name_port(topology, routes->first_inactive, name));
}

static void write_loop(const struct topology *topology, const struct credit_loop *loop, FILE *out)
{
	char name[PLACE_NAME_MAX];

	if (!loop->length) {
		fputs("credit loop  none\n", out);
		return;
	}
	fprintf(out, "credit loop  of %zu links%s\n", loop->length,
		loop->is_certain ? "" : ", if all paths have one SL; no SA has given them");
	for (const struct loop_step *step = loop->steps; step < loop->steps + loop->length;
	     step++) {
		fprintf(out, "  %s on VL %u, such as ", name_cable(topology, step->out, name),
			step->lane);
		write_pair(topology, &step->example, out);
		fputc('\n', out);
	}
}

static void write_trees(const struct topology *topology, const struct routes *routes, FILE *out)
{
	char name[PLACE_NAME_MAX];

	fprintf(out, "multicast    %zu %s", routes->groups,
		plural_of(routes->groups, "group", "groups"));
	if (routes->unknown_groups)
		fprintf(out, ", %zu with a switch whose table is not known",
			routes->unknown_groups);
	else if (routes->groups && !routes->tree_fault_count)
		fputs(", whole and without loops", out);
	fputc('\n', out);
	for (size_t i = 0; i < least(routes->tree_fault_count, MOST_LISTED); i++) {
		const struct tree_fault *fault = &routes->tree_faults[i];

		fprintf(out, "  MLID 0x%04x %s %s\n", fault->mlid,
			fault->is_loop ? "has a loop through" : "does not join its member",
			name_cable(topology, fault->at, name));
	}
	write_rest(routes->tree_fault_count, out);
}

static void write_balance(const struct topology *topology, const struct balance *balance, FILE *out)
{
	char name[PLACE_NAME_MAX];

	snprintf(name, sizeof(name), "tier %u %s", balance->tier,
		 direction_name(balance->direction));
	fprintf(out, "%-12s %zu %s, with ", name, balance->links,
		plural_of(balance->links, "link", "links"));
	if (balance->least == balance->most) {
		fprintf(out, "%" PRIu64 " pairs on each\n", balance->most);
		return;
	}
	fprintf(out, "%" PRIu64 " to %" PRIu64 " pairs on each, and %.1f on average\n",
		balance->least, balance->most, (double)balance->total / (double)balance->links);
	for (size_t i = 0; i < BUSIEST_LINKS && balance->busiest[i].out.node; i++)
		fprintf(out, "  %" PRIu64 " on %s\n", balance->busiest[i].pairs,
			name_cable(topology, balance->busiest[i].out, name));
}

void routes_write_text(const struct topology *topology, const struct routes *routes, FILE *out)
{
	write_reach(topology, routes, out);
	write_omissions(topology, routes, out);
	write_loop(topology, &routes->loop, out);
	write_trees(topology, routes, out);
	for (size_t i = 0; i < routes->balance_count; i++)
		write_balance(topology, &routes->balances[i], out);
}

static void write_errors(struct port_of at, const char *end, FILE *out)
{
	const struct readings *readings = record_readings(at.node, at.port);
	bool is_first = true;

	if (!readings || !readings->known) {
		fprintf(out, "  %s: not read", end);
		return;
	}
	for (unsigned i = 0; i < PORT_COUNTER_COUNT; i++) {
		if (port_counters[i].info.kind != MDL_COUNTS_ERRORS || !readings->values[i])
			continue;
		if (is_first)
			fprintf(out, "  %s:", end);
		is_first = false;
		fprintf(out, " %s=%" PRIu64, port_counters[i].info.name, readings->values[i]);
	}
}

void path_write_text(const struct topology *topology, const struct pair *pair,
		     const struct packet_path *path, FILE *out)
{
	char name[PLACE_NAME_MAX], rate[RATE_NAME_MAX];
	size_t width = 0;

	write_pair(topology, pair, out);
	fputc('\n', out);
	for (unsigned i = 0; i < path->count; i++)
		width = most(width, strlen(name_cable(topology, path->exits[i], name)));
	for (const struct port_of *at = path->exits; at < path->exits + path->count; at++) {
		fprintf(out, "  %-*s  %s", (int)width, name_cable(topology, *at, name),
			rate_name(at->node->ports[at->port].rate, rate));
		write_errors(*at, "near end", out);
		write_errors(far_end_of(*at), "far end", out);
		fputc('\n', out);
	}
	if (path->fate == FATE_ARRIVES)
		return;
	fputs("  it ends here: ", out);
	write_end(topology, path->end, path->fate, out);
	fputc('\n', out);
}

static bool write_hosts(const char *label, const struct topology *topology, const bool *is_in,
			FILE *out)
{
	char *list = hostlist_of_nodes(topology, is_in);

	if (!list)
		return false;
	if (*list) {
		fprintf(out, "  %-6s", label);
		print_escaped(list, out);
		fputc('\n', out);
	}
	free(list);
	return true;
}

bool crowd_write_text(const struct topology *topology, const struct crowd *crowd, FILE *out)
{
	return write_hosts("from", topology, crowd->nodes[SOURCES], out) &&
	       write_hosts("to", topology, crowd->nodes[DESTINATIONS], out);
}

bool moves_write_text(const struct diff *diff, const struct moves *moves, FILE *out)
{
	const struct {
		const char *text;
		const struct crowd *crowd;
		enum side side;
		const char *alone;
	} rows[] = { { "take other links", &moves->moved, FOUND, NULL },
		     { "no longer have a route", &moves->lost, PLANNED, "gone" },
		     { "had no route, and now have one", &moves->gained, FOUND, "new" } };

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct topology *topology = diff->topologies[rows[i].side];

		if (i && !rows[i].crowd->pairs)
			continue;
		fprintf(out, "%" PRIu64 " of %" PRIu64 " pairs %s\n", rows[i].crowd->pairs,
			moves->pairs, rows[i].text);
		if (!crowd_write_text(topology, rows[i].crowd, out) ||
		    (rows[i].alone &&
		     !write_hosts(rows[i].alone, topology, moves->alone[rows[i].side], out)))
			return false;
	}
	if (moves->unknown)
		fprintf(out,
			"%" PRIu64
			" more pairs were not compared, as a node was silent or its table is not known\n",
			moves->unknown);
	return true;
}
