/*
 * Turns what a reader or a generator says into a topology that keeps the promises of topology.h.
 * It refuses what is wrong, fills in what is missing, and reports what it had to assume.
 *
 * Calls return 0, -ENOMEM, or -EINVAL with the place and the cause in log->error.
 */
#ifndef TOPOLOGY_BUILDER_H
#define TOPOLOGY_BUILDER_H

#include "topology/scan.h"
#include "topology/topology.h"

enum { BUILDER_MAX_NODES = 200000, UNICAST_LID_MAX = 0xbfff };

enum doubt {
	DOUBT_SKIPPED_LINE,
	DOUBT_SKIPPED_WORDS,
	DOUBT_LONG_DESCRIPTION,
	DOUBT_ONE_END,
	DOUBT_UNKNOWN_RATE,
	DOUBT_RATES_DIFFER,
	DOUBT_GUIDS_DIFFER,
	DOUBT_INVALID_LID,
	DOUBT_DUPLICATE_LID,
	DOUBT_UNKNOWN_ORIGIN,
	DOUBT_KINDS,
};

struct builder {
	struct topology *topology;
	struct log *log;
	const char *source;
	unsigned line; /* what messages point at; 0 for the source as a whole */
	struct {
		uint64_t node_guid, port_guid; /* 0 if the source does not say */
		unsigned line;
	} origin;
	struct {
		unsigned count, first_line;
	} doubts[DOUBT_KINDS];
};

/* Zero leaves a GUID or an id of the hardware for the builder to choose. */
struct node_spec {
	enum mdl_node_type type;
	struct span id, description;
	uint32_t port_count;
	uint64_t guid, system_guid;
	uint32_t vendor_id;
	uint16_t device_id;
	bool enhanced_port0;
};

struct cable_end {
	struct topology_node *node;
	uint32_t port;
};

/* The caller frees builder->topology, whether or not it gets finished. */
int builder_init(struct builder *builder, const char *source, struct log *log);

/* The caller may then set the GUID, LID and LMC of the node's end ports. */
int builder_add_node(struct builder *builder, const struct node_spec *spec,
		     struct topology_node **node);

/* Refuses a port that cannot take a cable. */
int builder_check_end(struct builder *builder, struct cable_end end);

/* A cable may be given more than once, and its @rate may be unknown. */
int builder_connect(struct builder *builder, struct cable_end near, struct cable_end far,
		    struct rate rate);

int builder_finish(struct builder *builder);

/* Both are about builder->line. A doubt is only counted: builder_finish() reports each kind once.
 */
int builder_refuse(struct builder *builder, const char *format, ...) PRINTF_LIKE(2, 3);
void builder_doubt(struct builder *builder, enum doubt doubt);

#endif
