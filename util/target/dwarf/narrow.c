/*
 * Threads take batches of units. The sieve drops most units unread, and the others are skimmed for
 * entries with a wanted name and for those that take their name from one.
 */
#include "util/target/dwarf/narrow.h"

#include <dwarf.h>
#include <stdatomic.h>

#include "util/base/array.h"
#include "util/target/dwarf/sieve.h"
#include "util/target/parallel.h"

#define BATCH_SIZE (2 << 20)
#define ORIGIN_LIMIT 17 /* libdw follows 16 */

struct narrowing {
	const struct debug_info *info;
	const struct name_set *names;
	struct dwarf_file *file;
	const struct sieve *sieve; /* or NULL */
	bool has_far_origins;
	atomic_bool failed;

	GMutex lock; /* over what follows, and the file's list of units */
	size_t next_unit;
	GPtrArray *batches; /* a GArray of struct function_entry for each, in order */
};

/* Marks the entries from @first on whose origins lead to a wanted one. */
static void follow_origins(GArray *entries, size_t first)
{
	struct function_entry *all = (struct function_entry *)(void *)entries->data;
	g_autoptr(GHashTable) wanted = NULL;
	bool grew = true;

	for (size_t i = first; i < entries->len; i++) {
		if (all[i].is_wanted) {
			wanted = wanted ?: g_hash_table_new(NULL, NULL);
			g_hash_table_add(wanted, (void *)all[i].entry);
		}
	}
	for (int round = 0; wanted && grew && round < ORIGIN_LIMIT; round++) {
		grew = false;
		for (size_t i = first; i < entries->len; i++) {
			if (all[i].is_wanted || !g_hash_table_contains(wanted, all[i].origin))
				continue;
			all[i].is_wanted = true;
			/* An inlined copy with code is nobody's origin. */
			if (!all[i].is_inlined || !all[i].host)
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
		if (!all[i].entry || (all[i].is_wanted && all[i].host))
			all[kept++] = all[i];
	g_array_set_size(entries, kept);
}

static void narrow_unit(struct narrowing *narrowing, struct skimmer *skimmer, struct unit *unit,
			GArray *entries)
{
	size_t first = entries->len;
	struct relocations relocations;

	if (unit->type == DW_UT_skeleton) {
		g_array_append_vals(entries, &(struct function_entry){ .unit = unit }, 1);
		return;
	}
	if (narrowing->sieve && !sieve__passes(narrowing->sieve, unit))
		return;
	relocations = unit__relocations(narrowing->file, unit);
	relocations__apply(&relocations);
	if (!skimmer__read_unit(skimmer, unit, entries))
		narrowing->failed = true;
	if (!narrowing->has_far_origins)
		keep_wanted_code(entries, first);
}

/* Fills @units, and returns the array for their entries, or NULL at the end. */
static GArray *take_batch(struct narrowing *narrowing, GPtrArray *units)
{
	GArray *entries = NULL;
	struct unit *unit;
	size_t size = 0;

	g_ptr_array_set_size(units, 0);
	g_mutex_lock(&narrowing->lock);
	while (size < BATCH_SIZE &&
	       (unit = dwarf_file__unit(narrowing->file, narrowing->next_unit))) {
		g_ptr_array_add(units, unit);
		size += unit->end - unit->offset;
		narrowing->next_unit++;
	}
	if (units->len && !narrowing->failed) {
		entries = g_array_new(false, false, sizeof(struct function_entry));
		g_ptr_array_add(narrowing->batches, entries);
	}
	g_mutex_unlock(&narrowing->lock);
	return entries;
}

static void narrow_batches(void *context)
{
	struct narrowing *narrowing = context;
	struct skimmer skimmer = { .info = narrowing->info,
				   .file = narrowing->file,
				   .names = narrowing->names };
	g_autoptr(GPtrArray) units = g_ptr_array_new();

	for (GArray *entries; (entries = take_batch(narrowing, units));) {
		ptr_array_for_each (struct unit, unit, units)
			narrow_unit(narrowing, &skimmer, unit, entries);
		dwarf_file__release_units(narrowing->file, (struct unit **)units->pdata,
					  units->len);
	}
	abbrevs__exit(&skimmer.abbrevs);
}

static void narrow_file(struct narrowing *narrowing, struct dwarf_file *file)
{
	narrowing->file = file;
	narrowing->next_unit = 0;
	parallel__run(file->info.size / BATCH_SIZE, narrow_batches, narrowing);
	if (file->is_damaged)
		narrowing->failed = true;
}

bool debug_info__narrow(struct debug_info *info, const struct name_set *names, GArray *candidates)
{
	g_autoptr(GPtrArray) batches =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	bool has_far_origins = info->supplement.file || dwarf_file__has_far_origins(&info->main);
	/* With LTO or dwz, a unit can hold a copy of a function without naming it. */
	autofree(sieve) sieve = has_far_origins ? NULL : sieve__new(&info->main, names);
	struct narrowing narrowing = { .info = info,
				       .names = names,
				       .sieve = sieve,
				       .has_far_origins = has_far_origins,
				       .batches = batches };
	size_t supplement_batches;

	if (info->supplement.file)
		narrow_file(&narrowing, &info->supplement);
	supplement_batches = batches->len;
	narrow_file(&narrowing, &info->main);
	for (size_t i = 0; i < batches->len; i++) {
		const GArray *entries = batches->pdata[i];

		/* The supplement only lends names; it describes no code of this file. */
		if (i < supplement_batches)
			array_for_each (struct function_entry, entry, entries)
				entry->host = NULL;
		g_array_append_vals(candidates, entries->data, entries->len);
	}
	if (has_far_origins)
		keep_wanted_code(candidates, 0);
	return !narrowing.failed;
}
