/* The lines of a file that may have been through a terminal. */
#ifndef TOPOLOGY_LINES_H
#define TOPOLOGY_LINES_H

#include "topology/builder.h"

enum { LINE_MAX_BYTES = 65536 };

/* A function that reads one kind of line returns this if the line is not of its kind. */
enum { OTHER_KIND = 1 };

/* Takes the first line from @text, without blanks or a terminal's control sequences around it. */
struct span line_next(struct span *text);
/* Likewise for the first that is not empty. */
struct span line_first(struct span *text);

/*
 * Gives @read_line each line of @text that is not empty, with builder->at on it, until one fails.
 * Those of an OTHER_KIND are skipped, with a doubt.
 */
int lines_read(struct builder *builder, struct span text,
	       int (*read_line)(void *reader, struct span line), void *reader);

#endif
