#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "control/command.h"

/* Commands that are copied from a web page come with these. */
#define NO_BREAK_SPACE "\xc2\xa0"

static size_t blank_length(const char *at)
{
	if (!strncmp(at, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
		return strlen(NO_BREAK_SPACE);
	return isspace((unsigned char)*at) != 0;
}

static const char *skip_blanks(const char *at)
{
	while (blank_length(at))
		at += blank_length(at);
	return at;
}

size_t port_in_brackets(const char *at)
{
	size_t digits = *at == '[' ? strspn(at + 1, "0123456789") : 0;

	return digits && at[1 + digits] == ']' ? digits + 2 : 0;
}

/* Copies one word to *@to. Returns what follows it, or NULL if a quote is not closed. */
static const char *copy_word(const char *at, char **to)
{
	while (*at && !blank_length(at)) {
		const char *close = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : at;
		size_t brackets;

		if (!close)
			return NULL;
		if (close == at) {
			at += at[0] == '\\' && at[1];
			*(*to)++ = *at++;
			continue;
		}
		*to = mempcpy(*to, at + 1, (size_t)(close - at - 1));
		at = close + 1;
		brackets = port_in_brackets(skip_blanks(at));
		if (brackets) {
			at = skip_blanks(at);
			*(*to)++ = ':';
			*to = mempcpy(*to, at + 1, brackets - 2);
			at += brackets;
		}
	}
	*(*to)++ = '\0';
	return at;
}

int words_split(struct words *words, const char *line, struct log *log)
{
	char *to = words->text;
	size_t count = 0;

	if (strlen(line) > CONTROL_LINE_MAX)
		return log_failure(log, -EINVAL, "the command is longer than %d bytes",
				   CONTROL_LINE_MAX);
	for (line = skip_blanks(line); *line && *line != '#'; line = skip_blanks(line)) {
		if (count == CONTROL_MAX_WORDS)
			return log_failure(log, -EINVAL, "the command has more than %d words",
					   CONTROL_MAX_WORDS);
		words->word[count++] = to;
		line = copy_word(line, &to);
		if (!line)
			return log_failure(log, -EINVAL, "a quote is not closed");
	}
	words->word[count] = NULL;
	return 0;
}
