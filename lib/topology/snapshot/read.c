#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "topology/index.h"
#include "topology/lines.h"
#include "topology/snapshot/entry.h"

enum { MOST_LINES_BEFORE = 100 };

/* A cable, which is laid once its far node has been read. */
struct lead {
	struct cable_end near;
	uint64_t peer;
	struct rate rate;
	unsigned line;
	uint8_t peer_port;
	bool is_assumed;
};

struct snapshot_reader {
	struct builder *builder;
	struct entry entry;
	struct state_node *node;
	unsigned next_port; /* the least that may follow */
	uint64_t origin;
	uint8_t origin_port;
	struct lead *leads;
	size_t lead_count, lead_capacity;
	const struct blob *last[PART_KINDS];
	uint32_t last_parts; /* a bit for each that the last port had */
	uint8_t *buffer;     /* with room for any part */
	size_t bytes;
};

/* Takes a prompt or warnings off @text. Returns the number of the line with the mark, or 0. */
static unsigned skip_to_mark(struct span *text)
{
	for (unsigned number = 1; text->length && number <= MOST_LINES_BEFORE; number++) {
		struct span line = *text, rest = span_split(&line, '\n');

		line = line_first(&line);
		if (scan_literal(&line, SNAPSHOT_MARK))
			return number;
		*text = rest;
	}
	return 0;
}

bool is_snapshot(struct span text)
{
	bool is_cut_in_mark = text.length && text.length < strlen(SNAPSHOT_MARK) &&
			      !memcmp(text.start, SNAPSHOT_MARK, text.length);

	return is_cut_in_mark || skip_to_mark(&text);
}

static int read_part(struct snapshot_reader *reader, unsigned port, enum part part,
		     struct span text)
{
	const struct part_format *format = &part_formats[part];
	const struct blob *last = span_is(text, "same") ? reader->last[part] : NULL;
	ssize_t size = last ? last->size : bytes_decode(text, reader->buffer, format->most);

	if (size < (ssize_t)format->least || size % format->unit)
		return builder_refuse(reader->builder, "%s is malformed, or has the wrong size",
				      format->key);
	reader->bytes += (size_t)size;
	if (reader->bytes > SNAPSHOT_MOST_BYTES)
		return builder_refuse(reader->builder,
				      "its tables are too large; the limit is %zu MB",
				      SNAPSHOT_MOST_BYTES >> 20);
	reader->last[part] = record_keep(reader->node, port, part,
					 last ? last->bytes : reader->buffer, (size_t)size);
	return reader->last[part] ? 0 : -ENOMEM;
}

static int read_parts(struct snapshot_reader *reader, unsigned port, enum part first, enum part end)
{
	struct span rest = span_of("");
	uint32_t parts = 0;
	int error = 0;

	if (first && take_value(&reader->entry, "rest", &rest) && !span_is(rest, "same"))
		entry_refuse(&reader->entry, "rest", "\"same\"");
	for (enum part part = first; part < end && !error && !reader->entry.error; part++) {
		struct span text = rest;

		if (!take_value(&reader->entry, part_formats[part].key, &text) &&
		    !(rest.length && (reader->last_parts >> part & 1)))
			continue;
		parts |= 1U << part;
		error = read_part(reader, port, part, text);
	}
	if (first)
		reader->last_parts = parts;
	return error ? error : entry_end(&reader->entry);
}

static enum mdl_node_type take_type(struct entry *entry)
{
	struct span name = span_of("");

	take_value(entry, "type", &name);
	if (span_is(name, "switch"))
		return MDL_NODE_SWITCH;
	if (!span_is(name, "adapter") && !span_is(name, "router"))
		entry_refuse(entry, "type", "switch, adapter or router");
	return span_is(name, "router") ? MDL_NODE_ROUTER : MDL_NODE_ADAPTER;
}

static void take_health(struct entry *entry, struct state_node *node)
{
	struct span version;

	if (take_value(entry, "firmware", &version) &&
	    !firmware_parse(version.start, version.length, &node->firmware))
		entry_refuse(entry, "firmware", "like 28.39.1002");
	take_quoted(entry, "board-id", node->firmware.board_id, BOARD_ID_MAX);
	node->failure = take_failure(entry, "failure");
	node->failed_attribute = (uint16_t)take_integer(entry, "failed-attribute", UINT16_MAX);
	if (node->failure && !mdl_attribute_find(MDL_CLASS_SMP, node->failed_attribute))
		entry_refuse(entry, "failed-attribute", "that of an SMP");
}

static int read_node(struct snapshot_reader *reader)
{
	struct entry *entry = &reader->entry;
	char description[DESCRIPTION_MAX + 1] = "", id[BUILDER_MAX_ID + 1];
	bool is_described = take_quoted(entry, "description", description, DESCRIPTION_MAX);
	uint64_t assumed = take_integer(entry, "assumed-guid", UINT64_MAX);
	struct node_spec spec = { .type = take_type(entry) };
	int error;

	spec.guid = assumed ? assumed : take_integer(entry, "guid", UINT64_MAX);
	spec.port_count = (uint32_t)take_integer(entry, "port-count", STATE_MAX_PORTS);
	spec.system_guid = take_integer(entry, "system-guid", UINT64_MAX);
	spec.vendor_id = (uint32_t)take_integer(entry, "vendor-id", 0xffffff);
	spec.device_id = (uint16_t)take_integer(entry, "device-id", UINT16_MAX);
	spec.enhanced_port0 = take_integer(entry, "enhanced-port0", spec.type == MDL_NODE_SWITCH);
	if (take_quoted(entry, "id", id, BUILDER_MAX_ID))
		spec.id = span_of(id);
	if (!spec.guid)
		entry_refuse(entry, "guid", "given, and not 0");
	if (entry->error)
		return entry->error;
	spec.description = span_of(description);
	error = builder_add_node(reader->builder, &spec, &reader->node);
	if (error)
		return error;
	reader->next_port = state_first_end_port(reader->node);
	reader->node->guid_assumed = assumed;
	reader->node->has_description = is_described;
	take_health(entry, reader->node);
	return read_parts(reader, 0, 0, NODE_PARTS);
}

static bool add_lead(struct snapshot_reader *reader, struct lead lead)
{
	if (reader->lead_count == reader->lead_capacity) {
		size_t capacity = 2 * reader->lead_capacity + 64;
		struct lead *more = reallocarray(reader->leads, capacity, sizeof(*more));

		if (!more)
			return false;
		reader->leads = more;
		reader->lead_capacity = capacity;
	}
	reader->leads[reader->lead_count++] = lead;
	return true;
}

/* These return false without memory. */

static bool take_link(struct snapshot_reader *reader, unsigned number)
{
	struct entry *entry = &reader->entry;
	struct state_port *port = &reader->node->ports[number];
	struct lead lead = { { reader->node, number }, .line = reader->builder->at.line };
	struct namesake namesake = { 0 };
	struct record *record;

	lead.is_assumed = take_rate(entry, "assumed-rate", &lead.rate);
	take_rate(entry, "rate", &lead.rate);
	lead.peer = take_place(entry, "peer", &lead.peer_port);
	if (lead.peer)
		return add_lead(reader, lead);
	port->silence = take_failure(entry, "silence");
	if (port->silence)
		port->rate = lead.rate;
	namesake.guid = port->silence ? take_place(entry, "duplicate", &namesake.port) : 0;
	if (!namesake.guid)
		return true;
	take_quoted(entry, "duplicate-description", namesake.description, DESCRIPTION_MAX);
	record = record_of(reader->node, number);
	if (record)
		record->namesake = malloc(sizeof(namesake));
	if (record && record->namesake)
		*record->namesake = namesake;
	return record && record->namesake;
}

static bool take_readings(struct snapshot_reader *reader, unsigned number)
{
	struct readings given, *kept;

	if (!take_counters(&reader->entry, &given))
		return true;
	kept = record_new_readings(reader->node, number);
	if (kept)
		*kept = given;
	return kept;
}

static int read_port(struct snapshot_reader *reader)
{
	enum { MOST_LMC = 7, MOST_STATE = 15 };
	struct entry *entry = &reader->entry;
	struct state_node *node = reader->node;
	unsigned number = (unsigned)take_integer(entry, "number", STATE_MAX_PORTS);
	struct state_port *port;
	struct span unused;

	if (!node || number < reader->next_port || number > node->port_count)
		entry_refuse(entry, "a port's number",
			     "one that its node has, and higher than the last");
	if (entry->error || !node)
		return entry->error;
	reader->next_port = number + 1;
	port = &node->ports[number];
	if (state_is_switch(node) == !number) {
		port->guid = take_integer(entry, "assumed-guid", UINT64_MAX);
		port->guid_assumed = port->guid;
		port->guid = port->guid ?: take_integer(entry, "guid", UINT64_MAX);
		port->lid = (uint16_t)take_integer(entry, "lid", UINT16_MAX);
		port->lmc = (uint8_t)take_integer(entry, "lmc", MOST_LMC);
	}
	port->has_info = take_value(entry, "state", &unused);
	port->state = (uint8_t)take_integer(entry, "state", MOST_STATE);
	if ((number && !take_link(reader, number)) || !take_readings(reader, number))
		return -ENOMEM;
	return read_parts(reader, number, NODE_PARTS, PART_KINDS);
}

static int read_fabric(struct snapshot_reader *reader)
{
	struct topology *topology = reader->builder->topology;
	struct entry *entry = &reader->entry;

	topology->state.time = (int64_t)take_integer(entry, "time", UINT32_MAX * UINT64_C(16));
	topology->state.is_simulated = take_integer(entry, "simulated", 1);
	topology->state.is_anonymized = take_integer(entry, "anonymized", 1);
	topology->has_inferred_nodes = take_integer(entry, "inferred-nodes", 1);
	reader->origin = take_place(entry, "origin", &reader->origin_port);
	return entry_end(entry);
}

static int read_entries(struct snapshot_reader *reader, struct span text)
{
	struct entry *entry = &reader->entry;
	int error = 0;

	while (!error && !(error = entry_read(entry, &text)) && entry->word.length) {
		if (span_is(entry->word, "port"))
			error = read_port(reader);
		else if (span_is(entry->word, "node"))
			error = read_node(reader);
		else if (span_is(entry->word, "fabric"))
			error = read_fabric(reader);
		else
			error = builder_refuse(reader->builder, "no record starts with \"%.*s\"",
					       (int)least(entry->word.length, DESCRIPTION_MAX),
					       entry->word.start);
	}
	return error;
}

static int lay_cable(struct builder *builder, const struct lead *lead)
{
	struct cable_end far = { builder_find_node(builder, lead->peer), lead->peer_port };
	int error;

	builder->at.line = lead->line;
	if (!far.node)
		return builder_refuse(builder, "the peer 0x%016" PRIx64 " has no record",
				      lead->peer);
	error = builder_connect(builder, lead->near, far, lead->rate);
	if (!error && far.node->ports[far.port].silence)
		return builder_refuse(builder, "the peer's record says that this end is silent");
	if (!error && lead->is_assumed)
		builder_assume_rate(lead->near);
	return error;
}

static int set_origin(struct snapshot_reader *reader)
{
	struct state *state = &reader->builder->topology->state;

	reader->builder->at.line = 0;
	state->origin = builder_find_node(reader->builder, reader->origin);
	state->origin_port = reader->origin_port;
	if (reader->origin && (!state->origin || state->origin_port > state->origin->port_count))
		return builder_refuse(reader->builder, "its origin is no port of any of its nodes");
	return 0;
}

/* Takes the last line off @text. */
static int verify(struct builder *builder, struct span *text)
{
	struct span line = *text;
	const char *newline;
	uint64_t stated;

	while (line.length && strchr(" \t\r\n", line.start[line.length - 1]))
		line.length--;
	newline = memrchr(line.start, '\n', line.length);
	text->length = newline ? (size_t)(newline - line.start) : 0;
	line = span_skip(line, text->length + (newline != NULL));
	builder->at.line = 0;
	if (!scan_literal(&line, "end checksum=") || (line.length < 16 && !span_is(line, "none")))
		return builder_refuse(
			builder,
			"the snapshot is cut short, or has other text after it: its last line is not its end");
	if (span_is(line, "none") ||
	    (span_to_hex(line, &stated) && stated == checksum_add(CHECKSUM_START, *text)))
		return 0;
	return builder_refuse(
		builder,
		"the snapshot is damaged: its checksum is wrong; if you have edited it, end it with \"end checksum=none\"");
}

static int check_version(struct builder *builder, struct span text)
{
	struct span line = line_first(&text);
	uint32_t version;

	scan_literal(&line, SNAPSHOT_MARK);
	if (!scan_decimal(&line, &version) || line.length || !version)
		return builder_refuse(builder,
				      "the snapshot is cut short or damaged: it has no version");
	if (version > SNAPSHOT_VERSION)
		return builder_refuse(
			builder,
			"a snapshot of version %u, from a later madloom; this one reads version %d",
			version, SNAPSHOT_VERSION);
	return 0;
}

int snapshot_read(struct builder *builder, struct span text)
{
	struct snapshot_reader reader = { builder, .entry.builder = builder };
	int error;

	builder->at.line = skip_to_mark(&text) ?: 1;
	reader.entry.next_line = builder->at.line + 1;
	error = check_version(builder, text) ?: verify(builder, &text);
	if (error)
		return error;
	builder->as_found = builder->topology->state.is_recorded = true;
	line_first(&text);
	reader.buffer = malloc(part_formats[PART_MULTICAST].most);
	error = reader.buffer ? read_entries(&reader, text) : -ENOMEM;
	for (size_t i = 0; i < reader.lead_count && !error; i++)
		error = lay_cable(builder, &reader.leads[i]);
	free(reader.buffer);
	free(reader.leads);
	return error ? error : set_origin(&reader);
}
