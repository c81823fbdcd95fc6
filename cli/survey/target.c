#include "cli/survey/target.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "cli/survey/ask.h"
#include "cli/survey/discovery.h"

/* A discovery finds a GUID without the SA, so that is not waited for long. */
enum { LOOK_UP_TIMEOUT_MS = 300 };

static bool scan_number(const char **text, int base, uint64_t max, uint64_t *value)
{
	char *end;

	if (!isxdigit((unsigned char)**text))
		return false;
	errno = 0;
	*value = strtoull(*text, &end, strncasecmp(*text, "0x", 2) ? base : 16);
	if (end == *text || errno || *value > max)
		return false;
	*text = end;
	return true;
}

static bool scan_path(const char *text, struct mdl_address *to)
{
	uint64_t port;

	if (*text++ != '0')
		return false;
	while (*text == ',' && to->hop_count < MDL_HOPS_MAX) {
		text++;
		if (!scan_number(&text, 10, UINT8_MAX - 1, &port) || !port)
			return false;
		to->path[to->hop_count++] = (uint8_t)port;
	}
	return !*text;
}

struct target target_parse(const struct command *command, const char *text)
{
	struct target target = { .text = text };
	const char *rest = text;
	uint64_t number = 0;
	bool valid;

	if (text[0] == '0' && (!text[1] || text[1] == ',')) {
		valid = scan_path(text, &target.address);
	} else if (strcspn(text, ":") > strlen("0xffff")) {
		valid = scan_number(&rest, 16, UINT64_MAX, &target.guid) && !*rest && target.guid;
	} else {
		valid = scan_number(&rest, 10, MDL_LID_UNICAST_MAX, &number) && number &&
			(!*rest || (*rest == ':' && scan_path(rest + 1, &target.address)));
		target.address.lid = (uint16_t)number;
	}
	if (!valid)
		usage_error(
			command,
			"\"%s\" is no LID (1 to 49151), GUID (16 hexadecimal digits) or directed route (as 0,1,7)",
			text);
	return target;
}

static void take_lid(const struct mdl_sa_result *result, void *arg)
{
	if (result->count)
		*(uint16_t *)arg = (uint16_t)mdl_field_get(result->records, MDL_NODE_RECORD_LID);
}

static bool look_up(struct tool *tool, struct target *target)
{
	static const enum mdl_field fields[] = { MDL_NODE_RECORD_PORT_GUID, MDL_NODE_RECORD_GUID };
	int result = tool->topology || tool->info.state != MDL_PORT_ACTIVE;

	for (size_t i = 0; i < ARRAY_SIZE(fields) && !result && !target->address.lid; i++) {
		uint8_t record[MDL_SIZEOF_NODE_RECORD] = { 0 };

		mdl_field_set(record, fields[i], target->guid);
		result = ask_sa(tool, (struct mdl_query_opts){ .attribute = MDL_ATTR_NODE_RECORD,
							       .mask = mdl_field_mask(fields[i]),
							       .record = record,
							       .timeout_ms = LOOK_UP_TIMEOUT_MS,
							       .retries = MDL_NONE,
							       .done = take_lid,
							       .arg = &target->address.lid });
	}
	return target->address.lid;
}

static bool find_in_graph(const struct graph *graph, struct target *target, bool by_node)
{
	for (size_t i = 0; i < graph->count; i++) {
		const struct found_node *node = graph->nodes[i];

		for (unsigned port = 0; port <= node->port_count; port++)
			if (node->ports[port].guid &&
			    target->guid == (by_node ? node->by_guid.key : node->ports[port].guid))
				return graph_route(graph, node, port, false, &target->address);
	}
	return false;
}

static int search(struct tool *tool, struct target *target)
{
	struct discovery discovery;
	int status = discovery_open(&discovery, tool, 0);

	if (!status)
		status = discovery_run(&discovery);
	if (tool->signal)
		say("interrupted before %s was found", target->text);
	if (!status && !find_in_graph(&discovery.graph, target, false) &&
	    !find_in_graph(&discovery.graph, target, true)) {
		say("none of the %zu nodes that answer has the GUID %s", discovery.graph.count,
		    target->text);
		status = EXIT_FAILURE;
	}
	discovery_close(&discovery);
	return status;
}

int target_resolve(struct tool *tool, struct target *target, bool needs_lid)
{
	uint8_t info[ASK_DATA_SIZE] = { 0 };
	bool by_lid = target->address.lid;
	int status = EXIT_SUCCESS;

	if (tool->info.state == MDL_PORT_DOWN &&
	    (needs_lid || by_lid || target->guid || target->address.hop_count)) {
		tool_say_no_link(tool);
		return EXIT_FAILURE;
	}
	if ((needs_lid && tool->info.state != MDL_PORT_ACTIVE) ||
	    (by_lid && (!tool->info.lid || !tool->info.sm_lid))) {
		say("%s/%u is not Active, and a LID is no use without a subnet manager; start one%s",
		    tool->info.device, tool->info.number,
		    needs_lid ? "" : ", or give a directed route");
		return EXIT_FAILURE;
	}
	if (target->guid && !look_up(tool, target))
		status = tool->signal ? EXIT_FAILURE : search(tool, target);
	if (status || !needs_lid || (target->address.lid && !target->address.hop_count))
		return status;
	status = ask_node(tool, target, MDL_CLASS_SMP,
			  mdl_attribute_find(MDL_CLASS_SMP, MDL_ATTR_PORT_INFO), 0, info);
	target->address =
		(struct mdl_address){ .lid = (uint16_t)mdl_field_get(info, MDL_PORT_INFO_LID) };
	if (status || target->address.lid)
		return status;
	say("%s has no LID", target->text);
	return EXIT_FAILURE;
}
