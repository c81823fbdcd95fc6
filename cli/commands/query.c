#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "cli/output.h"
#include "cli/tool/ask.h"
#include "cli/tool/failure.h"
#include "cli/tool/field.h"
#include "formats/json.h"

enum { OPTION_CLASS = OPTION_OWN, OPTION_LIST, OPTION_SM_KEY };
enum { VALUE_COLUMN = 33, PROBE_TIMEOUT_MS = 700, ALL_PATHS_TIMEOUT_MS = 120000 };

static const struct {
	const char *name;
	uint8_t mgmt_class;
} classes[] = {
	{ "smp", MDL_CLASS_SMP },
	{ "pma", MDL_CLASS_PERFORMANCE },
	{ "sa", MDL_CLASS_SA },
	{ "cc", MDL_CLASS_CONGESTION },
};

struct query {
	struct tool tool;
	const struct mdl_attribute *attribute;
	uint8_t mgmt_class;
	bool as_json, lacks_memory;

	struct target target;
	bool has_number;
	uint32_t number; /* the modifier, or a PMA's port */
	uint64_t mask, sm_key;
	uint8_t data[ASK_DATA_SIZE];
};

static void print_text(const struct mdl_attribute *attribute, const void *data)
{
	static const char dots[VALUE_COLUMN] = "................................";
	char text[MDL_TEXT_MAX], safe[4 * MDL_TEXT_MAX];

	for (size_t i = 0; i < attribute->field_count; i++) {
		const struct mdl_field_info *field = &attribute->fields[i];
		int gap = VALUE_COLUMN - 1 - (int)strlen(field->name);

		printf("%s:%.*s%s\n", field->name, gap < 1 ? 1 : gap, dots,
		       escape(safe, sizeof(safe),
			      mdl_field_format(data, field, text, sizeof(text))));
	}
}

static struct json_object *to_json(const struct mdl_attribute *attribute, const void *data)
{
	struct json_object *json = json_object_new_object();
	char text[MDL_TEXT_MAX];

	for (size_t i = 0; i < attribute->field_count; i++) {
		const struct mdl_field_info *field = &attribute->fields[i];

		if (field->format == MDL_FORMAT_DEC)
			json_add_number(json, field->name, mdl_field_get(data, field->field));
		else if (field->format == MDL_FORMAT_MTU)
			json_add_number(json, field->name,
					strtoul(mdl_field_format(data, field, text, sizeof(text)),
						NULL, 10));
		else
			json_add_text(json, field->name,
				      mdl_field_format(data, field, text, sizeof(text)));
	}
	return json;
}

static void print_records(const struct mdl_sa_result *result, void *arg)
{
	struct query *query = arg;
	struct output output;

	progress_clear();
	output_begin(&output, NULL);
	if (query->as_json)
		fputs("{\"records\":[", stdout);
	for (size_t i = 0; i < result->count && !query->lacks_memory; i++) {
		if (query->as_json) {
			fputs(i ? ",\n" : "\n", stdout);
			query->lacks_memory =
				!json_print(to_json(query->attribute, mdl_sa_record(result, i)),
					    JSON_C_TO_STRING_NOSLASHESCAPE, "", stdout);
		} else {
			printf("%s# %s %zu of %zu\n", i ? "\n" : "", query->attribute->name, i + 1,
			       result->count);
			print_text(query->attribute, mdl_sa_record(result, i));
		}
	}
	if (query->as_json)
		puts("\n]}");
	else if (!result->count)
		say("no %s matches", query->attribute->name);
	output_end(&output, true);
}

/* Their number is the square of the ports', and the SA sends none until it has them all. */
static bool asks_for_all_paths(const struct query *query)
{
	uint64_t ends = mdl_field_mask(MDL_PATH_RECORD_SLID) |
			mdl_field_mask(MDL_PATH_RECORD_SGID) |
			mdl_field_mask(MDL_PATH_RECORD_DLID) | mdl_field_mask(MDL_PATH_RECORD_DGID);

	return query->attribute->id == MDL_ATTR_PATH_RECORD && !(query->mask & ends);
}

static const char *explain_silence(const struct query *query)
{
	if (query->sm_key)
		return "the SA runs, but gives no answer to a wrong --smkey; if the key is right, allow more time with -t";
	return "the SA runs, but has not answered in time; allow more with -t MS, or ask for fewer records with FIELD=VALUE";
}

static int query_sa(struct query *query)
{
	struct tool *tool = &query->tool;
	struct mdl_query_opts opts = {
		.attribute = query->attribute->id,
		.method = query->attribute->mgmt_class ? MDL_METHOD_GET_TABLE : MDL_METHOD_GET,
		.mask = query->mask,
		.record = query->data,
		.sm_key = query->sm_key,
		.timeout_ms = tool->options.timeout_ms,
		.retries = tool->options.retries,
		.done = print_records,
		.arg = query,
	};
	/* Beforehand, as an SA that is at work on those may answer nothing else. */
	bool sa_runs = asks_for_all_paths(query) && !ask_whether_sa_runs(tool, PROBE_TIMEOUT_MS);
	int result;

	if (sa_runs && !opts.timeout_ms) {
		opts.timeout_ms = ALL_PATHS_TIMEOUT_MS;
		opts.retries = opts.retries ? opts.retries : MDL_NONE;
		progress_show("waiting for the SA to work out every path");
	}
	result = ask_sa(tool, opts);
	if (query->lacks_memory)
		return say_no_memory();
	if (result == -ETIMEDOUT && (sa_runs || !ask_whether_sa_runs(tool, PROBE_TIMEOUT_MS)))
		say("cannot get %s: %s", query->attribute->name, explain_silence(query));
	else if (result && !tool->device_is_gone)
		say("cannot get %s: %s", query->attribute->name, tool_sa_failure(tool, result));
	return result ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* An adapter's counters are by default those of the port that has the LID. */
static int select_port(struct query *query)
{
	uint8_t info[ASK_DATA_SIZE] = { 0 };
	int status = EXIT_SUCCESS;

	if (!query->has_number) {
		status = ask_node(&query->tool, &query->target, MDL_CLASS_SMP,
				  mdl_attribute_find(MDL_CLASS_SMP, MDL_ATTR_NODE_INFO), 0, info);
		if (status && !query->tool.signal)
			say("that SMP was to find the port; with a PORT after the target, none is sent");
		if (mdl_field_get(info, MDL_NODE_INFO_NODE_TYPE) != MDL_NODE_SWITCH)
			query->number = (uint32_t)mdl_field_get(info, MDL_NODE_INFO_LOCAL_PORT);
	}
	mdl_field_set(query->data, MDL_PORT_COUNTERS_PORT_SELECT, query->number);
	query->number = 0;
	return status;
}

static int query_node(struct query *query)
{
	int status =
		target_resolve(&query->tool, &query->target, query->mgmt_class != MDL_CLASS_SMP);

	if (!status && query->attribute->mgmt_class == MDL_CLASS_PERFORMANCE)
		status = select_port(query);
	if (!status)
		status = ask_node(&query->tool, &query->target, query->mgmt_class, query->attribute,
				  query->number, query->data);
	if (status)
		return status;
	if (query->as_json)
		return json_print(to_json(query->attribute, query->data), JSON_STYLE, "\n",
				  stdout) ?
			       EXIT_SUCCESS :
			       say_no_memory();
	printf("# %s of %s\n", query->attribute->name, query->target.text);
	print_text(query->attribute, query->data);
	return EXIT_SUCCESS;
}

static int list_attributes(void)
{
	const struct mdl_attribute *attribute;

	for (size_t i = 0; (attribute = mdl_attribute_nth(i)); i++) {
		const char *name = "any";

		if (attribute->mgmt_class == MDL_CLASS_CM)
			continue;
		for (size_t c = 0; c < ARRAY_SIZE(classes); c++)
			if (classes[c].mgmt_class == attribute->mgmt_class)
				name = classes[c].name;
		printf("%-3s  0x%04x  %s\n", name, attribute->id, attribute->name);
	}
	return EXIT_SUCCESS;
}

static uint8_t parse_class(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		if (!strcasecmp(name, classes[i].name))
			return classes[i].mgmt_class;
	usage_error(&query_command, "--class takes smp, pma, sa or cc, not \"%s\"", name);
}

static void settle_class(struct query *query, bool has_target)
{
	uint8_t own = query->attribute->mgmt_class;

	if (own && query->mgmt_class && own != query->mgmt_class)
		usage_error(&query_command, "%s belongs to another class", query->attribute->name);
	if (own == MDL_CLASS_CM)
		usage_error(
			&query_command,
			"%s is a message of the communication manager, which cannot be asked for",
			query->attribute->name);
	if (own)
		query->mgmt_class = own;
	else if (!query->mgmt_class)
		query->mgmt_class = has_target ? MDL_CLASS_PERFORMANCE : MDL_CLASS_SA;
}

static void refuse_mismatches(const struct query *query)
{
	const struct command *command = &query_command;
	const char *name = query->attribute->name;
	bool asks_sa = query->mgmt_class == MDL_CLASS_SA;

	/* The SA's refusal would look like that of a host with no SA, or never come. */
	if (asks_sa && (query->attribute->id == MDL_ATTR_INFORM_INFO ||
			query->attribute->id == MDL_ATTR_NOTICE))
		usage_error(command, "the SA gives no %s; its subscriptions are InformInfoRecord",
			    name);
	if (asks_sa && query->tool.options.topology)
		usage_error(
			command,
			"a fabric of --topology has no SA; use \"madloom run -t %s -- madloom query ...\"",
			query->tool.options.topology);
	if (asks_sa && query->tool.options.m_key)
		usage_error(command,
			    "-y is for SMPs, and %s comes from the SA, whose key is --smkey", name);
	if (query->tool.options.pkey && (asks_sa || query->mgmt_class == MDL_CLASS_SMP))
		usage_error(command, "--pkey is for counters and congestion control; %s",
			    asks_sa ? "the SA is asked in the default partition" :
				      "SMPs belong to no partition");
	if (!asks_sa && query->sm_key)
		usage_error(command,
			    "--smkey is for the SA, and %s comes from a node, whose key is -y",
			    name);
}

static void read_operands(struct query *query, int argc, char **argv)
{
	const struct command *command = &query_command;

	if (optind == argc)
		usage_error(command, "no attribute to ask for; --list shows them");
	query->attribute = mdl_attribute_named(argv[optind]);
	if (!query->attribute)
		usage_error(command, "no attribute \"%s\"; --list shows them", argv[optind]);
	settle_class(query, ++optind < argc);
	if (query->mgmt_class == MDL_CLASS_SA) {
		query->mask = operand_fields(command, query->attribute, argv + optind, query->data);
		return;
	}
	query->target = target_parse(command, optind < argc ? argv[optind++] : "0");
	if (optind < argc) {
		bool is_port = query->mgmt_class == MDL_CLASS_PERFORMANCE;

		optarg = argv[optind++];
		query->has_number = true;
		query->number = (uint32_t)option_number(command, is_port ? "PORT" : "MODIFIER", 0,
							is_port ? UINT8_MAX : UINT32_MAX);
	}
	operands_none(command, argc, argv);
}

static int query_main(int argc, char **argv)
{
	struct query query = { 0 };
	int code, status;

	while ((code = option_next(&query_command, argc, argv)) >= 0) {
		if (code == OPTION_LIST && argc > 2)
			usage_error(&query_command, "--list takes no other argument");
		if (code == OPTION_LIST)
			return list_attributes();
		if (code == OPTION_CLASS)
			query.mgmt_class = parse_class(optarg);
		else if (code == OPTION_SM_KEY)
			query.sm_key = option_number(&query_command, "--smkey", 0, UINT64_MAX);
		else if (code == OPTION_JSON)
			query.as_json = true;
		else
			tool_option(&query.tool.options, &query_command, code);
	}
	read_operands(&query, argc, argv);
	refuse_mismatches(&query);
	status = tool_start(&query.tool, &query_command);
	if (!status)
		status = tool_open_port(&query.tool);
	if (!status)
		status = query.mgmt_class == MDL_CLASS_SA ? query_sa(&query) : query_node(&query);
	target_release(&query.target);
	return tool_end(&query.tool, status);
}

static const struct option options[] = {
	OPTION_VALUE("class", OPTION_CLASS),
	OPTION_FLAG("json", OPTION_JSON),
	OPTION_FLAG("list", OPTION_LIST),
	OPTION_VALUE("smkey", OPTION_SM_KEY),
	PKEY_OPTION,
	TOOL_OPTIONS,
	OPTIONS_END,
};

const struct command query_command = {
	.name = "query",
	.summary = "get one attribute of a node, or records of the SA",
	.usage = "[OPTION...] ATTRIBUTE [TARGET [MODIFIER | PORT]]\n"
		 "       madloom query [OPTION...] RECORD [FIELD=VALUE...]\n"
		 "       madloom query --list",
	.description =
		"Gets one attribute of TARGET, or all records of the SA whose fields match.\n"
		"TARGET is a LID; a port or node GUID, of more than six characters; a directed\n"
		"route, such as 0,1,7; or a LID and a route from there, as 12:0,7. The default\n"
		"is our own port. MODIFIER is an SMP's attribute modifier, and PORT is the port\n"
		"whose counters are wanted. Names may be in any letter case. That no record\n"
		"matches is no failure.\n",
	.option_help =
		"      --list               list the attributes and records, with their classes\n"
		"      --json               print JSON\n"
		"      --class CLASS        whom to ask for an attribute that several classes\n"
		"                           have, such as ClassPortInfo: smp, pma, sa or cc;\n"
		"                           default: pma if there is a TARGET, else sa\n"
		"      --smkey KEY          the SM_Key, for the records that need trust\n" PKEY_HELP
			TOOL_HELP(1000, 2),
	.example =
		"  madloom query PortInfo 0,1 3\n  madloom query PathRecord SLID=1 DLID=9 --json\n",
	.short_options = TOOL_SHORT_OPTIONS,
	.options = options,
	.main = query_main,
};
