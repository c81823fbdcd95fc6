/* Gives a node what a snapshot has of it, as far as that agrees with its cables. */
#include "node/restore.h"

#include <string.h>

#include "base/util.h"

enum { BYTES_IN_A_WORD = 4 };

static const struct {
	enum part part;
	enum table_kind table;
	size_t offset;
} tables[] = {
	{ PART_ROUTES, TABLE_FORWARDING, 0 },
	{ PART_MULTICAST, TABLE_MULTICAST, 0 },
	{ PART_EXTENDED_INFO, TABLE_EXTENDED_INFO, 0 },
	{ PART_PKEYS, TABLE_PKEYS, 0 },
	{ PART_SL_TO_VL, TABLE_SL_TO_VL, 0 },
	{ PART_PATH_SLS, TABLE_PATH_SLS, 0 },
	{ PART_LOW_ARBITRATION, TABLE_VL_ARBITRATION, 0 },
	{ PART_HIGH_ARBITRATION, TABLE_VL_ARBITRATION, 2 * (size_t)SMP_DATA_SIZE },
};

/* A block at a time, so that what holds its defaults takes no memory. */
static bool restore_table(struct node_port *port, enum table_kind kind, size_t offset,
			  const uint8_t *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += SMP_DATA_SIZE)
		if (port_table_write(port, kind, offset + at, bytes + at,
				     least(size - at, SMP_DATA_SIZE)) < 0)
			return false;
	return true;
}

static bool restore_tables(struct node_port *port, const struct state_node *planned)
{
	const struct blob *guids = record_part(planned, port->number, PART_GUIDS);
	const struct blob *manager = record_part(planned, port->number, PART_SM_INFO);

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		const struct blob *blob = record_part(planned, port->number, tables[i].part);

		if (blob && (tables[i].part >= NODE_PARTS || !port->number) &&
		    !restore_table(port, tables[i].table, tables[i].offset, blob->bytes,
				   blob->size))
			return false;
	}
	/* The first is the port's own. */
	if (guids && guids->size > sizeof(uint64_t) &&
	    !restore_table(port, TABLE_GUIDS, sizeof(uint64_t), guids->bytes + sizeof(uint64_t),
			   guids->size - sizeof(uint64_t)))
		return false;
	return !manager || (port_table_reserve(port, TABLE_SM_INFO, manager->size) &&
			    restore_table(port, TABLE_SM_INFO, 0, manager->bytes, manager->size));
}

/*
 * A table that a node refused is no failure, and is just absent. Only a snapshot of a live fabric
 * has GUID tables, and it has asked every port for all the others unless the node fell silent.
 */
static void refuse_absent_tables(struct node_port *port, const struct state_node *planned)
{
	unsigned number = port->number;

	if (planned->failure || !record_part(planned, number, PART_PORT_INFO) ||
	    !record_part(planned, end_port_of(port)->number, PART_GUIDS))
		return;
	if (!record_part(planned, number, PART_PKEYS))
		port->refused_tables |= 1 << TABLE_PKEYS;
	if (number && !record_part(planned, number, PART_SL_TO_VL))
		port->refused_tables |= 1 << TABLE_SL_TO_VL;
	if (!record_part(planned, number, PART_LOW_ARBITRATION) &&
	    !record_part(planned, number, PART_HIGH_ARBITRATION))
		port->refused_tables |= 1 << TABLE_VL_ARBITRATION;
}

static bool restore_details(struct node_port *port, const struct blob *details, unsigned first)
{
	enum { SELECTS = 2 };

	for (size_t i = SELECTS; i < blob_word_count(details); i++)
		if (!counter_write(port, first + (unsigned)i - SELECTS, blob_word(details, i)))
			return false;
	return true;
}

static bool restore_counters(struct node_port *port, const struct state_node *planned)
{
	const struct readings *readings = record_readings(planned, port->number);

	for (unsigned i = 0; readings && i < PORT_COUNTER_COUNT; i++) {
		unsigned unit =
			port_counters[i].info.kind == MDL_COUNTS_BYTES ? BYTES_IN_A_WORD : 1;

		if (readings->values[i] && !counter_write(port, i, readings->values[i] / unit))
			return false;
	}
	return restore_details(port, record_part(planned, port->number, PART_RCV_DETAILS),
			       COUNTER_LOCAL_PHYSICAL) &&
	       restore_details(port, record_part(planned, port->number, PART_DISCARD_DETAILS),
			       COUNTER_INACTIVE);
}

/* The two ends of a link were read at different times, and a file can say anything. */
static void agree_with_cable(struct node_port *port, bool is_linked)
{
	uint64_t physical = port_get(port, MDL_PORT_INFO_PHYSICAL_STATE);

	if (!port->number && !port_state(port) && !port->node->id.enhanced_port0)
		port->node->device_type = DEVICE_STATELESS;
	if (is_linked && (port_state(port) < MDL_PORT_INIT || port_state(port) > MDL_PORT_ACTIVE))
		port_set(port, MDL_PORT_INFO_STATE, port->number ? MDL_PORT_INIT : MDL_PORT_ACTIVE);
	if (!is_linked)
		port_set(port, MDL_PORT_INFO_STATE, MDL_PORT_DOWN);
	if (is_linked)
		port_set(port, MDL_PORT_INFO_PHYSICAL_STATE, MDL_PHYSICAL_LINK_UP);
	else if (!physical || physical == MDL_PHYSICAL_LINK_UP || physical > LAST_PHYSICAL_STATE)
		port_set(port, MDL_PORT_INFO_PHYSICAL_STATE, MDL_PHYSICAL_POLLING);
	if (!port_get(port, MDL_PORT_INFO_DOWN_DEFAULT_STATE) ||
	    port_get(port, MDL_PORT_INFO_DOWN_DEFAULT_STATE) > MDL_PHYSICAL_POLLING)
		port_set(port, MDL_PORT_INFO_DOWN_DEFAULT_STATE, MDL_PHYSICAL_POLLING);
	if (port_get(port, MDL_PORT_INFO_MTU_CAP) - 1 > MTU_4096 - 1)
		port_set(port, MDL_PORT_INFO_MTU_CAP, MTU_4096);
	if (port_get(port, MDL_PORT_INFO_NEIGHBOR_MTU) - 1 > MTU_4096 - 1)
		port_set(port, MDL_PORT_INFO_NEIGHBOR_MTU, MTU_4096);
	if (!port_rate(port).lanes)
		port_set(port, MDL_PORT_INFO_WIDTH_ACTIVE, link_widths[0].bit);
}

static void restore_info(struct node_port *port, const struct state_node *planned)
{
	const struct blob *info = record_part(planned, port->number, PART_PORT_INFO);
	const struct blob *mlnx = record_part(planned, port->number, PART_MLNX_INFO);
	bool is_linked = port_state(port) != MDL_PORT_DOWN;

	if (info) {
		memcpy(port->info, info->bytes, MDL_SIZEOF_PORT_INFO);
		agree_with_cable(port, is_linked);
	}
	if (is_end_port(port) && port_lid(port) > MDL_LID_UNICAST_MAX)
		port_set(port, MDL_PORT_INFO_LID, 0);
	if (is_end_port(port) && port_get(port, MDL_PORT_INFO_SM_LID) > MDL_LID_UNICAST_MAX)
		port_set(port, MDL_PORT_INFO_SM_LID, 0);
	if (is_end_port(port) && !port_get(port, MDL_PORT_INFO_GUID_CAP))
		port_set(port, MDL_PORT_INFO_GUID_CAP, 1);
	if (!mlnx)
		return;
	port->fdr10_supported = mdl_field_get(mlnx->bytes, MDL_MLNX_PORT_INFO_SPEED_SUPPORTED) & 1;
	port->fdr10_enabled = mdl_field_get(mlnx->bytes, MDL_MLNX_PORT_INFO_SPEED_ENABLED) & 1;
	port->fdr10_active = mdl_field_get(mlnx->bytes, MDL_MLNX_PORT_INFO_SPEED_ACTIVE) & 1;
	port->state_change_enable =
		(uint8_t)mdl_field_get(mlnx->bytes, MDL_MLNX_PORT_INFO_STATE_CHANGE_ENABLE);
}

static void restore_capacities(struct node *node, const struct state_node *planned)
{
	const struct blob *node_info = record_part(planned, 0, PART_NODE_INFO);
	const struct blob *switch_info = record_part(planned, 0, PART_SWITCH_INFO);
	const struct blob *routes = record_part(planned, 0, PART_ROUTES);
	const struct blob *pma = record_part(planned, 0, PART_PMA_CLASS);

	if (node_info) {
		node->revision = (uint32_t)mdl_field_get(node_info->bytes, MDL_NODE_INFO_REVISION);
		node->pkey_capacity = (uint16_t)least(
			most(mdl_field_get(node_info->bytes, MDL_NODE_INFO_PARTITION_CAP), 1),
			MOST_PKEYS);
	}
	if (switch_info && node_is_switch(node))
		memcpy(node->switch_info, switch_info->bytes, sizeof(node->switch_info));
	else if (routes && node_is_switch(node))
		mdl_field_set(node->switch_info, MDL_SWITCH_INFO_LINEAR_FDB_TOP,
			      least(routes->size, LINEAR_FDB_CAP) - 1);
	if (pma) {
		node->pma_capabilities =
			(uint16_t)mdl_field_get(pma->bytes, MDL_CLASS_PORT_INFO_CAPABILITY_MASK);
		node->pma_capabilities2 =
			(uint32_t)mdl_field_get(pma->bytes, MDL_CLASS_PORT_INFO_CAPABILITY_MASK2);
	}
}

bool node_restore(struct node *node, const struct state_node *planned)
{
	restore_capacities(node, planned);
	for (unsigned number = first_end_port(node); number <= node->id.port_count; number++) {
		restore_info(&node->ports[number], planned);
		refuse_absent_tables(&node->ports[number], planned);
		if (!restore_tables(&node->ports[number], planned) ||
		    !restore_counters(&node->ports[number], planned))
			return false;
	}
	return true;
}
