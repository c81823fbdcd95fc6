/* The process that holds a fabric: its server, and its subnet manager as a child. */
#ifndef CLI_SERVICE_SERVICE_H
#define CLI_SERVICE_SERVICE_H

#include "cli/client/directory.h"
#include "cli/service/fabric_options.h"

enum service_mode {
	SERVICE_FOREGROUND,
	SERVICE_DEPENDENT, /* ends with its parent */
	SERVICE_DETACHED,  /* likewise until it is ready; then it lets go of all it inherited */
};

struct service_opts {
	const struct fabric_options *fabric;
	struct directory *directory; /* claimed; the service releases it */
	enum service_mode mode;
	/* Whether to attach @host, where NULL is the default one, before OpenSM is started. */
	bool attaches;
	const char *host;
};

/*
 * Serves until a signal or a client says to stop, and returns the exit status, having said why if
 * that is not 0.
 *
 * Unless it is in the foreground, @parent is a socket whose hang-up ends the service. Readiness is
 * an `unsigned` sent there: the number of the host that was attached.
 */
int service_run(const struct service_opts *opts, int parent);

#endif
