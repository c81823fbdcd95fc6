#include "topology/lines.h"

#include <string.h>

#include "base/utf8.h"

/* The length of the sequence such as ESC [ 0 m that @text starts with, or 0. */
static size_t control_sequence(struct span text)
{
	size_t at = 2;

	if (text.length < 3 || text.start[0] != '\033' || text.start[1] != '[')
		return 0;
	while (at < text.length && text.start[at] >= ' ' && text.start[at] < '@')
		at++;
	return at < text.length ? at + 1 : 0;
}

static struct span without_trailing_sequences(struct span line)
{
	const char *escape;

	while ((escape = memrchr(line.start, '\033', line.length))) {
		struct span tail = span_skip(line, (size_t)(escape - line.start));

		/* One that seems to end in a quote is part of a description. */
		if (control_sequence(tail) != tail.length || memchr(tail.start, '"', tail.length))
			break;
		line = span_trim((struct span){ line.start, line.length - tail.length });
	}
	return line;
}

/* In pieces, or a file with one kind of line end would be searched whole for the other. */
static size_t line_length(struct span text)
{
	enum { PIECE = 256 };

	for (size_t at = 0; at < text.length; at += PIECE) {
		struct span piece = { text.start + at, least(text.length - at, PIECE) };
		size_t size = piece.length;

		span_split(&piece, '\n');
		/* A pager erases its prompt with a bare CR, and prints the next line there. */
		span_split(&piece, '\r');
		if (piece.length < size)
			return at + piece.length;
	}
	return text.length;
}

HOT struct span line_next(struct span *text)
{
	struct span line = { text->start, line_length(*text) };
	size_t length;

	*text = span_skip(*text, line.length + (line.length < text->length));
	/* Files that were joined have a mark each. */
	scan_literal(&line, UTF8_MARK);
	line = span_trim(line);
	while ((length = control_sequence(line)))
		line = span_trim(span_skip(line, length));
	return without_trailing_sequences(line);
}

struct span line_first(struct span *text)
{
	struct span line;

	do
		line = line_next(text);
	while (!line.length && text->length);
	return line;
}

int lines_read(struct builder *builder, struct span text,
	       int (*read_line)(void *reader, struct span line), void *reader)
{
	for (bool is_new = true; text.length; is_new = text.start[-1] == '\n') {
		struct span line = line_next(&text);
		int result = OTHER_KIND;

		/* Lines are numbered as an editor shows them. */
		builder->at.line += is_new;
		if (!line.length)
			continue;
		if (line.length > LINE_MAX_BYTES)
			return builder_refuse(builder,
					      "the line is too long; the limit is %d bytes",
					      LINE_MAX_BYTES);
		/* Ids and descriptions become C strings. */
		if (!memchr(line.start, '\0', line.length))
			result = read_line(reader, line);
		if (result == OTHER_KIND)
			builder_doubt(builder, DOUBT_SKIPPED_LINE);
		else if (result)
			return result;
	}
	return 0;
}
