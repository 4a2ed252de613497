/* Recordings with bytes changed at random must give hits or an error, and nothing worse. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "util/base/array.h"
#include "util/perfdata/replay.h"
#include "util/report/value.h"

/* libtraceevent 1.7 leaks a token when it gives up on a field. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:libtraceevent.so";
}

struct printer {
	struct sink sink;
	size_t hit_count;
};

static struct error *print_hit(struct sink *sink, const struct hit *hit)
{
	g_autoptr(GString) text = g_string_new(hit->comm);

	for (size_t i = 0; i < hit->event->argument_count; i++)
		value__print(&hit->values[i], hit->event->arguments[i].type,
			     &(struct value_style){ 0 }, text);
	((struct printer *)sink)->hit_count++;
	return NULL;
}

/* Returns the number of hits, or -1 after an error. */
static ssize_t replay_bytes(const char *bytes, size_t size)
{
	static const struct sink_ops ops = { .hit = print_hit };
	autoclose int fd = memfd_create("recording", 0);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autoptr(GArray) pids = array__new(pid_t);
	struct printer printer = { .sink.ops = &ops };
	autofree(plan) plan = plan__new();
	autofree(replay) replay = NULL;
	g_autoptr(GPtrArray) keys = g_ptr_array_new();
	struct replay_options options = { .calls = true, .pids = pids };
	struct error *err;

	assert_int_equal(write(fd, bytes, size), size);
	err = replay__open(path, plan, NULL, &replay);
	if (!err)
		err = query__new(plan->arena,
				 &(struct query_options){ .keys = keys, .stacks = true }, plan,
				 &options.query);
	if (!err)
		err = replay__run(replay, &options, &printer.sink);
	if (!err)
		return printer.hit_count;
	assert_true(err->kind == ERROR_DAMAGED || err->kind == ERROR_UNSUPPORTED);
	error__free(err);
	return -1;
}

static void damage(GRand *random, char *bytes, size_t size)
{
	static const char likely[] = "\0\1\x08\x7f\x80\xff"
				     "0129-[]{}\",;: \n";

	for (int count = g_rand_int_range(random, 1, 8); count; count--)
		bytes[g_rand_int_range(random, 0, size)] =
			g_rand_boolean(random)
				? (char)g_rand_int(random)
				: likely[g_rand_int_range(random, 0, sizeof(likely))];
}

/* $ROUNDS makes a longer search of it. */
static void survives_damage(void **state)
{
	const long rounds = strtol(getenv("ROUNDS") ?: "1000", NULL, 10);
	g_autoptr(GRand) random = g_rand_new_with_seed(rounds);
	g_autofree char *whole = NULL;
	long refused = 0;
	size_t size;

	assert_true(g_file_get_contents(*state, &whole, &size, NULL));
	assert_true(replay_bytes(whole, size) > 0);
	for (long round = 0; round < rounds; round++) {
		g_autofree char *copy = g_memdup2(whole, size);

		damage(random, copy, size);
		refused += replay_bytes(copy, round % 8 ? size : g_rand_int(random) % size) < 0;
	}
	assert_in_range(refused, 1, rounds - 1);
}

#define TEST_OF(file)                                                                    \
	{                                                                                \
		file, survives_damage, .initial_state = (char *)"tests/recordings/" file \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_OF("version-1.data"),
		TEST_OF("perf-6.1.data"),
		TEST_OF("perf-6.1-pipe.data"),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
