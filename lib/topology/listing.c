#include "topology/listing.h"

#include <errno.h>
#include <stdlib.h>

#include "topology/index.h"

/* The ports of one node that its own record lists. */
struct port_set {
	uint8_t bits[TOPOLOGY_MAX_PORTS / 8 + 1];
};

int listing_add(struct listing *listing, const struct listed_cable *cable)
{
	if (listing->count == listing->capacity) {
		size_t capacity = listing->capacity ? listing->capacity * 2 : 64;
		struct listed_cable *cables = realloc(listing->cables, capacity * sizeof(*cables));

		if (!cables)
			return -ENOMEM;
		listing->cables = cables;
		listing->capacity = capacity;
	}
	listing->cables[listing->count++] = *cable;
	return 0;
}

void listing_release(struct listing *listing)
{
	free(listing->cables);
}

static bool is_listed(const struct port_set *listed, struct cable_end end)
{
	return listed[end.node->index].bits[end.port / 8] & 1U << end.port % 8;
}

/* A port that its own record lists twice is left to the builder, which finds two cables in it. */
static int check_agreement(struct builder *builder, const struct port_set *listed,
			   struct cable_end end, struct cable_end other)
{
	const struct topology_port *port = &end.node->ports[end.port];

	if (!port->peer || is_listed(listed, end) ||
	    (port->peer == other.node && port->peer_port == other.port))
		return 0;
	return builder_refuse(builder,
			      "the ends of a cable disagree: \"%s\"[%u] leads to \"%s\"[%u], "
			      "but that leads to \"%s\"[%u]",
			      port->peer->id, port->peer_port, end.node->id, end.port,
			      other.node->id, other.port);
}

/* What a record says of its peer counts only where the peer says nothing of itself. */
static void describe_peer(struct builder *builder, const struct listed_cable *cable,
			  struct topology_port *port)
{
	if (!port->guid)
		port->guid = cable->peer_guid;
	else if (cable->peer_guid && cable->peer_guid != port->guid)
		builder_doubt(builder, DOUBT_GUIDS_DIFFER);
	if (!port->lid)
		port->lid = cable->peer_lid;
}

static int connect_cable(struct builder *builder, const struct listed_cable *cable,
			 struct port_set *listed)
{
	struct cable_end near = { cable->node, cable->port };
	struct cable_end far = { index_find_id(builder->topology, cable->peer_id),
				 cable->peer_port };
	int error;

	if (!far.node)
		return builder_refuse(builder,
				      "port %u of \"%s\" leads to \"%.*s\", which has no record; "
				      "is the file cut off?",
				      near.port, near.node->id, SPAN_ARGUMENTS(cable->peer_id));
	error = check_agreement(builder, listed, near, far);
	if (!error)
		error = builder_connect(builder, near, far, cable->rate);
	if (error)
		return error;
	listed[near.node->index].bits[near.port / 8] |= (uint8_t)(1U << near.port % 8);
	if (far.node->type != MDL_NODE_SWITCH)
		describe_peer(builder, cable, &far.node->ports[far.port]);
	return 0;
}

static void doubt_lone_ends(const struct listing *listing, struct builder *builder,
			    const struct port_set *listed)
{
	for (size_t i = 0; i < listing->count; i++) {
		const struct listed_cable *cable = &listing->cables[i];
		struct cable_end far = { cable->node->ports[cable->port].peer, cable->peer_port };

		builder->line = cable->line;
		if (!is_listed(listed, far))
			builder_doubt(builder, DOUBT_ONE_END);
	}
}

int listing_connect(const struct listing *listing, struct builder *builder)
{
	struct port_set *listed;
	int error = 0;

	if (!listing->count)
		return 0;
	listed = calloc(builder->topology->node_count, sizeof(*listed));
	if (!listed)
		return -ENOMEM;
	for (size_t i = 0; !error && i < listing->count; i++) {
		builder->line = listing->cables[i].line;
		error = connect_cable(builder, &listing->cables[i], listed);
	}
	if (!error)
		doubt_lone_ends(listing, builder, listed);
	free(listed);
	return error;
}
