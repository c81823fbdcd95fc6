/* A service in a child process, as its parent sees it. */
#ifndef CLI_SERVICE_BACKGROUND_H
#define CLI_SERVICE_BACKGROUND_H

#include <signal.h>

#include "cli/service/service.h"

struct background {
	struct directory *directory;
	pid_t pid;
	int socket; /* the service takes its closing for our end */
	unsigned host;

	int signals; /* from signals_catch() */
	sigset_t former_mask;
};

/*
 * Starts a service in a session of its own, and waits until it is ready. From here on this process
 * gets its signals through background->signals.
 *
 * Returns 0. Otherwise all is cleaned up and the cause was shown, and it returns the service's exit
 * status, or EXIT_SIGNAL_BASE plus the signal that ended the wait.
 */
int background_start(struct background *background, const struct service_opts *opts);

/* Returns once the service has exited and its directory is released, with its exit status. */
int background_stop(struct background *background);

#endif
