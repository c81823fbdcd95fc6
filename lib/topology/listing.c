#include "topology/listing.h"

#include <errno.h>
#include <stdlib.h>

#include "topology/guids.h"
#include "topology/index.h"

enum { MOST_EXPECTED = 1 << 19 };

struct alias {
	struct listed_cable port;
	UT_hash_handle hh;
};

struct wiring {
	const struct listing *listing;
	struct builder *builder;
	/* For each port of each node, the line that speaks for it, or NULL. */
	const struct listed_cable **listed;
};

static int resize(struct listing *listing, size_t capacity)
{
	struct listed_cable *cables = realloc(listing->cables, capacity * sizeof(*cables));

	if (!cables)
		return -ENOMEM;
	listing->cables = cables;
	listing->capacity = capacity;
	prefer_huge_pages(cables, capacity * sizeof(*cables));
	return 0;
}

int listing_expect(struct listing *listing, size_t count)
{
	return resize(listing, least(count + 1, MOST_EXPECTED));
}

int listing_add(struct listing *listing, const struct listed_cable *cable)
{
	if (listing->count == listing->capacity && resize(listing, most(2 * listing->count, 64)))
		return -ENOMEM;
	listing->cables[listing->count++] = *cable;
	return 0;
}

static struct alias *find_alias(const struct listing *listing, struct span name)
{
	struct alias *alias;

	HASH_FIND(hh, listing->aliases, name.start, (unsigned)name.length, alias);
	return alias;
}

int listing_add_alias(struct listing *listing, struct builder *builder,
		      const struct listed_cable *port)
{
	struct alias *alias = find_alias(listing, port->peer_id);

	if (alias)
		return builder_refuse(builder, "\"%.*s\" is already an alias of \"%s\"[%u]",
				      SPAN_ARGUMENTS(port->peer_id), alias->port.node->id,
				      alias->port.port);
	alias = calloc(1, sizeof(*alias));
	if (!alias)
		return -ENOMEM;
	alias->port = *port;
	HASH_ADD_KEYPTR(hh, listing->aliases, port->peer_id.start, (unsigned)port->peer_id.length,
			alias);
	if (alias->hh.tbl)
		return 0;
	free(alias);
	return -ENOMEM;
}

void listing_release(struct listing *listing)
{
	FREE_MAP(listing->aliases);
	free(listing->cables);
}

static const struct listed_cable **line_of(const struct wiring *wiring, struct cable_end end)
{
	return &wiring->listed[node_entry(end.node)->first_port + end.port - 1];
}

/* A port that its own record lists twice is left to the builder, which finds two cables in it. */
static int check_agreement(const struct wiring *wiring, struct cable_end end,
			   struct cable_end other)
{
	const struct state_port *port = &end.node->ports[end.port];

	if (!port->peer || *line_of(wiring, end) ||
	    (port->peer == other.node && port->peer_port == other.port))
		return 0;
	return builder_refuse(wiring->builder,
			      "the ends of a cable disagree: \"%s\"[%u] leads to \"%s\"[%u], "
			      "but that leads to \"%s\"[%u]",
			      port->peer->id, port->peer_port, end.node->id, end.port,
			      other.node->id, other.port);
}

/* What a record says of its peer counts only where the peer says nothing of itself. */
static void describe_peer(struct builder *builder, const struct listed_cable *cable,
			  struct state_port *port)
{
	if (!port->guid)
		port->guid = cable->peer_guid;
	else if (cable->peer_guid && cable->peer_guid != port->guid)
		builder_doubt(builder, DOUBT_GUIDS_DIFFER);
	if (!port->lid)
		port->lid = cable->peer_lid;
}

static int refuse_unknown_peer(struct builder *builder, const struct listed_cable *cable)
{
	/* Nobody mistypes the ids of a dump, and they are all alike. */
	const char *nearest = guid_in_id(cable->peer_id) ?
				      NULL :
				      topology_nearest_id(builder->topology, cable->peer_id);

	if (nearest)
		return builder_refuse(builder,
				      "port %u of \"%s\" leads to \"%.*s\", which has no record; "
				      "did you mean \"%s\"?",
				      cable->port, cable->node->id, SPAN_ARGUMENTS(cable->peer_id),
				      nearest);
	return builder_refuse(builder,
			      "port %u of \"%s\" leads to \"%.*s\", which has no record; "
			      "is the file cut off?",
			      cable->port, cable->node->id, SPAN_ARGUMENTS(cable->peer_id));
}

static int connect_cable(const struct wiring *wiring, const struct listed_cable *cable)
{
	struct builder *builder = wiring->builder;
	struct cable_end near = { cable->node, cable->port };
	struct cable_end far = { index_find_id(builder->topology, cable->peer_id),
				 cable->peer_port };
	const struct alias *alias = far.node ? NULL : find_alias(wiring->listing, cable->peer_id);
	int error;

	if (alias)
		far = (struct cable_end){ alias->port.node, alias->port.port };
	if (!far.node)
		return refuse_unknown_peer(builder, cable);
	error = check_agreement(wiring, near, far);
	if (!error)
		error = builder_connect(builder, near, far, cable->rate);
	if (error)
		return error;
	*line_of(wiring, near) = cable;
	if (alias && !*line_of(wiring, far))
		*line_of(wiring, far) = &alias->port;
	if (far.node->type != MDL_NODE_SWITCH)
		describe_peer(builder, cable, &far.node->ports[far.port]);
	return 0;
}

static void compare_ends(const struct wiring *wiring, const struct listed_cable *cable)
{
	struct state_port *port = &cable->node->ports[cable->port];
	const struct listed_cable *other =
		*line_of(wiring, (struct cable_end){ port->peer, port->peer_port });
	struct masks far = other ? other->masks : cable->masks;

	if (!other)
		builder_doubt(wiring->builder, DOUBT_ONE_END);
	if (port->rate.lanes || port->rate.speed)
		return;
	if (!(cable->masks.given | far.given)) {
		/* By hand, a rate is optional. A dump has lost it, as by wrapped lines. */
		if (guid_in_id(cable->peer_id) &&
		    (!other || state_cable_starts(cable->node, cable->port)))
			builder_doubt(wiring->builder, DOUBT_NO_RATE);
		return;
	}
	if (!masks_negotiate(cable->masks, far, &port->rate))
		builder_doubt(wiring->builder, DOUBT_RATES_DIFFER);
	port->peer->ports[port->peer_port].rate = port->rate;
}

int listing_connect(const struct listing *listing, struct builder *builder)
{
	struct wiring wiring = { .listing = listing, .builder = builder };
	int error = 0;

	if (!listing->count)
		return 0;
	wiring.listed = calloc(builder->topology->index->port_count, sizeof(struct listed_cable *));
	if (!wiring.listed)
		return -ENOMEM;
	for (size_t i = 0; !error && i < listing->count; i++) {
		builder->at = listing->cables[i].at;
		error = connect_cable(&wiring, &listing->cables[i]);
	}
	for (size_t i = 0; !error && i < listing->count; i++) {
		builder->at = listing->cables[i].at;
		compare_ends(&wiring, &listing->cables[i]);
	}
	free(wiring.listed);
	return error;
}
