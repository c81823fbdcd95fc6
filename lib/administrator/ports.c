/* Which end ports the SA knows of, and what follows when they come and go. */
#include <stdlib.h>

#include "administrator/sa.h"
#include "fabric/packet.h"

struct search {
	struct known_ports found;
	uint64_t visit;
	struct node **switches;
	size_t switch_count;
};

static void reach(struct search *search, struct node_port *port)
{
	struct node_port *end = end_port_of(port);
	struct node *node = port->node;

	if (node_is_switch(node)) {
		if (fabric_node_of(node)->visit == search->visit)
			return;
		fabric_node_of(node)->visit = search->visit;
		search->switches[search->switch_count++] = node;
	}
	if (port_lid(end) && port_state(end) == MDL_PORT_ACTIVE)
		search->found.by_guid[search->found.count++] =
			(struct known_port){ end->guid, end };
}

static void reach_all(struct search *search, struct node_port *from)
{
	reach(search, from);
	if (from->number && port_state(from) == MDL_PORT_ACTIVE)
		reach(search, from->peer);
	for (size_t next = 0; next < search->switch_count; next++)
		for_each_external_port(port, search->switches[next])
			if (port_state(port) == MDL_PORT_ACTIVE && port->peer != from)
				reach(search, port->peer);
}

static int by_guid(const void *a, const void *b)
{
	uint64_t first = ((const struct known_port *)a)->guid;
	uint64_t second = ((const struct known_port *)b)->guid;

	return (first > second) - (first < second);
}

static size_t lid_count_of(const struct node_port *port)
{
	return (size_t)1 << port_get(port, MDL_PORT_INFO_LMC);
}

static bool index_by_lid(struct known_ports *known)
{
	for (size_t i = 0; i < known->count; i++)
		known->lid_count =
			most(known->lid_count, port_lid(known->by_guid[i].port) +
						       lid_count_of(known->by_guid[i].port));
	known->by_lid = calloc(known->lid_count + 1, sizeof(struct node_port *));
	for (size_t i = 0; i < known->count && known->by_lid; i++)
		for (size_t n = 0; n < lid_count_of(known->by_guid[i].port); n++)
			known->by_lid[port_lid(known->by_guid[i].port) + n] =
				known->by_guid[i].port;
	return known->by_lid;
}

static struct node_port *find_guid(const struct known_ports *known, uint64_t guid)
{
	const struct known_port *found =
		known->count ? bsearch(&(struct known_port){ .guid = guid }, known->by_guid,
				       known->count, sizeof(*known->by_guid), by_guid) :
			       NULL;

	return found ? found->port : NULL;
}

/* Tells of each port of @ports that @others lack. */
static void tell_of(struct sa *sa, enum mdl_trap trap, const struct known_ports *ports,
		    const struct known_ports *others)
{
	for (const struct known_port *each = ports->by_guid;
	     each && each < ports->by_guid + ports->count; each++) {
		uint8_t gid[GID_SIZE];

		if (find_guid(others, each->guid))
			continue;
		if (trap == MDL_TRAP_GID_OUT_OF_SERVICE) {
			subscribers_drop_port(sa, each->port);
			groups_drop_port(sa, each->port);
		} else if (!node_is_switch(each->port->node)) {
			/*
			 * If it was cut off further away, nothing else tells it what it has lost.
			 */
			port_changed(each->port, CHANGED_REREGISTER);
		}
		port_gid(each->port, 0, gid);
		sa_report_gid(sa, trap, gid);
	}
}

/* Without memory it keeps what it knew, until the next change. */
void ports_review(struct sa *sa)
{
	struct search search = { .visit = ++sa->fabric->visits };
	struct known_ports former = sa->known;
	size_t end_ports = 1;

	task_cancel(&sa->review);
	for_each_node(node, sa->fabric)
		end_ports += last_end_port(node) + node_is_switch(node);
	search.found.by_guid = calloc(end_ports, sizeof(struct known_port));
	search.switches = calloc(end_ports, sizeof(struct node *));
	if (search.found.by_guid && search.switches)
		reach_all(&search, sa->at);
	if (search.found.by_guid && search.switches && index_by_lid(&search.found)) {
		qsort(search.found.by_guid, search.found.count, sizeof(struct known_port), by_guid);
		sa->known = search.found;
		tell_of(sa, MDL_TRAP_GID_OUT_OF_SERVICE, &former, &sa->known);
		tell_of(sa, MDL_TRAP_GID_IN_SERVICE, &sa->known, &former);
		search.found = former;
		list_for_each(group, &sa->groups, struct group, link)
			if (!list_is_empty(&group->members))
				tree_build(sa, group);
	}
	free(search.found.by_guid);
	free(search.found.by_lid);
	free(search.switches);
}

void ports_release(struct sa *sa)
{
	free(sa->known.by_guid);
	free(sa->known.by_lid);
	sa->known = (struct known_ports){ 0 };
}

struct node_port *port_by_lid(const struct sa *sa, uint64_t lid)
{
	return lid < sa->known.lid_count ? sa->known.by_lid[lid] : NULL;
}

bool port_is_in_partition(const struct node_port *port, uint64_t pkey)
{
	return port_match_pkey(port, (uint16_t)(pkey | PKEY_FULL)) >= 0;
}

struct node_port *port_by_gid(const struct sa *sa, const uint8_t *gid)
{
	uint64_t prefix = mdl_field_get(gid, MDL_FIELD(0, 64));

	if (prefix != DEFAULT_GID_PREFIX && prefix != port_get(sa->at, MDL_PORT_INFO_GID_PREFIX))
		return NULL;
	return find_guid(&sa->known, mdl_field_get(gid, MDL_FIELD(64, 64)));
}
