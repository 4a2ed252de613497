#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "util/spec/filter.h"

static bool matches(const char *text, const char *name, const char *alias)
{
	autofree(arena) arena = arena__new();
	struct filter *filter = NULL;

	assert_null(filter__add(arena, text, &filter));
	return filter__match_either(filter, name, alias);
}

static void operators_bind_in_order(G_GNUC_UNUSED void **state)
{
	assert_true(matches("a | b & c", "a", NULL));
	assert_false(matches("(a | b) & c", "a", NULL));
	assert_true(matches("!a* & *b", "bb", NULL));
	assert_false(matches("!a* & *b", "ab", NULL));
	assert_true(matches("!!v[!a-c]?", "vdx", NULL));
	assert_true(matches("a\\|b", "a|b", NULL));
	assert_false(matches("ab", "abc", NULL));
}

static void negation_holds_for_both_names(G_GNUC_UNUSED void **state)
{
	assert_true(matches("g:*", "e", "g:e"));
	assert_false(matches("!e", "e", "g:e"));
	assert_true(matches("g:* & !f", "e", "g:e"));
}

static void added_filters_are_alternatives(G_GNUC_UNUSED void **state)
{
	autofree(arena) arena = arena__new();
	struct filter *filter = NULL;

	assert_null(filter__add(arena, "a", &filter));
	assert_null(filter__add(arena, "b* & !bb", &filter));
	assert_true(filter__match(filter, "a") && filter__match(filter, "ba"));
	assert_false(filter__match(filter, "bb"));
	assert_string_equal(arena__adopt(arena, filter__text(filter)), "a|b* & !bb");
}

static void bad_filters_are_refused(G_GNUC_UNUSED void **state)
{
	g_autofree char *deep = g_strnfill(1000000, '(');
	const char *const cases[] = { "", "a&", "(a", "a)", "a b", "!", "|a", deep };
	autofree(arena) arena = arena__new();

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct filter *filter = NULL;
		struct error *err = filter__add(arena, cases[i], &filter);

		assert_true(error__dismiss(&err, cases[i] == deep ? ERROR_TOO_BIG : ERROR_SPEC));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operators_bind_in_order),
		cmocka_unit_test(negation_holds_for_both_names),
		cmocka_unit_test(added_filters_are_alternatives),
		cmocka_unit_test(bad_filters_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
