#include <stdlib.h>

#include "cli/client/client.h"
#include "cli/message.h"
#include "cli/options.h"
#include "cli/process.h"

enum { EXIT_TIMEOUT_SECONDS = 30 };

static int stop_main(int argc, char **argv)
{
	struct directory directory;
	const char *dir = NULL;
	pid_t pid;

	while (option_next(&stop_command, argc, argv) >= 0)
		dir = optarg;
	operands_none(&stop_command, argc, argv);

	if (directory_find(&directory, dir) || client_stop(&directory, &pid))
		return EXIT_FAILURE;
	/* The server reaps OpenSM first. */
	if (pid ? process_await(pid, EXIT_TIMEOUT_SECONDS * SECOND) :
		  directory_await_vacancy(&directory, EXIT_TIMEOUT_SECONDS))
		return EXIT_SUCCESS;
	if (pid)
		say("the server has not exited in %d s; \"kill -9 %d\" ends it",
		    EXIT_TIMEOUT_SECONDS, (int)pid);
	else
		say("the server has not exited in %d s; end its container", EXIT_TIMEOUT_SECONDS);
	return EXIT_FAILURE;
}

static const struct option options[] = { DIR_OPTION, OPTIONS_END };

const struct command stop_command = {
	.name = "stop",
	.summary = "end a fabric",
	.usage = "[OPTION...]",
	.description = "Ends a fabric, and returns once its server and OpenSM have exited and its\n"
		       "capture is whole. The logs stay in its directory. If no fabric is running\n"
		       "there, the exit status is 1.\n",
	.option_help = DIR_HELP,
	.example = "  madloom stop --dir lab\n",
	.options = options,
	.main = stop_main,
};
