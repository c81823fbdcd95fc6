/*
 * Decides which node of a fabric is which node of its plan. A plan may have been drawn up before
 * there were GUIDs, an adapter may have been replaced, and a host renamed.
 */
#include <string.h>

#include "analysis/diff.h"
#include "topology/index.h"

typedef struct state_node *finder(const struct diff *diff, const struct state_node *planned);

static struct state_node *by_id(const struct diff *diff, const struct state_node *planned)
{
	return index_find_id(diff->topologies[FOUND], span_of(planned->id));
}

static struct state_node *by_id_and_description(const struct diff *diff,
						const struct state_node *planned)
{
	struct state_node *found = by_id(diff, planned);

	return found && !strcmp(found->description, planned->description) ? found : NULL;
}

static struct state_node *if_real(const struct state_node *planned, struct state_node *found)
{
	return found && !found->guid_assumed && !planned->guid_assumed ? found : NULL;
}

/* `ibnetdiscover -p` gives no other GUID than a port's. */
static struct state_node *by_port_guid(const struct diff *diff, const struct state_node *planned)
{
	/* A cable plan gives at most the node's. */
	if (node_entry(planned)->is_from_cable_plan)
		return NULL;
	for (unsigned number = state_first_end_port(planned);
	     number <= state_last_end_port(planned); number++) {
		const struct guid_entry *entry =
			index_find_guid(diff->topologies[FOUND], planned->ports[number].guid);

		if (!entry || !entry->port_owner || planned->ports[number].guid_assumed ||
		    (number && !planned->ports[number].peer))
			continue;
		if (!node_entry(entry->port_owner)->is_from_cable_plan)
			return if_real(planned, entry->port_owner);
	}
	return NULL;
}

static struct state_node *by_guid(const struct diff *diff, const struct state_node *planned)
{
	const struct guid_entry *entry = index_find_guid(diff->topologies[FOUND], planned->guid);

	return if_real(planned, entry ? entry->node : NULL);
}

static struct state_node *by_description(const struct diff *diff, const struct state_node *planned)
{
	if (!topology_sole_described(diff->topologies[PLANNED], planned->description))
		return NULL;
	return topology_sole_described(diff->topologies[FOUND], planned->description);
}

bool diff_types_agree(const struct state_node *a, const struct state_node *b)
{
	return a->type == b->type || node_entry(a)->is_type_assumed ||
	       node_entry(b)->is_type_assumed;
}

struct cable_end *diff_port_partner(const struct diff *diff, struct cable_end planned)
{
	return &diff->port_partners[node_entry(planned.node)->first_port + planned.port - 1];
}

int diff_match_nodes(struct diff *diff)
{
	static finder *const finders[] = { by_id_and_description, by_port_guid, by_guid,
					   by_description, by_id };
	const struct topology *plan = diff->topologies[PLANNED];

	for (size_t pass = 0; pass < ARRAY_SIZE(finders); pass++) {
		for (uint32_t i = 0; i < plan->state.node_count; i++) {
			struct state_node *planned = plan->state.nodes[i];
			struct state_node *found =
				diff->partners[PLANNED][i] ? NULL : finders[pass](diff, planned);

			if (!found || !diff_types_agree(planned, found) ||
			    diff->partners[FOUND][found->index])
				continue;
			diff->partners[PLANNED][i] = found;
			diff->partners[FOUND][found->index] = planned;
		}
	}
	return diff_match_names(diff);
}
