/* The places of fields according to libibmad. */
#include <infiniband/mad.h>
#include <strings.h>

#include "catalog.h"

/* clang-format off */
/* Where to look for a table's names. libibmad appends late fields to the end of its enum. */
static const struct {
	const char *prefix;
	enum MAD_FIELDS first, last;
} ranges[] = {
	{ "MDL_MAD_", IB_MAD_CLASSVER_F, IB_MAD_ATTRMOD_F },
	{ "MDL_SMP_", IB_DRSMP_HOPCNT_F, IB_DRSMP_RPATH_F },
	{ "MDL_SA_", IB_SA_MKEY_F, IB_SA_COMPMASK_F },
	{ "MDL_VENDOR_", IB_VEND2_OUI_F, IB_VEND2_OUI_F },
	{ "MDL_CLASS_PORT_INFO_", IB_CPI_BASEVER_F, IB_CPI_TRAP_QKEY_F },
	{ "MDL_NOTICE_", IB_NOTICE_IS_GENERIC_F, IB_NOTICE_DATA_DETAILS_F },
	{ "MDL_NODE_DESCRIPTION_", IB_NODE_DESC_F, IB_NODE_DESC_F },
	{ "MDL_NODE_INFO_", IB_NODE_FIRST_F, IB_NODE_VENDORID_F },
	{ "MDL_SWITCH_INFO_", IB_SW_FIRST_F, IB_SW_MCAST_FDB_TOP_F },
	{ "MDL_GUID_INFO_", IB_GI_GUID0_F, IB_GI_GUID7_F },
	{ "MDL_PORT_INFO_", IB_PORT_FIRST_F, IB_PORT_LINK_ROUND_TRIP_F },
	{ "MDL_PORT_INFO_", IB_PORT_CAPMASK2_F, IB_PORT_LINK_SPEED_EXT_ENABLED_F },
	{ "MDL_SL_TO_VL_", IB_SLTOVL_MAPPING_TABLE_F, IB_SLTOVL_MAPPING_TABLE_F },
	{ "MDL_VL_ARBITRATION_", IB_VL_ARBITRATION_TABLE_F, IB_VL_ARBITRATION_TABLE_F },
	{ "MDL_LINEAR_FORWARDING_", IB_LINEAR_FORW_TBL_F, IB_LINEAR_FORW_TBL_F },
	{ "MDL_MULTICAST_FORWARDING_", IB_MULTICAST_FORW_TBL_F, IB_MULTICAST_FORW_TBL_F },
	{ "MDL_SM_INFO_", IB_SMINFO_GUID_F, IB_SMINFO_STATE_F },
	{ "MDL_MLNX_PORT_INFO_", IB_MLNX_EXT_PORT_STATE_CHG_ENABLE_F,
	  IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F },
	{ "MDL_PORT_COUNTERS_EXT_", IB_PC_EXT_FIRST_F, IB_PC_EXT_RCV_MPKTS_F },
	{ "MDL_PORT_COUNTERS_EXT_", IB_PC_EXT_COUNTER_SELECT2_F, IB_PC_EXT_QP1_DROP_F },
	{ "MDL_RCV_ERROR_DETAILS_", IB_PC_FIRST_F, IB_PC_COUNTER_SELECT_F },
	{ "MDL_RCV_ERROR_DETAILS_", IB_PC_RCV_LOCAL_PHY_ERR_F, IB_PC_RCV_LOOPING_ERR_F },
	{ "MDL_XMIT_DISCARD_DETAILS_", IB_PC_FIRST_F, IB_PC_COUNTER_SELECT_F },
	{ "MDL_XMIT_DISCARD_DETAILS_", IB_PC_XMT_INACT_DISC_F, IB_PC_XMT_SW_HOL_DISC_F },
	{ "MDL_NODE_RECORD_", IB_SA_NR_FIRST_F, IB_SA_NR_NODEDESC_F },
	{ "MDL_GUID_INFO_RECORD_", IB_SA_GIR_LID_F, IB_SA_GIR_GUID7_F },
	/*
	 * These two stop short. libibmad has PortCounters' QP1Dropped and the FEC modes of HDR and
	 * NDR in the wrong half of their words: QP1Dropped lies on VL15Dropped, and
	 * HDRFECModeSupported on EDRFECModeEnabled.
	 */
	{ "MDL_PORT_COUNTERS_", IB_PC_FIRST_F, IB_PC_XMT_WAIT_F },
	{ "MDL_PORT_INFO_EXTENDED_", IB_PORT_EXT_FIRST_F, IB_PORT_EXT_EDR_FEC_MODE_ENABLED_F },
};

/* Fields whose names differ. One of ours may be two of theirs. */
static const struct {
	const char *symbol;
	enum MAD_FIELDS parts[2];
} pairs[] = {
	{ "MDL_MAD_METHOD", { IB_MAD_RESPONSE_F, IB_MAD_METHOD_F } },
	{ "MDL_PATH_RECORD_DGID", { IB_SA_PR_DGID_F } },
	{ "MDL_PATH_RECORD_SGID", { IB_SA_PR_SGID_F } },
	{ "MDL_PATH_RECORD_DLID", { IB_SA_PR_DLID_F } },
	{ "MDL_PATH_RECORD_SLID", { IB_SA_PR_SLID_F } },
	{ "MDL_PATH_RECORD_NUM_PATHS", { IB_SA_PR_NPATH_F } },
	{ "MDL_PATH_RECORD_SL", { IB_SA_PR_SL_F } },
	{ "MDL_MC_MEMBER_RECORD_MGID", { IB_SA_MCM_MGID_F } },
	{ "MDL_MC_MEMBER_RECORD_PORT_GID", { IB_SA_MCM_PORTGID_F } },
	{ "MDL_MC_MEMBER_RECORD_QKEY", { IB_SA_MCM_QKEY_F } },
	{ "MDL_MC_MEMBER_RECORD_MLID", { IB_SA_MCM_MLID_F } },
	{ "MDL_MC_MEMBER_RECORD_SL", { IB_SA_MCM_SL_F } },
	{ "MDL_MC_MEMBER_RECORD_MTU", { IB_SA_MCM_MTU_F } },
	{ "MDL_MC_MEMBER_RECORD_RATE", { IB_SA_MCM_RATE_F } },
	{ "MDL_MC_MEMBER_RECORD_TRAFFIC_CLASS", { IB_SA_MCM_TCLASS_F } },
	{ "MDL_MC_MEMBER_RECORD_PKEY", { IB_SA_MCM_PKEY_F } },
	{ "MDL_MC_MEMBER_RECORD_FLOW_LABEL", { IB_SA_MCM_FLOW_LABEL_F } },
	{ "MDL_MC_MEMBER_RECORD_JOIN_STATE", { IB_SA_MCM_JOIN_STATE_F } },
	{ "MDL_MC_MEMBER_RECORD_PROXY_JOIN", { IB_SA_MCM_PROXY_JOIN_F } },
	{ "MDL_SERVICE_RECORD_ID", { IB_SA_SR_ID_F } },
	{ "MDL_SERVICE_RECORD_GID", { IB_SA_SR_GID_F } },
	{ "MDL_SERVICE_RECORD_PKEY", { IB_SA_SR_PKEY_F } },
	{ "MDL_SERVICE_RECORD_LEASE", { IB_SA_SR_LEASE_F } },
	{ "MDL_SERVICE_RECORD_KEY", { IB_SA_SR_KEY_F } },
	{ "MDL_SERVICE_RECORD_NAME", { IB_SA_SR_NAME_F } },
};
/* clang-format on */

/* libibmad spills a value that is too wide into the next field, so it is asked for the widest. */
static void set_all_ones(uint8_t *bits, enum MAD_FIELDS field)
{
	uint64_t widest[MDL_MAD_SIZE / 8] = { 0 };
	uint8_t ones[MDL_MAD_SIZE];

	memset(ones, 0xff, sizeof(ones));
	mad_decode_field(ones, field, widest);
	mad_encode_field(bits, field, widest);
}

static void judge(struct row *row, enum MAD_FIELDS field, enum MAD_FIELDS other)
{
	uint8_t bits[MDL_MAD_SIZE] = { 0 };

	set_all_ones(bits, field);
	if (other != IB_NO_FIELD)
		set_all_ones(bits, other);
	row_judge(row, JUDGE_IBMAD, bits, sizeof(bits));
}

static void judge_by_name(struct row *row, enum MAD_FIELDS first, enum MAD_FIELDS last)
{
	for (enum MAD_FIELDS field = first; field <= last; field++)
		if (!strcasecmp(mad_field_name(field), row->name))
			judge(row, field, IB_NO_FIELD);
}

void judge_by_ibmad(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		for (struct row *row = rows; row < rows + row_count; row++)
			if (!strcmp(row->prefix, ranges[i].prefix))
				judge_by_name(row, ranges[i].first, ranges[i].last);
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		judge(row_of(pairs[i].symbol), pairs[i].parts[0], pairs[i].parts[1]);
}
