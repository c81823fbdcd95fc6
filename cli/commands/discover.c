#include <stdlib.h>

#include "cli/message.h"
#include "cli/output.h"
#include "cli/survey/discovery.h"
#include "formats/formats.h"

struct request {
	const char *output;
	unsigned window;
};

static int show(const struct request *request, const struct graph *graph, bool is_whole)
{
	struct topology *topology;
	struct output output;
	int status = graph_to_topology(graph, &topology);

	if (!status)
		status = output_begin(&output, request->output);
	if (!status) {
		topology_write_records(topology, output.file);
		status = output_end(&output, is_whole);
	}
	topology_free(topology);
	return status;
}

static int discover(struct tool *tool, const struct request *request)
{
	struct discovery discovery;
	int status = discovery_open(&discovery, tool, request->window);
	bool is_whole;

	if (!status)
		status = discovery_run(&discovery);
	is_whole = !status;
	if (tool->signal)
		say("interrupted; the result is not whole");
	if (discovery.graph.count) {
		status = show(request, &discovery.graph, is_whole);
		if (graph_say_gaps(&discovery.graph) || !is_whole)
			status = EXIT_FAILURE;
	}
	discovery_close(&discovery);
	return status;
}

static int discover_main(int argc, char **argv)
{
	struct request request = { 0 };
	struct tool tool = { 0 };
	int code, status;

	while ((code = option_next(&discover_command, argc, argv)) >= 0) {
		if (code == OPTION_WINDOW)
			request.window = (unsigned)option_number(&discover_command, "--window", 1,
								 LARGEST_SMP_WINDOW);
		else
			tool_option(&tool, &discover_command, code);
	}
	operands_none(&discover_command, argc, argv);
	status = tool_start(&tool, &discover_command);
	if (!status)
		status = tool_open_port(&tool);
	if (!status)
		status = discover(&tool, &request);
	return tool_end(&tool, status);
}

static const struct option options[] = { WINDOW_OPTION, TOOL_OPTIONS, OPTIONS_END };

const struct command discover_command = {
	.name = "discover",
	.summary = "find every node and link of the fabric",
	.usage = "[OPTION...]",
	.description =
		"Walks the fabric by directed routes, in parallel. It needs no subnet manager.\n"
		"If a node does not answer, the rest is printed and the exit status is 1.\n",
	.option_help = WINDOW_HELP TOOL_HELP,
	.example = "  madloom discover > today.topo\n",
	.short_options = TOOL_SHORT_OPTIONS,
	.options = options,
	.main = discover_main,
};
