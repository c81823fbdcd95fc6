#include "base/util.h"
#include "support/test.h"
#include "wire/rate.h"

static void rates_have_the_nominal_speeds_that_linux_reports(void **state)
{
	static const struct {
		const char *text;
		unsigned megabits;
	} rates[] = {
		{ "1xSDR", 2500 },    { "4xDDR", 20000 },  { "12xQDR", 120000 },
		{ "4xFDR10", 40000 }, { "4xFDR", 56000 },  { "8xEDR", 200000 },
		{ "2xHDR", 100000 },  { "4Xndr", 400000 }, { "4xXDR", 800000 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		struct rate rate;

		assert_true(rate_parse(rates[i].text, strlen(rates[i].text), &rate));
		assert_int_equal(rate_megabits(rate), rates[i].megabits);
	}
	assert_int_equal(rate_megabits((struct rate){ 0 }), 0);
}

static void every_speed_comes_back_from_its_name(void **state)
{
	for (enum mdl_speed speed = MDL_SPEED_UNKNOWN; speed <= MDL_SPEED_XDR; speed++)
		assert_int_equal(speed_parse(speed_name(speed), strlen(speed_name(speed))), speed);
	assert_string_equal(speed_name(MDL_SPEED_XDR + 1), "???");
}

static void malformed_rate_is_refused_and_changes_nothing(void **state)
{
	static const char *const texts[] = { "",	"4",	"4x",	"xHDR",	  "0xHDR", "3xHDR",
					     "120xHDR", "4HDR", "4xHD", "4xHDR ", "4x???" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct rate rate = { 8, MDL_SPEED_DDR };

		assert_false(rate_parse(texts[i], strlen(texts[i]), &rate));
		assert_int_equal(rate.lanes, 8);
		assert_int_equal(rate.speed, MDL_SPEED_DDR);
	}
}

static void rate_is_read_no_further_than_its_length(void **state)
{
	struct rate rate;

	assert_true(rate_parse("4xFDR10", 5, &rate));
	assert_int_equal(rate.speed, MDL_SPEED_FDR);
	assert_false(rate_parse("4xFDR10", 1, &rate));
}

static void name_has_question_marks_for_an_unknown_width(void **state)
{
	char text[RATE_NAME_MAX];

	assert_string_equal(rate_name((struct rate){ 12, MDL_SPEED_FDR10 }, text), "12xFDR10");
	assert_string_equal(rate_name((struct rate){ 0, MDL_SPEED_HDR }, text), "??HDR");
}

static void active_speed_is_in_the_newest_field_that_the_port_supports(void **state)
{
	enum { HAS_EXTENDED = 1 << 14, HAS_MASK2 = 1 << 15, HAS_EXTENDED2 = 0x800 };
	uint8_t info[64] = { 0 };

	mdl_field_set(info, MDL_PORT_INFO_SPEED_ACTIVE, 4);
	mdl_field_set(info, MDL_PORT_INFO_SPEED_EXT_ACTIVE, 8);
	mdl_field_set(info, MDL_PORT_INFO_SPEED_EXT2_ACTIVE, 1);
	mdl_field_set(info, MDL_PORT_INFO_CAPABILITY_MASK2, HAS_EXTENDED2);
	assert_int_equal(rate_active(info, info, false).speed, MDL_SPEED_QDR);
	assert_int_equal(rate_active(info, info, true).speed, MDL_SPEED_FDR10);
	mdl_field_set(info, MDL_PORT_INFO_CAPABILITY_MASK, HAS_EXTENDED);
	assert_int_equal(rate_active(info, info, false).speed, MDL_SPEED_NDR);
	mdl_field_set(info, MDL_PORT_INFO_CAPABILITY_MASK, HAS_EXTENDED | HAS_MASK2);
	assert_int_equal(rate_active(info, info, false).speed, MDL_SPEED_XDR);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rates_have_the_nominal_speeds_that_linux_reports),
		cmocka_unit_test(every_speed_comes_back_from_its_name),
		cmocka_unit_test(malformed_rate_is_refused_and_changes_nothing),
		cmocka_unit_test(rate_is_read_no_further_than_its_length),
		cmocka_unit_test(name_has_question_marks_for_an_unknown_width),
		cmocka_unit_test(active_speed_is_in_the_newest_field_that_the_port_supports),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
