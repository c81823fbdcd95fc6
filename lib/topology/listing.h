/*
 * Cables as files list them: once from each end, and naming a peer that may be defined later.
 * They wait here until every node is known.
 */
#ifndef TOPOLOGY_LISTING_H
#define TOPOLOGY_LISTING_H

#include "topology/notes.h"

struct listed_cable {
	struct state_node *node;
	struct span peer_id; /* or an alias; must stay valid until listing_connect() */
	uint64_t peer_guid;  /* of the peer's port; 0 if not given */
	struct position at;
	uint32_t peer_port;
	uint16_t peer_lid;
	struct rate rate;
	struct masks masks; /* they count only if neither end gives a rate */
	uint8_t port;	    /* has passed builder_check_end() */
};

/* Starts as all zeros. */
struct listing {
	struct listed_cable *cables;
	size_t count, capacity;
	struct alias *aliases;
};

/* Both return 0 or -ENOMEM. The first makes room in an empty one for about @count cables. */
int listing_expect(struct listing *listing, size_t count);
int listing_add(struct listing *listing, const struct listed_cable *cable);
/* Makes port->peer_id a name by which a cable may refer to @port. Fails as @builder does. */
int listing_add_alias(struct listing *listing, struct builder *builder,
		      const struct listed_cable *port);
/* Hands every cable to @builder, and fails as that does. */
int listing_connect(const struct listing *listing, struct builder *builder);
void listing_release(struct listing *listing);

#endif
