#include "util/base/proc.h"

#include <string.h>
#include <sys/stat.h>

#include "util/base/array.h"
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

ino_t pid_namespace__id(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) ? 0 : status.st_ino;
}

bool pid_namespace__is_initial(void)
{
	return pid_namespace__id() == INITIAL_PID_NAMESPACE;
}
