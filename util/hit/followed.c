#include "util/hit/followed.h"

#include <string.h>
#include <sys/stat.h>

#include "util/base/array.h"
#include "util/base/text.h"

#define FIRST_PID_NAMESPACE 0xeffffffcU /* the kernel's PROC_PID_INIT_INO */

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

static void add_threads(GArray *tids, pid_t pid)
{
	g_autoptr(GArray) own = proc__list("/proc/%d/task", pid);

	g_array_append_vals(tids, own->data, own->len);
}

GArray *followed__threads(const struct followed *followed)
{
	GArray *tids = array__new(pid_t);

	if (followed->kind == FOLLOW_MACHINE) {
		g_autoptr(GArray) pids = proc__list("/proc");

		array_for_each (const pid_t, pid, pids)
			add_threads(tids, *pid);
		return tids;
	}
	for (size_t i = 0; i < followed->pid_count; i++)
		add_threads(tids, followed->pids[i]);
	return tids;
}

GArray *followed__new_threads(const struct followed *followed, GHashTable *seen)
{
	g_autoptr(GArray) all = followed__threads(followed);
	GArray *tids = array__new(pid_t);

	array_for_each (const pid_t, tid, all)
		if (g_hash_table_add(seen, GINT_TO_POINTER(*tid)))
			g_array_append_vals(tids, tid, 1);
	return tids;
}

ino_t pids__namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) ? 0 : status.st_ino;
}

bool pids__are_the_kernels(void)
{
	return pids__namespace() == FIRST_PID_NAMESPACE;
}
