/* A node's description is any 64 bytes, but most outputs must be UTF-8. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include <stdint.h>
#include <string.h>

/* The length of the character that @text starts with, or 0 if it is not valid or is the NUL. */
static inline size_t utf8_length(const char *text)
{
	static const uint32_t least[] = { 0, 1, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;
	size_t length = (size_t)__builtin_clz(~((uint32_t)bytes[0] << 24));
	uint32_t code = bytes[0] & (0x7fU >> length);

	if (!length)
		return bytes[0] != 0;
	if (length == 1 || length > 4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if (bytes[i] >> 6 != 2)
			return 0;
		code = code << 6 | (bytes[i] & 0x3fU);
	}
	return code < least[length] || code > 0x10ffff || code >> 11 == 0x1b ? 0 : length;
}

#define UTF8_REPAIRED_SIZE(length) (3 * (length) + 1)

/* Copies @text to @to with U+FFFD for each byte that is not UTF-8. Returns @to. */
static inline char *utf8_repair(char *to, const char *text)
{
	char *end = to;

	while (*text) {
		size_t length = utf8_length(text);

		end = length ? mempcpy(end, text, length) : stpcpy(end, "\xef\xbf\xbd");
		text += length ? length : 1;
	}
	*end = '\0';
	return to;
}

#endif
