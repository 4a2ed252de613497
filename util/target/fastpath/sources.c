/* Finds the units that were compiled from a source file. */
#include <dwarf.h>

#include "util/base/array.h"
#include "util/target/fastpath/line_header.h"

const char *source_path__last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *source_path__join(const char *folder, const char *path)
{
	return folder && *path != '/' ? g_build_filename(folder, path, NULL) : g_strdup(path);
}

bool source_path__matches(const char *folder, const char *path, const char *suffix)
{
	g_autofree char *joined = NULL, *tidied = NULL;

	if (!g_str_has_suffix(path, source_path__last_part(suffix)))
		return false;
	joined = source_path__join(folder, path);
	tidied = g_canonicalize_filename(joined, "/");
	return g_str_has_suffix(joined, suffix) ||
	       g_str_has_suffix(tidied, suffix + (g_str_has_prefix(suffix, "./") ? 1 : 0));
}

/* Where DW_AT_stmt_list is in a top entry, unless long strings come before it. */
#define TOP_ENTRY_WINDOW 64

/* Offsets into a section, to be looked for among raw bytes. */
struct offset_set {
	GHashTable *all;
	bool low_bytes[256];
};

static void offset_set__add(struct offset_set *set, uint64_t offset)
{
	g_hash_table_add(set->all, GSIZE_TO_POINTER(offset));
	set->low_bytes[offset & 0xff] = true;
}

static bool offset_set__occurs_in(const struct offset_set *set, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i + 4 <= size; i++)
		if (set->low_bytes[bytes[i]] &&
		    g_hash_table_contains(set->all, GSIZE_TO_POINTER(bytes__number(bytes + i, 4))))
			return true;
	return false;
}

static void find_strings(const struct section *strings, const char *ending,
			 struct offset_set *found)
{
	size_t size = strlen(ending) + 1;
	const uint8_t *at = strings->data;

	while (at && (at = memmem(at, strings->data + strings->size - at, ending, size))) {
		/* The linker lets a string start inside another that ends like it. */
		size_t offset = at - strings->data;

		do
			offset_set__add(found, offset);
		while (offset && strings->data[--offset]);
		at += size;
	}
}

/* Finds the line tables whose headers hold @name, as text or by its offset in .debug_line_str. */
static void find_line_tables(const struct dwarf_file *file, const char *name,
			     struct offset_set *tables)
{
	struct cursor all = cursor__over(file->line.data, file->line.size);
	g_autoptr(GHashTable) offsets = g_hash_table_new(NULL, NULL);
	struct offset_set strings = { .all = offsets };

	find_strings(&file->line_str, name, &strings);
	while (cursor__left(&all)) {
		uint64_t offset = all.at - file->line.data, size;
		uint8_t offset_size;
		struct cursor in = cursor__dwarf_piece(&all, &offset_size);

		if (cursor__number(&in, 2) >= 5)
			cursor__skip(&in, 2);
		size = cursor__number(&in, offset_size);
		size = MIN(size, cursor__left(&in));
		if (!size)
			continue;
		if (memmem(in.at, size, name, strlen(name) + 1) ||
		    offset_set__occurs_in(&strings, in.at, size))
			offset_set__add(tables, offset);
	}
}

/*
 * Adds the units that own one of @tables, and returns how many of the tables have an owner.
 * Decoding a top entry takes most of its unit's abbreviations, so at a
 * @glance only those are decoded whose first bytes hold a table's offset.
 */
static size_t find_owners(struct dwarf_file *file, const struct offset_set *tables, bool glance,
			  GPtrArray *owners)
{
	g_autoptr(GHashTable) owned = g_hash_table_new(NULL, NULL);
	struct unit *unit;

	g_ptr_array_set_size(owners, 0);
	for (size_t i = 0; (unit = dwarf_file__skim_unit(file, i)); i++) {
		size_t size =
			MIN(file->info.data + unit->end - unit->first_entry, TOP_ENTRY_WINDOW);
		Dwarf_Attribute attribute;
		Dwarf_Word table;
		Dwarf_Die top;

		if ((unit->type != DW_UT_compile && unit->type != DW_UT_skeleton) ||
		    (glance && !offset_set__occurs_in(tables, unit->first_entry, size)))
			continue;
		if (!unit__top(unit, &top) ||
		    dwarf_formudata(dwarf_attr(&top, DW_AT_stmt_list, &attribute), &table) ||
		    !g_hash_table_contains(tables->all, GSIZE_TO_POINTER(table)))
			continue;
		g_hash_table_add(owned, GSIZE_TO_POINTER(table));
		g_ptr_array_add(owners, unit);
	}
	return g_hash_table_size(owned);
}

static void narrow_down(struct dwarf_file *file, const char *suffix, GPtrArray *units)
{
	g_autoptr(GHashTable) offsets = g_hash_table_new(NULL, NULL);
	struct offset_set tables = { .all = offsets };

	find_line_tables(file, source_path__last_part(suffix), &tables);
	if (g_hash_table_size(offsets) &&
	    find_owners(file, &tables, true, units) < g_hash_table_size(offsets))
		find_owners(file, &tables, false, units);
}

static struct error *request_file(const struct dwarf_file *file, const struct unit *unit,
				  const char *suffix, GArray *requests)
{
	struct row_request request = { 0 };
	struct line_header header;
	Dwarf_Attribute folder;

	unit__top(unit, &request.die);
	header = line_header__of(file, &request.die);
	request.paths = line_header__find_files(
		&header, file, dwarf_formstring(dwarf_attr(&request.die, DW_AT_comp_dir, &folder)),
		suffix);
	if (!request.paths)
		return elf_file__damaged(file->file, "a line table is invalid");
	request.rows = array__new(struct picked_row);
	g_array_append_val(requests, request);
	return NULL;
}

struct error *target__units_with_file(struct target *target, const char *suffix, GArray **ret)
{
	g_autoptr(GPtrArray) candidates = g_ptr_array_new();
	g_autoptr(GArray) requests = row_requests__new();
	struct dwarf_file *file;

	*ret = row_requests__new();
	TRY(target__need_dwarf(target));
	file = &target->debug_info->main;
	narrow_down(file, suffix, candidates);
	ptr_array_for_each (const struct unit, unit, candidates)
		TRY(request_file(file, unit, suffix, requests));
	target__pick_rows(target, (struct row_request *)(void *)requests->data, requests->len);
	for (guint i = 0; i < requests->len; i++) {
		struct row_request *request = &g_array_index(requests, struct row_request, i);

		if (!request->rows->len ||
		    !target__open_unit(target, candidates->pdata[i], &request->die))
			continue;
		g_array_append_val(*ret, *request);
		*request = (struct row_request){ 0 };
	}
	return file->is_damaged ? dwarf_file__damaged(file) : NULL;
}
