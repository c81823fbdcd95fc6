#include "cli/client/script.h"

#include <errno.h>
#include <string.h>

#include "base/utf8.h"

enum { DOS_END = 0x1a };

void script_open(struct script_reader *reader, FILE *file)
{
	int first = getc(file);

	*reader = (struct script_reader){ .file = file };
	/* Neither byte occurs in UTF-8. */
	if (first == 0xff || first == 0xfe)
		reader->encoding = first == 0xff ? SCRIPT_UTF16_LITTLE : SCRIPT_UTF16_BIG;
	ungetc(first, file);
}

static long next_unit(struct script_reader *reader)
{
	int first = getc(reader->file), second;

	if (reader->encoding == SCRIPT_BYTES || first == EOF)
		return first;
	second = getc(reader->file);
	if (second == EOF)
		return EOF;
	return reader->encoding == SCRIPT_UTF16_BIG ? first << 8 | second : second << 8 | first;
}

static char *append(struct script_reader *reader, char *end, long unit)
{
	if (reader->encoding == SCRIPT_BYTES) {
		*end = (char)unit;
		return end + 1;
	}
	if (utf16_is_leading((uint32_t)unit))
		unit = utf16_join((uint32_t)unit, (uint32_t)next_unit(reader));
	return utf8_put(end, (uint32_t)unit);
}

char *script_line(struct script_reader *reader)
{
	char *end = reader->line;
	long unit = next_unit(reader);

	if (reader->after_return && unit == '\n')
		unit = next_unit(reader);
	reader->number++;
	for (; unit != EOF && unit != '\n' && unit != '\r'; unit = next_unit(reader)) {
		if (!unit || end - reader->line > CONTROL_LINE_MAX) {
			reader->fault =
				unit ? "the line is too long for a command" :
				       "a NUL byte: this is no text, or is UTF-16 without its mark";
			return NULL;
		}
		if (unit != DOS_END)
			end = append(reader, end, unit);
	}
	if (ferror(reader->file))
		reader->fault = strerror(errno);
	if (reader->fault || (unit == EOF && end == reader->line))
		return NULL;
	reader->after_return = unit == '\r';
	*end = '\0';
	return reader->line +
	       (strncmp(reader->line, UTF8_MARK, strlen(UTF8_MARK)) ? 0 : strlen(UTF8_MARK));
}
