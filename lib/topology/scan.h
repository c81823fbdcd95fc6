/*
 * Takes text apart without copying it. A scan_*() call skips blanks and consumes what it reads
 * from the front of @text; if it fails, it consumes nothing.
 */
#ifndef TOPOLOGY_SCAN_H
#define TOPOLOGY_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Text that belongs to someone else, and need not end in a NUL. */
struct span {
	const char *start;
	size_t length;
};

/* The arguments for "%.*s". */
#define SPAN_ARGUMENTS(span) (int)(span).length, (span).start

struct span span_of(const char *string);
struct span span_trim(struct span text);
struct span span_skip(struct span text, size_t count);
bool span_equal(struct span a, struct span b);
bool span_is(struct span text, const char *string);

/* Cuts @text short before its first @separator, and returns what followed that, if anything. */
struct span span_split(struct span *text, char separator);

/* Whether the whole of @text is a hexadecimal number of up to 64 bits, with or without "0x". */
bool span_to_hex(struct span text, uint64_t *value);

bool scan_literal(struct span *text, const char *literal);
bool scan_word(struct span *text, struct span *word);
/* The result is empty if there are none. */
struct span scan_letters(struct span *text);
/* A number that does not fit becomes UINT32_MAX, for the caller's range check to refuse. */
bool scan_decimal(struct span *text, uint32_t *value);
bool scan_hex(struct span *text, uint64_t *value);
/* As scan_decimal(), or hexadecimal after "0x". */
bool scan_count(struct span *text, uint64_t *value);
/* Decimal if it plainly is so. With "0x", a letter, padding or 16 digits it is hexadecimal. */
bool scan_number(struct span *text, uint64_t *value);
bool scan_enclosed(struct span *text, char open, char close, struct span *inside);
/* Reads up to the last quote of all, since nothing escapes those in a description. */
bool scan_description(struct span *text, struct span *description);

#endif
