#include "core/context.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "core/pool.h"
#include "core/port.h"

#define PATIENCE (5 * SECOND)

static const struct ref_type owner_ref = { .label = "handle, made", .is_hold = true };

static void context_close(struct object *object)
{
	task_cancel(&context_of(object)->announce);
}

static void context_release(struct object *object)
{
	struct mdl_context *context = context_of(object);

	if (context->host)
		context->host->release(context->host);
	released_holds_free(context);
	free(context);
}

const struct object_type context_type = {
	.name = "context",
	.close = context_close,
	.free = context_release,
};

static void announce(struct task *task)
{
	struct mdl_context *context = container_of(task, struct mdl_context, announce);
	unsigned events = context->events;

	context->events = 0;
	context->event(context, events, context->arg);
}

void context_announce(struct mdl_context *context, unsigned events)
{
	if (!context->event || !object_is_open(&context->object))
		return;
	context->events |= events;
	context_defer(context, &context->announce);
}

int context_new(const struct mdl_context_opts *theirs, struct mdl_context **result,
		const char *site)
{
	struct mdl_context_opts opts;
	struct mdl_context *context;
	int error = options_read(&opts, sizeof(opts), theirs);

	*result = NULL;
	if (error)
		return error;
	context = calloc(1, sizeof(*context));
	if (!context)
		return -ENOMEM;
	error = loop_init(&context->loop);
	if (error)
		goto free_context;
	context->tree.tasks = &context->loop.tasks;
	context->tree.now = &context->loop.now;
	context->tree.log.write = opts.log;
	context->tree.log.arg = context->arg = opts.arg;
	context->event = opts.event;
	task_init(&context->announce, announce);
	list_init(&context->released_holds);
	object_init_root(&context->object, &context_type, &context->tree);

	context->pool = pool_new(&context->object, MDL_OPTS(mdl_pool_opts, .name = "default"));
	if (!context->pool) {
		error = -ENOMEM;
		goto release_loop;
	}
	/* The library's own agents receive from it while they say their goodbyes. */
	context->pool->object.closes_last = true;
	ref_take(&context->owner, &context->object, &owner_ref, site);
	*result = context;
	return 0;

release_loop:
	loop_release(&context->loop);
free_context:
	free(context);
	return error;
}

int context_wait_closed(struct object *object)
{
	struct mdl_context *context = context_of(object);
	struct loop *loop = &context->loop;
	uint64_t started = mdl_now(context), patience = PATIENCE;

	/* A closed object is on the task queue until its close callback has run. */
	while (object->state != OBJECT_CLOSED || object->done_hold.object) {
		if (loop->halted)
			return -ESHUTDOWN;
		loop_turn(loop, PATIENCE);
		if (object->state != OBJECT_CLOSED && loop->now - started >= patience) {
			log_line(&context->tree.log, "still closing after %.0f s:",
				 (double)(loop->now - started) / (double)SECOND);
			object_report(object, &context->tree.log);
			patience *= 2;
		}
	}
	return 0;
}

int mdl_context_free(struct mdl_context *context)
{
	size_t holds;

	if (!context)
		return 0;
	if (context->loop.running)
		return -EDEADLK;
	object_close(&context->object);
	/*
	 * A shutdown leaves the ports silent, so it is safe to run again, however often it comes.
	 */
	do {
		context->loop.halted = false;
		if (!context_wait_closed(&context->object) &&
		    !list_is_empty(&context->loop.tasks.tasks))
			loop_turn(&context->loop, 0);
	} while (context->object.state != OBJECT_CLOSED ||
		 !list_is_empty(&context->loop.tasks.tasks));
	loop_release(&context->loop);

	holds = object_count_refs(&context->object, NULL) - 1;
	ref_drop(&context->owner);
	if (holds)
		object_report(&context->object, &context->tree.log);
	return (int)holds;
}

static int dispatch(struct mdl_context *context, int timeout_ms)
{
	bool is_closed = context->object.state == OBJECT_CLOSED;
	int done;

	if (context->loop.running)
		return -EDEADLK;
	if (context->loop.halted || !context->owner.object)
		return -ESHUTDOWN;
	/* Nothing more can come, but a callback may be queued, and the descriptor be readable. */
	if (is_closed)
		timeout_ms = 0;
	done = loop_turn(&context->loop,
			 timeout_ms < 0 ? FOREVER : (uint64_t)timeout_ms * MILLISECOND);
	return context->loop.halted || (is_closed && !done) ? -ESHUTDOWN : done;
}

bool context_take_interrupt(struct mdl_context *context)
{
	return context->loop.interrupted && !context->loop.running && !context->loop.halted &&
	       atomic_exchange(&context->loop.interrupted, false);
}

int mdl_dispatch(struct mdl_context *context, int timeout_ms)
{
	int done;

	if (context_take_interrupt(context))
		return -EINTR;
	done = dispatch(context, timeout_ms);
	return context_take_interrupt(context) ? -EINTR : done;
}

int context_wait(struct mdl_context *context, const bool *ended)
{
	while (!*ended) {
		if (context_take_interrupt(context))
			return -EINTR;
		if (dispatch(context, -1) == -ESHUTDOWN && !*ended)
			return -ESHUTDOWN;
	}
	return 0;
}

void mdl_context_interrupt(struct mdl_context *context)
{
	context->loop.interrupted = true;
	loop_wake(&context->loop);
}

int mdl_context_fd(struct mdl_context *context)
{
	return context->owner.object ? loop_export(&context->loop) : -ESHUTDOWN;
}

void mdl_context_shutdown(struct mdl_context *context)
{
	context->silent = true;
	context->loop.halted = true;
	if (context->silence)
		context->silence(context);
	loop_wake(&context->loop);
}

int mdl_context_report(struct mdl_context *context, void (*line)(const char *line, void *arg),
		       void *arg)
{
	const struct log log = { .write = line, .arg = arg };

	loop_touch(&context->loop);
	object_report(&context->object, &log);
	return (int)object_count_refs(&context->object, NULL);
}

uint64_t mdl_now(struct mdl_context *context)
{
	loop_touch(&context->loop);
	return context->loop.now;
}

const char *mdl_last_error(const struct mdl_context *context)
{
	return context ? context->tree.log.error :
			 "there is no context; mdl_result_text() explains a failure to make one";
}

const char *mdl_result_text(int result)
{
	static const char *const meanings[] = {
		[E2BIG] = "the options need a newer libmadloom",
		[EADDRINUSE] = "another agent has that method",
		[EALREADY] = "it was already given up",
		[EBADMSG] = "the response is malformed",
		[ECANCELED] = "cancelled",
		[ECONNABORTED] = "the RMPP transfer was aborted",
		[EDEADLK] = "a callback may not block",
		[EHOSTUNREACH] = "there is no SA",
		[EINTR] = "interrupted",
		[ELOOP] = "it is more hops away than a directed route can have",
		[ENETDOWN] = "the port is not Active",
		[ENETRESET] = "the SA may have forgotten the record",
		[ENOBUFS] = "the pool is at its limit",
		[ENODEV] = "the device is absent or was removed",
		[ENOKEY] = "there is no P_Key for it",
		[ENOLINK] = "the port has no link",
		[ENOTUNIQ] = "another has the same name, GUID or LID",
		[EPROTONOSUPPORT] =
			"the port carries no SMPs, as virtual functions and RoCE ports have no QP0",
		[ESHUTDOWN] = "it is closed",
		[ESTALE] = "its LID has changed",
		[ETIMEDOUT] = "timed out without an answer",
	};
	const char *text = NULL;

	if (result >= 0 && result <= UINT16_MAX)
		text = status_text((uint16_t)result);
	else if (result < 0 && result > -(int)ARRAY_SIZE(meanings))
		text = meanings[-result];
	if (!text && result < 0 && result != INT_MIN)
		text = strerrordesc_np(-result);
	return text ? text : "unknown error";
}
