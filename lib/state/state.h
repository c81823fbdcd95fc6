/*
 * What is true of a fabric at one moment, as plain data. A file or a generator describes one, a
 * survey finds one, and a simulated fabric starts from one. Zero means "not known" throughout.
 */
#ifndef STATE_STATE_H
#define STATE_STATE_H

#include "wire/firmware.h"
#include "wire/rate.h"

enum { STATE_MAX_PORTS = 254, DESCRIPTION_MAX = 64 };

enum { AGGREGATION_DEVICE = 0xcf09 }; /* the id of the adapter for SHARP inside a switch */

struct state_port {
	struct state_node *peer; /* NULL without a cable, or if its far end is silent */
	uint64_t guid;		 /* of an end port */
	uint16_t lid;		 /* of an end port */
	uint8_t lmc;
	uint8_t peer_port;
	struct rate rate;  /* in a topology: known, and the same at both ends */
	bool rate_assumed; /* the source gave none */
	bool guid_assumed; /* likewise */
	unsigned line;	   /* of the source, that has its cable or its state; or 0 */

	/* Only a survey, a snapshot, iblinkinfo or a .lst file knows these. */
	bool has_info; /* its PortInfo has come */
	uint8_t state; /* a switch's base port 0 need not have one */
	int silence;   /* why the far end of its link is not known: a result */
};

/* A switch's end port is port 0. All ports of other nodes are end ports, and they have no 0. */
struct state_node {
	uint32_t index; /* in state.nodes */
	enum mdl_node_type type;
	char *id; /* in a topology: as the file names it, and unique */
	char description[DESCRIPTION_MAX + 1];
	uint64_t guid, system_guid;
	uint32_t vendor_id;
	uint16_t device_id;
	bool guid_assumed; /* it is made up, and identifies no hardware */
	bool enhanced_port0;
	uint8_t port_count;
	struct state_port *ports; /* [0] to [port_count] */

	/* Only a survey or a snapshot knows these. */
	struct record *records; /* as @ports, or NULL: see record.h */
	struct firmware firmware;
	bool has_description;
	uint16_t failed_attribute; /* the first that it was asked for in vain, */
	int failure;		   /* and the result */
};

struct state {
	struct state_node **nodes;
	uint32_t node_count;
	struct state_node *origin; /* where it was discovered from, or NULL */
	uint8_t origin_port;	   /* and by which port; 0 if unknown or on a switch */
	bool is_recorded;	   /* it is a snapshot, whose nodes may have records */
	bool is_simulated;	   /* the records, routes too, are the simulator's invention */
	bool is_anonymized;
	int64_t time; /* of the recording, in seconds since 1970 */
};

/* Whether it is not known what port @number leads to: its peer or its own node did not say. */
static inline bool state_is_silent(const struct state_node *node, unsigned number)
{
	const struct state_port *port = &node->ports[number];

	return !port->peer && (port->silence || (node->failure && !port->has_info));
}

static inline size_t state_silent_links(const struct state *state)
{
	size_t count = 0;

	for (uint32_t i = 0; i < state->node_count; i++)
		for (unsigned number = 1; number <= state->nodes[i]->port_count; number++)
			count += state_is_silent(state->nodes[i], number);
	return count;
}

static inline bool state_is_switch(const struct state_node *node)
{
	return node->type == MDL_NODE_SWITCH;
}

/* The port whose LID and agents serve port @number. */
static inline struct state_port *state_end_port(const struct state_node *node, unsigned number)
{
	return &node->ports[state_is_switch(node) ? 0 : number];
}

/* The link of a silent neighbour counts too. */
static inline bool state_is_linked(const struct state_port *port)
{
	return port->peer || port->silence;
}

/* Only one end may have been able to say how fast a link is, or that it is FDR10. */
static inline struct rate state_link_rate(const struct state_port *port)
{
	const struct state_port *far = port->peer ? &port->peer->ports[port->peer_port] : port;

	return far->rate.speed > port->rate.speed ? far->rate : port->rate;
}

static inline unsigned state_first_end_port(const struct state_node *node)
{
	return node->type == MDL_NODE_SWITCH ? 0 : 1;
}

static inline unsigned state_last_end_port(const struct state_node *node)
{
	return node->type == MDL_NODE_SWITCH ? 0 : node->port_count;
}

/* Whether a port has a cable and is the earlier of its two ends: true once for each cable. */
static inline bool state_cable_starts(const struct state_node *node, unsigned number)
{
	const struct state_port *port = &node->ports[number];

	return port->peer &&
	       (port->peer == node ? number < port->peer_port : node->index < port->peer->index);
}

/* Visits each cable once, at port @number of @node. */
/* NOLINTBEGIN(bugprone-macro-parentheses): they are declared here */
#define for_each_cable(state, node, number)                                                     \
	for (uint32_t index_ = 0; index_ < (state)->node_count; index_++)                       \
		for (const struct state_node *node = (state)->nodes[index_]; node; node = NULL) \
			for (unsigned number = 1; number <= node->port_count; number++)         \
				if (state_cable_starts(node, number))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether the source said how fast a port's cable is. */
static inline bool state_rate_is_known(const struct state_port *port)
{
	return !port->rate_assumed && rate_megabits(port->rate);
}

#endif
