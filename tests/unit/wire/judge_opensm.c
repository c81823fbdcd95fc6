/* The places of the fields that libibmad lacks, according to OpenSM's structs and accessors. */
#include <endian.h>
#include <iba/ib_types.h>
#include <stdio.h>

#include "catalog.h"

#define MEMBER(symbol, type, member)                                         \
	{                                                                    \
#symbol, offsetof(type, member), sizeof(((type *)0)->member) \
	}
#define DETAIL(symbol, member) MEMBER(symbol, ib_mad_notice_attr_t, data_details.member)
#define EMBEDDING(prefix, type, member)         \
	{                                       \
#prefix, offsetof(type, member) \
	}

static const struct {
	const char *symbol;
	size_t offset, size;
} members[] = {
	MEMBER(MDL_NOTICE_ISSUER_GID, ib_mad_notice_attr_t, issuer_gid),
	DETAIL(MDL_NOTICE_64_GID, ntc_64_67.gid),
	DETAIL(MDL_NOTICE_128_LID, ntc_128.sw_lid),
	DETAIL(MDL_NOTICE_129_LID, ntc_129_131.lid),
	DETAIL(MDL_NOTICE_129_PORT, ntc_129_131.port_num),
	DETAIL(MDL_NOTICE_144_LID, ntc_144.lid),
	DETAIL(MDL_NOTICE_144_CAPABILITY_MASK, ntc_144.new_cap_mask),
	DETAIL(MDL_NOTICE_144_CHANGE_FLAGS, ntc_144.change_flgs),
	DETAIL(MDL_NOTICE_144_CAPABILITY_MASK2, ntc_144.cap_mask2),
	DETAIL(MDL_NOTICE_145_LID, ntc_145.lid),
	DETAIL(MDL_NOTICE_145_SYSTEM_GUID, ntc_145.new_sys_guid),
	DETAIL(MDL_NOTICE_256_LID, ntc_256.lid),
	DETAIL(MDL_NOTICE_256_DR_SLID, ntc_256.dr_slid),
	DETAIL(MDL_NOTICE_256_METHOD, ntc_256.method),
	DETAIL(MDL_NOTICE_256_ATTRIBUTE, ntc_256.attr_id),
	DETAIL(MDL_NOTICE_256_MODIFIER, ntc_256.attr_mod),
	DETAIL(MDL_NOTICE_256_M_KEY, ntc_256.mkey),
	DETAIL(MDL_NOTICE_256_RETURN_PATH, ntc_256.dr_rtn_path),
	DETAIL(MDL_NOTICE_257_SLID, ntc_257_258.lid1),
	DETAIL(MDL_NOTICE_257_DLID, ntc_257_258.lid2),
	DETAIL(MDL_NOTICE_257_KEY, ntc_257_258.key),
	DETAIL(MDL_NOTICE_257_SGID, ntc_257_258.gid1),
	DETAIL(MDL_NOTICE_257_DGID, ntc_257_258.gid2),
	MEMBER(MDL_INFORM_INFO_GID, ib_inform_info_t, gid),
	MEMBER(MDL_INFORM_INFO_LID_RANGE_BEGIN, ib_inform_info_t, lid_range_begin),
	MEMBER(MDL_INFORM_INFO_LID_RANGE_END, ib_inform_info_t, lid_range_end),
	MEMBER(MDL_INFORM_INFO_IS_GENERIC, ib_inform_info_t, is_generic),
	MEMBER(MDL_INFORM_INFO_SUBSCRIBE, ib_inform_info_t, subscribe),
	MEMBER(MDL_INFORM_INFO_TYPE, ib_inform_info_t, trap_type),
	MEMBER(MDL_INFORM_INFO_TRAP_NUMBER, ib_inform_info_t, g_or_v.generic.trap_num),
	MEMBER(MDL_PKEY_TABLE_PKEYS, ib_pkey_table_t, pkey_entry),
	MEMBER(MDL_PORT_INFO_EXTENDED_HDR_FEC_SUPPORTED, ib_port_info_ext_t, hdr_fec_mode_sup),
	MEMBER(MDL_PORT_INFO_EXTENDED_HDR_FEC_ENABLED, ib_port_info_ext_t, hdr_fec_mode_enable),
	MEMBER(MDL_PORT_COUNTERS_QP1_DROPPED, ib_port_counters_t, qp1_dropped),
	MEMBER(MDL_PORT_INFO_RECORD_END_PORT_LID, ib_portinfo_record_t, lid),
	MEMBER(MDL_PORT_INFO_RECORD_PORT, ib_portinfo_record_t, port_num),
	MEMBER(MDL_PORT_INFO_RECORD_OPTIONS, ib_portinfo_record_t, options),
	MEMBER(MDL_SL_TO_VL_RECORD_LID, ib_slvl_table_record_t, lid),
	MEMBER(MDL_SL_TO_VL_RECORD_IN_PORT, ib_slvl_table_record_t, in_port_num),
	MEMBER(MDL_SL_TO_VL_RECORD_OUT_PORT, ib_slvl_table_record_t, out_port_num),
	MEMBER(MDL_SWITCH_INFO_RECORD_LID, ib_switch_info_record_t, lid),
	MEMBER(MDL_LINEAR_FORWARDING_RECORD_LID, ib_lft_record_t, lid),
	MEMBER(MDL_LINEAR_FORWARDING_RECORD_BLOCK, ib_lft_record_t, block_num),
	MEMBER(MDL_MULTICAST_FORWARDING_RECORD_LID, ib_mft_record_t, lid),
	MEMBER(MDL_SM_INFO_RECORD_LID, ib_sminfo_record_t, lid),
	MEMBER(MDL_LINK_RECORD_FROM_LID, ib_link_record_t, from_lid),
	MEMBER(MDL_LINK_RECORD_FROM_PORT, ib_link_record_t, from_port_num),
	MEMBER(MDL_LINK_RECORD_TO_PORT, ib_link_record_t, to_port_num),
	MEMBER(MDL_LINK_RECORD_TO_LID, ib_link_record_t, to_lid),
	MEMBER(MDL_SERVICE_RECORD_DATA8, ib_service_record_t, service_data8),
	MEMBER(MDL_SERVICE_RECORD_DATA16, ib_service_record_t, service_data16),
	MEMBER(MDL_SERVICE_RECORD_DATA32, ib_service_record_t, service_data32),
	MEMBER(MDL_SERVICE_RECORD_DATA64, ib_service_record_t, service_data64),
	MEMBER(MDL_PKEY_TABLE_RECORD_LID, ib_pkey_table_record_t, lid),
	MEMBER(MDL_PKEY_TABLE_RECORD_BLOCK, ib_pkey_table_record_t, block_num),
	MEMBER(MDL_PKEY_TABLE_RECORD_PORT, ib_pkey_table_record_t, port_num),
	MEMBER(MDL_PATH_RECORD_SERVICE_ID, ib_path_rec_t, service_id),
	MEMBER(MDL_PATH_RECORD_TRAFFIC_CLASS, ib_path_rec_t, tclass),
	MEMBER(MDL_PATH_RECORD_PKEY, ib_path_rec_t, pkey),
	MEMBER(MDL_PATH_RECORD_PREFERENCE, ib_path_rec_t, preference),
	MEMBER(MDL_VL_ARBITRATION_RECORD_LID, ib_vl_arb_table_record_t, lid),
	MEMBER(MDL_VL_ARBITRATION_RECORD_PORT, ib_vl_arb_table_record_t, port_num),
	MEMBER(MDL_VL_ARBITRATION_RECORD_BLOCK, ib_vl_arb_table_record_t, block_num),
	MEMBER(MDL_INFORM_INFO_RECORD_SUBSCRIBER_GID, ib_inform_info_record_t, subscriber_gid),
	MEMBER(MDL_INFORM_INFO_RECORD_ENUM, ib_inform_info_record_t, subscriber_enum),
};

/* The prefix of a record is that of the attribute in it, and "RECORD_". */
static const struct {
	const char *prefix;
	size_t offset;
} embeddings[] = {
	EMBEDDING(MDL_PORT_INFO_, ib_portinfo_record_t, port_info),
	EMBEDDING(MDL_SL_TO_VL_, ib_slvl_table_record_t, slvl_tbl),
	EMBEDDING(MDL_SWITCH_INFO_, ib_switch_info_record_t, switch_info),
	EMBEDDING(MDL_LINEAR_FORWARDING_, ib_lft_record_t, lft),
	EMBEDDING(MDL_MULTICAST_FORWARDING_, ib_mft_record_t, mft),
	EMBEDDING(MDL_SM_INFO_, ib_sminfo_record_t, sm_info),
	EMBEDDING(MDL_PKEY_TABLE_, ib_pkey_table_record_t, pkey_tbl),
	EMBEDDING(MDL_VL_ARBITRATION_, ib_vl_arb_table_record_t, vl_arb_tbl),
	EMBEDDING(MDL_INFORM_INFO_, ib_inform_info_record_t, inform_info),
};

/* Where fields share a member, OpenSM's masks and accessors set the bits of one in this. */
static union {
	ib_path_rec_t path;
	ib_member_rec_t member;
	ib_mft_record_t mft;
	ib_inform_info_t inform;
	ib_mad_notice_attr_t notice;
	uint8_t bytes[MDL_MAD_SIZE];
} bits;

static void judge(const char *symbol)
{
	row_judge(row_of(symbol), JUDGE_OPENSM, &bits, sizeof(bits));
	memset(&bits, 0, sizeof(bits));
}

static void judge_selected(uint8_t *byte, const char *selector, const char *value)
{
	*byte = IB_PATH_REC_SELECTOR_MASK;
	judge(selector);
	*byte = IB_PATH_REC_BASE_MASK;
	judge(value);
}

static void judge_path_record(void)
{
	const ib_path_rec_t ones = { .num_path = UINT8_MAX };
	ib_net32_t flow_label = 0, hop_limit = 0;

	/* This word has only getters: a field is the bits that its getter sees. */
	for (int bit = 0; bit < 32; bit++) {
		ib_path_rec_t probe = { .hop_flow_raw = UINT32_C(1) << bit };

		flow_label |= ib_path_rec_flow_lbl(&probe) ? probe.hop_flow_raw : 0;
		hop_limit |= ib_path_rec_hop_limit(&probe) ? probe.hop_flow_raw : 0;
	}
	bits.path.hop_flow_raw = flow_label;
	judge("MDL_PATH_RECORD_FLOW_LABEL");
	bits.path.hop_flow_raw = hop_limit;
	judge("MDL_PATH_RECORD_HOP_LIMIT");
	bits.path.num_path = ~ib_path_rec_num_path(&ones);
	judge("MDL_PATH_RECORD_REVERSIBLE");
	bits.path.qos_class_sl = htobe16(IB_PATH_REC_QOS_CLASS_MASK);
	judge("MDL_PATH_RECORD_QOS_CLASS");
	judge_selected(&bits.path.mtu, "MDL_PATH_RECORD_MTU_SELECTOR", "MDL_PATH_RECORD_MTU");
	judge_selected(&bits.path.rate, "MDL_PATH_RECORD_RATE_SELECTOR", "MDL_PATH_RECORD_RATE");
	judge_selected(&bits.path.pkt_life, "MDL_PATH_RECORD_LIFETIME_SELECTOR",
		       "MDL_PATH_RECORD_LIFETIME");
}

static void judge_member_record(void)
{
	judge_selected(&bits.member.mtu, "MDL_MC_MEMBER_RECORD_MTU_SELECTOR",
		       "MDL_MC_MEMBER_RECORD_MTU");
	judge_selected(&bits.member.rate, "MDL_MC_MEMBER_RECORD_RATE_SELECTOR",
		       "MDL_MC_MEMBER_RECORD_RATE");
	judge_selected(&bits.member.pkt_life, "MDL_MC_MEMBER_RECORD_LIFETIME_SELECTOR",
		       "MDL_MC_MEMBER_RECORD_LIFETIME");
	bits.member.sl_flow_hop = ib_member_set_sl_flow_hop(0, 0, UINT8_MAX);
	judge("MDL_MC_MEMBER_RECORD_HOP_LIMIT");
	bits.member.scope_state = ib_member_set_scope_state(UINT8_MAX, 0);
	judge("MDL_MC_MEMBER_RECORD_SCOPE");
}

static void judge_multicast_forwarding_record(void)
{
	/* The mask is that of the SMP's modifier, whose upper half the record repeats. */
	bits.mft.position_block_num = htobe16(IB_MCAST_POSITION_MASK_HO >> 16);
	judge("MDL_MULTICAST_FORWARDING_RECORD_POSITION");
	bits.mft.position_block_num = htobe16(IB_MCAST_BLOCK_ID_MASK_HO);
	judge("MDL_MULTICAST_FORWARDING_RECORD_BLOCK");
}

static void judge_inform_info(void)
{
	ib_net32_t qpn;
	uint8_t time;

	ib_inform_info_get_qpn_resp_time(UINT32_MAX, &qpn, &time);
	ib_inform_info_set_qpn(&bits.inform, qpn);
	judge("MDL_INFORM_INFO_QPN");
	bits.inform.g_or_v.generic.qpn_resp_time_val = htobe32(time);
	judge("MDL_INFORM_INFO_RESP_TIME");
	bits.inform.g_or_v.generic.node_type_msb = UINT8_MAX;
	bits.inform.g_or_v.generic.node_type_lsb = UINT16_MAX;
	judge("MDL_INFORM_INFO_PRODUCER_TYPE");
}

/* OpenSM gives the parts of the two QP words only in comments: "4b sl, 4b pad, 24b qp1". */
static void judge_notice_details(void)
{
	bits.notice.data_details.ntc_144.local_changes = TRAP_144_MASK_OTHER_LOCAL_CHANGES;
	judge("MDL_NOTICE_144_OTHER_CHANGES");
	bits.notice.data_details.ntc_257_258.qp1 = htobe32(0xf0000000);
	judge("MDL_NOTICE_257_SL");
	bits.notice.data_details.ntc_257_258.qp1 = htobe32(0xffffff);
	judge("MDL_NOTICE_257_SOURCE_QP");
	bits.notice.data_details.ntc_257_258.qp2 = htobe32(0xffffff);
	judge("MDL_NOTICE_257_DESTINATION_QP");
	/* These masks are those of osm_dump_notice(). */
	bits.notice.data_details.ntc_256.dr_trunc_hop = 0x80;
	judge("MDL_NOTICE_256_IS_DIRECTED");
	bits.notice.data_details.ntc_256.dr_trunc_hop = 0x40;
	judge("MDL_NOTICE_256_IS_TRUNCATED");
	bits.notice.data_details.ntc_256.dr_trunc_hop = 0x3f;
	judge("MDL_NOTICE_256_HOP_COUNT");
}

static void judge_trap_numbers(void)
{
	assert_int_equal(MDL_TRAP_GID_IN_SERVICE, SM_GID_IN_SERVICE_TRAP);
	assert_int_equal(MDL_TRAP_GID_OUT_OF_SERVICE, SM_GID_OUT_OF_SERVICE_TRAP);
	assert_int_equal(MDL_TRAP_GROUP_CREATED, SM_MGID_CREATED_TRAP);
	assert_int_equal(MDL_TRAP_GROUP_DELETED, SM_MGID_DESTROYED_TRAP);
	assert_int_equal(MDL_TRAP_LINK_STATE, SM_LINK_STATE_CHANGED_TRAP);
	assert_int_equal(MDL_TRAP_LINK_INTEGRITY, SM_LINK_INTEGRITY_THRESHOLD_TRAP);
	assert_int_equal(MDL_TRAP_BUFFER_OVERRUN, SM_BUFFER_OVERRUN_THRESHOLD_TRAP);
	assert_int_equal(MDL_TRAP_FLOW_CONTROL, SM_WATCHDOG_TIMER_EXPIRED_TRAP);
	assert_int_equal(MDL_TRAP_LOCAL_CHANGE, SM_LOCAL_CHANGES_TRAP);
	assert_int_equal(MDL_TRAP_SYSTEM_GUID, SM_SYS_IMG_GUID_CHANGED_TRAP);
	assert_int_equal(MDL_TRAP_BAD_M_KEY, SM_BAD_MKEY_TRAP);
	assert_int_equal(MDL_TRAP_BAD_PKEY, SM_BAD_PKEY_TRAP);
	assert_int_equal(MDL_TRAP_BAD_QKEY, SM_BAD_QKEY_TRAP);
}

static void judge_embedding(const char *prefix, size_t offset)
{
	for (struct row *inner = rows; inner < rows + row_count; inner++) {
		struct row *outer;
		char symbol[128];

		if (strcmp(inner->prefix, prefix))
			continue;
		snprintf(symbol, sizeof(symbol), "%sRECORD_%s", prefix,
			 inner->symbol + strlen(prefix));
		outer = row_of(symbol);
		if (mdl_field_offset(outer->field) != mdl_field_offset(inner->field) + offset * 8 ||
		    mdl_field_width(outer->field) != mdl_field_width(inner->field))
			fail_msg("%s is not %s moved by %zu bytes", symbol, inner->symbol, offset);
		if (inner->judge && !outer->judge)
			outer->judge = JUDGE_EMBEDDING;
	}
}

void judge_by_opensm(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		memset(bits.bytes + members[i].offset, 0xff, members[i].size);
		judge(members[i].symbol);
	}
	judge_path_record();
	judge_member_record();
	judge_multicast_forwarding_record();
	judge_inform_info();
	judge_notice_details();
	judge_trap_numbers();
	for (size_t i = 0; i < ARRAY_SIZE(embeddings); i++)
		judge_embedding(embeddings[i].prefix, embeddings[i].offset);
}
