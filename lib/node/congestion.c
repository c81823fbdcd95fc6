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
	KEY_OFFSET = 24,
	LOG_OFFSET = 32, /* the log alone starts straight after the key */
	DATA_OFFSET = 64,
	DATA_SIZE = MDL_MAD_SIZE - DATA_OFFSET,
	INFO_TABLE_CAP = 2, /* its offset */
	CONTROL_MAP_SIZE = 4,
	SL_ENTRY = 8,
	SETTING_SIZE = CONTROL_MAP_SIZE + SL_COUNT * SL_ENTRY,
	PORT_ELEMENT = 4,
	PORT_VALID = 0x80,
	PORTS_IN_A_BLOCK = DATA_SIZE / PORT_ELEMENT,
	TABLE_HEADER = 4,
	TABLE_BLOCK = 128,
	TABLE_BLOCKS = 2,
	TABLE_ENTRIES = TABLE_BLOCKS * TABLE_BLOCK / 2,
	TICK = 1024, /* of the timestamp, in nanoseconds */
};

struct OVERLAY key_info {
	uint64_t key;
	uint16_t protect, lease, violations, reserved;
};

enum { KEY_PROTECTED = 0x8000 };

struct key_state {
	struct key_info info;
	uint64_t lease_ends; /* 0 unless it is running */
};

/* Where each attribute lies in TABLE_CONGESTION. */
enum {
	KEY_STATE_AT = 0,
	SETTING_AT = KEY_STATE_AT + sizeof(struct key_state),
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

static struct key_state load_key(const struct node_request *request)
{
	struct key_state state;

	port_table_read(end_port_of(request->port), TABLE_CONGESTION, KEY_STATE_AT, &state,
			sizeof(state));
	return state;
}

static bool store_key(const struct node_request *request, const struct key_state *state)
{
	return port_table_write(end_port_of(request->port), TABLE_CONGESTION, KEY_STATE_AT, state,
				sizeof(*state)) >= 0;
}

/* The CC_Key guards every Set, and with the protect bit every Get. Its lease is as the M_Key's. */
bool congestion_check_key(const struct node_request *request)
{
	uint64_t now = *request->port->node->world->now;
	struct key_state state = load_key(request);
	struct key_info *info = &state.info;
	bool matches = !info->key ||
		       !memcmp(&info->key, (uint8_t *)request->mad + KEY_OFFSET, sizeof(info->key));
	bool has_expired = state.lease_ends && now >= state.lease_ends, passes;

	if (has_expired)
		info->protect = 0;
	if (has_expired || matches)
		state.lease_ends = 0;
	passes = matches || (!request_is_set(request) && !info->protect);
	if (!passes && info->lease && !state.lease_ends)
		state.lease_ends = now + be16toh(info->lease) * SECOND;
	if (!passes && info->violations != UINT16_MAX)
		info->violations = htobe16((uint16_t)(be16toh(info->violations) + 1));
	/* A key that is not 0 has its memory already. */
	store_key(request, &state);
	return passes;
}

static uint16_t key_info(struct node_request *request)
{
	const struct key_info *wanted = (struct key_info *)data_of(request);
	struct key_state state = load_key(request);

	if (request_is_set(request)) {
		state.info = (struct key_info){
			.key = wanted->key,
			.protect = wanted->protect & htobe16(KEY_PROTECTED),
			.lease = wanted->lease,
			/* The count can only be cleared. */
			.violations = wanted->violations ? state.info.violations : 0,
		};
		if (!store_key(request, &state))
			return MDL_STATUS_BUSY;
	}
	memcpy(memset(data_of(request), 0, DATA_SIZE), &state.info, sizeof(state.info));
	return 0;
}

/* What each bit of Control_Map selects: a switch's masks and parameters, or an adapter's SL. */
static void merge_setting(uint8_t *to, const uint8_t *from, bool is_switch)
{
	static const uint8_t bounds[] = { CONTROL_MAP_SIZE, 36, 68, 70, 74, 76 };
	size_t parts = is_switch ? ARRAY_SIZE(bounds) - 1 : SL_COUNT;
	unsigned map = (unsigned)from[2] << 8 | from[3];

	if (!is_switch)
		memcpy(to, from, sizeof(uint16_t)); /* Port_Control */
	for (size_t part = 0; part < parts; part++) {
		size_t start = is_switch ? bounds[part] : CONTROL_MAP_SIZE + part * SL_ENTRY;
		size_t end = is_switch ? bounds[part + 1] : start + SL_ENTRY;

		if (!(map >> part & 1))
			continue;
		memcpy(to + start, from + start, end - start);
		to[CONTROL_MAP_SIZE - 1 - part / 8] |= (uint8_t)(1 << part % 8);
	}
}

/* The answer's Control_Map has a bit for each part that was ever set. */
static uint16_t setting(struct node_request *request)
{
	uint8_t current[SETTING_SIZE];

	port_table_read(end_port_of(request->port), TABLE_CONGESTION, SETTING_AT, current,
			sizeof(current));
	if (request_is_set(request))
		merge_setting(current, data_of(request), node_is_switch(request->port->node));
	memcpy(memset(data_of(request), 0, DATA_SIZE), current, sizeof(current));
	return stored(request, SETTING_AT, 0, sizeof(current));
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
	unsigned last_entry = (unsigned)data_of(request)[0] << 8 | data_of(request)[1];

	if (block >= TABLE_BLOCKS || (request_is_set(request) && last_entry >= TABLE_ENTRIES))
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
		data_of(request)[INFO_TABLE_CAP] = node_is_switch(node) ? 0 : TABLE_BLOCKS;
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
		return key_info(request);
	case ATTR_SWITCH_SETTING:
	case ATTR_ADAPTER_SETTING:
		return is_switch == (id == ATTR_SWITCH_SETTING) ? setting(request) :
								  MDL_STATUS_UNSUPPORTED;
	case ATTR_SWITCH_PORT_SETTING:
		return is_switch ? switch_port_setting(request) : MDL_STATUS_UNSUPPORTED;
	case ATTR_TABLE:
		return is_switch ? MDL_STATUS_UNSUPPORTED : control_table(request);
	default:
		return MDL_STATUS_UNSUPPORTED;
	}
}
