#include "cli/show/places.h"

#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"

char *name_node(const struct topology *topology, const struct state_node *node,
		char text[PLACE_NAME_MAX])
{
	char name[BRIEF_NAME_MAX];

	return escape(text, PLACE_NAME_MAX, topology_brief_name(topology, node, name));
}

char *name_port(const struct topology *topology, struct port_of at, char text[PLACE_NAME_MAX])
{
	sprintf(strchr(name_node(topology, at.node, text), '\0'), ":%u", at.port);
	return text;
}

char *name_cable(const struct topology *topology, struct port_of at, char text[PLACE_NAME_MAX])
{
	char far[PLACE_NAME_MAX];

	name_port(topology, at, text);
	if (far_end_of(at).node)
		stpcpy(stpcpy(strchr(text, '\0'), " - "), name_port(topology, far_end_of(at), far));
	return text;
}

struct json_object *json_new_port(const struct state_node *node, int port)
{
	struct json_object *json = json_object_new_object();

	json_add_guid(json, "node_guid", node->guid);
	json_add_text(json, "node", node->description);
	json_add(json, "port", port < 0 ? NULL : json_object_new_int(port));
	return json;
}

struct json_object *json_new_cable(const struct state_node *node, int port)
{
	struct json_object *json = json_new_port(node, port);
	const struct state_port *link = port > 0 ? &node->ports[port] : NULL;

	json_add(json, "peer",
		 link && link->peer ? json_new_port(link->peer, link->peer_port) : NULL);
	return json;
}

void print_escaped(const char *text, FILE *out)
{
	size_t size = 4 * strlen(text) + 8;
	char *escaped = malloc(size);

	fputs(escaped ? escape(escaped, size, text) : "(out of memory)", out);
	free(escaped);
}
