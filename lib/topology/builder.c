#include "topology/builder.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "topology/guids.h"
#include "topology/hosts.h"
#include "topology/index.h"

enum { VENDOR_MELLANOX = 0x2c9, LMC_MAX = 7 };

static const char *const assumptions[DOUBT_KINDS] = {
	[DOUBT_SKIPPED_LINE] = "skipped a line that is no part of a record",
	[DOUBT_SKIPPED_WORDS] = "skipped unknown words after a cable",
	[DOUBT_LONG_DESCRIPTION] = "cut a description to 64 bytes",
	[DOUBT_ONE_END] = "connected a cable that only one of its ends lists",
	[DOUBT_UNKNOWN_RATE] = "replaced an unknown rate with the other end's, or with 4xSDR",
	[DOUBT_RATES_DIFFER] = "took the slower rate where the ends of a cable disagree",
	[DOUBT_GUIDS_DIFFER] = "kept a port's own GUID where its peer gives another",
	[DOUBT_INVALID_LID] = "dropped an invalid LID",
	[DOUBT_DUPLICATE_LID] = "dropped a LID that an earlier port has",
	[DOUBT_UNKNOWN_ORIGIN] = "ignored the origin of the discovery, which has no record",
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
	*builder = (struct builder){ .topology = topology_new(), .log = log, .source = source };
	return builder->topology ? 0 : -ENOMEM;
}

int builder_refuse(struct builder *builder, const char *format, ...)
{
	char cause[LOG_LINE_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	if (!builder->line)
		return log_failure(builder->log, -EINVAL, "%s: %s", builder->source, cause);
	return log_failure(builder->log, -EINVAL, "%s:%u: %s", builder->source, builder->line,
			   cause);
}

void builder_doubt(struct builder *builder, enum doubt doubt)
{
	if (!builder->doubts[doubt].count++)
		builder->doubts[doubt].first_line = builder->line;
}

static void report_doubts(const struct builder *builder)
{
	for (enum doubt doubt = 0; doubt < DOUBT_KINDS; doubt++) {
		unsigned count = builder->doubts[doubt].count;
		unsigned line = builder->doubts[doubt].first_line;

		if (count == 1)
			log_line(builder->log, "%s:%u: %s", builder->source, line,
				 assumptions[doubt]);
		else if (count)
			log_line(builder->log, "%s:%u: %s (%u times in all)", builder->source, line,
				 assumptions[doubt], count);
	}
}

static int check_node(struct builder *builder, const struct node_spec *spec)
{
	const struct topology_node *namesake = index_find_id(builder->topology, spec->id);

	if (!spec->id.length)
		return builder_refuse(builder, "a node with an empty id");
	if (namesake)
		return builder_refuse(builder, "\"%s\" is already defined at line %u", namesake->id,
				      node_entry(namesake)->line);
	if (spec->port_count < 1 || spec->port_count > TOPOLOGY_MAX_PORTS)
		return builder_refuse(builder,
				      "\"%.*s\" has too %s ports: %u, where 1 to %d are possible",
				      SPAN_ARGUMENTS(spec->id), spec->port_count ? "many" : "few",
				      spec->port_count, TOPOLOGY_MAX_PORTS);
	if (builder->topology->node_count == BUILDER_MAX_NODES)
		return builder_refuse(builder, "too many nodes; the limit is %d",
				      BUILDER_MAX_NODES);
	return 0;
}

int builder_add_node(struct builder *builder, const struct node_spec *spec,
		     struct topology_node **node)
{
	size_t description_length = spec->description.length;
	struct topology_node *added;
	int error = check_node(builder, spec);

	if (error)
		return error;
	added = index_add_node(builder->topology, spec->id, (uint8_t)spec->port_count);
	if (!added)
		return -ENOMEM;
	if (description_length > TOPOLOGY_DESCRIPTION_MAX) {
		description_length = TOPOLOGY_DESCRIPTION_MAX;
		builder_doubt(builder, DOUBT_LONG_DESCRIPTION);
	}
	memcpy(added->description, spec->description.start, description_length);
	added->type = spec->type;
	added->guid = spec->guid;
	added->system_guid = spec->system_guid;
	added->vendor_id = spec->vendor_id ? spec->vendor_id : VENDOR_MELLANOX;
	added->device_id = spec->device_id;
	added->enhanced_port0 = spec->enhanced_port0;
	node_entry(added)->line = builder->line;
	*node = added;
	return 0;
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
	const struct topology_port *port;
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

static struct rate agree_on_rate(struct builder *builder, struct rate old, struct rate new)
{
	if (!old.lanes)
		return new;
	if (!new.lanes || (old.lanes == new.lanes &&old.speed == new.speed))
		return old;
	builder_doubt(builder, DOUBT_RATES_DIFFER);
	/* QDR and FDR10 have one nominal rate. */
	if (rate_megabits(old) == rate_megabits(new))
		return old.speed < new.speed ? old : new;
	return rate_megabits(old) < rate_megabits(new) ? old : new;
}

static void plug(struct cable_end end, struct cable_end other, struct rate rate)
{
	struct topology_port *port = &end.node->ports[end.port];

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
	return 0;
}

static void settle_rates(struct topology_node *node)
{
	for (unsigned number = 1; number <= node->port_count; number++)
		if (node->ports[number].peer && !node->ports[number].rate.lanes)
			node->ports[number].rate = (struct rate){ 4, MDL_SPEED_SDR };
}

static uint16_t fitting_device_id(const struct topology_node *node)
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

/* @taken has a bit for each unicast LID. */
static bool claim_lids(struct builder *builder, const struct topology_port *port, uint8_t *taken)
{
	unsigned end;

	if (port->lid > UNICAST_LID_MAX || port->lmc > LMC_MAX || port->lid % (1U << port->lmc)) {
		builder_doubt(builder, DOUBT_INVALID_LID);
		return false;
	}
	end = port->lid + (1U << port->lmc);
	for (unsigned lid = port->lid; lid < end; lid++) {
		if (taken[lid / 8] & 1U << lid % 8) {
			builder_doubt(builder, DOUBT_DUPLICATE_LID);
			return false;
		}
	}
	for (unsigned lid = port->lid; lid < end; lid++)
		taken[lid / 8] |= (uint8_t)(1U << lid % 8);
	return true;
}

static void settle_lids(struct builder *builder, struct topology_node *node, uint8_t *taken)
{
	for (unsigned number = topology_first_end_port(node);
	     number <= topology_last_end_port(node); number++) {
		struct topology_port *port = &node->ports[number];

		if (!port->lid || !claim_lids(builder, port, taken)) {
			port->lid = 0;
			port->lmc = 0;
		}
	}
}

static void find_origin(struct builder *builder)
{
	struct topology *topology = builder->topology;
	const struct guid_entry *entry = index_find_guid(topology, builder->origin.node_guid);

	if (!entry || !entry->node) {
		builder->line = builder->origin.line;
		builder_doubt(builder, DOUBT_UNKNOWN_ORIGIN);
		return;
	}
	topology->origin = entry->node;
	for (unsigned number = 1; number <= topology_last_end_port(entry->node); number++)
		if (entry->node->ports[number].guid == builder->origin.port_guid)
			topology->origin_port = (uint8_t)number;
}

int builder_finish(struct builder *builder)
{
	struct topology *topology = builder->topology;
	uint8_t taken_lids[UNICAST_LID_MAX / 8 + 1] = { 0 };
	int error;

	builder->line = 0;
	if (!topology->node_count)
		return builder_refuse(builder, "no nodes; expected the output of ibnetdiscover");
	error = guids_settle(builder);
	if (error)
		return error;
	for (uint32_t i = 0; i < topology->node_count; i++) {
		struct topology_node *node = topology->nodes[i];

		builder->line = node_entry(node)->line;
		settle_rates(node);
		settle_lids(builder, node, taken_lids);
		if (!node->device_id)
			node->device_id = fitting_device_id(node);
	}
	if (builder->origin.node_guid)
		find_origin(builder);
	error = hosts_form(topology);
	if (!error)
		report_doubts(builder);
	return error;
}
