/* The searches for many names at once, held against one search at a time. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "arch/multisearch.h"
#include "util/base/array.h"
#include "util/base/glob.h"
#include "util/target/name_set.h"

DEFINE_AUTOFREE(multisearch)

static char *draw_text(GRand *random, const char *const *pieces, int count)
{
	GString *text = g_string_new(NULL);

	while (count--)
		g_string_append(
			text, pieces[g_rand_int_range(random, 0, g_strv_length((char **)pieces))]);
	return g_string_free(text, false);
}

static void check_name(const struct name_set *set, const GPtrArray *globs, const char *text)
{
	g_autoptr(GArray) found = array__new(uint32_t);
	size_t expected = 0;

	name_set__match(set, &(struct name){ .text = text }, found);
	for (uint32_t i = 0; i < globs->len; i++)
		expected += glob__match(globs->pdata[i], text);
	assert_int_equal(found->len, expected);
	array_for_each (const uint32_t, index, found) {
		bool is_prefix;
		const char *literal = name_set__literal(set, *index, &is_prefix);

		assert_true(glob__match(globs->pdata[*index], text));
		assert_true(is_prefix ? g_str_has_prefix(text, literal) : !!strstr(text, literal));
	}
}

static void a_set_matches_as_its_globs_do(void **state G_GNUC_UNUSED)
{
	const char *const glob_pieces[] = { "a",    "b",    "ab",  "*", "?",
					    "[ab]", "[!a]", "\\*", "@", NULL };
	const char *const name_pieces[] = { "a", "b", "ab", "*", "@", NULL };
	g_autoptr(GPtrArray) globs = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	autofree(name_set) set = name_set__new();

	for (int i = 0; i < 500; i++) {
		g_autofree char *glob = draw_text(random, glob_pieces, 1 + i % 9);

		if (name_set__add(set, glob) == globs->len)
			g_ptr_array_add(globs, g_steal_pointer(&glob));
	}
	for (int i = 0; i < 1000; i++) {
		g_autofree char *text = draw_text(random, name_pieces, 1 + i % 10);

		check_name(set, globs, text);
	}
}

static bool matches(const char *glob, struct name name)
{
	autofree(name_set) set = name_set__new();

	name_set__add(set, glob);
	return name_set__match(set, &name, NULL);
}

static void template_arguments_are_optional(void **state G_GNUC_UNUSED)
{
	assert_true(matches("max", (struct name){ "max<pair<int, int> >", NULL, true }));
	assert_true(matches("operator<<", (struct name){ "operator<< <char>", NULL, true }));
	assert_false(matches("operator", (struct name){ "operator<=>", NULL, true }));
	assert_false(matches("operator", (struct name){ "operator->", NULL, true }));
	assert_false(matches("max", (struct name){ "max<int>", NULL, false }));
}

static void a_version_counts_only_if_asked_for(void **state G_GNUC_UNUSED)
{
	const struct name name = { "realpath", "@@GLIBC_2.3", false };

	assert_true(matches("realpath", name));
	assert_true(matches("realpath\\@\\@GLIBC_2.3", name));
	assert_false(matches("realpath\\@GLIBC_2.3", name));
	assert_false(matches("*GLIBC*", name));
}

static void find_at_every_place(const char *const *wanted)
{
	autofree(multisearch) multisearch = multisearch__new();
	uint8_t bytes[900];

	for (size_t i = 0; wanted[i]; i++)
		multisearch__add(multisearch, i % 2, wanted[i], strlen(wanted[i]));
	for (; *wanted; wanted++) {
		const size_t size = strlen(*wanted);

		for (size_t at = 0; at + size <= sizeof(bytes); at++) {
			memset(bytes, 'a', sizeof(bytes));
			memcpy(bytes + at, *wanted, size);
			assert_ptr_equal(
				multisearch__find(multisearch, bytes, bytes + sizeof(bytes)),
				bytes + at);
			assert_ptr_equal(multisearch__find(multisearch, bytes, bytes + at + size),
					 bytes + at);
			assert_null(multisearch__find(multisearch, bytes, bytes + at + size - 1));
		}
	}
}

static void patterns_are_found_at_every_offset(void **state G_GNUC_UNUSED)
{
	find_at_every_place(
		(const char *[]){ "x", "\xf0\x81", "abc", "abde", "longer than the window", NULL });
	/* A few patterns go by their pairs of bytes, which the filling may hold too. */
	find_at_every_place(
		(const char *[]){ "xyz", "\xf0\x81\x82\x83", "longer than the window", NULL });
	find_at_every_place((const char *[]){ "aab", NULL });
	find_at_every_place((const char *[]){ "baa", NULL });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_set_matches_as_its_globs_do),
		cmocka_unit_test(template_arguments_are_optional),
		cmocka_unit_test(a_version_counts_only_if_asked_for),
		cmocka_unit_test(patterns_are_found_at_every_offset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
