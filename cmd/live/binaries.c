#include "cmd/live/binaries.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "util/base/array.h"
#include "util/base/file.h"

enum {
	HEAD_SIZE = 4096 /* holds the headers and the build ID */
};

struct binary {
	const char *name, *path;
	int fd;
	struct stat status;
	uint8_t head[HEAD_SIZE];
};

struct binaries {
	struct targets *targets;
	struct traced_files *files;
	GArray *all;
};

struct traced_files *subjects__files(const struct subjects *subjects, const struct options *options,
				     struct targets *targets)
{
	const struct traced_tasks *traced = &subjects->traced;
	g_autoptr(GArray) pids = NULL;
	struct traced_files *files;

	if (traced->kind == TRACED_MACHINE && !traced->comm && !traced->cgroup)
		return NULL;
	files = traced_files__new(targets, options->comm || options->cgroup);
	if (traced->kind == TRACED_COMMAND) {
		traced_files__add_command(files, subjects->name);
		return files;
	}
	pids = traced_tasks__processes(traced);
	array_for_each (const pid_t, pid, pids)
		traced_files__add_process(files, *pid);
	return files;
}

static void binary__clear(void *binary)
{
	close(((struct binary *)binary)->fd);
}

static void binaries__add(struct binaries *binaries, const char *name, const char *path)
{
	struct binary binary = { name, path };

	array_for_each (const struct binary, known, binaries->all)
		if (!strcmp(known->path, path))
			return;
	binary.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (!fstat(binary.fd, &binary.status) && pread(binary.fd, binary.head, HEAD_SIZE, 0) >= 0)
		g_array_append_val(binaries->all, binary);
	else
		fd__close(&binary.fd);
}

struct binaries *binaries__new(struct targets *targets, struct traced_files *files)
{
	struct binaries *binaries = g_new(struct binaries, 1);

	*binaries = (struct binaries){ targets, files, array__new(struct binary) };
	g_array_set_clear_func(binaries->all, binary__clear);
	return binaries;
}

/* A target that cannot be opened is for the resolver to report. */
void binaries__watch(struct binaries *binaries, const struct target_spec *spec)
{
	g_autoptr(GArray) matches = array__new(struct target_spec);

	if (spec->kind != TARGET_BINARY)
		return;
	traced_files__match(binaries->files, spec, matches);
	array_for_each (const struct target_spec, match, matches) {
		struct target *target = NULL;

		error__free(targets__get(binaries->targets, match, &target));
		if (target)
			binaries__add(binaries, target__identity(target)->name,
				      target__identity(target)->path);
	}
}

void binaries__watch_plan(struct binaries *binaries, const struct plan *plan)
{
	ptr_array_for_each (const struct event, event, plan->events)
		if (event->spec && event->target->kind == TARGET_BINARY)
			binaries__add(binaries, event->target->name, event->target->path);
}

void binaries__free(struct binaries *binaries)
{
	if (binaries)
		g_array_unref(binaries->all);
	g_free(binaries);
}

static bool binary__is_replaced(const struct binary *binary)
{
	struct stat now;

	return !stat(binary->path, &now) &&
	       (now.st_dev != binary->status.st_dev || now.st_ino != binary->status.st_ino);
}

static bool binary__is_rewritten(const struct binary *binary)
{
	uint8_t head[HEAD_SIZE] = { 0 };
	struct stat now;

	if (fstat(binary->fd, &now) ||
	    !memcmp(&now.st_mtim, &binary->status.st_mtim, sizeof(now.st_mtim)))
		return false;
	return now.st_size != binary->status.st_size || pread(binary->fd, head, HEAD_SIZE, 0) < 0 ||
	       memcmp(head, binary->head, HEAD_SIZE) != 0;
}

struct error *binaries__check_names(const struct binaries *binaries)
{
	array_for_each (const struct binary, binary, binaries->all)
		if (binary__is_replaced(binary) || binary__is_rewritten(binary))
			return error__new(
				ERROR_NOT_FOUND,
				"%s changed while its probes were being placed. Try again.",
				binary->name);
	return NULL;
}

struct error *binaries__check_contents(const struct binaries *binaries)
{
	array_for_each (const struct binary, binary, binaries->all)
		if (binary__is_rewritten(binary))
			return error__new(ERROR_NOT_FOUND,
					  "%s was written over, so the run ended before its probes "
					  "could harm the new code.",
					  binary->name);
	return NULL;
}

void binaries__note_replaced(const struct binaries *binaries, const struct log *log)
{
	array_for_each (const struct binary, binary, binaries->all)
		if (binary__is_replaced(binary))
			log__note(log,
				  "%s was replaced during the run. The new file was not probed.",
				  binary->name);
}
