/* Which lines the text shows to run as often as another. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "util/resolve/point/neighbours.h"

/* Lines are parted by | in @text. In @expected, a ~ follows each line that lies past a call. */
static void check(const char *text, unsigned int line, const char *expected)
{
	g_autofree char *bytes = g_strdelimit(g_strdup(text), "|", '\n');
	g_autoptr(GArray) neighbours = array__new(struct neighbour);
	g_autoptr(GString) found = g_string_new(NULL);

	source__list_neighbours(&(struct source){ .bytes = bytes }, line, neighbours);
	array_for_each (const struct neighbour, neighbour, neighbours)
		g_string_append_printf(found, "%u%s ", neighbour->line,
				       neighbour->is_past_call ? "~" : "");
	assert_string_equal(g_strchomp(found->str), expected);
}

static void statements_of_one_block_are_neighbours(void **state G_GNUC_UNUSED)
{
	check("{|a = 1;|b++; // }|\r|c = f(\";\");\r|if (c)|d = 1;|}", 3, "5 6~ 2");
	check("case 1:|a = 1;|break;|b = 2;", 2, "3");
	check("{|a = 1;|return a;|b = 2;", 3, "2");
}

static void control_parts_them(void **state G_GNUC_UNUSED)
{
	check("{|if (x)|a = 1;|b = 2;", 3, "");
	check("{|if (x)|a = 1;|b = 2;|}", 4, "");
	check("{|CHECK(x);|a = 1;|while (x)", 3, "");
	check("{|a = 1;|again:|b = 2;", 2, "");
	check("{|a = 1;|again: b = 2;", 2, "");
	check("{|b = 1;|#if 0|a = 1;|#endif|b = 2;", 4, "");
	check("{|let a = b?;|c = 1;|}", 3, "");
}

static void only_statements_have_any(void **state G_GNUC_UNUSED)
{
	check("{|a = 1;|/*|b = 1;|*/|c = 2;", 4, "");
	check("{|a = 1;|int b;|c = 2;", 3, "");
	check("{|a = 1;||c = 2;", 3, "");
	check("{|a = 1;", 9, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(statements_of_one_block_are_neighbours),
		cmocka_unit_test(control_parts_them),
		cmocka_unit_test(only_statements_have_any),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
