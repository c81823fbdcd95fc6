/* Each kind of fault, the packets that it picks, and the seed that repeats a run. */
#include <stdio.h>

#include "fixture.h"

static struct mdl_agent *client;

static int setup(void **state)
{
	lab_open(NULL);
	client = open_client("host001", VENDOR_CLASS);
	open_server("host008");
	return 0;
}

/* Sends requests numbered from 1, all at once. Returns the numbers in the order of arrival. */
static const char *send_numbered(uint32_t count)
{
	static char order[SEEN_MAX + 1];

	lab.request_count = 0;
	for (uint32_t number = 1; number <= count; number++) {
		struct mdl_mad *mad;

		assert_int_equal(mdl_mad_get(client, &mad), 0);
		mdl_send(client, mad, MDL_OPTS(mdl_send_opts, .to.lid = HOST8, .modifier = number));
	}
	control("wait 1");
	memset(order, 0, sizeof(order));
	for (size_t i = 0; i < lab.request_count; i++)
		order[i] = (char)('0' + lab.requests[i].modifier);
	return order;
}

static uint64_t round_trip(struct mdl_agent *agent, uint16_t lid)
{
	uint64_t start = mdl_now(lab.context);

	assert_int_equal(ping(agent, TO(.lid = lid)), 0);
	return mdl_now(lab.context) - start;
}

static void nth_and_count_pick_the_packets_to_drop(void **state)
{
	control("fault drop --at host008 --nth 2");
	assert_string_equal(send_numbered(5), "1345");
	assert_string_equal(lab.drop, "\"host008 mlx5_0\":1: a fault drops it");
	control("fault drop --at host008 --nth 2 --count 3");
	assert_string_equal(send_numbered(5), "15");
	control("fault drop --at host008 --count 2");
	assert_string_equal(send_numbered(5), "345");
}

static void a_dropped_request_succeeds_one_timeout_later(void **state)
{
	struct mdl_agent *patient =
		open_agent(NULL, MDL_OPTS(mdl_agent_opts, .mgmt_class = MDL_CLASS_PERFORMANCE,
					  .timeout_ms = 250, .retries = 1));

	control("fault drop --nth 1");
	assert_int_equal(round_trip(patient, HOST8), 250 * MILLISECOND);
}

static void a_percentage_drops_about_that_share(void **state)
{
	unsigned lost = 0;

	control("fault drop --at host008 --percent 12.5");
	for (int i = 0; i < 4000; i++)
		lost += ping(lab.pma, TO(.lid = HOST8)) != 0;
	assert_in_range(lost, 430, 570);
}

static void a_duplicate_arrives_wherever_it_is_made(void **state)
{
	static const char *const places[] = { "", "--at leaf1:1", "--at leaf4", "--at host008" };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		control("fault duplicate --method Get %s", places[i]);
		assert_string_equal(send_numbered(1), "11");
		control("fault clear");
	}
	assert_int_equal(lab.drops, 0);
}

static void a_reordered_packet_is_overtaken_by_the_next(void **state)
{
	control("fault reorder --at host008 --nth 2");
	assert_string_equal(send_numbered(3), "132");
	assert_int_equal(lab.requests[2].time - lab.requests[1].time, 1);
	control("fault reorder --at host008");
	assert_string_equal(send_numbered(2), "21");
	assert_int_equal(round_trip(client, HOST8), 10 * MILLISECOND);
}

static void delays_add_up_and_keep_the_order(void **state)
{
	control("fault delay 2.5 --at host008");
	assert_int_equal(round_trip(client, HOST8), 2500 * MICROSECOND);
	control("fault delay 10");
	assert_int_equal(round_trip(client, HOST8), 22500 * MICROSECOND);
	assert_string_equal(send_numbered(5), "12345");
	control("fault clear 1");
	assert_int_equal(round_trip(client, HOST8), 20 * MILLISECOND);
}

static void a_held_packet_is_lost_with_its_cable(void **state)
{
	struct mdl_mad *mad;

	control("fault delay 50 --class 0x30");
	assert_int_equal(mdl_mad_get(client, &mad), 0);
	mdl_send(client, mad, MDL_OPTS(mdl_send_opts, .to.lid = HOST8));
	control("wait 0.01");
	control("link remove host001");
	control("fault clear");
	control("wait 1");
	assert_int_equal(lab.request_count, 0);
	assert_string_equal(lab.drop, "\"host001 mlx5_0\":1: the link is down");
}

static void a_status_answers_in_place_of_the_agent(void **state)
{
	control("fault status 0x1 --at host008");
	assert_int_equal(ping(client, TO(.lid = HOST8)), MDL_STATUS_BUSY);
	assert_int_equal(lab.request_count, 0);
	assert_int_equal(set_port(HOST8, 1, MDL_PORT_INFO_HOQ_LIFETIME, 3), MDL_STATUS_BUSY);
	assert_int_equal(field_at(HOST8, 1, HOQ_LIFETIME), 0);

	control("fault status 0x1c --attr NodeInfo --count 1");
	assert_int_equal(get_node_info(TO(.hop_count = 1, .path = { 1 })), 0x1c);
	assert_int_equal(get_node_info(TO(.hop_count = 1, .path = { 1 })), 0);
}

static void a_status_leaves_traps_alone(void **state)
{
	control("fault status 0x1");
	control("trap leaf2 128");
	control("wait 0.1");
	assert_int_equal(lab.trap_count, 1);
	assert_string_equal(control("fault list"), "1: status 0x0001 # hit 0 of 0\n");
}

static void class_and_attribute_narrow_a_fault(void **state)
{
	control("fault drop --attr NodeDescription");
	assert_int_equal(get_node_info(TO(.lid = HOST8)), 0);
	assert_int_equal(mdl_get(lab.smp, TO(.hop_count = 1, .path = { 1 }),
				 MDL_ATTR_NODE_DESCRIPTION, 0, NULL, 0),
			 -ETIMEDOUT);
	assert_int_equal(mdl_get(lab.pma, TO(.lid = HOST8), MDL_ATTR_NODE_DESCRIPTION, 0, NULL, 0),
			 0);
	control("fault drop --class pma");
	assert_int_equal(ping(lab.pma, TO(.lid = HOST8)), -ETIMEDOUT);
	assert_int_equal(ping(client, TO(.lid = HOST8)), 0);
}

static void a_fault_at_a_switch_sees_what_passes_through(void **state)
{
	control("fault drop --at leaf1:2");
	assert_int_equal(ping(lab.pma, TO(.lid = HOST8)), 0);
	assert_int_equal(ping(lab.pma, TO(.lid = HOST2)), -ETIMEDOUT);
	control("fault delay 1 --at leaf4");
	assert_int_equal(round_trip(client, HOST8), 2 * MILLISECOND);
}

static void a_fault_at_port_0_sees_only_what_is_for_the_switch(void **state)
{
	control("fault delay 5 --at leaf1:0 --class pma");
	assert_int_equal(round_trip(lab.pma, LEAF1), 5 * MILLISECOND);
	assert_int_equal(round_trip(lab.pma, HOST2), 0);
	control("fault status 0x1 --at leaf2:0");
	assert_int_equal(ping(lab.pma, TO(.lid = LEAF2)), MDL_STATUS_BUSY);
	control("fault drop --at leaf1:0");
	assert_int_equal(get_node_info(TO(.hop_count = 1, .path = { 1 })), -ETIMEDOUT);
	assert_int_equal(get_node_info(TO(.hop_count = 2, .path = { 1, 2 })), 0);
}

static void the_list_shows_each_fault_as_a_command(void **state)
{
	control("fault delay 0.25 --at host008:1 --attr portcounters --percent 0.5 --count 9");
	control("fault drop --method get --at leaf1 --nth 2");
	assert_int_equal(ping(client, TO(.lid = HOST8)), 0);
	assert_string_equal(
		control("fault list"),
		"1: delay 0.25 --at \"host008 mlx5_0\":1 --class 0x04 --attr PortCounters"
		" --percent 0.5 --count 9 # hit 0 of 0\n"
		"2: drop --at leaf1 --method 0x01 --nth 2 --count 1 # hit 0 of 1\n");
	control("fault clear");
	assert_string_equal(control("fault list"), "");
}

struct capture_file {
	size_t size;
	uint8_t bytes[1 << 18];
};

static void capture_a_run(uint64_t seed, struct capture_file *capture)
{
	FILE *file = tmpfile();
	char path[32];

	assert_non_null(file);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fileno(file));
	lab_open(MDL_OPTS(mdl_fabric_opts, .seed = seed, .capture = path,
			  .flags = MDL_FABRIC_HARDWARE_TIMING));
	control("fault drop --percent 10");
	control("fault duplicate --percent 10");
	control("fault reorder --percent 10");
	control("fault delay 3 --percent 10 --at leaf1");
	control("link down leaf3:3");
	for (unsigned i = 0; i < 200; i++)
		get_node_info(TO(.lid = (uint16_t)(1 + i % LEAF4)));
	assert_int_equal(lab_close(NULL), 0);
	capture->size = fread(capture->bytes, 1, sizeof(capture->bytes), file);
	assert_in_range(capture->size, 100000, sizeof(capture->bytes) - 1);
	fclose(file);
}

static void a_seed_gives_a_byte_identical_capture(void **state)
{
	static struct capture_file first, again, other;

	capture_a_run(7, &first);
	capture_a_run(7, &again);
	capture_a_run(8, &other);
	assert_int_equal(again.size, first.size);
	assert_memory_equal(again.bytes, first.bytes, first.size);
	assert_memory_not_equal(other.bytes, first.bytes, first.size);
}

#define fault_test(test) cmocka_unit_test_setup_teardown(test, setup, lab_close)

int main(void)
{
	const struct CMUnitTest tests[] = {
		fault_test(nth_and_count_pick_the_packets_to_drop),
		fault_test(a_dropped_request_succeeds_one_timeout_later),
		fault_test(a_percentage_drops_about_that_share),
		fault_test(a_duplicate_arrives_wherever_it_is_made),
		fault_test(a_reordered_packet_is_overtaken_by_the_next),
		fault_test(delays_add_up_and_keep_the_order),
		fault_test(a_held_packet_is_lost_with_its_cable),
		fault_test(a_status_answers_in_place_of_the_agent),
		fault_test(a_status_leaves_traps_alone),
		fault_test(class_and_attribute_narrow_a_fault),
		fault_test(a_fault_at_a_switch_sees_what_passes_through),
		fault_test(a_fault_at_port_0_sees_only_what_is_for_the_switch),
		fault_test(the_list_shows_each_fault_as_a_command),
		lab_own_test(a_seed_gives_a_byte_identical_capture),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
