#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/random.h"
#include "madloom/wire.h"
#include "support/test.h"

static const struct mdl_field_info *field(const char *attribute, const char *name)
{
	const struct mdl_field_info *info = mdl_field_named(mdl_attribute_named(attribute), name);

	assert_non_null(info);
	return info;
}

static void for_each_field(void (*check)(const struct mdl_field_info *info))
{
	const struct mdl_attribute *attribute;

	for (size_t i = 0; (attribute = mdl_attribute_nth(i)); i++)
		for (size_t j = 0; j < attribute->field_count; j++)
			check(&attribute->fields[j]);
}

/* Parsing must restore the field after all its bits were flipped, and touch nothing else. */
static void assert_round_trip(const uint8_t *data, const struct mdl_field_info *info)
{
	unsigned offset = mdl_field_offset(info->field);
	uint8_t copy[MDL_MAD_SIZE];
	char text[MDL_TEXT_MAX];

	memcpy(copy, data, sizeof(copy));
	for (unsigned at = offset; at < offset + mdl_field_width(info->field); at++)
		copy[at / 8] ^= 0x80 >> at % 8;
	assert_ptr_equal(mdl_field_format(data, info, text, sizeof(text)), text);
	if (mdl_field_parse(copy, info, text) || memcmp(copy, data, sizeof(copy)))
		fail_msg("%s does not come back from \"%s\"", info->name, text);
}

static void check_round_trips(const struct mdl_field_info *info)
{
	uint8_t data[MDL_MAD_SIZE] = { 0 };
	uint64_t seed = info->field;

	assert_round_trip(data, info);
	memset(data, 0xff, sizeof(data));
	assert_round_trip(data, info);
	for (int round = 0; round < 64; round++) {
		/* A text ends at its first NUL, so what follows one cannot come back. */
		unsigned least = info->format == MDL_FORMAT_TEXT;

		for (size_t i = 0; i < sizeof(data); i++)
			data[i] = least + random_below(&seed, 256 - least);
		assert_round_trip(data, info);
	}
}

static void every_field_comes_back_from_its_text(void **state)
{
	for_each_field(check_round_trips);
}

static void assert_refused(const struct mdl_field_info *info, const char *text, int expected)
{
	uint8_t data[MDL_MAD_SIZE], before[MDL_MAD_SIZE];
	int error;

	memset(data, 0xa5, sizeof(data));
	memcpy(before, data, sizeof(data));
	error = mdl_field_parse(data, info, text);
	if (error != expected)
		fail_msg("%s: \"%s\" gives %d, not %d", info->name, text, error, expected);
	assert_memory_equal(data, before, sizeof(data));
}

static void check_malformed(const struct mdl_field_info *info)
{
	static const char *const texts[] = { "x",  "-1",  "+1",	 " 1", "1 ",
					     "0x", "0xg", "1.5", ",1", "1,,1" };

	if (info->format == MDL_FORMAT_TEXT)
		return;
	for (size_t i = 0; i < sizeof(texts) / sizeof(texts[0]); i++)
		assert_refused(info, texts[i], -EINVAL);
	if (info->format != MDL_FORMAT_BYTES)
		assert_refused(info, "", -EINVAL);
}

static void malformed_text_is_invalid_and_changes_nothing(void **state)
{
	for_each_field(check_malformed);
	assert_refused(field("PortInfo", "Lid"), "1,2", -EINVAL);
	assert_refused(field("PortInfo", "Lid"), "Active", -EINVAL);
	assert_refused(field("PKeyTable", "PKeys"), "1,", -EINVAL);
	assert_refused(field("ServiceRecord", "ServiceKey"), "abc", -EINVAL);
}

static void check_too_large(const struct mdl_field_info *info)
{
	unsigned width = mdl_field_width(info->field);
	char widest[MDL_TEXT_MAX], text[MDL_TEXT_MAX + 2];
	uint8_t ones[MDL_MAD_SIZE];

	memset(ones, 0xff, sizeof(ones));
	mdl_field_format(ones, info, widest, sizeof(widest));
	if (info->format == MDL_FORMAT_GID)
		return;
	if (info->format == MDL_FORMAT_TEXT)
		snprintf(text, sizeof(text), "%sx", widest);
	else if (info->format == MDL_FORMAT_BYTES)
		snprintf(text, sizeof(text), "%s00", widest);
	else if (strchr(widest, ','))
		snprintf(text, sizeof(text), "%s,0", widest);
	else if (width < 64)
		snprintf(text, sizeof(text), "%" PRIu64, UINT64_C(1) << width);
	else
		snprintf(text, sizeof(text), "0x10000000000000000");
	assert_refused(info, text, -ERANGE);
}

static void value_just_too_large_is_out_of_range_and_changes_nothing(void **state)
{
	for_each_field(check_too_large);
	assert_refused(field("SL2VLTable", "SLToVLMap"), "1,16", -ERANGE);
	assert_refused(field("PKeyTable", "PKeys"), "1,0x10000", -ERANGE);
}

static void assert_reads_as(const struct mdl_field_info *info, const char *given, const char *shown)
{
	uint8_t data[MDL_MAD_SIZE];
	char text[MDL_TEXT_MAX];

	memset(data, 0xa5, sizeof(data));
	assert_int_equal(mdl_field_parse(data, info, given), 0);
	assert_string_equal(mdl_field_format(data, info, text, sizeof(text)), shown);
}

static void each_format_has_one_spelling_and_accepts_others(void **state)
{
	assert_reads_as(field("PortInfo", "Lid"), "0X1f", "31");
	assert_reads_as(field("PortInfo", "Lid"), "010", "10");
	assert_reads_as(field("NodeInfo", "VendorId"), "713", "0x0002c9");
	assert_reads_as(field("NodeInfo", "NodeType"), "1", "Channel Adapter");
	assert_reads_as(field("PortInfo", "LinkState"), "ACTIVE", "Active");
	assert_reads_as(field("PortInfo", "LinkState"), "9", "9");
	assert_reads_as(field("PortInfo", "PhysLinkState"), "5", "LinkUp");
	assert_reads_as(field("PortInfo", "MtuCap"), "4", "2048");
	assert_reads_as(field("PortInfo", "LinkWidthEnabled"), "2x OR 1x", "1X or 2X");
	assert_reads_as(field("PortInfo", "LinkWidthEnabled"), "0xff", "255");
	assert_reads_as(field("PathRecord", "Rate"), "17", "200 Gbps");
	assert_reads_as(field("PathRecord", "DGID"), "FE80:0::0002", "fe80::2");
}

static void short_values_are_padded_with_zeros(void **state)
{
	assert_reads_as(field("NodeDescription", "NodeDesc"), "leaf 3", "leaf 3");
	assert_reads_as(field("SL2VLTable", "SLToVLMap"), "1,15",
			"1,15,0,0,0,0,0,0,0,0,0,0,0,0,0,0");
	assert_reads_as(field("ServiceRecord", "ServiceData32"), "7",
			"0x00000007,0x00000000,0x00000000,0x00000000");
	assert_reads_as(field("ServiceRecord", "ServiceKey"), "Ab01",
			"ab010000000000000000000000000000");
}

static void callers_own_field_of_any_shape_stays_within_its_buffers(void **state)
{
	uint8_t ones[2 * MDL_MAD_SIZE], copy[sizeof(ones)];
	char text[8 * 128];

	memset(ones, 0xff, sizeof(ones));
	for (unsigned format = 0; format <= MDL_FORMAT_HEX64 + 1; format++) {
		for (unsigned width = 8; width < 1024; width += 8) {
			const struct mdl_field_info info = { "Own", MDL_FIELD(2040, width),
							     format };

			memset(copy, 0xff, sizeof(copy));
			memset(copy + 2040 / 8, 0, width / 8);
			mdl_field_format(ones, &info, text, width > 64 ? width : MDL_TEXT_MAX);
			assert_int_equal(mdl_field_parse(copy, &info, text), 0);
			assert_memory_equal(copy, ones, sizeof(ones));
		}
	}
}

static void text_is_cut_off_to_fit(void **state)
{
	const struct mdl_field_info info = { "Own", MDL_FIELD(0, 24), MDL_FORMAT_LIST8 };
	char text[] = "untouched";

	assert_string_equal(mdl_field_format((uint8_t[]){ 200, 7, 9 }, &info, text, 6), "200,7");
	assert_string_equal(text + 6, "hed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_field_comes_back_from_its_text),
		cmocka_unit_test(malformed_text_is_invalid_and_changes_nothing),
		cmocka_unit_test(value_just_too_large_is_out_of_range_and_changes_nothing),
		cmocka_unit_test(each_format_has_one_spelling_and_accepts_others),
		cmocka_unit_test(short_values_are_padded_with_zeros),
		cmocka_unit_test(callers_own_field_of_any_shape_stays_within_its_buffers),
		cmocka_unit_test(text_is_cut_off_to_fit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
