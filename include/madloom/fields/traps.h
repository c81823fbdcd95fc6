/*
 * The details of a Notice, which depend on its trap. Offsets count from the start of the Notice.
 * fields.h explains the columns.
 */
#ifndef MADLOOM_FIELDS_TRAPS_H
#define MADLOOM_FIELDS_TRAPS_H

/* clang-format off */
/* T(SYMBOL, name, number, table of its details) */
#define MDL_TRAPS_(T) \
	T(GID_IN_SERVICE, "GID in service", 64, NOTICE_64) \
	T(GID_OUT_OF_SERVICE, "GID out of service", 65, NOTICE_64) \
	T(GROUP_CREATED, "multicast group created", 66, NOTICE_64) \
	T(GROUP_DELETED, "multicast group deleted", 67, NOTICE_64) \
	T(LINK_STATE, "link state changed", 128, NOTICE_128) \
	T(LINK_INTEGRITY, "link integrity threshold reached", 129, NOTICE_129) \
	T(BUFFER_OVERRUN, "buffer overrun threshold reached", 130, NOTICE_129) \
	T(FLOW_CONTROL, "flow control watchdog expired", 131, NOTICE_129) \
	T(LOCAL_CHANGE, "local change", 144, NOTICE_144) \
	T(SYSTEM_GUID, "system image GUID changed", 145, NOTICE_145) \
	T(BAD_M_KEY, "bad M_Key", 256, NOTICE_256) \
	T(BAD_PKEY, "bad P_Key", 257, NOTICE_257) \
	T(BAD_QKEY, "bad Q_Key", 258, NOTICE_257)

#define MDL_TRAP_TABLES_(D) \
	D(NOTICE_64) D(NOTICE_128) D(NOTICE_129) D(NOTICE_144) \
	D(NOTICE_145) D(NOTICE_256) D(NOTICE_257)

/* Also 65 to 67: the port or the group that came or went. */
#define MDL_NOTICE_64_FIELDS_(X, P, o, m) \
	X(P, o, m, GID, "GID", 128, 128, GID, RO, 0, 0)

#define MDL_NOTICE_128_FIELDS_(X, P, o, m) \
	X(P, o, m, LID, "LID", 80, 16, DEC, RO, 0, 0)

/* Also 130 and 131. */
#define MDL_NOTICE_129_FIELDS_(X, P, o, m) \
	X(P, o, m, LID, "LID", 96, 16, DEC, RO, 0, 0) \
	X(P, o, m, PORT, "Port", 112, 8, DEC, RO, 0, 0)

/* Bit 0 of the change flags stands for the node's description. */
#define MDL_NOTICE_144_FIELDS_(X, P, o, m) \
	X(P, o, m, LID, "LID", 96, 16, DEC, RO, 0, 0) \
	X(P, o, m, OTHER_CHANGES, "OtherLocalChanges", 127, 1, DEC, RO, 0, 0) \
	X(P, o, m, CAPABILITY_MASK, "CapMask", 128, 32, HEX, RO, 0, 0) \
	X(P, o, m, CHANGE_FLAGS, "ChangeFlags", 160, 16, HEX, RO, 0, 0) \
	X(P, o, m, CAPABILITY_MASK2, "CapMask2", 176, 16, HEX, RO, 0, 0)

#define MDL_NOTICE_145_FIELDS_(X, P, o, m) \
	X(P, o, m, LID, "LID", 96, 16, DEC, RO, 0, 0) \
	X(P, o, m, SYSTEM_GUID, "SystemGuid", 128, 64, HEX, RO, 0, 0)

/* These describe the SMP that had the wrong key. */
#define MDL_NOTICE_256_FIELDS_(X, P, o, m) \
	X(P, o, m, LID, "LID", 96, 16, DEC, RO, 0, 0) \
	X(P, o, m, DR_SLID, "DrSLID", 112, 16, DEC, RO, 0, 0) \
	X(P, o, m, METHOD, "Method", 128, 8, HEX, RO, 0, 0) \
	X(P, o, m, ATTRIBUTE, "Attribute", 144, 16, HEX, RO, 0, 0) \
	X(P, o, m, MODIFIER, "Modifier", 160, 32, HEX, RO, 0, 0) \
	X(P, o, m, M_KEY, "MKey", 192, 64, HEX, RO, 0, 0) \
	X(P, o, m, IS_DIRECTED, "DrNotice", 264, 1, DEC, RO, 0, 0) \
	X(P, o, m, IS_TRUNCATED, "DrPathTruncated", 265, 1, DEC, RO, 0, 0) \
	X(P, o, m, HOP_COUNT, "DrHopCount", 266, 6, DEC, RO, 0, 0) \
	X(P, o, m, RETURN_PATH, "DrReturnPath", 272, 240, LIST8, RO, 0, 0)

/* Also 258. These describe the packet that had the wrong key. */
#define MDL_NOTICE_257_FIELDS_(X, P, o, m) \
	X(P, o, m, SLID, "SLID", 96, 16, DEC, RO, 0, 0) \
	X(P, o, m, DLID, "DLID", 112, 16, DEC, RO, 0, 0) \
	X(P, o, m, KEY, "Key", 128, 32, HEX, RO, 0, 0) \
	X(P, o, m, SL, "SL", 160, 4, DEC, RO, 0, 0) \
	X(P, o, m, SOURCE_QP, "SourceQP", 168, 24, HEX, RO, 0, 0) \
	X(P, o, m, DESTINATION_QP, "DestinationQP", 200, 24, HEX, RO, 0, 0) \
	X(P, o, m, SGID, "SGID", 224, 128, GID, RO, 0, 0) \
	X(P, o, m, DGID, "DGID", 352, 128, GID, RO, 0, 0)
/* clang-format on */

#endif
