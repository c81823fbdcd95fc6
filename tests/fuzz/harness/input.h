/*
 * The input as a stream of choices. Past its end all is zero, and zero is always the tame choice:
 * so a short input is an ordinary run, and each further byte buys one oddity.
 */
#ifndef TESTS_FUZZ_HARNESS_INPUT_H
#define TESTS_FUZZ_HARNESS_INPUT_H

#include <stdbool.h>

#include "base/util.h"
#include "fuzz.h"

void input_begin(const uint8_t *data, size_t size);
/* Whether to take another step. There are only so many, since some cost as much as all before. */
bool input_has_step(void);

uint8_t take_byte(void);
/* One byte, for a @count of at most 256. */
unsigned take_below(size_t count);
/* A byte below 0xf0 stands for itself. After any other come up to eight, the high one first. */
uint64_t take_number(void);
/* A byte below 0xf0 picks one of @values. After any other comes a number. */
uint64_t take_among(const uint64_t *values, size_t count);
#define TAKE_AMONG(...) \
	take_among((const uint64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((uint64_t[]){ __VA_ARGS__ })))
#define TAKE_ONE_OF(array) ((array)[take_below(ARRAY_SIZE(array))])

/* Changes a few of the @size bytes at @bytes: a count, then a place and a byte for each. */
void take_patches(void *bytes, size_t size);
/* Up to a newline, which is dropped, or until @line is full. Returns the length. */
size_t take_line(char *line, size_t size);

#endif
