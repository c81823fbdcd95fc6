/* The performance management agent. */
#include <string.h>

#include "base/util.h"
#include "node/node.h"

enum {
	CAPABILITY_ALL_PORTS = 1 << 8,
	CAPABILITY_EXTENDED_WIDTH = 1 << 9,
	CAPABILITY_XMIT_WAIT = 1 << 12,
	CAPABILITY_QP1_DROPS = 1 << 15,
	CAPABILITY2_EXTENDED_ERRORS = 1 << 1,
	ALL_PORTS = 255,
	DATA_SIZE = MDL_MAD_SIZE - offsetof(struct mad, data),
};

enum {
	ATTR_SAMPLES_CONTROL = 0x10,
	ATTR_EXTENDED_SPEEDS_COUNTERS = 0x1f,
	ATTR_VL_CONGESTION = 0x30,
	ATTR_VL_XMIT_TIME_CONGESTION = 0x35,
};

/* One counter as an attribute shows it. */
struct view {
	enum mdl_field field;
	enum counter counter;
	unsigned select; /* the bit that resets it: CounterSelect, then CounterSelect2 from 16 on */
};

#define VIEW(attribute, name, select)                            \
	{                                                        \
		MDL_##attribute##_##name, COUNTER_##name, select \
	}
#define ERROR_VIEWS(attribute, first)                                                         \
	VIEW(attribute, SYMBOL_ERRORS, first), VIEW(attribute, LINK_RECOVERIES, (first) + 1), \
		VIEW(attribute, LINK_DOWNED, (first) + 2),                                    \
		VIEW(attribute, RCV_ERRORS, (first) + 3),                                     \
		VIEW(attribute, RCV_REMOTE_ERRORS, (first) + 4),                              \
		VIEW(attribute, RCV_RELAY_ERRORS, (first) + 5),                               \
		VIEW(attribute, XMIT_DISCARDS, (first) + 6),                                  \
		VIEW(attribute, XMIT_CONSTRAINT_ERRORS, (first) + 7),                         \
		VIEW(attribute, RCV_CONSTRAINT_ERRORS, (first) + 8),                          \
		VIEW(attribute, INTEGRITY_ERRORS, (first) + 9),                               \
		VIEW(attribute, OVERRUN_ERRORS, (first) + 10),                                \
		VIEW(attribute, VL15_DROPPED, (first) + 11)
#define DATA_VIEWS(attribute, first)                                               \
	VIEW(attribute, XMIT_DATA, first), VIEW(attribute, RCV_DATA, (first) + 1), \
		VIEW(attribute, XMIT_PACKETS, (first) + 2),                        \
		VIEW(attribute, RCV_PACKETS, (first) + 3)

static const struct view port_counters[] = {
	ERROR_VIEWS(PORT_COUNTERS, 0),
	DATA_VIEWS(PORT_COUNTERS, 12),
	VIEW(PORT_COUNTERS, XMIT_WAIT, 16),
	VIEW(PORT_COUNTERS, QP1_DROPPED, 17),
};

/* As on hardware, an adapter has only the first of these, and so no 64-bit error counters. */
enum { EXTENDED_TRAFFIC_VIEWS = 8 };
static const struct view extended_counters[] = {
	DATA_VIEWS(PORT_COUNTERS_EXT, 0),
	VIEW(PORT_COUNTERS_EXT, UNICAST_XMIT_PACKETS, 4),
	VIEW(PORT_COUNTERS_EXT, UNICAST_RCV_PACKETS, 5),
	VIEW(PORT_COUNTERS_EXT, MULTICAST_XMIT_PACKETS, 6),
	VIEW(PORT_COUNTERS_EXT, MULTICAST_RCV_PACKETS, 7),
	ERROR_VIEWS(PORT_COUNTERS_EXT, 16),
	VIEW(PORT_COUNTERS_EXT, XMIT_WAIT, 28),
	VIEW(PORT_COUNTERS_EXT, QP1_DROPPED, 29),
};

static const struct view rcv_error_details[] = {
	VIEW(RCV_ERROR_DETAILS, LOCAL_PHYSICAL, 0), VIEW(RCV_ERROR_DETAILS, MALFORMED, 1),
	VIEW(RCV_ERROR_DETAILS, BUFFER_OVERRUN, 2), VIEW(RCV_ERROR_DETAILS, DLID_MAPPING, 3),
	VIEW(RCV_ERROR_DETAILS, VL_MAPPING, 4),	    VIEW(RCV_ERROR_DETAILS, LOOPING, 5),
};

static const struct view xmit_discard_details[] = {
	VIEW(XMIT_DISCARD_DETAILS, INACTIVE, 0),
	VIEW(XMIT_DISCARD_DETAILS, NEIGHBOR_MTU, 1),
	VIEW(XMIT_DISCARD_DETAILS, LIFETIME, 2),
	VIEW(XMIT_DISCARD_DETAILS, HOQ_LIFETIME, 3),
};

static uint64_t add_up_to(uint64_t sum, uint64_t value, unsigned bits)
{
	uint64_t limit = bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;

	return value > limit - sum ? limit : sum + value;
}

/* @select2 is 0 for an attribute that has no second mask. */
static uint16_t show(struct node_request *request, const struct view *views, size_t count,
		     enum mdl_field select2)
{
	struct node *node = request->port->node;
	uint8_t *data = (uint8_t *)request->mad + offsetof(struct mad, data);
	uint64_t selected = mdl_field_get(data, MDL_PORT_COUNTERS_PORT_SELECT);
	uint64_t mask = mdl_field_get(data, MDL_PORT_COUNTERS_COUNTER_SELECT);
	uint64_t mask2 = select2 ? mdl_field_get(data, select2) : 0;
	uint64_t resets = request_is_set(request) ? mask | mask2 << 16 : 0;
	uint64_t first = selected, last = selected;

	if (selected == ALL_PORTS && node_is_switch(node)) {
		first = 1;
		last = node->id.port_count;
	} else if (!selected && !node_is_switch(node)) {
		first = last = request->port->number;
	} else if (selected > node->id.port_count) {
		return MDL_STATUS_INVALID_VALUE;
	}
	memset(data + 4, 0, DATA_SIZE - 4);
	if (select2)
		mdl_field_set(data, select2, mask2);
	for (size_t i = 0; i < count; i++) {
		const struct view *view = &views[i];
		uint64_t sum = 0;

		for (uint64_t number = first; number <= last; number++) {
			struct node_port *port = &node->ports[number];

			if ((resets >> view->select & 1) && !counter_write(port, view->counter, 0))
				return MDL_STATUS_BUSY;
			sum = add_up_to(sum, counter_read(port, view->counter),
					mdl_field_width(view->field));
		}
		if (sum)
			mdl_field_set(data, view->field, sum);
	}
	return 0;
}

static uint16_t show_array(struct node_request *request, const struct counter_array *array)
{
	struct view views[SL_COUNT];
	unsigned bits = array->bits;

	for (unsigned i = 0; i < array->count; i++)
		views[i] = (struct view){ MDL_FIELD(32 + bits * i, bits), array->first + i, i };
	return show(request, views, array->count, 0);
}

/* These count sampling, congestion and line errors: none happens here. */
static bool is_always_zero(uint16_t id)
{
	return id == ATTR_SAMPLES_CONTROL || id == ATTR_EXTENDED_SPEEDS_COUNTERS ||
	       (id >= ATTR_VL_CONGESTION && id <= ATTR_VL_XMIT_TIME_CONGESTION);
}

uint16_t pma_handle(struct node_request *request)
{
	uint16_t id = be16toh(request->mad->attribute);
	bool is_switch = node_is_switch(request->port->node);

	switch (id) {
	case MDL_ATTR_CLASS_PORT_INFO:
		return class_port_info(request,
				       CAPABILITY_EXTENDED_WIDTH | CAPABILITY_XMIT_WAIT |
					       CAPABILITY_QP1_DROPS |
					       (is_switch ? CAPABILITY_ALL_PORTS : 0),
				       is_switch ? CAPABILITY2_EXTENDED_ERRORS : 0);
	case MDL_ATTR_PORT_COUNTERS:
		return show(request, port_counters, ARRAY_SIZE(port_counters),
			    MDL_PORT_COUNTERS_COUNTER_SELECT2);
	case MDL_ATTR_PORT_COUNTERS_EXT:
		return show(request, extended_counters,
			    is_switch ? ARRAY_SIZE(extended_counters) : EXTENDED_TRAFFIC_VIEWS,
			    MDL_PORT_COUNTERS_EXT_COUNTER_SELECT2);
	case MDL_ATTR_RCV_ERROR_DETAILS:
		return show(request, rcv_error_details, ARRAY_SIZE(rcv_error_details), 0);
	case MDL_ATTR_XMIT_DISCARD_DETAILS:
		return show(request, xmit_discard_details, ARRAY_SIZE(xmit_discard_details), 0);
	default:
		if (counter_array_find(id))
			return show_array(request, counter_array_find(id));
		return is_always_zero(id) ? show(request, NULL, 0, 0) : MDL_STATUS_UNSUPPORTED;
	}
}
