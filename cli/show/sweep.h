/* The result of a sweep, in each format. */
#ifndef CLI_SHOW_SWEEP_H
#define CLI_SHOW_SWEEP_H

#include <stdbool.h>
#include <stdio.h>
#include <time.h>

#include "base/util.h"
#include "madloom/survey.h"
#include "wire/counters.h"

struct shown_sweep {
	const struct mdl_survey_result *result;
	const struct mdl_sample *samples;
	struct timespec time; /* when the sweep ended */
	double duration;      /* in seconds */
	bool is_repeated;     /* one of several in one stream */
	bool is_first;	      /* in its stream or file */
	bool has_rates;	      /* or will have, after the first */
	bool shows_all;
};

void sweep_table(const struct shown_sweep *sweep, FILE *out);
void sweep_csv(const struct shown_sweep *sweep, FILE *out);
void sweep_json(const struct shown_sweep *sweep, FILE *out);
void sweep_prometheus(const struct shown_sweep *sweep, FILE *out);

static inline double sweep_timestamp(const struct shown_sweep *sweep)
{
	return (double)sweep->time.tv_sec + (double)sweep->time.tv_nsec / (double)SECOND;
}

/* A port that is down shows its last peer, but one whose peer is silent shows none. */
static inline bool sample_shows_peer(const struct mdl_sample *sample)
{
	return sample->peer_answered || (!sample->up && sample->peer_node_guid);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares @each */
#define for_each_sample(each, sweep)                           \
	for (const struct mdl_sample *each = (sweep)->samples; \
	     each < (sweep)->samples + (sweep)->result->sample_count; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
