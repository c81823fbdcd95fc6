#include "harness/input.h"

enum { MAX_STEPS = 200, MAX_PATCHES = 8, ESCAPE = 0xf0 };

static struct {
	const uint8_t *next, *end;
	unsigned steps;
} input;

void input_begin(const uint8_t *data, size_t size)
{
	input.next = data;
	input.end = data + size;
	input.steps = 0;
}

bool input_has_step(void)
{
	return input.next < input.end && input.steps++ < MAX_STEPS;
}

uint8_t take_byte(void)
{
	return input.next < input.end ? *input.next++ : 0;
}

unsigned take_below(size_t count)
{
	return take_byte() % count;
}

uint64_t take_number(void)
{
	uint8_t first = take_byte();
	uint64_t number = 0;

	if (first < ESCAPE)
		return first;
	for (unsigned i = 0; i <= first % 8U; i++)
		number = number << 8 | take_byte();
	/* The upper half of the escapes reaches the largest numbers in two bytes. */
	return first & 8 ? ~number : number;
}

uint64_t take_among(const uint64_t *values, size_t count)
{
	uint8_t first = take_byte();

	return first < ESCAPE ? values[first % count] : take_number();
}

void take_patches(void *bytes, size_t size)
{
	for (unsigned count = take_below(MAX_PATCHES); count && size; count--) {
		size_t place = (size > 256 ? take_number() : take_byte()) % size;

		((uint8_t *)bytes)[place] = take_byte();
	}
}

size_t take_line(char *line, size_t size)
{
	size_t length = 0;

	while (length < size - 1 && input.next < input.end) {
		line[length] = (char)take_byte();
		if (line[length] == '\n')
			break;
		length++;
	}
	line[length] = '\0';
	return length;
}
