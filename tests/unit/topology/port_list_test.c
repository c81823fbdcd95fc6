/* The output of `ibnetdiscover -p`. */
#include "fixture.h"

#define CABLE "SW 1 1 0x20 4x QDR - CA 3 1 0x11 ( 's' - 'h' )\n"
#define CUT_OFF                                                                      \
	"expected a rate such as \"4x HDR\", any peer, and descriptions in quotes; " \
	"is the file cut off?"

static void comments_are_passed_over(void **state)
{
	struct fixture *fixture = *state;

	load_text(fixture, "# rack 7\n" CABLE "CA 3 1 0x11 4x QDR - SW 1 1 0x20 ( 'h' - 's' )\n");
	assert_cable(fixture, "s", 1, "h", 1, "4xQDR");
	assert_string_equal(fixture->notes, "");
}

static void line_that_is_cut_off_is_refused(void **state)
{
	assert_refused(*state, CABLE "SW 1 2 0x20", ":2: " CUT_OFF);
	assert_refused(*state, CABLE "SW 1 2 0x20 4x QDR - CA 4 1 0x31 ( 's' - 'g", ":2: " CUT_OFF);
}

static void impossible_ports_and_rates_are_refused(void **state)
{
	assert_refused(*state, "SW 1 255 0x20 4x QDR 's'",
		       ":1: port 255, where 1 to 254 are possible");
	assert_refused(*state, CABLE "CA 4 2 0x11 4x QDR 'g'",
		       ":2: duplicate port GUID 0x0000000000000011: another port has it at line 1");
	assert_refused(
		*state, "SW 1 1 0x20 3x QDR - CA 3 1 0x11",
		":1: unknown rate \"3x QDR\"; expected 1, 2, 4, 8 or 12 lanes of SDR to XDR, "
		"such as 4xHDR");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fixture_test(comments_are_passed_over),
		fixture_test(line_that_is_cut_off_is_refused),
		fixture_test(impossible_ports_and_rates_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
