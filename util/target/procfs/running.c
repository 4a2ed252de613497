#include "util/target/procfs/running.h"

#include <glib.h>
#include <sys/utsname.h>

#include "util/base/array.h"
#include "util/target/file/build_id.h"
#include "util/target/procfs/seq_file.h"

char *running__release(void)
{
	struct utsname names;

	return g_strdup(uname(&names) ? "" : names.release);
}

char *running__build_id(const char *module)
{
	g_autofree char *path =
		module ? g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id", module)
		       : g_strdup("/sys/kernel/notes");
	g_autofree char *notes = NULL;
	size_t size;

	if (!g_file_get_contents(path, &notes, &size, NULL))
		return NULL;
	return build_id__in_notes(cursor__over((const uint8_t *)notes, size));
}

bool running__has_module(const char *module)
{
	/* Built-in modules have a folder too, but no state. */
	g_autofree char *path = g_strdup_printf("/sys/module/%s/initstate", module);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

GArray *running__modules(void)
{
	autofree(seq_file) file = seq_file__open("/proc/modules");
	GArray *modules = array__new(struct loaded_module);

	/* "NAME SIZE USERS DEPENDENTS STATE ADDRESS" */
	for (const char *line; file && (line = seq_file__line(file));) {
		g_auto(GStrv) words = g_strsplit(line, " ", 0);
		struct loaded_module module;

		if (g_strv_length(words) < 6)
			continue;
		g_strlcpy(module.name, words[0], sizeof(module.name));
		module.size = g_ascii_strtoull(words[1], NULL, 10);
		module.address = g_ascii_strtoull(words[5], NULL, 16);
		g_array_append_val(modules, module);
	}
	return modules;
}
