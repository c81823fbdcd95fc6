/* The attributes of subnet management. fields.h explains the columns. */
#ifndef MADLOOM_FIELDS_SUBNET_H
#define MADLOOM_FIELDS_SUBNET_H

/* clang-format off */
#define MDL_NODE_DESCRIPTION_FIELDS_(X, P, o, m) \
	X(P, o, m, TEXT, "NodeDesc", 0, 512, TEXT, RO, 0, 1)

#define MDL_NODE_INFO_FIELDS_(X, P, o, m) \
	X(P, o, m, BASE_VERSION, "BaseVers", 0, 8, DEC, RO, 0, 1) \
	X(P, o, m, CLASS_VERSION, "ClassVers", 8, 8, DEC, RO, 1, 1) \
	X(P, o, m, NODE_TYPE, "NodeType", 16, 8, NODE_TYPE, RO, 2, 1) \
	X(P, o, m, NUM_PORTS, "NumPorts", 24, 8, DEC, RO, 3, 1) \
	X(P, o, m, SYSTEM_GUID, "SystemGuid", 32, 64, HEX, RO, 4, 1) \
	X(P, o, m, GUID, "Guid", 96, 64, HEX, RO, 5, 1) \
	X(P, o, m, PORT_GUID, "PortGuid", 160, 64, HEX, RO, 6, 1) \
	X(P, o, m, PARTITION_CAP, "PartCap", 224, 16, DEC, RO, 7, 1) \
	X(P, o, m, DEVICE_ID, "DevId", 240, 16, HEX, RO, 8, 1) \
	X(P, o, m, REVISION, "Revision", 256, 32, HEX, RO, 9, 1) \
	X(P, o, m, LOCAL_PORT, "LocalPort", 288, 8, DEC, RO, 10, 1) \
	X(P, o, m, VENDOR_ID, "VendorId", 296, 24, HEX, RO, 11, 1)

#define MDL_SWITCH_INFO_FIELDS_(X, P, o, m) \
	X(P, o, m, LINEAR_FDB_CAP, "LinearFdbCap", 0, 16, DEC, RO, 0, 0) \
	X(P, o, m, RANDOM_FDB_CAP, "RandomFdbCap", 16, 16, DEC, RO, 0, 0) \
	X(P, o, m, MULTICAST_FDB_CAP, "McastFdbCap", 32, 16, DEC, RO, 0, 0) \
	X(P, o, m, LINEAR_FDB_TOP, "LinearFdbTop", 48, 16, DEC, RW, 0, 0) \
	X(P, o, m, DEFAULT_PORT, "DefPort", 64, 8, DEC, RW, 0, 0) \
	X(P, o, m, DEFAULT_MULTICAST_PRIMARY, "DefMcastPrimPort", 72, 8, DEC, RW, 0, 0) \
	X(P, o, m, DEFAULT_MULTICAST_NOT_PRIMARY, "DefMcastNotPrimPort", 80, 8, DEC, RW, 0, 0) \
	X(P, o, m, LIFETIME, "LifeTime", 88, 5, DEC, RW, 0, 0) \
	X(P, o, m, PORT_STATE_CHANGE, "StateChange", 93, 1, DEC, ACT, 0, 0) \
	X(P, o, m, OPTIMIZED_SL_TO_VL, "OptSLtoVLMapping", 94, 2, DEC, RO, 0, 0) \
	X(P, o, m, LIDS_PER_PORT, "LidsPerPort", 96, 16, DEC, RO, 0, 0) \
	X(P, o, m, PARTITION_ENFORCEMENT_CAP, "PartEnforceCap", 112, 16, DEC, RO, 0, 0) \
	X(P, o, m, INBOUND_ENFORCEMENT_CAP, "InboundPartEnf", 128, 1, DEC, RO, 0, 0) \
	X(P, o, m, OUTBOUND_ENFORCEMENT_CAP, "OutboundPartEnf", 129, 1, DEC, RO, 0, 0) \
	X(P, o, m, FILTER_RAW_INBOUND_CAP, "FilterRawInbound", 130, 1, DEC, RO, 0, 0) \
	X(P, o, m, FILTER_RAW_OUTBOUND_CAP, "FilterRawOutbound", 131, 1, DEC, RO, 0, 0) \
	X(P, o, m, ENHANCED_PORT0, "EnhancedPort0", 132, 1, DEC, RO, 0, 0) \
	X(P, o, m, MULTICAST_FDB_TOP, "MulticastFDBTop", 144, 16, HEX, RW, 0, 0)

#define MDL_GUID_INFO_FIELDS_(X, P, o, m) \
	X(P, o, m, GUID0, "GUID0", 0, 64, HEX, RW, 0, 1) \
	X(P, o, m, GUID1, "GUID1", 64, 64, HEX, RW, 1, 1) \
	X(P, o, m, GUID2, "GUID2", 128, 64, HEX, RW, 2, 1) \
	X(P, o, m, GUID3, "GUID3", 192, 64, HEX, RW, 3, 1) \
	X(P, o, m, GUID4, "GUID4", 256, 64, HEX, RW, 4, 1) \
	X(P, o, m, GUID5, "GUID5", 320, 64, HEX, RW, 5, 1) \
	X(P, o, m, GUID6, "GUID6", 384, 64, HEX, RW, 6, 1) \
	X(P, o, m, GUID7, "GUID7", 448, 64, HEX, RW, 7, 1)

#define MDL_PORT_INFO_FIELDS_(X, P, o, m) \
	X(P, o, m, M_KEY, "Mkey", 0, 64, HEX, END, 0, 1) \
	X(P, o, m, GID_PREFIX, "GidPrefix", 64, 64, HEX, END, 1, 1) \
	X(P, o, m, LID, "Lid", 128, 16, DEC, END, 2, 1) \
	X(P, o, m, SM_LID, "SMLid", 144, 16, DEC, END, 3, 1) \
	X(P, o, m, CAPABILITY_MASK, "CapMask", 160, 32, HEX, RO, 4, 1) \
	X(P, o, m, DIAG_CODE, "DiagCode", 192, 16, HEX, RO, 5, 1) \
	X(P, o, m, M_KEY_LEASE, "MkeyLeasePeriod", 208, 16, DEC, END, 6, 1) \
	X(P, o, m, LOCAL_PORT, "LocalPort", 224, 8, DEC, RO, 7, 1) \
	X(P, o, m, WIDTH_ENABLED, "LinkWidthEnabled", 232, 8, WIDTHS, ACT, 8, 1) \
	X(P, o, m, WIDTH_SUPPORTED, "LinkWidthSupported", 240, 8, WIDTHS, RO, 9, 1) \
	X(P, o, m, WIDTH_ACTIVE, "LinkWidthActive", 248, 8, WIDTHS, RO, 10, 1) \
	X(P, o, m, SPEED_SUPPORTED, "LinkSpeedSupported", 256, 4, SPEEDS, RO, 11, 1) \
	X(P, o, m, STATE, "LinkState", 260, 4, PORT_STATE, ACT, 12, 1) \
	X(P, o, m, PHYSICAL_STATE, "PhysLinkState", 264, 4, PHYSICAL_STATE, ACT, 13, 1) \
	X(P, o, m, DOWN_DEFAULT_STATE, "LinkDownDefState", 268, 4, PHYSICAL_STATE, ACT, 14, 1) \
	X(P, o, m, M_KEY_PROTECT, "ProtectBits", 272, 2, DEC, END, 15, 1) \
	X(P, o, m, LMC, "LMC", 277, 3, DEC, END, 17, 1) \
	X(P, o, m, SPEED_ACTIVE, "LinkSpeedActive", 280, 4, SPEEDS, RO, 18, 1) \
	X(P, o, m, SPEED_ENABLED, "LinkSpeedEnabled", 284, 4, SPEEDS, ACT, 19, 1) \
	X(P, o, m, NEIGHBOR_MTU, "NeighborMTU", 288, 4, MTU, ACT, 20, 1) \
	X(P, o, m, SM_SL, "SMSL", 292, 4, DEC, END, 21, 1) \
	X(P, o, m, VL_CAP, "VLCap", 296, 4, VLS, RO, 22, 1) \
	X(P, o, m, INIT_TYPE, "InitType", 300, 4, HEX, RO, 23, 1) \
	X(P, o, m, VL_HIGH_LIMIT, "VLHighLimit", 304, 8, DEC, RW, 24, 1) \
	X(P, o, m, VL_ARBITRATION_HIGH_CAP, "VLArbHighCap", 312, 8, DEC, RO, 25, 1) \
	X(P, o, m, VL_ARBITRATION_LOW_CAP, "VLArbLowCap", 320, 8, DEC, RO, 26, 1) \
	X(P, o, m, INIT_TYPE_REPLY, "InitReply", 328, 4, HEX, RW, 27, 1) \
	X(P, o, m, MTU_CAP, "MtuCap", 332, 4, MTU, RO, 28, 1) \
	X(P, o, m, VL_STALL_COUNT, "VLStallCount", 336, 3, DEC, RW, 29, 1) \
	X(P, o, m, HOQ_LIFETIME, "HoqLife", 339, 5, DEC, RW, 30, 1) \
	X(P, o, m, OPERATIONAL_VLS, "OperVLs", 344, 4, VLS, ACT, 31, 1) \
	X(P, o, m, ENFORCE_INBOUND, "PartEnforceInb", 348, 1, DEC, RW, 32, 1) \
	X(P, o, m, ENFORCE_OUTBOUND, "PartEnforceOutb", 349, 1, DEC, RW, 33, 1) \
	X(P, o, m, FILTER_RAW_INBOUND, "FilterRawInb", 350, 1, DEC, RW, 34, 1) \
	X(P, o, m, FILTER_RAW_OUTBOUND, "FilterRawOutb", 351, 1, DEC, RW, 35, 1) \
	X(P, o, m, M_KEY_VIOLATIONS, "MkeyViolations", 352, 16, DEC, ACT, 36, 1) \
	X(P, o, m, PKEY_VIOLATIONS, "PkeyViolations", 368, 16, DEC, ACT, 37, 1) \
	X(P, o, m, QKEY_VIOLATIONS, "QkeyViolations", 384, 16, DEC, ACT, 38, 1) \
	X(P, o, m, GUID_CAP, "GuidCap", 400, 8, DEC, RO, 39, 1) \
	X(P, o, m, CLIENT_REREGISTER, "ClientReregister", 408, 1, DEC, ACT, 40, 1) \
	X(P, o, m, MULTICAST_TRAP_SUPPRESSION, "McastPkeyTrapSuppressionEnabled", 409, 2, DEC, END, 41, 1) \
	X(P, o, m, SUBNET_TIMEOUT, "SubnetTimeout", 411, 5, DEC, END, 42, 1) \
	X(P, o, m, RESP_TIME, "RespTimeVal", 419, 5, DEC, RO, 44, 1) \
	X(P, o, m, LOCAL_PHYSICAL_ERRORS, "LocalPhysErr", 424, 4, DEC, RW, 45, 1) \
	X(P, o, m, OVERRUN_ERRORS, "OverrunErr", 428, 4, DEC, RW, 46, 1) \
	X(P, o, m, MAX_CREDIT_HINT, "MaxCreditHint", 432, 16, DEC, RO, 47, 1) \
	X(P, o, m, SPEED_EXT2_ACTIVE, "LinkSpeedExtActive2", 449, 2, EXT2_SPEEDS, RO, 0, 0) \
	X(P, o, m, SPEED_EXT2_SUPPORTED, "LinkSpeedExtSupported2", 451, 2, EXT2_SPEEDS, RO, 0, 0) \
	X(P, o, m, SPEED_EXT2_ENABLED, "LinkSpeedExtEnabled2", 453, 3, EXT2_SPEEDS, ACT, 0, 0) \
	X(P, o, m, ROUND_TRIP, "RoundTrip", 456, 24, DEC, RO, 49, 1) \
	X(P, o, m, CAPABILITY_MASK2, "CapabilityMask2", 480, 16, HEX, RO, 50, 1) \
	X(P, o, m, SPEED_EXT_ACTIVE, "LinkSpeedExtActive", 496, 4, EXT_SPEEDS, RO, 51, 1) \
	X(P, o, m, SPEED_EXT_SUPPORTED, "LinkSpeedExtSupported", 500, 4, EXT_SPEEDS, RO, 52, 1) \
	X(P, o, m, SPEED_EXT_ENABLED, "LinkSpeedExtEnabled", 507, 5, EXT_SPEEDS, ACT, 54, 1)

#define MDL_PKEY_TABLE_FIELDS_(X, P, o, m) \
	X(P, o, m, PKEYS, "PKeys", 0, 512, HEX16, RW, 0, 0)

#define MDL_SL_TO_VL_FIELDS_(X, P, o, m) \
	X(P, o, m, VLS, "SLToVLMap", 0, 64, LIST4, RW, 0, 0)

/* An entry has the VL in its high byte and the weight in its low one. */
#define MDL_VL_ARBITRATION_FIELDS_(X, P, o, m) \
	X(P, o, m, ENTRIES, "VLArbTbl", 0, 512, HEX16, RW, 0, 0)

#define MDL_LINEAR_FORWARDING_FIELDS_(X, P, o, m) \
	X(P, o, m, PORTS, "LinearForwTbl", 0, 512, LIST8, RW, 0, 0)

#define MDL_MULTICAST_FORWARDING_FIELDS_(X, P, o, m) \
	X(P, o, m, MASKS, "MulticastForwTbl", 0, 512, HEX16, RW, 0, 0)

#define MDL_SM_INFO_FIELDS_(X, P, o, m) \
	X(P, o, m, GUID, "SmInfoGuid", 0, 64, HEX, RO, 0, 1) \
	X(P, o, m, SM_KEY, "SmInfoKey", 64, 64, HEX, RO, 1, 1) \
	X(P, o, m, ACTIVITY, "SmActivity", 128, 32, DEC, RO, 2, 1) \
	X(P, o, m, PRIORITY, "SmPriority", 160, 4, DEC, RO, 3, 1) \
	X(P, o, m, STATE, "SmState", 164, 4, DEC, RO, 4, 1)

#define MDL_PORT_INFO_EXTENDED_FIELDS_(X, P, o, m) \
	X(P, o, m, CAPABILITY_MASK, "CapMask", 0, 32, HEX, RO, 0, 0) \
	X(P, o, m, FEC_ACTIVE, "FECModeActive", 32, 16, DEC, RO, 0, 0) \
	X(P, o, m, FDR_FEC_SUPPORTED, "FDRFECModeSupported", 48, 16, HEX, RO, 0, 0) \
	X(P, o, m, FDR_FEC_ENABLED, "FDRFECModeEnabled", 64, 16, HEX, RO, 0, 0) \
	X(P, o, m, EDR_FEC_SUPPORTED, "EDRFECModeSupported", 80, 16, HEX, RO, 0, 0) \
	X(P, o, m, EDR_FEC_ENABLED, "EDRFECModeEnabled", 96, 16, HEX, RO, 0, 0) \
	X(P, o, m, HDR_FEC_SUPPORTED, "HDRFECModeSupported", 112, 16, HEX, RO, 0, 0) \
	X(P, o, m, HDR_FEC_ENABLED, "HDRFECModeEnabled", 128, 16, HEX, RO, 0, 0) \
	X(P, o, m, NDR_FEC_SUPPORTED, "NDRFECModeSupported", 144, 16, HEX, RO, 0, 0) \
	X(P, o, m, NDR_FEC_ENABLED, "NDRFECModeEnabled", 160, 16, HEX, RO, 0, 0)

/* Bit 0 of each speed is FDR10. */
#define MDL_MLNX_PORT_INFO_FIELDS_(X, P, o, m) \
	X(P, o, m, STATE_CHANGE_ENABLE, "StateChangeEnable", 24, 8, HEX, RW, 0, 0) \
	X(P, o, m, SPEED_SUPPORTED, "LinkSpeedSupported", 56, 8, HEX, RO, 0, 0) \
	X(P, o, m, SPEED_ENABLED, "LinkSpeedEnabled", 88, 8, HEX, RW, 0, 0) \
	X(P, o, m, SPEED_ACTIVE, "LinkSpeedActive", 120, 8, HEX, RO, 0, 0)
/* clang-format on */

#endif
