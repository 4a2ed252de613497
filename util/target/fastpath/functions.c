/* Finds the copies of functions by name. libdw has the last word on each entry. */
#include <dwarf.h>

#include "util/base/array.h"
#include "util/target/fastpath/narrow.h"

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

static int compare_patterns(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void match_function(struct matcher *matcher, Dwarf_Die *die, const Dwarf_Die *host)
{
	struct function_match match = { UINT32_MAX, *die, *host, die__names(die) };

	match_name(matcher, match.names.name);
	match_name(matcher, match.names.linkage_name);
	if (matcher->patterns->len > 1)
		g_array_sort(matcher->patterns, compare_patterns);
	array_for_each (const uint32_t, pattern, matcher->patterns) {
		if (*pattern == match.pattern)
			continue;
		match.pattern = *pattern;
		g_array_append_val(matcher->matches, match);
	}
	g_array_set_size(matcher->patterns, 0);
}

/* Visits everything below @parent. Returns false if the entries are damaged. */
static bool walk(struct matcher *matcher, Dwarf_Die *parent, const Dwarf_Die *host,
		 unsigned int depth)
{
	Dwarf_Die die;
	int status = depth < DEPTH_LIMIT ? dwarf_child(parent, &die) : -1;

	for (; status == 0; status = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		const Dwarf_Die *own_host = tag == DW_TAG_subprogram ? &die : host;

		if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) && own_host &&
		    has_code(&die))
			match_function(matcher, &die, own_host);
		if (!walk(matcher, &die, own_host, depth + 1))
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
	Dwarf_Die die, host;

	if (!candidate->entry)
		return walk_unit(matcher, target, candidate->unit);
	unit__prepare(file, candidate->unit);
	if (!dwarf_offdie(file->dwarf, candidate->entry - file->info.data, &die) ||
	    !dwarf_offdie(file->dwarf, candidate->host - file->info.data, &host))
		return false;
	match_function(matcher, &die, &host);
	return true;
}

static bool match_all(struct matcher *matcher, struct target *target, Dwarf_Die *home)
{
	g_autoptr(GArray) candidates = array__new(struct function_entry);

	if (home && !debug_info__has_far_origins(target->debug_info))
		return walk(matcher, home, NULL, 0);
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
				      Dwarf_Die *home, GArray *matches)
{
	g_autoptr(GArray) patterns = array__new(uint32_t);
	struct matcher matcher = { names, patterns, matches };
	const struct dwarf_file *file;

	TRY(target__need_dwarf(target));
	file = &target->debug_info->main;
	if (!name_set__size(names))
		return NULL;
	if (!match_all(&matcher, target, home) || file->is_damaged)
		return dwarf_file__damaged(file);
	return NULL;
}
