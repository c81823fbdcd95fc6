/* The attributes of performance management. fields.h explains the columns. */
#ifndef MADLOOM_FIELDS_PERFORMANCE_H
#define MADLOOM_FIELDS_PERFORMANCE_H

/* clang-format off */
/* Data counts are in words of four bytes. */
#define MDL_PORT_COUNTERS_FIELDS_(X, P, o, m) \
	X(P, o, m, PORT_SELECT, "PortSelect", 8, 8, DEC, ACT, 0, 0) \
	X(P, o, m, COUNTER_SELECT, "CounterSelect", 16, 16, HEX, ACT, 0, 0) \
	X(P, o, m, SYMBOL_ERRORS, "SymbolErrorCounter", 32, 16, DEC, RO, 0, 0) \
	X(P, o, m, LINK_RECOVERIES, "LinkErrorRecoveryCounter", 48, 8, DEC, RO, 0, 0) \
	X(P, o, m, LINK_DOWNED, "LinkDownedCounter", 56, 8, DEC, RO, 0, 0) \
	X(P, o, m, RCV_ERRORS, "PortRcvErrors", 64, 16, DEC, RO, 0, 0) \
	X(P, o, m, RCV_REMOTE_ERRORS, "PortRcvRemotePhysicalErrors", 80, 16, DEC, RO, 0, 0) \
	X(P, o, m, RCV_RELAY_ERRORS, "PortRcvSwitchRelayErrors", 96, 16, DEC, RO, 0, 0) \
	X(P, o, m, XMIT_DISCARDS, "PortXmitDiscards", 112, 16, DEC, RO, 0, 0) \
	X(P, o, m, XMIT_CONSTRAINT_ERRORS, "PortXmitConstraintErrors", 128, 8, DEC, RO, 0, 0) \
	X(P, o, m, RCV_CONSTRAINT_ERRORS, "PortRcvConstraintErrors", 136, 8, DEC, RO, 0, 0) \
	X(P, o, m, COUNTER_SELECT2, "CounterSelect2", 144, 8, HEX, ACT, 0, 0) \
	X(P, o, m, INTEGRITY_ERRORS, "LocalLinkIntegrityErrors", 152, 4, DEC, RO, 0, 0) \
	X(P, o, m, OVERRUN_ERRORS, "ExcessiveBufferOverrunErrors", 156, 4, DEC, RO, 0, 0) \
	X(P, o, m, QP1_DROPPED, "QP1Dropped", 160, 16, DEC, RO, 0, 0) \
	X(P, o, m, VL15_DROPPED, "VL15Dropped", 176, 16, DEC, RO, 0, 0) \
	X(P, o, m, XMIT_DATA, "PortXmitData", 192, 32, DEC, RO, 0, 0) \
	X(P, o, m, RCV_DATA, "PortRcvData", 224, 32, DEC, RO, 0, 0) \
	X(P, o, m, XMIT_PACKETS, "PortXmitPkts", 256, 32, DEC, RO, 0, 0) \
	X(P, o, m, RCV_PACKETS, "PortRcvPkts", 288, 32, DEC, RO, 0, 0) \
	X(P, o, m, XMIT_WAIT, "PortXmitWait", 320, 32, DEC, RO, 0, 0)

/* Data is in words of four bytes. Errors count only if bit 1 of CapabilityMask2 is set. */
#define MDL_PORT_COUNTERS_EXT_FIELDS_(X, P, o, m) \
	X(P, o, m, PORT_SELECT, "PortSelect", 8, 8, DEC, ACT, 0, 0) \
	X(P, o, m, COUNTER_SELECT, "CounterSelect", 16, 16, HEX, ACT, 0, 0) \
	X(P, o, m, COUNTER_SELECT2, "CounterSelect2", 32, 32, HEX, ACT, 0, 0) \
	X(P, o, m, XMIT_DATA, "PortXmitData", 64, 64, DEC, RO, 0, 0) \
	X(P, o, m, RCV_DATA, "PortRcvData", 128, 64, DEC, RO, 0, 0) \
	X(P, o, m, XMIT_PACKETS, "PortXmitPkts", 192, 64, DEC, RO, 0, 0) \
	X(P, o, m, RCV_PACKETS, "PortRcvPkts", 256, 64, DEC, RO, 0, 0) \
	X(P, o, m, UNICAST_XMIT_PACKETS, "PortUnicastXmitPkts", 320, 64, DEC, RO, 0, 0) \
	X(P, o, m, UNICAST_RCV_PACKETS, "PortUnicastRcvPkts", 384, 64, DEC, RO, 0, 0) \
	X(P, o, m, MULTICAST_XMIT_PACKETS, "PortMulticastXmitPkts", 448, 64, DEC, RO, 0, 0) \
	X(P, o, m, MULTICAST_RCV_PACKETS, "PortMulticastRcvPkts", 512, 64, DEC, RO, 0, 0) \
	X(P, o, m, SYMBOL_ERRORS, "SymbolErrorCounter", 576, 64, DEC, RO, 0, 0) \
	X(P, o, m, LINK_RECOVERIES, "LinkErrorRecoveryCounter", 640, 64, DEC, RO, 0, 0) \
	X(P, o, m, LINK_DOWNED, "LinkDownedCounter", 704, 64, DEC, RO, 0, 0) \
	X(P, o, m, RCV_ERRORS, "PortRcvErrors", 768, 64, DEC, RO, 0, 0) \
	X(P, o, m, RCV_REMOTE_ERRORS, "PortRcvRemotePhysicalErrors", 832, 64, DEC, RO, 0, 0) \
	X(P, o, m, RCV_RELAY_ERRORS, "PortRcvSwitchRelayErrors", 896, 64, DEC, RO, 0, 0) \
	X(P, o, m, XMIT_DISCARDS, "PortXmitDiscards", 960, 64, DEC, RO, 0, 0) \
	X(P, o, m, XMIT_CONSTRAINT_ERRORS, "PortXmitConstraintErrors", 1024, 64, DEC, RO, 0, 0) \
	X(P, o, m, RCV_CONSTRAINT_ERRORS, "PortRcvConstraintErrors", 1088, 64, DEC, RO, 0, 0) \
	X(P, o, m, INTEGRITY_ERRORS, "LocalLinkIntegrityErrors", 1152, 64, DEC, RO, 0, 0) \
	X(P, o, m, OVERRUN_ERRORS, "ExcessiveBufferOverrunErrors", 1216, 64, DEC, RO, 0, 0) \
	X(P, o, m, VL15_DROPPED, "VL15Dropped", 1280, 64, DEC, RO, 0, 0) \
	X(P, o, m, XMIT_WAIT, "PortXmitWait", 1344, 64, DEC, RO, 0, 0) \
	X(P, o, m, QP1_DROPPED, "QP1Dropped", 1408, 64, DEC, RO, 0, 0)

#define MDL_RCV_ERROR_DETAILS_FIELDS_(X, P, o, m) \
	X(P, o, m, PORT_SELECT, "PortSelect", 8, 8, DEC, ACT, 0, 0) \
	X(P, o, m, COUNTER_SELECT, "CounterSelect", 16, 16, HEX, ACT, 0, 0) \
	X(P, o, m, LOCAL_PHYSICAL, "PortLocalPhysicalErrors", 32, 16, DEC, RO, 0, 0) \
	X(P, o, m, MALFORMED, "PortMalformedPktErrors", 48, 16, DEC, RO, 0, 0) \
	X(P, o, m, BUFFER_OVERRUN, "PortBufferOverrunErrors", 64, 16, DEC, RO, 0, 0) \
	X(P, o, m, DLID_MAPPING, "PortDLIDMappingErrors", 80, 16, DEC, RO, 0, 0) \
	X(P, o, m, VL_MAPPING, "PortVLMappingErrors", 96, 16, DEC, RO, 0, 0) \
	X(P, o, m, LOOPING, "PortLoopingErrors", 112, 16, DEC, RO, 0, 0)

#define MDL_XMIT_DISCARD_DETAILS_FIELDS_(X, P, o, m) \
	X(P, o, m, PORT_SELECT, "PortSelect", 8, 8, DEC, ACT, 0, 0) \
	X(P, o, m, COUNTER_SELECT, "CounterSelect", 16, 16, HEX, ACT, 0, 0) \
	X(P, o, m, INACTIVE, "PortInactiveDiscards", 32, 16, DEC, RO, 0, 0) \
	X(P, o, m, NEIGHBOR_MTU, "PortNeighborMTUDiscards", 48, 16, DEC, RO, 0, 0) \
	X(P, o, m, LIFETIME, "PortSwLifetimeLimitDiscards", 64, 16, DEC, RO, 0, 0) \
	X(P, o, m, HOQ_LIFETIME, "PortSwHOQLifetimeLimitDiscards", 80, 16, DEC, RO, 0, 0)
/* clang-format on */

#endif
