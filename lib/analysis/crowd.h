/* Whose paths cross a link, or have moved. */
#ifndef ANALYSIS_CROWD_H
#define ANALYSIS_CROWD_H

#include "analysis/diff.h"
#include "analysis/tracer.h"

enum role { SOURCES, DESTINATIONS, ROLES };

/* Some pairs, and the nodes that take part in any of them. */
struct crowd {
	uint64_t pairs;
	bool *nodes[ROLES]; /* by index */
};

/* Returns false without memory. crowd_release() must follow either way. */
bool crowd_init(struct crowd *crowd, const struct state *state);
void crowd_release(struct crowd *crowd);

static inline void crowd_add(struct crowd *crowd, const struct endpoint *from,
			     const struct endpoint *to)
{
	crowd->pairs++;
	crowd->nodes[SOURCES][from->at.node->index] = true;
	crowd->nodes[DESTINATIONS][to->at.node->index] = true;
}

/* Adds the pairs that leave by @out, which has a cable, and arrive. */
void crowd_add_users(struct crowd *crowd, struct tracer *tracer, struct port_of out);

/* The crowds have the nodes of the FOUND side, but for @lost. */
struct moves {
	uint64_t pairs;	     /* that either side has, but for the unknown ones */
	uint64_t common;     /* those of them that both have */
	uint64_t unknown;    /* on either side, as a table is, or a node was silent */
	struct crowd moved;  /* that arrive on both sides, by different links */
	struct crowd lost;   /* that arrived, and no longer do; with the PLANNED nodes */
	struct crowd gained; /* the reverse */
	/* By index: the nodes with a port that has a LID and is Active on that side alone. */
	bool *alone[SIDES];
};

/* @tracer is of the FOUND side. moves_release() must follow either way. */
bool moves_find(struct moves *moves, struct tracer *tracer, const struct diff *diff);
void moves_release(struct moves *moves);

#endif
