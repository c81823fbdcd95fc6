#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/client/client.h"
#include "cli/client/environment.h"
#include "cli/message.h"
#include "cli/tool/tool.h"
#include "fabric/address.h"
#include "formats/formats.h"
#include "formats/json.h"
#include "protocol/protocol.h"

/* More than Linux has minor numbers or a machine has slots for. */
enum { MAX_PORTS = 1024 };

/* The wire tables have the names of the states. */
static char *state_name(const char *field_name, uint8_t state, char text[MDL_TEXT_MAX])
{
	const struct mdl_field_info *field =
		mdl_field_named(mdl_attribute_find(MDL_CLASS_SMP, MDL_ATTR_PORT_INFO), field_name);
	uint8_t info[MDL_SIZEOF_PORT_INFO] = { 0 };

	mdl_field_set(info, field->field, state);
	return mdl_field_format(info, field, text, MDL_TEXT_MAX);
}

static const char *link_layer(const struct mdl_port_info *port)
{
	return port->link_layer == MDL_LINK_ETHERNET ? "Ethernet" : "InfiniBand";
}

static char *rate_of(const struct mdl_port_info *port, char text[RATE_NAME_MAX])
{
	return rate_name((struct rate){ port->lanes, port->speed }, text);
}

static void print_table(const struct mdl_port_info *ports, size_t count)
{
	char state[MDL_TEXT_MAX], physical[MDL_TEXT_MAX], rate[RATE_NAME_MAX],
		description[4 * sizeof(ports->description)];
	int width = sizeof("DEVICE") - 1;

	for (size_t i = 0; i < count; i++)
		if ((int)strlen(ports[i].device) > width)
			width = (int)strlen(ports[i].device);
	printf("%-*s  PORT  STATE       PHYSICAL  RATE       LID  SM LID  LINK LAYER  PORT GUID           NODE\n",
	       width, "DEVICE");
	for (const struct mdl_port_info *port = ports; port < ports + count; port++)
		printf("%-*s  %4u  %-10s  %-8s  %-7s  %5u  %6u  %-10s  0x%016" PRIx64 "  %s\n",
		       width, port->device, port->number,
		       state_name("LinkState", port->state, state),
		       state_name("PhysLinkState", port->physical_state, physical),
		       port->state == MDL_PORT_DOWN ? "-" : rate_of(port, rate), port->lid,
		       port->sm_lid, link_layer(port), port->guid,
		       escape(description, sizeof(description), port->description));
}

/* Only a simulated port has one. Returns JSON's null for any other. */
static struct json_object *address_of(const struct tool *tool, const struct mdl_port_info *port)
{
	char text[sizeof("0x0123456789abcdef")];
	struct json_object *address = NULL;
	struct directory directory;
	struct answer answer;

	if (port->node_type != MDL_NODE_ADAPTER)
		return NULL;
	if (tool->fabric)
		return json_object_new_string(inet_ntoa((struct in_addr){
			htonl(port_address(port_with_guid(tool->fabric, port->guid))) }));
	snprintf(text, sizeof(text), "0x%016" PRIx64, port->guid);
	if (!environment_get(PROTOCOL_ROOT_VARIABLE) || directory_find(&directory, NULL) ||
	    client_ask(&directory, (const char *[]){ "resolve", text, NULL }, false, &answer))
		return NULL;
	if (!answer.error)
		address = json_object_new_string(answer.text);
	free(answer.text);
	return address;
}

static int print_json(const struct tool *tool, const struct mdl_port_info *ports, size_t count)
{
	struct json_object *root = json_object_new_object();
	struct json_object *all = json_add(root, "ports", json_object_new_array());
	char text[MDL_TEXT_MAX];

	for (const struct mdl_port_info *port = ports; port < ports + count; port++) {
		struct json_object *json = json_append(all, json_object_new_object());

		json_add_text(json, "device", port->device);
		json_add_number(json, "port", port->number);
		json_add_text(json, "state", state_name("LinkState", port->state, text));
		json_add_text(json, "physical_state",
			      state_name("PhysLinkState", port->physical_state, text));
		json_add(json, "rate",
			 port->state == MDL_PORT_DOWN ?
				 NULL :
				 json_object_new_string(rate_of(port, text)));
		json_add_number(json, "lid", port->lid);
		json_add_number(json, "lmc", port->lmc);
		json_add_number(json, "sm_lid", port->sm_lid);
		json_add_text(json, "link_layer", link_layer(port));
		json_add_guid(json, "port_guid", port->guid);
		json_add_guid(json, "node_guid", port->node_guid);
		json_add_text(json, "node", port->description);
		json_add(json, "address", address_of(tool, port));
	}
	return json_print(root, JSON_STYLE, "\n", stdout) ? EXIT_SUCCESS : say_no_memory();
}

static int list_ports(struct tool *tool, bool as_json)
{
	static struct mdl_port_info ports[MAX_PORTS];
	int total = mdl_port_list(tool->context, ports, sizeof(ports[0]), MAX_PORTS);
	size_t count = 0;

	for (int i = 0; i < total && i < MAX_PORTS; i++)
		if ((!tool->options.device || !strcmp(tool->options.device, ports[i].device)) &&
		    (!tool->options.port_number || tool->options.port_number == ports[i].number))
			ports[count++] = ports[i];
	/* An open says why there is none, or finds a node of an embedded fabric by its name. */
	if (!count) {
		if (tool_open_port(tool))
			return EXIT_FAILURE;
		ports[count++] = tool->info;
	}
	if (as_json)
		return print_json(tool, ports, count);
	print_table(ports, count);
	return EXIT_SUCCESS;
}

static int ports_main(int argc, char **argv)
{
	struct tool tool = { 0 };
	bool as_json = false;
	int code, status;

	while ((code = option_next(&ports_command, argc, argv)) >= 0) {
		as_json |= code == OPTION_JSON;
		tool_option(&tool.options, &ports_command, code);
	}
	operands_none(&ports_command, argc, argv);
	status = tool_start(&tool, &ports_command);
	return tool_end(&tool, status ? status : list_ports(&tool, as_json));
}

static const struct option options[] = { OPTION_FLAG("json", OPTION_JSON), PORT_OPTIONS,
					 EMBEDDED_OPTIONS, OPTIONS_END };

const struct command ports_command = {
	.name = "ports",
	.summary = "list this host's ports",
	.usage = "[OPTION...]",
	.description =
		"Lists the local devices and ports, with their state, rate, LID, subnet manager\n"
		"and link layer. It sends nothing, and needs no permission. If there is no such\n"
		"port, the exit status is 1.\n",
	.option_help = "      --json               print JSON\n"
		       "  -C, --Ca DEVICE          only this adapter's ports\n"
		       "  -P, --Port NUMBER        only the ports of this number\n" EMBEDDED_HELP,
	.example = "  madloom ports -C mlx5_0\n",
	.short_options = PORT_SHORT_OPTIONS,
	.options = options,
	.main = ports_main,
};
