#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "util/base/scope.h"

/* The library loses a few bytes when it gives up on bad input. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:libtraceevent\n";
}

/* The input lies where the cache of definitions does, so that it can stand for that file too. */
static char *input_path(void)
{
	return g_build_filename(g_get_user_cache_dir(), "probe", "definitions", NULL);
}

static void remove_scratch(void)
{
	g_autofree char *path = input_path();
	g_autofree char *folder = g_path_get_dirname(path);

	unlink(path);
	rmdir(folder);
	rmdir(g_get_user_cache_dir());
}

void fuzz__prepare(void)
{
	g_autofree char *scratch = g_dir_make_tmp("probe-fuzz.XXXXXX", NULL);
	g_autofree char *folder = g_build_filename(scratch, "probe", NULL);

	if (!scratch || g_mkdir_with_parents(folder, 0700))
		g_error("There is no scratch folder.");
	g_setenv("XDG_CACHE_HOME", scratch, true);
	g_unsetenv("DEBUGINFOD_URLS");
	atexit(remove_scratch);
}

const struct fuzz_target *fuzz_target__find(const char *name)
{
	for (const struct fuzz_target *target = fuzz_targets; target->name; target++)
		if (!g_strcmp0(target->name, name))
			return target;
	return NULL;
}

void fuzz_target__feed(const struct fuzz_target *target, const void *data, size_t size)
{
	g_autofree char *bytes = g_malloc0(size + 1);
	g_autofree char *path = input_path();
	autoclose int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (write(fd, data, size) != (ssize_t)size || ftruncate(fd, (off_t)size))
		g_error("Failed to write %s.", path);
	if (size)
		memcpy(bytes, data, size);
	target->run(&(struct fuzz_input){ bytes, size, path });
}
