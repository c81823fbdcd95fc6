#include <stdio.h>

#include "fixture.h"
#include "topology/builder.h"

#define TEN "0123456789"

static void missing_guids_are_numbered_as_in_ibsim(void **state)
{
	struct fixture *fixture = *state;
	struct state_node **nodes = load_text(fixture, "Hca 2 \"a\"\n"
						       "Switch 8 \"s\"\n"
						       "Hca 1 \"b\"\n"
						       "Switch 8 \"t\"\n")
					    ->state.nodes;

	assert_int_equal(nodes[0]->guid, 0x100000);
	assert_int_equal(nodes[0]->ports[2].guid, 0x100002);
	assert_int_equal(nodes[2]->guid, 0x100003);
	assert_int_equal(nodes[1]->guid, 0x200000);
	assert_int_equal(nodes[3]->guid, 0x200001);
	assert_int_equal(nodes[3]->ports[0].guid, 0x200001);
}

static void invented_guids_avoid_those_of_later_records(void **state)
{
	struct fixture *fixture = *state;
	struct state_node **nodes = load_text(fixture, "Hca 1 \"a\"\n"
						       "caguid=0x100000\n"
						       "Hca 1 \"b\"\n"
						       "caguid=0x100001\n"
						       "Hca 1 \"c\"\n")
					    ->state.nodes;

	assert_int_equal(nodes[0]->guid, 0x100002);
	assert_int_equal(nodes[0]->ports[1].guid, 0x100003);
	assert_int_equal(nodes[1]->ports[1].guid, 0x300000);
	assert_int_equal(nodes[2]->ports[1].guid, 0x300001);
}

static void port_may_have_the_guid_of_another_node(void **state)
{
	struct fixture *fixture = *state;

	load_text(fixture, "caguid=0x10\n"
			   "Hca 1 \"a\"\n"
			   "[1](11) \"b\"[1]\n"
			   "caguid=0x11\n"
			   "Hca 1 \"b\"\n"
			   "[1](12) \"a\"[1]\n");
	assert_int_equal(find(fixture, "a")->ports[1].guid, 0x11);
	assert_string_equal(find(fixture, "0x11")->id, "b");
}

static void duplicates_are_refused(void **state)
{
	struct fixture *fixture = *state;

	assert_refused(fixture, "Hca 1 \"a\"\nSwitch 8 \"a\"",
		       ":2: \"a\" is already defined at line 1");
	assert_refused(fixture, "caguid=5\nHca 1 \"a\"\ncaguid=5\nHca 1 \"b\"",
		       ":4: duplicate node GUID 0x0000000000000005: \"b\" has it, "
		       "and so has \"a\" at line 2");
	assert_refused(fixture, "Hca 1 \"a\"\n[1](7) \"b\"\nHca 1 \"b\"\n[1](7) \"a\"",
		       ":3: duplicate port GUID 0x0000000000000007: \"b\" has it, "
		       "and so has \"a\" at line 1");
}

static void device_id_fits_the_fastest_link_unless_one_is_fdr10(void **state)
{
	struct fixture *fixture = *state;

	load_text(fixture, "Switch 8 \"s\"\n"
			   "[1] \"a\" 4xNDR\n"
			   "[2] \"b\" 4xFDR10\n"
			   "Switch 8 \"t\"\n"
			   "[1] \"c\" 4xQDR\n"
			   "[2] \"d\" 4xHDR\n"
			   "Hca 1 \"a\"\n"
			   "Hca 1 \"b\"\n"
			   "Hca 1 \"c\"\n"
			   "Hca 1 \"d\"\n");
	assert_int_equal(find(fixture, "s")->device_id, 0xc738);
	assert_int_equal(find(fixture, "t")->device_id, 0xd2f0);
	assert_int_equal(find(fixture, "a")->device_id, 0x1021);
	assert_int_equal(find(fixture, "b")->device_id, 0x1003);
	assert_int_equal(find(fixture, "c")->device_id, 0x673c);
	assert_int_equal(find(fixture, "d")->device_id, 0x101b);
}

static void invalid_and_duplicate_lids_are_dropped(void **state)
{
	struct fixture *fixture = *state;
	static const unsigned lids[] = { 8, 0, 0, 0, 0, 0, 0, 0, 12, 49151 };
	struct state_node **nodes =
		load_text(fixture, "Switch 1 \"a\" # lid 8 lmc 2\n"
				   "Switch 1 \"inside a's range\" # lid 11 lmc 0\n"
				   "Switch 1 \"unassigned\" # lid 0 lmc 1\n"
				   "Switch 1 \"down\" # lid 65535 lmc 0\n"
				   "Switch 1 \"multicast\" # lid 49152 lmc 0\n"
				   "Switch 1 \"too large\" # lid 65537 lmc 0\n"
				   "Switch 1 \"misaligned\" # lid 13 lmc 1\n"
				   "Switch 1 \"too wide\" # lid 256 lmc 256\n"
				   "Switch 1 \"b\" # lid 12 lmc 0\n"
				   "Switch 1 \"last\" # lid 49151 lmc 0\n")
			->state.nodes;

	for (size_t i = 0; i < ARRAY_SIZE(lids); i++) {
		assert_int_equal(nodes[i]->ports[0].lid, lids[i]);
		assert_int_equal(nodes[i]->ports[0].lmc, i ? 0 : 2);
	}
	assert_string_equal(fixture->notes, "FILE:4: dropped an invalid LID (5 times in all)\n"
					    "FILE:2: dropped a LID that an earlier port has\n");
}

static void description_is_cut_to_64_bytes(void **state)
{
	struct fixture *fixture = *state;
	struct state_node **nodes =
		load_text(fixture, "Ca 1 \"a\" # \"" TEN TEN TEN TEN TEN TEN "abcd\"\n"
				   "Ca 1 \"b\" # \"" TEN TEN TEN TEN TEN TEN "abcde\"\n")
			->state.nodes;

	assert_string_equal(nodes[0]->description, TEN TEN TEN TEN TEN TEN "abcd");
	assert_string_equal(nodes[1]->description, nodes[0]->description);
	assert_string_equal(fixture->notes, "FILE:2: cut a description to 64 bytes\n");
}

static void cable_listed_at_one_end_describes_the_other(void **state)
{
	struct fixture *fixture = *state;

	load_text(fixture, "Switch 254 \"s\"\n"
			   "[254] \"h\"[2](77) # \"h\" lid 6 4xEDR\n"
			   "Ca 2 \"h\"\n");
	assert_cable(fixture, "s", 254, "h", 2, "4xEDR");
	assert_int_equal(find(fixture, "h")->ports[2].guid, 0x77);
	assert_int_equal(find(fixture, "h")->ports[2].lid, 6);
	assert_string_equal(fixture->notes,
			    "FILE:2: connected a cable that only one of its ends lists\n");
}

static void port_keeps_its_own_guid_against_its_peer(void **state)
{
	struct fixture *fixture = *state;

	load_text(fixture, "Switch 8 \"s\"\n"
			   "[1] \"h\"[1](77)\n"
			   "Ca 1 \"h\"\n"
			   "[1](78) \"s\"[1]\n");
	assert_int_equal(find(fixture, "h")->ports[1].guid, 0x78);
	assert_string_equal(fixture->notes,
			    "FILE:2: kept a port's own GUID where its peer gives another\n");
}

static void slower_of_two_rates_wins(void **state)
{
	struct fixture *fixture = *state;

	load_text(fixture, "Switch 8 \"s\"\n"
			   "[1] \"s\"[2] 4xEDR\n"
			   "[2] \"s\"[1] 1xHDR\n"
			   "[3] \"s\"[4] 4xQDR\n"
			   "[4] \"s\"[3] 4xFDR10\n");
	assert_cable(fixture, "s", 1, "s", 2, "1xHDR");
	assert_cable(fixture, "s", 3, "s", 4, "4xQDR");
	assert_string_equal(fixture->notes,
			    "FILE:3: took the slower rate where the ends of a cable disagree "
			    "(2 times in all)\n");
}

static void impossible_nodes_are_refused(void **state)
{
	struct fixture *fixture = *state;

	assert_refused(fixture, "Switch 300 \"s\"",
		       ":1: \"s\" has too many ports: 300, where 1 to 254 are possible");
	assert_refused(fixture, "Hca 0 \"h\"",
		       ":1: \"h\" has too few ports: 0, where 1 to 254 are possible");
	assert_refused(fixture, "Hca 1 \"\"", ":1: a node with an empty id");
}

static void ports_out_of_range_are_refused(void **state)
{
	struct fixture *fixture = *state;

	assert_refused(fixture, "Switch 8 \"s\"\n[9] \"s\"[1]",
		       ":2: port 9 of \"s\", which has 8 ports");
	assert_refused(fixture, "Switch 8 \"s\"\n[1] \"h\"[257]\nHca 1 \"h\"",
		       ":2: port 257 of \"h\", which has 1 port");
	assert_refused(fixture, "Switch 8 \"s\"\n[0] \"s\"[1]",
		       ":2: port 0 of \"s\" cannot take a cable");
}

static void impossible_cables_are_refused(void **state)
{
	struct fixture *fixture = *state;

	assert_refused(fixture, "Switch 8 \"s\"\n[1] \"s\"[1]",
		       ":2: port 1 of \"s\" is cabled to itself");
	assert_refused(fixture, "Switch 8 \"s\"\n[1] \"s\"[2]\n[1] \"s\"[3]",
		       ":3: two cables in port 1 of \"s\": to \"s\"[2] and to \"s\"[3]");
	assert_refused(fixture, "Switch 8 \"s\"\n[1] \"h\"\n[2] \"h\"\nHca 1 \"h\"",
		       ":3: two cables in port 1 of \"h\": to \"s\"[1] and to \"s\"[2]");
	assert_refused(fixture, "Switch 8 \"s\"\n[1] \"h\"\nHca 1 \"h\"\n[1] \"s\"[2]",
		       ":4: the ends of a cable disagree: \"s\"[1] leads to \"h\"[1], "
		       "but that leads to \"s\"[2]");
}

static void file_without_nodes_is_refused(void **state)
{
	struct fixture *fixture = *state;
	const char *error = ": no nodes; expected the output of ibnetdiscover or iblinkinfo, a "
			    "snapshot, or a cable plan with the columns from, from_port, to and "
			    "to_port";

	assert_refused(fixture, "", error);
	assert_refused(fixture, "ibwarn: cannot open the port\n", error);
	assert_string_equal(fixture->notes, "");
}

static void id_beyond_the_limit_is_refused(void **state)
{
	char text[2 * BUILDER_MAX_ID];

	snprintf(text, sizeof(text), "Hca 1 \"%0*d\"", BUILDER_MAX_ID + 1, 0);
	assert_refused(*state, text, ":1: an id is too long; the limit is 255 bytes");
}

static void begin(struct fixture *fixture, struct builder *builder)
{
	assert_int_equal(builder_init(builder, "the fabric", &fixture->log), 0);
	fixture->topology = builder->topology;
}

static void ports_beyond_the_limit_are_refused(void **state)
{
	struct node_spec spec = { .type = MDL_NODE_SWITCH, .port_count = STATE_MAX_PORTS };
	struct fixture *fixture = *state;
	struct state_node *node;
	struct builder builder;

	begin(fixture, &builder);
	do
		spec.guid++;
	while (!builder_add_node(&builder, &spec, &node));
	assert_int_equal(fixture->topology->state.node_count, BUILDER_MAX_PORTS / STATE_MAX_PORTS);
	assert_string_equal(fixture->log.error,
			    "the fabric: too many ports in all; the limit is 4000000");
}

static void fabric_as_it_was_found_may_repeat_a_port_guid_but_not_a_node(void **state)
{
	struct node_spec spec = { .type = MDL_NODE_ADAPTER, .port_count = 1 };
	struct fixture *fixture = *state;
	struct state_node *node;
	struct builder builder;

	begin(fixture, &builder);
	builder.as_found = true;
	for (spec.guid = 1; spec.guid <= 2; spec.guid++) {
		assert_int_equal(builder_add_node(&builder, &spec, &node), 0);
		node->ports[1].guid = 7;
	}
	spec.guid = 1;
	assert_int_equal(builder_add_node(&builder, &spec, &node), -EINVAL);
	assert_string_equal(fixture->log.error,
			    "the fabric: \"H-0000000000000001\" is already defined");
	assert_int_equal(builder_finish(&builder), 0);
	assert_int_equal(fixture->topology->state.nodes[1]->ports[1].guid, 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(missing_guids_are_numbered_as_in_ibsim),
		fixture_test(invented_guids_avoid_those_of_later_records),
		fixture_test(port_may_have_the_guid_of_another_node),
		fixture_test(duplicates_are_refused),
		fixture_test(device_id_fits_the_fastest_link_unless_one_is_fdr10),
		fixture_test(invalid_and_duplicate_lids_are_dropped),
		fixture_test(description_is_cut_to_64_bytes),
		fixture_test(cable_listed_at_one_end_describes_the_other),
		fixture_test(port_keeps_its_own_guid_against_its_peer),
		fixture_test(slower_of_two_rates_wins),
		fixture_test(impossible_nodes_are_refused),
		fixture_test(ports_out_of_range_are_refused),
		fixture_test(impossible_cables_are_refused),
		fixture_test(file_without_nodes_is_refused),
		fixture_test(id_beyond_the_limit_is_refused),
		fixture_test(ports_beyond_the_limit_are_refused),
		fixture_test(fabric_as_it_was_found_may_repeat_a_port_guid_but_not_a_node),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
