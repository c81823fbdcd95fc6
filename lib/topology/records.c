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
#include "topology/records.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "topology/formats.h"
#include "topology/guids.h"
#include "topology/index.h"
#include "topology/lines.h"

struct held {
	struct held *next;
	void *memory;
};

int records_hold(struct records *records, void *memory)
{
	struct held *held = malloc(sizeof(*held));

	if (!held) {
		free(memory);
		return -ENOMEM;
	}
	*held = (struct held){ records->held, memory };
	records->held = held;
	return 0;
}

static int read_comment(struct records *records, struct span line)
{
	struct builder *builder = records->builder;

	if (!scan_literal(&line, "#"))
		return OTHER_KIND;
	if (!builder->origin.node_guid && scan_literal(&line, "Initiated from node") &&
	    scan_hex(&line, &builder->origin.node_guid)) {
		builder->origin.at = builder->at;
		if (scan_literal(&line, "port"))
			scan_hex(&line, &builder->origin.port_guid);
	}
	return 0;
}

/* The headings of `ibnetdiscover -g`. */
static int read_group(struct records *records, struct span line)
{
	struct span rest = line;
	uint32_t number;

	if (scan_literal(&rest, "Chassis") && scan_decimal(&rest, &number))
		records->has_chassis = true;
	else if (!span_is(line, "Non-Chassis Nodes") &&
		 !(records->has_chassis && scan_literal(&line, "Hostname:")))
		return OTHER_KIND;
	return 0;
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

static int read_id(struct records *records, struct span *line, struct span *id)
{
	if (scan_enclosed(line, '"', '"', id))
		return 0;
	if (scan_literal(line, "\""))
		return builder_refuse(records->builder,
				      "an id lacks its closing quote; is the file cut off?");
	return OTHER_KIND;
}

/* Puts the name of the module, and @separator, before @name. */
static int qualify(struct records *records, const char *separator, struct span *name)
{
	struct span module = records->settings.module;
	size_t length = module.length + strlen(separator) + name->length;
	char *text = malloc(length + 1), *end = text;

	if (!text)
		return -ENOMEM;
	if (module.length)
		end = mempcpy(end, module.start, module.length);
	memcpy(stpcpy(end, separator), name->start, name->length);
	*name = (struct span){ text, length };
	return records_hold(records, text);
}

/* Inside module "m", "a" means "m#a" and "@a" means "m@a". Other names are already whole. */
static int qualify_peer(struct records *records, struct span *id)
{
	if (!records->settings.module.length || !id->length)
		return 0;
	if (*id->start == '@')
		return qualify(records, "", id);
	if (memchr(id->start, '@', id->length) || memchr(id->start, '#', id->length))
		return 0;
	return qualify(records, "#", id);
}

/* -g prints a chassis's switches twice, and the dumps of two planes may share an adapter. */
static bool reopen_record(struct records *records, const struct node_spec *spec)
{
	struct state_node *node = builder_find_node(records->builder, spec->guid);

	if (!node || !span_is(spec->id, node->id) || node->type != spec->type ||
	    node->port_count != spec->port_count)
		return false;
	if (!records->has_chassis)
		builder_doubt(records->builder, DOUBT_REPEATED_RECORD);
	records->node = node;
	return true;
}

/* Some releases of ibdiagnet write a director's chips as switchguid=SYSTEM(NODE). */
static uint64_t node_guid_of(const struct settings *settings, const struct node_spec *spec)
{
	uint64_t stated = settings->guids[spec->type], in_id = guid_in_id(spec->id);
	bool is_in_parentheses = spec->type == MDL_NODE_SWITCH && in_id == settings->port0_guid;

	return in_id && (!stated || is_in_parentheses) ? in_id : stated;
}

static int open_record(struct records *records, struct node_spec *spec, const struct notes *notes)
{
	struct settings *settings = &records->settings;
	struct state_port port0 = { .guid = settings->port0_guid,
				    .lid = notes->lid,
				    .lmc = notes->lmc };
	uint64_t *guid = &settings->guids[spec->type];
	int error;

	spec->guid = node_guid_of(settings, spec);
	spec->system_guid = settings->system_guid;
	if (!spec->system_guid && spec->guid != *guid)
		spec->system_guid = *guid;
	spec->vendor_id = (uint32_t)settings->vendor_id;
	spec->device_id = (uint16_t)settings->device_id;
	spec->enhanced_port0 = spec->type == MDL_NODE_SWITCH && notes->enhanced;
	/* As in ibsim, the device id holds for later nodes too. */
	*guid = settings->system_guid = settings->vendor_id = settings->port0_guid = 0;
	if (reopen_record(records, spec))
		return 0;
	error = builder_add_node(records->builder, spec, &records->node);
	if (!error && spec->type == MDL_NODE_SWITCH)
		records->node->ports[0] = port0;
	return error;
}

/* Early versions of ibnetdiscover put no quotes round a description. */
static bool scan_bare_description(struct span *comment, struct span id, struct span *description)
{
	static const char *const endings[] = { " enhanced port 0", " base port 0", " port 0 lid " };
	const char *end = NULL;

	for (size_t i = 0; !end && i < ARRAY_SIZE(endings); i++)
		end = memmem(comment->start, comment->length, endings[i], strlen(endings[i]));
	/* After a hand-written id, it is more likely a remark. */
	if (!end && !guid_in_id(id))
		return false;
	if (!end)
		end = memmem(comment->start, comment->length, " lid ", strlen(" lid "));
	*description = *comment;
	if (end)
		description->length = (size_t)(end - comment->start);
	*comment = span_skip(*comment, description->length);
	*description = span_trim(*description);
	return description->length;
}

static struct span read_description(struct builder *builder, struct span *comment, struct span id)
{
	struct span description;

	if (scan_description(comment, &description))
		return description;
	if (!scan_bare_description(comment, id, &description))
		return id;
	if (scan_literal(&description, "\""))
		builder_doubt(builder, DOUBT_CUT_DESCRIPTION);
	return description;
}

/* If a misspelt heading were skipped, its cables would go to the node before it. */
static int refuse_unknown_node(struct records *records, struct span line)
{
	struct span word = scan_letters(&line), id;
	uint32_t port_count;

	if (!word.length || !scan_decimal(&line, &port_count) ||
	    !scan_enclosed(&line, '"', '"', &id) || (line.length && !scan_literal(&line, "#")))
		return OTHER_KIND;
	return builder_refuse(records->builder,
			      "unknown kind of node \"%.*s\"; expected Switch, Hca, Ca or Rt",
			      SPAN_ARGUMENTS(word));
}

HOT static int read_node(struct records *records, struct span line)
{
	struct node_spec spec = { 0 };
	struct notes notes = { 0 };
	struct span comment;
	int error;

	if (!scan_node_type(&line, &spec.type) || !scan_decimal(&line, &spec.port_count))
		return OTHER_KIND;
	error = read_id(records, &line, &spec.id);
	if (!error && records->settings.module.length)
		error = qualify(records, "#", &spec.id);
	if (error)
		return error;
	comment = span_split(&line, '#');
	spec.description = read_description(records->builder, &comment, spec.id);
	notes_scan(comment, &notes);
	return open_record(records, &spec, &notes);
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

/* Notes before the peer's description are about this port, and those after it about the peer. */
static void scan_cable_comment(struct span comment, struct notes *near, struct notes *far)
{
	struct span before = comment, description;

	span_split(&before, '"');
	notes_scan(before, near);
	comment = span_skip(comment, before.length);
	if (scan_description(&comment, &description))
		notes_scan(comment, far);
	else if (!near->lid)
		notes_forget_lookalike(near);
}

/* @rest is what follows the peer's id. */
static int read_cable_notes(struct records *records, struct listed_cable *cable, uint64_t guid,
			    struct span rest)
{
	struct state_port *port = &cable->node->ports[cable->port];
	struct span comment = span_split(&rest, '#');
	struct notes near = { 0 }, far = { 0 };
	const struct notes *rated;

	if (!scan_port(&rest, &cable->peer_port, &cable->peer_guid)) {
		if (scan_literal(&rest, "["))
			return builder_refuse(
				records->builder,
				"expected the peer's port as a number in brackets; is the file cut off?");
		cable->peer_port = 1;
	}
	notes_scan(rest, &far);
	if (far.bad_mask.length)
		return masks_refuse(records->builder, far.bad_mask);
	if (far.other_words)
		builder_doubt(records->builder, DOUBT_SKIPPED_WORDS);
	scan_cable_comment(comment, &near, &far);
	rated = far.rate_words.length ? &far : &near;
	cable->rate = rated->rate;
	cable->masks = masks_or(masks_or(far.masks, near.masks), records->settings.masks);
	cable->peer_lid = far.lid;
	if (cable->node->type != MDL_NODE_SWITCH) {
		port->guid = guid;
		port->lid = near.lid;
		port->lmc = near.lmc;
	}
	return notes_check_rate(records->builder, rated);
}

HOT static int read_cable(struct records *records, struct span line)
{
	struct builder *builder = records->builder;
	struct listed_cable cable = { .node = records->node, .at = builder->at };
	bool is_alias = scan_literal(&line, "@");
	uint64_t guid = 0;
	uint32_t number;
	int error;

	if (!scan_port(&line, &number, &guid))
		return OTHER_KIND;
	error = read_id(records, &line, &cable.peer_id);
	if (error)
		return error;
	if (!records->node)
		return builder_refuse(
			builder, "a port before the first node; is the start of the file missing?");
	cable.port = (uint8_t)number;
	error = builder_check_end(builder, (struct cable_end){ records->node, number });
	if (!error)
		error = read_cable_notes(records, &cable, guid, line);
	if (!error)
		error = is_alias ? qualify(records, "@", &cable.peer_id) :
				   qualify_peer(records, &cable.peer_id);
	if (error)
		return error;
	return is_alias ? listing_add_alias(&records->listing, builder, &cable) :
			  listing_add(&records->listing, &cable);
}

static int read_line(void *records, struct span line)
{
	static int (*const kinds[])(struct records *, struct span) = {
		read_cable, read_node, directive_read, read_comment, read_group, refuse_unknown_node
	};
	int result = OTHER_KIND;

	for (size_t i = 0; result == OTHER_KIND && i < ARRAY_SIZE(kinds); i++)
		result = kinds[i](records, line);
	return result;
}

int records_read_text(struct records *records, struct span text)
{
	records->total_bytes += text.length;
	return lines_read(records->builder, text, read_line, records);
}

int records_read(struct builder *builder, struct span text)
{
	struct records records = {
		.builder = builder,
		.next_command = &builder->topology->commands,
		.settings.guid_bases = { [MDL_NODE_ADAPTER] = FIRST_ADAPTER_GUID,
					 [MDL_NODE_SWITCH] = FIRST_SWITCH_GUID },
	};
	int error;

	/* Commands keep their positions after the caller's string has gone. */
	builder->at.file = index_keep_string(builder->topology, builder->at.file);
	if (!builder->at.file)
		return -ENOMEM;
	/* ibnetdiscover's line for a cable is a little longer than that. */
	error = listing_expect(&records.listing, text.length / 64);
	if (!error)
		error = records_read_text(&records, text);
	if (!error)
		error = listing_connect(&records.listing, builder);
	listing_release(&records.listing);
	for (struct held *held = records.held, *next; held; held = next) {
		next = held->next;
		free(held->memory);
		free(held);
	}
	return error;
}
