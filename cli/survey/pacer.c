#include "cli/survey/pacer.h"

#include <errno.h>
#include <stdlib.h>

#include "cli/message.h"

/* Two seconds for a silent node, in tries short enough that a lost MAD costs little. */
enum { DEFAULT_TIMEOUT_MS = 250, DEFAULT_RETRIES = 7 };
enum { SMALLEST_WINDOW = 2, ROUND_TRIPS_UNTIL_OVERDUE = 4, WITHOUT_A_WITNESS = 5 };
#define LEAST_PATIENCE (2 * MILLISECOND)
#define PROGRESS_TIME (100 * MILLISECOND)

int pacer_open(struct pacer *pacer, struct tool *tool, uint8_t mgmt_class, unsigned limit,
	       const struct pacer_ops *ops, void *owner)
{
	const struct mdl_agent_opts opts = {
		.size = sizeof(opts),
		.mgmt_class = mgmt_class,
		.timeout_ms = tool->timeout_ms ? tool->timeout_ms : DEFAULT_TIMEOUT_MS,
		.retries = tool->retries ? tool->retries : DEFAULT_RETRIES,
		.window = SIZE_MAX,
		.m_key = tool->m_key,
	};

	*pacer = (struct pacer){
		.tool = tool,
		.ops = ops,
		.owner = owner,
		.window = limit < SMALLEST_WINDOW ? limit : SMALLEST_WINDOW,
		.limit = limit,
		.threshold = limit,
		.retries = opts.retries,
		.timeout = (uint64_t)opts.timeout_ms * MILLISECOND,
	};
	list_init(&pacer->queue);
	list_init(&pacer->in_window);
	list_init(&pacer->overdue);
	list_init(&pacer->spare);
	if (!mdl_agent_open(tool->port, &opts, &pacer->agent))
		return EXIT_SUCCESS;
	say("%s", mdl_last_error(tool->context));
	return EXIT_FAILURE;
}

void pacer_close(struct pacer *pacer)
{
	if (!pacer->tool)
		return;
	mdl_close_wait(pacer->agent);
	list_splice(&pacer->spare, &pacer->queue);
	list_for_each_safe(job, &pacer->spare, struct job, link)
		free(job);
	pacer->tool = NULL;
}

void pacer_out_of_memory(struct pacer *pacer)
{
	if (!pacer->is_broken)
		say("out of memory");
	pacer->is_broken = true;
}

static void add_before(struct pacer *pacer, struct list *place, struct found_node *node,
		       unsigned port, unsigned kind)
{
	struct job *job = list_pop(&pacer->spare, struct job, link);

	if (!job)
		job = malloc(sizeof(*job));
	if (!job) {
		pacer_out_of_memory(pacer);
		return;
	}
	*job = (struct job){
		.node = node, .port = (uint8_t)port, .kind = (uint8_t)kind, .pacer = pacer
	};
	list_append(place, &job->link);
}

void pacer_add(struct pacer *pacer, struct found_node *node, unsigned port, unsigned kind)
{
	add_before(pacer, &pacer->queue, node, port, kind);
}

void pacer_add_first(struct pacer *pacer, struct found_node *node, unsigned port, unsigned kind)
{
	add_before(pacer, pacer->queue.next, node, port, kind);
}

static void measure(struct pacer *pacer, const struct job *job, uint64_t now)
{
	uint64_t sample = now - job->sent_at;

	pacer->round_trip = pacer->round_trip ? (7 * pacer->round_trip + sample) / 8 : sample;
	if (job->sent_at > pacer->latest_answered)
		pacer->latest_answered = job->sent_at;
}

static void grow(struct pacer *pacer, const struct job *job, uint64_t now)
{
	measure(pacer, job, now);
	pacer->window += pacer->window < pacer->threshold ? 1 : 1 / pacer->window;
	if (pacer->window > pacer->limit)
		pacer->window = pacer->limit;
}

/* Once for all that was sent under the old window. */
static void shrink(struct pacer *pacer, const struct job *job, uint64_t now)
{
	if (job->sent_at < pacer->cut_at || pacer->window <= SMALLEST_WINDOW)
		return;
	pacer->cut_at = now;
	pacer->window = pacer->window > 2 * SMALLEST_WINDOW ? pacer->window / 2 : SMALLEST_WINDOW;
	pacer->threshold = pacer->window;
}

static void fill(struct pacer *pacer);

static void completed(const struct mdl_completion *completion, void *arg)
{
	struct job *job = arg;
	struct pacer *pacer = job->pacer;
	int result = completion->error ? completion->error : completion->status;
	uint64_t now = mdl_now(pacer->tool->context);

	pacer->window_used -= !job->is_overdue;
	if (!job->is_overdue && !completion->error)
		grow(pacer, job, now);
	else if (!completion->error && now - job->sent_at < pacer->timeout)
		measure(pacer, job, now); /* it was only slow */
	list_remove(&job->link);
	if (result == -ECANCELED) {
		list_prepend(&pacer->spare, &job->link);
		return;
	}
	if ((completion->status & MDL_STATUS_BUSY) && job->repeats < pacer->retries) {
		job->repeats++;
		job->is_overdue = false;
		list_append(&pacer->queue, &job->link);
	} else {
		pacer->ops->finish(pacer->owner, job, result,
				   result ? NULL : mdl_mad_data(completion->mad));
		list_prepend(&pacer->spare, &job->link);
	}
	fill(pacer);
}

/* Returns whether it is now in flight. */
static bool launch(struct pacer *pacer, struct job *job)
{
	struct mdl_send_opts opts = { .size = sizeof(opts), .done = completed, .arg = job };
	struct mdl_mad *mad;
	int64_t result = mdl_mad_get(pacer->agent, &mad);

	if (!result && !pacer->ops->prepare(pacer->owner, job, &opts, mdl_mad_data(mad))) {
		mdl_mad_put(mad);
		return false;
	}
	if (!result)
		result = mdl_send(pacer->agent, mad, &opts);
	if (result == -ENOMEM)
		pacer_out_of_memory(pacer);
	else if (result < 0 && result != -ESHUTDOWN)
		pacer->ops->finish(pacer->owner, job, (int)result, NULL);
	return result > 0;
}

static void fill(struct pacer *pacer)
{
	struct job *job;

	while ((double)pacer->window_used + 1 <= pacer->window && !pacer->is_broken &&
	       (job = list_pop(&pacer->queue, struct job, link))) {
		if (!launch(pacer, job)) {
			list_prepend(&pacer->spare, &job->link);
			continue;
		}
		job->sent_at = mdl_now(pacer->tool->context);
		list_append(&pacer->in_window, &job->link);
		pacer->window_used++;
	}
}

/*
 * Returns how long until the next is overdue. Unless a later request has been answered, it may be
 * this machine that is slow, and more requests would only pile up.
 */
static uint64_t write_off_overdue(struct pacer *pacer, uint64_t now)
{
	list_for_each_safe(job, &pacer->in_window, struct job, link) {
		uint64_t patience = LEAST_PATIENCE + ROUND_TRIPS_UNTIL_OVERDUE * pacer->round_trip;

		if (pacer->latest_answered <= job->sent_at)
			patience *= WITHOUT_A_WITNESS;
		if (now - job->sent_at < patience)
			return patience - (now - job->sent_at);
		job->is_overdue = true;
		list_remove(&job->link);
		list_append(&pacer->overdue, &job->link);
		pacer->window_used--;
		if (!job->may_be_silent)
			shrink(pacer, job, now);
	}
	return PROGRESS_TIME;
}

bool pacer_run(struct pacer *pacer)
{
	uint64_t shown_at = mdl_now(pacer->tool->context), wait;

	do {
		uint64_t now = mdl_now(pacer->tool->context);

		write_off_overdue(pacer, now);
		fill(pacer);
		wait = write_off_overdue(pacer, mdl_now(pacer->tool->context));
		if (pacer->is_broken)
			return false;
		if (list_is_empty(&pacer->in_window) && list_is_empty(&pacer->overdue) &&
		    list_is_empty(&pacer->queue))
			return !pacer->tool->device_is_gone;
		if (now - shown_at >= PROGRESS_TIME) {
			pacer->ops->show_progress(pacer->owner);
			shown_at = now;
		}
	} while (tool_dispatch(pacer->tool,
			       (int)((wait < PROGRESS_TIME ? wait : PROGRESS_TIME) / MILLISECOND) +
				       1));
	return false;
}
