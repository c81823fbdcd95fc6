#include "formats/diff_write.h"

#include <errno.h>

#include "formats/formats.h"
#include "formats/json.h"

static const struct {
	const char *word, *key;
} changes[CHANGE_KINDS] = {
	[CHANGE_MISSING_NODE] = { "missing", "missing_node" },
	[CHANGE_NEW_NODE] = { "new", "new_node" },
	[CHANGE_MISSING] = { "missing", "missing" },
	[CHANGE_NEW] = { "new", "new" },
	[CHANGE_MOVED] = { "moved", "moved" },
	[CHANGE_DEGRADED] = { "degraded", "degraded" },
	[CHANGE_UPGRADED] = { "upgraded", "upgraded" },
};

static void write_line(const struct diff *diff, const struct difference *difference, FILE *file)
{
	enum side side = difference->ends[FOUND].node ? FOUND : PLANNED;
	struct cable_end end = difference->ends[side], planned = difference->ends[PLANNED];
	char label[NODE_LABEL_MAX], is[RATE_NAME_MAX], was[RATE_NAME_MAX];

	fprintf(file, "%-10s", changes[difference->change].word);
	if (end.port)
		write_cable(diff->topologies[side], end.node, end.port, file);
	else
		fprintf(file, "%s %s", node_type_name(end.node->type),
			node_label(diff->topologies[side], end.node, label));
	if (difference->change == CHANGE_MOVED) {
		fputs(", not ", file);
		write_cable(diff->topologies[PLANNED], planned.node, planned.port, file);
	} else if (side == FOUND && planned.node) {
		fprintf(file, " is %s, not %s", rate_name(end.node->ports[end.port].rate, is),
			rate_name(planned.node->ports[planned.port].rate, was));
	}
	fputc('\n', file);
}

int diff_write_text(const struct diff *diff, FILE *file)
{
	for (enum change change = 0; change < CHANGE_KINDS; change++)
		for (size_t i = 0; i < diff->count; i++)
			if (diff->differences[i].change == change)
				write_line(diff, &diff->differences[i], file);
	return writer_finish(file);
}

static void add_node(struct json_object *object, const struct state_node *node)
{
	json_add_guid(object, "node_guid", node->guid);
	json_add_text(object, "node", node->description);
	json_add_text(object, "type", node_type_name(node->type));
	json_add_text(object, "id", node->id);
	if (node->guid_assumed)
		json_add(object, "guid_assumed", json_object_new_boolean(true));
}

static void add_end(struct json_object *link, const char *key, const struct state_node *node,
		    unsigned number)
{
	struct json_object *object = json_add(link, key, json_object_new_object());

	add_node(object, node);
	json_add_number(object, "port", number);
}

static void add_side(struct json_object *entry, const char *key, struct cable_end end)
{
	struct json_object *object =
		json_add(entry, key, end.node ? json_object_new_object() : NULL);
	const struct state_port *port = end.node ? &end.node->ports[end.port] : NULL;
	char rate[RATE_NAME_MAX];

	if (!port)
		return;
	if (!end.port) {
		add_node(object, end.node);
		return;
	}
	add_end(object, "from", end.node, end.port);
	add_end(object, "to", port->peer, port->peer_port);
	json_add(object, "rate",
		 state_rate_is_known(port) ? json_object_new_string(rate_name(port->rate, rate)) :
					     NULL);
}

int diff_write_json(const struct diff *diff, FILE *file)
{
	struct json_object *root = json_object_new_object();
	struct json_object *list = json_add(root, "differences", json_object_new_array());

	for (size_t i = 0; i < diff->count; i++) {
		struct json_object *entry = json_append(list, json_object_new_object());

		json_add_text(entry, "change", changes[diff->differences[i].change].key);
		add_side(entry, "planned", diff->differences[i].ends[PLANNED]);
		add_side(entry, "found", diff->differences[i].ends[FOUND]);
	}
	return json_print(root, JSON_STYLE, "\n", file) ? writer_finish(file) : -ENOMEM;
}
