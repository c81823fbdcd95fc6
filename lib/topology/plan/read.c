/*
 * A plan has no records of nodes. So the rows are gone through three times: for the nodes that have
 * ids, for those that have only names, and for the cables.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "topology/index.h"
#include "topology/plan/columns.h"
#include "topology/plan/names.h"
#include "topology/plan/plan.h"

enum { ADAPTER_USUAL_PORTS = 2, HOST_USUAL_PORTS = 8 };

struct planned {
	struct planned *next;
	UT_hash_handle by_id, by_key;
	struct position at;
	enum mdl_node_type type; /* 0 unless the plan proves it */
	uint32_t highest_port;
	uint64_t guid;
	bool has_namesake;
	struct state_node *node;
	const char *id, *key; /* the id is empty if the plan gives none */
	char name[];
};

struct plan {
	struct builder *builder;
	struct planned *first, **last, *ids, *keys;
	unsigned count;
	unsigned *lines; /* for each port, the first that gives its cable */
};

/* One end of a row. */
struct mention {
	struct plan_end end; /* its port is 0 for a node without cables */
	char id[BUILDER_MAX_ID + 1], key[PLAN_NAME_SIZE];
	uint64_t guid;
};

typedef int visitor(struct plan *plan, const struct mention *ends, size_t count, struct rate rate);

static enum mdl_node_type type_named(const char *text)
{
	char key[PLAN_NAME_SIZE];

	plan_name_key(span_of(text), key);
	return strcmp(key, "ROUTER") ? plan_type_hint(text) : MDL_NODE_ROUTER;
}

static void read_id(const char *text, struct mention *mention)
{
	struct span id = span_of(text);

	mention->guid = 0;
	if (id.length == strlen("0x0123456789abcdef") && text[0] == '0' &&
	    ascii_capital(text[1]) == 'X' && span_to_hex(id, &mention->guid))
		snprintf(mention->id, sizeof(mention->id), "0x%016" PRIx64, mention->guid);
	else
		memcpy(mention->id, text, id.length + 1);
}

static int read_end(struct builder *builder, const struct row *row, unsigned first, bool is_cabled,
		    struct mention *mention)
{
	const char *name = row->cells[first + COLUMN_NAME], *port = row->cells[first + COLUMN_PORT];
	struct plan_end *end = &mention->end;

	read_id(row->cells[first + COLUMN_ID], mention);
	if ((!*name && !*mention->id) || (is_cabled && !*port))
		return builder_refuse(builder,
				      "a cable with nothing under \"%s\"; each row must name both "
				      "of its ends and their ports",
				      column_name(first + (*port ? COLUMN_NAME : COLUMN_PORT)));
	if (!plan_end_parse(name, is_cabled ? port : "0", end))
		return builder_refuse(builder,
				      "\"%s\" under \"%s\" is no port; expected one like 21, "
				      "Port 21, mlx5_0 or Blade 16_Port 2/20",
				      port, column_name(first + COLUMN_PORT));
	if (is_cabled && (end->port < 1 || end->port > STATE_MAX_PORTS))
		return builder_refuse(builder, "port %u of \"%s\", where 1 to %d are possible",
				      end->port, end->name, STATE_MAX_PORTS);
	end->type = type_named(row->cells[first + COLUMN_TYPE]) ?: end->type;
	plan_name_key(span_of(end->name), mention->key);
	/* Beside an id is a node's own description, whose letter case is no slip. */
	if (*mention->id && strlen(name) == strlen(end->name))
		memcpy(end->name, name, strlen(name));
	return 0;
}

static bool has_end(const struct row *row, unsigned first)
{
	return *row->cells[first + COLUMN_NAME] || *row->cells[first + COLUMN_PORT] ||
	       *row->cells[first + COLUMN_ID];
}

static bool is_commented_out(const struct header *header, const struct row *row)
{
	for (unsigned column = 0; column < COLUMNS; column++)
		if (header->places[column] == 1 && *row->cells[column] == '#')
			return !*row->cells[COLUMN_ID];
	return false;
}

static int visit_row(struct plan *plan, const struct header *header, const struct row *row,
		     visitor *visit)
{
	bool is_cable = has_end(row, 0) && has_end(row, END_COLUMNS);
	const char *rate_text = row->cells[COLUMN_RATE];
	struct builder *builder = plan->builder;
	struct mention ends[2];
	struct rate rate = { 0 };
	int error;

	/* A heading, a total or a spare port. */
	if (is_commented_out(header, row) || (!is_cable && !*row->cells[COLUMN_ID])) {
		builder_doubt(builder, DOUBT_SKIPPED_LINE);
		return 0;
	}
	error = read_end(builder, row, 0, is_cable, &ends[0]);
	if (!error && is_cable)
		error = read_end(builder, row, END_COLUMNS, true, &ends[1]);
	if (error)
		return error;
	if (*rate_text && !plan_rate_parse(rate_text, &rate))
		return builder_refuse(builder,
				      "unknown rate \"%s\"; expected one like 4xHDR, HDR or "
				      "HDR100, or an empty cell",
				      rate_text);
	return visit(plan, ends, is_cable ? 2 : 1, rate);
}

static int visit_rows(struct plan *plan, struct csv csv, visitor *visit)
{
	struct header header;
	struct row row;
	int error = header_read(plan->builder, &csv, &header);

	/* Each pass skips the same rows. */
	plan->builder->doubts[DOUBT_SKIPPED_LINE].count = 0;
	while (!error && csv.rest.length) {
		if (header_take(&csv, &header))
			continue;
		error = row_read(plan->builder, &csv, &header, &row);
		if (!error && !row.is_blank)
			error = visit_row(plan, &header, &row, visit);
	}
	return error;
}

static struct planned *find_key(const struct plan *plan, const char *key)
{
	struct planned *planned;

	HASH_FIND(by_key, plan->keys, key, (unsigned)strlen(key), planned);
	return planned;
}

static struct planned *find(const struct plan *plan, const struct mention *mention)
{
	struct planned *planned;

	if (!*mention->id)
		return find_key(plan, mention->key);
	HASH_FIND(by_id, plan->ids, mention->id, (unsigned)strlen(mention->id), planned);
	return planned;
}

static struct planned *add(struct plan *plan, const struct mention *mention)
{
	size_t size = strlen(mention->end.name) + strlen(mention->id) + strlen(mention->key) + 3;
	struct planned *planned = calloc(1, sizeof(*planned) + size);
	struct planned *namesake = find_key(plan, mention->key);
	char *id, *key;

	if (!planned)
		return NULL;
	*plan->last = planned;
	plan->last = &planned->next;
	planned->at = plan->builder->at;
	planned->guid = mention->guid;
	planned->id = id = stpcpy(planned->name, mention->end.name) + 1;
	planned->key = key = stpcpy(id, mention->id) + 1;
	memcpy(key, mention->key, strlen(mention->key) + 1);
	if (*id)
		HASH_ADD_KEYPTR(by_id, plan->ids, id, (unsigned)strlen(id), planned);
	if (namesake)
		namesake->has_namesake = true;
	else
		HASH_ADD_KEYPTR(by_key, plan->keys, key, (unsigned)strlen(key), planned);
	return (*id && !planned->by_id.tbl) || (!namesake && !planned->by_key.tbl) ? NULL : planned;
}

static int note(struct plan *plan, const struct mention *mention)
{
	struct planned *planned = find(plan, mention);
	const struct plan_end *end = &mention->end;
	struct builder *builder = plan->builder;

	if (!planned && plan->count++ == BUILDER_MAX_NODES)
		return builder_refuse(builder, "too many nodes; the limit is %d",
				      BUILDER_MAX_NODES);
	planned = planned ?: add(plan, mention);
	if (!planned)
		return -ENOMEM;
	if (strcmp(planned->key, mention->key) != 0)
		return builder_refuse(builder,
				      "\"%s\" has the node id that \"%s\" has at line %u; correct "
				      "the id, or empty its cell",
				      end->name, planned->name, planned->at.line);
	if (!*mention->id && planned->has_namesake)
		return builder_refuse(builder, "several nodes are called \"%s\"; give its node id",
				      end->name);
	if (end->type && planned->type && end->type != planned->type)
		return builder_refuse(builder, "\"%s\" is of another type in an earlier row",
				      end->name);
	planned->type = end->type ?: planned->type;
	planned->highest_port = (uint32_t)most(planned->highest_port, end->port);
	return 0;
}

static int note_ids(struct plan *plan, const struct mention *ends, size_t count, struct rate rate)
{
	int error = 0;

	(void)rate;
	for (size_t i = 0; !error && i < count; i++)
		error = *ends[i].id ? note(plan, &ends[i]) : 0;
	return error;
}

static int note_names(struct plan *plan, const struct mention *ends, size_t count, struct rate rate)
{
	int error = 0;

	(void)rate;
	for (size_t i = 0; !error && i < count; i++)
		error = *ends[i].id ? 0 : note(plan, &ends[i]);
	return error;
}

static unsigned *line_of(const struct plan *plan, struct cable_end end)
{
	return &plan->lines[node_entry(end.node)->first_port + end.port - 1];
}

/* Either row may be the wrong one, so the message has both. */
static int claim_port(struct plan *plan, struct cable_end end, struct cable_end other)
{
	const struct state_port *port = &end.node->ports[end.port];

	if (!port->peer)
		*line_of(plan, end) = plan->builder->at.line;
	if (!port->peer || (port->peer == other.node && port->peer_port == other.port))
		return 0;
	return builder_refuse(
		plan->builder,
		"two cables in port %u of \"%s\": to \"%s\":%u, and at line %u to \"%s\":%u",
		end.port, end.node->description, other.node->description, other.port,
		*line_of(plan, end), port->peer->description, port->peer_port);
}

static int connect_ends(struct plan *plan, const struct mention *ends, size_t count,
			struct rate rate)
{
	struct cable_end near, far;
	int error;

	if (count < 2)
		return 0;
	near = (struct cable_end){ find(plan, &ends[0])->node, ends[0].end.port };
	far = (struct cable_end){ find(plan, &ends[1])->node, ends[1].end.port };
	error = claim_port(plan, near, far);
	if (!error)
		error = claim_port(plan, far, near);
	return error ?: builder_connect(plan->builder, near, far, rate);
}

/* What a node is, as far as that can be told without its cables; else 0. */
static enum mdl_node_type evident_type(const struct planned *planned)
{
	enum mdl_node_type hint = planned->type ?: plan_type_hint(planned->name);

	if (!planned->type && planned->highest_port > (hint ? 2 : 1) * HOST_USUAL_PORTS)
		return MDL_NODE_SWITCH;
	return hint ?: planned->highest_port <= 1 ? MDL_NODE_ADAPTER : 0;
}

static int add_node(struct builder *builder, struct planned *planned)
{
	struct node_spec spec = { .type = evident_type(planned) ?: MDL_NODE_SWITCH,
				  .description = span_of(planned->name),
				  .port_count = (uint32_t)most(planned->highest_port, 1),
				  .guid = planned->guid };
	int error;

	if (!planned->guid)
		spec.id = span_of(*planned->id ? planned->id : planned->name);
	builder->at = planned->at;
	error = builder_add_node(builder, &spec, &planned->node);
	if (error)
		return error;
	node_entry(planned->node)->is_from_cable_plan = true;
	node_entry(planned->node)->is_type_assumed = !planned->type;
	return 0;
}

static bool has_adapter_as_peer(const struct state_node *node)
{
	for (unsigned number = 1; number <= node->port_count; number++)
		if (node->ports[number].peer && !state_is_switch(node->ports[number].peer))
			return true;
	return false;
}

/* A node with a few cables, all to switches, may be a host or a small spine. */
static void guess_types(struct plan *plan)
{
	const struct planned *first = NULL;
	char times[sizeof(" (4294967295 such guesses in all)")] = "";
	unsigned count = 0;

	for (struct planned *planned = plan->first; planned; planned = planned->next) {
		if (evident_type(planned) || has_adapter_as_peer(planned->node))
			planned->type = planned->node->type;
		else if (!count++)
			first = planned;
	}
	for (struct planned *planned = plan->first; planned; planned = planned->next)
		if (!planned->type && planned->highest_port <= ADAPTER_USUAL_PORTS)
			planned->node->type = MDL_NODE_ADAPTER;
	if (count > 1)
		snprintf(times, sizeof(times), " (%u such guesses in all)", count);
	if (first)
		log_line(plan->builder->log,
			 "%s:%u: took \"%s\" for %s; the columns from_type and to_type can say "
			 "otherwise%s",
			 first->at.file, first->at.line, first->name,
			 state_is_switch(first->node) ? "a switch" : "an adapter", times);
}

static int read_rows(struct plan *plan, struct csv csv)
{
	int error = visit_rows(plan, csv, note_ids);

	if (!error)
		error = visit_rows(plan, csv, note_names);
	if (!error && !plan->first) {
		plan->builder->at.line = csv.line;
		return builder_refuse(plan->builder, "no cables below the header");
	}
	for (struct planned *planned = plan->first; !error && planned; planned = planned->next)
		error = add_node(plan->builder, planned);
	if (error)
		return error;
	plan->lines = calloc(plan->builder->topology->index->port_count, sizeof(*plan->lines));
	error = plan->lines ? visit_rows(plan, csv, connect_ends) : -ENOMEM;
	if (!error)
		guess_types(plan);
	return error;
}

bool is_cable_plan(struct span text)
{
	struct csv csv;

	return header_find(text, &csv);
}

int cable_plan_read(struct builder *builder, struct span text)
{
	struct plan plan = { .builder = builder, .last = &plan.first };
	struct csv csv;
	int error;

	if (!header_find(text, &csv))
		return builder_refuse(builder, "no header with from, from_port, to and to_port");
	error = read_rows(&plan, csv);
	free(plan.lines);
	HASH_CLEAR(by_id, plan.ids);
	HASH_CLEAR(by_key, plan.keys);
	for (struct planned *planned = plan.first, *next; planned; planned = next) {
		next = planned->next;
		free(planned);
	}
	return error;
}
