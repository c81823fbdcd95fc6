/*
 * Sends many requests as fast as the fabric takes them. SMPs have no flow control, so the window
 * starts small, grows while replies come, and halves on loss. A request that is overdue stops
 * counting against it, so that a silent node holds up nobody while its retries run.
 */
#ifndef CLI_SURVEY_PACER_H
#define CLI_SURVEY_PACER_H

#include "base/list.h"
#include "cli/survey/tool.h"

struct job {
	/* The owner's. */
	struct found_node *node;
	uint8_t port, kind;
	bool may_be_silent; /* so that silence is no sign of loss */

	struct pacer *pacer;
	struct list link;
	uint64_t sent_at;
	bool is_overdue;
	int repeats; /* after its agent said that it was busy */
};

struct pacer_ops {
	/* Fills in a zeroed request, also for a repeat. False if it is not needed after all. */
	bool (*prepare)(void *owner, struct job *job, struct mdl_send_opts *opts, uint8_t *data);
	/* @result is 0 with @data, a status, or a negative errno. Not called if it is cancelled. */
	void (*finish)(void *owner, const struct job *job, int result, const uint8_t *data);
	void (*show_progress)(void *owner);
};

struct pacer {
	struct tool *tool;
	const struct pacer_ops *ops;
	void *owner;
	struct mdl_agent *agent;
	bool is_broken; /* memory ran out, which has been said */

	struct list queue, in_window, overdue, spare;
	size_t window_used;
	int retries;
	double window, limit, threshold;
	uint64_t timeout, round_trip, cut_at;
	uint64_t latest_answered; /* when the latest answered one was sent */
};

/* Says what failed, and returns an exit status. pacer_close() must follow all the same. */
int pacer_open(struct pacer *pacer, struct tool *tool, uint8_t mgmt_class, unsigned limit,
	       const struct pacer_ops *ops, void *owner);
void pacer_close(struct pacer *pacer);

void pacer_add(struct pacer *pacer, struct found_node *node, unsigned port, unsigned kind);
/* Ahead of the queue, while its node is still in the processor's cache. */
void pacer_add_first(struct pacer *pacer, struct found_node *node, unsigned port, unsigned kind);
void pacer_out_of_memory(struct pacer *pacer);

/* Returns once all jobs are finished; false if it was stopped first. */
bool pacer_run(struct pacer *pacer);

#endif
