/* From an address to its unit, and then to its subprogram, each by an index made on first use. */
#include <dwarf.h>

#include "util/base/array.h"
#include "util/base/cursor.h"
#include "util/target/dwarf/debug_info.h"
#include "util/target/image.h"

struct unit_range {
	uint64_t start, end;
	uint64_t reach; /* the highest end up to here, since ranges can overlap */
	uint64_t unit_offset;
};

static void add_range(GArray *ranges, uint64_t start, uint64_t end, uint64_t unit_offset)
{
	struct unit_range range = { .start = start, .end = end, .unit_offset = unit_offset };

	/* Linkers point the ranges of dropped code at 0 or 1. */
	if (start > 1 && start < end)
		g_array_append_val(ranges, range);
}

/* Of the units that claim one instance of an inline function, the first comes last, and so wins. */
static int compare_ranges(const void *first, const void *second)
{
	const struct unit_range *a = first, *b = second;

	return COMPARE(a->start, b->start) ?: COMPARE(b->unit_offset, a->unit_offset);
}

static GArray *sort_ranges(GArray *ranges)
{
	uint64_t reach = 0;

	g_array_sort(ranges, compare_ranges);
	array_for_each (struct unit_range, range, ranges)
		range->reach = reach = MAX(reach, range->end);
	return ranges;
}

/* libdw's own reader of .debug_aranges would load every unit's header. */
static GArray *read_aranges(const struct dwarf_file *file)
{
	struct cursor all = cursor__over(file->aranges.data, file->aranges.size);
	GArray *ranges = array__new(struct unit_range);

	while (cursor__left(&all)) {
		const uint8_t *start = all.at;
		uint8_t offset_size;
		struct cursor in = cursor__dwarf_piece(&all, &offset_size);
		uint64_t version = cursor__number(&in, 2);
		uint64_t unit_offset = cursor__number(&in, offset_size);
		uint64_t word = cursor__number(&in, 2);

		if (version != 2 || (word != sizeof(uint32_t) && word != sizeof(uint64_t)))
			continue;
		cursor__skip(&in, (start - in.at) & (2 * word - 1));
		while (cursor__left(&in)) {
			uint64_t address = cursor__number(&in, word);

			add_range(ranges, address, address + cursor__number(&in, word),
				  unit_offset);
		}
	}
	return sort_ranges(ranges);
}

/* clang and Go write no .debug_aranges, and a program may mix their units with gcc's. */
static GArray *read_other_units(struct dwarf_file *file, const GArray *listed)
{
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
	GArray *ranges = array__new(struct unit_range);
	const struct unit *unit;

	array_for_each (const struct unit_range, range, listed)
		g_hash_table_add(known, GSIZE_TO_POINTER(range->unit_offset));
	for (size_t i = 0; (unit = dwarf_file__peek_unit(file, i)); i++) {
		Dwarf_Die top;

		if (g_hash_table_contains(known, GSIZE_TO_POINTER(unit->offset)) ||
		    !unit__top(unit, &top))
			continue;
		die_for_each_range (start, end, &top)
			add_range(ranges, start, end, unit->offset);
	}
	return sort_ranges(ranges);
}

static const struct unit_range *find_range(const GArray *ranges, uint64_t address)
{
	const struct unit_range *all = (const struct unit_range *)(void *)ranges->data;
	size_t low = BISECT(i, ranges->len, all[i].start <= address);

	while (low-- && all[low].reach > address)
		if (all[low].end > address)
			return &all[low];
	return NULL;
}

bool target__unit_at(struct target *target, uint64_t address, Dwarf_Die *ret)
{
	struct debug_info *info = target__debug_info(target);
	const struct unit_range *range;
	struct unit *unit;

	if (!info || !target__is_code(target, address))
		return false;
	if (!info->listed_ranges)
		info->listed_ranges =
			arena__own(target->arena, g_array_unref,
				   target->options->plain_walk ? array__new(struct unit_range)
							       : read_aranges(&info->main));
	range = find_range(info->listed_ranges, address);
	if (!range && !info->other_ranges)
		info->other_ranges = arena__own(target->arena, g_array_unref,
						read_other_units(&info->main, info->listed_ranges));
	if (!range)
		range = find_range(info->other_ranges, address);
	unit = range ? dwarf_file__unit_at_offset(&info->main, range->unit_offset) : NULL;
	return unit && target__open_unit(target, unit, ret);
}

enum {
	NESTING_LIMIT = 64
};

struct subprogram_range {
	uint64_t start, end;
	Dwarf_Die die;
};

struct subprogram_index {
	GArray *subprograms; /* by address */
	bool is_deep; /* it has those in namespaces, classes and other functions too */
};

static bool may_hold_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_lexical_block;
}

static void list_subprograms(Dwarf_Die *parent, int depth, GArray *subprograms)
{
	struct subprogram_range subprogram;
	Dwarf_Addr base;

	for (int done = dwarf_child(parent, &subprogram.die); !done;
	     done = dwarf_siblingof(&subprogram.die, &subprogram.die)) {
		const int tag = dwarf_tag(&subprogram.die);

		for (ptrdiff_t at = 0; tag == DW_TAG_subprogram &&
				       (at = dwarf_ranges(&subprogram.die, at, &base,
							  &subprogram.start, &subprogram.end)) > 0;)
			if (subprogram.start && subprogram.start < subprogram.end)
				g_array_append_val(subprograms, subprogram);
		if (depth && may_hold_functions(tag))
			list_subprograms(&subprogram.die, depth - 1, subprograms);
	}
}

static int subprogram__compare(const void *a, const void *b)
{
	return COMPARE(((const struct subprogram_range *)a)->start,
		       ((const struct subprogram_range *)b)->start);
}

static void subprogram_index__fill(struct subprogram_index *index, Dwarf_Die *unit, bool is_deep)
{
	g_array_set_size(index->subprograms, 0);
	list_subprograms(unit, is_deep ? NESTING_LIMIT : 0, index->subprograms);
	g_array_sort(index->subprograms, subprogram__compare);
	index->is_deep = is_deep;
}

static int compare_with_address(const void *element, const void *address)
{
	const struct subprogram_range *subprogram = element;
	const uint64_t wanted = *(const uint64_t *)address;

	return subprogram->start > wanted ? 1 : -(subprogram->end <= wanted);
}

static bool subprogram_index__find(const struct subprogram_index *index, uint64_t address,
				   Dwarf_Die *ret)
{
	guint at;

	if (!g_array_binary_search(index->subprograms, &address, compare_with_address, &at))
		return false;
	*ret = g_array_index(index->subprograms, struct subprogram_range, at).die;
	return true;
}

bool target__function_in(struct target *target, Dwarf_Die *near, uint64_t address, Dwarf_Die *ret)
{
	struct debug_info *info = target__debug_info(target);
	struct subprogram_index *index;
	Dwarf_Die unit;

	if (!info || !dwarf_diecu(near, &unit, NULL, NULL))
		return false;
	if (!info->subprogram_indexes)
		info->subprogram_indexes = arena__table(target->arena);
	index = g_hash_table_lookup(info->subprogram_indexes, unit.addr);
	/* Most functions are at the top level, which is much quicker to read. */
	if (!index) {
		index = arena__struct(target->arena, subprogram_index,
				      arena__array(target->arena, struct subprogram_range));
		subprogram_index__fill(index, &unit, false);
		g_hash_table_insert(info->subprogram_indexes, unit.addr, index);
	}
	if (!index->is_deep && !subprogram_index__find(index, address, ret))
		subprogram_index__fill(index, &unit, true);
	return subprogram_index__find(index, address, ret);
}

bool target__function_at(struct target *target, uint64_t address, Dwarf_Die *ret)
{
	Dwarf_Die unit;

	return target__unit_at(target, address, &unit) &&
	       target__function_in(target, &unit, address, ret);
}
