/* The subnet administrator's records. fields.h explains the columns. */
#ifndef MADLOOM_FIELDS_SA_H
#define MADLOOM_FIELDS_SA_H

/* clang-format off */
#define MDL_NODE_RECORD_FIELDS_(X, P, o, m) \
	X(P, o, m, LID, "Lid", 0, 16, DEC, RO, 0, 1) \
	MDL_NODE_INFO_FIELDS_(X, P, 32, 2) \
	X(P, o, m, DESCRIPTION, "NodeDesc", 352, 512, TEXT, RO, 14, 1)

#define MDL_PORT_INFO_RECORD_FIELDS_(X, P, o, m) \
	X(P, o, m, END_PORT_LID, "EndPortLid", 0, 16, DEC, RO, 0, 1) \
	X(P, o, m, PORT, "PortNum", 16, 8, DEC, RO, 1, 1) \
	X(P, o, m, OPTIONS, "Options", 24, 8, HEX, RO, 2, 1) \
	MDL_PORT_INFO_FIELDS_(X, P, 32, 3)

#define MDL_SL_TO_VL_RECORD_FIELDS_(X, P, o, m) \
	X(P, o, m, LID, "Lid", 0, 16, DEC, RO, 0, 1) \
	X(P, o, m, IN_PORT, "InPort", 16, 8, DEC, RO, 1, 1) \
	X(P, o, m, OUT_PORT, "OutPort", 24, 8, DEC, RO, 2, 1) \
	MDL_SL_TO_VL_FIELDS_(X, P, 64, 0)

#define MDL_SWITCH_INFO_RECORD_FIELDS_(X, P, o, m) \
	X(P, o, m, LID, "Lid", 0, 16, DEC, RO, 0, 1) \
	MDL_SWITCH_INFO_FIELDS_(X, P, 32, 0)

#define MDL_LINEAR_FORWARDING_RECORD_FIELDS_(X, P, o, m) \
	X(P, o, m, LID, "Lid", 0, 16, DEC, RO, 0, 1) \
	X(P, o, m, BLOCK, "Block", 16, 16, DEC, RO, 1, 1) \
	MDL_LINEAR_FORWARDING_FIELDS_(X, P, 64, 0)

#define MDL_MULTICAST_FORWARDING_RECORD_FIELDS_(X, P, o, m) \
	X(P, o, m, LID, "Lid", 0, 16, DEC, RO, 0, 1) \
	X(P, o, m, POSITION, "Position", 16, 4, DEC, RO, 1, 1) \
	X(P, o, m, BLOCK, "Block", 23, 9, DEC, RO, 3, 1) \
	MDL_MULTICAST_FORWARDING_FIELDS_(X, P, 64, 0)

#define MDL_SM_INFO_RECORD_FIELDS_(X, P, o, m) \
	X(P, o, m, LID, "Lid", 0, 16, DEC, RO, 0, 1) \
	MDL_SM_INFO_FIELDS_(X, P, 32, 2)

#define MDL_LINK_RECORD_FIELDS_(X, P, o, m) \
	X(P, o, m, FROM_LID, "FromLid", 0, 16, DEC, RO, 0, 1) \
	X(P, o, m, FROM_PORT, "FromPort", 16, 8, DEC, RO, 1, 1) \
	X(P, o, m, TO_PORT, "ToPort", 24, 8, DEC, RO, 2, 1) \
	X(P, o, m, TO_LID, "ToLid", 32, 16, DEC, RO, 3, 1)

#define MDL_GUID_INFO_RECORD_FIELDS_(X, P, o, m) \
	X(P, o, m, LID, "Lid", 0, 16, DEC, RO, 0, 1) \
	X(P, o, m, BLOCK, "BlockNum", 16, 8, DEC, RO, 1, 1) \
	MDL_GUID_INFO_FIELDS_(X, P, 64, 4)

#define MDL_SERVICE_RECORD_FIELDS_(X, P, o, m) \
	X(P, o, m, ID, "ServiceID", 0, 64, HEX, RO, 0, 1) \
	X(P, o, m, GID, "ServiceGID", 64, 128, GID, RO, 1, 1) \
	X(P, o, m, PKEY, "ServicePKey", 192, 16, HEX, RO, 2, 1) \
	X(P, o, m, LEASE, "ServiceLease", 224, 32, DEC, RO, 4, 1) \
	X(P, o, m, KEY, "ServiceKey", 256, 128, BYTES, RO, 5, 1) \
	X(P, o, m, NAME, "ServiceName", 384, 512, TEXT, RO, 6, 1) \
	X(P, o, m, DATA8, "ServiceData8", 896, 128, LIST8, RO, 7, 16) \
	X(P, o, m, DATA16, "ServiceData16", 1024, 128, HEX16, RO, 23, 8) \
	X(P, o, m, DATA32, "ServiceData32", 1152, 128, HEX32, RO, 31, 4) \
	X(P, o, m, DATA64, "ServiceData64", 1280, 128, HEX64, RO, 35, 2)

#define MDL_PKEY_TABLE_RECORD_FIELDS_(X, P, o, m) \
	X(P, o, m, LID, "Lid", 0, 16, DEC, RO, 0, 1) \
	X(P, o, m, BLOCK, "Block", 16, 16, DEC, RO, 1, 1) \
	X(P, o, m, PORT, "Port", 32, 8, DEC, RO, 2, 1) \
	MDL_PKEY_TABLE_FIELDS_(X, P, 64, 0)

#define MDL_PATH_RECORD_FIELDS_(X, P, o, m) \
	X(P, o, m, SERVICE_ID, "ServiceID", 0, 64, HEX, RO, 0, 2) \
	X(P, o, m, DGID, "DGID", 64, 128, GID, RO, 2, 1) \
	X(P, o, m, SGID, "SGID", 192, 128, GID, RO, 3, 1) \
	X(P, o, m, DLID, "DLID", 320, 16, DEC, RO, 4, 1) \
	X(P, o, m, SLID, "SLID", 336, 16, DEC, RO, 5, 1) \
	X(P, o, m, RAW_TRAFFIC, "RawTraffic", 352, 1, DEC, RO, 6, 1) \
	X(P, o, m, FLOW_LABEL, "FlowLabel", 356, 20, HEX, RO, 8, 1) \
	X(P, o, m, HOP_LIMIT, "HopLimit", 376, 8, DEC, RO, 9, 1) \
	X(P, o, m, TRAFFIC_CLASS, "TClass", 384, 8, DEC, RO, 10, 1) \
	X(P, o, m, REVERSIBLE, "Reversible", 392, 1, DEC, RO, 11, 1) \
	X(P, o, m, NUM_PATHS, "NumbPath", 393, 7, DEC, RO, 12, 1) \
	X(P, o, m, PKEY, "PKey", 400, 16, HEX, RO, 13, 1) \
	X(P, o, m, QOS_CLASS, "QoSClass", 416, 12, DEC, RO, 14, 1) \
	X(P, o, m, SL, "SL", 428, 4, DEC, RO, 15, 1) \
	X(P, o, m, MTU_SELECTOR, "MTUSelector", 432, 2, DEC, RO, 16, 1) \
	X(P, o, m, MTU, "MTU", 434, 6, MTU, RO, 17, 1) \
	X(P, o, m, RATE_SELECTOR, "RateSelector", 440, 2, DEC, RO, 18, 1) \
	X(P, o, m, RATE, "Rate", 442, 6, RATE, RO, 19, 1) \
	X(P, o, m, LIFETIME_SELECTOR, "PacketLifeTimeSelector", 448, 2, DEC, RO, 20, 1) \
	X(P, o, m, LIFETIME, "PacketLifeTime", 450, 6, DEC, RO, 21, 1) \
	X(P, o, m, PREFERENCE, "Preference", 456, 8, DEC, RO, 22, 1)

#define MDL_VL_ARBITRATION_RECORD_FIELDS_(X, P, o, m) \
	X(P, o, m, LID, "Lid", 0, 16, DEC, RO, 0, 1) \
	X(P, o, m, PORT, "Port", 16, 8, DEC, RO, 1, 1) \
	X(P, o, m, BLOCK, "Block", 24, 8, DEC, RO, 2, 1) \
	MDL_VL_ARBITRATION_FIELDS_(X, P, 64, 0)

#define MDL_MC_MEMBER_RECORD_FIELDS_(X, P, o, m) \
	X(P, o, m, MGID, "MGID", 0, 128, GID, RO, 0, 1) \
	X(P, o, m, PORT_GID, "PortGID", 128, 128, GID, RO, 1, 1) \
	X(P, o, m, QKEY, "QKey", 256, 32, HEX, RO, 2, 1) \
	X(P, o, m, MLID, "MLID", 288, 16, HEX, RO, 3, 1) \
	X(P, o, m, MTU_SELECTOR, "MTUSelector", 304, 2, DEC, RO, 4, 1) \
	X(P, o, m, MTU, "MTU", 306, 6, MTU, RO, 5, 1) \
	X(P, o, m, TRAFFIC_CLASS, "TClass", 312, 8, DEC, RO, 6, 1) \
	X(P, o, m, PKEY, "PKey", 320, 16, HEX, RO, 7, 1) \
	X(P, o, m, RATE_SELECTOR, "RateSelector", 336, 2, DEC, RO, 8, 1) \
	X(P, o, m, RATE, "Rate", 338, 6, RATE, RO, 9, 1) \
	X(P, o, m, LIFETIME_SELECTOR, "PacketLifeTimeSelector", 344, 2, DEC, RO, 10, 1) \
	X(P, o, m, LIFETIME, "PacketLifeTime", 346, 6, DEC, RO, 11, 1) \
	X(P, o, m, SL, "SL", 352, 4, DEC, RO, 12, 1) \
	X(P, o, m, FLOW_LABEL, "FlowLabel", 356, 20, HEX, RO, 13, 1) \
	X(P, o, m, HOP_LIMIT, "HopLimit", 376, 8, DEC, RO, 14, 1) \
	X(P, o, m, SCOPE, "Scope", 384, 4, DEC, RO, 15, 1) \
	X(P, o, m, JOIN_STATE, "JoinState", 388, 4, HEX, RO, 16, 1) \
	X(P, o, m, PROXY_JOIN, "ProxyJoin", 392, 1, DEC, RO, 17, 1)

#define MDL_INFORM_INFO_RECORD_FIELDS_(X, P, o, m) \
	X(P, o, m, SUBSCRIBER_GID, "SubscriberGID", 0, 128, GID, RO, 0, 1) \
	X(P, o, m, ENUM, "Enum", 128, 16, DEC, RO, 1, 1) \
	MDL_INFORM_INFO_FIELDS_(X, P, 192, 3)
/* clang-format on */

#endif
