#include <errno.h>
#include <stdlib.h>

#include "fabric/fabric.h"

struct search {
	uint64_t visit;
	struct node **switches; /* found, in order */
	size_t count;
};

static void note(struct search *search, struct node *node)
{
	if (!node_is_switch(node) || fabric_node_of(node)->visit == search->visit)
		return;
	fabric_node_of(node)->visit = search->visit;
	search->switches[search->count++] = node;
}

static bool answers(const struct node_port *port)
{
	return port_is_linked(port) && !fabric_node_of(port->node)->muted;
}

int fabric_reach(struct node_port *from, bool (*visit)(struct node_port *port, void *arg),
		 void *arg)
{
	struct mdl_fabric *fabric = fabric_of(from);
	struct search search = { .visit = ++fabric->visits };
	bool going = true;

	if (!answers(from))
		return true;
	search.switches = calloc(fabric->topology->node_count, sizeof(struct node *));
	if (!search.switches)
		return -ENOMEM;
	note(&search, from->node);
	if (from->peer && answers(from->peer)) {
		note(&search, from->peer->node);
		going = search.count || (visit(from, arg) && visit(from->peer, arg));
	}
	for (size_t next = 0; next < search.count && going; next++) {
		going = visit(search.switches[next]->ports, arg);
		for_each_external_port(port, search.switches[next]) {
			if (!going || !port_is_linked(port) || !answers(port->peer))
				continue;
			note(&search, port->peer->node);
			going = visit(port, arg) &&
				(!is_end_port(port->peer) || visit(port->peer, arg));
		}
	}
	free(search.switches);
	return going;
}
