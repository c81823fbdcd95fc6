/* The way that the forwarding tables would take a packet, without sending one. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "control/command.h"

struct end {
	struct node_port *port;
	uint16_t lid;
};

/* A small number is a LID, as it is to ibtracert and to ibsim. */
static struct end read_end_port(struct command *command)
{
	const char *word = *command->next;
	struct place place;
	char *rest = NULL;
	unsigned long lid =
		word && isdigit((unsigned char)*word) ? strtoul(word, &rest, base_of(word)) : 0;

	if (lid && !*rest && lid <= MDL_LID_UNICAST_MAX && read_word(command, "LID")) {
		for_each_node(node, command->fabric)
			for_each_end_port(port, node)
				if (port_has_lid(port, (uint16_t)lid))
					return (struct end){ port, (uint16_t)lid };
		fail(command, -ENOENT, "no port has LID %lu", lid);
	}
	place = read_place(command);
	if (!place.node)
		return (struct end){ 0 };
	return (struct end){ end_port_at(place), port_lid(end_port_at(place)) };
}

/* Returns the port to leave the node of @in by, or NULL. */
static struct node_port *next_hop(struct command *command, struct node_port *in, uint16_t lid,
				  uint64_t visit)
{
	struct node *node = in->node;
	unsigned out = node_is_switch(node) ? node_route(node, lid) : in->number;
	char name[PORT_NAME_MAX];

	if (fabric_node_of(node)->visit == visit)
		fail(command, -ELOOP, "the route to LID %u loops back to \"%s\"", lid,
		     node_name(node));
	else if (!out || out > node->id.port_count)
		fail(command, -ENETUNREACH, "\"%s\" has no route to LID %u", node_name(node), lid);
	else if (!port_is_linked(&node->ports[out]))
		fail(command, -ENETUNREACH, "the route to LID %u leaves by %s, which has no link",
		     lid, port_name(&node->ports[out], name));
	fabric_node_of(node)->visit = visit;
	return command->error ? NULL : &node->ports[out];
}

void route_show(struct command *command)
{
	struct end from = read_end_port(command), to = read_end_port(command);
	uint64_t visit = ++command->fabric->visits;
	char name[PORT_NAME_MAX], peer[PORT_NAME_MAX];

	if (!read_end(command) || !from.port || !to.port)
		return;
	if (!to.lid)
		fail(command, -ENETUNREACH, "%s has no LID", port_name(to.port, name));
	for (struct node_port *at = from.port; !command->error && end_port_of(at) != to.port;) {
		struct node_port *out = next_hop(command, at, to.lid, visit);
		char rate[RATE_NAME_MAX];

		if (!out)
			return;
		at = out->peer;
		print(command, "%s -> %s %s%s\n", port_name(out, name), port_name(at, peer),
		      rate_name(port_rate(out), rate),
		      port_state(out) == MDL_PORT_ACTIVE ? "" : ", not Active");
		if (is_end_port(at) && at != to.port)
			fail(command, -ENETUNREACH, "the route to LID %u ends at %s", to.lid, peer);
	}
}
