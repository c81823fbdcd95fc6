#include "formats/json_scan.h"

#include <errno.h>

static void skip_space(struct builder *builder, struct json_text *text)
{
	for (; text->rest.length; text->rest = span_skip(text->rest, 1)) {
		char next = *text->rest.start;

		if (next != ' ' && next != '\t' && next != '\r' && next != '\n')
			break;
		text->line += next == '\n';
	}
	builder->at.line = text->line;
}

static bool take(struct builder *builder, struct json_text *text, const char *mark)
{
	skip_space(builder, text);
	return scan_literal(&text->rest, mark);
}

static int refuse_syntax(struct builder *builder, const struct json_text *text, const char *wanted)
{
	return builder_refuse(builder, "invalid JSON: expected %s%s", wanted,
			      text->rest.length ? "" : "; is the file cut off?");
}

/* Takes what comes before the next comma or closing bracket of this level, without judging it. */
static struct json_text take_value(struct builder *builder, struct json_text *text)
{
	struct json_text value;
	bool in_string = false;
	size_t at = 0, depth = 0;

	skip_space(builder, text);
	value = *text;
	for (; at < value.rest.length; at++) {
		char next = value.rest.start[at];

		text->line += next == '\n';
		if (next == '"')
			in_string = !in_string;
		else if (in_string)
			at += next == '\\' && at + 1 < value.rest.length;
		else if (next == '{' || next == '[')
			depth++;
		else if (!depth && (next == ',' || next == '}' || next == ']'))
			break;
		else if (next == '}' || next == ']')
			depth--;
	}
	value.rest.length = at;
	text->rest = span_skip(text->rest, at);
	return value;
}

static bool take_key(struct builder *builder, struct json_text *text, struct span *key)
{
	size_t at = 0;

	if (!take(builder, text, "\""))
		return false;
	while (at < text->rest.length && text->rest.start[at] != '"')
		at += text->rest.start[at] == '\\' ? 2 : 1;
	if (at >= text->rest.length)
		return false;
	*key = (struct span){ text->rest.start, at };
	text->rest = span_skip(text->rest, at + 1);
	return take(builder, text, ":");
}

static int expect_end(struct builder *builder, struct json_text *text)
{
	skip_space(builder, text);
	return text->rest.length ? refuse_syntax(builder, text, "nothing more") : 0;
}

int json_find_members(struct builder *builder, struct json_text text, const char *const *keys,
		      struct json_text *values, size_t count)
{
	if (!take(builder, &text, "{"))
		return refuse_syntax(builder, &text, "an object");
	if (take(builder, &text, "}"))
		return expect_end(builder, &text);
	do {
		struct json_text value;
		struct span key;

		if (!take_key(builder, &text, &key))
			return refuse_syntax(builder, &text, "a key in quotes, and a colon");
		value = take_value(builder, &text);
		for (size_t i = 0; i < count; i++) {
			if (span_is(key, keys[i]) && values[i].rest.start)
				return builder_refuse(builder, "\"%s\" is given twice", keys[i]);
			if (span_is(key, keys[i]))
				values[i] = value;
		}
	} while (take(builder, &text, ","));
	if (!take(builder, &text, "}"))
		return refuse_syntax(builder, &text, "a comma or a closing brace");
	return expect_end(builder, &text);
}

static int parse(struct builder *builder, struct json_tokener *tokener, struct json_text text,
		 json_reader *read)
{
	struct json_object *value;
	enum json_tokener_error cause;
	size_t used;
	int error;

	if (text.rest.length > JSON_VALUE_MAX_BYTES)
		return builder_refuse(builder, "a value is too long; the limit is %d bytes",
				      JSON_VALUE_MAX_BYTES);
	json_tokener_reset(tokener);
	value = json_tokener_parse_ex(tokener, text.rest.start, (int)text.rest.length);
	used = json_tokener_get_parse_end(tokener);
	/* Only what follows a number shows that it is complete. */
	if (json_tokener_get_error(tokener) == json_tokener_continue)
		value = json_tokener_parse_ex(tokener, "", 1);
	cause = json_tokener_get_error(tokener);
	if (cause == json_tokener_success && used >= text.rest.length) {
		error = read(builder, value);
	} else {
		for (size_t at = 0; at < used && at < text.rest.length; at++)
			builder->at.line += text.rest.start[at] == '\n';
		error = builder_refuse(builder, "invalid JSON: %s",
				       cause ? json_tokener_error_desc(cause) : "expected a comma");
	}
	json_object_put(value);
	return error;
}

static struct json_tokener *new_tokener(void)
{
	struct json_tokener *tokener = json_tokener_new();

	if (tokener)
		json_tokener_set_flags(tokener,
				       JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS);
	return tokener;
}

int json_read_value(struct builder *builder, struct json_text text, json_reader *read)
{
	struct json_tokener *tokener = new_tokener();
	int error;

	if (!tokener)
		return -ENOMEM;
	builder->at.line = text.line;
	error = parse(builder, tokener, text, read);
	json_tokener_free(tokener);
	return error;
}

int json_read_elements(struct builder *builder, const char *key, struct json_text text,
		       json_reader *read)
{
	struct json_tokener *tokener;
	int error;

	if (!take(builder, &text, "["))
		return builder_refuse(builder, "\"%s\" must be an array", key);
	if (take(builder, &text, "]"))
		return expect_end(builder, &text);
	tokener = new_tokener();
	if (!tokener)
		return -ENOMEM;
	do
		error = parse(builder, tokener, take_value(builder, &text), read);
	while (!error && take(builder, &text, ","));
	json_tokener_free(tokener);
	if (error)
		return error;
	if (!take(builder, &text, "]"))
		return refuse_syntax(builder, &text, "a comma or a closing bracket");
	return expect_end(builder, &text);
}
