/* Which calls the text shows to run exactly as often as the line that their statement opens. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "util/resolve/point/written_calls.h"

/* Lines are parted by @ in @text. @expected has the line of each call of f, and a ? if uncertain.
 */
static void check(const char *text, const char *expected)
{
	g_autofree char *bytes = g_strdelimit(g_strdup(text), "@", '\n');
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) calls = array__new(struct written_call);
	g_autoptr(GString) found = g_string_new(NULL);

	g_hash_table_add(names, (void *)"f");
	source__list_calls(&(struct source){ .bytes = bytes }, names, calls);
	array_for_each (const struct written_call, call, calls) {
		if (call->form >= CALL_DECLARATION)
			continue;
		g_string_append_printf(found, "%s%s%u%s ", call->object ?: "", call->outer ?: "",
				       call->first_line, call->is_certain ? "" : "?");
	}
	assert_string_equal(g_strchomp(found->str), expected);
}

static void a_statement_makes_its_calls(void **state G_GNUC_UNUSED)
{
	check("{@f();\r@a = 1 +@f (2);@return f();@}", "2 3 5");
	check("if (f() && b)@f();@} else if (f()) {@} else f();", "1 2 3 4");
	check("case 1: f();@again: f();@for (a = f(); a; a++)", "1 2 3");
	check("int g() { return f(); }", "1");
	check("g(a && b, f());@x = (a ? b : c) + f();", "g1 2");
	check("p->f();@a.b.f();@n::A::f();", "p1 2 A3");
}

static void some_may_not_run_once(void **state G_GNUC_UNUSED)
{
	check("a && f();@a ? f() : 0;@a || g(f());", "1? 2? g3?");
	check("if (a) f();@if (a ||@b) f();@a = 1; } f();", "1? 3? 4?");
	check("while (f())@;@for (; f();)@;@} while (f());", "while1? 3? while5?");
	check("f(f());@f(); f();", "1? f1? 2? 2?");
	check("a = sizeof(f());@static int b = f();", "sizeof1? 2?");
	check("a = 1 +@#if X@f() +@#endif@2;", "1?");
	check("#define G() \\@f()@f();", "0? 3");
}

static void other_text_is_no_call(void **state G_GNUC_UNUSED)
{
	check("int f(void);@static char *@f(int a)@{@}@T f(1);", "");
	check("/* f();@*/ g(\"f()\", '\"'); // f()@ff();@p = f;", "");
	check(")))} f( \"", "1?");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_statement_makes_its_calls),
		cmocka_unit_test(some_may_not_run_once),
		cmocka_unit_test(other_text_is_no_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
