#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "cli/output.h"
#include "cli/show/page.h"
#include "cli/show/verdict.h"
#include "cli/tool/examine.h"
#include "cli/tool/failure.h"
#include "topology/source.h"

enum {
	OPTION_ALL = OPTION_OWN,
	OPTION_EXPECT,
	OPTION_IGNORE,
	OPTION_INTERVAL,
	OPTION_SINCE,
	OPTION_REPORT,
	OPTION_SKIP,
	OPTION_THRESHOLD,
};

static const struct format {
	const char *name;
	bool (*write)(const struct checkup *checkup, FILE *out);
} formats[] = {
	{ "text", verdict_write_text },
	{ "json", verdict_write_json },
	{ "prometheus", verdict_write_prometheus },
};

struct order {
	const struct format *format;
	const char *output, *report, *plan_source, *since;
	const char **ignore_files;
	size_t ignore_count;
	struct topology *plan, *earlier;
	struct ignores *ignores;
	struct check_opts opts;
	struct examination examination;
	struct checkup checkup;
};

static bool wants(const struct order *order, enum finding_kind kind)
{
	return !(order->opts.skipped >> kind & 1);
}

static bool wants_counters(const struct order *order)
{
	return wants(order, KIND_LINK_ERRORS) ||
	       (wants(order, KIND_CONGESTION) && order->examination.interval);
}

static void PRINTF_LIKE(2, 3) add_gap(struct checkup *checkup, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(checkup->gaps[checkup->gap_count++], GAP_MAX, format, arguments);
	va_end(arguments);
}

static void find_gaps(struct order *order)
{
	const struct examination *examination = &order->examination;
	struct checkup *checkup = &order->checkup;
	size_t unread = checkup->verdict.unread_ports;
	int sa_failure = examination->groups_failure;

	if (unread && wants_counters(order))
		add_gap(checkup, "the counters of %zu linked %s%s", unread,
			plural_of(unread, "port", "ports"),
			checkup->verdict.barred_ports ?
				"; our port shares no partition with some, so use the subnet manager's host" :
				"");
	if (!wants(order, KIND_UNREACHABLE))
		return;
	if (!checkup->routes)
		add_gap(checkup, "the routes, as no switch's table is known");
	else if (checkup->routes->unknown)
		add_gap(checkup,
			"%" PRIu64 " routes, which cross a switch whose table is not known",
			checkup->routes->unknown);
	if (sa_failure && sa_failure != -EHOSTUNREACH && sa_failure != -ENETDOWN)
		add_gap(checkup, "who is in the multicast groups; the SA, asked for that: %s",
			tool_failure(sa_failure));
}

static int write_to(const char *path, bool (*write)(const struct checkup *, FILE *),
		    const struct checkup *checkup)
{
	struct output output;
	bool is_whole;

	if (output_begin(&output, path))
		return EXIT_FAILURE;
	is_whole = write(checkup, output.file);
	if (!is_whole)
		say_no_memory();
	return output_end(&output, is_whole) || !is_whole ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int judge(struct order *order)
{
	const struct examination *examination = &order->examination;
	struct checkup *checkup = &order->checkup;

	if (order->earlier && examination->topology->state.time &&
	    order->earlier->state.time > examination->topology->state.time)
		say("%s is newer than what is checked, so what has grown or gone is not found",
		    order->since);
	if (!examination->is_live && examination->topology->state.is_simulated)
		snapshot_say_simulated(source_name(examination->tool.options.topology));
	if (order->earlier)
		examination_say_doubts(examination, order->earlier, order->since);
	order->opts.plan = order->plan;
	order->opts.earlier = order->earlier;
	order->opts.ignores = order->ignores;
	order->opts.judges_rates = examination->interval;
	checkup->shape = &examination->shape;
	checkup->routes = examination->has_routes ? &examination->routes : NULL;
	checkup->skipped = order->opts.skipped;
	if (!check_fabric(&checkup->verdict, checkup->shape, checkup->routes, &order->opts))
		return say_no_memory();
	find_gaps(order);
	if (write_to(order->output, order->format->write, checkup))
		return EXIT_FAILURE;
	if (order->report && write_to(order->report, page_write, checkup))
		return EXIT_FAILURE;
	if (checkup->verdict.counts[SEVERITY_ERROR])
		return EXIT_FINDINGS;
	return checkup->verdict.barred_ports && wants_counters(order) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct format *parse_format(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!strcmp(name, formats[i].name))
			return &formats[i];
	usage_error(&check_command, "--format takes text, json or prometheus, not \"%s\"", name);
}

static uint32_t parse_kinds(struct span list)
{
	char known[FINDING_KINDS * 24] = "", *end = known;
	uint32_t kinds = 0;

	for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
		end += sprintf(end, "%s%s", kind ? ", " : "", kind_name(kind));
	do {
		struct span name = list;

		list = span_split(&name, ',');
		if (kind_named(span_trim(name)) == FINDING_KINDS)
			usage_error(&check_command, "--skip: no kind \"%.*s\"; there are %s",
				    SPAN_ARGUMENTS(name), known);
		kinds |= 1U << kind_named(span_trim(name));
	} while (list.length);
	return kinds;
}

/* Returns an exit status. */
static int take_option(struct order *order, int code)
{
	struct log log = { 0 };

	if (code == OPTION_ALL)
		order->checkup.shows_all = true;
	else if (code == OPTION_EXPECT)
		order->plan_source = optarg;
	else if (code == OPTION_FORMAT || code == OPTION_JSON)
		order->format = parse_format(code == OPTION_JSON ? "json" : optarg);
	else if (code == OPTION_INTERVAL)
		order->examination.interval = option_seconds(&check_command, "--interval");
	else if (code == OPTION_SINCE)
		order->since = optarg;
	else if (code == OPTION_REPORT)
		order->report = optarg;
	else if (code == OPTION_SKIP)
		order->opts.skipped |= parse_kinds(span_of(optarg));
	else if (code == OPTION_THRESHOLD && thresholds_set(&order->opts.thresholds, optarg, &log))
		usage_error(&check_command, "--threshold: %s", log.error);
	else if (code == OPTION_IGNORE)
		order->ignore_files[order->ignore_count++] = optarg;
	else if (code == 'o')
		order->output = optarg;
	else
		examine_option(&order->examination, &check_command, code);
	if (code != OPTION_IGNORE || !ignores_read(&order->ignores, optarg, &log))
		return EXIT_SUCCESS;
	say("%s", log.error);
	return EXIT_USAGE;
}

static int check_output(const struct order *order, const char *path, const char *other)
{
	const struct examination *examination = &order->examination;

	return output_check(path, order->ignore_files, order->ignore_count) ?:
		       output_check(path, INPUTS(other, order->since, order->plan_source,
						 examination->name_map,
						 examination->tool.options.topology));
}

static int prepare(struct order *order, int argc, char **argv)
{
	struct examination *examination = &order->examination;
	int code, status = EXIT_SUCCESS;

	thresholds_init(&order->opts.thresholds);
	while (!status && (code = option_next(&check_command, argc, argv)) >= 0)
		status = take_option(order, code);
	if (status)
		return status;
	operands_none(&check_command, argc, argv);
	examination->topics = TOPIC_MULTICAST | TOPIC_GROUPS | TOPIC_MANAGERS |
			      (wants(order, KIND_PKEY_MISMATCH) ? TOPIC_ENFORCED_KEYS : 0U) |
			      (wants(order, KIND_FIRMWARE_MISMATCH) ? TOPIC_FIRMWARE : 0U);
	examination->reads_counters = wants_counters(order) || wants(order, KIND_FIRMWARE_MISMATCH);
	examination->skips_lanes = !wants(order, KIND_CREDIT_LOOP);
	status = check_output(order, order->output, order->report) ?:
			 check_output(order, order->report, NULL);
	if (order->since && !status)
		status = snapshot_load(order->since, "--since", examination->name_map,
				       &order->earlier);
	return order->plan_source && !status ?
		       source_load(order->plan_source, examination->name_map, &order->plan) :
		       status;
}

static int check_main(int argc, char **argv)
{
	struct order order = { .format = formats,
			       .ignore_files = calloc((size_t)argc, sizeof(char *)) };
	int status = order.ignore_files ? prepare(&order, argc, argv) : say_no_memory();

	if (!status)
		status = examine(&order.examination, &check_command);
	if (!status)
		status = judge(&order);
	verdict_release(&order.checkup.verdict);
	ignores_free(order.ignores);
	free(order.ignore_files);
	topology_free(order.plan);
	topology_free(order.earlier);
	return examination_end(&order.examination, status);
}

static const struct option options[] = {
	OPTION_FLAG("all", OPTION_ALL),
	OPTION_VALUE("expect", OPTION_EXPECT),
	OPTION_VALUE("format", OPTION_FORMAT),
	OPTION_VALUE("ignore", OPTION_IGNORE),
	OPTION_VALUE("interval", OPTION_INTERVAL),
	OPTION_FLAG("json", OPTION_JSON),
	OPTION_VALUE("since", OPTION_SINCE),
	OPTION_VALUE("report", OPTION_REPORT),
	OPTION_VALUE("skip", OPTION_SKIP),
	OPTION_VALUE("threshold", OPTION_THRESHOLD),
	OUTPUT_OPTION,
	EXAMINE_OPTIONS,
	OPTIONS_END,
};

const struct command check_command = {
	.name = "check",
	.summary = "say what is wrong with the fabric, and what to do",
	.usage = "[OPTION...]",
	.description =
		"Reads the fabric once and prints its findings, the worst first: subnet managers,\n"
		"silent nodes, links, counters, addresses, partitions, firmware, cabling and\n"
		"routes. It never writes to the fabric. The exit status is 0 with no errors, 3\n"
		"with errors, and 1 if it could not look.\n",
	.option_help =
		"      --format FORMAT      text (the default), json or prometheus\n"
		"      --json               the same as --format json\n"
		"      --all                in the text, every place of each finding\n"
		"      --report FILE        also write a web page that needs no network\n"
		"      --expect PLAN        also compare the cabling with PLAN, as topo --diff\n"
		"      --since SNAPSHOT     judge the counters by their growth since SNAPSHOT,\n"
		"                           and report the nodes and links that have gone\n"
		"      --interval SECONDS   read the counters twice, so far apart, and judge\n"
		"                           their rates and congestion\n"
		"      --threshold NAME=N   the most errors that a counter may have, or with\n"
		"                           --interval in an hour; default: 10 for a cable's\n"
		"                           errors, else 100; for PortXmitWait 10 percent\n"
		"      --skip KIND,...      leave out these kinds of findings\n"
		"      --ignore FILE        leave out the places that FILE lists: lines of a\n"
		"                           kind or *, and a NODE or NODE:PORT\n" OUTPUT_HELP
			EXAMINE_HELP,
	.example = "  madloom check --interval 10 --expect plan.topo\n",
	.short_options = "o:" TOOL_SHORT_OPTIONS,
	.options = options,
	.main = check_main,
};
