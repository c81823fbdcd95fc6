/* What the routes do, for people and as JSON. */
#ifndef CLI_SHOW_ROUTING_H
#define CLI_SHOW_ROUTING_H

#include "analysis/crowd.h"
#include "analysis/routes.h"
#include "cli/show/places.h"

void routes_write_text(const struct topology *topology, const struct routes *routes, FILE *out);
struct json_object *routes_to_json(const struct routes *routes);

void path_write_text(const struct topology *topology, const struct pair *pair,
		     const struct packet_path *path, FILE *out);
struct json_object *path_to_json(const struct pair *pair, const struct packet_path *path);

/* False or NULL without memory. */
bool moves_write_text(const struct diff *diff, const struct moves *moves, FILE *out);
struct json_object *moves_to_json(const struct diff *diff, const struct moves *moves);

/* Prints the hosts, each role on a line. False without memory. */
bool crowd_write_text(const struct topology *topology, const struct crowd *crowd, FILE *out);
/* Adds "pairs", "sources" and "destinations" to @json. */
bool crowd_add_to_json(const struct topology *topology, const struct crowd *crowd,
		       struct json_object *json);

#endif
