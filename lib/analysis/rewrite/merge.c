#include "analysis/rewrite/merge.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/rewrite/merger.h"
#include "state/record.h"
#include "topology/dumps/route_dump.h"
#include "topology/source.h"

/* The lower, the more a source can be trusted with what a node is. */
static int rank_of_source(const struct topology *topology)
{
	enum { SURVEY, DUMP, INFERRED, PLAN };
	const struct state *state = &topology->state;
	bool has_guids = false;

	for (uint32_t i = 0; i < state->node_count; i++) {
		if (record_part(state->nodes[i], 0, PART_NODE_INFO))
			return SURVEY;
		has_guids |= !state->nodes[i]->guid_assumed &&
			     !node_entry(state->nodes[i])->is_from_cable_plan;
	}
	if (!has_guids)
		return PLAN;
	return topology->has_inferred_nodes || state->is_recorded ? INFERRED : DUMP;
}

static int by_trust(const void *a, const void *b)
{
	const struct merge_input *first = a, *second = b;
	const struct state *ours = &first->topology->state, *theirs = &second->topology->state;
	int order = rank_of_source(first->topology) - rank_of_source(second->topology);

	/* ibnetdiscover names its origin, and knows more of a node than a .lst does. */
	if (!order)
		order = !ours->origin - !theirs->origin;
	if (!order)
		order = (ours->time < theirs->time) - (ours->time > theirs->time);
	return order ?: strcmp(first->name, second->name);
}

/* What one source has made up must yield to what another knows, or has made up too. */
static int keep_free_guid(struct merged_guid **map, uint64_t *guid, struct merged_node *merged)
{
	if (*guid && !merged_find(*map, *guid))
		return merged_claim(map, *guid, merged);
	*guid = 0;
	return 0;
}

static int build_ports(struct merger *merger, struct merged_node *merged)
{
	int error = 0;

	for (unsigned number = 0; number <= merged->node.port_count && !error; number++) {
		struct state_port *port = &merged->built->ports[number];

		*port = merged->node.ports[number];
		if (port->peer)
			port->rate = (struct rate){ 0 };
		port->peer = NULL;
		if (port->guid_assumed)
			error = keep_free_guid(&merger->port_guids, &port->guid, merged);
	}
	return error;
}

static int build_node(struct merger *merger, struct builder *builder, struct merged_node *merged)
{
	struct state_node *from = &merged->node, *node;
	struct node_spec spec = { from->type,	    span_of(from->id), span_of(from->description),
				  from->port_count, from->guid,	       from->system_guid,
				  from->vendor_id,  from->device_id,   from->enhanced_port0 };
	int error =
		from->guid_assumed ? keep_free_guid(&merger->node_guids, &spec.guid, merged) : 0;
	char id[BUILDER_MAX_ID + 1];

	for (unsigned number = 2; index_find_id(builder->topology, spec.id); number++) {
		snprintf(id, sizeof(id), "%.200s-%u", from->id, number);
		spec.id = span_of(id);
	}
	if (!spec.guid)
		spec.system_guid = 0;
	builder->at = merged->at;
	if (!error)
		error = builder_add_node(builder, &spec, &merged->built);
	if (error)
		return error;
	node = merged->built;
	node->guid_assumed = from->guid_assumed;
	node->firmware = from->firmware;
	node->has_description = from->has_description;
	node->failure = from->failure;
	node->failed_attribute = from->failed_attribute;
	node->records = from->records;
	from->records = NULL;
	return build_ports(merger, merged);
}

static int build_cables(struct builder *builder, const struct merged_node *merged)
{
	int error = 0;

	for (unsigned number = 1; number <= merged->node.port_count && !error; number++) {
		const struct state_port *port = &merged->node.ports[number];
		const struct merged_node *peer;

		if (!port->peer)
			continue;
		peer = container_of(port->peer, struct merged_node, node);
		builder->at = merged->places[number].link;
		error = builder_connect(builder, (struct cable_end){ merged->built, number },
					(struct cable_end){ peer->built, port->peer_port },
					port->rate);
	}
	return error;
}

static void take_context(struct topology *topology, const struct merge_input *input)
{
	const struct state *given = &input->topology->state;
	struct state *state = &topology->state;

	state->time = state->time ?: given->time;
	state->is_simulated |= given->is_simulated;
	state->is_anonymized |= given->is_anonymized;
	topology->has_inferred_nodes |= input->topology->has_inferred_nodes;
	if (state->origin || !given->origin)
		return;
	state->origin = input->merged[given->origin->index]->built;
	state->origin_port = (uint8_t)least(given->origin_port, state->origin->port_count);
}

static int build_merged(struct merger *merger, struct builder *builder)
{
	int error = 0;

	for (struct merged_node *node = merger->first; node && !error; node = node->next)
		error = build_node(merger, builder, node);
	for (struct merged_node *node = merger->first; node && !error; node = node->next)
		error = build_cables(builder, node);
	for (size_t i = 0; i < merger->count && !error; i++) {
		builder->as_found |= merger->inputs[i].topology->state.is_recorded;
		take_context(builder->topology, &merger->inputs[i]);
	}
	builder->topology->state.is_recorded = true;
	return error ?: builder_finish(builder);
}

/* The places of its nodes may be in files that a source has included. */
static int keep_file_names(struct topology *topology)
{
	const char *last = NULL, *kept = NULL;

	for (uint32_t i = 0; i < topology->state.node_count; i++) {
		struct position *at = &node_entry(topology->state.nodes[i])->at;

		if (at->file != last)
			kept = index_keep_string(topology, at->file);
		if (!kept)
			return -ENOMEM;
		last = at->file;
		at->file = kept;
	}
	return 0;
}

static void merger_release(struct merger *merger)
{
	for (struct merged_node *node = merger->first, *next; node; node = next) {
		next = node->next;
		records_free(&node->node);
		free(node->node.ports);
		free(node->places);
		free(node);
	}
	for (size_t i = 0; i < merger->count; i++) {
		topology_free(merger->inputs[i].topology);
		free(merger->inputs[i].merged);
	}
	FREE_MAP(merger->node_guids);
	FREE_MAP(merger->port_guids);
	free(merger->inputs);
}

static int load_inputs(struct merger *merger, char *const *sources, size_t count,
		       const struct topology_opts *opts)
{
	for (size_t i = 0; i < count; i++) {
		struct merge_input *input = &merger->inputs[merger->count];
		int result = topology_load_with(sources[i], opts, merger->log, &input->topology);

		if (result < 0)
			return result;
		if (result == TOPOLOGY_NO_CABLING)
			continue;
		input->name = source_name(sources[i]);
		merger->count++;
		if (input->topology->state.is_anonymized && count > 1)
			return log_failure(
				merger->log, -EINVAL,
				"%s is anonymized, so it fits no other file; join them first, and anonymize the result",
				input->name);
		if (input->topology->commands)
			log_line(
				merger->log,
				"%s:%u: ignored the \"do\" lines, which only a running fabric obeys",
				input->topology->commands->at.file,
				input->topology->commands->at.line);
	}
	if (!merger->count)
		return log_failure(merger->log, -EINVAL,
				   "no file has the cabling; add the output of ibnetdiscover or "
				   "iblinkinfo, or a .lst file");
	qsort(merger->inputs, merger->count, sizeof(*merger->inputs), by_trust);
	return 0;
}

int topology_merge(char *const *sources, size_t count, const struct topology_opts *opts,
		   struct log *log, struct topology **topology)
{
	struct merger merger = { .log = log, .inputs = calloc(count + 1, sizeof(*merger.inputs)) };
	struct topology_opts each = *opts;
	struct route_dump routes = { 0 };
	struct builder builder;
	int error = builder_init(&builder, "the files", log);

	/* The sources are matched by their own descriptions. */
	each.name_map = NULL;
	each.routes = &routes;
	each.keeps_duplicate_lids = true;
	builder.opts = each;
	builder.opts.name_map = opts->name_map;
	if (!error)
		error = merger.inputs ? load_inputs(&merger, sources, count, &each) : -ENOMEM;
	for (size_t i = 0; i < merger.count && !error; i++)
		error = merger_add(&merger, &merger.inputs[i]);
	if (!error)
		error = build_merged(&merger, &builder);
	if (!error)
		error = keep_file_names(builder.topology);
	merger_release(&merger);
	if (!error)
		error = route_dump_apply(&routes, builder.topology, log);
	route_dump_release(&routes);
	if (error)
		topology_free(builder.topology);
	*topology = error ? NULL : builder.topology;
	return error == -ENOMEM ? log_failure(log, error, "out of memory") : error;
}
