/* usage: client SCENARIO [VARIANT] */
#include <stdio.h>
#include <string.h>

#include "scenarios.h"

static const struct {
	const char *name;
	void (*run)(const char *variant);
} scenarios[] = {
	{ "lone-reader", lone_reader },		  { "many-readers", many_readers },
	{ "blocked-readers", blocked_readers },	  { "killed-siblings", killed_siblings },
	{ "own-descriptors", own_descriptors },	  { "killed-strangers", killed_strangers },
	{ "number-reuse", number_reuse },	  { "racing-close", racing_close },
	{ "cancellation", cancellation },	  { "busy-handler", busy_handler },
	{ "interrupted-read", interrupted_read }, { "abandoned-call", abandoned_call },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < sizeof(scenarios) / sizeof(scenarios[0]); i++) {
		if (!strcmp(argv[1], scenarios[i].name)) {
			scenarios[i].run(argc > 2 ? argv[2] : "");
			return 0;
		}
	}
	fprintf(stderr, "usage: client SCENARIO [VARIANT]\n");
	return 2;
}
