/* The directory in which a fabric lives. Calls that fail say why, and return a negative errno. */
#ifndef CLI_CLIENT_DIRECTORY_H
#define CLI_CLIENT_DIRECTORY_H

#include <limits.h>
#include <stdbool.h>

#define DIRECTORY_VARIABLE "MADLOOM_DIR"

/* What the commands keep there, beside the server's own. */
#define LOCK_FILE "madloom.lock"
#define SERVER_LOG "madloom.log"
#define SHIM_FILE "madloom-shim.so"
#define OPENSM_LOG "opensm.log"
#define OPENSM_FILES "opensm"

/* Leaves room for the names beneath it. */
enum { DIRECTORY_MAX = PATH_MAX - 256 };

struct directory {
	char path[DIRECTORY_MAX]; /* absolute */
	bool is_temporary;
	int lock; /* -1 unless claimed */
};

/* For a client. @option is the value of --dir, or NULL. */
int directory_find(struct directory *directory, const char *option);

/* Says that no fabric runs there, and what to do. */
void directory_say_vacant(const struct directory *directory);

/* Waits at most @seconds until its server has given it up, which is the last thing that it does. */
bool directory_await_vacancy(const struct directory *directory, unsigned seconds);

/* For a server: these make the directory if need be, and keep other servers out of it. */
int directory_claim(struct directory *directory, const char *option);
int directory_claim_temporary(struct directory *directory);

/* Gives up this process's share of the claim. */
void directory_unlock(struct directory *directory);

/* Likewise, and removes the directory if it is temporary. */
void directory_release(struct directory *directory);

/* Writes the path of @name into @path, and returns that. */
char *directory_file(const struct directory *directory, const char *name, char path[PATH_MAX]);

#endif
