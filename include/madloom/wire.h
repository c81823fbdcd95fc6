/*
 * The layout of management datagrams: constants, fields, and tables that describe them.
 *
 * Nothing here does I/O or keeps state, so all of it may be used from any thread.
 */
#ifndef MADLOOM_WIRE_H
#define MADLOOM_WIRE_H

#include <stddef.h>
#include <stdint.h>

#include "madloom/fields.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MDL_API __attribute__((visibility("default")))

enum {
	MDL_MAD_SIZE = 256,
	MDL_MAX_HOPS = 63, /* of a directed route */
	MDL_LID_UNICAST_MAX = 0xbfff,
	MDL_LID_PERMISSIVE = 0xffff,
	MDL_PKEY_DEFAULT = 0xffff,
};

enum mdl_class {
	MDL_CLASS_SMP = 0x01,
	MDL_CLASS_SA = 0x03,
	MDL_CLASS_PERFORMANCE = 0x04,
	MDL_CLASS_CONGESTION = 0x21,
	MDL_CLASS_VENDOR_OUI_FIRST = 0x30, /* these have an OUI, and may use RMPP */
	MDL_CLASS_VENDOR_OUI_LAST = 0x4f,
	MDL_CLASS_SMP_DIRECTED = 0x81,
};

enum mdl_method {
	MDL_METHOD_GET = 0x01,
	MDL_METHOD_SET = 0x02,
	MDL_METHOD_SEND = 0x03,
	MDL_METHOD_TRAP = 0x05,
	MDL_METHOD_REPORT = 0x06,
	MDL_METHOD_TRAP_REPRESS = 0x07,
	MDL_METHOD_GET_TABLE = 0x12,
	MDL_METHOD_DELETE = 0x15,
	MDL_METHOD_RESPONSE = 0x80, /* a flag */
	MDL_METHOD_GET_RESP = 0x81,
};

/* What a responder says in the MAD's status field. */
enum mdl_status {
	MDL_STATUS_BUSY = 0x0001,
	MDL_STATUS_REDIRECT = 0x0002,
	MDL_STATUS_BAD_VERSION = 0x0004,
	MDL_STATUS_BAD_METHOD = 0x0008,
	MDL_STATUS_UNSUPPORTED = 0x000c, /* this method on this attribute */
	MDL_STATUS_INVALID_VALUE = 0x001c,
	MDL_STATUS_SA_NO_RESOURCES = 0x0100,
	MDL_STATUS_SA_INVALID = 0x0200,
	MDL_STATUS_SA_NO_RECORDS = 0x0300,
	MDL_STATUS_SA_TOO_MANY_RECORDS = 0x0400,
	MDL_STATUS_SA_INVALID_GID = 0x0500,
	MDL_STATUS_SA_INSUFFICIENT_COMPONENTS = 0x0600,
	MDL_STATUS_SA_DENIED = 0x0700,
};

enum mdl_node_type { MDL_NODE_ADAPTER = 1, MDL_NODE_SWITCH = 2, MDL_NODE_ROUTER = 3 };

enum mdl_port_state { MDL_PORT_DOWN = 1, MDL_PORT_INIT, MDL_PORT_ARMED, MDL_PORT_ACTIVE };

enum mdl_physical_state {
	MDL_PHYSICAL_SLEEP = 1,
	MDL_PHYSICAL_POLLING = 2,
	MDL_PHYSICAL_DISABLED = 3,
	MDL_PHYSICAL_LINK_UP = 5,
};

/* The speed of one lane, slowest first. */
enum mdl_speed {
	MDL_SPEED_UNKNOWN,
	MDL_SPEED_SDR,
	MDL_SPEED_DDR,
	MDL_SPEED_QDR,
	MDL_SPEED_FDR10,
	MDL_SPEED_FDR,
	MDL_SPEED_EDR,
	MDL_SPEED_HDR,
	MDL_SPEED_NDR,
	MDL_SPEED_XDR,
};

#ifdef __cplusplus
}
#endif

#endif
