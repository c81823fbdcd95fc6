/* What the reader and the writer of snapshots share. docs/snapshots.md describes the format. */
#ifndef TOPOLOGY_SNAPSHOT_FORMAT_H
#define TOPOLOGY_SNAPSHOT_FORMAT_H

#include <stdio.h>

#include "state/record.h"
#include "topology/builder.h"

#define SNAPSHOT_MARK "madloom-snapshot"
enum { SNAPSHOT_VERSION = 1 };

/* Of all parts. A short file can repeat a long table many times; a full subnet's take a fifth. */
#define SNAPSHOT_MOST_BYTES ((size_t)1 << 30)

extern const struct part_format {
	const char *key;
	uint32_t least, most; /* bytes */
	uint8_t unit;	      /* what its size is a multiple of, and what repeats in it */
} part_formats[PART_KINDS];

/* As "timeout" or "status-0x000c". Returns @text or a constant. */
enum { FAILURE_NAME_MAX = sizeof("status-0xffff") };
const char *failure_name(int result, char text[FAILURE_NAME_MAX]);
/* The inverse; 0 if @name is none. */
int failure_named(struct span name);

/*
 * Adds @text to a checksum. Line ends do not count, nor do blanks before one or at the end of
 * @text, as mail, terminals and version control change them.
 */
#define CHECKSUM_START UINT64_C(0xcbf29ce484222325)
uint64_t checksum_add(uint64_t checksum, struct span text);

/*
 * A part's bytes are in hexadecimal. Commas separate stretches, and "*N" after one repeats it.
 * @to has room for 3 * size + 1. Returns the end.
 */
char *bytes_encode(char *to, const uint8_t *bytes, size_t size, size_t unit);
/* Returns their number, or -1 if @text is malformed or they are more than @room. */
ssize_t bytes_decode(struct span text, uint8_t *bytes, size_t room);

bool is_snapshot(struct span text);
int snapshot_read(struct builder *builder, struct span text);

#endif
