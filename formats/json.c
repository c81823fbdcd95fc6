#include "formats/json.h"

#include <inttypes.h>
#include <stdio.h>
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

void json_add_text(struct json_object *object, const char *key, const char *text)
{
	char *valid = malloc(UTF8_REPAIRED_SIZE(strlen(text)));

	if (valid)
		json_add(object, key, json_object_new_string(utf8_repair(valid, text)));
	free(valid);
}
