/* Pairing of calls and returns, on orders of hits that a live run cannot be made to give. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "util/hit/calls.h"
#include "util/hit/records.h"

struct listener {
	struct sink sink;
	GString *heard;
};

static struct error *listener__hit(struct sink *sink, const struct hit *hit)
{
	g_string_append_printf(((struct listener *)sink)->heard, "%s%d+%d ", hit->event->name,
			       hit->values->state == VALUE_OK ? (int)hit->values->number : -1,
			       (int)hit->duration_ns);
	return NULL;
}

static struct error *listener__lost(struct sink *sink, uint64_t count, const char *reason)
{
	g_string_append_printf(((struct listener *)sink)->heard, "[%d %s] ", (int)count, reason);
	return NULL;
}

static void listener__free(struct sink *sink G_GNUC_UNUSED)
{
}

static struct error *send_task(struct sink *sink, uint32_t type, uint16_t misc, uint32_t pid)
{
	const struct task_record record = {
		{ type, misc, sizeof(record) }, pid, type == PERF_RECORD_COMM ? pid : 1, pid, 1, 0
	};

	return sink__sideband(
		sink, &(struct sideband){ .record = &record.header, .size = sizeof(record) });
}

/*
 * Step N of @script happens at time N. "f9" calls f in frame 9 with the argument N, and "F9"
 * returns; k is in the kernel. "@2" goes on in process 2, "+2" forks it from 1, "-2" ends it, "!2"
 * is its exec, "?1" loses a hit, "*1" is one that the kernel missed, and "=1" a return. Each return
 * is heard as NAME, ARGUMENT, + and duration.
 */
static void expect(const char *script, const char *expected)
{
	static const struct sink_ops ops = { listener__hit, .lost = listener__lost,
					     .free = listener__free };
	static const struct plan_target user = { .kind = TARGET_BINARY },
					kernel = { .kind = TARGET_KERNEL };
	const struct argument argument = { "n", &(struct type){ .size = 4 }, true };
	g_autoptr(GString) heard = g_string_new(NULL);
	struct listener listener = { { .ops = &ops }, heard };
	autofree(sink) sink = calls_sink__new(false, 0, &listener.sink);
	g_auto(GStrv) steps = g_strsplit(script, " ", -1);
	const char *const names[] = { "f", "g", "k" }, *const letters = "fgk";
	struct event events[3];
	uint32_t pid = 1;

	for (uint32_t i = 0; i < 3; i++)
		events[i] = (struct event){ i,
					    .name = names[i],
					    .target = i == 2 ? &kernel : &user,
					    .is_paired = true,
					    .arguments = &argument,
					    .argument_count = 1 };
	for (uint64_t time = 0; steps[time]; time++) {
		const char op = *steps[time], *letter = strchr(letters, g_ascii_tolower(op));
		const uint32_t number = g_ascii_strtoull(steps[time] + 1, NULL, 10);
		const struct value value = { g_ascii_islower(op) ? VALUE_OK : VALUE_UNAVAILABLE,
					     .number = time };

		if (letter)
			assert_null(sink__hit(
				sink, &(struct hit){ &events[letter - letters],
						     .role = g_ascii_islower(op) ? SITE_CALL
										 : SITE_RETURN,
						     .origin = { time, 0, pid, pid },
						     .values = &value, .frame = number }));
		else if (op == '@')
			pid = number;
		else if (op == '?' || op == '*')
			assert_null(sink__lost(sink, number, op == '?' ? "ring" : LOST_KERNEL));
		else if (op == '=')
			assert_null(sink__lost(sink, number, LOST_PAIRED_RETURN));
		else if (op == '!')
			assert_null(send_task(sink, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
					      number));
		else
			assert_null(send_task(sink, op == '+' ? PERF_RECORD_FORK : PERF_RECORD_EXIT,
					      0, number));
	}
	assert_null(sink__finish(sink));
	assert_string_equal(g_strchomp(heard->str), expected);
}

static void test_calls_that_return(void **state G_GNUC_UNUSED)
{
	expect("f9 f8 F8 F9", "f1+1 f0+3");
	expect("f9 @2 f9 @1 F9 @2 F9", "f0+4 f2+4");
	/* Tail calls, two events on one function, and a cycle of tail calls. */
	expect("f9 g9 G9 F9", "g1+1 f0+3");
	expect("f9 g9 F9 G9", "f0+2 g1+2");
	expect("f9 g9 f9 F9 G9 F9", "f2+1 g1+3 f0+5");
	/* An interrupt or a signal on a stack of its own. */
	expect("k9 k900000 K900000 K9", "k1+1 k0+3");
	expect("f9 g90000000 G90000000 F9", "g1+1 f0+3");
	/* Fibers, whose stacks lie side by side. */
	expect("g8 f9 F9 G8", "f1+1 g0+3");
	expect("f9 f8 F9 F8", "f0+2 f1+2");
	expect("f9 +2 F9 @2 F9", "f0+2 f0+4");
	expect("f9 +2 -2 F9", "f0+3");
}

static void test_calls_that_do_not(void **state G_GNUC_UNUSED)
{
	expect("f9 g8 g7 F9", "f0+3 [2 missed return]");
	expect("g8 f9 F9", "f1+1 [1 missed return]");
	expect("f9 f9 F9 -1", "f1+1 [1 missed return]");
	expect("f9 f9 F9", "f1+1 [1 missed return]");
	expect("k900 k900 K900 -1", "k1+1 [1 missed return]");
	/* The kernel's count adds only those that nothing else has shown. */
	expect("k900 =1", "[1 missed return]");
	expect("k900 k900 K900 @2 k800 =2", "k1+1 [2 missed return]");
	expect("f9 ?2 F9", "[2 ring] f-1+0");
}

static void test_calls_in_flight(void **state G_GNUC_UNUSED)
{
	expect("f9 g8 k900", "");
	expect("f9 g8 k900 -1", "");
	expect("f9 k900 !1 K900", "k1+2");
	expect("f9 *2", "[2 missed by the kernel]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_calls_that_return),
		cmocka_unit_test(test_calls_that_do_not),
		cmocka_unit_test(test_calls_in_flight),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
