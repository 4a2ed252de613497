#include "util/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/scope.h"

struct error *fd__read_all(int fd, const char *name, size_t limit, GString *out)
{
	char buffer[16384];
	size_t total = 0;
	ssize_t size;

	while ((size = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof(buffer)))) > 0) {
		total += (size_t)size;
		if (total > limit)
			return error__new(ERROR_TOO_BIG, "%s is larger than the limit of %zu MiB.",
					  name, limit >> 20);
		g_string_append_len(out, buffer, size);
	}
	return size < 0 ? error__system(errno, "Failed to read %s", name) : NULL;
}

static bool has_status(const char *path, const struct stat *wanted)
{
	struct stat status;

	return !stat(path, &status) && status.st_dev == wanted->st_dev &&
	       status.st_ino == wanted->st_ino;
}

bool path__is_same_file(const char *a, const char *b)
{
	struct stat status;

	return !stat(a, &status) && has_status(b, &status);
}

/* If the loader was run with the program as its argument, the kernel knows only the loader. */
const char *program__own_path(void)
{
	return getauxval(AT_BASE) ? "/proc/self/exe" : program_invocation_name;
}

static int is_object(struct dl_phdr_info *object, size_t size G_GNUC_UNUSED, void *status)
{
	return has_status(*object->dlpi_name ? object->dlpi_name : program__own_path(), status);
}

bool path__is_loaded(const char *path)
{
	struct stat status;

	return !stat(path, &status) && dl_iterate_phdr(is_object, &status);
}

bool process__has_other_mounts(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/ns/mnt", pid);
	struct stat own, other;

	return !stat("/proc/self/ns/mnt", &own) && !stat(path, &other) &&
	       own.st_ino != other.st_ino;
}

void fd__revoke(int fd)
{
	autoclose int null = open("/dev/null", O_RDONLY | O_CLOEXEC);

	dup3(null, fd, O_CLOEXEC);
}
