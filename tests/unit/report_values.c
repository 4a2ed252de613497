/* Values, durations and percentiles as the reports show them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <json.h>

#include "util/hit/aggregate.h"
#include "util/report/format.h"
#include "util/report/value.h"

#define TYPE(...) (&(const struct type){ __VA_ARGS__ })
#define NUMBER(bits) ((struct value){ .number = (uint64_t)(bits) })
#define BYTES(text) ((struct value){ .bytes = (text), .size = sizeof(text) - 1 })

static const struct type string = { .kind = TYPE_STRING };

static void expect(const struct type *type, struct value value, const char *text, const char *json)
{
	g_autoptr(GString) out = g_string_new(NULL);

	value__print(&value, type, &(struct value_style){ .json = false }, out);
	assert_string_equal(out->str, text);
	value__print(&value, type, &(struct value_style){ .json = true },
		     g_string_truncate(out, 0));
	assert_string_equal(out->str, json ?: text);
}

static void test_scalars(void **state G_GNUC_UNUSED)
{
	const struct enumerator names[] = { { "LOW", -1 } };
	const struct type *level = TYPE(TYPE_ENUM, 4, .count = 1, .enumerators = names);

	expect(TYPE(TYPE_INTEGER, 8, .is_signed = true), NUMBER(INT64_MIN), "-9223372036854775808",
	       NULL);
	expect(TYPE(TYPE_INTEGER, .size = 8), NUMBER(UINT64_MAX), "18446744073709551615", NULL);
	expect(TYPE(TYPE_INTEGER, 4, .is_hex = true), NUMBER(255), "0xff", "255");
	expect(TYPE(TYPE_INTEGER, 4, true, .may_be_errno = true), NUMBER(-512),
	       "-512 (ERESTARTSYS)", "-512");
	expect(TYPE(TYPE_POINTER, 8, .may_be_errno = true), NUMBER(-2), "-2 (ENOENT)",
	       "\"0xfffffffffffffffe\"");
	expect(TYPE(TYPE_POINTER, .size = 8), NUMBER(0), "0x0", "\"0x0\"");
	expect(TYPE(TYPE_BOOL, .size = 1), NUMBER(1), "true", NULL);
	expect(TYPE(TYPE_BOOL, .size = 1), NUMBER(7), "7", NULL);
	expect(TYPE(TYPE_CHAR, .size = 1), NUMBER('\''), "'\\''", "39");
	expect(TYPE(TYPE_CHAR, .size = 1), NUMBER(27), "27", NULL);
	expect(level, NUMBER(UINT32_MAX), "LOW", "\"LOW\"");
	expect(level, NUMBER(3), "3", NULL);
	expect(TYPE(TYPE_FLOAT, .size = 4), NUMBER(0x3dcccccd), "0.1", NULL);
	expect(TYPE(TYPE_FLOAT, .size = 8), NUMBER(0x3fd3333333333334), "0.30000000000000004",
	       NULL);
	expect(TYPE(TYPE_FLOAT, .size = 8), NUMBER(0xfff0000000000000), "-inf", "\"-inf\"");
	expect(level, (struct value){ .state = VALUE_FAULT }, "(fault)", "null");
	expect(NULL, (struct value){ .state = VALUE_UNAVAILABLE }, "(unavailable)", "null");
}

static void test_strings(void **state G_GNUC_UNUSED)
{
	expect(&string, BYTES("a\"\\é\n"), "\"a\\\"\\\\é\\n\"", NULL);
	expect(&string, BYTES("\033[2J\xff"), "\"\\x1b[2J\\xff\"", "\"\\u001b[2J\\\\xff\"");
	expect(&string, BYTES("\xc2\x9b"), "\"\\xc2\\x9b\"", "\"\\u009b\"");
	expect(&string, (struct value){ .bytes = "ab", .size = 2, .is_cut = true }, "\"ab\"...",
	       "\"ab\"");
}

static void test_any_bytes_give_valid_json(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 20000; round++) {
		const uint32_t bytes[] = { g_rand_int(random), g_rand_int(random) };
		g_autoptr(GString) out = g_string_new(NULL);
		struct json_object *parsed;

		format__json_bytes(out, (const char *)bytes, round % (sizeof(bytes) + 1));
		format__quoted(g_string_append_c(out, ' '), (const char *)bytes, sizeof(bytes));
		assert_true(g_utf8_validate_len(out->str, out->len, NULL));
		for (size_t i = 0; i < out->len; i++)
			assert_false(g_ascii_iscntrl(out->str[i]));
		parsed = json_tokener_parse(out->str);
		assert_true(json_object_is_type(parsed, json_type_string));
		json_object_put(parsed);
	}
}

static void test_structs(void **state G_GNUC_UNUSED)
{
	const struct type *word = TYPE(TYPE_INTEGER, 2, .is_signed = true),
			  *byte = TYPE(TYPE_CHAR, .size = 1);
	const struct member bits[] = { { "low", word, 0, 3 },
				       { "high", TYPE(TYPE_INTEGER, .size = 2), 3, 9 } };
	const struct member members[] = {
		{ NULL, TYPE(TYPE_STRUCT, 2, .count = 2, .members = bits), 0, 0 },
		{ "name", TYPE(TYPE_ARRAY, 4, .count = 4, .element = byte), 16, 0 },
		{ "pair", TYPE(TYPE_ARRAY, 4, .count = 2, .element = word), 48, 0 },
	};
	const struct type *type = TYPE(TYPE_STRUCT, 10, .count = 3, .members = members);

	expect(type, BYTES("\x0e\xf8hi\0?\x01\0\xff\xff"),
	       "{low=-2, high=257, name=\"hi\", pair=[1, -1]}",
	       "{\"low\":-2,\"high\":257,\"name\":\"hi\",\"pair\":[1,-1]}");
	expect(type, BYTES("\0\0\0\1\0\2\3\0"),
	       "{low=0, high=0, name=\"\\x00\\x01\\x00\\x02\", pair=[3, ...]}",
	       "{\"low\":0,\"high\":0,\"name\":\"\\u0000\\u0001\\u0000\\u0002\",\"pair\":[3]}");
}

static void test_durations(void **state G_GNUC_UNUSED)
{
	const uint64_t times[] = { 0,	   999,	   1000,       9995,	     12349,
				   999499, 999500, 1500000000, 7200000000000 };
	g_autoptr(GString) out = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
		format__duration(out, times[i], 8);
	assert_string_equal(
		out->str,
		"    0 ns  999 ns 1.00 us 10.0 us 12.3 us  999 us 1.00 ms  1.50 s  7200 s");
}

static void test_buckets_and_percentiles(void **state G_GNUC_UNUSED)
{
	for (int i = 2 - DISTRIBUTION_BUCKETS; i < DISTRIBUTION_BUCKETS; i++) {
		assert_int_equal(distribution__bucket(distribution__bucket_start(i)), i);
		assert_int_equal(distribution__bucket(distribution__bucket_start(i) - 1), i - 1);
	}
	assert_int_equal(distribution__bucket(UINT64_MAX), DISTRIBUTION_BUCKETS - 1);
	for (uint64_t step = 1; step < 1000000000; step *= 7) {
		g_autoptr(GArray) buckets = array__new(struct bucket);
		struct distribution distribution = { .buckets = buckets };

		for (uint64_t i = 0, value = 1000 * step; i < 1000; i++, value -= step)
			distribution__add(&distribution, i,
					  &(struct distribution){ value, value, value }, 1);
		assert_int_equal(distribution.min, step);
		for (unsigned int percent = 1; percent <= 100; percent++)
			assert_in_range(distribution__percentile(&distribution, 1000, percent) *
						100,
					percent * step * 930, percent * step * 1070);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_scalars),
		cmocka_unit_test(test_strings),
		cmocka_unit_test(test_any_bytes_give_valid_json),
		cmocka_unit_test(test_structs),
		cmocka_unit_test(test_durations),
		cmocka_unit_test(test_buckets_and_percentiles),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
