/* Talking to a fabric's server. Calls that fail say why, and return a negative errno. */
#ifndef CLI_CLIENT_H
#define CLI_CLIENT_H

#include "cli/directory.h"

/*
 * Sends a RECORD_COMMAND of @words, which end with NULL, and waits a bounded time for the reply.
 * On success the caller must free @text.
 */
int client_command(const struct directory *directory, const char *const *words, char **text);

/* Likewise, for a reply that is a number. */
int client_number(const struct directory *directory, const char *const *words, unsigned *number);

#endif
