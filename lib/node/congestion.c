/* The congestion control agent. It keeps its settings; no packet here is ever congested. */
#include <string.h>

#include "base/util.h"
#include "node/node.h"

enum {
	ATTR_INFO = 0x11,
	ATTR_KEY_INFO,
	ATTR_LOG,
	ATTR_SWITCH_SETTING,
	ATTR_SWITCH_PORT_SETTING,
	ATTR_ADAPTER_SETTING,
	ATTR_TABLE,
	ATTR_TIMESTAMP,
};

enum {
	LOG_OFFSET = 32, /* the log alone starts straight after the key */
	DATA_OFFSET = 64,
	DATA_SIZE = MDL_MAD_SIZE - DATA_OFFSET,
	KEY_INFO_SIZE = 16,
	SETTING_SIZE = 132,
	PORT_ELEMENT = 4,
	PORT_VALID = 0x80,
	PORTS_IN_A_BLOCK = DATA_SIZE / PORT_ELEMENT,
	TABLE_HEADER = 4,
	TABLE_BLOCK = 128,
	TABLE_BLOCKS = 2,
	TICK = 1024, /* of the timestamp, in nanoseconds */
};

/* Where each attribute lies in TABLE_CONGESTION. */
enum {
	KEY_INFO_AT = 0,
	SETTING_AT = KEY_INFO_AT + KEY_INFO_SIZE,
	BLOCKS_AT = SETTING_AT + SETTING_SIZE,
};

static uint8_t *data_of(const struct node_request *request)
{
	return (uint8_t *)request->mad + DATA_OFFSET;
}

static uint16_t stored(struct node_request *request, size_t at, size_t from, size_t size)
{
	return port_table_access(end_port_of(request->port), TABLE_CONGESTION, at,
				 data_of(request) + from, size, request_is_set(request), NULL);
}

static uint16_t whole(struct node_request *request, size_t at, size_t size)
{
	memset(data_of(request) + size, 0, DATA_SIZE - size);
	return stored(request, at, 0, size);
}

static uint16_t switch_port_setting(struct node_request *request)
{
	size_t first = (size_t)be32toh(request->mad->modifier) * PORTS_IN_A_BLOCK;
	size_t last = request->port->node->id.port_count;
	uint16_t status = 0;

	if (first > last)
		return MDL_STATUS_INVALID_VALUE;
	for (size_t i = 0; i < PORTS_IN_A_BLOCK; i++) {
		uint8_t *element = data_of(request) + i * PORT_ELEMENT;

		if (first + i > last)
			memset(element, 0, PORT_ELEMENT);
		else
			status |= port_table_access(
				request->port->node->ports, TABLE_CONGESTION,
				BLOCKS_AT + (first + i) * PORT_ELEMENT, element, PORT_ELEMENT,
				request_is_set(request) && (*element & PORT_VALID), NULL);
	}
	return status;
}

static uint16_t control_table(struct node_request *request)
{
	size_t block = be32toh(request->mad->modifier);

	if (block >= TABLE_BLOCKS)
		return MDL_STATUS_INVALID_VALUE;
	/* The header holds the index of the last entry, whichever block comes with it. */
	return stored(request, BLOCKS_AT, 0, TABLE_HEADER) |
	       stored(request, BLOCKS_AT + TABLE_HEADER + block * TABLE_BLOCK, TABLE_HEADER,
		      TABLE_BLOCK);
}

static uint16_t read_only(struct node_request *request, uint16_t id)
{
	const struct node *node = request->port->node;
	uint32_t timestamp = htobe32((uint32_t)(*node->world->now / TICK));
	uint8_t *log = (uint8_t *)request->mad + LOG_OFFSET;

	if (request_is_set(request))
		return MDL_STATUS_UNSUPPORTED;
	memset(log, 0, MDL_MAD_SIZE - LOG_OFFSET);
	if (id == ATTR_INFO) {
		data_of(request)[3] = node_is_switch(node) ? 0 : TABLE_BLOCKS;
	} else if (id == ATTR_TIMESTAMP) {
		memcpy(data_of(request), &timestamp, sizeof(timestamp));
	} else {
		log[0] = node_is_switch(node) ? 1 : 2;
		memcpy(log + (node_is_switch(node) ? 4 : 8), &timestamp, sizeof(timestamp));
	}
	return 0;
}

uint16_t congestion_handle(struct node_request *request)
{
	uint16_t id = be16toh(request->mad->attribute);
	bool is_switch = node_is_switch(request->port->node);

	switch (id) {
	case MDL_ATTR_CLASS_PORT_INFO:
		return class_port_info(request, 0, 0);
	case ATTR_INFO:
	case ATTR_LOG:
	case ATTR_TIMESTAMP:
		return read_only(request, id);
	case ATTR_KEY_INFO:
		return whole(request, KEY_INFO_AT, KEY_INFO_SIZE);
	case ATTR_SWITCH_SETTING:
	case ATTR_ADAPTER_SETTING:
		return is_switch == (id == ATTR_SWITCH_SETTING) ?
			       whole(request, SETTING_AT, SETTING_SIZE) :
			       MDL_STATUS_UNSUPPORTED;
	case ATTR_SWITCH_PORT_SETTING:
		return is_switch ? switch_port_setting(request) : MDL_STATUS_UNSUPPORTED;
	case ATTR_TABLE:
		return is_switch ? MDL_STATUS_UNSUPPORTED : control_table(request);
	default:
		return MDL_STATUS_UNSUPPORTED;
	}
}
