/* Single requests for a tool, which Ctrl-C ends at once; and the finding of whom to ask. */
#ifndef CLI_SURVEY_ASK_H
#define CLI_SURVEY_ASK_H

#include "cli/tool.h"
#include "madloom/sa.h"

enum { ASK_DATA_SIZE = 192 };

enum target_kind { TARGET_ANY, TARGET_PATH, TARGET_GUID };

struct target {
	const char *text;
	uint64_t guid; /* 0 if @address is given instead */
	struct mdl_address address;
};

/* Reads a LID, a GUID, a directed route such as 0,1,7, or a LID and a route from it: 12:0,7. */
struct target target_parse(const struct command *command, const char *text, enum target_kind kind);

/* These say what failed, and return an exit status. */

/* Gives a target that has a GUID its address; if @needs_lid, one that is a plain LID. */
int target_resolve(struct tool *tool, struct target *target, bool needs_lid);

/* Sends a Get with @data, and replaces that with the response's. */
int ask_node(struct tool *tool, const struct target *target, uint8_t mgmt_class,
	     const struct mdl_attribute *attribute, uint32_t modifier, uint8_t data[ASK_DATA_SIZE]);

/* Returns as mdl_query_wait(), and says nothing. */
int ask_sa(struct tool *tool, struct mdl_query_opts opts);

#endif
