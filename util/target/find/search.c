#include "util/target/find/search.h"

#include <libdeflate.h>

#include "util/base/text.h"
#include "util/target/find/debuginfod.h"
#include "util/target/find/root.h"

static bool is_of_build(const struct search *search, const struct elf_file *file)
{
	if (search->build_id && file->build_id)
		return !strcmp(search->build_id, file->build_id);
	return search->crc && *search->crc == libdeflate_crc32(0, file->bytes, file->size);
}

static struct error *check(const struct search *search, const struct elf_file *file)
{
	const struct elf_file *own = search->target->file;

	if (!is_of_build(search, file) || (own && own->arch != file->arch))
		return error__new(ERROR_NOT_FOUND, "%s is from another build.", file->path);
	return NULL;
}

static void pass_over(struct target *target, struct error *reason)
{
	if (!strstr(target->passed_over->str, reason->text)) {
		g_string_append_printf(target->passed_over, "\n%s", reason->text);
		log__write(target->options->log,
			   reason->kind == ERROR_DAMAGED ? LOG_LEVEL_NOTE : LOG_LEVEL_VERBOSE,
			   "%s It is not used.", reason->text);
	}
	error__free(reason);
}

static void try_in(struct search *search, const char *root, const char *path)
{
	g_autofree char *located = search->found ? NULL : root__locate(root, path);
	autofree(elf_file) file = NULL;
	struct error *err;

	if (!located || g_file_test(located, G_FILE_TEST_IS_DIR))
		return;
	err = elf_file__open(located, &file) ?: check(search, file);
	if (err) {
		pass_over(search->target, err);
	} else if (!search->needs_dwarf || elf_file__debug_section(file, "info")) {
		log__verbose(search->target->options->log, "Using %s", located);
		search->found = g_steal_pointer(&file);
	}
}

void search__try(struct search *search, const char *format, ...)
{
	const struct target *target = search->target;
	g_autofree char *path = text__from_varargs(format);

	if (target->options->symfs)
		try_in(search, target->options->symfs, path);
	if (*target->root)
		try_in(search, target->root, path);
	try_in(search, "", path);
}

void search__try_build_id(struct search *search)
{
	const char *id = search->build_id;
	const char *home = g_getenv("HOME");

	if (!id)
		return;
	search__try(search, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
	if (!home)
		return;
	/* Where `perf buildid-cache` keeps files. */
	search__try(search, "%s/.debug/.build-id/%.2s/%s/debug", home, id, id + 2);
	search__try(search, "%s/.debug/.build-id/%.2s/%s/elf", home, id, id + 2);
}

void search__try_debuginfod(struct search *search)
{
	g_autofree char *path = NULL;
	struct error *err;

	if (search->found || !search->build_id)
		return;
	err = debuginfod__fetch(search->build_id, NULL, search->target->options->log, &path);
	if (!err)
		try_in(search, "", path);
	else if (!error__dismiss(&err, ERROR_ABSENT))
		pass_over(search->target, err);
}
