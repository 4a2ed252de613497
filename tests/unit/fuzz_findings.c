/* Feeds each fuzz target the inputs that once broke it: tests/fuzz/findings/TARGET-WHAT. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "tests/fuzz/fuzz.h"
#include "util/base/scope.h"

#define FINDINGS "tests/fuzz/findings"

enum {
	SECONDS_ALLOWED = 60
};

static const struct fuzz_target *target_of(const char *name)
{
	const struct fuzz_target *target = fuzz_targets;

	while (target->name && !g_str_has_prefix(name, target->name))
		target++;
	assert_non_null(target->name);
	return target;
}

/* In a process of its own, so that a crash, a hang or a leak is put down to this input. */
static void is_survived(void **name)
{
	const struct fuzz_target *target = target_of(*name);
	g_autofree char *path = g_build_filename(FINDINGS, *name, NULL), *data = NULL;
	size_t size;
	int status = -1;

	assert_true(g_file_get_contents(path, &data, &size, NULL));
	fflush(stdout);
	if (!fork()) {
		for (int number = 1; number < NSIG; number++)
			signal(number, SIG_DFL);
		alarm(SECONDS_ALLOWED);
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		fuzz__prepare();
		fuzz_target__feed(target, data, size);
		exit(EXIT_SUCCESS);
	}
	wait(&status);
	assert_int_equal(status, 0);
}

int main(void)
{
	g_autoptr(GDir) folder = g_dir_open(FINDINGS, 0, NULL);
	g_autoptr(GArray) tests = g_array_new(false, false, sizeof(struct CMUnitTest));

	for (const char *entry; (entry = g_dir_read_name(folder));) {
		const char *name = g_intern_string(entry);
		const struct CMUnitTest test = { name, is_survived, .initial_state = (void *)name };

		g_array_append_val(tests, test);
	}
	return _cmocka_run_group_tests("findings", (struct CMUnitTest *)(void *)tests->data,
				       tests->len, NULL, NULL);
}
