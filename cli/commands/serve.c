#include <stdlib.h>

#include "cli/service/background.h"

enum { OPTION_DETACH = OPTION_OWN };

static int serve_main(int argc, char **argv)
{
	struct fabric_options fabric = { 0 };
	struct directory directory;
	struct service_opts service = { .fabric = &fabric, .directory = &directory };
	struct background background;
	const char *dir = NULL;
	int code;

	while ((code = option_next(&serve_command, argc, argv)) >= 0) {
		if (code == OPTION_DIR)
			dir = optarg;
		else if (code == OPTION_DETACH)
			service.mode = SERVICE_DETACHED;
		else
			fabric_option(&fabric, &serve_command, code);
	}
	fabric_options_check(&fabric, &serve_command);
	operands_none(&serve_command, argc, argv);

	if (directory_claim(&directory, dir))
		return EXIT_FAILURE;
	if (service.mode == SERVICE_DETACHED)
		return background_start(&background, &service);
	return service_run(&service, -1);
}

static const struct option options[] = {
	FABRIC_OPTIONS,
	OPTION_FLAG("detach", OPTION_DETACH),
	DIR_OPTION,
	OPTIONS_END,
};

const struct command serve_command = {
	.name = "serve",
	.summary = "keep a fabric up",
	.usage = "[OPTION...]",
	.description = "Keeps a fabric up until \"madloom stop\", SIGINT or SIGTERM, or until its\n"
		       "directory is removed. \"madloom exec\" runs commands on it.\n",
	.option_help = FABRIC_HELP
	"      --detach             return once the subnet is up, and serve in the\n"
	"                           background, with messages in DIR/" SERVER_LOG "\n" DIR_HELP,
	.example = "  madloom serve --detach -t fattree:8,2\n"
		   "  madloom exec ibnetdiscover\n"
		   "  madloom stop\n",
	.short_options = FABRIC_SHORT_OPTIONS,
	.options = options,
	.main = serve_main,
};
