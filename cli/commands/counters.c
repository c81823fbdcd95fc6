#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/message.h"
#include "cli/output.h"
#include "cli/show/sweep.h"
#include "cli/source.h"
#include "cli/tool/failure.h"
#include "cli/tool/survey.h"
#include "state/record.h"

enum { OPTION_ALL = OPTION_OWN, OPTION_COUNT, OPTION_EVERY };

static const struct format {
	const char *name;
	void (*write)(const struct shown_sweep *sweep, FILE *out);
} formats[] = {
	{ "table", sweep_table },
	{ "json", sweep_json },
	{ "csv", sweep_csv },
	{ "prometheus", sweep_prometheus },
};

struct monitor {
	const struct format *format;
	const char *output, *name_map;
	uint64_t every, count;
	bool shows_all;

	struct tool tool;
	struct survey survey;
	uint64_t sweeps;
};

static int write_sweep(struct monitor *monitor, struct shown_sweep *sweep, bool is_whole)
{
	struct output output;
	int status = output_begin(&output, monitor->output);

	if (status)
		return status;
	sweep->is_repeated = monitor->every && !*output.draft;
	sweep->is_first = !monitor->sweeps || *output.draft;
	errno = 0;
	monitor->format->write(sweep, output.file);
	status = errno == ENOMEM ? say_no_memory() : EXIT_SUCCESS;
	return output_end(&output, is_whole && !status) ?: status;
}

static int show_sweep(struct monitor *monitor, struct shown_sweep *sweep)
{
	const struct survey *survey = &monitor->survey;
	struct mdl_sample *samples = calloc(survey->result.sample_count + 1, sizeof(*samples));
	int status;

	if (!samples)
		return say_no_memory();
	for (size_t i = 0; i < survey->result.sample_count; i++)
		survey_sample(survey, i, &samples[i]);
	sweep->samples = samples;
	clock_gettime(CLOCK_REALTIME, &sweep->time);
	survey_say_gaps(survey);
	status = write_sweep(monitor, sweep, !survey->result.error);
	free(samples);
	return status;
}

/* Returns the exit status so far, and in @can_go_on whether another sweep makes sense. */
static int sweep_once(struct monitor *monitor, bool *can_go_on)
{
	struct tool *tool = &monitor->tool;
	const struct mdl_survey_result *result = &monitor->survey.result;
	uint64_t began = mdl_now(tool->context);
	struct shown_sweep sweep = { .result = result,
				     .has_rates = monitor->every,
				     .shows_all = monitor->shows_all };
	int status = monitor->name_map ? names_read(&monitor->survey.names, monitor->name_map) : 0;

	*can_go_on = true;
	if (status)
		return status;
	status = survey_run(&monitor->survey, mdl_survey_sweep);
	sweep.duration = (double)(mdl_now(tool->context) - began) / (double)SECOND;
	*can_go_on = !tool->signal && !tool->device_is_gone && result->error != -ENOMEM;
	/* Ctrl-C is how a monitor ends, and its last whole sweep has been shown. */
	if (tool->signal && monitor->sweeps)
		return EXIT_SUCCESS;
	if (tool->signal)
		say("interrupted; the result is not whole");
	if (status && !result->sample_count)
		return status;
	if (show_sweep(monitor, &sweep)) {
		*can_go_on = false;
		return EXIT_FAILURE;
	}
	monitor->sweeps++;
	return status || result->unanswered_nodes || result->unanswered_links ||
			       result->unanswered_ports ?
		       EXIT_FAILURE :
		       EXIT_SUCCESS;
}

static int monitor_fabric(struct monitor *monitor)
{
	int worst = EXIT_SUCCESS;

	for (uint64_t round = 1;; round++) {
		uint64_t began = mdl_now(monitor->tool.context);
		bool can_go_on;
		int status = sweep_once(monitor, &can_go_on);

		if (!monitor->every || !can_go_on || !monitor->sweeps)
			return status;
		worst = status ? status : worst;
		if (round == monitor->count)
			return worst;
		if (!tool_sleep_until(&monitor->tool, began + monitor->every))
			return EXIT_SUCCESS;
	}
}

static const struct format *parse_format(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!strcmp(name, formats[i].name))
			return &formats[i];
	usage_error(&counters_command, "--format takes table, json, csv or prometheus, not \"%s\"",
		    name);
}

static bool can_be_read_only_once(const char *path)
{
	struct stat status;

	return !strcmp(path, "-") || (!stat(path, &status) && S_ISFIFO(status.st_mode));
}

static void read_options(struct monitor *monitor, int argc, char **argv)
{
	const struct command *command = &counters_command;
	int code;

	while ((code = option_next(command, argc, argv)) >= 0) {
		if (code == OPTION_ALL)
			monitor->shows_all = true;
		else if (code == OPTION_COUNT)
			monitor->count = option_number(command, "--count", 1, INT64_MAX);
		else if (code == OPTION_EVERY)
			monitor->every = option_seconds(command, "--every");
		else if (code == OPTION_FORMAT || code == OPTION_JSON)
			monitor->format = parse_format(code == OPTION_JSON ? "json" : optarg);
		else if (code == OPTION_NAME_MAP)
			monitor->name_map = optarg;
		else if (code == 'o')
			monitor->output = optarg;
		else
			tool_option(&monitor->tool.options, command, code);
	}
	operands_none(command, argc, argv);
	if (monitor->count && !monitor->every)
		usage_error(command, "--count needs --every");
	if (monitor->every && monitor->name_map && can_be_read_only_once(monitor->name_map))
		usage_error(
			command,
			"--every reads the names again for each sweep, so they must be in a regular file");
}

static int load_source(struct tool *tool)
{
	const char *source = tool->options.topology;
	int status = source ? source_load_to_run(source, NULL, &tool->topology) : EXIT_SUCCESS;
	const struct state *state = tool->topology ? &tool->topology->state : NULL;

	if (!state || !state->is_recorded)
		return status;
	for (uint32_t i = 0; i < state->node_count && !state->is_simulated; i++)
		for (unsigned number = 0; number <= state->nodes[i]->port_count; number++)
			if (record_readings(state->nodes[i], number))
				return status;
	say("%s has no counters from a real fabric, so these are the simulator's", source);
	return status;
}

static int counters_main(int argc, char **argv)
{
	struct monitor monitor = { .format = formats };
	struct tool *tool = &monitor.tool;
	int status;

	read_options(&monitor, argc, argv);
	status = output_check(monitor.output, INPUTS(monitor.name_map, tool->options.topology)) ?:
			 load_source(tool);
	if (status)
		return status;
	status = tool_start(tool, &counters_command);
	if (!status)
		status = tool_open_port(tool);
	if (!status)
		status = survey_open(&monitor.survey, tool,
				     monitor.shows_all ? MDL_SURVEY_PORT0 : 0);
	if (!status)
		status = monitor_fabric(&monitor);
	survey_close(&monitor.survey);
	return tool_end(tool, status);
}

static const struct option options[] = {
	OPTION_FLAG("all", OPTION_ALL),
	OPTION_VALUE("count", OPTION_COUNT),
	OPTION_VALUE("every", OPTION_EVERY),
	OPTION_VALUE("format", OPTION_FORMAT),
	OPTION_FLAG("json", OPTION_JSON),
	OUTPUT_OPTION,
	NAME_MAP_OPTION,
	WINDOW_OPTION,
	PKEY_OPTION,
	TOOL_OPTIONS,
	OPTIONS_END,
};

const struct command counters_command = {
	.name = "counters",
	.summary = "read the counters of every linked port",
	.usage = "[OPTION...]",
	.description =
		"Discovers the fabric and reads the counters of every linked port, in parallel,\n"
		"and of the switch ports that are down and have errors. It needs a subnet\n"
		"manager, and never writes to the fabric. If a node does not answer, or shares\n"
		"its LID with another, the rest is printed and the exit status is 1.\n",
	.option_help =
		"      --format FORMAT      table (the default), json, csv or prometheus\n"
		"      --json               the same as --format json\n"
		"      --all                in the table, also the linked ports without errors;\n"
		"                           in every format, also each enhanced port 0\n"
		"      --every SECONDS      sweep again and again until Ctrl-C, and show rates\n"
		"      --count N            with --every: end after N sweeps\n" OUTPUT_HELP
			NAME_MAP_HELP WINDOW_HELP PKEY_HELP TOOL_HELP(250, 7),
	.example = "  madloom counters --every 15 --format prometheus --output infiniband.prom\n",
	.short_options = "o:" TOOL_SHORT_OPTIONS,
	.options = options,
	.main = counters_main,
};
