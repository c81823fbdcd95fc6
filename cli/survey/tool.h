/* What the tools share: the stock tools' options, a port, and a loop that Ctrl-C ends. */
#ifndef CLI_SURVEY_TOOL_H
#define CLI_SURVEY_TOOL_H

#include "cli/options.h"
#include "madloom/fabric.h"

struct tool {
	/* From the options; zero is the default. */
	const char *device, *topology, *host;
	unsigned port_number;
	uint64_t m_key;
	int timeout_ms, retries; /* as the library takes them */

	struct mdl_context *context;
	struct mdl_fabric *fabric;
	struct mdl_port *port;
	struct mdl_port_info info; /* as it was when it was opened */
	bool device_is_gone, port_has_changed;
	int signals;
	int signal; /* that has asked us to end, or 0 */
};

#define TOOL_SHORT_OPTIONS "C:P:y:t:"
#define TOOL_OPTIONS                                                                    \
	OPTION_VALUE("Ca", 'C'), OPTION_VALUE("Port", 'P'), OPTION_VALUE("m_key", 'y'), \
		OPTION_VALUE("timeout", 't'), OPTION_VALUE("retries", OPTION_RETRIES),  \
		OPTION_VALUE("topology", OPTION_TOPOLOGY), HOST_OPTION
#define TOOL_HELP                                                                        \
	"  -C, --Ca DEVICE          the adapter; default: one with an Active port\n"     \
	"  -P, --Port NUMBER        its port\n"                                          \
	"  -y, --m_key KEY          the M_Key for SMPs\n"                                \
	"  -t, --timeout MS         how long to wait for each try\n"                     \
	"      --retries N          how many tries follow the first\n"                   \
	"      --topology SOURCE    use a fabric inside this process, which has no SA\n" \
	"      --host NODE          with --topology: where on it to attach\n"

/* Takes in the option that option_next() has just returned, if it is one of TOOL_OPTIONS. */
void tool_option(struct tool *tool, const struct command *command, int code);

/* These say what failed, and return an exit status. tool_end() must follow all the same. */
int tool_start(struct tool *tool, const struct command *command);
int tool_open_port(struct tool *tool);

void tool_say_no_link(const struct tool *tool);

/* That of the default partition, which management agents are in; else the first. */
uint16_t tool_pkey_index(const struct tool *tool);

/* Waits at most @timeout_ms (-1 for ever) for work, and does it. False once the tool must end. */
bool tool_dispatch(struct tool *tool, int timeout_ms);

/* Closes everything. Returns @status, or what the removal of the device makes of it. */
int tool_end(struct tool *tool, int status);

/* These put a failure into words: a negative errno or a status, from a node or from the SA. */
const char *tool_failure(int result);
const char *tool_sa_failure(int result);

#endif
