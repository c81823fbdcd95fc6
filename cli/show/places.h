/* Nodes, ports and cables, as the results of an analysis name them. */
#ifndef CLI_SHOW_PLACES_H
#define CLI_SHOW_PLACES_H

#include <stdio.h>

#include "analysis/path.h"
#include "formats/json.h"
#include "topology/topology.h"

enum { PLACE_NAME_MAX = 8 * BRIEF_NAME_MAX + 32 };

/* These escape, and return @text. As "leaf1", "leaf1:5", and with a cable "leaf1:5 - host003:1". */
char *name_node(const struct topology *topology, const struct state_node *node,
		char text[PLACE_NAME_MAX]);
char *name_port(const struct topology *topology, struct port_of at, char text[PLACE_NAME_MAX]);
char *name_cable(const struct topology *topology, struct port_of at, char text[PLACE_NAME_MAX]);

/* Objects of "node_guid", "node" and "port", which is null below 0; and for a cable "peer". */
struct json_object *json_new_port(const struct state_node *node, int port);
struct json_object *json_new_cable(const struct state_node *node, int port);

/* Prints text of any length that may have a user's bytes in it. */
void print_escaped(const char *text, FILE *out);

static inline const char *plural_of(uint64_t count, const char *one, const char *several)
{
	return count == 1 ? one : several;
}

#endif
