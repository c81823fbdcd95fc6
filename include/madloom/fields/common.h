/* Headers, and the attributes that several classes share. fields.h explains the columns. */
#ifndef MADLOOM_FIELDS_COMMON_H
#define MADLOOM_FIELDS_COMMON_H

/* clang-format off */
/* The offsets of the four headers count from the start of the MAD. */
#define MDL_MAD_FIELDS_(X, P, o, m) \
	X(P, o, m, BASE_VERSION, "MadBaseVersion", 0, 8, DEC, RO, 0, 0) \
	X(P, o, m, CLASS, "MadMgmtClass", 8, 8, HEX, RO, 0, 0) \
	X(P, o, m, CLASS_VERSION, "MadClassVersion", 16, 8, DEC, RO, 0, 0) \
	X(P, o, m, METHOD, "MadMethod", 24, 8, HEX, RO, 0, 0) \
	X(P, o, m, STATUS, "MadStatus", 32, 16, HEX, RO, 0, 0) \
	X(P, o, m, TID, "MadTRID", 64, 64, HEX, RO, 0, 0) \
	X(P, o, m, ATTRIBUTE, "MadAttr", 128, 16, HEX, RO, 0, 0) \
	X(P, o, m, MODIFIER, "MadModifier", 160, 32, HEX, RO, 0, 0)

#define MDL_SMP_FIELDS_(X, P, o, m) \
	X(P, o, m, DIRECTION, "DrSmpDirection", 32, 1, DEC, RO, 0, 0) \
	X(P, o, m, HOP_POINTER, "DrSmpHopPtr", 48, 8, DEC, RO, 0, 0) \
	X(P, o, m, HOP_COUNT, "DrSmpHopCnt", 56, 8, DEC, RO, 0, 0) \
	X(P, o, m, M_KEY, "MadMkey", 192, 64, HEX, RO, 0, 0) \
	X(P, o, m, DR_SLID, "DrSmpSLID", 256, 16, DEC, RO, 0, 0) \
	X(P, o, m, DR_DLID, "DrSmpDLID", 272, 16, DEC, RO, 0, 0) \
	X(P, o, m, INITIAL_PATH, "DrSmpPath", 1024, 512, LIST8, RO, 0, 0) \
	X(P, o, m, RETURN_PATH, "DrSmpRetPath", 1536, 512, LIST8, RO, 0, 0)

#define MDL_SA_FIELDS_(X, P, o, m) \
	X(P, o, m, SM_KEY, "SaSMkey", 288, 64, HEX, RO, 0, 0) \
	X(P, o, m, ATTRIBUTE_OFFSET, "SaAttrOffs", 352, 16, DEC, RO, 0, 0) \
	X(P, o, m, COMPONENT_MASK, "SaCompMask", 384, 64, HEX, RO, 0, 0)

#define MDL_VENDOR_FIELDS_(X, P, o, m) \
	X(P, o, m, OUI, "OUI", 296, 24, HEX, RO, 0, 0)

#define MDL_CLASS_PORT_INFO_FIELDS_(X, P, o, m) \
	X(P, o, m, BASE_VERSION, "BaseVersion", 0, 8, DEC, RO, 0, 0) \
	X(P, o, m, CLASS_VERSION, "ClassVersion", 8, 8, DEC, RO, 0, 0) \
	X(P, o, m, CAPABILITY_MASK, "CapabilityMask", 16, 16, HEX, RO, 0, 0) \
	X(P, o, m, CAPABILITY_MASK2, "CapabilityMask2", 32, 27, HEX, RO, 0, 0) \
	X(P, o, m, RESP_TIME, "RespTimeVal", 59, 5, DEC, RO, 0, 0) \
	X(P, o, m, REDIRECT_GID, "RedirectGID", 64, 128, GID, RO, 0, 0) \
	X(P, o, m, REDIRECT_TRAFFIC_CLASS, "RedirectTC", 192, 8, DEC, RO, 0, 0) \
	X(P, o, m, REDIRECT_SL, "RedirectSL", 200, 4, DEC, RO, 0, 0) \
	X(P, o, m, REDIRECT_FLOW_LABEL, "RedirectFL", 204, 20, DEC, RO, 0, 0) \
	X(P, o, m, REDIRECT_LID, "RedirectLID", 224, 16, DEC, RO, 0, 0) \
	X(P, o, m, REDIRECT_PKEY, "RedirectPKey", 240, 16, HEX, RO, 0, 0) \
	X(P, o, m, REDIRECT_QP, "RedirectQP", 264, 24, HEX, RO, 0, 0) \
	X(P, o, m, REDIRECT_QKEY, "RedirectQKey", 288, 32, HEX, RO, 0, 0) \
	X(P, o, m, TRAP_GID, "TrapGID", 320, 128, GID, RO, 0, 0) \
	X(P, o, m, TRAP_TRAFFIC_CLASS, "TrapTC", 448, 8, DEC, RO, 0, 0) \
	X(P, o, m, TRAP_SL, "TrapSL", 456, 4, DEC, RO, 0, 0) \
	X(P, o, m, TRAP_FLOW_LABEL, "TrapFL", 460, 20, DEC, RO, 0, 0) \
	X(P, o, m, TRAP_LID, "TrapLID", 480, 16, DEC, RO, 0, 0) \
	X(P, o, m, TRAP_PKEY, "TrapPKey", 496, 16, HEX, RO, 0, 0) \
	X(P, o, m, TRAP_HOP_LIMIT, "TrapHL", 512, 8, DEC, RO, 0, 0) \
	X(P, o, m, TRAP_QP, "TrapQP", 520, 24, HEX, RO, 0, 0) \
	X(P, o, m, TRAP_QKEY, "TrapQKey", 544, 32, HEX, RO, 0, 0)

/* An SMP has no room for the issuer's GID. */
#define MDL_NOTICE_FIELDS_(X, P, o, m) \
	X(P, o, m, IS_GENERIC, "NoticeIsGeneric", 0, 1, DEC, RO, 0, 0) \
	X(P, o, m, TYPE, "NoticeType", 1, 7, DEC, RO, 0, 0) \
	X(P, o, m, PRODUCER_TYPE, "NoticeProducerType", 8, 24, DEC, RO, 0, 0) \
	X(P, o, m, TRAP_NUMBER, "NoticeTrapNumber", 32, 16, DEC, RO, 0, 0) \
	X(P, o, m, ISSUER_LID, "NoticeIssuerLID", 48, 16, DEC, RO, 0, 0) \
	X(P, o, m, TOGGLE, "NoticeToggle", 64, 1, DEC, RO, 0, 0) \
	X(P, o, m, COUNT, "NoticeCount", 65, 15, DEC, RO, 0, 0) \
	X(P, o, m, DETAILS, "NoticeDataDetails", 80, 432, BYTES, RO, 0, 0) \
	X(P, o, m, ISSUER_GID, "NoticeIssuerGID", 512, 128, GID, RO, 0, 0)

#define MDL_INFORM_INFO_FIELDS_(X, P, o, m) \
	X(P, o, m, GID, "GID", 0, 128, GID, RO, 0, 1) \
	X(P, o, m, LID_RANGE_BEGIN, "LIDRangeBegin", 128, 16, DEC, RO, 1, 1) \
	X(P, o, m, LID_RANGE_END, "LIDRangeEnd", 144, 16, DEC, RO, 2, 1) \
	X(P, o, m, IS_GENERIC, "IsGeneric", 176, 8, DEC, RO, 4, 1) \
	X(P, o, m, SUBSCRIBE, "Subscribe", 184, 8, DEC, RO, 5, 1) \
	X(P, o, m, TYPE, "Type", 192, 16, HEX, RO, 6, 1) \
	X(P, o, m, TRAP_NUMBER, "TrapNumber", 208, 16, DEC, RO, 7, 1) \
	X(P, o, m, QPN, "QPN", 224, 24, HEX, RO, 8, 1) \
	X(P, o, m, RESP_TIME, "RespTimeValue", 251, 5, DEC, RO, 10, 1) \
	X(P, o, m, PRODUCER_TYPE, "ProducerType", 264, 24, HEX, RO, 12, 1)
/* clang-format on */

#endif
