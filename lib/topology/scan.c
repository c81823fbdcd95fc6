#include "topology/scan.h"

#include <string.h>

/* Not <ctype.h>: a file must mean the same in every locale. */
static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static bool is_letter(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* One comparison tells most bytes from those that a blank can begin with. */
static bool is_plain(char c)
{
	return (signed char)c > ' ';
}

/* The bytes of a blank at the front. What is pasted from a web page has no-break spaces. */
static size_t leading_blank(struct span text)
{
	if (!text.length || __builtin_expect(is_plain(*text.start), true))
		return 0;
	if (is_blank(*text.start))
		return 1;
	return text.length >= 2 && text.start[0] == '\xc2' && text.start[1] == '\xa0' ? 2 : 0;
}

static int digit_value(char c)
{
	unsigned decimal = (unsigned)c - '0', letter = ((unsigned)c | ('a' - 'A')) - 'a';

	if (decimal < 10)
		return (int)decimal;
	return letter < 6 ? (int)letter + 10 : -1;
}

struct span span_skip(struct span text, size_t count)
{
	return (struct span){ text.start + count, text.length - count };
}

static struct span skip_blanks(struct span text)
{
	for (size_t length; (length = leading_blank(text));)
		text = span_skip(text, length);
	return text;
}

struct span span_of(const char *string)
{
	return (struct span){ string, strlen(string) };
}

struct span span_trim(struct span text)
{
	while (text.length && is_blank(text.start[text.length - 1]))
		text.length--;
	return skip_blanks(text);
}

bool span_equal(struct span a, struct span b)
{
	return a.length == b.length && !memcmp(a.start, b.start, a.length);
}

bool span_is(struct span text, const char *string)
{
	return span_equal(text, span_of(string));
}

struct span span_split(struct span *text, char separator)
{
	const char *found = memchr(text->start, separator, text->length);
	struct span whole = *text;

	if (!found)
		return span_skip(whole, whole.length);
	text->length = (size_t)(found - text->start);
	return span_skip(whole, text->length + 1);
}

bool span_to_hex(struct span text, uint64_t *value)
{
	uint64_t number;

	if (!scan_hex(&text, &number) || text.length)
		return false;
	*value = number;
	return true;
}

bool scan_literal(struct span *text, const char *literal)
{
	struct span rest = skip_blanks(*text);

	for (; *literal; literal++, rest = span_skip(rest, 1))
		if (!rest.length || *rest.start != *literal)
			return false;
	*text = rest;
	return true;
}

bool scan_word(struct span *text, struct span *word)
{
	struct span rest = skip_blanks(*text);
	size_t length = 0;

	while (length < rest.length && !leading_blank(span_skip(rest, length)))
		length++;
	if (!length)
		return false;
	*word = (struct span){ rest.start, length };
	*text = span_skip(rest, length);
	return true;
}

struct span scan_letters(struct span *text)
{
	struct span rest = skip_blanks(*text), letters = { rest.start, 0 };

	while (letters.length < rest.length && is_letter(rest.start[letters.length]))
		letters.length++;
	if (letters.length)
		*text = span_skip(rest, letters.length);
	return letters;
}

bool scan_decimal(struct span *text, uint32_t *value)
{
	struct span rest = skip_blanks(*text);
	uint64_t number = 0;
	size_t at = 0;

	for (; at < rest.length && rest.start[at] >= '0' && rest.start[at] <= '9'; at++) {
		number = number * 10 + (unsigned)(rest.start[at] - '0');
		if (number > UINT32_MAX)
			number = UINT32_MAX;
	}
	if (!at)
		return false;
	*value = (uint32_t)number;
	*text = span_skip(rest, at);
	return true;
}

bool scan_hex(struct span *text, uint64_t *value)
{
	struct span rest = skip_blanks(*text);
	uint64_t number = 0;
	size_t at = 0;

	if (!scan_literal(&rest, "0x"))
		scan_literal(&rest, "0X");
	for (; at < rest.length && digit_value(rest.start[at]) >= 0; at++) {
		if (number >> 60)
			return false;
		number = number << 4 | (unsigned)digit_value(rest.start[at]);
	}
	if (!at)
		return false;
	*value = number;
	*text = span_skip(rest, at);
	return true;
}

bool scan_count(struct span *text, uint64_t *value)
{
	struct span rest = *text;
	uint32_t decimal;

	if (scan_literal(&rest, "0x"))
		return scan_hex(text, value);
	if (!scan_decimal(text, &decimal))
		return false;
	*value = decimal;
	return true;
}

bool scan_number(struct span *text, uint64_t *value)
{
	struct span digits = skip_blanks(*text);
	uint64_t decimal = 0;

	if (!scan_hex(text, value))
		return false;
	digits.length -= text->length;
	if (*digits.start == '0' || digits.length == 16)
		return true;
	for (size_t at = 0; at < digits.length; at++) {
		if (digits.start[at] > '9')
			return true;
		decimal = decimal * 10 + (unsigned)(digits.start[at] - '0');
	}
	*value = decimal;
	return true;
}

static bool scan_between(struct span *text, char open, char close,
			 void *(*find)(const void *, int, size_t), struct span *inside)
{
	struct span rest = skip_blanks(*text);
	const char *end;

	if (!rest.length || *rest.start != open)
		return false;
	rest = span_skip(rest, 1);
	end = find(rest.start, close, rest.length);
	if (!end)
		return false;
	*inside = (struct span){ rest.start, (size_t)(end - rest.start) };
	*text = span_skip(rest, inside->length + 1);
	return true;
}

bool scan_enclosed(struct span *text, char open, char close, struct span *inside)
{
	return scan_between(text, open, close, memchr, inside);
}

bool scan_description(struct span *text, struct span *description)
{
	return scan_between(text, '"', '"', memrchr, description);
}
