/*
 * Cables as files list them: once from each end, and naming a peer that may be defined later.
 * They wait here until every node is known.
 */
#ifndef TOPOLOGY_LISTING_H
#define TOPOLOGY_LISTING_H

#include "topology/builder.h"

struct listed_cable {
	struct topology_node *node;
	struct span peer_id; /* must stay valid until listing_connect() */
	uint64_t peer_guid;  /* of the peer's port; 0 if not given */
	uint32_t peer_port;
	unsigned line;
	uint16_t peer_lid;
	struct rate rate;
	uint8_t port; /* has passed builder_check_end() */
};

/* Starts as all zeros. */
struct listing {
	struct listed_cable *cables;
	size_t count, capacity;
};

/* Returns 0 or -ENOMEM. */
int listing_add(struct listing *listing, const struct listed_cable *cable);
/* Hands every cable to @builder, and fails as that does. */
int listing_connect(const struct listing *listing, struct builder *builder);
void listing_release(struct listing *listing);

#endif
