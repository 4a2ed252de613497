#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "util/base/glob.h"
#include "util/spec/spec.h"

static const struct target_spec kernel = { TARGET_KERNEL, NULL, 0 };

static void print_point(const struct point *point, GString *out)
{
	g_autofree char *name = point->name ? glob__unescape(point->name) : NULL;

	if (point->kind == POINT_ADDRESS)
		g_string_append(out, "0x0");
	if (name)
		spec__append_function(out, name);
	if (point->file)
		g_string_append_printf(out, "@'%s'", point->file);
	if (point->last_line)
		g_string_append(out, ":*");
	if (point->line)
		g_string_append_printf(out, ":%u", point->line);
	if (point->offset)
		g_string_append_printf(out, "+%" PRIu64, point->offset);
	if (point->is_return)
		g_string_append(out, "%return");
	if (point->pattern)
		g_string_append_printf(out, ";%s", point->pattern);
}

static void print_expr(const struct expr *expr, GString *out)
{
	if (expr->op == EXPR_DEREFERENCE)
		g_string_append_c(out, '*');
	if (expr->left)
		print_expr(expr->left, out);
	if (expr->op == EXPR_INDEX)
		g_string_append_printf(out, "[%" PRId64 "]", (int64_t)expr->right->number);
	if (expr->op == EXPR_DOT || expr->op == EXPR_ARROW)
		g_string_append(out, expr->op == EXPR_DOT ? "." : "->");
	g_string_append(out, expr->text ?: "");
}

static bool is_chain(const struct expr *expr)
{
	if (expr->op == EXPR_DEREFERENCE)
		return is_chain(expr->left);
	for (; expr->op != EXPR_NAME; expr = expr->left)
		if (expr->op != EXPR_DOT && expr->op != EXPR_ARROW &&
		    (expr->op != EXPR_INDEX || expr->right->op != EXPR_NUMBER))
			return false;
	return true;
}

static void print_arg(const struct arg_spec *arg, GString *out)
{
	g_string_append_printf(out, " %s%s", arg->name ? arg->name : "", arg->name ? "=" : "");
	if (arg->kind == ARG_EXPRESSION && is_chain(arg->expr))
		print_expr(arg->expr, out);
	else
		g_string_append(out, arg->value);
	g_string_append_printf(out, "%s%s%s", arg->cast ? ":" : "",
			       arg->cast ? arg->cast->text : "", arg->user ? "@user" : "");
}

/* Prints from the parts alone, so that nothing passes by way of the typed text. */
static const char *print(struct arena *arena, const struct spec *spec)
{
	GString *out = g_string_new(NULL);

	if (spec->group)
		g_string_append_printf(out, "%s:", spec->group);
	if (spec->event)
		g_string_append_printf(out, "%s=", spec->event);
	print_point(&spec->point, out);
	for (size_t i = 0; i < spec->arg_count; i++)
		print_arg(&spec->args[i], out);
	return arena__adopt(arena, g_string_free(out, false));
}

static struct spec parse(struct arena *arena, const char *text)
{
	struct spec spec;
	struct error *err = spec__parse(arena, text, &kernel, &spec);

	if (err)
		fail_msg("%s: %s", text, err->text);
	return spec;
}

static void assert_refused(const char *text, enum error_kind kind, const char *part)
{
	autofree(arena) arena = arena__new();
	struct spec spec;
	struct error *err = spec__parse(arena, text, &kernel, &spec);

	if (!err || err->kind != kind || !strstr(err->text, part))
		fail_msg("%.80s gave: %s", text, err ? err->text : "no error");
	error__free(err);
}

static void definitions_come_apart(G_GNUC_UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ " g:e=f:5@t.c\ta ", "g:e=f@'t.c':5 a" },
		{ "t.c:0x10", "@'t.c':16" },
		{ "a\\+b.c:4", "@'a+b.c':4" },
		{ "c++/12/vector:7", "@'c++/12/vector':7" },
		{ "\"my dir/t.c\":4", "@'my dir/t.c':4" },
		{ "t.c;a=b+*", "@'t.c';a=b+*" },
		{ "main.run:3", "main.run:3" },
		{ "f:0", "f" },
		{ "0x1190+4%return", "0x0+4500%return" },
		{ "K::operator++4", "K::operator++4" },
		{ "K::operator%%return", "K::operator%%return" },
		{ "e=K::operator== this", "e=K::operator== this" },
		{ "f n=**p->a[1][-2].b:u8@user", "f n=**p->a[1][-2].b:u8@user" },
		{ "f ns::g +8(%di):b3@29/32 \\\"a=b:c\"", "f ns::g +8(%di):b3@29/32 \\\"a=b:c\"" },
	};
	autofree(arena) arena = arena__new();

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		const struct spec spec = parse(arena, cases[i][0]);

		assert_string_equal(print(arena, &spec), cases[i][1]);
	}
}

/* Each operator's text in braces, with its operands in place of their text. */
static char *group(struct arena *arena, const struct expr *expr)
{
	if (!expr->left)
		return arena__strdup(arena, expr->source);
	return arena__printf(arena, "{%s%s%s%s%s}", expr->text ?: "", expr->text ? "|" : "",
			     group(arena, expr->left), expr->right ? "," : "",
			     expr->right ? group(arena, expr->right) : "");
}

static void expressions_group_as_in_c(G_GNUC_UNUSED void **state)
{
	static const struct {
		const char *text, *groups;
		enum expr_op op;
	} cases[] = {
		{ "argv[argc - 1]", "{argv,{argc,1}}", EXPR_INDEX },
		{ "(a - b - c * -2)", "{{a,b},{c,-2}}", EXPR_SUBTRACT },
		{ "(a | b ^ c & d << 1 + e)", "{a,{b,{c,{d,{1,e}}}}}", EXPR_BIT_OR },
		{ "(a & 1 == 1)", "{{a,1},1}", EXPR_EQUAL },
		{ "&req->lock", "{{lock|req}}", EXPR_ADDRESS_OF },
		{ "((const struct job *)$arg1)->id", "{id|{struct job|$arg1}}", EXPR_ARROW },
		{ "(a)-b", "{a,b}", EXPR_SUBTRACT },
		{ "(int)-b", "{int|{b}}", EXPR_CAST },
		{ "(pid_t)b", "{pid_t|b}", EXPR_CAST },
		{ "(a * b)", "{a,b}", EXPR_MULTIPLY },
		{ "container_of(n, struct page, a.b)", "{struct page|n,{b|a}}", EXPR_CONTAINER },
		{ "d=$arg2[:(int)$retval]:hex", "{$arg2,{int|$retval}}", EXPR_SLICE },
		{ "%si[ :%dx]", "{%si,%dx}", EXPR_SLICE },
		{ "$retval2.len", "{len|$retval2}", EXPR_DOT },
		{ "-8(%bp)", NULL, EXPR_MEMORY },
		{ "$arg*", "$arg*", EXPR_UNKNOWN },
	};
	autofree(arena) arena = arena__new();

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		const struct spec spec =
			parse(arena, arena__printf(arena, "f %s z", cases[i].text));

		assert_int_equal(spec.arg_count, 2);
		assert_int_equal(spec.args->expr->op, cases[i].op);
		if (cases[i].groups)
			assert_string_equal(group(arena, spec.args->expr), cases[i].groups);
	}
}

static void suffixes_are_cut(G_GNUC_UNUSED void **state)
{
	autofree(arena) arena = arena__new();
	const struct arg_spec *args =
		parse(arena, "f st->size@return:oct v:ustring[] v:string[4] a:ip@user@return").args;

	assert_true(args[0].at_return && args[0].cast->kind == CAST_OCTAL);
	assert_string_equal(args[0].value, "st->size");
	assert_true(args[1].cast->is_open && args[1].cast->user);
	assert_true(args[2].cast->count == 4 && !args[2].cast->is_open);
	assert_true(args[3].at_return && args[3].user && args[3].cast->kind == CAST_IP);
}

static void names_become_globs(G_GNUC_UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "vfs_[a-r]*", "vfs_[a-r]*" },
		{ "ns\\:\\:put", "ns::put" },
		{ "'a b*'", "a b\\*" },
		{ "operator<<", "operator<<" },
		{ "K::operator*", "K::operator\\*" },
		{ "K::operator new[]", "K::operator new\\[]" },
		{ "foo<int, char*>(int) const", "foo<int, char\\*>(int) const" },
		{ "vector<*>::at", "vector<*>::at" },
		{ "(anonymous namespace)::f[abi:cxx11]", "(anonymous namespace)::f\\[abi:cxx11]" },
		{ "<fn() -> u8 as a::T>::m", "<fn() -> u8 as a::T>::m" },
		{ "main.(*T).M", "main.(\\*T).M" },
		{ "pkg/path.Func", "pkg/path.Func" },
		{ "f.isra.0", "f.isra.0" },
		{ "realpath@GLIBC_2.2.5", "realpath@GLIBC_2.2.5" },
		{ "realpath\\@\\@GLIBC_2.3", "realpath@@GLIBC_2.3" },
	};
	autofree(arena) arena = arena__new();

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		const struct spec spec = parse(arena, cases[i][0]);

		assert_int_equal(spec.point.kind, POINT_FUNCTION);
		assert_string_equal(spec.point.name, cases[i][1]);
		assert_null(spec.point.file);
		assert_int_equal(spec.arg_count, 0);
	}
}

static void markers_have_providers(G_GNUC_UNUSED void **state)
{
	autofree(arena) arena = arena__new();
	const struct point full = parse(arena, "%sdt_demo:ti*@/bin/app").point;

	assert_string_equal(full.provider, "demo");
	assert_string_equal(full.name, "ti*");
	assert_string_equal(full.file, "/bin/app");
	assert_null(parse(arena, "%tick").point.provider);
	assert_int_equal(parse(arena, "sdt_demo:tick").point.kind, POINT_MARKER);
	assert_int_equal(parse(arena, "sdt_init:3").point.kind, POINT_FUNCTION);
}

static void nonsense_is_refused(G_GNUC_UNUSED void **state)
{
	static const char *const cases[] = {
		"",	  ":4",	   "e=",     "1e=f",	     "f:x",	  "f+",	   "f%ret",
		"f:1+2",  "f:1;x", "@t.c",   "f+1%return",   "f@a.c@b.c", "0xg",   "0x10:3",
		"f<int",  "'f",	   "e=%m",   "f:9999999999", "f a[i",	  "f a->", "f a+",
		"f 1a=b", "f a:",  "f %di#", "f x=$vars",    "f\033[2J",  "f *",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_refused(cases[i], ERROR_SPEC, "Semantic error :");
}

static void assert_limit(const char *head, const char *part, int most, const char *tail)
{
	autofree(arena) arena = arena__new();
	g_autoptr(GString) text = g_string_new(head);
	g_autofree char *number = g_strdup_printf("%d", most);

	for (int i = 0; i < most; i++)
		g_string_append(text, part);
	parse(arena, arena__printf(arena, "%s%s", text->str, tail));
	assert_refused(arena__printf(arena, "%s%s%s", text->str, part, tail), ERROR_TOO_BIG,
		       number);
}

static void limits_are_exact(G_GNUC_UNUSED void **state)
{
	assert_limit("", "f", SPEC_LENGTH_LIMIT, "");
	assert_limit("f", " a", SPEC_ARG_LIMIT, "");
	assert_limit("f a", "->b", SPEC_STEP_LIMIT, "");
}

static const char *random_text(struct arena *arena, GRand *rand)
{
	static const char *const parts[] = {
		"f",  "g1", "t.c", "::",  ":", "7",  "0x1f", "+",   "@",     "%return",	 ";",
		"=",  " ",  " ",   "<",	  ">", "(",  ")",    "[2]", "->",    ".",	 "*",
		"\\", "\"", "/",   "V_1", "%", "$x", "[",    ",",   "@user", "operator", "sdt_",
	};
	GString *text = g_string_new(NULL);

	for (int count = g_rand_int_range(rand, 1, 9); count--;)
		g_string_append(text, parts[g_rand_int_range(rand, 0, G_N_ELEMENTS(parts))]);
	return arena__adopt(arena, g_string_free(text, false));
}

/* What print() leaves out: markers, escapes in paths, and an event that looks like operator=. */
static bool is_printable(const struct spec *spec)
{
	return spec->point.kind != POINT_MARKER && !strchr(spec->point.file ?: "", '\\') &&
	       g_strcmp0(spec->event, "operator");
}

static void printing_and_parsing_agree(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	int accepted = 0;

	for (int round = 0; round < 100000; round++) {
		autofree(arena) arena = arena__new();
		struct spec first, second;
		struct error *err = spec__parse(arena, random_text(arena, rand), &kernel, &first);

		error__free(err);
		if (err || !is_printable(&first))
			continue;
		second = parse(arena, print(arena, &first));
		assert_string_equal(print(arena, &second), print(arena, &first));
		assert_int_equal(second.point.kind, first.point.kind);
		assert_int_equal(second.arg_count, first.arg_count);
		accepted++;
	}
	assert_in_range(accepted, 5000, 95000);
}

static void any_function_can_be_spelt(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(2);

	for (int round = 0; round < 50000; round++) {
		autofree(arena) arena = arena__new();
		const char *name = random_text(arena, rand);
		g_autofree char *glob = glob__escape(name);
		g_autoptr(GString) text = g_string_new(NULL);

		spec__append_function(text, name);
		assert_string_equal(parse(arena, text->str).point.name, glob);
	}
}

static void assert_range(const char *text, const char *expected)
{
	autofree(arena) arena = arena__new();
	struct line_range range;
	struct error *err = line_range__parse(arena, text, &range);

	assert_string_equal(err ? "refused"
				: arena__printf(arena, "%s|%s|%u|%d", range.function ?: "",
						range.file ?: "", range.first, (int)range.last),
			    expected);
	error__free(err);
}

static void line_ranges(G_GNUC_UNUSED void **state)
{
	assert_range("f", "f||0|-1");
	assert_range("f@t.c:2+10", "f|t.c|2|11");
	assert_range("src/t.c:3-5", "|src/t.c|3|5");
	assert_range("t.c", "|t.c|0|-1");
	assert_range("ns::K::get:1", "ns::K::get||1|-1");
	assert_range("main.(*T).M", "main.(\\*T).M||0|-1");
	assert_range("f:5-3", "refused");
	assert_range("f:1+x", "refused");
	assert_range("f;x", "refused");
	assert_range("", "refused");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(definitions_come_apart),
		cmocka_unit_test(expressions_group_as_in_c),
		cmocka_unit_test(suffixes_are_cut),
		cmocka_unit_test(names_become_globs),
		cmocka_unit_test(markers_have_providers),
		cmocka_unit_test(nonsense_is_refused),
		cmocka_unit_test(limits_are_exact),
		cmocka_unit_test(printing_and_parsing_agree),
		cmocka_unit_test(any_function_can_be_spelt),
		cmocka_unit_test(line_ranges),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
