#include "cli/tool/options.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

#include "madloom/madloom.h"

enum { PORT_NUMBER_MAX = 254, RETRIES_MAX = 1000, WINDOW_MAX = 4096, PARTITION = 0x7fff };

void tool_option(struct tool_options *options, const struct command *command, int code)
{
	switch (code) {
	case 'C':
		options->device = optarg;
		break;
	case 'P':
		options->port_number = (unsigned)option_number(command, "-P", 0, PORT_NUMBER_MAX);
		break;
	case 'y':
		options->m_key = option_number(command, "-y", 0, UINT64_MAX);
		break;
	case OPTION_PKEY:
		options->pkey = (uint16_t)option_number(command, "--pkey", 1, UINT16_MAX);
		if (!(options->pkey & PARTITION))
			usage_error(command, "--pkey 0x8000 names no partition");
		break;
	case OPTION_WINDOW:
		options->window = (unsigned)option_number(command, "--window", 1, WINDOW_MAX);
		break;
	case 't':
		/* To run and serve, -t is the topology. */
		if (!access(optarg, R_OK) && !isdigit((unsigned char)*optarg))
			usage_error(command,
				    "-t is a timeout in ms here; for a file, use --topology");
		options->timeout_ms =
			(int)option_number(command, "-t (a timeout in ms)", 1, INT_MAX);
		break;
	case OPTION_RETRIES:
		options->retries = (int)option_number(command, "--retries", 0, RETRIES_MAX);
		if (!options->retries)
			options->retries = MDL_NONE;
		break;
	case OPTION_TOPOLOGY:
		options->topology = optarg;
		break;
	case OPTION_HOST:
		options->host = optarg;
		break;
	}
}
