/*
 * For files that have a line for each link, and describe a node anew on every line that names it.
 */
#ifndef TOPOLOGY_DUMPS_SIGHTINGS_H
#define TOPOLOGY_DUMPS_SIGHTINGS_H

#include "topology/builder.h"

struct seen_end {
	uint64_t key;	       /* the same for all ends of one node */
	struct node_spec spec; /* its port_count is 0 if the line does not say */
	uint64_t port_guid;
	uint32_t lid, port;
};

struct sighting {
	struct seen_end near, far; /* far.port is 0 if the line names no peer */
	struct rate rate;
	bool is_rate_assumed;
	uint8_t state; /* of the near end; 0 if it is not known */
	unsigned line;
};

/* Starts as all zeros. The caller frees @items. */
struct sightings {
	struct sighting *items;
	size_t count, capacity;
	bool lists_both_ends; /* so a cable that only one end lists is a doubt */
};

#define for_each_sighting(seen, sightings)                  \
	for (struct sighting * (seen) = (sightings)->items; \
	     (seen) && (seen) < (sightings)->items + (sightings)->count; (seen)++)

/* Both fail as @builder does. This one takes the line from builder->at. */
int sightings_add(struct sightings *sightings, struct builder *builder,
		  const struct sighting *seen);
int sightings_build(const struct sightings *sightings, struct builder *builder);

/* The speed of a lane whose Gb/s are written as @text, such as "25" or "25.78125". */
enum mdl_speed speed_of_gigabits(struct span text);

#endif
