#include "cli/survey/sweep.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"

#define BOTH(field) MDL_PORT_COUNTERS_EXT_##field, MDL_PORT_COUNTERS_##field
#define WIDE(field) MDL_PORT_COUNTERS_EXT_##field, 0

const struct metric metrics[METRIC_COUNT] = {
	{ "transmit_bytes", "PortXmitData", METRIC_BYTES, BOTH(XMIT_DATA) },
	{ "receive_bytes", "PortRcvData", METRIC_BYTES, BOTH(RCV_DATA) },
	{ "transmit_packets", "PortXmitPkts", METRIC_OTHER, BOTH(XMIT_PACKETS) },
	{ "receive_packets", "PortRcvPkts", METRIC_OTHER, BOTH(RCV_PACKETS) },
	{ "unicast_transmit_packets", "PortUnicastXmitPkts", METRIC_OTHER,
	  WIDE(UNICAST_XMIT_PACKETS) },
	{ "unicast_receive_packets", "PortUnicastRcvPkts", METRIC_OTHER,
	  WIDE(UNICAST_RCV_PACKETS) },
	{ "multicast_transmit_packets", "PortMulticastXmitPkts", METRIC_OTHER,
	  WIDE(MULTICAST_XMIT_PACKETS) },
	{ "multicast_receive_packets", "PortMulticastRcvPkts", METRIC_OTHER,
	  WIDE(MULTICAST_RCV_PACKETS) },
	{ "symbol_errors", "SymbolErrorCounter", METRIC_ERROR, BOTH(SYMBOL_ERRORS) },
	{ "link_error_recoveries", "LinkErrorRecoveryCounter", METRIC_ERROR,
	  BOTH(LINK_RECOVERIES) },
	{ "link_downed", "LinkDownedCounter", METRIC_ERROR, BOTH(LINK_DOWNED) },
	{ "receive_errors", "PortRcvErrors", METRIC_ERROR, BOTH(RCV_ERRORS) },
	{ "receive_remote_physical_errors", "PortRcvRemotePhysicalErrors", METRIC_ERROR,
	  BOTH(RCV_REMOTE_ERRORS) },
	{ "receive_switch_relay_errors", "PortRcvSwitchRelayErrors", METRIC_ERROR,
	  BOTH(RCV_RELAY_ERRORS) },
	{ "transmit_discards", "PortXmitDiscards", METRIC_ERROR, BOTH(XMIT_DISCARDS) },
	{ "transmit_constraint_errors", "PortXmitConstraintErrors", METRIC_ERROR,
	  BOTH(XMIT_CONSTRAINT_ERRORS) },
	{ "receive_constraint_errors", "PortRcvConstraintErrors", METRIC_ERROR,
	  BOTH(RCV_CONSTRAINT_ERRORS) },
	{ "local_link_integrity_errors", "LocalLinkIntegrityErrors", METRIC_ERROR,
	  BOTH(INTEGRITY_ERRORS) },
	{ "excessive_buffer_overrun_errors", "ExcessiveBufferOverrunErrors", METRIC_ERROR,
	  BOTH(OVERRUN_ERRORS) },
	{ "vl15_dropped", "VL15Dropped", METRIC_ERROR, BOTH(VL15_DROPPED) },
	{ "transmit_wait", "PortXmitWait", METRIC_OTHER, BOTH(XMIT_WAIT) },
	{ "qp1_dropped", "QP1Dropped", METRIC_ERROR, BOTH(QP1_DROPPED) },
};

/* Sets of the metrics above. */
enum { DATA = 0xf, CASTS = 0xf0, ERRORS = 0xfff00, XMIT_WAIT = 1 << 20, QP1_DROPS = 1 << 21 };

/* Of the PMA's ClassPortInfo. */
enum {
	HAS_EXTENDED = 1 << 9,
	HAS_EXTENDED_WITHOUT_CASTS = 1 << 10,
	HAS_XMIT_WAIT = 1 << 12,
	HAS_QP1_DROPS = 1 << 15,
	HAS2_EXTENDED_ERRORS = 1 << 1,
};

/* QP1 has flow control, and each node is asked one thing at a time. */
enum { WINDOW = 128, BYTES_IN_A_WORD = 4 };

enum question { ASK_WIDE, ASK_NARROW, ASK_CLASS };

struct agent_state {
	bool knows_class;
	uint32_t offers[2]; /* the metrics of each attribute */

	/* In this sweep. */
	size_t next, end; /* its samples that are left; the first is being read */
	bool has_answered, skips[2];
	bool refuses_wide; /* for the present port, or with skips[] for all */
	int failure;
};

bool sample_is_whole(const struct sample *sample)
{
	return (sample->known & ERRORS) && (sample->known & DATA);
}

static uint64_t key_of(uint64_t guid, unsigned port)
{
	return guid * 257 + port;
}

static struct sample *find(struct samples *samples, const struct sample *like)
{
	table_for_each_match(node, &samples->by_port, key_of(like->guid, like->port)) {
		struct sample *sample = container_of(node, struct sample, by_port);

		if (sample->guid == like->guid && sample->port == like->port)
			return sample;
	}
	return NULL;
}

static void clear(struct samples *samples)
{
	table_release(&samples->by_port);
	free(samples->all);
	*samples = (struct samples){ 0 };
}

/*
 * A narrow counter stands in for a wide one that the agent refuses, but not for one that it has
 * failed to give this time: the value would fall and come back, which looks like a huge rate.
 */
static uint32_t wanted(const struct agent_state *agent, const struct sample *sample, int question)
{
	uint32_t offered = agent->offers[question] & ~sample->known;

	return question == ASK_NARROW && !agent->refuses_wide ? offered & ~agent->offers[ASK_WIDE] :
								offered;
}

/* Asks the next thing that is worth asking of @node, after @question for the present port. */
static void go_on(struct sweep *sweep, struct found_node *node, int question)
{
	struct agent_state *agent = &sweep->agents[node->index];

	for (; agent->next < agent->end; agent->next++, sweep->done++, question = -1) {
		const struct sample *sample = &sweep->now.all[agent->next];

		if (!found_has_lid(node, sample->port)) {
			agent->failure = -ENETDOWN;
			continue;
		}
		if (!agent->knows_class && !agent->skips[ASK_NARROW]) {
			pacer_add(&sweep->pacer, node, sample->port, ASK_CLASS);
			return;
		}
		while (++question <= ASK_NARROW) {
			if (!agent->skips[question] && wanted(agent, sample, question)) {
				pacer_add(&sweep->pacer, node, sample->port, (unsigned)question);
				return;
			}
		}
	}
}

static bool prepare(void *owner, struct job *job, struct mdl_send_opts *opts, uint8_t *data)
{
	static const uint16_t attributes[] = { MDL_ATTR_PORT_COUNTERS_EXT, MDL_ATTR_PORT_COUNTERS,
					       MDL_ATTR_CLASS_PORT_INFO };
	const struct sweep *sweep = owner;

	opts->to.lid = found_end_port(job->node, job->port)->lid;
	opts->to.pkey_index = sweep->pkey_index;
	opts->attribute = attributes[job->kind];
	if (job->kind != ASK_CLASS)
		mdl_field_set(data, MDL_PORT_COUNTERS_PORT_SELECT, job->port);
	job->may_be_silent = !sweep->agents[job->node->index].has_answered;
	return true;
}

/* An agent that refuses its ClassPortInfo is asked for all that any has. */
static void learn_class(struct agent_state *agent, const uint8_t *info)
{
	uint64_t mask = info ? mdl_field_get(info, MDL_CLASS_PORT_INFO_CAPABILITY_MASK) :
			       HAS_EXTENDED_WITHOUT_CASTS;
	uint64_t mask2 = info ? mdl_field_get(info, MDL_CLASS_PORT_INFO_CAPABILITY_MASK2) : 0;
	uint32_t optional =
		(mask & HAS_XMIT_WAIT ? XMIT_WAIT : 0U) | (mask & HAS_QP1_DROPS ? QP1_DROPS : 0U);

	agent->knows_class = true;
	agent->offers[ASK_NARROW] = DATA | ERRORS | optional;
	agent->offers[ASK_WIDE] = 0;
	if (mask & (HAS_EXTENDED | HAS_EXTENDED_WITHOUT_CASTS))
		agent->offers[ASK_WIDE] = DATA | (mask & HAS_EXTENDED ? CASTS : 0U) |
					  (mask2 & HAS2_EXTENDED_ERRORS ? ERRORS | optional : 0U);
}

static void take_values(struct sample *sample, uint32_t offered, bool is_narrow,
			const uint8_t *data)
{
	for (unsigned i = 0; i < METRIC_COUNT; i++) {
		enum mdl_field field = is_narrow ? metrics[i].narrow : metrics[i].wide;
		uint64_t value;

		if (!(offered >> i & 1))
			continue;
		value = mdl_field_get(data, field);
		if (value == UINT64_MAX >> (64 - mdl_field_width(field)))
			sample->saturated |= 1U << i;
		if (metrics[i].kind == METRIC_BYTES &&
		    __builtin_mul_overflow(value, BYTES_IN_A_WORD, &value)) {
			value = UINT64_MAX;
			sample->saturated |= 1U << i;
		}
		sample->values[i] = value;
		sample->known |= 1U << i;
		sample->narrow |= (uint32_t)is_narrow << i;
	}
}

static void finish(void *owner, const struct job *job, int result, const uint8_t *data)
{
	struct sweep *sweep = owner;
	struct agent_state *agent = &sweep->agents[job->node->index];
	struct sample *sample = &sweep->now.all[agent->next];
	bool is_refusal = result > 0 && !(result & MDL_STATUS_BUSY);

	agent->has_answered |= result >= 0;
	if (job->kind == ASK_WIDE)
		agent->refuses_wide = is_refusal;
	if (result)
		agent->failure = result;
	/* Waiting out each port of a silent node would take minutes. */
	if (result < 0 && !agent->has_answered && found_is_switch(job->node))
		agent->skips[ASK_WIDE] = agent->skips[ASK_NARROW] = true;
	else if (job->kind != ASK_CLASS && (result < 0 || result == MDL_STATUS_UNSUPPORTED))
		agent->skips[job->kind] = found_is_switch(job->node);

	if (job->kind == ASK_CLASS && (!result || is_refusal)) {
		learn_class(agent, data);
	} else if (!result) {
		take_values(sample, wanted(agent, sample, job->kind), job->kind == ASK_NARROW,
			    data);
		sample->times[job->kind] = mdl_now(sweep->pacer.tool->context);
	} else if (!agent->has_answered || job->kind == ASK_CLASS) {
		agent->next++;
		sweep->done++;
		go_on(sweep, job->node, -1);
		return;
	}
	go_on(sweep, job->node, job->kind == ASK_CLASS ? -1 : job->kind);
}

static void show_progress(void *owner)
{
	const struct sweep *sweep = owner;

	progress_show("reading counters: %zu of %zu ports", sweep->done, sweep->now.count);
}

int sweep_open(struct sweep *sweep, struct tool *tool, struct graph *graph)
{
	static const struct pacer_ops ops = { prepare, finish, show_progress };

	*sweep = (struct sweep){ .graph = graph };
	return pacer_open(&sweep->pacer, tool, MDL_CLASS_PERFORMANCE, WINDOW, &ops, sweep);
}

/* The link of a silent neighbour counts too: its counters may say what is wrong. */
static bool is_linked(const struct found_port *port)
{
	return port->peer || port->silence;
}

static bool lay_out(struct sweep *sweep)
{
	const struct graph *graph = sweep->graph;
	size_t count = 1;

	for (size_t i = 0; i < graph->count; i++)
		for (unsigned number = 1; number <= graph->nodes[i]->port_count; number++)
			count += is_linked(&graph->nodes[i]->ports[number]);
	clear(&sweep->now);
	sweep->now.all = calloc(count, sizeof(*sweep->now.all));
	if (!sweep->agents)
		sweep->agents = calloc(graph->count + 1, sizeof(*sweep->agents));
	if (!sweep->now.all || !sweep->agents)
		return false;
	for (size_t i = 0; i < graph->count; i++) {
		struct agent_state *agent = &sweep->agents[i];
		struct found_node *node = graph->nodes[i];

		*agent = (struct agent_state){ agent->knows_class,
					       { agent->offers[0], agent->offers[1] },
					       .next = sweep->now.count };
		for (uint8_t number = 1; number <= node->port_count; number++)
			if (is_linked(&node->ports[number]))
				sweep->now.all[sweep->now.count++] = (struct sample){
					.node = node, .guid = node->by_guid.key, .port = number
				};
		agent->end = sweep->now.count;
	}
	return true;
}

static void compare(struct sample *now, const struct sample *before)
{
	uint32_t comparable = now->known & before->known & ~(now->narrow ^ before->narrow);

	for (unsigned i = 0; i < METRIC_COUNT; i++) {
		unsigned reading = now->narrow >> i & 1;
		uint64_t span = now->times[reading] - before->times[reading];

		if (!(comparable >> i & 1))
			continue;
		if (now->values[i] < before->values[i]) {
			now->was_reset |= 1U << i;
		} else if (!(now->saturated >> i & 1) && span) {
			now->has_rate |= 1U << i;
			now->rates[i] = (double)(now->values[i] - before->values[i]) *
					(double)SECOND / (double)span;
		}
	}
}

static void keep_name(char *name, const struct found_node *node, const char *former)
{
	if (node && (node->has_description || *node->description))
		memcpy(name, node->description, sizeof(node->description));
	else if (former)
		memcpy(name, former, sizeof(node->description));
}

int sweep_run(struct sweep *sweep)
{
	bool has_ended;

	if (!lay_out(sweep)) {
		pacer_out_of_memory(&sweep->pacer);
		return EXIT_FAILURE;
	}
	sweep->pkey_index = tool_pkey_index(sweep->pacer.tool);
	sweep->done = 0;
	for (size_t i = 0; i < sweep->graph->count; i++)
		go_on(sweep, sweep->graph->nodes[i], -1);
	has_ended = pacer_run(&sweep->pacer);
	progress_clear();
	for (struct sample *now = sweep->now.all; now < sweep->now.all + sweep->now.count; now++) {
		const struct sample *before = find(&sweep->before, now);

		keep_name(now->lasting_node, now->node, before ? before->lasting_node : NULL);
		keep_name(now->lasting_peer, now->node->ports[now->port].peer,
			  before ? before->lasting_peer : NULL);
		if (before)
			compare(now, before);
	}
	return has_ended ? EXIT_SUCCESS : EXIT_FAILURE;
}

void sweep_advance(struct sweep *sweep)
{
	struct samples *before = &sweep->before;

	clear(before);
	before->all = sweep->now.all;
	before->count = sweep->now.count;
	sweep->now = (struct samples){ 0 };
	for (struct sample *sample = before->all; sample < before->all + before->count; sample++)
		table_add(&before->by_port, &sample->by_port, key_of(sample->guid, sample->port));
}

void sweep_forget_nodes(struct sweep *sweep)
{
	clear(&sweep->now);
	free(sweep->agents);
	sweep->agents = NULL;
}

void sweep_close(struct sweep *sweep)
{
	pacer_close(&sweep->pacer);
	sweep_forget_nodes(sweep);
	clear(&sweep->before);
}

bool sweep_suggests_change(struct sweep *sweep)
{
	for (struct sample *now = sweep->now.all; now < sweep->now.all + sweep->now.count; now++) {
		const struct sample *before = find(&sweep->before, now);

		if (now->rates[METRIC_LINK_DOWNED] > 0 || (before && before->known && !now->known))
			return true;
	}
	return false;
}

size_t sweep_say_gaps(const struct sweep *sweep)
{
	const struct found_node *said = NULL;
	char name[FOUND_NAME_MAX];
	size_t gaps = 0;

	for (struct sample *now = sweep->now.all; now < sweep->now.all + sweep->now.count; now++) {
		int failure = sweep->agents[now->node->index].failure;

		if (sample_is_whole(now))
			continue;
		gaps++;
		if (now->node != said && failure)
			say("%s, asked for its counters: %s", found_name(now->node, name),
			    failure == -ENETDOWN ? "it is not Active, or has no LID" :
						   tool_failure(failure));
		said = now->node;
	}
	return gaps;
}
