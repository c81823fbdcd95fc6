#include "formats/json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"

struct json_object *json_add(struct json_object *object, const char *key, struct json_object *value)
{
	if (object && !json_object_object_add(object, key, value))
		return value;
	json_object_put(value);
	return NULL;
}

struct json_object *json_append(struct json_object *array, struct json_object *value)
{
	if (array && !json_object_array_add(array, value))
		return value;
	json_object_put(value);
	return NULL;
}

void json_add_number(struct json_object *object, const char *key, uint64_t value)
{
	json_add(object, key, json_object_new_uint64(value));
}

void json_add_guid(struct json_object *object, const char *key, uint64_t guid)
{
	char text[sizeof("0x0123456789abcdef")];

	snprintf(text, sizeof(text), "0x%016" PRIx64, guid);
	json_add_text(object, key, text);
}

static bool has_control(const char *text)
{
	for (; *text; text += utf8_length(text))
		if (utf8_is_control(text))
			return true;
	return false;
}

/* json-c escapes only those below a blank. */
static void escape_controls(struct json_object *string)
{
	const char *at = json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE);
	char *escaped = at ? malloc(strlen(at) * strlen("\\u0000") + 1) : NULL, *end = escaped;

	if (!escaped)
		return;
	for (size_t length; (length = utf8_length(at)); at += length) {
		if (utf8_is_control(at))
			end += sprintf(end, "\\u%04x", utf8_code(at, length));
		else
			end = mempcpy(end, at, length);
	}
	*end = '\0';
	json_object_set_serializer(string, json_object_userdata_to_json_string, escaped,
				   json_object_free_userdata);
}

struct json_object *json_new_text(const char *text)
{
	char *valid = malloc(UTF8_REPAIRED_SIZE(strlen(text)));
	struct json_object *string =
		valid ? json_object_new_string(utf8_repair(valid, text)) : NULL;

	if (string && has_control(valid))
		escape_controls(string);
	free(valid);
	return string;
}

void json_add_text(struct json_object *object, const char *key, const char *text)
{
	json_add(object, key, json_new_text(text));
}

bool json_print(struct json_object *json, int style, const char *end, FILE *file)
{
	const char *text = errno == ENOMEM ? NULL : json_object_to_json_string_ext(json, style);
	bool is_whole = text && errno != ENOMEM;

	if (is_whole)
		fprintf(file, "%s%s", text, end);
	json_object_put(json);
	return is_whole;
}
