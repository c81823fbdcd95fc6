#include "harness/compose.h"

enum { MAX_FIELDS = 6, USUAL_HOPS = 6 };

struct mad plain_mad(uint8_t mgmt_class, uint8_t method, uint16_t attribute)
{
	const struct mdl_agent_opts opts = { .mgmt_class = mgmt_class };
	struct mad mad;

	memset(&mad, 0, sizeof(mad));
	mad.base_version = MAD_BASE_VERSION;
	mad.mgmt_class = mgmt_class;
	mad.class_version = agent_registration(&opts).class_version;
	mad.method = method;
	mad.attribute = htobe16(attribute);
	if (class_has_oui(mgmt_class))
		mdl_field_set(&mad, MDL_VENDOR_OUI, OUI);
	return mad;
}

uint64_t take_fields(void *data, uint8_t mgmt_class, uint16_t attribute)
{
	const struct mdl_attribute *known = mdl_attribute_find(mgmt_class, attribute);
	uint64_t mask = 0;

	for (unsigned count = take_below(MAX_FIELDS); count && known; count--) {
		enum mdl_field field = known->fields[take_below(known->field_count)].field;

		if (mdl_field_width(field) <= 64)
			mdl_field_set(data, field, take_number());
		else
			take_patches((void *)mdl_field_bytes(data, field),
				     mdl_field_width(field) / 8);
		mask |= mdl_field_mask(field);
	}
	return mask;
}

/* The wire tables lack most attributes of the other classes, but their numbers lie close. */
static uint16_t take_attribute(uint8_t mgmt_class)
{
	if (!class_is_smp(mgmt_class))
		return (uint16_t)(take_number() ^ MDL_ATTR_PORT_COUNTERS);
	return (uint16_t)TAKE_AMONG(
		MDL_ATTR_PORT_INFO, MDL_ATTR_NODE_INFO, MDL_ATTR_NODE_DESCRIPTION,
		MDL_ATTR_SWITCH_INFO, MDL_ATTR_GUID_INFO, MDL_ATTR_PKEY_TABLE, MDL_ATTR_SL_TO_VL,
		MDL_ATTR_VL_ARBITRATION, MDL_ATTR_LINEAR_FORWARDING, MDL_ATTR_MULTICAST_FORWARDING,
		MDL_ATTR_SM_INFO, MDL_ATTR_PORT_INFO_EXTENDED, MDL_ATTR_MLNX_PORT_INFO);
}

static void take_route(struct mad *smp)
{
	uint8_t shape = take_byte();

	smp->hop_count = shape % 8 < USUAL_HOPS ? shape % 8 : take_byte();
	for (unsigned hop = 1; hop <= smp->hop_count && hop <= MDL_HOPS_MAX; hop++)
		smp->initial_path[hop] =
			hop <= USUAL_HOPS ? take_byte() : smp->initial_path[hop - USUAL_HOPS / 2];
	smp->dr_slid = htobe16(shape & 0x40 ? take_number() : MDL_LID_PERMISSIVE);
	smp->dr_dlid = htobe16(shape & 0x80 ? take_number() : MDL_LID_PERMISSIVE);
}

struct mad take_request(uint8_t mgmt_class)
{
	uint8_t method = (uint8_t)TAKE_AMONG(MDL_METHOD_GET, MDL_METHOD_SET, MDL_METHOD_TRAP,
					     MDL_METHOD_TRAP_REPRESS, MDL_METHOD_GET_RESP);
	uint16_t attribute = take_attribute(mgmt_class);
	struct mad mad = plain_mad(mgmt_class, method, attribute);
	uint8_t given = take_byte();

	if (given & 1)
		mad.modifier = htobe32(take_number());
	if (given & 2)
		mad.modifier |= htobe32(take_number() << 16);
	if (given & 4)
		mad.tid = htobe64(take_number());
	/* The CC_Key and the vendor's key lie in the same place. */
	if (given & 8)
		mad.m_key = htobe64(take_number());
	if (mgmt_class == MDL_CLASS_SMP_DIRECTED)
		take_route(&mad);
	if (given & 0x10)
		take_fields((uint8_t *)&mad + class_data_offset(mgmt_class), mgmt_class, attribute);
	if (given & 0x20)
		take_patches(mad.data, SMP_DATA_SIZE / 4);
	if (given & 0x40)
		take_patches(&mad, sizeof(mad));
	return mad;
}

struct mdl_address take_address(const struct mad *mad)
{
	struct mdl_address to = { .qp = !class_is_smp(mad->mgmt_class) };
	uint8_t given = take_byte();

	to.lid = given & 0x80 ? (uint16_t)take_number() : given % 16;
	if (!to.lid)
		to.lid = MDL_LID_PERMISSIVE;
	if (given & 0x10) {
		to.sl = take_byte();
		to.path_bits = take_byte();
		to.pkey_index = (uint16_t)take_number();
	}
	if (given & 0x20) {
		to.has_grh = true;
		to.gid_index = take_byte();
		port_gid(end_port_of(world_take_port()), take_below(2), to.gid);
	}
	if (given & 0x40)
		take_patches(&to, offsetof(struct mdl_address, hop_count));
	return to;
}

struct packet plain_packet(const struct node_port *from, const struct mad *mad,
			   const struct mdl_address *to)
{
	struct packet packet = {
		.mad = *mad,
		.slid = port_lid(from),
		.dlid = to->lid,
		.pkey = port_pkey(from, to->pkey_index),
		.source_qp = !class_is_smp(mad->mgmt_class),
		.destination_qp = to->qp,
		.qkey = QP1_QKEY,
		.sl = to->sl % SL_COUNT,
		.has_grh = to->has_grh,
	};

	port_gid(from, to->gid_index, packet.grh.source);
	memcpy(packet.grh.destination, to->gid, GID_SIZE);
	return packet;
}
