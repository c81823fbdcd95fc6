/*
 * Reads records such as this, of which a hand-written one keeps only what is before each '#',
 * and no GUIDs:
 *
 *	devid=0x1003
 *	caguid=0x10
 *	Ca 2 "H-0000000000000010"		# "node01 HCA-1"
 *	[1](11) "S-0000000000000020"[7]		# lid 5 lmc 0 "leaf1" lid 2 4xQDR
 *
 * Files are often pasted from a terminal, so a line counts only once it is plainly part of a
 * record. From there on a fault in it is an error; any other line is skipped.
 */
#include <string.h>

#include "topology/formats.h"
#include "topology/listing.h"

/* A read_*() call for one kind of line returns this if the line is not of its kind. */
enum { OTHER_KIND = 1 };

enum setting { VENDOR_ID, DEVICE_ID, SYSTEM_GUID, NODE_GUID, PORT0_GUID, SETTING_COUNT };

struct reader {
	struct builder *builder;
	struct listing listing;
	struct topology_node *node;	  /* whose record is open */
	uint64_t settings[SETTING_COUNT]; /* for the next node */
};

/* What the words around a description say. */
struct notes {
	uint16_t lid;
	uint8_t lmc;
	bool enhanced;
	bool other_words;
	struct rate rate;
	struct span rate_word; /* even if it is no rate that we know */
};

static bool looks_like_rate(struct span word)
{
	uint32_t lanes;

	if (!scan_decimal(&word, &lanes) || !lanes || !scan_literal(&word, "x"))
		return false;
	return !word.length || *word.start == '?' || (*word.start >= 'A' && *word.start <= 'Z');
}

/* Numbers too large for their fields stay too large to be valid. */
static void scan_notes(struct span text, struct notes *notes)
{
	struct span word;
	uint32_t number;

	while (scan_word(&text, &word)) {
		if (span_is(word, "lid") && scan_decimal(&text, &number))
			notes->lid = number < UINT16_MAX ? (uint16_t)number : UINT16_MAX;
		else if (span_is(word, "lmc") && scan_decimal(&text, &number))
			notes->lmc = number < UINT8_MAX ? (uint8_t)number : UINT8_MAX;
		else if (span_is(word, "enhanced"))
			notes->enhanced = true;
		else if (rate_parse(word.start, word.length, &notes->rate) || looks_like_rate(word))
			notes->rate_word = word;
		else
			notes->other_words = true;
	}
}

static int read_comment(struct reader *reader, struct span line)
{
	struct builder *builder = reader->builder;

	if (!scan_literal(&line, "#"))
		return OTHER_KIND;
	if (!builder->origin.node_guid && scan_literal(&line, "Initiated from node") &&
	    scan_hex(&line, &builder->origin.node_guid)) {
		builder->origin.line = builder->line;
		if (scan_literal(&line, "port"))
			scan_hex(&line, &builder->origin.port_guid);
	}
	return 0;
}

static int read_setting(struct reader *reader, struct span line)
{
	static const struct {
		const char *key;
		enum setting setting;
		unsigned bits;
	} keys[] = {
		{ "vendid", VENDOR_ID, 24 },	   { "devid", DEVICE_ID, 16 },
		{ "sysimgguid", SYSTEM_GUID, 64 }, { "switchguid", NODE_GUID, 64 },
		{ "caguid", NODE_GUID, 64 },	   { "rtguid", NODE_GUID, 64 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		uint64_t *value = &reader->settings[keys[i].setting];
		struct span rest = line, port_guid;

		if (!scan_literal(&rest, keys[i].key) || !scan_literal(&rest, "="))
			continue;
		span_split(&rest, '#');
		if (scan_hex(&rest, value) && *value <= UINT64_MAX >> (64 - keys[i].bits) &&
		    (!scan_enclosed(&rest, '(', ')', &port_guid) ||
		     span_to_hex(port_guid, &reader->settings[PORT0_GUID])) &&
		    !span_trim(rest).length)
			return 0;
		return builder_refuse(reader->builder,
				      "%s must be a hexadecimal number of up to %u bits",
				      keys[i].key, keys[i].bits);
	}
	return OTHER_KIND;
}

static bool scan_node_type(struct span *line, enum mdl_node_type *type)
{
	if (scan_literal(line, "Switch"))
		*type = MDL_NODE_SWITCH;
	else if (scan_literal(line, "Ca") || scan_literal(line, "Hca"))
		*type = MDL_NODE_ADAPTER;
	else if (scan_literal(line, "Rt"))
		*type = MDL_NODE_ROUTER;
	else
		return false;
	return true;
}

static int read_id(struct reader *reader, struct span *line, struct span *id)
{
	if (scan_enclosed(line, '"', '"', id))
		return 0;
	if (scan_literal(line, "\""))
		return builder_refuse(reader->builder,
				      "an id lacks its closing quote; is the file cut off?");
	return OTHER_KIND;
}

/* ibnetdiscover makes an id of the GUID, which so survives the loss of the lines above a record. */
static uint64_t guid_in_id(struct span id)
{
	uint64_t guid;

	if ((scan_literal(&id, "S-") || scan_literal(&id, "H-") || scan_literal(&id, "R-")) &&
	    id.length == 16 && span_to_hex(id, &guid))
		return guid;
	return 0;
}

static int open_record(struct reader *reader, struct node_spec *spec, const struct notes *notes)
{
	uint64_t *settings = reader->settings;
	int error;

	spec->guid = settings[NODE_GUID] ? settings[NODE_GUID] : guid_in_id(spec->id);
	spec->system_guid = settings[SYSTEM_GUID];
	spec->vendor_id = (uint32_t)settings[VENDOR_ID];
	spec->device_id = (uint16_t)settings[DEVICE_ID];
	spec->enhanced_port0 = spec->type == MDL_NODE_SWITCH && notes->enhanced;
	error = builder_add_node(reader->builder, spec, &reader->node);
	if (error)
		return error;
	if (spec->type == MDL_NODE_SWITCH)
		reader->node->ports[0] = (struct topology_port){ .guid = settings[PORT0_GUID],
								 .lid = notes->lid,
								 .lmc = notes->lmc };
	/* As in ibsim, only the device id holds for later nodes too. */
	memset(reader->settings, 0, sizeof(reader->settings));
	settings[DEVICE_ID] = spec->device_id;
	return 0;
}

static int read_node(struct reader *reader, struct span line)
{
	struct node_spec spec = { 0 };
	struct notes notes = { 0 };
	struct span comment;
	int error;

	if (!scan_node_type(&line, &spec.type) || !scan_decimal(&line, &spec.port_count))
		return OTHER_KIND;
	error = read_id(reader, &line, &spec.id);
	if (error)
		return error;
	comment = span_split(&line, '#');
	if (!scan_description(&comment, &spec.description))
		spec.description = spec.id;
	scan_notes(comment, &notes);
	return open_record(reader, &spec, &notes);
}

/*
 * Reads "[7]", and any labels such as "[ext 3]" or "(1/4/1)" after it. A label may be a bare
 * number, but a GUID always comes last, and a switch's external port has none to mistake.
 */
static bool scan_port(struct span *text, uint32_t *number, uint64_t *guid)
{
	struct span rest = *text, inside;

	if (!scan_literal(&rest, "[") || !scan_decimal(&rest, number) || !scan_literal(&rest, "]"))
		return false;
	for (;;) {
		if (scan_enclosed(&rest, '(', ')', &inside))
			span_to_hex(inside, guid);
		else if (!scan_enclosed(&rest, '[', ']', &inside))
			break;
	}
	*text = rest;
	return true;
}

/* The notes before the peer's description are about this port, and those after it about the peer.
 */
static void scan_cable_comment(struct span comment, struct notes *near, struct notes *far)
{
	struct span before = comment, description;

	span_split(&before, '"');
	scan_notes(before, near);
	comment = (struct span){ comment.start + before.length, comment.length - before.length };
	if (scan_description(&comment, &description))
		scan_notes(comment, far);
}

/* ibnetdiscover prints "4x???", or "4x ???", for a speed that is newer than itself. */
static int read_rate(struct reader *reader, const struct notes *notes, struct rate *rate)
{
	struct span word = notes->rate_word;

	*rate = notes->rate;
	if (rate->lanes || !word.length)
		return 0;
	if (word.start[word.length - 1] != '?' && word.start[word.length - 1] != 'x')
		return builder_refuse(reader->builder,
				      "unknown rate \"%.*s\"; expected 1, 2, 4, 8 or 12 lanes "
				      "of SDR to XDR, such as 4xHDR",
				      SPAN_ARGUMENTS(word));
	builder_doubt(reader->builder, DOUBT_UNKNOWN_RATE);
	return 0;
}

/* @rest is what follows the peer's id. */
static int list_cable(struct reader *reader, struct listed_cable *cable, uint64_t guid,
		      struct span rest)
{
	struct topology_port *port = &cable->node->ports[cable->port];
	struct span comment = span_split(&rest, '#');
	struct notes near = { 0 }, far = { 0 };
	int error;

	if (!scan_port(&rest, &cable->peer_port, &cable->peer_guid))
		cable->peer_port = 1;
	scan_notes(rest, &far);
	if (far.other_words)
		builder_doubt(reader->builder, DOUBT_SKIPPED_WORDS);
	scan_cable_comment(comment, &near, &far);
	error = read_rate(reader, far.rate_word.length ? &far : &near, &cable->rate);
	if (error)
		return error;
	cable->peer_lid = far.lid;
	if (cable->node->type != MDL_NODE_SWITCH) {
		port->guid = guid;
		port->lid = near.lid;
		port->lmc = near.lmc;
	}
	return listing_add(&reader->listing, cable);
}

static int read_cable(struct reader *reader, struct span line)
{
	struct listed_cable cable = { .node = reader->node, .line = reader->builder->line };
	uint64_t guid = 0;
	uint32_t number;
	int error;

	if (!scan_port(&line, &number, &guid))
		return OTHER_KIND;
	error = read_id(reader, &line, &cable.peer_id);
	if (error)
		return error;
	if (!reader->node)
		return builder_refuse(
			reader->builder,
			"a port before the first node; is the start of the file missing?");
	error = builder_check_end(reader->builder, (struct cable_end){ reader->node, number });
	if (error)
		return error;
	cable.port = (uint8_t)number;
	return list_cable(reader, &cable, guid, line);
}

static int read_line(struct reader *reader, struct span line)
{
	static int (*const kinds[])(struct reader *, struct span) = { read_cable, read_node,
								      read_setting, read_comment };
	/* Ids and descriptions become C strings. */
	bool is_text = !memchr(line.start, '\0', line.length);

	for (size_t i = 0; is_text && i < ARRAY_SIZE(kinds); i++) {
		int result = kinds[i](reader, line);

		if (result != OTHER_KIND)
			return result;
	}
	builder_doubt(reader->builder, DOUBT_SKIPPED_LINE);
	return 0;
}

int records_read(struct builder *builder, struct span text)
{
	struct reader reader = { .builder = builder };
	int error = 0;

	while (!error && text.length) {
		struct span line = text;

		text = span_split(&line, '\n');
		line = span_trim(line);
		builder->line++;
		if (line.length)
			error = read_line(&reader, line);
	}
	if (!error)
		error = listing_connect(&reader.listing, builder);
	listing_release(&reader.listing);
	return error;
}
