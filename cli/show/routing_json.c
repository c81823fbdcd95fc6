#include <stdlib.h>

#include "cli/show/routing.h"
#include "formats/hostlist.h"

static struct json_object *new_port(struct port_of at)
{
	return json_new_port(at.node, (int)at.port);
}

static struct json_object *new_cable(struct port_of at)
{
	return json_new_cable(at.node, (int)at.port);
}

static struct json_object *add_pair(struct json_object *json, const struct pair *pair)
{
	json_add(json, "from", new_port(pair->from));
	json_add(json, "to", new_port(pair->to));
	json_add_number(json, "lid", pair->lid);
	return json;
}

static void add_end(struct json_object *json, struct port_of at, enum fate fate)
{
	json_add(json, "ends_at", json_new_port(at.node, at.port ? (int)at.port : -1));
	json_add_text(json, "cause", fate_key(fate));
}

static void add_reach(struct json_object *json, const struct routes *routes)
{
	struct json_object *list;
	char key[24];

	json_add_number(json, "pairs", routes->pairs);
	json_add_number(json, "unreachable", routes->unreachable);
	list = json_add(json, "unreachable_examples", json_object_new_array());
	for (size_t i = 0; i < routes->dead_end_count; i++) {
		const struct dead_end *end = &routes->dead_ends[i];
		struct json_object *entry = json_append(list, json_object_new_object());

		add_end(add_pair(entry, &end->example), end->at, end->fate);
		json_add_number(entry, "pairs", end->pairs);
	}
	json_add_number(json, "unknown", routes->unknown);
	json_add_number(json, "inactive_ports", routes->inactive_count);
	list = json_add(json, "hops", json_object_new_object());
	for (size_t hops = 0; hops < routes->hop_limit; hops++) {
		snprintf(key, sizeof(key), "%zu", hops);
		if (routes->by_hops[hops])
			json_add_number(list, key, routes->by_hops[hops]);
	}
}

static void add_loop(struct json_object *json, const struct credit_loop *loop)
{
	struct json_object *list =
		json_add(json, "credit_loop", loop->length ? json_object_new_array() : NULL);

	for (const struct loop_step *step = loop->steps; step < loop->steps + loop->length;
	     step++) {
		struct json_object *entry = json_append(list, new_cable(step->out));

		json_add_number(entry, "vl", step->lane);
		add_pair(json_add(entry, "example", json_object_new_object()), &step->example);
	}
	json_add(json, "credit_loop_assumes_one_sl",
		 json_object_new_boolean(loop->length && !loop->is_certain));
}

static void add_trees(struct json_object *json, const struct routes *routes)
{
	struct json_object *multicast = json_add(json, "multicast", json_object_new_object());
	struct json_object *lists[2];

	json_add_number(multicast, "groups", routes->groups);
	json_add_number(multicast, "unknown", routes->unknown_groups);
	lists[false] = json_add(multicast, "unreached", json_object_new_array());
	lists[true] = json_add(multicast, "loops", json_object_new_array());
	for (size_t i = 0; i < routes->tree_fault_count; i++) {
		const struct tree_fault *fault = &routes->tree_faults[i];

		json_add_number(json_append(lists[fault->is_loop], new_cable(fault->at)), "mlid",
				fault->mlid);
	}
}

static void add_balance(struct json_object *list, const struct balance *balance)
{
	struct json_object *json = json_append(list, json_object_new_object()), *busiest;

	json_add_number(json, "tier", balance->tier);
	json_add_text(json, "direction", direction_name(balance->direction));
	json_add_number(json, "link_count", balance->links);
	json_add_number(json, "least", balance->least);
	json_add_number(json, "most", balance->most);
	json_add_number(json, "total", balance->total);
	busiest = json_add(json, "busiest", json_object_new_array());
	for (size_t i = 0; i < BUSIEST_LINKS && balance->busiest[i].out.node; i++)
		json_add_number(json_append(busiest, new_cable(balance->busiest[i].out)), "pairs",
				balance->busiest[i].pairs);
}

struct json_object *routes_to_json(const struct routes *routes)
{
	struct json_object *json = json_object_new_object(), *list;

	add_reach(json, routes);
	add_loop(json, &routes->loop);
	add_trees(json, routes);
	list = json_add(json, "balance", json_object_new_array());
	for (size_t i = 0; i < routes->balance_count; i++)
		add_balance(list, &routes->balances[i]);
	return json;
}

static void add_errors(struct json_object *json, struct port_of at)
{
	const struct readings *readings = record_readings(at.node, at.port);
	bool is_known = readings && readings->known;
	struct json_object *errors =
		json_add(json, "errors", is_known ? json_object_new_object() : NULL);

	for (unsigned i = 0; is_known && i < PORT_COUNTER_COUNT; i++)
		if (port_counters[i].info.kind == MDL_COUNTS_ERRORS && readings->values[i])
			json_add_number(errors, port_counters[i].info.key, readings->values[i]);
}

struct json_object *path_to_json(const struct pair *pair, const struct packet_path *path)
{
	struct json_object *json = add_pair(json_object_new_object(), pair), *list;
	char rate[RATE_NAME_MAX];

	json_add(json, "arrives", json_object_new_boolean(path->fate == FATE_ARRIVES));
	if (path->fate != FATE_ARRIVES)
		add_end(json, path->end, path->fate);
	list = json_add(json, "path", json_object_new_array());
	for (const struct port_of *at = path->exits; at < path->exits + path->count; at++) {
		struct json_object *hop = json_append(list, new_cable(*at));

		json_add_text(hop, "rate", rate_name(at->node->ports[at->port].rate, rate));
		add_errors(hop, *at);
		add_errors(json_object_object_get(hop, "peer"), far_end_of(*at));
	}
	return json;
}

static bool add_hosts(struct json_object *json, const char *key, const struct topology *topology,
		      const bool *is_in)
{
	char *list = hostlist_of_nodes(topology, is_in);

	if (!list)
		return false;
	json_add_text(json, key, list);
	free(list);
	return true;
}

bool crowd_add_to_json(const struct topology *topology, const struct crowd *crowd,
		       struct json_object *json)
{
	json_add_number(json, "pairs", crowd->pairs);
	return add_hosts(json, "sources", topology, crowd->nodes[SOURCES]) &&
	       add_hosts(json, "destinations", topology, crowd->nodes[DESTINATIONS]);
}

struct json_object *moves_to_json(const struct diff *diff, const struct moves *moves)
{
	const struct topology *was = diff->topologies[PLANNED], *is = diff->topologies[FOUND];
	struct json_object *json = json_object_new_object();

	json_add_number(json, "pairs", moves->pairs);
	json_add_number(json, "unknown", moves->unknown);
	if (crowd_add_to_json(is, &moves->moved,
			      json_add(json, "moved", json_object_new_object())) &&
	    crowd_add_to_json(was, &moves->lost,
			      json_add(json, "lost", json_object_new_object())) &&
	    crowd_add_to_json(is, &moves->gained,
			      json_add(json, "gained", json_object_new_object())) &&
	    add_hosts(json, "gone_hosts", was, moves->alone[PLANNED]) &&
	    add_hosts(json, "new_hosts", is, moves->alone[FOUND]))
		return json;
	json_object_put(json);
	return NULL;
}
