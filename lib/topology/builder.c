#include "topology/builder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "topology/guids.h"
#include "topology/hosts.h"
#include "topology/index.h"
#include "topology/name_map.h"
#include "topology/plan/names.h"
#include "wire/lids.h"

static const char *const assumptions[DOUBT_KINDS] = {
	[DOUBT_SKIPPED_LINE] = "skipped a line that is no part of a record",
	[DOUBT_SKIPPED_WORDS] = "skipped unknown words after a cable",
	[DOUBT_LONG_DESCRIPTION] = "cut a description to 64 bytes",
	[DOUBT_CUT_DESCRIPTION] = "kept a description that lacks its closing quote",
	[DOUBT_ONE_END] = "connected a cable that only one of its ends lists",
	[DOUBT_NO_RATE] = "took 4xSDR for a cable that has no rate",
	[DOUBT_UNKNOWN_RATE] = "replaced an unknown rate with the other end's, or with 4xSDR",
	[DOUBT_RATES_DIFFER] = "took the slower rate where the ends of a cable disagree",
	[DOUBT_GUIDS_DIFFER] = "kept a port's own GUID where its peer gives another",
	[DOUBT_INVALID_LID] = "dropped an invalid LID",
	[DOUBT_DUPLICATE_LID] = "dropped a LID that an earlier port has",
	[DOUBT_UNKNOWN_ORIGIN] = "ignored the origin of the discovery, which has no record",
	[DOUBT_REPEATED_RECORD] = "merged a second record of a node into its first",
	[DOUBT_UNUSED_NAME] = "ignored a name for a GUID that no node has",
	[DOUBT_REPEATED_NAME] = "ignored a second name for a node",
	[DOUBT_UNLISTED_ADAPTER] = "took a peer that has no lines of its own for an adapter",
	[DOUBT_UNLISTED_SWITCH] = "took a peer that has no lines of its own for a switch",
	[DOUBT_PERHAPS_FASTER] =
		"took QDR for SPD=10, which ibdiagnet 1 prints for faster links too",
	[DOUBT_PART_OF_TABLE] = "took the LIDs outside this table's range to have no route",
	[DOUBT_TOP_LID_OMITTED] =
		"left the route to the highest LID unknown; the stock tools omit it if it is a multiple of 64",
};

/* The first generation of hardware that had each speed. */
static const struct {
	uint16_t switch_id, adapter_id;
} device_ids[] = {
	[MDL_SPEED_SDR] = { 0xb924, 0x6340 }, [MDL_SPEED_DDR] = { 0xb924, 0x634a },
	[MDL_SPEED_QDR] = { 0xbd36, 0x673c }, [MDL_SPEED_FDR10] = { 0xc738, 0x1003 },
	[MDL_SPEED_FDR] = { 0xc738, 0x1003 }, [MDL_SPEED_EDR] = { 0xcb20, 0x1013 },
	[MDL_SPEED_HDR] = { 0xd2f0, 0x101b }, [MDL_SPEED_NDR] = { 0xd2f2, 0x1021 },
	[MDL_SPEED_XDR] = { 0xd2f4, 0x1023 },
};

int builder_init(struct builder *builder, const char *source, struct log *log)
{
	*builder = (struct builder){
		.topology = topology_new(), .log = log, .source = source, .at.file = source
	};
	return builder->topology ? 0 : -ENOMEM;
}

RARE int builder_refuse(struct builder *builder, const char *format, ...)
{
	char cause[LOG_LINE_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	if (!builder->at.line)
		return log_failure(builder->log, -EINVAL, "%s: %s", builder->at.file, cause);
	return log_failure(builder->log, -EINVAL, "%s:%u: %s", builder->at.file, builder->at.line,
			   cause);
}

void builder_doubt(struct builder *builder, enum doubt doubt)
{
	if (!builder->doubts[doubt].count++)
		builder->doubts[doubt].first = builder->at;
}

void builder_report_doubts(const struct builder *builder)
{
	for (enum doubt doubt = 0; doubt < DOUBT_KINDS; doubt++) {
		unsigned count = builder->doubts[doubt].count;
		struct position at = builder->doubts[doubt].first;

		if (count == 1)
			log_line(builder->log, "%s:%u: %s", at.file, at.line, assumptions[doubt]);
		else if (count)
			log_line(builder->log, "%s:%u: %s (%u times in all)", at.file, at.line,
				 assumptions[doubt], count);
	}
}

static int check_node(struct builder *builder, const struct node_spec *spec, struct span id)
{
	const struct topology *topology = builder->topology;
	const struct state_node *namesake;
	char place[LOG_LINE_MAX];

	if (!id.length)
		return builder_refuse(builder, "a node with an empty id");
	if (id.length > BUILDER_MAX_ID)
		return builder_refuse(builder, "an id is too long; the limit is %d bytes",
				      BUILDER_MAX_ID);
	namesake = index_find_id(topology, id);
	if (namesake)
		return builder_refuse(builder, "\"%s\" is already defined%s", namesake->id,
				      node_defined_at(namesake, builder->at.file, place));
	if (spec->port_count < 1 || spec->port_count > STATE_MAX_PORTS)
		return builder_refuse(builder,
				      "\"%.*s\" has too %s ports: %u, where 1 to %d are possible",
				      SPAN_ARGUMENTS(id), spec->port_count ? "many" : "few",
				      spec->port_count, STATE_MAX_PORTS);
	if (topology->state.node_count == BUILDER_MAX_NODES)
		return builder_refuse(builder, "too many nodes; the limit is %d",
				      BUILDER_MAX_NODES);
	if (topology->index->port_count + spec->port_count > BUILDER_MAX_PORTS)
		return builder_refuse(builder, "too many ports in all; the limit is %d",
				      BUILDER_MAX_PORTS);
	return 0;
}

void builder_describe(struct builder *builder, struct state_node *node, struct span description)
{
	if (description.length > DESCRIPTION_MAX) {
		description.length = DESCRIPTION_MAX;
		builder_doubt(builder, DOUBT_LONG_DESCRIPTION);
	}
	memset(node->description, 0, sizeof(node->description));
	if (description.length)
		memcpy(node->description, description.start, description.length);
}

int builder_add_node(struct builder *builder, const struct node_spec *spec,
		     struct state_node **node)
{
	char usual_id[sizeof("S-0123456789abcdef")];
	struct state_node *added;
	struct span id = spec->id;
	int error;

	if (!id.start) {
		char letter = "?HSR"[spec->type];

		snprintf(usual_id, sizeof(usual_id), "%c-%016" PRIx64, letter, spec->guid);
		id = span_of(usual_id);
	}
	error = check_node(builder, spec, id);
	if (error)
		return error;
	added = index_add_node(builder->topology, id, (uint8_t)spec->port_count);
	if (!added)
		return -ENOMEM;
	builder_describe(builder, added, spec->description);
	added->type = spec->type;
	added->guid = spec->guid;
	added->system_guid = spec->system_guid;
	added->vendor_id = spec->vendor_id;
	added->device_id = spec->device_id;
	if (!spec->device_id && spec->type == MDL_NODE_ADAPTER &&
	    describes_aggregation_node(added->description))
		added->device_id = AGGREGATION_DEVICE;
	added->enhanced_port0 = spec->enhanced_port0;
	node_entry(added)->at = builder->at;
	*node = added;
	return added->guid ? guids_claim_node(builder, added) : 0;
}

struct state_node *builder_find_node(const struct builder *builder, uint64_t guid)
{
	return topology_find_node_guid(builder->topology, guid);
}

int builder_check_end(struct builder *builder, struct cable_end end)
{
	unsigned count = end.node->port_count;

	if (!end.port)
		return builder_refuse(builder, "port 0 of \"%s\" cannot take a cable",
				      end.node->id);
	if (end.port > count)
		return builder_refuse(builder, "port %u of \"%s\", which has %u port%s", end.port,
				      end.node->id, count, count == 1 ? "" : "s");
	return 0;
}

static int check_vacant(struct builder *builder, struct cable_end end, struct cable_end other)
{
	const struct state_port *port;
	int error = builder_check_end(builder, end);

	if (error)
		return error;
	port = &end.node->ports[end.port];
	if (!port->peer || (port->peer == other.node && port->peer_port == other.port))
		return 0;
	return builder_refuse(builder,
			      "two cables in port %u of \"%s\": to \"%s\"[%u] and to \"%s\"[%u]",
			      end.port, end.node->id, port->peer->id, port->peer_port,
			      other.node->id, other.port);
}

static struct rate complete(struct rate rate, struct rate other)
{
	return (struct rate){ rate.lanes ? rate.lanes : other.lanes,
			      rate.speed ? rate.speed : other.speed };
}

static struct rate agree_on_rate(struct builder *builder, struct rate known, struct rate given)
{
	int order;

	known = complete(known, given);
	given = complete(given, known);
	order = rate_compare(known, given);
	if (order)
		builder_doubt(builder, DOUBT_RATES_DIFFER);
	return order < 0 ? known : given;
}

static void plug(struct cable_end end, struct cable_end other, struct rate rate)
{
	struct state_port *port = &end.node->ports[end.port];

	port->peer = other.node;
	port->peer_port = (uint8_t)other.port;
	port->rate = rate;
}

int builder_connect(struct builder *builder, struct cable_end near, struct cable_end far,
		    struct rate rate)
{
	int error = check_vacant(builder, near, far);

	if (!error)
		error = check_vacant(builder, far, near);
	if (error)
		return error;
	if (near.node == far.node && near.port == far.port)
		return builder_refuse(builder, "port %u of \"%s\" is cabled to itself", near.port,
				      near.node->id);
	rate = agree_on_rate(builder, near.node->ports[near.port].rate, rate);
	plug(near, far, rate);
	plug(far, near, rate);
	near.node->ports[near.port].line = builder->at.line;
	if (!far.node->ports[far.port].line)
		far.node->ports[far.port].line = builder->at.line;
	return 0;
}

void builder_assume_rate(struct cable_end end)
{
	struct state_port *port = &end.node->ports[end.port];

	port->rate_assumed = true;
	port->peer->ports[port->peer_port].rate_assumed = true;
}

static void settle_rates(struct state_node *node)
{
	for (unsigned number = 1; number <= node->port_count; number++) {
		struct state_port *port = &node->ports[number];

		if (!port->peer || (port->rate.lanes && port->rate.speed))
			continue;
		port->rate = complete(port->rate, (struct rate){ 4, MDL_SPEED_SDR });
		port->rate_assumed = true;
	}
}

uint16_t fitting_device_id(const struct state_node *node)
{
	enum mdl_speed speed = MDL_SPEED_SDR;

	for (unsigned number = 1; number <= node->port_count; number++) {
		enum mdl_speed link = node->ports[number].rate.speed;

		/* The stock tools ask only certain devices whether a link is FDR10. */
		if (link == MDL_SPEED_FDR10) {
			speed = link;
			break;
		}
		if (link > speed)
			speed = link;
	}
	return node->type == MDL_NODE_ADAPTER ? device_ids[speed].adapter_id :
						device_ids[speed].switch_id;
}

static bool claim_lids(struct builder *builder, const struct state_port *port,
		       struct lid_set *taken)
{
	bool is_valid = lids_are_valid(port->lid, port->lmc);

	if (is_valid &&
	    (builder->opts.keeps_duplicate_lids || lids_claim(taken, port->lid, port->lmc)))
		return true;
	builder_doubt(builder, is_valid ? DOUBT_DUPLICATE_LID : DOUBT_INVALID_LID);
	return false;
}

static void settle_lids(struct builder *builder, struct state_node *node, struct lid_set *taken)
{
	for (unsigned number = state_first_end_port(node); number <= state_last_end_port(node);
	     number++) {
		struct state_port *port = &node->ports[number];

		if (!port->lid || !claim_lids(builder, port, taken)) {
			port->lid = 0;
			port->lmc = 0;
		}
	}
}

static void settle_nodes(struct builder *builder)
{
	struct lid_set taken_lids = { 0 };

	for (uint32_t i = 0; i < builder->topology->state.node_count; i++) {
		struct state_node *node = builder->topology->state.nodes[i];

		builder->at = node_entry(node)->at;
		settle_rates(node);
		settle_lids(builder, node, &taken_lids);
		if (!node->vendor_id)
			node->vendor_id = VENDOR_MELLANOX;
		if (!node->device_id)
			node->device_id = fitting_device_id(node);
	}
}

static void find_origin(struct builder *builder)
{
	struct topology *topology = builder->topology;
	struct state_node *node = builder_find_node(builder, builder->origin.node_guid);

	if (!node) {
		builder->at = builder->origin.at;
		builder_doubt(builder, DOUBT_UNKNOWN_ORIGIN);
		return;
	}
	topology->state.origin = node;
	for (unsigned number = 1; number <= state_last_end_port(node); number++)
		if (builder->origin.port_guid &&
		    node->ports[number].guid == builder->origin.port_guid)
			topology->state.origin_port = (uint8_t)number;
}

int builder_finish(struct builder *builder)
{
	struct topology *topology = builder->topology;
	int error;

	builder->at = (struct position){ builder->source, 0 };
	if (!topology->state.node_count)
		return builder_refuse(
			builder,
			"no nodes; expected the output of ibnetdiscover or iblinkinfo, a snapshot, "
			"or a cable plan with the columns from, from_port, to and to_port");
	error = guids_settle(builder);
	if (!error && builder->opts.name_map)
		error = name_map_apply(builder, builder->opts.name_map);
	if (error)
		return error;
	if (!builder->as_found)
		settle_nodes(builder);
	if (builder->origin.node_guid)
		find_origin(builder);
	error = index_descriptions(topology);
	if (!error)
		error = hosts_form(topology);
	if (!error)
		builder_report_doubts(builder);
	return error;
}
