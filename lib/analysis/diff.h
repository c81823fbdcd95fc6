/* How the cabling of a fabric differs from a plan. */
#ifndef ANALYSIS_DIFF_H
#define ANALYSIS_DIFF_H

#include "topology/builder.h"

enum change {
	CHANGE_MISSING_NODE,
	CHANGE_NEW_NODE,
	CHANGE_MISSING,
	CHANGE_NEW,
	CHANGE_MOVED,
	CHANGE_DEGRADED,
	CHANGE_UPGRADED,
	CHANGE_KINDS,
};

enum side { PLANNED, FOUND, SIDES };

/* A node, or a cable by one of its ends: for one that has moved, the end that has stayed. */
struct difference {
	enum change change;
	struct cable_end ends[SIDES]; /* the node is NULL on a side that lacks it */
};

struct diff {
	const struct topology *topologies[SIDES];
	/* For each node, itself on the other side, or NULL. */
	struct state_node **partners[SIDES];
	/* For each planned port, the found one, where that is not its partner's of that number. */
	struct cable_end *port_partners;
	struct difference *differences;
	size_t count, capacity;
	/* For each node without a partner: on the other side it may be behind a silent link. */
	bool *is_hidden[SIDES];
};

/* Returns 0 or -ENOMEM. diff_release() must follow either way. */
int diff_find(struct diff *diff, const struct topology *plan, const struct topology *found);
void diff_release(struct diff *diff);

/* Whether the other side may lack the cable at @end, on @side, only because a node was silent. */
bool diff_is_hidden(const struct diff *diff, enum side side, struct cable_end end);

/*
 * Fills in diff->partners and diff->port_partners. A host that a cable plan names as a whole is the
 * partner of each of its adapters. Returns 0 or -ENOMEM.
 */
int diff_match_nodes(struct diff *diff);
/* The last part of that, for the names that people give. */
int diff_match_names(struct diff *diff);
bool diff_types_agree(const struct state_node *a, const struct state_node *b);
struct cable_end *diff_port_partner(const struct diff *diff, struct cable_end planned);

enum inside { INSIDE_AGGREGATION = 1, INSIDE_DIRECTOR = 2 };

/* The kinds of link inside a box that @topology, if it is a cable plan, lists none of. */
unsigned diff_omitted_insides(const struct topology *topology);
/* Whether the cable at @end is of one of those @kinds; for port 0, whether all its node's are. */
bool diff_is_inside(struct cable_end end, unsigned kinds);

#endif
