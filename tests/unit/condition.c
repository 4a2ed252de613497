/* --if: what a test means for a hit, and what is refused. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "util/hit/condition.h"

static const struct enumerator colours[] = { { "RED", -1 }, { "GREEN", 5 } };

#define TYPE(...) (&(const struct type){ __VA_ARGS__ })
#define TEXT(text) .bytes = (text), .size = sizeof(text) - 1

static const struct {
	const char *name;
	const struct type *type;
	struct value value;
} fields[] = {
	{ "n", TYPE(TYPE_INTEGER, 4, .is_signed = true), { .number = -2 } },
	{ "big", TYPE(TYPE_INTEGER, .size = 8), { .number = 1ULL << 63 } },
	{ "uid", TYPE(TYPE_INTEGER, .size = 4), { .number = UINT32_MAX } },
	{ "flags", TYPE(TYPE_INTEGER, .size = 4), { .number = 0x42 } },
	{ "colour",
	  TYPE(TYPE_ENUM, 4, true, .count = 2, .enumerators = colours),
	  { .number = -1 } },
	{ "letter", TYPE(TYPE_CHAR, .size = 1), { .number = 'x' } },
	{ "ratio", TYPE(TYPE_FLOAT, .size = 4), { .number = 0x3dcccccd } },
	{ "retval", TYPE(TYPE_POINTER, 8, .may_be_errno = true), { .number = -13 } },
	{ "file", TYPE(TYPE_POINTER, 8, .may_be_errno = true), { .number = 0xffff888000000000 } },
	{ "path", TYPE(.kind = TYPE_STRING), { TEXT("/etc/\"passwd") } },
	{ "cut", TYPE(.kind = TYPE_STRING), { TEXT("abc"), .is_cut = true } },
	{ "bad", TYPE(TYPE_INTEGER, .size = 4), { .state = VALUE_FAULT } },
	{ "whole", TYPE(TYPE_STRUCT, .size = 4), { .state = VALUE_UNAVAILABLE } },
};

/* Returns "yes", "no", or the error's text. A second event has only the argument `other`. */
static char *evaluate(const char *text)
{
	const struct argument other = { .name = "other", .type = fields[0].type };
	struct argument arguments[G_N_ELEMENTS(fields)];
	struct value values[G_N_ELEMENTS(fields)];
	autofree(plan) plan = plan__new();
	struct event *event = plan__add_event(plan, "probe", "f"),
		     *second = plan__add_event(plan, "probe", "g");
	const struct hit hit = { event, .origin = { 0, 1, 10, 11 }, .comm = "nginx",
				 .values = values, .duration_ns = 1500000 };
	g_autoptr(GPtrArray) keys = g_ptr_array_new();
	struct query_options options = { .keys = keys };
	const struct query *query = NULL;
	struct error *err;
	char *result;

	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		arguments[i] = (struct argument){ .name = fields[i].name, .type = fields[i].type };
		values[i] = fields[i].value;
	}
	event->arguments = arguments;
	event->argument_count = G_N_ELEMENTS(fields);
	event->is_paired = true;
	second->arguments = &other;
	second->argument_count = 1;
	err = expr__parse_condition(plan->arena, text, &options.condition)
		      ?: query__new(plan->arena, &options, plan, &query);
	result = g_strdup(err							     ? err->text
			  : expr__holds(query__event(query, event)->condition, &hit) ? "yes"
										     : "no");
	error__free(err);
	return result;
}

static void expect(const char *text, const char *part)
{
	g_autofree char *result = evaluate(text);

	if (strlen(part) <= strlen("yes") ? strcmp(result, part) != 0 : !strstr(result, part))
		fail_msg("%s: expected \"%s\" but got \"%s\"", text, part, result);
}

static void expect_and_negate(const char *text)
{
	g_autofree char *negated = g_strdup_printf("!(%s)", text);

	expect(text, "yes");
	expect(negated, "no");
}

static void test_true_tests(void **state G_GNUC_UNUSED)
{
	static const char *const tests[] = {
		"n == -2",
		"n < 0",
		"n < flags",
		"-3 < n",
		"n <= -2 && n >= -2",
		"big > 1",
		"big == 0x8000000000000000",
		"uid == -1",
		"uid > 0",
		"flags & 0x40 == 0100",
		"flags & 2",
		"!(flags & 1)",
		"colour == RED",
		"GREEN > colour",
		"letter == 'x'",
		"ratio == 0.1",
		"ratio < 1",
		"ratio > -1e3",
		"$retval == -EACCES",
		"retval < 0",
		"file >= 0",
		"file != NULL",
		"path == \"/etc/\\\"passwd\"",
		"path ~ '/etc/*'",
		"path !~ '*.so'",
		"path",
		"cut != \"abc\"",
		"cut ~ \"ab*\"",
		"comm == \"nginx\"",
		"comm != \"ngin\"",
		"pid == 10 && tid == 11 && cpu == 1",
		"duration == 1.5ms",
		"duration > 1499us",
		"1 || 0 && 0",
		"!((1 || 0) && 0)",
		"!!n",
		"n * 3 + flags == 60",
		"n / 2 == -1 && (u8)n == 254",
		"uid + 1 == 0",
		"duration / 1000 == 1500",
		"-n == 2",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
		expect_and_negate(tests[i]);
}

static void test_missing_values_fail_both_ways(void **state G_GNUC_UNUSED)
{
	expect("bad == 0", "no");
	expect("!(bad == 0)", "no");
	expect("!(bad & 1)", "no");
	expect("other == 1", "no");
	expect("!other", "no");
	expect("other == 1 || n < 0", "yes");
	expect("!(other == 1 && n > 0)", "yes");
}

static void test_refusals(void **state G_GNUC_UNUSED)
{
	g_autofree char *deep = g_strnfill(100000, '('), *negations = g_strnfill(100000, '!');

	expect("", "expected a name");
	expect("n = 1", "write == to compare.\n  n = 1\n    ^");
	expect("(n", "or ')'");
	expect("n 1", "expected && or ||");
	expect("path == \"a", "no closing quote");
	expect("n > 99999999999999999999", "does not fit");
	expect("n > 12kb", "not a number");
	expect("file->f_flags", "no event has an argument 'file->f_flags'");
	expect("file + 1", "Cast it to (long)");
	expect("n / (n + 2) == 0", "no");
	expect("flagz > 1", "Did you mean flags?");
	expect("comm == nginx", "put it in double quotes");
	expect("n == \"a\"", "compared with n, a number");
	expect("path < \"a\"", "strings take only");
	expect("n ~ \"a\"", "compared with n");
	expect("path & 1", "only integers");
	expect("whole == 1", "array or a struct");
	expect("!n == 1", "write !(A == B)");
	expect(deep, "more than 256 parts");
	expect(negations, "more than 256 parts");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_true_tests),
		cmocka_unit_test(test_missing_values_fail_both_ways),
		cmocka_unit_test(test_refusals),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
