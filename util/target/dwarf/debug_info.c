/* Opens DWARF. libdw gets sections that are already inflated and relocated. */
#include "util/target/dwarf/debug_info.h"

#include <dwarf.h>

#include "util/base/array.h"
#include "util/target/file/elf_file.h"
#include "util/target/find/search.h"

struct error *dwarf_file__damaged(const struct dwarf_file *file)
{
	return elf_file__damaged(file->file, "its debug data is invalid");
}

static GPtrArray *needed_sections(const struct elf_file *file)
{
	static const char *const names[] = {
		"info",	   "types",  "abbrev",	 "str", "str_offsets", "line", "line_str",
		"aranges", "ranges", "rnglists", "loc", "loclists",    "addr", "frame",
	};
	GPtrArray *sections = g_ptr_array_new();

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		struct section *section = elf_file__debug_section(file, names[i]);

		if (section)
			g_ptr_array_add(sections, section);
	}
	return sections;
}

/* libdw would inflate every section that it knows, such as the macros. */
static void hide_compressed_sections(const struct elf_file *file)
{
	array_for_each (const struct section, section, file->sections) {
		Elf64_Shdr *header =
			section__is_compressed(section) ? elf64_getshdr(section->handle) : NULL;

		if (header)
			header->sh_type = SHT_NOBITS;
	}
}

static struct section section_or_empty(const struct elf_file *file, const char *name)
{
	const struct section *section = elf_file__debug_section(file, name);

	return section ? *section : (struct section){ 0 };
}

static struct error *dwarf_file__open(struct dwarf_file *dwarf, struct arena *arena,
				      struct elf_file *file)
{
	g_autoptr(GPtrArray) sections = needed_sections(file);
	const struct section *info = elf_file__debug_section(file, "info");

	dwarf->file = file;
	dwarf->units = arena__own(arena, g_ptr_array_unref, g_ptr_array_new_with_free_func(g_free));
	TRY(elf_file__inflate(file, sections));
	hide_compressed_sections(file);
	dwarf->info = section_or_empty(file, "info");
	dwarf->abbrev = section_or_empty(file, "abbrev");
	dwarf->str = section_or_empty(file, "str");
	dwarf->str_offsets = section_or_empty(file, "str_offsets");
	dwarf->line = section_or_empty(file, "line");
	dwarf->line_str = section_or_empty(file, "line_str");
	dwarf->aranges = section_or_empty(file, "aranges");
	/* libdw 0.188 would read past the end of a string that has none. */
	if ((dwarf->str.size && dwarf->str.data[dwarf->str.size - 1]) ||
	    (dwarf->line_str.size && dwarf->line_str.data[dwarf->line_str.size - 1]))
		return dwarf_file__damaged(dwarf);
	ptr_array_for_each (const struct section, section, sections)
		if (section != info)
			elf_file__relocate(file, section);
	if (info)
		dwarf->relocations = relocations__of(file, info);
	dwarf_file__relocate_headers(dwarf);
	dwarf->dwarf = arena__own(arena, dwarf_end, dwarf_begin_elf(file->elf, DWARF_C_READ, NULL));
	return dwarf->dwarf ? NULL : dwarf_file__damaged(dwarf);
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static const char *split_file_name(Dwarf_Die *top)
{
	return string_of(top, DW_AT_dwo_name) ?: string_of(top, DW_AT_GNU_dwo_name);
}

static bool is_special_file(const char *folder, const char *name)
{
	g_autofree char *path = g_canonicalize_filename(name, folder);

	return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* libdw opens what a skeleton names, beside the file or where it was built, even a FIFO. */
static bool names_special_file(const struct dwarf_file *file, Dwarf_Die *top)
{
	const char *name = split_file_name(top);
	g_autofree char *real = realpath(file->file->path, NULL);
	g_autofree char *beside = g_path_get_dirname(real ?: "/");
	g_autofree char *built =
		g_canonicalize_filename(string_of(top, DW_AT_comp_dir) ?: ".", beside);

	return name && (is_special_file(beside, name) || is_special_file(built, name));
}

static bool real_top(const struct dwarf_file *file, struct unit *unit, Dwarf_Die *ret)
{
	if (!unit__top(unit, ret))
		return false;
	if (unit->type != DW_UT_skeleton)
		return true;
	if (!unit->has_split && names_special_file(file, ret))
		return false;
	unit->has_split =
		!dwarf_cu_info(unit->handle, NULL, NULL, NULL, ret, NULL, NULL, NULL) && ret->addr;
	return unit->has_split;
}

static struct error *missing_split(const struct target *target, const struct unit *unit)
{
	g_autofree char *package = g_strconcat(target->file->path, ".dwp", NULL);
	Dwarf_Die top;
	const char *name = unit__top(unit, &top) ? split_file_name(&top) : NULL;
	struct error *err;

	err = error__new(ERROR_NO_DEBUG,
			 "The %s file has no debug information for the code that %s describes: "
			 "that file is missing, or from another build.",
			 target->identity.name, name ?: "a .dwo file");
	if (!g_file_test(package, G_FILE_TEST_EXISTS))
		return error__hint(err, "Put the .dwo files where they were built, or beside it.");
	return error__hint(err, "Reading %s takes elfutils 0.191 or later; or keep the .dwo files.",
			   package);
}

bool target__open_unit(struct target *target, struct unit *unit, Dwarf_Die *ret)
{
	struct debug_info *info = target->debug_info;

	unit__prepare(&info->main, unit);
	if (real_top(&info->main, unit, ret))
		return true;
	if (unit->type == DW_UT_skeleton && !info->noted_missing_split) {
		struct error *err = missing_split(target, unit);

		log__note(target->options->log, "%s", err->text);
		error__free(err);
		info->noted_missing_split = true;
	}
	return false;
}

static struct error *need_readable_unit(const struct target *target, struct dwarf_file *file)
{
	struct unit *unit;
	Dwarf_Die top;

	for (size_t i = 0; (unit = dwarf_file__unit(file, i)); i++)
		if (real_top(file, unit, &top))
			return NULL;
	unit = dwarf_file__unit(file, 0);
	return unit && !file->is_damaged ? missing_split(target, unit) : dwarf_file__damaged(file);
}

static struct error *debug_info__open(struct debug_info *info, struct target *target)
{
	struct elf_file *file = target__debug_file(target), *supplement;

	if (!file)
		return target__no_debug_file(target);
	TRY(target__open_supplement(target, file, &supplement));
	if (arena__own(target->arena, elf_file__free, supplement))
		TRY(dwarf_file__open(&info->supplement, target->arena, supplement));
	TRY(dwarf_file__open(&info->main, target->arena, file));
	if (supplement)
		dwarf_setalt(info->main.dwarf, info->supplement.dwarf);
	return need_readable_unit(target, &info->main);
}

struct debug_info *target__debug_info(struct target *target)
{
	if (!target->debug_info) {
		target->debug_info = arena__make(target->arena, struct debug_info, 1);
		target->debug_info->failure = arena__own(
			target->arena, error__free, debug_info__open(target->debug_info, target));
	}
	return target->debug_info->failure ? NULL : target->debug_info;
}

struct error *target__need_dwarf(struct target *target)
{
	return target__debug_info(target) ? NULL : error__copy(target->debug_info->failure);
}
