#include <string.h>

#include "cli/message.h"
#include "cli/show/view.h"
#include "topology/source.h"

static int topo_main(int argc, char **argv)
{
	struct topology *topology = NULL;
	struct view view = { 0 };
	const char *source;
	int code, status;

	while ((code = option_next(&topo_command, argc, argv)) >= 0)
		view_option(&view, &topo_command, code);
	if (optind == argc)
		usage_error(&topo_command, "no SOURCE");
	source = argv[optind++];
	operands_none(&topo_command, argc, argv);
	if (view.plan_source && !strcmp(source, "-") && !strcmp(view.plan_source, "-"))
		usage_error(&topo_command, "SOURCE and PLAN cannot both be standard input");
	status = view_open(&view, &topo_command, source, "summary");
	if (!status)
		status = source_load(source, view.name_map, &topology);
	if (!status)
		status = view_keep_snapshot(&view, source, topology);
	if (!status && state_silent_links(&topology->state))
		say("some nodes were silent when %s was made, and are left out with all behind them",
		    source_name(source));
	if (!status)
		status = view_show(&view, topology, true);
	topology_free(topology);
	view_close(&view);
	return status;
}

static const struct option options[] = { VIEW_OPTIONS, OPTIONS_END };

const struct command topo_command = {
	.name = "topo",
	.summary = "summarise, convert, compare or draw a topology",
	.usage = "[OPTION...] SOURCE",
	.description =
		"Prints a summary of SOURCE, or SOURCE in another format. SOURCE is a file from\n"
		"ibnetdiscover, ibdiagnet, ibsim or madloom, a cable plan as CSV, - for standard\n"
		"input, or one of:\n" GENERATORS_HELP,
	.option_help = VIEW_HELP,
	.example = "  madloom topo today.topo --diff plan.topo\n"
		   "  madloom topo fattree:8,3 --format svg -o tree.svg\n",
	.short_options = VIEW_SHORT_OPTIONS,
	.options = options,
	.main = topo_main,
};
