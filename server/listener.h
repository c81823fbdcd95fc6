/*
 * Looks at the shared memory of the clients that were just active, once in each turn of the loop.
 */
#ifndef SERVER_LISTENER_H
#define SERVER_LISTENER_H

#include "server/internal.h"

/* How long a busy server listens to an idle client, or puts off a bell that nobody wants. */
#define PATIENCE (200 * MICROSECOND)

struct listener {
	struct list link; /* on server->listening */
	uint64_t active_at;
	/* Returns whether there was anything to do. */
	bool (*attend)(struct listener *listener, uint64_t now);
	/*
	 * Tells the client to kick from now on. Returns false if it must be listened to after all.
	 */
	bool (*nap)(struct listener *listener);
};

/* Returns whether it was napping. */
bool listener_wake(struct server *server, struct listener *listener);

/* Runs server->listen. */
void listen_once(struct task *task);

#endif
