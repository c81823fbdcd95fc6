/* The Notices that an SMA sends. Offsets here count from the start of the Notice. */
#include <string.h>

#include "node/node.h"

enum { TYPE_URGENT = 1, TYPE_SECURITY = 2, TYPE_INFORMATIONAL = 4, SHOWN_HOPS = 30 };

static void describe_bad_m_key(uint8_t *notice, const struct trap_cause *cause)
{
	const struct mad *smp = cause->mad;
	unsigned hops;

	put_number(notice, 12, 2, cause->slid);
	if (!smp)
		return;
	put_number(notice, 16, 1, smp->method);
	put_number(notice, 18, 2, be16toh(smp->attribute));
	put_number(notice, 20, 4, be32toh(smp->modifier));
	put_number(notice, 24, 8, be64toh(smp->m_key));
	if (smp->mgmt_class != MDL_CLASS_SMP_DIRECTED)
		return;
	hops = smp->hop_count < SHOWN_HOPS ? smp->hop_count : SHOWN_HOPS - 1;
	put_number(notice, 14, 2, be16toh(smp->dr_slid));
	put_number(notice, 33, 1, 0x80U | (hops < smp->hop_count ? 0x40U : 0) | hops);
	memcpy(notice + 34, smp->return_path, hops + 1);
}

static void describe(uint8_t *notice, struct node_port *port, enum trap_number number,
		     const struct trap_cause *cause)
{
	const struct node_port *end = end_port_of(port);

	put_number(notice, number == TRAP_LINK_STATE ? 10 : 12, 2, port_lid(end));
	switch (number) {
	case TRAP_LINK_STATE:
		break;
	case TRAP_LOCAL_CHANGE:
		put_number(notice, 15, 1, cause->description_changed);
		put_number(notice, 16, 4, port_get(end, MDL_PORT_INFO_CAPABILITY_MASK));
		put_number(notice, 20, 2, cause->description_changed);
		put_number(notice, 22, 2, port_get(end, MDL_PORT_INFO_CAPABILITY_MASK2));
		break;
	case TRAP_SYSTEM_GUID:
		put_number(notice, 16, 8, port->node->id.system_guid);
		break;
	case TRAP_BAD_M_KEY:
		describe_bad_m_key(notice, cause);
		break;
	case TRAP_BAD_P_KEY:
	case TRAP_BAD_Q_KEY:
		put_number(notice, 12, 2, cause->slid);
		put_number(notice, 14, 2, cause->dlid);
		put_number(notice, 16, 4, cause->key);
		put_number(notice, 20, 4, (uint32_t)cause->sl << 28 | cause->source_qp);
		put_number(notice, 24, 4, cause->destination_qp);
		break;
	default:
		put_number(notice, 14, 1, port->number);
	}
}

void port_trap(struct node_port *port, enum trap_number number, const struct trap_cause *cause)
{
	struct node_port *end = end_port_of(port);
	const struct trap_cause unknown = { .slid = port_lid(end), .dlid = port_lid(end) };
	uint8_t notice[SMP_DATA_SIZE] = { 0 };
	unsigned type = number < TRAP_LOCAL_CHANGE ? TYPE_URGENT : TYPE_INFORMATIONAL;

	mdl_field_set(notice, MDL_NOTICE_IS_GENERIC, 1);
	mdl_field_set(notice, MDL_NOTICE_TYPE, number >= TRAP_BAD_M_KEY ? TYPE_SECURITY : type);
	mdl_field_set(notice, MDL_NOTICE_PRODUCER_TYPE, port->node->id.type);
	mdl_field_set(notice, MDL_NOTICE_TRAP_NUMBER, number);
	mdl_field_set(notice, MDL_NOTICE_ISSUER_LID, port_lid(end));
	describe(notice, port, number, cause ? cause : &unknown);
	port->node->world->trap(end, notice);
}
