/* -L: the source of a function or a file, with the lines that have a statement. */
#include <string.h>

#include "util/resolve/dwarf/rows.h"
#include "util/resolve/listing.h"
#include "util/resolve/point/functions.h"
#include "util/resolve/point/lines.h"
#include "util/resolve/point/source.h"

/* An open range goes on this far past the last line that takes a probe, as in perf. */
enum {
	TRAILING_LINES = 3
};

static struct error *not_found(void)
{
	return error__new(ERROR_NOT_FOUND, "Specified source line is not found.");
}

static bool is_global_of_main_file(Dwarf_Die *function, Dwarf_Die *unit)
{
	const char *path = die__file(function, DW_AT_decl_file), *main_file = dwarf_diename(unit);

	return path && main_file && die__flag(function, DW_AT_external) &&
	       source_path__matches(die__build_folder(function), path, main_file);
}

/* Finds the function of the name's only symbol, and its @unit, if no other unit can define it. */
static bool find_definition(struct resolver *resolver, const struct line_range *range,
			    struct srcloc *ret, Dwarf_Die *unit)
{
	g_autoptr(GArray) symbols =
		range->file ? NULL : resolver__symbols_named(resolver, range->function);

	if (!symbols || symbols->len != 1)
		return false;
	*ret = srcloc__at(resolver, g_array_index(symbols, struct symbol_match, 0).symbol.address);
	ret->name = range->function;
	if (!ret->has_dwarf || !ret->is_entry ||
	    g_strcmp0(dwarf_diename(&ret->function), range->function) ||
	    !dwarf_diecu(&ret->function, unit, NULL, NULL))
		return false;
	/* One that is also inlined may come from a header, which other units inline it from. */
	return !dwarf_hasattr(&ret->function, DW_AT_abstract_origin) ||
	       is_global_of_main_file(&ret->function, unit);
}

/* gcc gives an abstract origin to each function that it duplicates. clang's ThinLTO need not. */
static bool is_only_instance(Dwarf_Die *function)
{
	return !dwarf_hasattr(function, DW_AT_abstract_origin) && die__is_from_gcc(function);
}

static struct error *find_function(struct resolver *resolver, const struct line_range *range,
				   GArray **source_ranges)
{
	const struct point point = { POINT_FUNCTION, range->function, range->function,
				     .file = range->file, .echo = range->function };
	g_autoptr(GArray) queries = array__new(struct function_query);
	g_autoptr(GArray) instances = array__new(struct srcloc);
	const struct function_query query = { &point, true, instances };
	struct error *missing, *err;
	struct srcloc defined;
	Dwarf_Die unit;
	bool has_unit;

	TRY(target__need_dwarf(resolver->target));
	g_array_append_val(queries, query);
	has_unit = find_definition(resolver, range, &defined, &unit);
	if (has_unit && is_only_instance(&defined.function))
		g_array_append_val(instances, defined);
	else
		TRY(functions__find(resolver, queries, has_unit ? &unit : NULL));
	TRY(instances__check_lines(resolver, instances));
	*source_ranges = source_ranges__of_functions(resolver, instances);
	if (instances->len)
		return NULL;
	missing = functions__not_found(resolver, &point);
	err = error__hint(not_found(), "%s", strchr(missing->text, '\n') + 1);
	error__free(missing);
	return err;
}

struct headings {
	struct target *target;
	const char *path;
	GArray *lines;
};

static int add_heading(Dwarf_Die *function, void *context)
{
	const struct headings *headings = context;
	unsigned int line;
	uint64_t entry;

	if (die__entry(function, &entry) && target__is_code(headings->target, entry) &&
	    source_path__same(die__file(function, DW_AT_decl_file), headings->path)) {
		line = (unsigned int)die__number(function, DW_AT_decl_line);
		g_array_append_val(headings->lines, line);
	}
	return DWARF_CB_OK;
}

/* Gathers the lines of the first function or file found, from all of its instances. */
static struct source_range *gather_lines(struct resolver *resolver, GArray *source_ranges,
					 GArray *lines, struct listing *listing)
{
	struct source_range *chosen = NULL;

	array_for_each (struct source_range, source_range, source_ranges) {
		const guint before = lines->len;
		const char *path;

		if (chosen && source_range->top != chosen->top)
			continue;
		path = source_range__list_lines(resolver, source_range, lines);
		if (chosen && !source_path__same(path, listing->path))
			g_array_set_size(lines, before);
		if (!chosen && lines->len) {
			chosen = source_range;
			*listing =
				(struct listing){ source_range->function, path, source_range->top };
		}
	}
	if (chosen && chosen->top)
		g_array_append_val(lines, chosen->top);
	else if (chosen)
		dwarf_getfuncs(&chosen->die, add_heading,
			       &(struct headings){ resolver->target, listing->path, lines }, 0);
	lines__sort(lines);
	return chosen;
}

static struct error *list_source(struct resolver *resolver, Dwarf_Die *die, const GArray *numbered,
				 unsigned int first, unsigned int last, struct listing *listing)
{
	autofree(source) source = NULL;
	struct listed_line *lines;

	TRY(source__open(resolver, die, listing->path, &source));
	last = MIN(last, source__line_count(source));
	if (first > last)
		return error__new(
			ERROR_NOT_FOUND,
			"Source file is shorter than expected.\n"
			"%s is not the version that was compiled. Name the right tree with -s DIR.",
			source->path);
	listing->path = arena__strdup(resolver->arena, source->path);
	listing->line_count = last - first + 1;
	listing->lines = lines =
		arena__make(resolver->arena, struct listed_line, listing->line_count);
	for (unsigned int number = first; number <= last; number++) {
		struct listed_line *line = &lines[number - first];

		line->number = number;
		line->text = source__line(source, number, &line->length);
	}
	array_for_each (const unsigned int, number, numbered)
		if (*number >= first && *number <= last)
			lines[*number - first].takes_probe = true;
	arena__adopt(resolver->arena, g_steal_pointer(&source->bytes));
	return NULL;
}

static unsigned int saturating_sum(unsigned int a, unsigned int b)
{
	return a + MIN(b, UINT_MAX - a);
}

struct error *resolve__list_lines(struct target *target, const struct line_range *range,
				  const struct resolve_options *options, struct arena *arena,
				  struct listing *ret)
{
	autofree(resolver) resolver = resolver__new(target, options, arena);
	g_autoptr(GArray) lines = array__new(unsigned int);
	g_autoptr(GArray) source_ranges = NULL;
	g_autofree char *nearest = NULL;
	unsigned int first, last, last_numbered = 0;
	struct source_range *chosen;

	TRY(range->function ? find_function(resolver, range, &source_ranges)
			    : source_ranges__of_file(resolver, range->file, &source_ranges));
	chosen = gather_lines(resolver, source_ranges, lines, ret);
	if (!chosen)
		return error__hint(not_found(), "The debug information of %s has no code from %s.",
				   resolver->identity->name, range->file ?: range->function);
	first = MAX(saturating_sum(ret->top, range->first), 1);
	last = saturating_sum(ret->top, range->last);
	array_for_each (const unsigned int, line, lines)
		if (*line >= first && *line <= last)
			last_numbered = *line;
	if (last_numbered)
		return list_source(resolver, &chosen->die, lines, first,
				   range->last == UINT_MAX
					   ? saturating_sum(last_numbered, TRAILING_LINES)
					   : last,
				   ret);
	nearest = lines__name_nearest(lines, first, ret->function ?: range->file, ret->top);
	return error__hint(range->function
				   ? not_found()
				   : error__new(ERROR_UNSUPPORTED, "Debuginfo analysis failed."),
			   "No line of that range has code. The nearest that have: %s", nearest);
}
