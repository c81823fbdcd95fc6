#include <errno.h>
#include <stdlib.h>

#include "cli/message.h"
#include "cli/show/view.h"
#include "cli/tool/survey.h"
#include "fabric/model.h"
#include "survey/run.h"

static int show(const struct view *view, const struct survey *survey)
{
	struct log log = { .write = say_logged };
	struct topology *topology;
	int status, error = topology_from_state(survey_state(survey->handle), view->name_map, &log,
						&topology);

	if (error) {
		say("%s", error == -ENOMEM ? "out of memory" : log.error);
		return view->name_map && error != -ENOMEM ? EXIT_USAGE : EXIT_FAILURE;
	}
	status = view_show(view, topology, !survey->result.error);
	topology_free(topology);
	return status;
}

static int discover(struct tool *tool, const struct view *view)
{
	struct survey survey;
	const struct mdl_survey_result *result = &survey.result;
	int status = survey_open(&survey, tool, 0);

	if (!status)
		status = survey_run(&survey, mdl_survey_discover);
	if (tool->signal)
		say("interrupted; the result is not whole");
	if (result->node_count) {
		status = show(view, &survey);
		survey_say_gaps(&survey);
		if (result->error || result->unanswered_nodes || result->unanswered_links)
			status = EXIT_FAILURE;
	}
	survey_close(&survey);
	return status;
}

static int discover_main(int argc, char **argv)
{
	struct tool tool = { 0 };
	struct view view = { 0 };
	int code, status;

	while ((code = option_next(&discover_command, argc, argv)) >= 0) {
		tool_option(&tool.options, &discover_command, code);
		view_option(&view, &discover_command, code);
	}
	operands_none(&discover_command, argc, argv);
	status = view_open(&view, &discover_command, tool.options.topology, "ibnetdiscover");
	if (status)
		return status;
	status = tool_start(&tool, &discover_command);
	if (!status && tool.fabric)
		status = view_keep_snapshot(&view, tool.options.topology, tool.fabric->topology);
	if (!status)
		status = tool_open_port(&tool);
	if (!status)
		status = discover(&tool, &view);
	view_close(&view);
	return tool_end(&tool, status);
}

static const struct option options[] = { VIEW_OPTIONS, WINDOW_OPTION, TOOL_OPTIONS, OPTIONS_END };

const struct command discover_command = {
	.name = "discover",
	.summary = "find every node and link of the fabric",
	.usage = "[OPTION...]",
	.description =
		"Walks the fabric by directed routes, in parallel. It needs no subnet manager.\n"
		"It prints ibnetdiscover's format unless told otherwise. If a node does not\n"
		"answer, or at Ctrl-C, the rest is printed and the exit status is 1.\n",
	.option_help = VIEW_HELP WINDOW_HELP TOOL_HELP(250, 7),
	.example = "  madloom discover > today.topo\n"
		   "  madloom discover --diff plan.topo\n",
	.short_options = VIEW_SHORT_OPTIONS TOOL_SHORT_OPTIONS,
	.options = options,
	.main = discover_main,
};
