#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "analysis/rewrite/anonymize.h"
#include "analysis/rewrite/merge.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/tool/examine.h"
#include "formats/formats.h"

enum { OPTION_ANONYMIZE = OPTION_OWN, OPTION_FROM };

struct order {
	const char *output;
	bool anonymizes;
	bool names_fabric; /* by an option that only a fabric has a use for */
	char **files;
	size_t file_count;
	struct examination examination;
};

static int store(const struct order *order, struct topology *topology)
{
	struct output output;
	int error;

	if (order->anonymizes && !topology_anonymize(topology))
		return say_no_memory();
	if (output_begin(&output, order->output))
		return EXIT_FAILURE;
	error = topology_write_snapshot(topology, output.file);
	if (error && !ferror(output.file))
		say("cannot write the snapshot: %s", strerror(-error));
	return output_end(&output, !error) || error ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* What did not answer is part of the snapshot, and so no failure. */
static int record(struct order *order)
{
	struct examination *examination = &order->examination;
	int status;

	examination->reads_counters = true;
	examination->topics = ~(unsigned)TOPIC_PATH_SLS;
	status = examine(examination, &snapshot_command);
	if (!status && examination->is_live)
		survey_say_gaps(&examination->survey);
	if (!status)
		status = store(order, examination->topology);
	return examination_end(examination, status);
}

/* The files do not say when they were written, but their directories do. */
static int64_t time_of_files(const struct order *order)
{
	int64_t newest = 0;
	struct stat status;

	for (size_t i = 0; i < order->file_count; i++)
		if (!stat(order->files[i], &status) && status.st_mtime > newest)
			newest = status.st_mtime;
	return newest ?: time(NULL);
}

static int join_files(const struct order *order)
{
	const struct topology_opts opts = { .name_map = order->examination.name_map,
					    .read_json = topology_read_json };
	struct log log = { .write = say_logged };
	struct topology *topology;
	int status, error = topology_merge(order->files, order->file_count, &opts, &log, &topology);

	if (error) {
		say("%s", log.error);
		return error == -ENOMEM ? EXIT_FAILURE : EXIT_USAGE;
	}
	if (!topology->state.time)
		topology->state.time = time_of_files(order);
	status = store(order, topology);
	topology_free(topology);
	return status;
}

static void read_order(struct order *order, int argc, char **argv)
{
	const struct command *command = &snapshot_command;
	int code;

	while ((code = option_next(command, argc, argv)) >= 0) {
		if (code == OPTION_ANONYMIZE) {
			order->anonymizes = true;
		} else if (code == OPTION_FROM) {
			order->files[order->file_count++] = optarg;
		} else if (code == 'o') {
			order->output = optarg;
		} else {
			order->names_fabric |= code != OPTION_NAME_MAP;
			examine_option(&order->examination, command, code);
		}
	}
	if (!order->file_count)
		operands_none(command, argc, argv);
	else if (order->names_fabric)
		usage_error(command, "--from reads only files, so it takes no option for a fabric");
	while (optind < argc)
		order->files[order->file_count++] = argv[optind++];
}

static int snapshot_main(int argc, char **argv)
{
	struct order order = { .files = calloc((size_t)argc, sizeof(char *)) };
	int status;

	if (!order.files)
		return say_no_memory();
	read_order(&order, argc, argv);
	status =
		output_check(order.output, (const char *const *)order.files, order.file_count) ?:
			output_check(order.output, INPUTS(order.examination.name_map,
							  order.examination.tool.options.topology));
	if (!status)
		status = order.file_count ? join_files(&order) : record(&order);
	free(order.files);
	return status;
}

static const struct option options[] = {
	OPTION_FLAG("anonymize", OPTION_ANONYMIZE),
	OPTION_VALUE("from", OPTION_FROM),
	OUTPUT_OPTION,
	EXAMINE_OPTIONS,
	OPTIONS_END,
};

const struct command snapshot_command = {
	.name = "snapshot",
	.summary = "record the fabric, to check it or to run its twin elsewhere",
	.usage = "[OPTION...] [-o FILE]",
	.description =
		"Records all that a management program can see: nodes, ports, counters, tables,\n"
		"routes, subnet managers, and what did not answer, but no key. It never writes\n"
		"to the fabric. The file is a SOURCE for run, topo, check, routes and counters.\n",
	.option_help =
		"      --anonymize          replace the descriptions and the GUIDs\n"
		"      --from FILE...       join files instead: any SOURCE, and the routes that\n"
		"                           ibroute, dump_fts, OpenSM or ibdiagnet wrote\n" OUTPUT_HELP
			EXAMINE_HELP,
	.example = "  madloom snapshot -o night.snapshot\n"
		   "  madloom run -t night.snapshot --sm none -- iblinkinfo\n"
		   "  madloom snapshot --from links.txt routes.txt -o old.snapshot\n",
	.short_options = "o:" TOOL_SHORT_OPTIONS,
	.options = options,
	.main = snapshot_main,
};
