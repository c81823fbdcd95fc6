#include "cli/tool/ask.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"

struct pending {
	bool has_ended;
	int result;
	uint8_t *data;
	void (*done)(const struct mdl_sa_result *result, void *arg);
	void *arg;
};

static void node_answered(const struct mdl_completion *completion, void *arg)
{
	struct pending *pending = arg;
	size_t size = mdl_mad_size(completion->mad);

	pending->has_ended = true;
	pending->result = completion->error ? completion->error : completion->status;
	if (!pending->result)
		memcpy(pending->data, mdl_mad_data(completion->mad),
		       size < ASK_DATA_SIZE ? size : ASK_DATA_SIZE);
}

static int exchange(struct tool *tool, struct mdl_agent *agent, struct mdl_send_opts *opts,
		    struct pending *pending)
{
	struct mdl_mad *mad;
	int64_t result = mdl_mad_get(agent, &mad);
	size_t size;

	if (result)
		return (int)result;
	size = mdl_mad_size(mad);
	memcpy(mdl_mad_data(mad), pending->data, size < ASK_DATA_SIZE ? size : ASK_DATA_SIZE);
	result = mdl_send(agent, mad, opts);
	while (result > 0 && !pending->has_ended && tool_dispatch(tool, -1))
		continue;
	return result < 0 ? (int)result : 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the callback writes @data */
int ask_node(struct tool *tool, const struct target *target, uint8_t mgmt_class,
	     const struct mdl_attribute *attribute, uint32_t modifier, uint8_t data[ASK_DATA_SIZE])
{
	struct pending pending = { .data = data };
	struct mdl_send_opts opts = { .size = sizeof(opts),
				      .to = target->address,
				      .attribute = attribute->id,
				      .modifier = modifier,
				      .done = node_answered,
				      .arg = &pending };
	struct mdl_agent *agent;
	int result;

	if (mdl_agent_open(tool->port,
			   MDL_OPTS(mdl_agent_opts, .mgmt_class = mgmt_class,
				    .timeout_ms = tool->options.timeout_ms,
				    .retries = tool->options.retries, .m_key = tool->options.m_key,
				    .flags = MDL_AGENT_FOLLOW_REDIRECTS),
			   &agent)) {
		say("%s", mdl_last_error(tool->context));
		return EXIT_FAILURE;
	}
	result = exchange(tool, agent, &opts, &pending);
	mdl_close_wait(agent);
	if (tool->device_is_gone)
		return EXIT_FAILURE; /* tool_end() tells of it */
	if (result == -ENOMEM)
		return say_no_memory();
	if (result)
		say("%s, asked for %s: %s", target->text, attribute->name,
		    mdl_last_error(tool->context));
	else if (pending.result)
		say("%s, asked for %s: %s", target->text, attribute->name,
		    paths_explain(&target->paths, pending.result));
	return result || pending.result ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void sa_answered(const struct mdl_sa_result *result, void *arg)
{
	struct pending *pending = arg;

	pending->has_ended = true;
	pending->result = result->error ? result->error : result->status;
	if (!pending->result && pending->done)
		pending->done(result, pending->arg);
}

int ask_sa(struct tool *tool, struct mdl_query_opts opts)
{
	struct pending pending = { .done = opts.done, .arg = opts.arg };
	int64_t id;

	opts.size = sizeof(opts);
	opts.done = sa_answered;
	opts.arg = &pending;
	id = mdl_query(tool->port, &opts);
	if (id < 0)
		return (int)id;
	while (!pending.has_ended)
		if (!tool_dispatch(tool, -1))
			mdl_query_cancel(tool->port, id);
	return pending.result;
}

int ask_whether_sa_runs(struct tool *tool, int timeout_ms)
{
	int result = mdl_port_query(tool->port, &tool->info, sizeof(tool->info));

	if (result || tool->options.topology)
		return result ? result : -EHOSTUNREACH;
	/*
	 * The host of an SM that is gone refuses a Get at once, but leaves a GetTable unanswered.
	 */
	result = ask_sa(
		tool, (struct mdl_query_opts){ .attribute = MDL_ATTR_CLASS_PORT_INFO,
					       .method = MDL_METHOD_GET,
					       .timeout_ms = tool->options.timeout_ms > timeout_ms ?
								     tool->options.timeout_ms :
								     timeout_ms,
					       .flags = MDL_QUERY_NEEDS_SA });
	return result > 0 ? 0 : result;
}
