/* Reads commands a line at a time, as editors and shells on any system save them. */
#ifndef CLI_CLIENT_SCRIPT_H
#define CLI_CLIENT_SCRIPT_H

#include <stdio.h>

#include "control/control.h"

struct script_reader {
	FILE *file;
	enum { SCRIPT_BYTES, SCRIPT_UTF16_LITTLE, SCRIPT_UTF16_BIG } encoding;
	unsigned number;   /* of the line just read */
	const char *fault; /* why it could not be, or NULL */
	bool after_return;
	char line[CONTROL_LINE_MAX + 8];
};

void script_open(struct script_reader *reader, FILE *file);

/* Returns the next line in UTF-8; NULL at the end, or after a fault. It never reads ahead. */
char *script_line(struct script_reader *reader);

#endif
