/* Counters as one JSON object, on one line if more follow. It is written a port at a time. */
#include "cli/show/sweep.h"
#include "formats/json.h"

static void add_names(struct json_object *json, const char *key, uint64_t mask)
{
	struct json_object *names = json_add(json, key, json_object_new_array());

	for (unsigned i = 0; i < PORT_COUNTER_COUNT; i++)
		if (mask >> i & 1)
			json_append(names, json_object_new_string(mdl_counter_nth(i)->key));
}

static void add_place(struct json_object *json, uint64_t guid, const char *description,
		      unsigned port)
{
	json_add_guid(json, "node_guid", guid);
	json_add_text(json, "node", description);
	json_add_number(json, "port", port);
}

static struct json_object *describe(const struct shown_sweep *sweep,
				    const struct mdl_sample *sample)
{
	struct json_object *json = json_object_new_object(), *values;

	add_place(json, sample->node_guid, sample->node, sample->port);
	json_add_number(json, "lid", sample->lid);
	json_add(json, "up", json_object_new_boolean(sample->up));
	if (sample_shows_peer(sample))
		add_place(json_add(json, "peer", json_object_new_object()), sample->peer_node_guid,
			  sample->peer, sample->peer_port);
	else
		json_add(json, "peer", NULL);
	values = json_add(json, "counters", json_object_new_object());
	for (unsigned i = 0; i < PORT_COUNTER_COUNT; i++)
		if (sample->known >> i & 1)
			json_add_number(values, mdl_counter_nth(i)->key, sample->counters[i]);
	add_names(json, "saturated", sample->saturated);
	if (!sweep->has_rates)
		return json;
	values = json_add(json, "per_second", json_object_new_object());
	for (unsigned i = 0; i < PORT_COUNTER_COUNT; i++) {
		char text[48];

		if (!(sample->has_per_second >> i & 1))
			continue;
		snprintf(text, sizeof(text), "%.3f", sample->per_second[i]);
		json_add(values, mdl_counter_nth(i)->key,
			 json_object_new_double_s(sample->per_second[i], text));
	}
	add_names(json, "reset", sample->reset);
	return json;
}

void sweep_json(const struct shown_sweep *sweep, FILE *out)
{
	const char *newline = sweep->is_repeated ? "" : "\n", *comma = "";

	fprintf(out, "{\"timestamp_seconds\":%.3f,\"duration_seconds\":%.3f,",
		sweep_timestamp(sweep), sweep->duration);
	fprintf(out, "\"unanswered_nodes\":%zu,\"unanswered_links\":%zu,\"unanswered_ports\":%zu,",
		sweep->result->unanswered_nodes, sweep->result->unanswered_links,
		sweep->result->unanswered_ports);
	fputs("\"ports\":[", out);
	for_each_sample(sample, sweep) {
		fprintf(out, "%s%s", comma, newline);
		if (!json_print(describe(sweep, sample), JSON_C_TO_STRING_NOSLASHESCAPE, "", out))
			return;
		comma = ",";
	}
	fprintf(out, "%s]}\n", newline);
}
