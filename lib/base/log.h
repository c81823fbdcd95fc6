/* Where the library's words go, since it never prints. */
#ifndef BASE_LOG_H
#define BASE_LOG_H

#include "base/util.h"

enum { LOG_LINE_MAX = 1024 };

struct log {
	void (*write)(const char *line, void *arg); /* NULL discards */
	void *arg;
	char error[LOG_LINE_MAX]; /* the cause of the last failure */
};

/* Passes on one line, which has no newline. Never allocates. */
void log_line(const struct log *log, const char *format, ...) PRINTF_LIKE(2, 3);

/* Keeps the cause of a failure in log->error for the caller to show. Returns @error. */
int log_failure(struct log *log, int error, const char *format, ...) PRINTF_LIKE(3, 4);

#endif
