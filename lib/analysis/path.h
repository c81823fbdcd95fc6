/* One packet's way through the recorded tables, and the directed routes that need none. */
#ifndef ANALYSIS_PATH_H
#define ANALYSIS_PATH_H

#include "state/record.h"

enum fate {
	FATE_ARRIVES,
	FATE_NO_ROUTE,
	FATE_LINK_DOWN, /* or not Active */
	FATE_WRONG_PORT,
	FATE_CIRCLES,
	FATE_UNKNOWN, /* a switch on the way has not given its table, or is silent */
};

/* What the last switch does, as "has no route". */
const char *fate_text(enum fate fate);
const char *fate_key(enum fate fate);

struct port_of {
	const struct state_node *node;
	unsigned port;
};

/* As strcmp(), by the order of the nodes. */
static inline int port_order(struct port_of a, struct port_of b)
{
	if (a.node != b.node)
		return a.node->index < b.node->index ? -1 : 1;
	return (a.port > b.port) - (a.port < b.port);
}

/* A topology that is only cabling and routes says nothing of states. */
static inline bool port_is_active(const struct state_port *port)
{
	return state_is_linked(port) && (!port->has_info || port->state == MDL_PORT_ACTIVE);
}

static inline struct port_of far_end_of(struct port_of near)
{
	const struct state_port *port = &near.node->ports[near.port];

	return (struct port_of){ port->peer, port->peer_port };
}

/* An adapter's first port that has a cable, or else its last. */
static inline struct port_of cabled_port_of(const struct state_node *node)
{
	struct port_of at = { node, 1 };

	while (at.port < node->port_count && !node->ports[at.port].peer)
		at.port++;
	return at;
}

static inline uint16_t lid_of(struct port_of at)
{
	return state_end_port(at.node, at.port)->lid;
}

/* With no routes if the switch's are not known. */
struct hop_view view_of(const struct state_node *node, unsigned port);
/* Whether data can leave by a port: FATE_ARRIVES, FATE_LINK_DOWN or FATE_UNKNOWN. */
enum fate fate_of_link(struct port_of out);

enum { PATH_MOST_HOPS = 256 };

struct packet_path {
	enum fate fate;
	unsigned count;
	struct port_of exits[PATH_MOST_HOPS]; /* of the cables that it crosses */
	struct port_of end; /* the last node, and the port that it is to leave by, or 0 */
};

/* @lid is one of @to's. */
void path_follow(struct packet_path *path, struct port_of from, struct port_of to, uint16_t lid);

/* For each switch, the port that is nearest to the origin. NULL without memory. */
uint8_t *directed_routes_find(const struct state *state);

/*
 * As "0,1,17": to the agent at a port, or with @beyond to its neighbour's. Empty if there is none.
 */
enum { DIRECTED_ROUTE_MAX = 4 * (MDL_HOPS_MAX + 1) };
char *directed_route_name(const struct state *state, const uint8_t *uplinks, struct port_of to,
			  bool beyond, char text[DIRECTED_ROUTE_MAX]);

#endif
