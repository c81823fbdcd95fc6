#include "cli/source.h"

#include <errno.h>
#include <stdlib.h>

#include "cli/message.h"

int source_load(const char *source, const char *name_map, struct topology **topology)
{
	struct log log = { .write = say_logged };
	int error = topology_load(source, &log, topology);

	(void)name_map;
	if (!error)
		return EXIT_SUCCESS;
	say("%s", log.error);
	return error == -ENOMEM ? EXIT_FAILURE : EXIT_USAGE;
}
