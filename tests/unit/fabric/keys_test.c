/* M_Key, P_Key and Q_Key, and the addresses that a receiver sees. */
#include "fixture.h"

enum { KEY = 0x1234, WRONG_KEY = 0x4321, STORAGE = 0x0042 };

struct reading {
	bool ended;
	int error;
	uint64_t key;
};

static void read_key(const struct mdl_completion *completion, void *arg)
{
	*(struct reading *)arg = (struct reading){
		.ended = true,
		.error = completion->error,
		.key = mdl_field_get(mdl_mad_data(completion->mad), MDL_PORT_INFO_M_KEY),
	};
}

/* A Get of the second host's PortInfo, or a Set that would change nothing. */
static struct reading access_with(uint8_t method, uint64_t key)
{
	struct reading reading = { 0 };
	struct mdl_mad *mad;

	assert_int_equal(mdl_mad_get(lab.smp, &mad), 0);
	mdl_field_set(mdl_mad_header(mad), MDL_SMP_M_KEY, key);
	memcpy(mdl_mad_data(mad), port_at(HOST2, 1)->info, SMP_DATA_SIZE);
	mdl_field_set(mdl_mad_data(mad), MDL_PORT_INFO_PHYSICAL_STATE, 0);
	mdl_send(lab.smp, mad,
		 MDL_OPTS(mdl_send_opts, .to.lid = HOST2, .method = method,
			  .attribute = MDL_ATTR_PORT_INFO, .done = read_key, .arg = &reading));
	while (!reading.ended)
		mdl_dispatch(lab.context, -1);
	return reading;
}

static void protect(unsigned level, unsigned lease_seconds)
{
	assert_int_equal(set_port(HOST2, 1, MDL_PORT_INFO_M_KEY_PROTECT, level), 0);
	assert_int_equal(set_port(HOST2, 1, MDL_PORT_INFO_M_KEY_LEASE, lease_seconds), 0);
	assert_int_equal(set_port(HOST2, 1, MDL_PORT_INFO_M_KEY, KEY), 0);
}

static void each_level_of_protection_shows_less_to_a_wrong_key(void **state)
{
	for (unsigned level = 0; level <= 3; level++) {
		struct reading reading;

		lab_open(NULL);
		protect(level, 0);
		reading = access_with(MDL_METHOD_GET, WRONG_KEY);
		assert_int_equal(reading.error, level < 2 ? 0 : -ETIMEDOUT);
		if (level < 2)
			assert_int_equal(reading.key, level ? 0 : KEY);
		assert_int_equal(access_with(MDL_METHOD_SET, WRONG_KEY).error, -ETIMEDOUT);
		assert_int_equal(field_at(HOST2, 1, M_KEY_VIOLATIONS), level < 2 ? 1 : 2);
		assert_int_equal(trap_field(0, MDL_NOTICE_TRAP_NUMBER), 256);

		reading = access_with(MDL_METHOD_SET, KEY);
		assert_int_equal(reading.error, 0);
		assert_int_equal(reading.key, KEY);
		assert_int_equal(lab_close(NULL), 0);
	}
}

static void a_lease_that_runs_out_lifts_the_protection(void **state)
{
	protect(2, 10);
	control("wait 100");
	assert_int_equal(access_with(MDL_METHOD_GET, WRONG_KEY).error, -ETIMEDOUT);
	control("wait 9.8");
	assert_int_equal(access_with(MDL_METHOD_GET, WRONG_KEY).error, -ETIMEDOUT);
	control("wait 0.1");
	assert_int_equal(access_with(MDL_METHOD_GET, WRONG_KEY).error, 0);
	assert_int_equal(access_with(MDL_METHOD_GET, WRONG_KEY).key, KEY);
	assert_int_equal(access_with(MDL_METHOD_SET, WRONG_KEY).error, -ETIMEDOUT);
}

static void the_right_key_stops_the_lease(void **state)
{
	protect(2, 10);
	assert_int_equal(access_with(MDL_METHOD_GET, WRONG_KEY).error, -ETIMEDOUT);
	assert_int_equal(access_with(MDL_METHOD_GET, KEY).error, 0);
	control("wait 100");
	assert_int_equal(access_with(MDL_METHOD_GET, WRONG_KEY).error, -ETIMEDOUT);
}

static void a_lease_of_zero_never_runs_out(void **state)
{
	protect(2, 0);
	assert_int_equal(access_with(MDL_METHOD_GET, WRONG_KEY).error, -ETIMEDOUT);
	control("wait 100000");
	assert_int_equal(access_with(MDL_METHOD_GET, WRONG_KEY).error, -ETIMEDOUT);
}

/* Makes @pkey the second entry of the table. */
static void enrol(uint16_t lid, unsigned number, uint16_t pkey)
{
	uint16_t table[32] = { MDL_PKEY_DEFAULT, htobe16(pkey) };

	assert_int_equal(mdl_set(lab.smp, TO(.lid = lid), MDL_ATTR_PKEY_TABLE, number << 16, table,
				 sizeof(table)),
			 0);
}

static void limited_members_reach_only_a_full_one(void **state)
{
	struct mdl_agent *full = open_client("host001", VENDOR_CLASS);
	struct mdl_agent *limited = open_client("host002", VENDOR_CLASS);

	enrol(HOST1, 0, STORAGE | PKEY_FULL);
	enrol(HOST2, 0, STORAGE);
	enrol(HOST3, 0, STORAGE);
	open_server("host001");
	open_server("host002");
	open_server("host003");
	assert_int_equal(mdl_port_find_pkey(open_port("host002"), STORAGE), 1);

	assert_int_equal(ping(full, TO(.lid = HOST2, .pkey_index = 1)), 0);
	assert_int_equal(ping(full, TO(.lid = HOST3, .pkey_index = 1)), 0);
	assert_int_equal(ping(limited, TO(.lid = HOST1, .pkey_index = 1)), 0);
	assert_int_equal(lab.requests[2].from.pkey_index, 1);
	assert_int_equal(lab.trap_count, 0);

	assert_int_equal(ping(limited, TO(.lid = HOST3, .pkey_index = 1)), -ETIMEDOUT);
	assert_string_equal(lab.drop, "\"host003 mlx5_0\":1: bad P_Key");
	assert_int_equal(field_at(HOST3, 1, PKEY_VIOLATIONS), 1);
	assert_int_equal(trap_field(0, MDL_NOTICE_TRAP_NUMBER), 257);
	assert_int_equal(ping(limited, TO(.lid = HOST3)), 0);

	assert_int_equal(ping(full, TO(.lid = HOST4, .pkey_index = 1)), -ETIMEDOUT);
	assert_int_equal(field_at(HOST4, 1, PKEY_VIOLATIONS), 1);
}

static void an_enforcing_switch_port_passes_only_its_partitions(void **state)
{
	const struct mdl_address *to = TO(.lid = HOST2, .pkey_index = 1);

	enrol(HOST1, 0, STORAGE | PKEY_FULL);
	enrol(HOST2, 0, STORAGE | PKEY_FULL);
	assert_int_equal(ping(lab.pma, to), 0);

	assert_int_equal(set_port(LEAF1, 2, MDL_PORT_INFO_ENFORCE_OUTBOUND, 1), 0);
	assert_int_equal(ping(lab.pma, to), -ETIMEDOUT);
	assert_int_equal(counter_at(LEAF1, 2, XMIT_CONSTRAINT_ERRORS), 1);
	enrol(LEAF1, 2, STORAGE);
	assert_int_equal(ping(lab.pma, to), 0);

	assert_int_equal(set_port(LEAF1, 2, MDL_PORT_INFO_ENFORCE_INBOUND, 1), 0);
	assert_int_equal(ping(lab.pma, to), -ETIMEDOUT);
	assert_string_equal(lab.drop, "leaf1:2: the switch port lets no such P_Key in");
	assert_int_equal(counter_at(LEAF1, 2, RCV_CONSTRAINT_ERRORS), 1);
	enrol(LEAF1, 2, STORAGE | PKEY_FULL);
	assert_int_equal(ping(lab.pma, to), 0);
}

/* QP1 always sends its own Q_Key, as under Linux, so the packet is put on the wire by hand. */
static void a_bad_q_key_is_dropped_counted_and_trapped(void **state)
{
	struct packet packet = {
		.mad = { .base_version = 1,
			 .mgmt_class = MDL_CLASS_PERFORMANCE,
			 .class_version = 1,
			 .method = MDL_METHOD_GET },
		.slid = HOST1,
		.dlid = HOST3,
		.pkey = MDL_PKEY_DEFAULT,
		.source_qp = 1,
		.destination_qp = 1,
		.qkey = WRONG_KEY,
	};

	packet_send(port_at(HOST1, 1), &packet, BY_LID);
	control("wait 0.1");
	assert_string_equal(lab.drop, "\"host003 mlx5_0\":1: bad Q_Key");
	assert_int_equal(field_at(HOST3, 1, QKEY_VIOLATIONS), 1);
	assert_int_equal(trap_field(0, MDL_NOTICE_TRAP_NUMBER), 258);
	assert_memory_equal(lab.traps[0].mad.data + 12, "\0\x01\0\x03\0\0\x43\x21", 8);

	assert_int_equal(set_port(HOST3, 1, MDL_PORT_INFO_QKEY_VIOLATIONS, 0), 0);
	assert_int_equal(field_at(HOST3, 1, QKEY_VIOLATIONS), 0);
}

static void the_sl_and_the_grh_reach_the_receiver(void **state)
{
	struct mdl_agent *client = open_client("host001", VENDOR_CLASS);
	const struct mdl_address *from = &lab.requests[0].from;
	struct mdl_address to = {
		.lid = HOST8,
		.sl = 5,
		.has_grh = true,
		.hop_limit = 9,
		.traffic_class = 0x60,
		.flow_label = 0xabcde,
	};
	uint8_t source[GID_SIZE];

	open_server("host008");
	port_gid(port_at(HOST1, 1), 0, source);
	port_gid(port_at(HOST8, 1), 0, to.gid);
	assert_int_equal(ping(client, &to), 0);
	assert_int_equal(from->lid, HOST1);
	assert_int_equal(from->sl, 5);
	assert_true(from->has_grh);
	assert_int_equal(from->hop_limit, 9);
	assert_int_equal(from->traffic_class, 0x60);
	assert_int_equal(from->flow_label, 0xabcde);
	assert_memory_equal(from->gid, source, GID_SIZE);
	assert_int_equal(ping(lab.pma, &to), 0);

	to.gid[GID_SIZE - 1] ^= 0x80;
	assert_int_equal(ping(client, &to), -ETIMEDOUT);
	assert_contains(lab.drop, "it is for another GID");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		lab_own_test(each_level_of_protection_shows_less_to_a_wrong_key),
		lab_test(a_lease_that_runs_out_lifts_the_protection),
		lab_test(the_right_key_stops_the_lease),
		lab_test(a_lease_of_zero_never_runs_out),
		lab_test(limited_members_reach_only_a_full_one),
		lab_test(an_enforcing_switch_port_passes_only_its_partitions),
		lab_test(a_bad_q_key_is_dropped_counted_and_trapped),
		lab_test(the_sl_and_the_grh_reach_the_receiver),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
