#include "cli/tool/tool.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cli/client/environment.h"
#include "cli/message.h"
#include "cli/process.h"
#include "cli/source.h"

int tool_start(struct tool *tool, const struct command *command)
{
	int error;

	tool->signals = -1;
	if (tool->options.host && !tool->options.topology)
		usage_error(
			command,
			"--host needs --topology; on a running fabric, use \"madloom exec --host\"");
	error = mdl_context_new(MDL_OPTS(mdl_context_opts, .log = say_logged), &tool->context);
	if (error) {
		say("cannot start: %s", strerror(-error));
		return EXIT_FAILURE;
	}
	if (tool->options.topology) {
		int status = tool->topology ? 0 :
					      source_load_to_run(tool->options.topology, NULL,
								 &tool->topology);

		if (!status)
			status = source_start_fabric(
				tool->context,
				MDL_OPTS(mdl_fabric_opts, .topology = tool->options.topology,
					 .host = tool->options.host ? tool->options.host :
								      environment_host(),
					 .flags = MDL_FABRIC_REAL_TIME),
				tool->topology, &tool->fabric);
		tool->topology = NULL;
		if (status)
			return status;
	}
	tool->signals = signals_catch(NULL);
	if (tool->signals >= 0)
		return EXIT_SUCCESS;
	say("cannot start: %s", strerror(-tool->signals));
	return EXIT_FAILURE;
}

static void port_event(struct mdl_port *port, unsigned events, void *arg)
{
	struct tool *tool = arg;

	(void)port;
	tool->device_is_gone |= (events & MDL_EVENT_DEVICE_REMOVED) != 0;
}

int tool_open_port(struct tool *tool)
{
	int error = mdl_port_open(tool->context,
				  MDL_OPTS(mdl_port_opts, .device = tool->options.device,
					   .number = tool->options.port_number, .event = port_event,
					   .arg = tool),
				  &tool->port);

	if (error) {
		say("%s", mdl_last_error(tool->context));
		return EXIT_FAILURE;
	}
	error = mdl_port_query(tool->port, &tool->info, sizeof(tool->info));
	if (error)
		say("cannot read the port's state: %s", strerror(-error));
	return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

bool tool_dispatch(struct tool *tool, int timeout_ms)
{
	struct pollfd watched[] = { { .fd = tool->signals, .events = POLLIN },
				    { .fd = mdl_context_fd(tool->context), .events = POLLIN } };
	struct signalfd_siginfo info;

	/* After a busy turn, responses are likely to be there before the descriptor shows it. */
	poll(watched, ARRAY_SIZE(watched), tool->was_busy ? 0 : timeout_ms);
	if (watched[0].revents && read(tool->signals, &info, sizeof(info)) == sizeof(info) &&
	    info.ssi_signo != SIGCHLD)
		tool->signal = (int)info.ssi_signo;
	else if (watched[1].revents || tool->was_busy)
		tool->was_busy = mdl_dispatch(tool->context, 0) > 0;
	return !tool->signal && !tool->device_is_gone;
}

bool tool_sleep_until(struct tool *tool, uint64_t time)
{
	for (uint64_t now = mdl_now(tool->context); now < time; now = mdl_now(tool->context))
		if (!tool_dispatch(tool, (int)((time - now + MILLISECOND - 1) / MILLISECOND)))
			return false;
	return true;
}

int tool_end(struct tool *tool, int status)
{
	progress_clear();
	if (tool->port)
		mdl_close_wait(tool->port);
	if (tool->fabric)
		mdl_close_wait(tool->fabric);
	mdl_context_free(tool->context);
	if (tool->signals >= 0)
		close(tool->signals);
	if (!tool->device_is_gone)
		return status;
	say("%s has been removed", tool->info.device);
	return EXIT_FAILURE;
}
