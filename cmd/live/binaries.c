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
	const struct target_identity *identity;
	int fd;
	struct stat status;
	uint8_t head[HEAD_SIZE];
};

struct binaries {
	struct targets *targets;
	pid_t container; /* a process in it, or 0 */
	GArray *all;
};

static void binary__clear(void *binary)
{
	close(((struct binary *)binary)->fd);
}

static void binaries__add(struct binaries *binaries, const struct target_identity *identity)
{
	struct binary binary = { .identity = identity };

	array_for_each (const struct binary, known, binaries->all)
		if (known->identity == identity)
			return;
	binary.fd = open(identity->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (!fstat(binary.fd, &binary.status) && pread(binary.fd, binary.head, HEAD_SIZE, 0) >= 0)
		g_array_append_val(binaries->all, binary);
	else
		fd__close(&binary.fd);
}

struct binaries *binaries__new(struct targets *targets, pid_t process)
{
	struct binaries *binaries = g_new(struct binaries, 1);

	*binaries = (struct binaries){ targets,
				       process && process__has_other_mounts(process) ? process : 0,
				       array__new(struct binary) };
	g_array_set_clear_func(binaries->all, binary__clear);
	return binaries;
}

/* A target that cannot be opened is for the resolver to report. */
static bool binaries__try(struct binaries *binaries, const struct target_spec *spec)
{
	struct target *target;
	struct error *err = targets__get(binaries->targets, spec, &target);

	if (err) {
		error__free(err);
		return false;
	}
	binaries__add(binaries, target__identity(target));
	return true;
}

void binaries__watch(struct binaries *binaries, struct target_spec *spec)
{
	const struct target_spec inside = { spec->kind, spec->name,
					    spec->namespace_pid ?: binaries->container };

	if (spec->kind != TARGET_BINARY)
		return;
	if (binaries__try(binaries, &inside))
		*spec = inside;
	else
		binaries__try(binaries, spec);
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

	return !stat(binary->identity->path, &now) &&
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
				binary->identity->name);
	return NULL;
}

struct error *binaries__check_contents(const struct binaries *binaries)
{
	array_for_each (const struct binary, binary, binaries->all)
		if (binary__is_rewritten(binary))
			return error__new(ERROR_NOT_FOUND,
					  "%s was written over, so the run ended before its probes "
					  "could harm the new code.",
					  binary->identity->name);
	return NULL;
}

void binaries__note_replaced(const struct binaries *binaries, const struct log *log)
{
	array_for_each (const struct binary, binary, binaries->all)
		if (binary__is_replaced(binary))
			log__note(log,
				  "%s was replaced during the run. The new file was not probed.",
				  binary->identity->name);
}
