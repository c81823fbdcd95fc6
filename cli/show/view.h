/* How `topo` and `discover` show a topology: in some format, or against a plan. */
#ifndef CLI_SHOW_VIEW_H
#define CLI_SHOW_VIEW_H

#include "cli/output.h"
#include "cli/source.h"

/* Zero is the default throughout. */
struct view {
	const struct view_format *format;
	const char *plan_source, *name_map, *output;
	struct topology *plan;
};

#define VIEW_SHORT_OPTIONS "o:"
#define VIEW_OPTIONS                                                             \
	OPTION_VALUE("format", OPTION_FORMAT), OPTION_FLAG("json", OPTION_JSON), \
		OPTION_VALUE("diff", OPTION_DIFF), OUTPUT_OPTION, NAME_MAP_OPTION
#define VIEW_HELP                                                                        \
	"      --format FORMAT      summary, ibnetdiscover, json, csv, slurm, dot or\n"  \
	"                           svg; svg needs Graphviz\n"                           \
	"      --json               the same as --format json\n"                         \
	"      --diff PLAN          list the nodes and links that differ from PLAN, a\n" \
	"                           file or a generator, or mark them in a picture,\n"   \
	"                           and exit 3 if there are any\n" OUTPUT_HELP NAME_MAP_HELP

/* Takes in the option that option_next() has just returned, if it is one of VIEW_OPTIONS. */
void view_option(struct view *view, const struct command *command, int code);

/*
 * After the last option: loads the plan, and checks the output. @usual is the format to use if none
 * was given. These say what failed, and return an exit status.
 */
int view_open(struct view *view, const struct command *command, const char *source,
	      const char *usual);
/* Once @source is loaded. A snapshot holds more than any format here, so none may replace it. */
int view_keep_snapshot(const struct view *view, const char *source, const struct topology *loaded);
/* Unless @is_whole, a file that is there stays as it was. */
int view_show(const struct view *view, const struct topology *topology, bool is_whole);
void view_close(struct view *view);

#endif
