/* A tool's port, and a loop that Ctrl-C ends. */
#ifndef CLI_TOOL_TOOL_H
#define CLI_TOOL_TOOL_H

#include "cli/tool/options.h"
#include "madloom/fabric.h"
#include "topology/topology.h"

struct tool {
	struct tool_options options;
	struct topology
		*topology; /* of options.topology, if the caller has loaded it; taken over */
	struct mdl_context *context;
	struct mdl_fabric *fabric;
	struct mdl_port *port;
	struct mdl_port_info info; /* as it was last read */
	bool device_is_gone;
	bool was_busy; /* in the last turn */
	int signals;
	int signal; /* that has asked us to end, or 0 */
};

/* These say what failed, and return an exit status. tool_end() must follow all the same. */
int tool_start(struct tool *tool, const struct command *command);
int tool_open_port(struct tool *tool);

/* Waits at most @timeout_ms (-1 for ever) for work, and does it. False once the tool must end. */
bool tool_dispatch(struct tool *tool, int timeout_ms);

/* Likewise, until mdl_now() is @time. */
bool tool_sleep_until(struct tool *tool, uint64_t time);

/* Closes everything. Returns @status, or what the removal of the device makes of it. */
int tool_end(struct tool *tool, int status);

#endif
