#include "cli/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { MESSAGE_MAX = 8192 };

static bool progress_is_shown;

/* Terminals also obey U+0080 to U+009F, which take two bytes. */
static size_t control_length(const unsigned char *text)
{
	if (text[0] < ' ' || text[0] == 0x7f)
		return 1;
	return text[0] == 0xc2 && text[1] >= 0x80 && text[1] <= 0x9f ? 2 : 0;
}

char *escape(char *buffer, size_t size, const char *text)
{
	size_t length = 0, pending = 0;

	for (const unsigned char *at = (const unsigned char *)text;
	     *at && length + sizeof("\\xNN") <= size; at++) {
		if (!pending)
			pending = control_length(at);
		if (pending) {
			length += (size_t)snprintf(buffer + length, size - length, "\\x%02x", *at);
			pending--;
		} else {
			buffer[length++] = (char)*at;
		}
	}
	buffer[length] = '\0';
	return buffer;
}

static void print_line(const char *prefix, const char *text)
{
	char escaped[MESSAGE_MAX];

	progress_clear();
	fprintf(stderr, "%s%s\n", prefix, escape(escaped, sizeof(escaped), text));
}

void say(const char *format, ...)
{
	char text[MESSAGE_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	print_line("madloom: ", text);
}

int say_errno(const char *format, ...)
{
	int error = errno;
	char text[MESSAGE_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	say("%s: %s", text, strerror(error));
	return -error;
}

void say_quoted(const char *line)
{
	print_line("  ", line);
}

void progress_show(const char *format, ...)
{
	char text[80], escaped[sizeof(text)];
	va_list arguments;

	if (!isatty(STDERR_FILENO))
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	fprintf(stderr, ERASE_LINE "%s", escape(escaped, sizeof(escaped), text));
	progress_is_shown = true;
}

void progress_clear(void)
{
	if (progress_is_shown)
		fputs(ERASE_LINE, stderr);
	progress_is_shown = false;
}
