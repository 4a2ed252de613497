#include "util/base/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/stat.h>

#include "util/base/array.h"
#include "util/base/scope.h"
#include "util/base/text.h"

#define INITIAL_PID_NAMESPACE 0xeffffffcU /* the kernel's PROC_PID_INIT_INO */

GArray *proc__list(const char *format, ...)
{
	g_autofree char *path = text__from_varargs(format);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	GArray *numbers = array__new(pid_t);

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		const pid_t number = strtol(name, NULL, 10);

		if (g_ascii_isdigit(*name))
			g_array_append_val(numbers, number);
	}
	return numbers;
}

char *proc__read(pid_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

long proc__field(const char *key, const char *format, ...)
{
	g_autofree char *path = text__from_varargs(format);
	g_autofree char *label = g_strdup_printf("\n%s:", key);
	g_autofree char *text = NULL;
	const char *line;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return -1;
	line = strstr(text, label);
	return line ? strtol(line + strlen(label), NULL, 0) : -1;
}

char *task__comm(pid_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/comm", tid);
	char *comm;
	size_t size;

	if (!g_file_get_contents(path, &comm, &size, NULL))
		return NULL;
	if (size)
		comm[size - 1] = '\0';
	return comm;
}

/* The file begins "PID (NAME) S PARENT", and a name can hold any character. */
pid_t process__parent(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[128] = "";
	const char *end = read(fd, text, sizeof(text) - 1) > 0 ? strrchr(text, ')') : NULL;

	return end && strlen(end) > strlen(") S ") ? strtol(end + strlen(") S "), NULL, 10) : -1;
}

bool process__is_alive(pid_t pid)
{
	autoclose int pidfd = pidfd_open(pid, 0);

	if (pidfd < 0)
		return errno != ESRCH && errno != EINVAL && errno != ENOENT;
	return poll(&(struct pollfd){ pidfd, POLLIN, 0 }, 1, 0) <= 0;
}

ino_t pid_namespace__id(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) ? 0 : status.st_ino;
}

bool pid_namespace__is_initial(void)
{
	return pid_namespace__id() == INITIAL_PID_NAMESPACE;
}

/* The file is of the namespace that children get, which an unshare() sets apart from our own. */
static int64_t time_namespace__offset_ns(void)
{
	static const char label[] = "monotonic";
	const ino_t initial = 0xeffffffa; /* PROC_TIME_INIT_INO */
	g_autofree char *text = NULL;
	struct stat own;
	int64_t seconds;
	char *rest;

	if (stat("/proc/self/ns/time", &own) || own.st_ino == initial ||
	    !g_file_get_contents("/proc/self/timens_offsets", &text, NULL, NULL) ||
	    !g_str_has_prefix(text, label))
		return 0;
	seconds = strtoll(text + strlen(label), &rest, 10);
	return seconds * 1000000000 + strtoll(rest, NULL, 10);
}

uint64_t kernel_clock__now_ns(void)
{
	static bool is_known;
	static int64_t offset_ns;

	if (!is_known)
		offset_ns = time_namespace__offset_ns();
	is_known = true;
	return g_get_monotonic_time() * 1000 - offset_ns;
}
