/*
 * Walks the outer levels of a JSON text, so that json-c is given one small value at a time. Its
 * tree of a whole fabric would be twenty times the file's size, and would know no line numbers.
 *
 * Calls fail as the builder does, and keep builder->at on the line that they have reached.
 */
#ifndef FORMATS_JSON_SCAN_H
#define FORMATS_JSON_SCAN_H

#include <json.h>

#include "topology/builder.h"

enum { JSON_VALUE_MAX_BYTES = 1 << 20 };

/* Text that is yet to be read. */
struct json_text {
	struct span rest;
	unsigned line;
};

/* Finds the values of the object that is all of @text. Those of absent @keys are left alone. */
int json_find_members(struct builder *builder, struct json_text text, const char *const *keys,
		      struct json_text *values, size_t count);

/* Gives @read the value that is all of @text, which is NULL for null. */
typedef int json_reader(struct builder *builder, struct json_object *value);
int json_read_value(struct builder *builder, struct json_text text, json_reader *read);

/* Likewise for each element of the array called @key. */
int json_read_elements(struct builder *builder, const char *key, struct json_text text,
		       json_reader *read);

#endif
