/* The records that describe the fabric: its nodes, ports and links. */
#include "administrator/sa.h"

/* In the modifier: a PortInfoRecord matches if it has at least the wanted capabilities. */
#define MATCH_SOME_CAPABILITIES (UINT32_C(1) << 31)

/* Any of a port's LIDs selects it. */
static bool has_lid(const struct question *question, enum mdl_field field,
		    const struct node_port *end)
{
	return !selects(question, field) || port_has_lid(end, (uint16_t)wanted(question, field));
}

static uint8_t *at(uint8_t *record, enum mdl_field first)
{
	return record + mdl_field_offset(first) / 8;
}

/* The port by which the SA's packets come in, which the node reports as its local one. */
static struct node_port *way_in(const struct sa *sa, struct node_port *end)
{
	struct node_port *port = end;

	if (node_is_switch(end->node) && end != sa->at)
		port = &end->node->ports[port_next_hop(end, port_lid(sa->at)).port];
	return port;
}

static void describe_node(struct node_port *end, uint8_t *record)
{
	struct mad smp = { .base_version = MAD_BASE_VERSION,
			   .mgmt_class = MDL_CLASS_SMP,
			   .class_version = 1,
			   .method = MDL_METHOD_GET,
			   .attribute = htobe16(MDL_ATTR_NODE_INFO) };

	sma_handle(&(struct node_request){ .port = end, .mad = &smp });
	mdl_field_set(record, MDL_NODE_RECORD_LID, port_lid(end));
	memcpy(at(record, MDL_NODE_RECORD_BASE_VERSION), smp.data, MDL_SIZEOF_NODE_INFO);
	mdl_field_set_bytes(record, MDL_NODE_RECORD_DESCRIPTION, end->node->description,
			    strlen(end->node->description));
}

uint16_t nodes_list(struct question *question)
{
	const struct known_ports *known = &question->sa->known;
	uint64_t mask = question->mask & ~mdl_field_mask(MDL_NODE_RECORD_LID);

	for (size_t i = 0; i < known->count; i++) {
		uint8_t record[MDL_SIZEOF_NODE_RECORD] = { 0 };

		if (!has_lid(question, MDL_NODE_RECORD_LID, known->by_guid[i].port))
			continue;
		describe_node(known->by_guid[i].port, record);
		if (record_matches(question, record, mask) && !answer_add(question, record))
			break;
	}
	return 0;
}

static bool add_port_info(struct question *question, struct node_port *port)
{
	const enum mdl_field capabilities = MDL_PORT_INFO_RECORD_CAPABILITY_MASK;
	uint64_t mask = question->mask & ~mdl_field_mask(MDL_PORT_INFO_RECORD_END_PORT_LID);
	uint8_t record[MDL_SIZEOF_PORT_INFO_RECORD] = { 0 };
	struct node_port *end = end_port_of(port);

	mdl_field_set(record, MDL_PORT_INFO_RECORD_END_PORT_LID, port_lid(end));
	mdl_field_set(record, MDL_PORT_INFO_RECORD_PORT, port->number);
	memcpy(at(record, MDL_PORT_INFO_RECORD_M_KEY), port->info, sizeof(port->info));
	mdl_field_set(record, MDL_PORT_INFO_RECORD_LOCAL_PORT, way_in(question->sa, end)->number);
	if (selects(question, capabilities) &&
	    (be32toh(question->mad->wire->modifier) & MATCH_SOME_CAPABILITIES)) {
		if (wanted(question, capabilities) & ~mdl_field_get(record, capabilities))
			return true;
		mask &= ~mdl_field_mask(capabilities);
	}
	if (!question->is_trusted)
		mdl_field_set(record, MDL_PORT_INFO_RECORD_M_KEY, 0);
	return !record_matches(question, record, mask) || answer_add(question, record);
}

/*
 * Offers each port that a known end port with the LID in @field serves, until @add has had enough.
 */
static void offer_ports(struct question *question, enum mdl_field field,
			bool (*add)(struct question *question, struct node_port *port))
{
	const struct known_ports *known = &question->sa->known;

	for (size_t i = 0; i < known->count; i++) {
		struct node_port *end = known->by_guid[i].port;
		unsigned count = node_is_switch(end->node) ? end->node->id.port_count + 1U : 1;

		for (unsigned n = 0; n < count && has_lid(question, field, end); n++)
			if (!add(question, end + n))
				return;
	}
}

uint16_t port_infos_list(struct question *question)
{
	offer_ports(question, MDL_PORT_INFO_RECORD_END_PORT_LID, add_port_info);
	return 0;
}

static bool add_link(struct question *question, struct node_port *port)
{
	uint64_t ports =
		mdl_field_mask(MDL_LINK_RECORD_FROM_PORT) | mdl_field_mask(MDL_LINK_RECORD_TO_PORT);
	uint8_t record[MDL_SIZEOF_LINK_RECORD] = { 0 };
	struct node_port *far;

	if (!port->number || !port_is_linked(port))
		return true;
	far = end_port_of(port->peer);
	if (port_by_lid(question->sa, port_lid(far)) != far ||
	    !has_lid(question, MDL_LINK_RECORD_TO_LID, far))
		return true;
	mdl_field_set(record, MDL_LINK_RECORD_FROM_LID, port_lid(end_port_of(port)));
	mdl_field_set(record, MDL_LINK_RECORD_FROM_PORT, port->number);
	mdl_field_set(record, MDL_LINK_RECORD_TO_PORT, port->peer->number);
	mdl_field_set(record, MDL_LINK_RECORD_TO_LID, port_lid(far));
	return !record_matches(question, record, question->mask & ports) ||
	       answer_add(question, record);
}

uint16_t links_list(struct question *question)
{
	offer_ports(question, MDL_LINK_RECORD_FROM_LID, add_link);
	return 0;
}
