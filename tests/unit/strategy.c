/* Which back end serves which sites, and who does the work, on kernels with and without each
 * feature. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "util/attach/strategy.h"

#define LACKS(feature) [FEATURE_##feature] = #feature

static const struct kernel_features patched = { 0 };
static const struct kernel_features links = { { LACKS(PROBE_CNT_KPROBES),
						LACKS(PROBE_CNT_UPROBES) } };
#define NO_LINKS \
	LACKS(PROBE_CNT_KPROBES), LACKS(PROBE_CNT_UPROBES), LACKS(KPROBE_MULTI), LACKS(UPROBE_MULTI)
static const struct kernel_features no_links = { { NO_LINKS } };
static const struct kernel_features no_btf = { { NO_LINKS, LACKS(BTF) } };
static const struct kernel_features no_bpf = { { NO_LINKS, LACKS(BPF) } };

/* Each event has a site 4096 bytes after the one before, and perhaps an argument "n". */
struct run {
	enum target_kind target;
	size_t event_count;
	enum {
		NO_ARGUMENT,
		IN_REGISTER,
		IN_MEMORY
	} argument;
	bool is_line, is_timed, is_counted;
	const char *condition, *forced, *symbol;
	enum traced_kind traced;
	const char *comm;
	size_t shared_by_threads; /* if others map the file too: how many threads are traced */
	const char *scope; /* the line expected for it, or NULL */
};

static void add_event(struct plan *plan, const struct plan_target *target, const struct run *run)
{
	static const struct spec spec = { 0 };
	static const struct type number = { TYPE_INTEGER, 8 };
	static const struct argument argument = { "n", &number, true };
	struct event *event = plan__add_event(plan, "probe", "f");
	const struct fetch **fetch = arena__make(plan->arena, const struct fetch *, 1);
	struct site site = {
		run->is_timed ? SITE_CALL : SITE_PLAIN, .place = 4096ULL * plan->events->len,
		.address = 4096ULL * plan->events->len, .symbol = run->symbol ?: "f",
		.is_ftrace_entry = !run->is_line,	.fetches = fetch
	};

	*fetch = fetch__register(plan->arena, 0);
	if (run->argument == IN_MEMORY)
		*fetch = fetch__read(plan->arena, FETCH_MEMORY, *fetch, 8, false);
	event->spec = &spec;
	event->target = target;
	event->is_paired = run->is_timed;
	event->from_glob = run->symbol;
	event->arguments = &argument;
	event->argument_count = run->argument != NO_ARGUMENT;
	g_array_append_val(event->sites, site);
	site.role = run->target == TARGET_BINARY ? SITE_EXIT : SITE_RETURN;
	site.place += 16;
	if (run->is_timed)
		g_array_append_val(event->sites, site);
}

/* Holds the lines of -n -v that name the back ends which serve, joined by "; ", against @expected.
 */
static void expect(struct kernel_features features, struct run run, const char *expected)
{
	static const struct expr duration = { .op = EXPR_DURATION };
	const struct plan_target target = { run.target, &arch_x86_64, "loop", "/app" };
	const struct traced_tasks traced = { run.traced, &(pid_t){ 1 }, 1, .comm = run.comm };
	g_autoptr(GPtrArray) shared = g_ptr_array_new();
	g_autoptr(GPtrArray) keys = g_ptr_array_new();
	struct query_options options = { NULL, keys, run.is_timed ? &duration : NULL,
					 run.is_counted || run.is_timed };
	autofree(plan) plan = plan__new();
	struct strategy_input input = { plan, NULL, &traced, run.forced, features };
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) serving = g_string_new(NULL);
	g_auto(GStrv) lines = NULL;

	if (run.shared_by_threads)
		g_ptr_array_add(shared, (void *)&target);
	input.features.shared_files = shared;
	input.features.thread_count = run.shared_by_threads;
	input.features.cpu_count = 8;
	for (size_t i = 0; i < MAX(run.event_count, 1); i++)
		add_event(plan, &target, &run);
	if (run.condition)
		assert_null(expr__parse_condition(plan->arena, run.condition, &options.condition));
	assert_null(query__new(plan->arena, &options, plan, &input.query));
	strategy__print(strategy__new(plan->arena, &input), text);
	lines = g_strsplit(text->str, "\n  ", 0);
	if (run.scope)
		assert_string_equal(lines[1], run.scope);
	for (char **line = lines; *line; line++)
		if (g_str_has_prefix(*line, "by ") ||
		    (g_str_has_prefix(*line, "else ") && !strstr(*line, "single")))
			g_string_append_printf(serving, "%s%s", serving->len ? "; " : "", *line);
	assert_string_equal(serving->str, expected);
}

static void test_kernel_counts(void **state G_GNUC_UNUSED)
{
	const struct run few = { .is_counted = true },
			 many = { .event_count = 32, .is_counted = true };

	expect(patched, few,
	       "by multi: BPF fetches, BPF adds up; else link: BPF fetches, BPF adds up; "
	       "else stacked with BPF: BPF fetches, BPF adds up; else stacked: tracefs fetches, probe adds up");
	expect(no_links, few,
	       "by stacked with BPF: BPF fetches, BPF adds up; else stacked: tracefs fetches, probe adds up");
	expect(no_bpf, few, "by stacked: tracefs fetches, probe adds up");
	expect(no_bpf, many,
	       "by ftrace: ftrace fetches, probe adds up; else stacked: tracefs fetches, probe adds up");
	expect((struct kernel_features){ { NO_LINKS, LACKS(BPF), LACKS(FUNCTION_TRACER) } }, many,
	       "by stacked: tracefs fetches, probe adds up");
}

static void test_kernel_hits(void **state G_GNUC_UNUSED)
{
	expect(links, (struct run){ 0 }, "by link: BPF fetches; else stacked: tracefs fetches");
	expect(links, (struct run){ .is_line = true }, "by stacked: tracefs fetches");
	expect(links, (struct run){ .is_line = true, .argument = IN_MEMORY },
	       "by stacked with BPF: BPF fetches; else stacked: tracefs fetches");
	expect(no_links, (struct run){ .argument = IN_REGISTER, .condition = "n > 1" },
	       "by stacked with BPF: BPF fetches, BPF filters; else stacked: tracefs fetches, probe filters");
	expect(no_links,
	       (struct run){ .argument = IN_REGISTER, .condition = "n > 1.5", .is_counted = true },
	       "by stacked with BPF: BPF fetches, BPF filters, probe adds up; "
	       "else stacked: tracefs fetches, probe filters, probe adds up");
	expect(links, (struct run){ .symbol = "rcu_read_unlock" }, "");
}

static void test_programs(void **state G_GNUC_UNUSED)
{
	struct run run = { TARGET_BINARY, 2, .is_timed = true, .traced = TRACED_COMMAND,
			   .shared_by_threads = 1 };

	expect(links, run,
	       "by stacked with BPF: tracefs fetches, BPF pairs, BPF adds up; "
	       "else stacked: tracefs fetches, probe pairs, probe adds up");
	/* Its sites have the same offsets within their pages. */
	expect(no_btf, run, "by stacked: tracefs fetches, probe pairs, probe adds up");
	run.event_count = 1;
	expect(no_btf, run,
	       "by stacked with BPF: tracefs fetches, BPF pairs, BPF adds up; "
	       "else stacked: tracefs fetches, probe pairs, probe adds up");
	expect(links, (struct run){ TARGET_BINARY, .traced = TRACED_PROCESSES },
	       "by link: BPF fetches; else stacked: tracefs fetches");
	expect(links,
	       (struct run){ TARGET_BINARY, .argument = IN_MEMORY, .traced = TRACED_PROCESSES },
	       "by link: BPF fetches; else stacked: tracefs fetches");
}

static void test_scopes(void **state G_GNUC_UNUSED)
{
	static const char filtered[] = "on every CPU, with other tasks' hits dropped";
	static const char by_bpf[] =
		"by stacked with BPF: BPF fetches; else stacked: tracefs fetches";
	struct run run = { TARGET_BINARY, .traced = TRACED_PROCESSES, .scope = "on every CPU" };

	expect(no_links, run, "by stacked: tracefs fetches");
	run.shared_by_threads = 4;
	run.scope = "on each traced thread and CPU, as others map the file";
	expect(links, run, "by stacked: tracefs fetches");
	run.shared_by_threads = 2000;
	run.scope = "on each traced thread, as others map the file";
	expect(links, run, by_bpf);
	run.forced = "link";
	run.scope = filtered;
	expect(links, run, "by link: BPF fetches");
	expect(no_links, (struct run){ .traced = TRACED_COMMAND, .scope = filtered }, by_bpf);
	expect(no_links, (struct run){ TARGET_BINARY, .comm = "a*", .scope = filtered },
	       "by stacked with BPF: tracefs fetches; else stacked: tracefs fetches");
}

static void test_forced_and_idle(void **state G_GNUC_UNUSED)
{
	g_autoptr(GPtrArray) idle = g_ptr_array_new();
	struct kernel_features features = links;

	expect(links, (struct run){ TARGET_BINARY, .forced = "link", .traced = TRACED_COMMAND },
	       "by link: BPF fetches");
	expect(no_links, (struct run){ .forced = "link" }, "");
	expect(links, (struct run){ .forced = "ftrace" }, "by ftrace: ftrace fetches");
	g_ptr_array_add(idle, (void *)"loop");
	features.idle_modules = idle;
	expect(features, (struct run){ TARGET_MODULE, .is_counted = true },
	       "by stacked: tracefs fetches, probe adds up");
	expect(features, (struct run){ TARGET_MODULE, .forced = "link" }, "by link: BPF fetches");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_kernel_counts),	cmocka_unit_test(test_kernel_hits),
		cmocka_unit_test(test_programs),	cmocka_unit_test(test_scopes),
		cmocka_unit_test(test_forced_and_idle),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
