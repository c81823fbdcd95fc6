/*
 * A table is a heading and a line for each LID. The heading tells the layouts apart:
 *
 *	Unicast lids [0x0-0x9] of switch Lid 2 guid 0x20 (leaf1):	ibroute, opensm-lfts.dump
 *	0x0005 007 : (Channel Adapter portguid 0x11: 'n1 HCA-1')
 *	Multicast mlids [0xc000-0xc3ff] of switch Lid 2 guid 0x20 (leaf1):
 *	0xc000        x   x						or with -n, a mask
 *	dump_ucast_routes: Switch 0x20					.fdbs
 *	0x0005 : 007  : 01   : yes
 *	Switch 0x20							.mcfdbs
 *	0xC000 : 0x001  0x003
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "state/hop.h"
#include "topology/dumps/dumps.h"
#include "topology/dumps/route_dump.h"
#include "topology/lines.h"
#include "wire/header.h"

/* A short line can name a high LID. A full subnet's tables take a fifth of this. */
#define MOST_BYTES ((size_t)1 << 30)

enum layout { LAYOUT_NONE, LAYOUT_UNICAST, LAYOUT_MULTICAST, LAYOUT_FDBS, LAYOUT_MCFDBS };

struct heading {
	enum layout layout;
	uint64_t guid, first, top;
	struct span description;
};

struct route_reader {
	struct builder *builder;
	struct route_dump *dump;
	struct heading heading; /* of the table that has not ended */
	uint32_t rows;
	size_t shortest; /* of the earlier tables of a .fdbs */
};

static bool scan_range_heading(struct span line, struct heading *heading)
{
	if (!scan_literal(&line, "[") || !scan_count(&line, &heading->first) ||
	    !scan_literal(&line, "-") || !scan_count(&line, &heading->top) ||
	    !scan_past(&line, "guid", NULL) || !scan_hex(&line, &heading->guid) ||
	    !scan_literal(&line, "(") || line.length < 2 ||
	    !span_is(span_skip(line, line.length - 2), "):"))
		return false;
	line.length -= 2;
	/* OpenSM quotes it. */
	if (line.length >= 2 && *line.start == '\'' && line.start[line.length - 1] == '\'')
		line = (struct span){ line.start + 1, line.length - 2 };
	heading->description = line;
	return true;
}

/* Sets the layout even if the line only begins as a heading does. */
static bool scan_heading(struct span line, struct heading *heading)
{
	*heading = (struct heading){ .description = span_of("") };
	if (scan_literal(&line, "Unicast") && scan_literal(&line, "lids"))
		heading->layout = LAYOUT_UNICAST;
	else if (scan_literal(&line, "Multicast") && scan_literal(&line, "mlids"))
		heading->layout = LAYOUT_MULTICAST;
	if (heading->layout)
		return scan_range_heading(line, heading);
	scan_literal(&line, "osm_ucast_mgr_");
	scan_literal(&line, "__osm_ucast_mgr_");
	if (scan_literal(&line, "dump_ucast_routes:"))
		heading->layout = LAYOUT_FDBS;
	if (!scan_literal(&line, "Switch") || !scan_literal(&line, "0x") || line.length != 16 ||
	    !span_to_hex(line, &heading->guid))
		return false;
	heading->layout = heading->layout ?: LAYOUT_MCFDBS;
	return true;
}

bool is_route_heading(struct span line)
{
	struct heading heading;

	return scan_heading(line, &heading);
}

static void keep_description(char kept[DESCRIPTION_MAX + 1], struct span text)
{
	memset(kept, 0, DESCRIPTION_MAX + 1);
	memcpy(kept, text.start, least(text.length, DESCRIPTION_MAX));
}

static int charge(struct route_reader *reader, size_t bytes)
{
	reader->dump->bytes += bytes;
	if (reader->dump->bytes <= MOST_BYTES)
		return 0;
	return builder_refuse(reader->builder, "its tables are too large; the limit is %zu MB",
			      MOST_BYTES >> 20);
}

static int check_ended(const struct route_reader *reader)
{
	if (reader->heading.layout != LAYOUT_UNICAST && reader->heading.layout != LAYOUT_MULTICAST)
		return 0;
	return builder_refuse(reader->builder,
			      "the table from line %u lacks its last line, \"... lids dumped\"; "
			      "is the file cut off?",
			      reader->dump->last->at.line);
}

static int begin_table(struct route_reader *reader, const struct heading *heading)
{
	struct route_dump *dump = reader->dump;
	struct dumped_table *table;
	int error = check_ended(reader) ?: charge(reader, sizeof(*table));

	if (error)
		return error;
	if (reader->heading.layout == LAYOUT_FDBS)
		reader->shortest = least(reader->shortest ?: SIZE_MAX, dump->last->count);
	table = calloc(1, sizeof(*table));
	if (!table)
		return -ENOMEM;
	table->at = reader->builder->at;
	table->guid = heading->guid;
	table->is_multicast =
		heading->layout == LAYOUT_MULTICAST || heading->layout == LAYOUT_MCFDBS;
	keep_description(table->description, heading->description);
	*(dump->last ? &dump->last->next : &dump->first) = table;
	dump->last = table;
	reader->heading = *heading;
	reader->rows = 0;
	if (heading->layout == LAYOUT_UNICAST && heading->first > 1)
		builder_doubt(reader->builder, DOUBT_PART_OF_TABLE);
	return 0;
}

static int keep_route(struct route_reader *reader, size_t lid, uint8_t port)
{
	struct dumped_table *table = reader->dump->last;

	if (lid < table->count)
		return builder_refuse(reader->builder,
				      "LID 0x%04zx is out of order; is a switch's heading missing?",
				      lid);
	if (lid >= table->capacity) {
		size_t capacity = least(2 * lid + 64, MDL_LID_UNICAST_MAX + 1);
		int error = charge(reader, capacity - table->capacity);
		uint8_t *more = error ? NULL : realloc(table->ports, capacity);

		if (!more)
			return error ?: -ENOMEM;
		memset(more + table->capacity, NO_ROUTE, capacity - table->capacity);
		table->ports = more;
		table->capacity = capacity;
	}
	table->ports[lid] = port;
	table->count = lid + 1;
	/* A .fdbs has no range, but lists every LID. */
	if (reader->heading.layout == LAYOUT_FDBS)
		table->end = table->count;
	return 0;
}

static int keep_owner(struct route_reader *reader, size_t lid, struct span line)
{
	struct route_dump *dump = reader->dump;
	struct lid_owner *owner;
	const char *quote;
	uint64_t guid;

	if (!scan_past(&line, "portguid", NULL) || !scan_hex(&line, &guid) || !line.length || !guid)
		return 0;
	if (!dump->owners)
		dump->owners = calloc(MDL_LID_UNICAST_MAX + 1, sizeof(*dump->owners));
	if (!dump->owners)
		return -ENOMEM;
	owner = &dump->owners[lid];
	if (owner->guid && owner->guid != guid)
		return builder_refuse(reader->builder,
				      "LID %zu is of port 0x%016" PRIx64 ", but %s:%u says "
				      "0x%016" PRIx64 "; were they saved at different times?",
				      lid, guid, owner->at.file, owner->at.line, owner->guid);
	if (owner->guid)
		return 0;
	*owner = (struct lid_owner){ .guid = guid, .at = reader->builder->at };
	quote = scan_past(&line, "'", NULL) ? memrchr(line.start, '\'', line.length) : NULL;
	if (quote)
		keep_description(owner->description,
				 (struct span){ line.start, (size_t)(quote - line.start) });
	return 0;
}

static int read_unicast_row(struct route_reader *reader, uint64_t lid, struct span line)
{
	struct span digits;
	uint32_t port;

	if (lid > MDL_LID_UNICAST_MAX)
		return builder_refuse(reader->builder, "0x%04" PRIx64 " is no unicast LID", lid);
	scan_literal(&line, ":");
	if (scan_literal(&line, "UNREACHABLE"))
		return keep_route(reader, lid, NO_ROUTE);
	/* A port always has three digits, so fewer were cut. */
	if (!scan_word(&line, &digits) || digits.length != 3 || !scan_decimal(&digits, &port) ||
	    digits.length || port > NO_ROUTE)
		return builder_refuse(reader->builder, "expected a port such as 007 after the LID; "
						       "is the file cut off?");
	return keep_route(reader, lid, (uint8_t)port) ?: keep_owner(reader, lid, line);
}

static bool add_port(struct dumped_group *group, uint64_t port)
{
	if (port > STATE_MAX_PORTS)
		return false;
	group->ports[port / 8] |= (uint8_t)(1U << port % 8);
	return true;
}

static bool scan_port_numbers(struct span line, struct dumped_group *group)
{
	struct span word;
	uint64_t port;

	if (!scan_literal(&line, ":"))
		return false;
	while (scan_word(&line, &word))
		if (word.length != sizeof("0x001") - 1 || !span_to_hex(word, &port) ||
		    !add_port(group, port))
			return false;
	return true;
}

/* Four digits for each sixteen ports, the lowest ports first. */
static bool scan_port_masks(struct span masks, struct dumped_group *group)
{
	uint64_t mask;

	for (unsigned first = 0; masks.length; first += 16, masks = span_skip(masks, 4)) {
		if (masks.length < 4 || !span_to_hex((struct span){ masks.start, 4 }, &mask))
			return false;
		for (unsigned bit = 0; bit < 16; bit++)
			if ((mask >> bit & 1) && !add_port(group, first + bit))
				return false;
	}
	return true;
}

/* The column of an x is all that tells its port. @line follows the MLID. */
static bool scan_port_marks(struct span line, struct dumped_group *group)
{
	enum { OF_PORT_0 = 12, TAB = 8 };
	size_t column = sizeof("0xc000") - 1;

	for (size_t at = 0; at < line.length; at++) {
		char letter = line.start[at];

		if (letter == 'x' && (column < OF_PORT_0 || column % 2 ||
				      !add_port(group, (column - OF_PORT_0) / 2)))
			return false;
		/* A no-break space has two bytes. */
		if (!strchr("x \t\xc2\xa0", letter))
			return false;
		column += letter == '\t' ? TAB - column % TAB : letter != '\xc2';
	}
	return true;
}

static int read_multicast_row(struct route_reader *reader, uint64_t mlid, struct span line)
{
	struct dumped_table *table = reader->dump->last;
	struct dumped_group group = { .mlid = (uint16_t)mlid };

	if (mlid < FIRST_MULTICAST_LID || mlid >= MDL_LID_PERMISSIVE)
		return builder_refuse(reader->builder, "0x%04" PRIx64 " is no multicast LID", mlid);
	if (table->count && mlid <= table->groups[table->count - 1].mlid)
		return builder_refuse(reader->builder,
				      "MLID 0x%04x is out of order; is a switch's heading missing?",
				      group.mlid);
	if (reader->heading.layout == LAYOUT_MCFDBS ? !scan_port_numbers(line, &group) :
	    memchr(line.start, 'x', line.length)    ? !scan_port_marks(line, &group) :
						      !scan_port_masks(span_trim(line), &group))
		return builder_refuse(reader->builder,
				      "cannot tell the ports of MLID 0x%04x; is the file cut off, "
				      "or has it lost blanks?",
				      group.mlid);
	if (table->count == table->capacity) {
		size_t capacity = 2 * table->capacity + 4;
		int error = charge(reader, (capacity - table->capacity) * sizeof(group));
		struct dumped_group *more =
			error ? NULL : reallocarray(table->groups, capacity, sizeof(group));

		if (!more)
			return error ?: -ENOMEM;
		table->groups = more;
		table->capacity = capacity;
	}
	table->groups[table->count++] = group;
	return 0;
}

/* Only the count of "valid" LIDs is one of lines: OpenSM prints its highest LID. */
static int end_table(struct route_reader *reader, uint32_t count, struct span line)
{
	enum { LIDS_IN_A_BLOCK = 64 };
	const struct heading heading = reader->heading;
	struct dumped_table *table = reader->dump->last;
	bool is_of_lines = scan_literal(&line, "valid");

	if (!(scan_literal(&line, "lids") || scan_literal(&line, "mlids")) ||
	    !scan_literal(&line, "dumped") || !heading.layout)
		return OTHER_KIND;
	if (is_of_lines && count != reader->rows)
		return builder_refuse(reader->builder,
				      "the table from line %u has %u LIDs, not %u; "
				      "were lines lost?",
				      table->at.line, reader->rows, count);
	reader->heading.layout = LAYOUT_NONE;
	if (heading.layout != LAYOUT_UNICAST)
		return 0;
	table->first = heading.first;
	table->end = least(heading.top, MDL_LID_UNICAST_MAX) + 1;
	if (heading.top && !(heading.top % LIDS_IN_A_BLOCK) && table->count <= heading.top) {
		builder_doubt(reader->builder, DOUBT_TOP_LID_OMITTED);
		table->end--;
	}
	return 0;
}

static bool is_column_heading(struct span line)
{
	static const char *const starts[] = { "Lid", "LID", "MLid", "Port", "PLFT_NUM" };
	uint32_t tens;

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (scan_literal(&line, starts[i]))
			return true;
	while (scan_decimal(&line, &tens))
		continue;
	/* From port 100 on, the tens are the characters after 9. */
	return !line.length || scan_literal(&line, ": ");
}

static int read_route_line(void *arg, struct span line)
{
	struct route_reader *reader = arg;
	struct span rest = line;
	struct heading heading;
	uint32_t count;
	uint64_t lid;

	if (scan_literal(&rest, "0x") && scan_hex(&line, &lid)) {
		if (!reader->heading.layout)
			return builder_refuse(reader->builder,
					      "a route without the heading that names its switch");
		reader->rows++;
		return reader->dump->last->is_multicast ? read_multicast_row(reader, lid, line) :
							  read_unicast_row(reader, lid, line);
	}
	if (scan_heading(line, &heading))
		return begin_table(reader, &heading);
	if (heading.layout)
		return builder_refuse(reader->builder,
				      "expected the GUID and the rest of a table's heading; "
				      "is the file cut off?");
	if (is_column_heading(line))
		return 0;
	return scan_decimal(&line, &count) ? end_table(reader, count, line) : OTHER_KIND;
}

int route_dump_read(struct route_dump *dump, struct builder *builder, struct span text)
{
	struct route_reader reader = { .builder = builder, .dump = dump };
	int error =
		dump_lines_read(builder, text, read_route_line, &reader) ?: check_ended(&reader);

	/* Nothing ends a table of a .fdbs, but each lists every LID. */
	if (!error && reader.heading.layout == LAYOUT_FDBS && dump->last->count < reader.shortest)
		return builder_refuse(builder,
				      "the table from line %u is shorter than all before it; "
				      "is the file cut off?",
				      dump->last->at.line);
	if (!error)
		builder_report_doubts(builder);
	return error;
}

void route_dump_release(struct route_dump *dump)
{
	for (struct dumped_table *table = dump->first, *next; table; table = next) {
		next = table->next;
		free(table->ports);
		free(table->groups);
		free(table);
	}
	free(dump->owners);
}
