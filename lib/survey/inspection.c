#include "survey/inspection.h"

#include <errno.h>
#include <string.h>

#include "survey/questions.h"

/* QP1 has flow control. */
enum { GMP_WINDOW = 128 };

static bool is_part(const struct question *question)
{
	return question->answer < PART_KINDS;
}

/* Adds the job for the first question that is worth asking, from @kind about @port on. */
static void ask_from(struct inspector *inspector, struct state_node *node, unsigned port,
		     unsigned kind)
{
	struct inspection *inspection = inspector->inspection;

	for (; port <= node->port_count; port++, kind = 0) {
		for (; kind < question_count; kind++) {
			const struct question *question = &inspection_questions[kind];

			if (question->agent != inspector->agent ||
			    !(question->topics & inspection->topics) ||
			    (is_part(question) && record_part(node, port, question->answer)) ||
			    !question->extent(inspection, node, port))
				continue;
			pacer_add(&inspector->pacer, node, port, kind);
			return;
		}
	}
	inspection->nodes_done += inspector->agent == AGENT_SMA;
}

/* An adapter answers for all its ports, by any that we can reach. */
static unsigned way_in(const struct graph *graph, const struct state_node *node, unsigned port)
{
	struct mdl_address unused;

	if (state_is_switch(node) || node->ports[port].has_info)
		return port;
	for (port = 1; port < node->port_count; port++)
		if (node->ports[port].has_info && graph_route(graph, node, port, false, &unused))
			break;
	return port;
}

/*
 * Our own switch relays every directed route in software, which would bound the speed. So the bulk
 * of a forwarding table is read by LID, until that first fails. A lost packet is counted as an
 * error, which a record of everything must not cause after it has read the counters.
 */
static bool goes_by_lid(const struct inspection *inspection, const struct job *job)
{
	const struct state *state = &inspection->graph->state;

	return inspection_questions[job->kind].answer == PART_ROUTES && job->block &&
	       !inspection->lids_have_failed && !(inspection->topics & TOPIC_REST) &&
	       graph_has_lid(job->node, 0) && !lid_check_of(job->node, 0)->duplicate &&
	       graph_has_lid(state->origin, state->origin_port);
}

static bool prepare(void *owner, struct job *job, struct mdl_send_opts *opts, uint8_t *data)
{
	const struct inspector *inspector = owner;
	const struct inspection *inspection = inspector->inspection;
	const struct question *question = &inspection_questions[job->kind];

	opts->attribute = question->attribute;
	opts->modifier = question->modifier(job->node, job->port, job->block);
	job->may_be_silent = job->node->failure || question->answer == PART_SM_INFO;
	job->is_by_lid = goes_by_lid(inspection, job);
	if (job->is_by_lid) {
		opts->to.lid = job->node->ports[0].lid;
		opts->retries = MDL_NONE;
		return true;
	}
	if (inspector->agent == AGENT_SMA)
		return graph_route(inspection->graph, job->node,
				   way_in(inspection->graph, job->node, job->port),
				   question->answer == ANSWER_NAMESAKE, &opts->to);
	if (inspector->agent == AGENT_PMA && question->attribute != MDL_ATTR_CLASS_PORT_INFO)
		mdl_field_set(data, MDL_PORT_COUNTERS_PORT_SELECT, job->port);
	opts->to.lid = state_end_port(job->node, job->port)->lid;
	paths_address(inspection->paths, &opts->to);
	return true;
}

/* Returns how many bytes of the part are still to come, or -ENOMEM. */
static ssize_t keep_block(const struct inspection *inspection, const struct job *job,
			  const uint8_t *data)
{
	const struct question *question = &inspection_questions[job->kind];
	size_t extent = question->extent(inspection, job->node, job->port);
	size_t offset = (size_t)job->block * question->size;
	size_t size = least(question->size, extent - offset);
	struct blob *blob =
		size == extent ? record_keep(job->node, job->port, question->answer, data, size) :
				 record_resize(job->node, job->port, question->answer, extent, 0);

	if (!blob)
		return -ENOMEM;
	if (size < extent)
		memcpy(blob->bytes + offset, data, size);
	return (ssize_t)(extent - offset - size);
}

/* Returns whether the agent is worth asking further. */
static bool note_gap(const struct job *job, int result)
{
	const struct question *question = &inspection_questions[job->kind];
	struct state_node *node = job->node;
	bool is_forwarding = question->answer == PART_ROUTES || question->answer == PART_MULTICAST;
	/*
	 * Others answer for the first two. A node may lack any table but those that it forwards by.
	 */
	bool is_nodes_fault = question->agent == AGENT_SMA && question->answer != PART_SM_INFO &&
			      question->answer != ANSWER_NAMESAKE && (result < 0 || is_forwarding);

	if (is_part(question))
		record_drop(node, job->port, question->answer);
	if (is_nodes_fault && !node->failure) {
		node->failure = result;
		node->failed_attribute = question->attribute;
	}
	return result > 0 || (question->agent == AGENT_SMA && !is_nodes_fault);
}

static void finish(void *owner, const struct job *job, int result, const uint8_t *data)
{
	struct inspector *inspector = owner;
	const struct question *question = &inspection_questions[job->kind];
	struct state_node *node = job->node;
	ssize_t left = 0;

	if (result && job->is_by_lid) {
		inspector->inspection->lids_have_failed = true;
		pacer_add_block(&inspector->pacer, job, job->block);
		return;
	}
	if (result && !note_gap(job, result))
		return;
	if (!result && question->answer == ANSWER_FIRMWARE)
		firmware_read(&node->firmware, node->device_id, data + MELLANOX_KEY_SIZE);
	else if (!result && question->answer == ANSWER_NAMESAKE)
		memcpy(node->records[job->port].namesake->description, data, DESCRIPTION_MAX);
	else if (!result)
		left = keep_block(inspector->inspection, job, data);
	if (left < 0)
		pacer_stop(&inspector->pacer, -ENOMEM);
	else if (left)
		pacer_add_block(&inspector->pacer, job, job->block + 1);
	else
		ask_from(inspector, node, job->port, job->kind + 1U);
}

static bool has_question_for(enum inspected_agent agent, unsigned topics)
{
	for (unsigned kind = 0; kind < question_count; kind++)
		if (inspection_questions[kind].agent == agent &&
		    (inspection_questions[kind].topics & topics))
			return true;
	return false;
}

static int open_inspector(struct inspection *inspection, enum inspected_agent agent,
			  const struct pacer_opts *opts)
{
	static const uint8_t classes[] = { MDL_CLASS_SMP, MDL_CLASS_PERFORMANCE, CLASS_MELLANOX };
	static const struct pacer_ops ops = { prepare, finish };
	struct inspector *inspector = &inspection->inspectors[agent];

	if (inspector->pacer.agent)
		return 0;
	inspector->inspection = inspection;
	inspector->agent = agent;
	return pacer_open(&inspector->pacer, opts, classes[agent],
			  agent == AGENT_SMA ? pacer_smp_window(opts) : GMP_WINDOW, &ops,
			  inspector);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares @each */
#define for_each_open_pacer(each, inspection)                                    \
	for (enum inspected_agent agent_ = 0; agent_ < AGENT_KINDS; agent_++)    \
		for (__auto_type each = &(inspection)->inspectors[agent_].pacer; \
		     each && each->agent; each = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

int inspection_begin(struct inspection *inspection, const struct pacer_opts *opts, unsigned topics)
{
	const struct state *state = &inspection->graph->state;
	int error = 0;

	inspection->topics = topics;
	inspection->nodes_done = 0;
	for (enum inspected_agent agent = 0; agent < AGENT_KINDS && !error; agent++)
		if (agent == AGENT_SMA || has_question_for(agent, topics))
			error = open_inspector(inspection, agent, opts);
	if (error)
		return error;
	for_each_open_pacer(pacer, inspection) {
		pacer->error = 0;
		for (uint32_t i = 0; i < state->node_count; i++)
			ask_from(pacer->owner, state->nodes[i], 0, 0);
		pacer_start(pacer);
	}
	return 0;
}

void inspection_stop(struct inspection *inspection, int error)
{
	for_each_open_pacer(pacer, inspection)
		pacer_stop(pacer, error);
}

bool inspection_is_idle(const struct inspection *inspection)
{
	for_each_open_pacer(pacer, inspection)
		if (!pacer_is_idle(pacer))
			return false;
	return true;
}

int inspection_error(const struct inspection *inspection)
{
	for_each_open_pacer(pacer, inspection)
		if (pacer->error)
			return pacer->error;
	return 0;
}

void inspection_release(struct inspection *inspection)
{
	for_each_open_pacer(pacer, inspection)
		pacer_release(pacer);
}
