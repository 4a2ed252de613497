/* Lists the units of .debug_info, and relocates those of a module when they are first read. */
#include <dwarf.h>

#include "util/base/array.h"
#include "util/base/cursor.h"
#include "util/target/dwarf/debug_info.h"

/* Covers a unit's header and its top entry. */
#define HEAD_RELOCATIONS 16
#define RELEASE_STEP (8 << 20)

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

void dwarf_file__relocate_headers(struct dwarf_file *file)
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

struct unit *dwarf_file__skim_unit(struct dwarf_file *file, size_t number)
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
		if (!dwarf_file__skim_unit(file, file->units->len))
			return NULL;
	found = bsearch(&offset, file->units->pdata, file->units->len, sizeof(void *),
			compare_offset);
	return found ? *found : NULL;
}
