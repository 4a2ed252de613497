/*
 * Tells from its raw bytes that a unit cannot hold any of some names. A name is in a unit either as
 * text, or as its offset in .debug_str: in the unit itself, its relocations or .debug_str_offsets.
 */
#include "util/target/fastpath/prefilter.h"

#include <dwarf.h>

#include "arch/multisearch.h"
#include "util/base/array.h"
#include "util/base/parallel.h"

#define PATTERN_LIMIT 48
#define OFFSET_LIMIT 96
#define WANTED_LIMIT (1 << 16)
#define PREFETCHED_RELOCATIONS 128
#define SHORTEST_LITERAL 3
#define TEXT_GROUPS 2 /* text is rare in .debug_info, so offsets get the other groups */
#define STRINGS_PER_STEP (1 << 20)
/* Each occurrence is tried from every start in its string, which long strings make slow. */
#define LOOK_BACK_LIMIT 4096

DEFINE_AUTOFREE(multisearch)

struct prefilter {
	const struct dwarf_file *file;
	struct multisearch *multisearch; /* NULL if they would be too many, and all units pass */
	uint8_t *wanted; /* a bit for each offset in .debug_str that is wanted; or NULL */
};

struct string_search {
	const struct dwarf_file *file;
	const struct name_set *names;
	const struct multisearch *literals;
	bool only_prefixes;

	GMutex lock;
	GArray *offsets; /* uint32_t */
	bool gave_up;
};

/* The linker lets a string start inside another that ends like it, so any start can be one. */
static bool try_starts(const struct string_search *search, const uint8_t *literal, GArray *offsets)
{
	const uint8_t *strings = search->file->str.data;

	for (const uint8_t *at = literal; literal - at < LOOK_BACK_LIMIT; at--) {
		struct name name = { .text = (const char *)at, .may_be_template = true };
		uint32_t offset = at - strings;

		if (name_set__match(search->names, &name, NULL))
			g_array_append_val(offsets, offset);
		if (search->only_prefixes || at == strings || !at[-1])
			return offsets->len <= WANTED_LIMIT;
	}
	return false;
}

static void search_strings(size_t step, void *context)
{
	struct string_search *search = context;
	const struct section *strings = &search->file->str;
	const uint8_t *start = strings->data + step * STRINGS_PER_STEP;
	const uint8_t *end = strings->data + MIN((step + 1) * STRINGS_PER_STEP, strings->size) - 1;
	g_autoptr(GArray) offsets = array__new(uint32_t);
	bool is_done = true;

	/* The last string is searched to its end, so a few offsets may be found twice. */
	end += strlen((const char *)end);
	for (const uint8_t *at = start;
	     is_done && (at = multisearch__find(search->literals, at, end));)
		is_done = try_starts(search, at++, offsets);
	elf_file__release(search->file->file, start, end - start);

	g_mutex_lock(&search->lock);
	g_array_append_vals(search->offsets, offsets->data, offsets->len);
	search->gave_up |= !is_done || search->offsets->len > WANTED_LIMIT;
	g_mutex_unlock(&search->lock);
}

static bool add_literals(struct prefilter *prefilter, struct multisearch *literals,
			 struct string_search *search)
{
	for (uint32_t i = 0; i < name_set__size(search->names); i++) {
		bool is_prefix;
		const char *literal = name_set__literal(search->names, i, &is_prefix);

		if (strlen(literal) < SHORTEST_LITERAL)
			return false;
		multisearch__add(literals, i % MULTISEARCH_GROUPS, literal, strlen(literal));
		multisearch__add(prefilter->multisearch, i % TEXT_GROUPS, literal, strlen(literal));
		search->only_prefixes &= is_prefix;
	}
	return true;
}

/* Neighbours share their high bytes, so they make the groups that let the least through. */
static void add_offsets(struct prefilter *prefilter, GArray *offsets)
{
	g_array_sort(offsets, compare_u32);
	for (guint i = 0; i < offsets->len; i++)
		multisearch__add(prefilter->multisearch,
				 TEXT_GROUPS +
					 i * (MULTISEARCH_GROUPS - TEXT_GROUPS) / offsets->len,
				 &g_array_index(offsets, uint32_t, i), sizeof(uint32_t));
}

static void add_bitmap(struct prefilter *prefilter, const GArray *offsets)
{
	prefilter->wanted = g_malloc0(prefilter->file->str.size / 8 + 1);
	array_for_each (const uint32_t, offset, offsets)
		if (*offset < prefilter->file->str.size)
			prefilter->wanted[*offset / 8] |= 1 << *offset % 8;
}

static bool is_wanted(const struct prefilter *prefilter, uint64_t offset)
{
	return offset < prefilter->file->str.size &&
	       prefilter->wanted[offset / 8] >> offset % 8 & 1;
}

static bool find_offsets(struct string_search *search, const struct dwarf_file *file)
{
	size_t steps = (file->str.size + STRINGS_PER_STEP - 1) / STRINGS_PER_STEP;

	search->file = file;
	if (file->str.size > UINT32_MAX)
		return false;
	parallel__for_each(steps, steps, search_strings, search);
	return !search->gave_up;
}

static struct prefilter *prefilter__new_empty(const struct dwarf_file *file)
{
	struct prefilter *prefilter = g_new0(struct prefilter, 1);

	prefilter->file = file;
	prefilter->multisearch = multisearch__new();
	return prefilter;
}

struct prefilter *prefilter__new(const struct debug_info *info, const struct name_set *names)
{
	const struct dwarf_file *file = &info->main;
	bool only_bitmap = file->relocations.count && !file->str_offsets.size;
	autofree(prefilter) prefilter = prefilter__new_empty(file);
	autofree(multisearch) literals = multisearch__new();
	g_autoptr(GArray) offsets = array__new(uint32_t);
	struct string_search search = {
		.names = names, .literals = literals, .only_prefixes = true, .offsets = offsets
	};

	if (name_set__size(names) > PATTERN_LIMIT ||
	    (file->relocations.count && info->supplement.file) ||
	    !add_literals(prefilter, literals, &search) || !multisearch__is_fast(literals) ||
	    !find_offsets(&search, file) || !find_offsets(&search, &info->supplement))
		return NULL;
	add_bitmap(prefilter, offsets);
	if (!only_bitmap && offsets->len <= OFFSET_LIMIT)
		add_offsets(prefilter, offsets);
	if ((!only_bitmap && offsets->len > OFFSET_LIMIT) ||
	    !multisearch__is_fast(prefilter->multisearch))
		g_clear_pointer(&prefilter->multisearch, multisearch__free);
	return g_steal_pointer(&prefilter);
}

struct prefilter *prefilter__for_references(const struct dwarf_file *file, GArray *offsets)
{
	struct prefilter *prefilter;

	if (offsets->len > OFFSET_LIMIT || file->relocations.count)
		return NULL;
	prefilter = prefilter__new_empty(file);
	add_offsets(prefilter, offsets);
	return prefilter;
}

void prefilter__free(struct prefilter *prefilter)
{
	if (!prefilter)
		return;
	multisearch__free(prefilter->multisearch);
	g_free(prefilter->wanted);
	g_free(prefilter);
}

static bool relocates_to_wanted(const struct prefilter *prefilter, const struct unit *unit)
{
	const struct relocations relocations = unit__relocations(prefilter->file, unit);
	Elf64_Sym symbol = { 0 };
	uint64_t info = 0;

	for (size_t i = 0; i < relocations.count; i++) {
		const Elf64_Rela entry = relocations__entry(&relocations, i);

		__builtin_prefetch((const void *)((uintptr_t)relocations.entries +
						  (i + PREFETCHED_RELOCATIONS) * sizeof(entry)));
		/* Nearly all have the symbol of the one before. */
		if (entry.r_info != info && relocations__symbol(&relocations, &entry, &symbol))
			info = entry.r_info;
		if (is_wanted(prefilter, symbol.st_value + entry.r_addend))
			return true;
	}
	return false;
}

bool prefilter__drops_units(const struct prefilter *prefilter)
{
	return prefilter && prefilter->multisearch;
}

bool prefilter__matches_name(const struct prefilter *prefilter, const struct name_set *names,
			     const char *text)
{
	const uint64_t offset =
		prefilter ? (uintptr_t)text - (uintptr_t)prefilter->file->str.data : 0;

	if (prefilter && prefilter->wanted && offset < prefilter->file->str.size)
		return is_wanted(prefilter, offset);
	return name_set__match(names, &(struct name){ .text = text, .may_be_template = true },
			       NULL);
}

bool prefilter__passes(const struct prefilter *prefilter, const struct unit *unit)
{
	const struct cursor *strings = &unit->string_offsets;

	/* Relocations go first: writing to a page that was read interrupts the other threads. */
	return !prefilter__drops_units(prefilter) || unit->type == DW_UT_skeleton ||
	       (prefilter->file->relocations.count && relocates_to_wanted(prefilter, unit)) ||
	       prefilter__next_mention(prefilter, unit, unit->first_entry) ||
	       (strings->at &&
		multisearch__find(prefilter->multisearch, strings->at, strings->end));
}

const uint8_t *prefilter__next_mention(const struct prefilter *prefilter, const struct unit *unit,
				       const uint8_t *from)
{
	return multisearch__find(prefilter->multisearch, from,
				 prefilter->file->info.data + unit->end);
}
