/* Reads a fabric, or a snapshot of one, and analyses its routes. */
#ifndef CLI_TOOL_EXAMINE_H
#define CLI_TOOL_EXAMINE_H

#include "analysis/routes.h"
#include "cli/source.h"
#include "cli/tool/survey.h"
#include "survey/inspection.h"

#define EXAMINE_OPTIONS NAME_MAP_OPTION, WINDOW_OPTION, PKEY_OPTION, TOOL_OPTIONS
#define EXAMINE_HELP NAME_MAP_HELP WINDOW_HELP PKEY_HELP TOOL_HELP(250, 7)

struct examination {
	/* The caller's. Zero is the default. */
	struct tool tool;
	const char *name_map;
	unsigned topics; /* beyond the routes: enum topic */
	bool reads_counters;
	bool skips_lanes;  /* it does not matter whether a credit loop is certain */
	uint64_t interval; /* between two readings of the counters */

	struct survey survey;
	struct topology *topology;
	struct shape shape;
	struct routes routes;
	bool has_routes;
	bool is_live;			   /* rather than a snapshot */
	int groups_failure, lanes_failure; /* of the SA */
};

/* Takes in the option that option_next() has just returned, if it is one of EXAMINE_OPTIONS. */
void examine_option(struct examination *examination, const struct command *command, int code);

/* Says what failed, and returns an exit status. examination_end() must follow all the same. */
int examine(struct examination *examination, const struct command *command);
/* Returns @status, as tool_end() does. */
int examination_end(struct examination *examination, int status);

/* Warns if @other, from @path, cannot be taken for an earlier state of what was examined. */
void examination_say_doubts(const struct examination *examination, const struct topology *other,
			    const char *path);
void snapshot_say_simulated(const char *name);

/* As source_load(), for an @option that takes only a snapshot. */
int snapshot_load(const char *path, const char *option, const char *name_map,
		  struct topology **topology);

#endif
