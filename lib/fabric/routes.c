/*
 * Minimal routes. All switches search breadth first at once, over sets of goals kept as bits: in
 * each round a switch learns of those that its neighbours knew of in the round before. The goals
 * are the last switches on the way to one batch of LIDs, which keeps the memory linear.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "fabric/manager.h"

enum { WORD_BITS = 64, BATCH_LIDS = 2048, MOST_WORDS = BATCH_LIDS / WORD_BITS };
enum { NO_GOAL = BATCH_LIDS };

struct link_out {
	uint32_t to; /* a switch's rank */
	uint8_t port;
};

struct seeker {
	struct node *node;
	struct link_out *links, *links_end;
	uint16_t goal; /* its number as one of this batch's, or NO_GOAL */
	bool knows_any;
};

/* The last switch on the way to a LID, and its port. */
struct last_hop {
	struct seeker *at;
	uint8_t port;
};

struct router {
	struct mdl_fabric *fabric;
	size_t count; /* of switches */
	struct seeker *switches;
	struct link_out *links;
	struct last_hop *last_hops; /* by LID */

	/* For the batch. The arrays have a row for each switch. */
	size_t goals, words;
	uint64_t *known, *next;
	uint8_t *exits; /* a port for each goal */
};

static bool leads_to_switch(const struct node_port *port)
{
	return port_is_linked(port) && node_is_switch(port->peer->node);
}

static bool learn(const struct router *router, size_t rank)
{
	struct seeker *seeker = &router->switches[rank];
	uint64_t *ours = router->next + rank * router->words;
	uint8_t *exits = router->exits + rank * router->goals;
	bool learned = false;

	for (const struct link_out *link = seeker->links; link < seeker->links_end; link++) {
		const uint64_t *theirs = router->known + link->to * router->words;

		if (!router->switches[link->to].knows_any)
			continue;
		for (size_t word = 0; word < router->words; word++) {
			uint64_t fresh = theirs[word] & ~ours[word];

			learned |= fresh != 0;
			ours[word] |= fresh;
			for (; fresh; fresh &= fresh - 1)
				exits[word * WORD_BITS + (size_t)__builtin_ctzll(fresh)] =
					link->port;
		}
	}
	seeker->knows_any |= learned;
	return learned;
}

static void choose_goals(struct router *router, unsigned first, unsigned end)
{
	router->goals = 0;
	for (size_t rank = 0; rank < router->count; rank++)
		router->switches[rank].goal = NO_GOAL;
	for (unsigned lid = first; lid < end; lid++)
		if (router->last_hops[lid].at && router->last_hops[lid].at->goal == NO_GOAL)
			router->last_hops[lid].at->goal = (uint16_t)router->goals++;
	router->words = (router->goals + WORD_BITS - 1) / WORD_BITS;
}

static void search(struct router *router)
{
	size_t size = router->count * router->words * sizeof(uint64_t);
	bool learned = true;

	memset(router->next, 0, size);
	for (size_t rank = 0; rank < router->count; rank++) {
		struct seeker *seeker = &router->switches[rank];

		seeker->knows_any = seeker->goal != NO_GOAL;
		if (seeker->knows_any)
			router->next[rank * router->words + seeker->goal / WORD_BITS] =
				UINT64_C(1) << seeker->goal % WORD_BITS;
	}
	while (learned) {
		memcpy(router->known, router->next, size);
		learned = false;
		for (size_t rank = 0; rank < router->count; rank++)
			learned |= learn(router, rank);
	}
}

/* @goals has the goal for each LID of the batch. */
static bool write_routes(const struct router *router, size_t rank, const uint16_t *goals,
			 unsigned first, unsigned end)
{
	const struct seeker *seeker = &router->switches[rank];
	const uint64_t *known = router->known + rank * router->words;
	uint8_t exits[NO_GOAL + 1], ports[BATCH_LIDS];

	for (size_t goal = 0; goal < router->goals; goal++)
		exits[goal] = known[goal / WORD_BITS] >> goal % WORD_BITS & 1 ?
				      router->exits[rank * router->goals + goal] :
				      NO_ROUTE;
	exits[NO_GOAL] = NO_ROUTE;
	for (unsigned i = 0; i < end - first; i++)
		ports[i] = exits[goals[i]];
	for (unsigned lid = first; seeker->goal != NO_GOAL && lid < end; lid++)
		if (router->last_hops[lid].at == seeker)
			ports[lid - first] = router->last_hops[lid].port;
	for (unsigned lid = first; lid < end; lid += BLOCK_LIDS)
		if (port_table_write(seeker->node->ports, TABLE_FORWARDING, lid,
				     ports + (lid - first), least(end - lid, BLOCK_LIDS)) < 0)
			return false;
	return true;
}

static bool route_batch(struct router *router, unsigned first, unsigned end)
{
	uint16_t goals[BATCH_LIDS];

	choose_goals(router, first, end);
	search(router);
	for (unsigned lid = first; lid < end; lid++)
		goals[lid - first] =
			router->last_hops[lid].at ? router->last_hops[lid].at->goal : NO_GOAL;
	for (size_t rank = 0; rank < router->count; rank++)
		if (router->switches[rank].knows_any &&
		    !write_routes(router, rank, goals, first, end))
			return false;
	return true;
}

static void note_last_hops(struct router *router, struct seeker *seeker)
{
	for (unsigned number = 0; number <= seeker->node->id.port_count; number++) {
		const struct node_port *port = &seeker->node->ports[number];
		const struct node_port *end = number ? port->peer : port;

		if (number && !(port_is_linked(port) && is_end_port(end)))
			continue;
		for (unsigned i = 0; i < 1U << port_get(end, MDL_PORT_INFO_LMC); i++)
			router->last_hops[port_lid(end) + i] =
				(struct last_hop){ seeker, port->number };
	}
}

/* Each switch starts at another of its ports, so that parallel paths are all used. */
static struct link_out *list_links(const struct router *router, size_t rank, const uint32_t *ranks,
				   struct link_out *at)
{
	struct seeker *seeker = &router->switches[rank];
	const struct node_port *ports[STATE_MAX_PORTS];
	size_t count = 0;

	for_each_external_port(port, seeker->node)
		if (leads_to_switch(port))
			ports[count++] = port;
	seeker->links = at;
	for (size_t i = 0; i < count; i++) {
		const struct node_port *port = ports[(i + rank) % count];

		*at++ = (struct link_out){ ranks[fabric_index(router->fabric, port->peer->node)],
					   port->number };
	}
	return seeker->links_end = at;
}

static bool list_switches(struct router *router, uint16_t top)
{
	uint32_t *ranks = calloc(router->fabric->topology->state.node_count, sizeof(*ranks));
	struct link_out *link = router->links;

	if (!ranks)
		return false;
	for_each_node(node, router->fabric) {
		if (!node_is_switch(node) || node->off)
			continue;
		forwarding_clear(&node->forwarding, &node->world->route_blocks);
		mdl_field_set(node->switch_info, MDL_SWITCH_INFO_LINEAR_FDB_TOP, top);
		ranks[fabric_index(router->fabric, node)] = (uint32_t)router->count;
		router->switches[router->count++].node = node;
	}
	for (size_t rank = 0; rank < router->count; rank++) {
		link = list_links(router, rank, ranks, link);
		note_last_hops(router, &router->switches[rank]);
	}
	router->last_hops[0].at = NULL;
	free(ranks);
	return true;
}

int fabric_route(struct mdl_fabric *fabric, uint16_t top)
{
	struct router router = { .fabric = fabric };
	size_t count = 0, ports = 0;
	bool is_done;

	for_each_node(node, fabric) {
		count += node_is_switch(node);
		ports += node_is_switch(node) ? node->id.port_count : 0;
	}
	if (!ports)
		return 0;
	router.switches = calloc(count, sizeof(*router.switches));
	router.links = calloc(ports, sizeof(*router.links));
	router.last_hops = calloc((size_t)top + 1, sizeof(*router.last_hops));
	router.known = calloc(count, MOST_WORDS * sizeof(uint64_t));
	router.next = calloc(count, MOST_WORDS * sizeof(uint64_t));
	router.exits = calloc(count, least(count, BATCH_LIDS));
	is_done = router.switches && router.links && router.last_hops && router.known &&
		  router.next && router.exits && list_switches(&router, top);
	for (unsigned first = 0; is_done && first <= top; first += BATCH_LIDS)
		is_done =
			route_batch(&router, first, (unsigned)least(first + BATCH_LIDS, top + 1U));
	free(router.switches);
	free(router.links);
	free(router.last_hops);
	free(router.known);
	free(router.next);
	free(router.exits);
	return is_done ? 0 : -ENOMEM;
}
