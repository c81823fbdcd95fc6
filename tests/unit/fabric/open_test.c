/* Fabrics from unusual files, and a capture that fails. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "fixture.h"

#define PAIR "Hca 1 \"a\"\n[1] \"b\"[1] # 4xEDR\nHca 1 \"b\"\n[1] \"a\"[1]\n"

static void open_text(const char *text)
{
	lab_open(MDL_OPTS(mdl_fabric_opts, .topology = file_of(text)));
}

static void assert_no_fabric(const char *text, int error, const char *cause)
{
	assert_int_equal(mdl_context_new(NULL, &lab.context), 0);
	assert_int_equal(mdl_fabric_open(lab.context,
					 MDL_OPTS(mdl_fabric_opts, .topology = file_of(text)),
					 &lab.fabric),
			 error);
	assert_null(lab.fabric);
	assert_contains(mdl_last_error(lab.context), cause);
}

static void two_adapters_need_no_switch(void **state)
{
	open_text(PAIR);
	assert_int_equal(ping(lab.pma, TO(.lid = 2)), 0);
}

static void node_without_cables_takes_the_rate_of_its_first_peer(void **state)
{
	open_text(PAIR "Hca 1 \"spare\"\n");
	control("link remove b");
	control("link add a spare");
	assert_contains(control("Dump spare"), "4xEDR to a:1");
}

static void commands_of_the_file_are_obeyed_before_routing_but_for_waits(void **state)
{
	open_text(PAIR "Hca 1 \"c\"\ndo link remove b\ndo link add a c\ndo wait 5\n");
	assert_contains(lab.logged, ":8: skipped a wait, as the fabric has not started");
	assert_string_equal(control("route a c"), "a:1 -> c:1 4xEDR\n");
}

static void bad_command_of_the_file_fails_the_open_with_its_line(void **state)
{
	assert_no_fabric(PAIR "do link down zebra\n", -ENOENT, ":5: no node \"zebra\"");
}

static void more_end_ports_than_lids_fail_the_open(void **state)
{
	/* The first take 128 LIDs each, which leaves 127 for the others. */
	enum { WIDE = MDL_LID_UNICAST_MAX / 128, ADAPTERS = WIDE + 129 };
	static char text[ADAPTERS * 64];
	char *end = text;

	for (unsigned i = 0; i < ADAPTERS; i++)
		end += sprintf(end, "Hca 1 \"%u\"\n[1] \"%u\"[1] # lid %u lmc 7\n", i, i ^ 1,
			       i < WIDE ? 128 * (i + 1) : 0);
	assert_no_fabric(text, -ENOSPC, "more end ports than the 49151 LIDs");
}

static void capture_that_cannot_be_written_ends_and_the_fabric_goes_on(void **state)
{
	enum { MORE_THAN_ITS_BUFFER = 200 };
	const char *path = file_of("");
	int fd = open(path, O_RDWR | O_CLOEXEC);

	lab_open(MDL_OPTS(mdl_fabric_opts, .capture = path));
	assert_return_code(fcntl(fd, F_ADD_SEALS, F_SEAL_GROW), errno);
	close(fd);
	for (int i = 0; i < MORE_THAN_ITS_BUFFER; i++)
		assert_int_equal(get_node_info(TO(.lid = HOST2)), 0);
	assert_contains(lab.logged, "the capture ends here, as it cannot be written");
	assert_int_equal(lab.fabric->capture_error, -EPERM);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		lab_own_test(two_adapters_need_no_switch),
		lab_own_test(node_without_cables_takes_the_rate_of_its_first_peer),
		lab_own_test(commands_of_the_file_are_obeyed_before_routing_but_for_waits),
		lab_own_test(bad_command_of_the_file_fails_the_open_with_its_line),
		lab_own_test(more_end_ports_than_lids_fail_the_open),
		lab_own_test(capture_that_cannot_be_written_ends_and_the_fabric_goes_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
