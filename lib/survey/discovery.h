/*
 * A parallel walk of the fabric by directed routes, which needs no subnet manager. Each of the
 * calls that begin something adds jobs, and leaves it to its caller to start the pacer.
 */
#ifndef SURVEY_DISCOVERY_H
#define SURVEY_DISCOVERY_H

#include "survey/graph.h"
#include "survey/pacer.h"

struct discovery {
	struct graph graph;
	struct pacer pacer;
	int own_failure;
	bool keeps_records; /* of the attributes that it reads */
	bool has_news; /* a recheck or a confirmation has found that the graph is out of date */
};

int discovery_open(struct discovery *discovery, const struct pacer_opts *opts);

/* Replaces the graph. */
void discovery_begin(struct discovery *discovery);
/* What was too many hops away may not be by the shortest way. Returns whether any is asked anew. */
bool discovery_ask_the_distant_again(struct discovery *discovery);
/* After the last reply: returns 0, -ENOMEM, -ENOLINK, or why our own node is not known. */
int discovery_conclude(struct discovery *discovery);

/*
 * Asks for what was missing (neighbours, LIDs, descriptions), and whether the links are still up.
 */
void discovery_recheck(struct discovery *discovery);

/*
 * A PMA's reply does not say who sent it. So this asks each end port, by its directed route,
 * whether it still has its LID, and sets its doubt.
 */
void discovery_confirm_lids(struct discovery *discovery);

#endif
