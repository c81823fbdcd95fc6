/*
 * One step of a directed-route SMP through a node. Both calls move the hop pointer of @smp, so a
 * caller that only wants the verdict passes a copy.
 *
 * A route has up to three parts: by LID to the switch where it starts, directed, and by LID from
 * the switch where it ends. The permissive LID in DrSLID or DrDLID means that a part is absent.
 */
#ifndef WIRE_ROUTE_H
#define WIRE_ROUTE_H

#include "wire/header.h"

enum route_verdict {
	ROUTE_DISCARD,
	ROUTE_HERE,   /* it is for this node's agents */
	ROUTE_PORT,   /* it leaves by step.port */
	ROUTE_BY_LID, /* the forwarding tables take it to step.lid; 0 is the sender's address */
};

struct route_step {
	enum route_verdict verdict;
	uint8_t port;
	uint16_t lid;
};

/* @smp is sent from @port, which is 0 on a switch. */
struct route_step route_depart(struct mad *smp, bool is_switch, uint8_t port);

/* @smp has come in by @port. The caller checks that a switch has the port to leave by. */
struct route_step route_arrive(struct mad *smp, bool is_switch, uint8_t port);

#endif
