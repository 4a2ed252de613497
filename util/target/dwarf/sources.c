/* Finds the units that were compiled from a source file. */
#include <dwarf.h>

#include "util/base/array.h"
#include "util/target/dwarf/debug_info.h"
#include "util/target/file/bytes.h"

bool source_path__matches(const char *path, const char *suffix)
{
	return g_str_has_suffix(path, suffix);
}

/* What a line table's header must hold if it names the file. */
struct clues {
	const char *name; /* the suffix without its folders */
	GHashTable *offsets; /* of the strings in .debug_line_str that end in @name */
	uint8_t low_bytes[256]; /* of those offsets */
};

static void find_offsets(struct clues *clues, const struct section *strings)
{
	size_t size = strlen(clues->name) + 1;
	const uint8_t *at = strings->data;

	while (at && (at = memmem(at, strings->data + strings->size - at, clues->name, size))) {
		/* The linker lets a string start inside another that ends like it. */
		size_t offset = at - strings->data;

		do {
			g_hash_table_add(clues->offsets, GSIZE_TO_POINTER(offset));
			clues->low_bytes[offset & 0xff] = true;
		} while (offset && strings->data[--offset]);
		at += size;
	}
}

static struct cursor line_header(const struct dwarf_file *file, uint64_t offset)
{
	struct cursor all = cursor__over(file->line.data, file->line.size), in;
	uint8_t offset_size;
	uint64_t size;

	cursor__skip(&all, offset);
	in = cursor__dwarf_piece(&all, &offset_size);
	if (cursor__number(&in, 2) >= 5)
		cursor__skip(&in, 2);
	size = cursor__number(&in, offset_size);
	return cursor__over(in.at, MIN(size, cursor__left(&in)));
}

static bool has_clue(const struct clues *clues, struct cursor header)
{
	if (!header.at)
		return false;
	if (memmem(header.at, cursor__left(&header), clues->name, strlen(clues->name) + 1))
		return true;
	for (const uint8_t *at = header.at; header.end - at >= 4; at++)
		if (clues->low_bytes[*at] &&
		    g_hash_table_contains(clues->offsets, GSIZE_TO_POINTER(bytes__number(at, 4))))
			return true;
	return false;
}

static bool may_name_file(const struct dwarf_file *file, Dwarf_Die *top, const struct clues *clues)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	return !dwarf_formudata(dwarf_attr(top, DW_AT_stmt_list, &attribute), &offset) &&
	       has_clue(clues, line_header(file, offset));
}

/* Paths may be relative to the folder of the compilation, and the suffix may reach into that. */
static bool names_file(Dwarf_Die *top, const char *suffix)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(top, DW_AT_comp_dir, &attribute));
	const char *name = strrchr(suffix, '/');
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrcfiles(top, &files, &count))
		return false;
	for (size_t i = 0; i < count; i++) {
		const char *path = dwarf_filesrc(files, i, NULL, NULL);
		g_autofree char *joined = NULL, *tidied = NULL;

		if (!path || !source_path__matches(path, name ? name + 1 : suffix))
			continue;
		joined = g_build_filename(*path == '/' || !folder ? "" : folder, path, NULL);
		tidied = g_canonicalize_filename(joined, "/");
		if (source_path__matches(joined, suffix) || source_path__matches(tidied, suffix))
			return true;
	}
	return false;
}

struct error *target__units_with_file(struct target *target, const char *suffix, GArray *units)
{
	g_autoptr(GHashTable) offsets = g_hash_table_new(NULL, NULL);
	const char *slash = strrchr(suffix, '/');
	struct clues clues = { .name = slash ? slash + 1 : suffix, .offsets = offsets };
	struct dwarf_file *file;
	struct unit *unit;

	TRY(target__need_dwarf(target));
	file = &target->debug_info->main;
	find_offsets(&clues, &file->line_str);
	for (size_t i = 0; (unit = dwarf_file__skim_unit(file, i)); i++) {
		Dwarf_Die top;

		if ((unit->type != DW_UT_compile && unit->type != DW_UT_skeleton) ||
		    !unit__top(unit, &top))
			continue;
		if ((target->options->plain_walk || may_name_file(file, &top, &clues)) &&
		    names_file(&top, suffix) && target__open_unit(target, unit, &top))
			g_array_append_val(units, top);
	}
	return file->is_damaged ? dwarf_file__damaged(file) : NULL;
}
