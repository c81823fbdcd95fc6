/* Where a result goes: standard output, or a file that is replaced in one step. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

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

/* So that a long sweep does not find out only at its end. */
int output_check(const char *path);

#endif
