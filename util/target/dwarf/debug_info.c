/*
 * Opens DWARF for libdw, with its sections already inflated. Units are listed only as far as
 * needed, and a module's are relocated one at a time, when first read.
 */
#include "util/target/dwarf/debug_info.h"

#include <dwarf.h>

#include "util/base/array.h"
#include "util/base/cursor.h"
#include "util/target/file/elf_file.h"
#include "util/target/find/search.h"

/* Covers a unit's header and its top entry. */
#define HEAD_RELOCATIONS 16
#define RELEASE_STEP (8 << 20)
#define COSTLY_TO_INFLATE (32 << 20) /* takes a tenth of a second */

static void relocate_everything(struct dwarf_file *file)
{
	relocations__apply(&file->relocations);
	file->relocations.count = 0;
}

/* The first relocation of a unit fills in its header, unless they are out of order. */
static bool relocate_head(struct relocations head, uint64_t start, uint64_t end)
{
	head.count = MIN(head.count, HEAD_RELOCATIONS);
	head = relocations__between(&head, start, end);
	if (!head.count || relocations__entry(&head, 0).r_offset - start > 8)
		return false;
	relocations__apply(&head);
	return true;
}

/* Readies a module's .debug_info for dwarf_file__unit(). */
static void dwarf_file__relocate_headers(struct dwarf_file *file)
{
	struct cursor in = cursor__over(file->info.data, file->info.size);
	struct relocations rest = file->relocations;

	while (file->relocations.count && cursor__left(&in)) {
		uint64_t start = in.at - file->info.data;
		uint8_t offset_size;

		cursor__dwarf_piece(&in, &offset_size);
		rest = relocations__from(&rest, start);
		if (!relocate_head(rest, start, in.at - file->info.data))
			relocate_everything(file);
	}
}

struct relocations unit__relocations(const struct dwarf_file *file, const struct unit *unit)
{
	return relocations__between(&file->relocations, unit->offset, unit->end);
}

void unit__prepare(struct dwarf_file *file, struct unit *unit)
{
	struct relocations own;

	if (unit->is_relocated)
		return;
	own = unit__relocations(file, unit);
	/* libdw follows a reference into another unit without asking. */
	if (relocations__apply(&own))
		relocate_everything(file);
	unit->is_relocated = true;
}

bool unit__top(const struct unit *unit, Dwarf_Die *ret)
{
	return dwarf_cu_die(unit->handle, ret, NULL, NULL, NULL, NULL, NULL, NULL);
}

/* The base points just past a header that gives the length. */
static struct cursor find_string_offsets(const struct dwarf_file *file, const struct unit *unit,
					 Dwarf_Die *top)
{
	struct cursor all = cursor__over(file->str_offsets.data, file->str_offsets.size), in;
	uint64_t header_size = 2 * (uint64_t)unit->offset_size;
	Dwarf_Word base = header_size;
	Dwarf_Attribute attribute;
	uint8_t offset_size;

	if (dwarf_attr(top, DW_AT_str_offsets_base, &attribute) &&
	    dwarf_formudata(&attribute, &base))
		return (struct cursor){ 0 };
	cursor__skip(&all, base - header_size);
	in = cursor__dwarf_piece(&all, &offset_size);
	cursor__skip(&in, 4);
	return in;
}

static bool read_unit(const struct dwarf_file *file, struct unit *unit)
{
	struct cursor in = cursor__over(file->info.data, file->info.size);
	GPtrArray *units = file->units;
	Dwarf_CU *last = units->len ? ((struct unit *)units->pdata[units->len - 1])->handle : NULL;
	Dwarf_Die top;

	unit->offset = file->listed_size;
	cursor__skip(&in, unit->offset);
	cursor__dwarf_piece(&in, &unit->offset_size);
	unit->end = in.at - file->info.data;
	if (in.overran ||
	    dwarf_get_units(file->dwarf, last, &unit->handle, NULL, &unit->type, NULL, NULL) ||
	    !dwarf_cu_die(unit->handle, &top, &unit->version, &unit->abbrev_offset,
			  &unit->address_size, NULL, NULL, NULL))
		return false;
	unit->first_entry = top.addr;
	if (file->str_offsets.size && unit->version == 5)
		unit->string_offsets = find_string_offsets(file, unit, &top);
	return unit->version >= 2 && unit->version <= 5 &&
	       unit->first_entry > file->info.data + unit->offset && unit->first_entry <= in.at;
}

struct unit *dwarf_file__unit(struct dwarf_file *file, size_t number)
{
	while (number >= file->units->len) {
		struct unit unit = { 0 };

		if (file->listed_size == file->info.size || file->is_damaged)
			return NULL;
		file->is_damaged = !read_unit(file, &unit);
		if (file->is_damaged)
			return NULL;
		file->listed_size = unit.end;
		g_ptr_array_add(file->units, g_memdup2(&unit, sizeof(unit)));
	}
	return file->units->pdata[number];
}

/* A module's pages hold relocated bytes where a unit starts, and all through a prepared one. */
static void release_module_unit(const struct dwarf_file *file, const struct unit *unit)
{
	struct relocations own = unit__relocations(file, unit);
	uint64_t head_end;

	if (unit->is_relocated || own.count <= HEAD_RELOCATIONS)
		return;
	head_end = relocations__entry(&own, HEAD_RELOCATIONS).r_offset;
	if (head_end < unit->end)
		elf_file__release(file->file, file->info.data + head_end, unit->end - head_end);
}

void dwarf_file__release_units(const struct dwarf_file *file, struct unit *const *units,
			       size_t count)
{
	uint64_t start = units[0]->offset, end = units[count - 1]->end;
	struct relocations all = relocations__between(&file->relocations, start, end);

	if (file->file->header.e_type != ET_REL) {
		elf_file__release(file->file, file->info.data + start, end - start);
		return;
	}
	for (size_t i = 0; i < count; i++)
		release_module_unit(file, units[i]);
	elf_file__release(file->file, all.entries, all.count * sizeof(Elf64_Rela));
}

struct unit *dwarf_file__peek_unit(struct dwarf_file *file, size_t number)
{
	struct unit *unit = dwarf_file__unit(file, number);

	if (!unit || file->file->header.e_type == ET_REL)
		return unit;
	if (unit->offset < file->released_size)
		file->released_size = unit->offset;
	if (unit->offset - file->released_size >= RELEASE_STEP) {
		elf_file__release(file->file, file->info.data + file->released_size,
				  unit->offset - file->released_size);
		file->released_size = unit->offset;
	}
	return unit;
}

static int compare_offset(const void *offset, const void *unit)
{
	return COMPARE(*(const uint64_t *)offset, (*(struct unit *const *)unit)->offset);
}

struct unit *dwarf_file__unit_at_offset(struct dwarf_file *file, uint64_t offset)
{
	struct unit **found;

	while (file->listed_size <= offset)
		if (!dwarf_file__peek_unit(file, file->units->len))
			return NULL;
	found = bsearch(&offset, file->units->pdata, file->units->len, sizeof(void *),
			compare_offset);
	return found ? *found : NULL;
}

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

static const char *split_file_name(Dwarf_Die *top)
{
	return die__string(top, DW_AT_dwo_name) ?: die__string(top, DW_AT_GNU_dwo_name);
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
		g_canonicalize_filename(die__string(top, DW_AT_comp_dir) ?: ".", beside);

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

bool target__forgo_costly_dwarf(struct target *target)
{
	const struct elf_file *file = target->debug_info ? NULL : target__debug_file(target);
	const struct section *info = file ? elf_file__debug_section(file, "info") : NULL;

	if (!info || !section__is_compressed(info) || info->size < COSTLY_TO_INFLATE)
		return false;
	target->debug_info = arena__make(target->arena, struct debug_info, 1);
	target->debug_info->failure =
		arena__own(target->arena, error__free,
			   error__new(ERROR_NO_DEBUG, "The debug data of %s was not read.",
				      target->identity.name));
	return true;
}

struct error *target__need_dwarf(struct target *target)
{
	return target__debug_info(target) ? NULL : error__copy(target->debug_info->failure);
}
