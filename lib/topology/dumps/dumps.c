#include "topology/dumps/dumps.h"

#include <string.h>

#include "topology/lines.h"

struct line_filter {
	struct builder *builder;
	int (*read_line)(void *reader, struct span line);
	void *reader;
};

bool scan_past(struct span *text, const char *mark, struct span *before)
{
	const char *found = memmem(text->start, text->length, mark, strlen(mark));

	if (!found)
		return false;
	if (before)
		*before = (struct span){ text->start, (size_t)(found - text->start) };
	*text = span_skip(*text, (size_t)(found - text->start) + strlen(mark));
	return true;
}

enum dump_kind dump_kind_of(struct span text)
{
	while (text.length) {
		struct span line = line_next(&text);

		if (is_link_info_line(line))
			return DUMP_LINK_INFO;
		if (is_lst_line(line))
			return DUMP_LST;
		if (is_route_heading(line))
			return DUMP_ROUTES;
		/* A cable, as ibnetdiscover prints it without -p and with it. */
		if (scan_literal(&line, "[") ?
			    scan_past(&line, "]\t\"", NULL) || scan_past(&line, ") \t\"", NULL) :
			    scan_past(&line, "' - '", NULL) && scan_past(&line, "' )", NULL))
			break;
	}
	return DUMP_NONE;
}

/* Standard output is written a block at a time, so a warning can land anywhere in it. */
static int filter_line(void *arg, struct span line)
{
	const struct line_filter *filter = arg;
	struct span rest = line, before;

	if (scan_literal(&rest, "#"))
		return 0;
	if (!scan_past(&rest, "ibwarn: [", &before))
		return filter->read_line(filter->reader, line);
	if (!before.length)
		return OTHER_KIND;
	return builder_refuse(filter->builder,
			      "a warning has split this line; take it out and join the halves, "
			      "or save the output without 2>&1");
}

int dump_lines_read(struct builder *builder, struct span text,
		    int (*read_line)(void *reader, struct span line), void *reader)
{
	struct line_filter filter = { builder, read_line, reader };

	return lines_read(builder, text, filter_line, &filter);
}
