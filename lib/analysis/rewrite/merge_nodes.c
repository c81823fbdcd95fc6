/* Decides which nodes of a source are known already, and adds what it says of them. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/diff.h"
#include "analysis/rewrite/merger.h"
#include "state/record.h"

enum { SAYING_MAX = 2 * DESCRIPTION_MAX };

struct addition {
	struct merger *merger;
	struct merge_input *input;
	/* For each merged node's index, the node of this source that stands for it by its name. */
	const struct state_node **namesakes;
	uint32_t known; /* how many merged nodes there were before */
};

struct merged_node *merged_find(struct merged_guid *map, uint64_t guid)
{
	struct merged_guid *entry;

	HASH_FIND(hh, map, &guid, sizeof(guid), entry);
	return entry ? entry->node : NULL;
}

int merged_claim(struct merged_guid **map, uint64_t guid, struct merged_node *node)
{
	struct merged_guid *entry;

	if (merged_find(*map, guid))
		return 0;
	entry = calloc(1, sizeof(*entry));
	if (!entry)
		return -ENOMEM;
	*entry = (struct merged_guid){ .guid = guid, .node = node };
	HASH_ADD(hh, *map, guid, sizeof(guid), entry);
	if (entry->hh.tbl)
		return 0;
	free(entry);
	return -ENOMEM;
}

static struct merged_node *merged_of(const struct state_node *node)
{
	return container_of(node, struct merged_node, node);
}

static struct position place_of(const struct state_node *node, unsigned number)
{
	struct position at = node_entry(node)->at;

	at.line = node->ports[number].line ?: at.line;
	return at;
}

static char *place_name(struct position at, char name[LOG_LINE_MAX])
{
	snprintf(name, LOG_LINE_MAX, at.line ? "%s:%u" : "%s", at.file, at.line);
	return name;
}

/* @format says what holds @here, and ends with what holds @there. */
static PRINTF_LIKE(4, 5) int contradict(const struct addition *addition, struct position here,
					struct position there, const char *format, ...)
{
	char cause[LOG_LINE_MAX], first[LOG_LINE_MAX], second[LOG_LINE_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	return log_failure(addition->merger->log, -EINVAL,
			   "%s: %s at %s; \"madloom topo --diff\" compares two files",
			   place_name(here, first), cause, place_name(there, second));
}

/* Files make up the GUID of a port without a cable. */
static bool has_real_guid(const struct state_node *node, unsigned number)
{
	const struct state_port *port = &node->ports[number];

	return port->guid && !port->guid_assumed && !node->guid_assumed && (!number || port->peer);
}

/* A cable plan may have a node's GUID, but iblinkinfo has only those of its ports. */
static bool goes_by_name(const struct state_node *node)
{
	return node->guid_assumed || node_entry(node)->is_from_cable_plan;
}

static struct merged_node *known_by_guid(const struct addition *addition,
					 const struct state_node *node)
{
	struct merged_node *found = NULL;

	for (unsigned number = state_first_end_port(node);
	     !found && number <= state_last_end_port(node); number++)
		if (has_real_guid(node, number))
			found = merged_find(addition->merger->port_guids, node->ports[number].guid);
	if (found || node->guid_assumed)
		return found;
	return merged_find(addition->merger->node_guids, node->guid);
}

/* Two nodes with GUIDs of their own are two, whatever they are called. */
static int match_names(const struct addition *addition, const struct merge_input *earlier)
{
	const struct merge_input *input = addition->input;
	struct diff diff;
	int error = diff_find(&diff, input->topology, earlier->topology);

	for (uint32_t i = 0; !error && i < earlier->topology->state.node_count; i++) {
		const struct state_node *own = diff.partners[FOUND][i];
		struct merged_node *merged = earlier->merged[i];

		if (!own || !(goes_by_name(own) || merged->node.guid_assumed))
			continue;
		/* The ids of nodes that iblinkinfo does not list say only where they are. */
		if (input->topology->has_inferred_nodes &&
		    !span_equal(visible_description(own), visible_description(&merged->node)))
			continue;
		addition->namesakes[merged->node.index] = own;
		if (!input->merged[own->index] && diff.partners[PLANNED][own->index]->index == i)
			input->merged[own->index] = merged;
	}
	diff_release(&diff);
	return error;
}

/* Many adapters have one description, but only one is on a given port. */
static struct merged_node *known_by_cable(const struct addition *addition,
					  const struct state_node *node)
{
	for (unsigned number = 1; number <= node->port_count; number++) {
		const struct state_port *port = &node->ports[number];
		const struct merged_node *peer =
			port->peer ? addition->input->merged[port->peer->index] : NULL;
		const struct state_node *there = peer && port->peer_port <= peer->node.port_count ?
							 peer->node.ports[port->peer_port].peer :
							 NULL;

		if (there && (there->guid_assumed || goes_by_name(node)) &&
		    span_equal(visible_description(there), visible_description(node)))
			return merged_of(there);
	}
	return NULL;
}

static int match_nodes(const struct addition *addition)
{
	const struct merge_input *input = addition->input;
	const struct state *state = &input->topology->state;
	int error = 0;

	for (uint32_t i = 0; i < state->node_count; i++)
		input->merged[i] = known_by_guid(addition, state->nodes[i]);
	for (uint32_t i = 0; i < state->node_count; i++)
		input->merged[i] = input->merged[i] ?: known_by_cable(addition, state->nodes[i]);
	for (const struct merge_input *earlier = addition->merger->inputs;
	     earlier < input && !error; earlier++)
		error = match_names(addition, earlier);
	for (uint32_t i = 0; i < state->node_count; i++)
		input->merged[i] = input->merged[i] ?: known_by_cable(addition, state->nodes[i]);
	return error;
}

static void *grown(void *array, size_t former, size_t count, size_t size)
{
	char *more = reallocarray(array, count, size);

	if (more)
		memset(more + former * size, 0, (count - former) * size);
	return more;
}

static int give_ports(struct merged_node *merged, unsigned count)
{
	struct state_node *node = &merged->node;
	size_t former = node->ports ? node->port_count + 1U : 0;
	void *more = grown(merged->places, former, count + 1, sizeof(*merged->places));

	merged->places = more ?: merged->places;
	more = more ? grown(node->ports, former, count + 1, sizeof(*node->ports)) : NULL;
	node->ports = more ?: node->ports;
	if (more && node->records) {
		more = grown(node->records, former, count + 1, sizeof(*node->records));
		node->records = more ?: node->records;
	}
	if (!more)
		return -ENOMEM;
	node->port_count = (uint8_t)count;
	return 0;
}

/* A snapshot may have been made of files that guess. */
static bool is_exact(const struct topology *topology, const struct state_node *node)
{
	if (topology->state.is_recorded)
		return record_part(node, 0, PART_NODE_INFO) || record_part(node, 0, PART_MULTICAST);
	return !topology->has_inferred_nodes && !node->guid_assumed &&
	       !node_entry(node)->is_from_cable_plan;
}

static int add_merged_node(const struct addition *addition, const struct state_node *node)
{
	struct merger *merger = addition->merger;
	struct merged_node *merged = calloc(1, sizeof(*merged));

	if (!merged)
		return -ENOMEM;
	merged->node = *node;
	merged->node.index = merger->last ? merger->last->node.index + 1 : 0;
	merged->node.ports = NULL;
	merged->node.records = NULL;
	merged->at = node_entry(node)->at;
	merged->is_exact = is_exact(addition->input->topology, node);
	*(merger->last ? &merger->last->next : &merger->first) = merged;
	merger->last = addition->input->merged[node->index] = merged;
	return give_ports(merged, node->port_count);
}

/* With one cable and no lines of its own, a switch looks like an adapter. */
static void turn_into_switch(struct merged_node *merged, const struct state_node *like)
{
	struct state_port *ports = merged->node.ports;

	merged->node.type = MDL_NODE_SWITCH;
	merged->node.id = like->id;
	merged->node.guid = like->guid;
	merged->node.guid_assumed = like->guid_assumed;
	merged->node.system_guid = like->system_guid;
	merged->node.device_id = like->device_id;
	for (unsigned number = 1; number <= merged->node.port_count; number++)
		ports[number].guid = ports[number].lid = ports[number].lmc = 0;
}

static int merge_node(const struct addition *addition, const struct state_node *node)
{
	struct merged_node *merged = addition->input->merged[node->index];
	struct state_node *known = &merged->node;
	bool are_exact = merged->is_exact && is_exact(addition->input->topology, node);

	if (are_exact && (known->type != node->type || known->port_count != node->port_count))
		return contradict(addition, node_entry(node)->at, merged->at,
				  "\"%s\" has another type or number of ports than",
				  node->description);
	if (!merged->is_exact && state_is_switch(node) && !state_is_switch(known) &&
	    (!node->guid_assumed || known->guid_assumed))
		turn_into_switch(merged, node);
	if (known->guid_assumed && !node->guid_assumed) {
		known->guid = node->guid;
		known->system_guid = node->system_guid;
		known->guid_assumed = false;
	}
	if (!*known->description)
		memcpy(known->description, node->description, sizeof(known->description));
	/* A plan may count the ports of all of a host's adapters together. */
	if (!merged->is_exact && node->port_count > known->port_count &&
	    (state_is_switch(known) || !node->guid_assumed) && give_ports(merged, node->port_count))
		return -ENOMEM;
	return node->guid_assumed ?
		       0 :
		       merged_claim(&addition->merger->node_guids, known->guid, merged);
}

/* Most files have no LMCs, so their 0 says nothing. */
static bool knows_lmc(const struct state_node *node, unsigned number)
{
	return node->ports[number].lmc || record_part(node, number, PART_PORT_INFO);
}

static int merge_address(const struct addition *addition, const struct state_node *node,
			 unsigned number)
{
	struct merged_node *merged = addition->input->merged[node->index];
	unsigned own = state_is_switch(&merged->node) ? 0 : number;
	const struct state_port *port = &node->ports[number];
	bool is_real = has_real_guid(node, number);
	struct state_port *known;

	if (own > merged->node.port_count || (!own && !state_is_switch(&merged->node)))
		return 0;
	known = &merged->node.ports[own];
	if (is_real && known->guid && !known->guid_assumed && known->guid != port->guid)
		return contradict(addition, place_of(node, number), merged->at,
				  "port %u of \"%s\" has the GUID 0x%016" PRIx64
				  ", but 0x%016" PRIx64,
				  own, node->description, port->guid, known->guid);
	if (port->lid && known->lid && port->lid != known->lid)
		return contradict(addition, place_of(node, number), merged->places[own].lid,
				  "\"%s\" has LID %u, but LID %u", node->description, port->lid,
				  known->lid);
	if (knows_lmc(node, number) && knows_lmc(&merged->node, own) && port->lmc != known->lmc)
		return contradict(addition, place_of(node, number), merged->places[own].lid,
				  "\"%s\" has LMC %u, but LMC %u", node->description, port->lmc,
				  known->lmc);
	if (is_real || !known->guid) {
		known->guid = port->guid;
		known->guid_assumed = !is_real;
	}
	if (!known->lid)
		merged->places[own].lid = place_of(node, number);
	known->lid = known->lid ?: port->lid;
	known->lmc = known->lmc ?: port->lmc;
	return is_real ? merged_claim(&addition->merger->port_guids, port->guid, merged) : 0;
}

/* The end in the merged state. A host's name may stand for the adapter that the cable leads to. */
static struct cable_end merged_end(const struct addition *addition, const struct state_node *node,
				   unsigned number)
{
	const struct state_port *port = &node->ports[number];
	struct merged_node *const *merged = addition->input->merged;
	const struct state_node *peer = port->peer ? &merged[port->peer->index]->node : NULL;

	if (peer && node->guid_assumed && port->peer_port <= peer->port_count) {
		const struct state_port *far = &peer->ports[port->peer_port];

		if (far->peer && !state_is_switch(far->peer) &&
		    far->peer->index < addition->known &&
		    addition->namesakes[far->peer->index] == node &&
		    !span_equal(visible_description(far->peer), visible_description(node)))
			return (struct cable_end){ far->peer, far->peer_port };
	}
	return (struct cable_end){ &merged[node->index]->node, number };
}

static char *link_saying(const struct state_port *port, char text[SAYING_MAX])
{
	char guid[sizeof(" (0x0123456789abcdef)")] = "";

	/* The two peers may have one description. */
	if (port->peer && !port->peer->guid_assumed)
		snprintf(guid, sizeof(guid), " (0x%016" PRIx64 ")", port->peer->guid);
	if (port->peer)
		snprintf(text, SAYING_MAX, "leads to \"%s\":%u%s", port->peer->description,
			 port->peer_port, guid);
	else if (port->silence == -ENOTUNIQ)
		snprintf(text, SAYING_MAX, "leads to a node that has another's GUID");
	else
		snprintf(text, SAYING_MAX, "is down");
	return text;
}

/* A peer that another file gives would hide the fault. */
static bool has_no_peer(const struct state_port *port)
{
	return !port->peer &&
	       (port->silence == -ENOTUNIQ || (port->has_info && port->state == MDL_PORT_DOWN));
}

/* Not every tool can tell FDR10 from QDR. */
static bool rates_agree(struct rate a, struct rate b)
{
	return a.lanes == b.lanes && rate_megabits(a) == rate_megabits(b);
}

static int compare_link(const struct addition *addition, struct position here,
			const struct state_port *port, struct cable_end end, struct cable_end far)
{
	static const char *const states[] = { "in no state", "Down", "Init", "Armed", "Active" };
	const struct state_port *known = &end.node->ports[end.port];
	struct position there = merged_of(end.node)->places[end.port].link;
	const char *name = end.node->description;
	char own[SAYING_MAX], other[SAYING_MAX];

	if ((known->peer && far.node &&
	     (known->peer != far.node || known->peer_port != far.port)) ||
	    (known->peer && has_no_peer(port)) || (far.node && has_no_peer(known)))
		return contradict(addition, here, there, "\"%s\":%u %s, but %s", name, end.port,
				  link_saying(port, own), link_saying(known, other));
	if (known->peer && far.node && state_rate_is_known(port) && state_rate_is_known(known) &&
	    !rates_agree(port->rate, known->rate))
		return contradict(addition, here, there, "\"%s\":%u is %s, but %s", name, end.port,
				  rate_name(port->rate, own), rate_name(known->rate, other));
	if (known->has_info && port->has_info && known->state != port->state)
		return contradict(addition, here, there, "\"%s\":%u is %s, but %s", name, end.port,
				  states[least(port->state, MDL_PORT_ACTIVE)],
				  states[least(known->state, MDL_PORT_ACTIVE)]);
	return 0;
}

static int check_port_exists(const struct addition *addition, struct position here,
			     struct cable_end end)
{
	struct merged_node *merged = merged_of(end.node);

	if (end.port <= end.node->port_count)
		return 0;
	if (!merged->is_exact)
		return give_ports(merged, end.port);
	return contradict(addition, here, merged->at, "\"%s\" has a port %u, but only %u ports",
			  end.node->description, end.port, end.node->port_count);
}

static int merge_link(const struct addition *addition, const struct state_node *node,
		      unsigned number)
{
	const struct state_port *port = &node->ports[number];
	struct cable_end end = merged_end(addition, node, number), far = { 0 };
	struct position here = place_of(node, number);
	struct state_port *known;
	int error;

	if (!state_is_linked(port) && !port->has_info)
		return 0;
	if (port->peer)
		far = merged_end(addition, port->peer, port->peer_port);
	error = check_port_exists(addition, here, end) ?:
							 compare_link(addition, here, port, end, far);
	if (error)
		return error;
	known = &end.node->ports[end.port];
	if (!known->peer || (port->has_info && !known->has_info))
		merged_of(end.node)->places[end.port].link = here;
	if (state_is_linked(port) && (port->peer || !known->peer) &&
	    (!state_is_linked(known) || !rate_megabits(known->rate) ||
	     (state_rate_is_known(port) &&
	      (known->rate_assumed || port->rate.speed > known->rate.speed)))) {
		known->rate = port->rate;
		known->rate_assumed = port->rate_assumed;
	}
	if (far.node) {
		known->peer = far.node;
		known->peer_port = (uint8_t)far.port;
	}
	known->silence = known->peer ? 0 : known->silence ?: port->silence;
	known->state = port->has_info ? port->state : known->state;
	known->has_info |= port->has_info;
	return 0;
}

/* Counters and the like change by the second, so the first snapshot's count. */
static int take_record(const struct addition *addition, struct state_node *node, unsigned number)
{
	struct merged_node *merged = addition->input->merged[node->index];
	struct record *given = &node->records[number], *kept = record_of(&merged->node, number);
	const struct blob *own = given->parts[PART_ROUTES];
	const struct blob *other = kept ? kept->parts[PART_ROUTES] : NULL;

	if (!kept)
		return -ENOMEM;
	if (own && other &&
	    (own->size != other->size || memcmp(own->bytes, other->bytes, own->size)))
		return contradict(addition, node_entry(node)->at, merged->at,
				  "\"%s\" has other routes than", node->description);
	for (enum part part = 0; part < PART_KINDS; part++) {
		if (kept->parts[part])
			continue;
		kept->parts[part] = given->parts[part];
		given->parts[part] = NULL;
	}
	if (!kept->readings) {
		kept->readings = given->readings;
		given->readings = NULL;
	}
	if (!kept->namesake) {
		kept->namesake = given->namesake;
		given->namesake = NULL;
	}
	return 0;
}

static int merge_ports(const struct addition *addition, struct state_node *node)
{
	const struct state_node *known = &addition->input->merged[node->index]->node;
	int error = 0;

	for (unsigned number = state_first_end_port(node); number <= node->port_count && !error;
	     number++) {
		error = merge_link(addition, node, number);
		if (!error && number <= state_last_end_port(node))
			error = merge_address(addition, node, number);
		if (!error && node->records && number <= known->port_count)
			error = take_record(addition, node, number);
	}
	/* What is of the whole of an adapter is in the record of a port 0 that it does not have. */
	if (!error && node->records && !state_is_switch(node))
		error = take_record(addition, node, 0);
	return error;
}

int merger_add(struct merger *merger, struct merge_input *input)
{
	const struct state *state = &input->topology->state;
	struct addition addition = { merger, input,
				     .known = merger->last ? merger->last->node.index + 1 : 0 };
	int error;

	addition.namesakes = calloc(addition.known + 1, sizeof(struct state_node *));
	input->merged = calloc(state->node_count, sizeof(struct merged_node *));
	error = addition.namesakes && input->merged ? match_nodes(&addition) : -ENOMEM;
	for (uint32_t i = 0; i < state->node_count && !error; i++) {
		if (!input->merged[i])
			error = add_merged_node(&addition, state->nodes[i]);
		if (!error)
			error = merge_node(&addition, state->nodes[i]);
	}
	for (uint32_t i = 0; i < state->node_count && !error; i++)
		error = merge_ports(&addition, state->nodes[i]);
	free(addition.namesakes);
	return error;
}
