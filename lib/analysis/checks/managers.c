/* There must be one master subnet manager, and every port must know it. */
#include "analysis/checker.h"

enum { SM_MASTER = 3 };

static bool claims_manager(struct port_of at)
{
	return is_end_port_at(at) && port_at(at)->has_info &&
	       (record_port_info(at.node, at.port, MDL_PORT_INFO_CAPABILITY_MASK) &
		CAPABILITY_IS_SM);
}

static uint64_t sm_info(struct port_of at, enum mdl_field field)
{
	return record_get(at.node, at.port, PART_SM_INFO, field);
}

static bool is_master(struct port_of at)
{
	return sm_info(at, MDL_SM_INFO_STATE) == SM_MASTER;
}

/* Returns how many there are. */
static size_t find_masters(const struct state *state, struct port_of *last)
{
	size_t count = 0;

	for_each_state_port(at, state) {
		if (is_master(at)) {
			*last = at;
			count++;
		}
	}
	return count;
}

/* 0 if the port has been told of none, or is not in use. */
static uint16_t sm_lid_at(struct port_of at)
{
	if (!is_end_port_at(at) || (at.port && port_at(at)->state != MDL_PORT_ACTIVE))
		return 0;
	return (uint16_t)record_port_info(at.node, at.port, MDL_PORT_INFO_SM_LID);
}

static bool has_lid(struct port_of at, uint16_t lid)
{
	return is_end_port_at(at) && lid && !((lid ^ port_at(at)->lid) >> port_at(at)->lmc);
}

static bool add_idle_managers(struct checker *checker)
{
	static const char *const states[] = { "is not active", "is still discovering",
					      "is a standby" };
	bool has_any = false;

	for_each_state_port(at, checker->state) {
		if (!claims_manager(at))
			continue;
		has_any = true;
		if (!record_part(at.node, at.port, PART_SM_INFO))
			add_site(checker, at, "its subnet manager does not answer");
		else if (sm_info(at, MDL_SM_INFO_STATE) < ARRAY_SIZE(states))
			add_site(checker, at, "its subnet manager %s",
				 states[sm_info(at, MDL_SM_INFO_STATE)]);
		else
			add_site(checker, at, "its subnet manager is in no known state");
	}
	return has_any;
}

/* It may be on a node that has not answered. */
static bool add_former_manager(struct checker *checker, uint16_t lid)
{
	for_each_state_port(at, checker->state) {
		if (has_lid(at, lid)) {
			add_site(checker, at, "the last one ran here, at LID %u", lid);
			return true;
		}
	}
	return false;
}

/* Only a master's SA answers. It may be behind a silent switch, or have missed our SMInfo. */
static bool sa_has_answered(const struct state *state)
{
	for_each_state_port(at, state)
		if (record_part(at.node, at.port, PART_GROUPS))
			return true;
	return false;
}

void check_no_sm(struct checker *checker)
{
	const struct state *state = checker->state;
	struct port_of master, own = { state->origin, state->origin_port };

	if (checker->state->is_simulated || !own.node ||
	    !record_part(own.node, own.port, PART_PORT_INFO) || find_masters(state, &master) ||
	    sa_has_answered(state))
		return;
	if (state_is_switch(own.node))
		own.port = 0;
	if (!add_idle_managers(checker) && !add_former_manager(checker, sm_lid_at(own)))
		add_site(checker, own, "seen from here");
	conclude(
		checker, SEVERITY_ERROR,
		"Start or restart a subnet manager, such as OpenSM, and read its log. Without one, no link comes up and no route is repaired.",
		"no subnet manager is master");
}

void check_masters(struct checker *checker)
{
	struct port_of master;
	size_t masters = find_masters(checker->state, &master);

	if (masters > 1) {
		for_each_state_port(at, checker->state)
			if (is_master(at))
				add_site(checker, at, "LID %u, priority %u", port_at(at)->lid,
					 (unsigned)sm_info(at, MDL_SM_INFO_PRIORITY));
		conclude(
			checker, SEVERITY_ERROR,
			"Stop all but one. Managers that do not yield to each other have different SM keys, or no route between them.",
			"%zu subnet managers are master", masters);
	} else if (masters) {
		for_each_state_port(at, checker->state)
			if (sm_lid_at(at) && !has_lid(master, sm_lid_at(at)))
				add_site(checker, at, "points to LID %u", sm_lid_at(at));
		conclude(
			checker, SEVERITY_ERROR,
			"Have the master sweep the fabric (OpenSM does on SIGHUP). If they turn away again, look for a second subnet manager.",
			"%zu %s to another subnet manager than the master at LID %u",
			COUNTED(site_count(checker), "port points", "ports point"),
			port_at(master)->lid);
	}
}
