/* Talking to a fabric's server. Calls that fail say why, and return a negative errno. */
#ifndef CLI_CLIENT_CLIENT_H
#define CLI_CLIENT_CLIENT_H

#include <stddef.h>
#include <sys/types.h>

#include "cli/client/directory.h"

struct answer {
	int error;  /* the server's verdict, which has not been said */
	char *text; /* for the caller to free */
};

/*
 * Sends a RECORD_COMMAND of @words, which end with NULL, and waits for the reply: for a bounded
 * time, unless the command @waits itself.
 */
int client_ask(const struct directory *directory, const char *const *words, bool waits,
	       struct answer *answer);

/* The exit status for a verdict: bad input is told apart from failure. */
int exit_status_of(int error);

/* As client_ask(), but a bad verdict is a failure. On success the caller must free @text. */
int client_command(const struct directory *directory, const char *const *words, char **text);

/* Gives @show each reply, until it returns false or the fabric ends. A bad verdict is -EINVAL. */
int client_follow(const struct directory *directory, const char *const *words,
		  bool (*show)(const char *text, size_t size));

/* As client_command(), for a reply that is a number. */
int client_number(const struct directory *directory, const char *const *words, unsigned *number);

/* Tells the server to end. Its @pid is 0 if it is in another container, and has none in ours. */
int client_stop(const struct directory *directory, pid_t *pid);

#endif
