/* Words for people, on standard error. Control characters in them are shown as \xNN. */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include <stdbool.h>

#include "base/util.h"

/* Prints one line, after "madloom: ". */
void say(const char *format, ...) PRINTF_LIKE(1, 2);

/* Says what failed, followed by the text of errno. Returns that as a negative number. */
int say_errno(const char *format, ...) PRINTF_LIKE(1, 2);

/* Prints a line of someone else's, indented. */
void say_quoted(const char *line);

/* On a terminal only: shows a line, which whatever is said next replaces. */
void progress_show(const char *format, ...) PRINTF_LIKE(1, 2);
void progress_clear(void);

/* Copies as much of @text as fits, made safe for a terminal. Returns @buffer. */
char *escape(char *buffer, size_t size, const char *text);

#endif
