/* The names of --node-name-map, by GUID. */
#ifndef CLI_TOOL_NAMES_H
#define CLI_TOOL_NAMES_H

#include <stdint.h>

/*
 * These start from NULL. Reading replaces the names, says what failed and returns an exit status.
 */
struct name;
int names_read(struct name **names, const char *path);
void names_free(struct name **names);

/* Replaces @description, which has room for 64 bytes and a NUL, if @guid has a name. */
void names_apply(struct name *names, uint64_t guid, char *description);

#endif
