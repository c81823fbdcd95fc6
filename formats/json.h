/* Building JSON with json-c, for the server and the commands. */
#ifndef FORMATS_JSON_H
#define FORMATS_JSON_H

#include <json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define JSON_STYLE \
	(JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE)

/* These add a member and return it. They do nothing to the NULL that lack of memory gives. */
struct json_object *json_add(struct json_object *object, const char *key,
			     struct json_object *value);
struct json_object *json_append(struct json_object *array, struct json_object *value);
void json_add_number(struct json_object *object, const char *key, uint64_t value);
void json_add_guid(struct json_object *object, const char *key, uint64_t guid);

/* Bytes of @text that are not UTF-8 become U+FFFD, or no parser would take the result. */
void json_add_text(struct json_object *object, const char *key, const char *text);

/* The string that json_add_text() would add. NULL without memory. */
struct json_object *json_new_text(const char *text);

/*
 * Prints @json and @end, and frees it. json-c leaves out what it has no memory for, in the tree
 * and in the text, and only errno tells. So while that is ENOMEM, this prints nothing and fails.
 */
bool json_print(struct json_object *json, int style, const char *end, FILE *file);

#endif
