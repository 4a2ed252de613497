/* A tracepoint's fields show, and are tested, as its print format has them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "util/hit/condition.h"
#include "util/perf/event_format.h"
#include "util/perfdata/description.h"
#include "util/report/value.h"

#define BYTES(text) (text), sizeof(text) - 1

#define STATES                                                                             \
	"\"%s%s\", (REC->f & ((0x01 | 0x02) + 1) - 1) ? __print_flags(REC->f & 3, \"|\", " \
	"{ 0x01, \"S\" }, { 0x02, \"D\" }) : \"R\", REC->f & (2 << 1) ? \"+\" : \"\""
#define GFP                                                                                         \
	"\"%s\", (REC->f) ? __print_flags(REC->f, \"|\", {( unsigned long)((( gfp_t)((1UL) << 4)) " \
	"| (( gfp_t)7u & ~(( gfp_t)2))), \"ALL\"}, {(UNKNOWN) | 1, \"WRONG\"}, {1, \"ONE\"}, "      \
	"{ 1 << 8, \"ZERO\" }, { -1, ((void *)0) }) : \"none\""

static const struct example {
	const char *field, *print, *bytes;
	size_t size;
	const char *text, *condition;
} examples[] = {
	{ "long f", STATES, BYTES("\0\0\0\0\0\0\0\0"), "R", "f == R" },
	{ "long f", STATES, BYTES("\2\0\0\0\0\0\0\0"), "D", "f == \"D\" && f == 2" },
	{ "long f", STATES, BYTES("\4\0\0\0\0\0\0\0"), "R+", "\"R+\" == f" },
	{ "u32 f", GFP, BYTES("\x15\1\0\0"), "ALL|ZERO", "f & ZERO && f ~ \"ALL*\"" },
	{ "u32 f", GFP, BYTES("\x81\0\0\0"), "ONE|0x80", "!(f & ZERO)" },
	{ "u32 f", GFP, BYTES("\0\0\0\0"), "none", "!f" },
	{ "u8 f", GFP, BYTES("\0"), "none", "f != \"ZERO\"" },
	{ "int f", "\"%s\", __print_symbolic(-REC->f, { 2, \"ENOENT\" })",
	  BYTES("\xfe\xff\xff\xff"), "ENOENT", "f == -2" },
	{ "int f", "\"%s\", __print_symbolic(REC->f >> 4, { 1, \"A\" })", BYTES("\1\0\0\0"), "1",
	  "f" },
	{ "int f", "\"%s\", REC->g ? __print_symbolic(REC->f, { 1, \"A\" }) : \"\"",
	  BYTES("\1\0\0\0"), "1", "f" },
	{ "__u8 f[4]", "\"%*d %pI4\", 1, 2, REC->f", BYTES("\x7f\0\0\1"), "127.0.0.1",
	  "f == \"127.0.0.1\"" },
	{ "__be32 f", "\"%pI4\", &REC->f", BYTES("\12\0\0\2"), "10.0.0.2", "f ~ \"10.*\"" },
	{ "__u8 f[16]", "\"%pI6c\", REC->f", BYTES("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1"), "::1",
	  "f != \"::2\"" },
	{ "__u8 f[8]", "\"%pISpc\", REC->f", BYTES("\2\0\0\x50\12\0\0\2"), "10.0.0.2:80",
	  "f ~ \"*:80\"" },
	{ "__u8 f[2]", "\"%pISpc\", REC->f", BYTES("\2\0"), "[2, 0]", "f !~ \"*\"" },
	{ "char f[6]", "\"%pM\", REC->f", BYTES("\0\1\2\3\4\xff"), "00:01:02:03:04:ff",
	  "f ~ \"00*\"" },
	{ "__be16 f", "\"%u\", (__u16)__builtin_bswap16((__u16)(( __u16)(__be16)(REC->f)))",
	  BYTES("\0\x50"), "80", "f == 80" },
	{ "dev_t f",
	  "\"%d,%d\", ((unsigned int) ((REC->f) >> 20)), ((unsigned int) ((REC->f) & 7))",
	  BYTES("\1\0\x80\0"), "8,1", "f == \"8,1\" && f == 0x800001" },
	{ "u8 f[4]", "\"%s\", REC->f", BYTES("ab\0\0"), "\"ab\"", "f == \"ab\"" },
	{ "int f", "\"%s %s\", 1 / 0, __print_flags(REC->f, (((", BYTES("\1\0\0\0"), "1", "f" },
};

static void check(const struct example *example, const struct plan *plan, const struct value *value)
{
	const struct event *event = plan->events->pdata[0];
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GPtrArray) keys = g_ptr_array_new();
	struct query_options options = { .keys = keys };
	const struct query *query;

	value__print(value, event->arguments->type, &(struct value_style){ .json = false }, text);
	assert_string_equal(text->str, example->text);
	assert_null(expr__parse_condition(plan->arena, example->condition, &options.condition));
	assert_null(query__new(plan->arena, &options, plan, &query));
	assert_true(expr__holds(query->events->condition, &(struct hit){ event, .values = value }));
}

static void fields_follow_the_format_live_and_recorded(void **state G_GNUC_UNUSED)
{
	for (const struct example *each = examples; each < examples + G_N_ELEMENTS(examples);
	     each++) {
		g_autofree char *text = g_strdup_printf(
			"name: e\nID: 1\nformat:\n"
			"\tfield:int common_pid;\toffset:0;\tsize:4;\tsigned:1;\n\n"
			"\tfield:%s;\toffset:0;\tsize:%zu;\tsigned:%d;\n\nprint fmt: %s\n",
			each->field, each->size, !!strchr("il", *each->field), each->print);
		autofree(plan) plan = plan__new();
		autofree(plan) replayed = plan__new();
		const struct event_format *format;
		g_autofree char *description = NULL;
		struct value value;

		assert_null(event_format__parse(plan, "g", text, strlen(text), &format));
		assert_true(event_format__decode(format, each->bytes, each->size, &value, NULL));
		check(each, plan, &value);
		description = description__write(plan, coverage__new(plan->arena, plan));
		assert_null(description__read(description, replayed));
		check(each, replayed, &value);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_follow_the_format_live_and_recorded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
