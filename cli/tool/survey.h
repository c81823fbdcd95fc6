/* The library's survey as the tools run it: with progress, Ctrl-C, and words for what it has
 * missed. */
#ifndef CLI_TOOL_SURVEY_H
#define CLI_TOOL_SURVEY_H

#include "cli/tool/names.h"
#include "cli/tool/tool.h"
#include "madloom/survey.h"

struct survey {
	struct tool *tool;
	struct mdl_survey *handle;
	struct mdl_survey_result result; /* of the last run */
	bool is_running;
	struct name *names; /* the caller's to read */
};

/* These say what failed, and return an exit status. survey_close() must follow the open. */
int survey_open(struct survey *survey, struct tool *tool, uint16_t flags);
/*
 * @start is mdl_survey_discover() or mdl_survey_sweep(). What it has found is kept on failure too.
 */
int survey_run(struct survey *survey, int (*start)(struct mdl_survey *));
/* Likewise for a run that the caller has tried to start. */
int survey_await(struct survey *survey, int start_error);
void survey_close(struct survey *survey);

/* As mdl_survey_get_sample(), with survey->names applied. */
bool survey_sample(const struct survey *survey, size_t index, struct mdl_sample *sample);

/* Names what did not answer or was left out, and the ports that share a LID. */
void survey_say_gaps(const struct survey *survey);

#endif
