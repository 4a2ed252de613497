#include "util/target/procfs/running.h"

#include <sys/utsname.h>

#include "util/base/cursor.h"
#include "util/target/file/elf_file.h"

char *running__release(void)
{
	struct utsname names;

	return g_strdup(uname(&names) ? "" : names.release);
}

static char *build_id_in_notes(struct cursor in)
{
	while (cursor__left(&in)) {
		uint64_t name_size = cursor__number(&in, 4);
		uint64_t size = cursor__number(&in, 4);
		uint64_t type = cursor__number(&in, 4);
		const uint8_t *name = in.at, *id;

		cursor__skip(&in, (name_size + 3) & ~3UL);
		id = in.at;
		if (!cursor__skip(&in, (size + 3) & ~3UL) || in.overran)
			break;
		if (type == NT_GNU_BUILD_ID && name_size == 4 && !memcmp(name, "GNU", 4) && size)
			return build_id__to_hex(id, size);
	}
	return NULL;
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
	return build_id_in_notes(cursor__over((const uint8_t *)notes, size));
}

bool running__has_module(const char *module)
{
	/* Built-in modules have a folder too, but no state. */
	g_autofree char *path = g_strdup_printf("/sys/module/%s/initstate", module);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}
