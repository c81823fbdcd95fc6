/* Forwarding tables as files have them, kept until the cabling is known. */
#ifndef TOPOLOGY_DUMPS_ROUTE_DUMP_H
#define TOPOLOGY_DUMPS_ROUTE_DUMP_H

#include "topology/builder.h"

struct dumped_group {
	uint16_t mlid;
	uint8_t ports[(STATE_MAX_PORTS + 2) / 8]; /* a bit for each */
};

/* One table of one switch. */
struct dumped_table {
	struct dumped_table *next;
	struct position at;
	uint64_t guid;
	char description[DESCRIPTION_MAX + 1]; /* empty if the file has none */
	bool is_multicast;
	size_t count, capacity;
	uint8_t *ports;	   /* for each LID, or NO_ROUTE */
	size_t first, end; /* the LIDs that have no route if it lists none, by its heading */
	struct dumped_group *groups;
	struct state_node *node; /* for route_dump_apply() */
};

/* The port that a route says it leads to. */
struct lid_owner {
	uint64_t guid;
	struct position at;
	char description[DESCRIPTION_MAX + 1];
};

/* Starts as all zeros. The names of its files must outlive it. */
struct route_dump {
	struct dumped_table *first, *last;
	struct lid_owner *owners; /* by LID; NULL until a route names one */
	size_t bytes;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares @each */
#define for_each_table(each, dump) \
	for (struct dumped_table *each = (dump)->first; each; each = each->next)
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * Adds the output of ibroute or dump_fts, or an opensm-lfts.dump, .fdbs or .mcfdbs. Fails as
 * @builder does, which serves for the messages only.
 */
int route_dump_read(struct route_dump *dump, struct builder *builder, struct span text);

/*
 * Gives the switches of @topology their tables, and its ports the LIDs, LMCs and GUIDs that they
 * lack. What does not fit goes to @log. Returns 0, -ENOMEM, or -EINVAL with log->error.
 */
int route_dump_apply(struct route_dump *dump, struct topology *topology, struct log *log);
void route_dump_release(struct route_dump *dump);

#endif
