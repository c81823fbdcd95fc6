#include <inttypes.h>
#include <stdlib.h>

#include "cli/message.h"
#include "cli/output.h"
#include "cli/show/routing.h"
#include "cli/tool/examine.h"
#include "cli/tool/failure.h"
#include "topology/generate/generate.h"
#include "topology/source.h"

enum { OPTION_FROM = OPTION_OWN, OPTION_THROUGH, OPTION_TO };

struct order {
	const char *output, *through, *from, *to, *earlier_source;
	struct topology *earlier;
	bool is_json;
	struct examination examination;
	FILE *out;
};

/* Each of these returns an exit status. */

static int end_json(const struct order *order, struct json_object *json, int status)
{
	return json_print(json, JSON_STYLE, "\n", order->out) ? status : say_no_memory();
}

static int show_all(struct order *order)
{
	const struct routes *routes = &order->examination.routes;
	int status = routes->is_partial || routes->unknown_groups ? EXIT_FAILURE : EXIT_SUCCESS;

	if (order->examination.groups_failure && routes->groups)
		say("the SA, asked for multicast groups: %s; the members are taken from the tables",
		    tool_failure(order->examination.groups_failure));
	if (routes->unreachable || routes->inactive_count || routes->loop.length ||
	    routes->tree_fault_count)
		status = EXIT_FINDINGS;
	if (order->is_json)
		return end_json(order, routes_to_json(routes), status);
	routes_write_text(order->examination.topology, routes, order->out);
	return status;
}

/* A switch is taken at its port 0, and an adapter at its first port that has a link. */
static int find_port(const struct order *order, const char *name, struct port_of *at)
{
	struct topology_place place;
	struct log log = { 0 };

	if (topology_find_place(order->examination.topology, name, &log, &place)) {
		say("%s", log.error);
		return EXIT_USAGE;
	}
	if (place.port >= 0)
		*at = (struct port_of){ place.node, (unsigned)place.port };
	else
		*at = state_is_switch(place.node) ? (struct port_of){ place.node, 0 } :
						    cabled_port_of(place.node);
	return EXIT_SUCCESS;
}

static int show_path(struct order *order)
{
	const struct topology *topology = order->examination.topology;
	char name[PLACE_NAME_MAX];
	struct packet_path path;
	struct pair pair;
	int status = find_port(order, order->from, &pair.from);

	if (!status)
		status = find_port(order, order->to, &pair.to);
	if (status)
		return status;
	pair.lid = lid_of(pair.to);
	if (!pair.lid || pair.lid > MDL_LID_UNICAST_MAX) {
		say("%s has no LID, so nothing is routed to it; it needs a link and a subnet manager",
		    name_port(topology, pair.to, name));
		return EXIT_FINDINGS;
	}
	path_follow(&path, pair.from, pair.to, pair.lid);
	if (path.fate != FATE_ARRIVES)
		status = path.fate == FATE_UNKNOWN ? EXIT_FAILURE : EXIT_FINDINGS;
	if (order->is_json)
		return end_json(order, path_to_json(&pair, &path), status);
	path_write_text(topology, &pair, &path, order->out);
	return status;
}

static bool show_direction(struct order *order, struct port_of out, struct json_object *list)
{
	const struct topology *topology = order->examination.topology;
	char near[PLACE_NAME_MAX], far[PLACE_NAME_MAX];
	struct crowd crowd;
	bool is_done = crowd_init(&crowd, &topology->state);

	if (is_done)
		crowd_add_users(&crowd, &order->examination.routes.tracer, out);
	if (is_done && order->is_json) {
		is_done = crowd_add_to_json(
			topology, &crowd,
			json_append(list, json_new_cable(out.node, (int)out.port)));
	} else if (is_done) {
		fprintf(order->out, "%s to %s: %" PRIu64 " %s\n", name_port(topology, out, near),
			name_port(topology, far_end_of(out), far), crowd.pairs,
			plural_of(crowd.pairs, "pair", "pairs"));
		is_done = crowd_write_text(topology, &crowd, order->out);
	}
	crowd_release(&crowd);
	return is_done;
}

static int show_users(struct order *order)
{
	struct json_object *json, *list;
	char name[PLACE_NAME_MAX];
	struct port_of at;
	int status = find_port(order, order->through, &at);

	if (status)
		return status;
	if (!far_end_of(at).node) {
		say(at.port ? "%s has no link to a node that is known" :
			      "%s has no cable; --through takes NODE:PORT",
		    name_port(order->examination.topology, at, name));
		return EXIT_USAGE;
	}
	json = json_object_new_object();
	list = json_add(json, "through", json_object_new_array());
	if (!show_direction(order, at, list) || !show_direction(order, far_end_of(at), list)) {
		json_object_put(json);
		return say_no_memory();
	}
	if (order->examination.routes.is_partial) {
		say("a part of the fabric is not known, and paths from there may cross it too");
		status = EXIT_FAILURE;
	}
	if (order->is_json)
		return end_json(order, json, status);
	json_object_put(json);
	return status;
}

static int show_moves(struct order *order, const struct diff *diff, const struct moves *moves)
{
	bool has_silence = state_silent_links(&diff->topologies[PLANNED]->state) ||
			   state_silent_links(&diff->topologies[FOUND]->state);
	int status = moves->unknown || has_silence ? EXIT_FAILURE : EXIT_SUCCESS;

	if (has_silence && !moves->unknown)
		say("some nodes were silent, and the pairs behind them were not compared");
	if (moves->moved.pairs || moves->lost.pairs || moves->gained.pairs)
		status = EXIT_FINDINGS;
	if (order->is_json)
		return end_json(order, moves_to_json(diff, moves), status);
	return moves_write_text(diff, moves, order->out) ? status : say_no_memory();
}

static int compare(struct order *order)
{
	struct moves moves = { 0 };
	struct diff diff;
	int status;

	examination_say_doubts(&order->examination, order->earlier, order->earlier_source);
	if (diff_find(&diff, order->earlier, order->examination.topology) ||
	    !moves_find(&moves, &order->examination.routes.tracer, &diff)) {
		status = say_no_memory();
	} else if (!moves.common && order->examination.routes.pairs) {
		say("%s has no pair of adapter ports in common with this fabric, with known routes",
		    order->earlier_source);
		status = EXIT_USAGE;
	} else {
		status = show_moves(order, &diff, &moves);
	}
	moves_release(&moves);
	diff_release(&diff);
	return status;
}

static int show(struct order *order)
{
	const char *source = order->examination.tool.options.topology;
	struct output output;
	int status;

	if (order->examination.is_live)
		survey_say_gaps(&order->examination.survey);
	if (!order->examination.has_routes) {
		say("no switch's forwarding table is known");
		return EXIT_FAILURE;
	}
	if (order->examination.topology->state.is_simulated && !generator_exists(source))
		say("these routes are the simulator's, as %s has none from a subnet manager",
		    source_name(source));
	if (output_begin(&output, order->output))
		return EXIT_FAILURE;
	order->out = output.file;
	if (order->through)
		status = show_users(order);
	else if (order->earlier)
		status = compare(order);
	else
		status = order->from ? show_path(order) : show_all(order);
	return output_end(&output, !status || status == EXIT_FINDINGS) ?: status;
}

static void read_options(struct order *order, int argc, char **argv)
{
	const struct command *command = &routes_command;
	int code;

	while ((code = option_next(command, argc, argv)) >= 0) {
		if (code == OPTION_FROM)
			order->from = optarg;
		else if (code == OPTION_TO)
			order->to = optarg;
		else if (code == OPTION_THROUGH)
			order->through = optarg;
		else if (code == OPTION_DIFF)
			order->earlier_source = optarg;
		else if (code == OPTION_JSON)
			order->is_json = true;
		else if (code == 'o')
			order->output = optarg;
		else
			examine_option(&order->examination, command, code);
	}
	operands_none(command, argc, argv);
	if (!order->from != !order->to)
		usage_error(command, "--from and --to need each other");
	if (!!order->from + !!order->through + !!order->earlier_source > 1)
		usage_error(command, "give only one of --through, --diff, and --from with --to");
}

static int routes_main(int argc, char **argv)
{
	struct order order = { 0 };
	struct examination *examination = &order.examination;
	int status;

	read_options(&order, argc, argv);
	examination->reads_counters = order.from;
	examination->skips_lanes = order.from || order.through || order.earlier_source;
	examination->topics = examination->skips_lanes ? 0 : TOPIC_MULTICAST | TOPIC_GROUPS;
	status = output_check(order.output, INPUTS(order.earlier_source, examination->name_map,
						   examination->tool.options.topology));
	if (!status && order.earlier_source)
		status = snapshot_load(order.earlier_source, "--diff", examination->name_map,
				       &order.earlier);
	if (!status)
		status = examine(examination, &routes_command);
	if (!status)
		status = show(&order);
	topology_free(order.earlier);
	return examination_end(examination, status);
}

static const struct option options[] = {
	OPTION_VALUE("diff", OPTION_DIFF),
	OPTION_VALUE("from", OPTION_FROM),
	OPTION_FLAG("json", OPTION_JSON),
	OPTION_VALUE("through", OPTION_THROUGH),
	OPTION_VALUE("to", OPTION_TO),
	OUTPUT_OPTION,
	EXAMINE_OPTIONS,
	OPTIONS_END,
};

const struct command routes_command = {
	.name = "routes",
	.summary = "follow the routes between all adapters",
	.usage = "[OPTION...]",
	.description =
		"Reads the forwarding tables in parallel, and follows every pair of adapter ports\n"
		"on every LID. It prints what is unreachable, a credit loop, broken multicast\n"
		"trees, and the balance of each tier. It sends no probes, and never writes. The\n"
		"exit status is 3 if a route is broken or loops, and 1 if a table is not known.\n",
	.option_help =
		"      --json               print JSON\n"
		"      --through NODE:PORT  instead, list the hosts whose paths cross that link\n"
		"      --diff SNAPSHOT      instead, say whose paths have moved, come or gone\n"
		"                           since SNAPSHOT, and exit 3 if any have\n"
		"      --from NODE          with --to: instead, print the path between them,\n"
		"      --to NODE            with the rate and the errors of each link\n" OUTPUT_HELP
			EXAMINE_HELP,
	.example = "  madloom routes --through leaf3:21\n"
		   "  madloom routes --from host001 --to host030\n",
	.short_options = "o:" TOOL_SHORT_OPTIONS,
	.options = options,
	.main = routes_main,
};
