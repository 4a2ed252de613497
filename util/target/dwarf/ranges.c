/* Finds the unit that covers an address. */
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

/* Of the units that claim one copy of an inline function, the first comes last, and so wins. */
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

		if (version != 2 || cursor__number(&in, 2) != sizeof(uint64_t))
			continue;
		cursor__skip(&in, (start - in.at) & 15);
		while (cursor__left(&in)) {
			uint64_t address = cursor__number(&in, 8);

			add_range(ranges, address, address + cursor__number(&in, 8), unit_offset);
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
	for (size_t i = 0; (unit = dwarf_file__skim_unit(file, i)); i++) {
		Dwarf_Addr base, start, end;
		Dwarf_Die top;

		if (g_hash_table_contains(known, GSIZE_TO_POINTER(unit->offset)) ||
		    !unit__top(unit, &top))
			continue;
		for (ptrdiff_t at = 0; (at = dwarf_ranges(&top, at, &base, &start, &end)) > 0;)
			add_range(ranges, start, end, unit->offset);
	}
	return sort_ranges(ranges);
}

static const struct unit_range *find_range(const GArray *ranges, uint64_t address)
{
	const struct unit_range *all = (const struct unit_range *)(void *)ranges->data;
	size_t low = 0, high = ranges->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (all[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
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
