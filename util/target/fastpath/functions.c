/*
 * Finds the instances of functions by name, so that libdw need read only those DIEs. It has the
 * last word on each, and walks all units where the debug data is too unusual.
 *
 * Threads take batches of units. The prefilter drops most units unread, and the others are scanned
 * for entries with a wanted name and for those that take their name from one. With LTO or dwz, a
 * unit can hold an instance of a function without naming it, so further rounds filter for
 * references.
 */
#include <dwarf.h>
#include <stdatomic.h>

#include "util/base/array.h"
#include "util/base/glob.h"
#include "util/base/parallel.h"
#include "util/target/fastpath/abbrevs.h"
#include "util/target/fastpath/die_scanner.h"
#include "util/target/fastpath/prefilter.h"
#include "util/target/symtab.h"

#define BATCH_SIZE (6 << 20)

struct narrowing {
	const struct debug_info *info;
	const struct name_set *names;
	struct dwarf_file *file;
	const struct prefilter *prefilter; /* or NULL */
	bool has_far_origins;
	atomic_bool failed;
	_Atomic(struct symtab *) unindexed; /* until a thread takes it */

	GMutex lock; /* over what follows, and the file's list of units */
	size_t next_unit;
	GArray *entries; /* struct function_entry, in no order */
};

static bool can_be_origin(const struct function_entry *function)
{
	return !function->is_inlined || !function->subprogram;
}

/* Marks the entries from @first on whose origins lead to a wanted one. */
static void follow_origins(GArray *entries, size_t first)
{
	struct function_entry *all = (struct function_entry *)(void *)entries->data;
	g_autoptr(GHashTable) wanted = NULL;
	bool grew = true;

	for (size_t i = first; i < entries->len; i++) {
		if (all[i].is_wanted && can_be_origin(&all[i])) {
			wanted = wanted ?: g_hash_table_new(NULL, NULL);
			g_hash_table_add(wanted, (void *)all[i].entry);
		}
	}
	for (int round = 0; wanted && grew && round <= ORIGIN_LIMIT; round++) {
		grew = false;
		for (size_t i = first; i < entries->len; i++) {
			if (all[i].is_wanted || !g_hash_table_contains(wanted, all[i].origin))
				continue;
			all[i].is_wanted = true;
			if (can_be_origin(&all[i]))
				grew |= g_hash_table_add(wanted, (void *)all[i].entry);
		}
	}
}

static void keep_wanted_code(GArray *entries, size_t first)
{
	struct function_entry *all = (struct function_entry *)(void *)entries->data;
	size_t kept = first;

	follow_origins(entries, first);
	for (size_t i = first; i < entries->len; i++)
		if (!all[i].entry || (all[i].is_wanted && all[i].subprogram))
			all[kept++] = all[i];
	g_array_set_size(entries, kept);
}

static void narrow_unit(struct narrowing *narrowing, struct die_scanner *scanner, struct unit *unit,
			GArray *entries)
{
	size_t first = entries->len;
	struct relocations relocations;

	if (unit->last_search == narrowing->info->search_count ||
	    !prefilter__passes(narrowing->prefilter, unit))
		return;
	unit->last_search = narrowing->info->search_count;
	if (unit->type == DW_UT_skeleton) {
		array__push(entries, function_entry, .unit = unit);
		return;
	}
	relocations = unit__relocations(narrowing->file, unit);
	relocations__apply(&relocations);
	if (!die_scanner__read_unit(scanner, unit, entries))
		narrowing->failed = true;
	if (!narrowing->has_far_origins)
		keep_wanted_code(entries, first);
}

/* Hands in the @entries of the last batch, and fills @units with the next. */
static bool exchange_batch(struct narrowing *narrowing, GArray *entries, GPtrArray *units)
{
	struct unit *unit;
	size_t size = 0;

	g_ptr_array_set_size(units, 0);
	g_mutex_lock(&narrowing->lock);
	g_array_append_vals(narrowing->entries, entries->data, entries->len);
	while (size < BATCH_SIZE &&
	       (unit = dwarf_file__unit(narrowing->file, narrowing->next_unit))) {
		g_ptr_array_add(units, unit);
		size += unit->end - unit->offset;
		narrowing->next_unit++;
	}
	g_mutex_unlock(&narrowing->lock);
	g_array_set_size(entries, 0);
	return units->len && !narrowing->failed;
}

static void narrow_batches(void *context)
{
	struct narrowing *narrowing = context;
	struct die_scanner scanner = { .info = narrowing->info,
				       .file = narrowing->file,
				       .names = narrowing->names,
				       .prefilter = narrowing->prefilter,
				       .has_far_origins = narrowing->has_far_origins };
	g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct function_entry));
	g_autoptr(GPtrArray) units = g_ptr_array_new();
	struct symtab *symtab = prefilter__drops_units(narrowing->prefilter)
					? NULL
					: atomic_exchange(&narrowing->unindexed, NULL);

	/* Its many sites will need the indexes, and later no other thread would be at work. */
	if (symtab)
		symtab__index(symtab);
	while (exchange_batch(narrowing, entries, units)) {
		ptr_array_for_each (struct unit, unit, units)
			narrow_unit(narrowing, &scanner, unit, entries);
		dwarf_file__release_units(narrowing->file, (struct unit **)units->pdata,
					  units->len);
	}
	abbrevs__exit(&scanner.abbrevs);
}

/* Scans the units that pass @prefilter, which it frees. Returns whether any may be left. */
static bool run_round(struct narrowing *narrowing, struct dwarf_file *file,
		      struct prefilter *prefilter)
{
	bool is_sifted = prefilter__drops_units(prefilter);

	narrowing->file = file;
	narrowing->prefilter = prefilter;
	narrowing->next_unit = 0;
	parallel__run(file->info.size / BATCH_SIZE + 1, narrow_batches, narrowing);
	prefilter__free(prefilter);
	if (file->is_damaged)
		narrowing->failed = true;
	return is_sifted && !narrowing->failed;
}

static uint32_t offset_of(const struct debug_info *info, const uint8_t *entry)
{
	uintptr_t offset = (uintptr_t)entry - (uintptr_t)info->main.info.data;

	return offset < info->main.info.size ? offset
					     : (uintptr_t)(entry - info->supplement.info.data);
}

/* Fills @offsets with those of the wanted entries whose users have not been sought yet. */
static bool find_new_origins(const struct narrowing *narrowing, GArray *offsets)
{
	g_array_set_size(offsets, 0);
	follow_origins(narrowing->entries, 0);
	array_for_each (struct function_entry, function, narrowing->entries) {
		if (function->is_wanted && can_be_origin(function) && !function->was_sought) {
			uint32_t offset = offset_of(narrowing->info, function->entry);

			g_array_append_val(offsets, offset);
			function->was_sought = true;
		}
	}
	return offsets->len;
}

static int in_file_order(const void *first, const void *second)
{
	const struct function_entry *a = first, *b = second;

	return COMPARE(a->unit->offset, b->unit->offset) ?: COMPARE(a->entry, b->entry);
}

/*
 * Fills @candidates, in the file's order, with a struct function_entry for every instance of a
 * function that may have one of @names. One without an entry stands for a whole unit, whose entries
 * are in a .dwo file. Returns false if the debug data is too unusual, and then only a plain walk
 * will do.
 */
static bool target__narrow(struct target *target, const struct name_set *names, GArray *candidates)
{
	struct debug_info *info = target->debug_info;
	g_autoptr(GArray) offsets = array__new(uint32_t);
	struct narrowing narrowing = {
		.info = info,
		.names = names,
		.has_far_origins = debug_info__has_far_origins(info),
		.entries = candidates,
	};
	bool has_units_left;

	info->search_count++;
	if (info->supplement.file)
		run_round(&narrowing, &info->supplement, NULL);
	/* The supplement only lends names; it describes no code of this file. */
	array_for_each (struct function_entry, function, candidates)
		function->subprogram = NULL;
	narrowing.unindexed = target__symtab(target);
	has_units_left = run_round(&narrowing, &info->main, prefilter__new(info, names));
	while (narrowing.has_far_origins && has_units_left && find_new_origins(&narrowing, offsets))
		has_units_left = run_round(&narrowing, &info->main,
					   prefilter__for_references(&info->main, offsets));
	if (narrowing.has_far_origins)
		keep_wanted_code(candidates, 0);
	g_array_sort(candidates, in_file_order);
	return !narrowing.failed;
}

#define DEPTH_LIMIT 1024

struct matcher {
	const struct name_set *names;
	GArray *patterns; /* scratch */
	GArray *matches;
};

static bool has_code(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges) ||
	       dwarf_hasattr(die, DW_AT_entry_pc);
}

static void match_name(struct matcher *matcher, const char *text)
{
	if (text)
		name_set__match(matcher->names,
				&(struct name){ .text = text, .may_be_template = true },
				matcher->patterns);
}

static void match_function(struct matcher *matcher, Dwarf_Die *die, const Dwarf_Die *subprogram)
{
	struct function_match match = { UINT32_MAX, *die, *subprogram, die__names(die) };

	match_name(matcher, match.names.name);
	match_name(matcher, match.names.linkage_name);
	if (matcher->patterns->len > 1)
		g_array_sort(matcher->patterns, compare_u32);
	array_for_each (const uint32_t, pattern, matcher->patterns) {
		if (*pattern == match.pattern)
			continue;
		match.pattern = *pattern;
		g_array_append_val(matcher->matches, match);
	}
	g_array_set_size(matcher->patterns, 0);
}

/* Visits everything below @parent. Returns false if the entries are damaged. */
static bool walk(struct matcher *matcher, Dwarf_Die *parent, const Dwarf_Die *subprogram,
		 unsigned int depth)
{
	Dwarf_Die die;
	int status = depth < DEPTH_LIMIT ? dwarf_child(parent, &die) : -1;

	for (; status == 0; status = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		const Dwarf_Die *own_subprogram = tag == DW_TAG_subprogram ? &die : subprogram;

		if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
		    own_subprogram && has_code(&die))
			match_function(matcher, &die, own_subprogram);
		if (!walk(matcher, &die, own_subprogram, depth + 1))
			return false;
	}
	return status > 0;
}

static bool walk_unit(struct matcher *matcher, struct target *target, struct unit *unit)
{
	Dwarf_Die top;

	return !target__open_unit(target, unit, &top) || walk(matcher, &top, NULL, 0);
}

static bool walk_all_units(struct matcher *matcher, struct target *target)
{
	struct unit *unit;

	for (size_t i = 0; (unit = dwarf_file__unit(&target->debug_info->main, i)); i++)
		if (!walk_unit(matcher, target, unit))
			return false;
	return true;
}

static bool match_candidate(struct matcher *matcher, struct target *target,
			    const struct function_entry *candidate)
{
	struct dwarf_file *file = &target->debug_info->main;
	Dwarf_Die die, subprogram;

	if (!candidate->entry)
		return walk_unit(matcher, target, candidate->unit);
	unit__prepare(file, candidate->unit);
	if (!dwarf_offdie(file->dwarf, candidate->entry - file->info.data, &die) ||
	    !dwarf_offdie(file->dwarf, candidate->subprogram - file->info.data, &subprogram))
		return false;
	match_function(matcher, &die, &subprogram);
	return true;
}

static bool match_all(struct matcher *matcher, struct target *target, Dwarf_Die *only_unit)
{
	g_autoptr(GArray) candidates = array__new(struct function_entry);

	if (only_unit && !debug_info__has_far_origins(target->debug_info))
		return walk(matcher, only_unit, NULL, 0);
	if (target->options->plain_walk || !target__narrow(target, matcher->names, candidates)) {
		log__debug(target->options->log, "Reading every unit of %s", target->identity.name);
		return walk_all_units(matcher, target);
	}
	array_for_each (const struct function_entry, candidate, candidates)
		if (!match_candidate(matcher, target, candidate))
			return false;
	return true;
}

struct error *target__match_functions(struct target *target, const struct name_set *names,
				      Dwarf_Die *only_unit, GArray *matches)
{
	g_autoptr(GArray) patterns = array__new(uint32_t);
	struct matcher matcher = { names, patterns, matches };
	const struct dwarf_file *file;

	TRY(target__need_dwarf(target));
	file = &target->debug_info->main;
	if (!name_set__size(names))
		return NULL;
	if (!match_all(&matcher, target, only_unit) || file->is_damaged)
		return dwarf_file__damaged(file);
	return NULL;
}

/* Returns NULL if any unit may hold it, as when entries take their names from other units. */
static struct prefilter *prefilter_for(const struct target *target, const char *name)
{
	const struct debug_info *info = target->debug_info;
	autofree(name_set) names = name_set__new();
	g_autofree char *glob = name ? glob__escape(name) : NULL;

	if (!name || debug_info__has_far_origins(info))
		return NULL;
	name_set__add(names, glob);
	return prefilter__new(info, names);
}

bool target__search_units(struct target *target, const char *name,
			  bool (*visit)(Dwarf_Die *unit, void *), void *context)
{
	struct debug_info *info = target__debug_info(target);
	autofree(prefilter) prefilter = info ? prefilter_for(target, name) : NULL;
	struct unit *unit;
	Dwarf_Die top;

	for (size_t i = 0; info && (unit = dwarf_file__peek_unit(&info->main, i)); i++)
		if (prefilter__passes(prefilter, unit) && target__open_unit(target, unit, &top) &&
		    visit(&top, context))
			return true;
	return false;
}
