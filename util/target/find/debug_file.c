/* Finds a target's DWARF where distributions and objcopy put it. */
#include <elfutils/libdwelf.h>

#include "util/base/cursor.h"
#include "util/target/debug.h"
#include "util/target/file/build_id.h"
#include "util/target/find/debuginfod.h"
#include "util/target/find/search.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* A package may record either name of a folder that was merged into /usr. */
static char *other_side_of_usr(const char *path)
{
	if (g_str_has_prefix(path, "/usr/"))
		return g_strdup(path + strlen("/usr"));
	return g_strconcat("/usr", path, NULL);
}

static void try_debug_link(struct search *search, const char *path)
{
	uint32_t crc;
	const char *link = dwelf_elf_gnu_debuglink(search->target->file->elf, &crc);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *other_folder = other_side_of_usr(folder);

	if (!link)
		return;
	search->crc = &crc;
	search__try(search, "%s/%s", folder, link);
	search__try(search, "%s/.debug/%s", folder, link);
	search__try(search, DEBUG_ROOT "%s/%s", folder, link);
	search__try(search, DEBUG_ROOT "%s/%s", other_folder, link);
	search->crc = NULL;
}

static void try_by_path(struct search *search, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *other_path = other_side_of_usr(path);

	if (!search->build_id)
		return;
	search__try(search, DEBUG_ROOT "%s.debug", path);
	search__try(search, DEBUG_ROOT "%s", path);
	search__try(search, DEBUG_ROOT "%s.debug", other_path);
	search__try(search, DEBUG_ROOT "%s", other_path);
	search__try(search, "%s/.debug/%s", folder, name);
	search__try(search, "%s.debug", path);
	if (search->target->options->symfs)
		search__try(search, "%s", path);
}

/* The name that the file's debug file goes by: a module's lacks the suffix of its compression. */
static char *plain_path(const struct target *target)
{
	char *path, *suffix;

	if (target->identity.kind == TARGET_BINARY)
		return g_strdup(target->identity.name);
	path = g_canonicalize_filename(target->file->path, NULL);
	suffix = g_strrstr(path, ".ko.");
	if (suffix && !strchr(suffix, '/'))
		suffix[strlen(".ko")] = '\0';
	return path;
}

static struct elf_file *find_separate_file(struct target *target)
{
	struct search search = { .target = target,
				 .build_id = target->build_id,
				 .needs_dwarf = true };
	g_autofree char *path = plain_path(target);

	search__try_build_id(&search);
	try_debug_link(&search, path);
	try_by_path(&search, path);
	search__try_debuginfod(&search);
	if (search.found && target->file->header.e_type == ET_REL)
		elf_file__adopt_layout(search.found, target->file);
	return search.found;
}

struct elf_file *target__debug_file(struct target *target)
{
	if (!target->file || elf_file__debug_section(target->file, "info"))
		return target->file;
	if (!target->sought_debug_file)
		target->separate_debug_file = find_separate_file(target);
	target->sought_debug_file = true;
	return target->separate_debug_file;
}

static bool supplement_is_dwarf5(const struct elf_file *file)
{
	const struct section *section = elf_file__debug_section(file, "sup");

	return section && section->size > 2 && !section->data[2];
}

struct error *target__open_supplement(struct target *target, const struct elf_file *file,
				      struct elf_file **ret)
{
	const struct section *link = elf_file__section(file, ".gnu_debugaltlink");
	struct cursor in = link ? cursor__over(link->data, link->size) : (struct cursor){ 0 };
	const char *name = cursor__string(&in);
	g_autofree char *id = build_id__to_hex(in.at, cursor__left(&in));
	g_autofree char *real = realpath(file->path, NULL);
	g_autofree char *folder = g_path_get_dirname(*target->root || !real ? file->path : real);
	struct search search = { .target = target, .build_id = id };

	*ret = NULL;
	if (supplement_is_dwarf5(file))
		return error__new(ERROR_NO_DEBUG,
				  "The debug data of %s was made by `dwz --dwarf-5`, which is not "
				  "supported. Run dwz without that option.",
				  file->path);
	if (!link)
		return NULL;
	if (strlen(id) < 4)
		return elf_file__damaged(file, "its .gnu_debugaltlink is cut off");
	search__try(&search, "%s/%s", *name == '/' ? "" : folder, name + (*name == '/'));
	search__try_build_id(&search);
	search__try_debuginfod(&search);
	*ret = search.found;
	if (search.found)
		return NULL;
	return error__new(ERROR_NO_DEBUG,
			  "The %s file has no debug information that can be read: part of it is in "
			  "%s (build ID %s), which is missing.%s",
			  target->identity.name, name, id, target->passed_over->str);
}

char *target__fetch_source(struct target *target, const char *path)
{
	char *local = NULL;

	if (target->build_id)
		error__free(
			debuginfod__fetch(target->build_id, path, target->options->log, &local));
	return local;
}
