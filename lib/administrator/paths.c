/* Path records, from the forwarding tables. */
#include <stdlib.h>

#include "administrator/sa.h"
#include "fabric/packet.h"

#define PATH(field) MDL_PATH_RECORD_##field

enum { MOST_HOPS = 255 };
/* A query is answered in one callback, during which the whole fabric waits. */
enum { MOST_PATHS_TRIED = 1 << 20 };

static const struct choice mtu_choice = { PATH(MTU_SELECTOR), PATH(MTU), CHOICE_MTU };
static const struct choice rate_choice = { PATH(RATE_SELECTOR), PATH(RATE), CHOICE_RATE };
static const struct choice lifetime_choice = { PATH(LIFETIME_SELECTOR), PATH(LIFETIME),
					       CHOICE_LIFETIME };

/* The ports at one end of the wanted paths. */
struct ends {
	struct known_port only;
	const struct known_port *all;
	struct known_port *filtered; /* to be freed */
	size_t count;
	uint16_t lid; /* if just one of a port's LIDs is wanted */
};

struct limits {
	unsigned mtu, megabits;
};

unsigned port_rate_code(const struct node_port *port)
{
	return rate_code_up_to(rate_megabits(port_rate(port)));
}

static void pass(struct limits *limits, const struct node_port *port)
{
	limits->mtu = (unsigned)least(limits->mtu, port_get(port, MDL_PORT_INFO_MTU_CAP));
	limits->megabits = (unsigned)least(limits->megabits, rate_megabits(port_rate(port)));
}

/* Returns whether the route to @lid arrives. */
static bool follow(struct node_port *from, struct node_port *to, uint16_t lid,
		   struct limits *limits)
{
	struct node_port *at = from;

	*limits = (struct limits){ UINT32_MAX, UINT32_MAX };
	if (from == to)
		pass(limits, from);
	for (unsigned hops = 0; end_port_of(at) != to; hops++) {
		struct hop hop = port_next_hop(at, lid);
		struct node_port *out = &at->node->ports[hop.port];

		if (hop.verdict != HOP_OUT || port_state(out) != MDL_PORT_ACTIVE ||
		    hops == MOST_HOPS || (hops && is_end_port(at)))
			return false;
		at = out->peer;
		pass(limits, out);
		pass(limits, at);
	}
	return true;
}

/* The key as @from has it, of a partition in which it can talk to @to; or 0. */
static uint16_t common_pkey(const struct question *question, const struct node_port *from,
			    const struct node_port *to)
{
	for (unsigned index = 0; index < port_pkey_capacity(from); index++) {
		uint16_t pkey = port_pkey(from, index);

		if (!(pkey & (PKEY_FULL - 1)) || port_match_pkey(to, pkey) < 0)
			continue;
		if (!selects(question, PATH(PKEY)))
			return pkey;
		if (!((pkey ^ wanted(question, PATH(PKEY))) & (PKEY_FULL - 1)))
			return (uint16_t)wanted(question, PATH(PKEY));
	}
	return 0;
}

static bool choose(const struct question *question, uint8_t *record, struct choice choice,
		   unsigned best)
{
	int code = choice_make(question, choice, best);

	mdl_field_set(record, choice.selector, SELECT_EXACTLY);
	mdl_field_set(record, choice.value, (unsigned)code);
	return code >= 0;
}

/* A twin's routes may be free of credit loops only on the SLs that were recorded with them. */
static uint8_t usual_sl(const struct node_port *from, uint64_t lid)
{
	uint8_t sl = 0;

	if (fabric_of(from)->has_recorded_managers)
		port_table_read(from, TABLE_PATH_SLS, lid, &sl, 1);
	return sl < SL_COUNT ? sl : 0;
}

static bool describe(const struct question *question, struct node_port *from, struct node_port *to,
		     uint8_t *record)
{
	uint16_t pkey = common_pkey(question, from, to);
	struct limits limits, back;

	if (!pkey || !follow(from, to, (uint16_t)mdl_field_get(record, PATH(DLID)), &limits))
		return false;
	if (selects(question, PATH(SERVICE_ID)))
		mdl_field_set(record, PATH(SERVICE_ID), wanted(question, PATH(SERVICE_ID)));
	port_gid(from, 0, record + mdl_field_offset(PATH(SGID)) / 8);
	port_gid(to, 0, record + mdl_field_offset(PATH(DGID)) / 8);
	mdl_field_set(record, PATH(PKEY), pkey);
	mdl_field_set(record, PATH(REVERSIBLE),
		      follow(to, from, (uint16_t)mdl_field_get(record, PATH(SLID)), &back));
	mdl_field_set(record, PATH(SL),
		      selects(question, PATH(SL)) ?
			      wanted(question, PATH(SL)) :
			      usual_sl(from, mdl_field_get(record, PATH(DLID))));
	if (selects(question, PATH(REVERSIBLE)) &&
	    wanted(question, PATH(REVERSIBLE)) > mdl_field_get(record, PATH(REVERSIBLE)))
		return false;
	return choose(question, record, mtu_choice, limits.mtu) &&
	       choose(question, record, rate_choice, rate_code_up_to(limits.megabits)) &&
	       choose(question, record, lifetime_choice, from == to ? 0 : SUBNET_LIFETIME);
}

static unsigned lid_count(const struct ends *ends, const struct node_port *port)
{
	return ends->lid ? 1 : 1U << port_get(port, MDL_PORT_INFO_LMC);
}

/* The LIDs that are equally far from their bases come first. Returns as answer_add(). */
static bool add_pair(struct question *question, const struct ends ends[2], struct node_port *from,
		     struct node_port *to)
{
	unsigned sources = lid_count(&ends[0], from), targets = lid_count(&ends[1], to);
	uint64_t left =
		selects(question, PATH(NUM_PATHS)) ? wanted(question, PATH(NUM_PATHS)) : 127;

	if (!question->is_table)
		left = 1;
	for (unsigned n = 0; n < sources * targets && left; n++) {
		uint8_t record[MDL_SIZEOF_PATH_RECORD] = { 0 };
		unsigned source = n % sources, target = (source + n / sources) % targets;

		if (++question->paths_tried > MOST_PATHS_TRIED) {
			question->is_out_of_resources = true;
			return false;
		}
		mdl_field_set(record, PATH(SLID), ends[0].lid ?: port_lid(from) + source);
		mdl_field_set(record, PATH(DLID), ends[1].lid ?: port_lid(to) + target);
		mdl_field_set(record, PATH(PREFERENCE), n / sources);
		if (!describe(question, from, to, record))
			continue;
		if (!answer_add(question, record))
			return false;
		left--;
	}
	return true;
}

static void find_ends(const struct question *question, enum mdl_field gid, enum mdl_field lid,
		      struct ends *ends)
{
	const struct sa *sa = question->sa;

	*ends = (struct ends){ .all = sa->known.by_guid, .count = sa->known.count };
	if (!selects(question, gid) && !selects(question, lid))
		return;
	if (selects(question, lid))
		ends->lid = (uint16_t)wanted(question, lid);
	ends->only.port = selects(question, gid) ?
				  port_by_gid(sa, mdl_field_bytes(question->wanted, gid)) :
				  port_by_lid(sa, ends->lid);
	ends->all = &ends->only;
	ends->count = ends->only.port &&
		      (!selects(question, lid) || port_has_lid(ends->only.port, ends->lid));
}

/* Leaves out the ports that lack the wanted partition. Returns false without memory. */
static bool filter_ends(const struct question *question, struct ends *ends)
{
	size_t count = 0;

	if (!selects(question, PATH(PKEY)) || !ends->count)
		return true;
	ends->filtered = calloc(ends->count, sizeof(*ends->filtered));
	if (!ends->filtered)
		return false;
	for (size_t i = 0; i < ends->count; i++)
		if (port_is_in_partition(ends->all[i].port, wanted(question, PATH(PKEY))))
			ends->filtered[count++] = ends->all[i];
	ends->all = ends->filtered;
	ends->count = count;
	return true;
}

static uint16_t add_pairs(struct question *question, const struct ends ends[2])
{
	/* A Get ends at its second path, but a table tries every pair. */
	if (question->is_table && (uint64_t)ends[0].count * ends[1].count > MOST_PATHS_TRIED)
		return MDL_STATUS_SA_NO_RESOURCES;
	for (size_t from = 0; from < ends[0].count; from++)
		for (size_t to = 0; to < ends[1].count; to++)
			if (!add_pair(question, ends, ends[0].all[from].port, ends[1].all[to].port))
				return 0;
	return 0;
}

static uint16_t add_path_to_group(struct question *question, const struct ends *sources)
{
	static const enum mdl_field copied[][2] = {
		{ PATH(DLID), MDL_MC_MEMBER_RECORD_MLID },
		{ PATH(FLOW_LABEL), MDL_MC_MEMBER_RECORD_FLOW_LABEL },
		{ PATH(HOP_LIMIT), MDL_MC_MEMBER_RECORD_HOP_LIMIT },
		{ PATH(TRAFFIC_CLASS), MDL_MC_MEMBER_RECORD_TRAFFIC_CLASS },
		{ PATH(PKEY), MDL_MC_MEMBER_RECORD_PKEY },
		{ PATH(SL), MDL_MC_MEMBER_RECORD_SL },
	};
	const uint8_t *mgid = mdl_field_bytes(question->wanted, PATH(DGID));
	const struct group *group = groups_find(question->sa, mgid);
	uint8_t record[MDL_SIZEOF_PATH_RECORD] = { 0 };

	if (!group || !sources->count)
		return 0;
	mdl_field_set_bytes(record, PATH(DGID), mgid, GID_SIZE);
	mdl_field_set(record, PATH(NUM_PATHS), 1);
	if (sources->all == &sources->only) {
		if (!groups_find_member(group, sources->only.port))
			return 0;
		port_gid(sources->all->port, 0, record + mdl_field_offset(PATH(SGID)) / 8);
		mdl_field_set(record, PATH(SLID), port_lid(sources->all->port));
	}
	for (size_t i = 0; i < ARRAY_SIZE(copied); i++)
		mdl_field_set(record, copied[i][0], mdl_field_get(group->record, copied[i][1]));
	if (choose(question, record, mtu_choice,
		   (unsigned)mdl_field_get(group->record, MDL_MC_MEMBER_RECORD_MTU)) &&
	    choose(question, record, rate_choice,
		   (unsigned)mdl_field_get(group->record, MDL_MC_MEMBER_RECORD_RATE)) &&
	    choose(question, record, lifetime_choice,
		   (unsigned)mdl_field_get(group->record, MDL_MC_MEMBER_RECORD_LIFETIME)))
		answer_add(question, record);
	return 0;
}

uint16_t paths_list(struct question *question)
{
	uint16_t status = MDL_STATUS_SA_NO_RESOURCES;
	struct ends ends[2];

	if (!choice_is_valid(question, mtu_choice) || !choice_is_valid(question, rate_choice))
		return MDL_STATUS_SA_INVALID;
	find_ends(question, PATH(SGID), PATH(SLID), &ends[0]);
	if (selects(question, PATH(DGID)) && *mdl_field_bytes(question->wanted, PATH(DGID)) == 0xff)
		return add_path_to_group(question, &ends[0]);
	find_ends(question, PATH(DGID), PATH(DLID), &ends[1]);
	if (filter_ends(question, &ends[0]) && filter_ends(question, &ends[1]))
		status = add_pairs(question, ends);
	free(ends[0].filtered);
	free(ends[1].filtered);
	return status;
}
