/*
 * Finds every node by directed routes, inside libuv's loop. Ctrl-C cancels what is in flight.
 *
 * usage: uv_sweep [TOPOLOGY]
 */
#include <err.h>
#include <inttypes.h>
#include <search.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include <madloom/fabric.h>

struct sweep {
	struct mdl_context *context;
	struct mdl_agent *agent; /* NULL once the sweep is ending */
	uv_poll_t poll;
	uv_signal_t interrupt;
	void *guids; /* of the nodes found, as a tsearch() tree */
	size_t pending, failures;
};

/* Kept beside each buffer of the pool, so that a request needs no allocation of ours. */
struct question {
	struct mdl_address route;
	uint64_t guid;
	uint16_t attribute;
	uint8_t port;
};

static void answered(const struct mdl_completion *completion, void *arg);

/* Never waits: what the agent's window has no room for queues up behind it. */
static void ask(struct sweep *sweep, struct question question)
{
	struct mdl_mad *mad;

	if (!sweep->agent || mdl_mad_get(sweep->agent, &mad)) {
		sweep->failures++;
		return;
	}
	*(struct question *)mdl_mad_user(mad) = question;
	if (mdl_send(sweep->agent, mad,
		     MDL_OPTS(mdl_send_opts, .to = question.route, .attribute = question.attribute,
			      .modifier = question.port, .done = answered, .arg = sweep)) < 0)
		sweep->failures++;
	else
		sweep->pending++;
}

static int compare_guids(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(uint64_t));
}

static bool is_new(struct sweep *sweep, uint64_t guid)
{
	uint64_t *copy;

	if (tfind(&guid, &sweep->guids, compare_guids))
		return false;
	copy = malloc(sizeof(*copy));
	if (copy)
		*copy = guid;
	if (!copy || !tsearch(copy, &sweep->guids, compare_guids))
		errx(1, "out of memory");
	return true;
}

static void visit_node(struct sweep *sweep, struct mdl_address route, const void *info)
{
	uint64_t guid = mdl_field_get(info, MDL_NODE_INFO_GUID);
	bool is_switch = mdl_field_get(info, MDL_NODE_INFO_NODE_TYPE) == MDL_NODE_SWITCH;

	if (!is_new(sweep, guid))
		return;
	ask(sweep, (struct question){ route, guid, MDL_ATTR_NODE_DESCRIPTION, 0 });
	/* Only switches forward. Our own adapter can be left by the port that we opened. */
	for (unsigned port = 1; port <= mdl_field_get(info, MDL_NODE_INFO_NUM_PORTS); port++)
		if (is_switch ||
		    (!route.hop_count && port == mdl_field_get(info, MDL_NODE_INFO_LOCAL_PORT)))
			ask(sweep,
			    (struct question){ route, guid, MDL_ATTR_PORT_INFO, (uint8_t)port });
}

static void visit_port(struct sweep *sweep, struct mdl_address route, uint8_t port,
		       const void *info)
{
	if (mdl_field_get(info, MDL_PORT_INFO_STATE) == MDL_PORT_DOWN ||
	    route.hop_count == MDL_HOPS_MAX)
		return;
	route.path[route.hop_count++] = port;
	ask(sweep, (struct question){ .route = route, .attribute = MDL_ATTR_NODE_INFO });
}

/* Every request has called back by now. With these two handles gone, uv_run() returns. */
static void closed(void *arg)
{
	struct sweep *sweep = arg;

	uv_close((uv_handle_t *)&sweep->poll, NULL);
	uv_close((uv_handle_t *)&sweep->interrupt, NULL);
}

static void end(struct sweep *sweep)
{
	if (sweep->agent)
		mdl_close(sweep->agent, closed, sweep);
	sweep->agent = NULL;
}

static void answered(const struct mdl_completion *completion, void *arg)
{
	const struct question *question = mdl_mad_user(completion->mad);
	const void *data = mdl_mad_data(completion->mad);
	struct sweep *sweep = arg;

	if (completion->error || completion->status)
		sweep->failures++;
	else if (question->attribute == MDL_ATTR_NODE_INFO)
		visit_node(sweep, question->route, data);
	else if (question->attribute == MDL_ATTR_PORT_INFO)
		visit_port(sweep, question->route, question->port, data);
	else
		printf("0x%016" PRIx64 " %.64s\n", question->guid, (const char *)data);
	if (!--sweep->pending)
		end(sweep);
}

static void readable(uv_poll_t *poll, int status, int events)
{
	const struct sweep *sweep = poll->data;

	(void)status;
	(void)events;
	mdl_dispatch(sweep->context, 0);
}

static void interrupted(uv_signal_t *interrupt, int number)
{
	(void)number;
	end(interrupt->data);
}

static void run(struct sweep *sweep)
{
	uv_loop_t loop;

	sweep->poll.data = sweep->interrupt.data = sweep;
	if (uv_loop_init(&loop) ||
	    uv_poll_init(&loop, &sweep->poll, mdl_context_fd(sweep->context)) ||
	    uv_poll_start(&sweep->poll, UV_READABLE, readable) ||
	    uv_signal_init(&loop, &sweep->interrupt) ||
	    uv_signal_start(&sweep->interrupt, interrupted, SIGINT))
		errx(1, "cannot set up libuv's loop");
	ask(sweep, (struct question){ .attribute = MDL_ATTR_NODE_INFO });
	if (!sweep->pending)
		end(sweep);
	uv_run(&loop, UV_RUN_DEFAULT);
	uv_loop_close(&loop);
	tdestroy(sweep->guids, free);
}

int main(int argc, char **argv)
{
	const struct mdl_fabric_opts embedded = { .size = sizeof(embedded), .topology = argv[1] };
	struct sweep sweep = { 0 };
	struct mdl_fabric *fabric = NULL;
	struct mdl_port *port;
	struct mdl_pool *pool;

	if (mdl_context_new(NULL, &sweep.context))
		errx(1, "cannot make a context");
	if ((argc > 1 && mdl_fabric_open(sweep.context, &embedded, &fabric)) ||
	    mdl_port_open(sweep.context, NULL, &port) ||
	    mdl_pool_open(sweep.context,
			  MDL_OPTS(mdl_pool_opts, .user_size = sizeof(struct question)), &pool) ||
	    mdl_agent_open(port,
			   MDL_OPTS(mdl_agent_opts, .mgmt_class = MDL_CLASS_SMP, .pool = pool),
			   &sweep.agent))
		errx(1, "%s", mdl_last_error(sweep.context));

	run(&sweep);
	if (sweep.failures)
		warnx("requests that failed or were cancelled: %zu", sweep.failures);

	mdl_close(pool, NULL, NULL);
	mdl_close(port, NULL, NULL);
	if (fabric)
		mdl_close(fabric, NULL, NULL);
	return mdl_context_free(sweep.context) || sweep.failures;
}
