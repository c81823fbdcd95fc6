/* Where a result goes: standard output, or a file that is replaced in one step. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/util.h"

#define OUTPUT_OPTION OPTION_VALUE("output", 'o')
#define OUTPUT_HELP "  -o, --output FILE        replace FILE in one step, instead of printing\n"

struct output {
	FILE *file;
	char path[PATH_MAX];  /* empty for standard output */
	char draft[PATH_MAX]; /* empty where nothing can be replaced, as for a pipe */
};

/* These say what failed, and return an exit status. A NULL @path means standard output. */
int output_begin(struct output *output, const char *path);
/* Unless @keep, the file stays as it was. */
int output_end(struct output *output, bool keep);

/*
 * Refuses a @path that cannot be written, so that a long sweep does not find out only at its end,
 * or that is one of the @inputs, of which any may be NULL.
 */
int output_check(const char *path, const char *const *inputs, size_t count);
#define INPUTS(...) \
	(const char *const[]){ __VA_ARGS__ }, ARRAY_SIZE(((const char *const[]){ __VA_ARGS__ }))

#endif
