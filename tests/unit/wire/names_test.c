#include "support/test.h"
#include "wire/header.h"

static void assert_named(uint8_t mgmt_class, uint8_t method, uint16_t id, const char *expected)
{
	struct mad mad = { .mgmt_class = mgmt_class, .method = method, .attribute = htobe16(id) };
	char text[MDL_TEXT_MAX];

	assert_string_equal(mad_name(&mad, text), expected);
}

static void mad_is_named_by_class_method_and_attribute(void **state)
{
	assert_named(0x01, 0x81, 0x15, "SubnGetResp(PortInfo)");
	assert_named(0x81, 0x02, 0x15, "SubnSet(PortInfo)");
	assert_named(0x01, 0x07, 0x02, "SubnTrapRepress(Notice)");
	assert_named(0x03, 0x92, 0x35, "SubnAdmGetTableResp(PathRecord)");
	assert_named(0x03, 0x95, 0x38, "SubnAdmDeleteResp(MCMemberRecord)");
	assert_named(0x04, 0x01, 0x12, "PerformanceGet(PortCounters)");
	assert_named(0x21, 0x01, 0x01, "CCGet(ClassPortInfo)");
}

static void unknown_parts_of_a_name_are_numbers(void **state)
{
	assert_named(0x30, 0x01, 0x15, "Class0x30Get(0x15)");
	assert_named(0x01, 0x82, 0x11, "SubnMethod0x82(NodeInfo)");
	assert_named(0x03, 0x16, 0x00, "SubnAdmMethod0x16(0x00)");
	assert_named(0xff, 0xff, 0xffff, "Class0xffMethod0xff(0xffff)");
}

static void every_attribute_and_field_is_found_by_its_own_name_and_id(void **state)
{
	const struct mdl_attribute *attribute;

	for (size_t i = 0; (attribute = mdl_attribute_nth(i)); i++) {
		assert_ptr_equal(mdl_attribute_named(attribute->name), attribute);
		assert_ptr_equal(mdl_attribute_find(attribute->mgmt_class, attribute->id),
				 attribute);
		for (size_t j = 0; j < attribute->field_count; j++)
			assert_ptr_equal(mdl_field_named(attribute, attribute->fields[j].name),
					 &attribute->fields[j]);
	}
}

static void names_match_whole_and_in_any_case(void **state)
{
	const struct mdl_attribute *attribute = mdl_attribute_named("portinfo");

	assert_non_null(attribute);
	assert_int_equal(mdl_field_named(attribute, "SMLID")->field, MDL_PORT_INFO_SM_LID);
	assert_null(mdl_field_named(attribute, "SML"));
	assert_null(mdl_attribute_named("Port"));
}

static void status_has_a_text(void **state)
{
	assert_string_equal(status_text(0), "success");
	assert_string_equal(status_text(0x000c), "unsupported method or attribute");
	assert_string_equal(status_text(0x000d), "busy");
	assert_string_equal(status_text(0x0300), "no records");
	assert_string_equal(status_text(0x0010), "unknown status");
}

static void attribute_starts_after_the_headers_of_its_class(void **state)
{
	assert_int_equal(class_data_offset(MDL_CLASS_SMP), 64);
	assert_int_equal(class_data_offset(MDL_CLASS_SMP_DIRECTED), 64);
	assert_int_equal(class_data_offset(MDL_CLASS_SA), 56);
	assert_int_equal(class_data_offset(MDL_CLASS_PERFORMANCE), 64);
	assert_int_equal(class_data_offset(MDL_CLASS_VENDOR_OUI_LAST), 40);
	assert_int_equal(class_data_offset(CLASS_MELLANOX), 24);
}

static void every_field_is_found_by_its_constant(void **state)
{
	const struct mdl_attribute *attribute;

	for (size_t i = 0; (attribute = mdl_attribute_nth(i)); i++)
		for (size_t j = 0; j < attribute->field_count; j++)
			assert_ptr_equal(mdl_field_find(attribute, attribute->fields[j].field),
					 &attribute->fields[j]);
	assert_null(mdl_field_find(mdl_attribute_named("NodeInfo"), MDL_PATH_RECORD_DGID));
}

static void trap_has_a_name_and_its_own_details(void **state)
{
	const struct mdl_attribute *trap = mdl_trap_find(MDL_TRAP_BAD_QKEY);

	assert_string_equal(trap->name, "bad Q_Key");
	assert_int_equal(trap->id, 258);
	assert_string_equal(mdl_field_find(trap, MDL_NOTICE_257_KEY)->name, "Key");
	assert_null(mdl_trap_find(63));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(mad_is_named_by_class_method_and_attribute),
		cmocka_unit_test(unknown_parts_of_a_name_are_numbers),
		cmocka_unit_test(every_attribute_and_field_is_found_by_its_own_name_and_id),
		cmocka_unit_test(names_match_whole_and_in_any_case),
		cmocka_unit_test(status_has_a_text),
		cmocka_unit_test(attribute_starts_after_the_headers_of_its_class),
		cmocka_unit_test(every_field_is_found_by_its_constant),
		cmocka_unit_test(trap_has_a_name_and_its_own_details),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
