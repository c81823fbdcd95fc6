/* What the administrator remembers, and its rules for changing that. */
#include "sim.h"

#define MEMBER(field) mdl_field_mask(MDL_MC_MEMBER_RECORD_##field)
#define SERVICE(field) mdl_field_mask(MDL_SERVICE_RECORD_##field)
#define MEMBER_KEY (MEMBER(MGID) | MEMBER(PORT_GID))
#define SERVICE_KEY (SERVICE(ID) | SERVICE(GID) | SERVICE(PKEY))
#define TO_CREATE \
	(MEMBER(QKEY) | MEMBER(PKEY) | MEMBER(SL) | MEMBER(FLOW_LABEL) | MEMBER(TRAFFIC_CLASS))

enum { GROUP_BYTE = 15, INFORM_INFO_SIZE = 36 };

static void remove_record(struct sa_record *record)
{
	*record = sa.records[--sa.record_count];
}

static void expire_leases(void)
{
	for (size_t i = sa.record_count; i--;)
		if (sa.records[i].expires <= sim_now())
			remove_record(&sa.records[i]);
}

static struct sa_record *add(uint16_t attribute, uint16_t owner_lid)
{
	assert_true(sa.record_count < SA_RECORDS_MAX);
	sa.records[sa.record_count] = (struct sa_record){ attribute, owner_lid, FOREVER, { 0 } };
	return &sa.records[sa.record_count++];
}

uint8_t *sa_add(uint16_t attribute, uint16_t owner_lid)
{
	return add(attribute, owner_lid)->bytes;
}

size_t sa_count(uint16_t attribute)
{
	size_t count = 0;

	expire_leases();
	for (size_t i = 0; i < sa.record_count; i++)
		count += sa.records[i].attribute == attribute;
	return count;
}

static bool agree_in(enum mdl_field field, const uint8_t *a, const uint8_t *b)
{
	if (mdl_field_width(field) <= 64)
		return mdl_field_get(a, field) == mdl_field_get(b, field);
	return !memcmp(mdl_field_bytes(a, field), mdl_field_bytes(b, field),
		       mdl_field_width(field) / 8);
}

static bool fits(const struct sa_record *record, uint64_t mask, const uint8_t *wanted)
{
	const struct mdl_attribute *layout = mdl_attribute_find(MDL_CLASS_SA, record->attribute);

	for (unsigned i = 0; i < layout->field_count; i++) {
		enum mdl_field field = layout->fields[i].field;

		if ((mask & mdl_field_mask(field)) && !agree_in(field, record->bytes, wanted))
			return false;
	}
	return true;
}

struct sa_record *sa_find(uint16_t attribute, uint64_t mask, const uint8_t *wanted,
			  struct sa_record *after)
{
	if (!after)
		expire_leases();
	for (struct sa_record *record = after ? after + 1 : sa.records;
	     record < sa.records + sa.record_count; record++)
		if (record->attribute == attribute && fits(record, mask, wanted))
			return record;
	return NULL;
}

void sa_mgid(unsigned group, uint8_t mgid[16])
{
	static const uint8_t first[16] = { 0xff, 0x12, 0x40, 0x1b, 0xff, 0xff };

	memcpy(mgid, first, sizeof(first));
	mgid[GROUP_BYTE] = (uint8_t)group;
}

static unsigned join_state(const uint8_t *member)
{
	return (unsigned)mdl_field_get(member, MDL_MC_MEMBER_RECORD_JOIN_STATE);
}

unsigned sa_join_state(uint16_t lid, unsigned group)
{
	for (const struct sa_record *record = sa.records; record < sa.records + sa.record_count;
	     record++)
		if (record->attribute == MDL_ATTR_MC_MEMBER_RECORD && record->owner_lid == lid &&
		    record->bytes[GROUP_BYTE] == group)
			return join_state(record->bytes);
	return 0;
}

static uint16_t join(uint64_t mask, uint8_t *wanted, uint16_t from)
{
	struct sa_record *member = sa_find(MDL_ATTR_MC_MEMBER_RECORD, MEMBER_KEY, wanted, NULL);
	unsigned state = join_state(wanted), group = wanted[GROUP_BYTE];

	if (~mask & (MEMBER_KEY | MEMBER(JOIN_STATE)))
		return MDL_STATUS_SA_INSUFFICIENT_COMPONENTS;
	if (!state)
		return MDL_STATUS_SA_INVALID;
	if (group >= SA_STANDING_GROUPS && (~mask & TO_CREATE) &&
	    !sa_find(MDL_ATTR_MC_MEMBER_RECORD, MEMBER(MGID), wanted, NULL))
		return MDL_STATUS_SA_INSUFFICIENT_COMPONENTS;
	if (member)
		state |= join_state(member->bytes);
	else
		member = add(MDL_ATTR_MC_MEMBER_RECORD, from);
	mdl_field_set(wanted, MDL_MC_MEMBER_RECORD_JOIN_STATE, state);
	mdl_field_set(wanted, MDL_MC_MEMBER_RECORD_MLID, SA_FIRST_MLID + group);
	memcpy(member->bytes, wanted, SA_RECORD_SIZE);
	return 0;
}

static uint16_t leave(uint64_t mask, const uint8_t *wanted)
{
	struct sa_record *member = sa_find(MDL_ATTR_MC_MEMBER_RECORD, MEMBER_KEY, wanted, NULL);
	unsigned left;

	if (~mask & (MEMBER_KEY | MEMBER(JOIN_STATE)))
		return MDL_STATUS_SA_INSUFFICIENT_COMPONENTS;
	/* OpenSM refuses a leave that names none of the port's states, or any that it lacks. */
	if (!member || !join_state(wanted) || (join_state(wanted) & ~join_state(member->bytes)))
		return MDL_STATUS_SA_INVALID;
	left = join_state(member->bytes) & ~join_state(wanted);
	mdl_field_set(member->bytes, MDL_MC_MEMBER_RECORD_JOIN_STATE, left);
	if (!left)
		remove_record(member);
	return 0;
}

static uint16_t register_service(uint64_t mask, const uint8_t *wanted, uint16_t from)
{
	struct sa_record *service = sa_find(MDL_ATTR_SERVICE_RECORD, SERVICE_KEY, wanted, NULL);
	uint64_t lease = mdl_field_get(wanted, MDL_SERVICE_RECORD_LEASE);

	if (~mask & SERVICE_KEY)
		return MDL_STATUS_SA_INSUFFICIENT_COMPONENTS;
	if (!service)
		service = add(MDL_ATTR_SERVICE_RECORD, from);
	memcpy(service->bytes, wanted, SA_RECORD_SIZE);
	service->expires = (mask & SERVICE(LEASE)) && lease != UINT32_MAX ?
				   sim_now() + lease * SECOND :
				   FOREVER;
	return 0;
}

static uint16_t subscribe(const uint8_t *wanted, uint16_t from)
{
	struct sa_record *found = NULL;
	uint8_t info[INFORM_INFO_SIZE];

	memcpy(info, wanted, sizeof(info));
	mdl_field_set(info, MDL_INFORM_INFO_SUBSCRIBE, 1);
	for (struct sa_record *record = sa.records; record < sa.records + sa.record_count; record++)
		if (record->attribute == MDL_ATTR_INFORM_INFO && record->owner_lid == from &&
		    !memcmp(record->bytes, info, sizeof(info)))
			found = record;
	if (mdl_field_get(wanted, MDL_INFORM_INFO_SUBSCRIBE)) {
		if (!found)
			memcpy(sa_add(MDL_ATTR_INFORM_INFO, from), info, sizeof(info));
		return 0;
	}
	if (!found)
		return MDL_STATUS_SA_INVALID;
	remove_record(found);
	return 0;
}

uint16_t sa_set(uint16_t attribute, uint64_t mask, uint8_t *wanted, uint16_t from)
{
	sa.sets++;
	if (attribute == MDL_ATTR_MC_MEMBER_RECORD)
		return join(mask, wanted, from);
	if (attribute == MDL_ATTR_SERVICE_RECORD)
		return register_service(mask, wanted, from);
	return attribute == MDL_ATTR_INFORM_INFO ? subscribe(wanted, from) : MDL_STATUS_UNSUPPORTED;
}

uint16_t sa_delete(uint16_t attribute, uint64_t mask, uint8_t *wanted)
{
	struct sa_record *service;

	sa.deletes++;
	if (attribute == MDL_ATTR_MC_MEMBER_RECORD)
		return leave(mask, wanted);
	if (attribute != MDL_ATTR_SERVICE_RECORD)
		return MDL_STATUS_UNSUPPORTED;
	service = sa_find(attribute, mask, wanted, NULL);
	if (!service)
		return MDL_STATUS_SA_NO_RECORDS;
	remove_record(service);
	return 0;
}
