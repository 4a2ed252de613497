/*
 * A line is sought in each source range: the part of a file that one function or one unit covers.
 */
#include "util/resolve/point/lines.h"

#include <string.h>

#include "util/resolve/dwarf/rows.h"
#include "util/resolve/point/declaration.h"
#include "util/resolve/point/neighbours.h"

static void source_range__clear(struct source_range *source_range)
{
	g_clear_pointer(&source_range->filter.instances, g_hash_table_unref);
	g_clear_pointer(&source_range->filter.subprograms, g_array_unref);
	g_clear_pointer(&source_range->rows, g_array_unref);
	g_clear_pointer(&source_range->paths, g_ptr_array_unref);
}

static GArray *source_ranges__new(void)
{
	GArray *source_ranges = array__new(struct source_range);

	g_array_set_clear_func(source_ranges, (GDestroyNotify)source_range__clear);
	return source_ranges;
}

static void add_instance(struct statement_filter *filter, const struct srcloc *instance)
{
	g_hash_table_add(filter->instances, instance->function.addr);
	array_for_each (const Dwarf_Die, subprogram, filter->subprograms)
		if (die__same(subprogram, &instance->subprogram))
			return;
	g_array_append_val(filter->subprograms, instance->subprogram);
}

/*
 * Go's instances of one function do not all tell where it is declared, so those that do are kept.
 */
static struct declaration find_declaration(struct resolver *resolver, GHashTable *by_name,
					   struct srcloc *instance)
{
	const struct declaration *known = g_hash_table_lookup(by_name, instance->name);
	const struct declaration found =
		known ? *known : declaration__of(resolver, &instance->function);

	if (!known && found.file && die__language(&instance->function) == LANGUAGE_GO)
		g_hash_table_insert(by_name, (void *)instance->name,
				    g_memdup2(&found, sizeof(found)));
	return found;
}

GArray *source_ranges__of_functions(struct resolver *resolver, const GArray *instances)
{
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GArray *source_ranges = source_ranges__new();

	array_for_each (struct srcloc, instance, instances)
		if (instance->has_dwarf && !instance->is_inlined)
			find_declaration(resolver, by_name, instance);
	array_for_each (struct srcloc, instance, instances) {
		const struct declaration declaration =
			instance->has_dwarf ? find_declaration(resolver, by_name, instance)
					    : (struct declaration){ 0 };
		struct source_range source_range = { instance->function, .top = declaration.line,
						     instance->name };
		guint index;
		char *key;

		if (!declaration.file)
			continue;
		source_range.filter.path = declaration.file;
		source_range.filter.first = source_range.top;
		source_range.filter.last = UINT_MAX;
		key = g_strdup_printf("%p %u %s", (void *)source_range.die.cu, source_range.top,
				      source_range.filter.path);
		index = GPOINTER_TO_UINT(g_hash_table_lookup(known, key));
		if (!index) {
			source_range.filter.instances = g_hash_table_new(NULL, NULL);
			source_range.filter.subprograms = array__new(Dwarf_Die);
			index = g_array_append_val(source_ranges, source_range)->len;
		}
		g_hash_table_replace(known, key, GUINT_TO_POINTER(index));
		add_instance(&g_array_index(source_ranges, struct source_range, index - 1).filter,
			     instance);
	}
	return source_ranges;
}

static struct error *check_line_table(const struct resolver *resolver, Dwarf_Die die)
{
	Dwarf_Die unit;

	if (line_rows__of(&die).lines ||
	    !dwarf_hasattr(dwarf_diecu(&die, &unit, NULL, NULL), DW_AT_stmt_list) ||
	    !dwarf_getsrcfiles(&unit, &(Dwarf_Files *){ NULL }, NULL))
		return NULL;
	return error__new(ERROR_DAMAGED,
			  "The debug data of %s is damaged: a line table is invalid.",
			  resolver->identity->name);
}

struct error *instances__check_lines(const struct resolver *resolver, const GArray *instances)
{
	array_for_each (const struct srcloc, instance, instances)
		if (instance->has_dwarf)
			TRY(check_line_table(resolver, instance->function));
	return NULL;
}

/*
 * Reading every unit that includes a header would be slow. A line that has only an inlined call
 * mostly lies near others that have rows, and without -flto, gcc gives nearly each call a row.
 */
static unsigned int choose_reach(Dwarf_Die *unit, size_t unit_count)
{
	enum {
		FEW_UNITS = 8,
		NEARBY_LINES = 100
	};

	if (unit_count <= FEW_UNITS)
		return UINT_MAX;
	return die__is_from_gcc(unit) && !die__is_from_lto(unit) ? 0 : NEARBY_LINES;
}

struct error *source_ranges__of_file(struct resolver *resolver, const char *suffix, GArray **ret)
{
	g_autoptr(GArray) units = NULL;

	TRY(target__units_with_file(resolver->target, suffix, &units));
	*ret = source_ranges__new();
	array_for_each (struct row_request, unit, units) {
		const struct source_range source_range = { unit->die,
							   { .suffix = suffix, .last = UINT_MAX },
							   .reach = choose_reach(&unit->die,
										 units->len),
							   .rows = g_steal_pointer(&unit->rows),
							   .paths = g_steal_pointer(&unit->paths) };

		g_array_append_val(*ret, source_range);
	}
	return NULL;
}

static bool has_row_between(const GArray *rows, unsigned int first, unsigned int last)
{
	array_for_each (const struct statement_row, row, rows)
		if (row->line >= first && row->line <= last)
			return true;
	return false;
}

static void list_statements(struct resolver *resolver, struct source_range *source_range,
			    unsigned int first, unsigned int last, GArray *statements)
{
	struct statement_filter filter = source_range->filter;
	const unsigned int reach = source_range->reach;

	filter.first = MAX(filter.first, first);
	filter.last = MIN(filter.last, last);
	filter.skips_calls = source_range->rows && !reach;
	if (source_range->rows &&
	    !has_row_between(source_range->rows, filter.first - MIN(filter.first, reach),
			     filter.last + MIN(UINT_MAX - filter.last, reach)))
		return;
	source_range->was_read = true;
	statements__list(resolver, &source_range->die, &filter, statements);
}

static bool is_line_of_code(const struct resolver *resolver, const struct statement_row *row)
{
	return row->line && target__is_code(resolver->target, row->address);
}

/* Several files may end alike. The one whose code comes first is meant. */
static const char *list_file_lines(const struct resolver *resolver,
				   const struct source_range *source_range, GArray *lines)
{
	const struct statement_row *first = NULL;
	const char *path;

	array_for_each (const struct statement_row, row, source_range->rows)
		if ((!first || row->address < first->address) && is_line_of_code(resolver, row))
			first = row;
	if (!first)
		return NULL;
	path = source_range->paths->pdata[first->file];
	array_for_each (const struct statement_row, row, source_range->rows)
		if (source_path__same(path, source_range->paths->pdata[row->file]) &&
		    is_line_of_code(resolver, row))
			g_array_append_val(lines, row->line);
	return path;
}

const char *source_range__list_lines(struct resolver *resolver, struct source_range *source_range,
				     GArray *lines)
{
	g_autoptr(GArray) statements = array__new(struct statement);

	if (source_range->rows)
		return list_file_lines(resolver, source_range, lines);
	list_statements(resolver, source_range, 0, UINT_MAX, statements);
	array_for_each (const struct statement, statement, statements)
		g_array_append_val(lines, statement->srcloc.line);
	return source_range->filter.path;
}

void lines__sort(GArray *lines)
{
	guint kept = 0;

	g_array_sort(lines, compare_u32);
	array_for_each (const unsigned int, line, lines)
		if (!kept || *line != g_array_index(lines, unsigned int, kept - 1))
			g_array_index(lines, unsigned int, kept++) = *line;
	g_array_set_size(lines, kept);
}

char *lines__name_nearest(GArray *lines, unsigned int line, const char *prefix, unsigned int top)
{
	enum {
		ON_EACH_SIDE = 2
	};
	GString *names = g_string_new(NULL);
	guint after = 0;

	lines__sort(lines);
	while (after < lines->len && g_array_index(lines, unsigned int, after) < line)
		after++;
	for (guint i = after - MIN(after, ON_EACH_SIDE); i < MIN(after + ON_EACH_SIDE, lines->len);
	     i++)
		g_string_append_printf(names, "%s%s:%u", names->len ? ", " : "", prefix,
				       g_array_index(lines, unsigned int, i) - top);
	return g_string_free(names, false);
}

/* The lines that a pattern matches in the latest file, which many units may share. */
struct pattern_matches {
	char *path;
	GArray *lines;
};

static void pattern_matches__exit(struct pattern_matches *matches)
{
	g_free(matches->path);
	g_array_unref(matches->lines);
}

static struct error *pattern_matches__move_to(struct pattern_matches *matches,
					      struct resolver *resolver, Dwarf_Die *die,
					      const char *path, const char *pattern)
{
	g_autofree char *full = source_path__join(die__build_folder(die), path);
	autofree(source) source = NULL;

	if (!g_strcmp0(full, matches->path))
		return NULL;
	TRY(source__open(resolver, die, path, &source));
	source__match(source, pattern, g_array_set_size(matches->lines, 0));
	g_free(matches->path);
	matches->path = g_steal_pointer(&full);
	return NULL;
}

static struct error *add_pattern(struct resolver *resolver, GArray *source_ranges,
				 const char *pattern, GArray *statements, GArray *matched)
{
	__attribute__((cleanup(pattern_matches__exit))) struct pattern_matches matches = {
		.lines = array__new(unsigned int)
	};
	g_autoptr(GArray) lines = array__new(unsigned int);

	array_for_each (struct source_range, source_range, source_ranges) {
		const char *path = source_range__list_lines(resolver, source_range,
							    g_array_set_size(lines, 0));

		if (!lines->len)
			continue;
		lines__sort(lines);
		TRY(pattern_matches__move_to(&matches, resolver, &source_range->die, path,
					     pattern));
		array_for_each (const unsigned int, line, matches.lines) {
			if (*line < source_range->top ||
			    (source_range->top &&
			     *line > g_array_index(lines, unsigned int, lines->len - 1)))
				continue;
			g_array_append_val(matched, *line);
			if (g_array_binary_search(lines, line, compare_u32, NULL))
				list_statements(resolver, source_range, *line, *line, statements);
		}
	}
	return NULL;
}

/* A function's entry has the line of its opening brace, and that of its name means the same. */
static void add_entries(struct resolver *resolver, struct source_range *source_range,
			unsigned int line, GArray *statements)
{
	enum {
		LONGEST_HEADING = 30
	};
	g_autoptr(GArray) below = array__new(struct statement);

	list_statements(resolver, source_range, line + 1, line + LONGEST_HEADING, below);
	array_for_each (struct statement, statement, below) {
		if (!statement->srcloc.is_entry ||
		    die__number(&statement->srcloc.function, DW_AT_decl_line) != line)
			continue;
		statement->srcloc.line = line;
		g_array_append_val(statements, *statement);
	}
}

static struct error *no_code(struct resolver *resolver, const struct point *point,
			     GArray *source_ranges, const GArray *matched)
{
	enum {
		MOST_UNITS_READ = 50
	};
	struct error *err = resolver__no_point(resolver, point);
	g_autoptr(GArray) lines = array__new(unsigned int);
	g_autofree char *nearest = NULL;
	const struct source_range *first;
	unsigned int line;

	for (guint i = 0; i < source_ranges->len; i++) {
		struct source_range *source_range =
			&g_array_index(source_ranges, struct source_range, i);

		if (!source_range->rows && i >= MOST_UNITS_READ && lines->len)
			break;
		if (source_range->top == g_array_index(source_ranges, struct source_range, 0).top)
			source_range__list_lines(resolver, source_range, lines);
	}
	if (!lines->len)
		return error__hint(err, "The debug information of %s has no code from %s.",
				   resolver->identity->name,
				   point->kind == POINT_SOURCE ? "a file whose path ends so"
							       : "that function's source");
	if (point->pattern && !matched->len)
		return error__hint(
			err,
			"No line matches the pattern. It must cover a whole line, so put * around it. -L shows the source.");
	first = &g_array_index(source_ranges, struct source_range, 0);
	line = point->pattern ? g_array_index(matched, unsigned int, 0) : first->top + point->line;
	nearest = lines__name_nearest(lines, line, first->function ?: point->file, first->top);
	return error__hint(err,
			   "That line has no code of its own. The nearest lines that have some: %s",
			   nearest);
}

static bool is_surer(const GArray *srclocs, const GArray *than)
{
	bool doubts[2] = { false, false };

	for (int i = 0; i < 2; i++)
		array_for_each (const struct srcloc, srcloc, i ? than : srclocs)
			doubts[i] |= srcloc->doubt != DOUBT_NONE;
	return srclocs->len && (!than->len || doubts[0] < doubts[1]);
}

/* Gives a statement that has no code left the sites of a neighbour, and returns that line or 0. */
static unsigned int borrow_srclocs(struct resolver *resolver, GArray *source_ranges,
				   unsigned int line, GArray *srclocs)
{
	struct source_range *first = &g_array_index(source_ranges, struct source_range, 0);
	g_autoptr(GArray) lines = array__new(unsigned int),
			  neighbours = array__new(struct neighbour);
	const char *path = source_range__list_lines(resolver, first, lines);
	autofree(source) source = NULL;
	unsigned int lender = 0;
	bool is_ambiguous = false;

	array_for_each (const struct source_range, source_range, source_ranges)
		if (source_range->top != first->top)
			return 0;
	if (path)
		error__free(source__open(resolver, &first->die, path, &source));
	if (source)
		source__list_neighbours(source, line, neighbours);
	array_for_each (const struct neighbour, neighbour, neighbours) {
		g_autoptr(GArray) statements = array__new(struct statement),
				  found = array__new(struct srcloc);

		array_for_each (struct source_range, source_range, source_ranges)
			list_statements(resolver, source_range, neighbour->line, neighbour->line,
					statements);
		/* Several files may end alike, and only one was read. */
		array_for_each (const struct statement, statement, statements)
			is_ambiguous |= !source_path__same(statement->file, path);
		statements__choose_srclocs(resolver, statements, found);
		array_for_each (struct srcloc, srcloc, found) {
			srcloc->line = line;
			srcloc__add_doubt(srcloc,
					  neighbour->is_past_call ? DOUBT_BORROWED : DOUBT_NONE);
		}
		if (!is_surer(found, srclocs))
			continue;
		g_array_append_vals(g_array_set_size(srclocs, 0), found->data, found->len);
		lender = neighbour->line;
	}
	if (is_ambiguous)
		g_array_set_size(srclocs, 0);
	return is_ambiguous ? 0 : lender;
}

void source_ranges__find_line(struct resolver *resolver, GArray *source_ranges, unsigned int line,
			      GArray *srclocs)
{
	g_autoptr(GArray) statements = array__new(struct statement);

	array_for_each (struct source_range, source_range, source_ranges)
		list_statements(resolver, source_range, line, line, statements);
	if (statements->len)
		statements__choose_srclocs(resolver, statements, srclocs);
	else if (source_ranges->len)
		borrow_srclocs(resolver, source_ranges, line, srclocs);
}

struct error *lines__find_srclocs(struct resolver *resolver, const struct point *point,
				  GArray *source_ranges, bool may_borrow, GArray *srclocs)
{
	g_autoptr(GArray) statements = array__new(struct statement);
	g_autoptr(GArray) matched = array__new(unsigned int);
	unsigned int lender = 0;

	if (point->pattern)
		TRY(add_pattern(resolver, source_ranges, point->pattern, statements, matched));
	else
		array_for_each (struct source_range, source_range, source_ranges)
			list_statements(resolver, source_range, source_range->top + point->line,
					source_range->top + (point->last_line ?: point->line),
					statements);
	if (!statements->len && point->kind == POINT_SOURCE && point->line)
		array_for_each (struct source_range, source_range, source_ranges)
			add_entries(resolver, source_range, point->line, statements);
	array_for_each (const struct source_range, source_range, source_ranges)
		if (source_range->was_read)
			TRY(check_line_table(resolver, source_range->die));
	if (statements->len)
		statements__choose_srclocs(resolver, statements, srclocs);
	else if (may_borrow && source_ranges->len && !point->pattern && !point->last_line)
		lender = borrow_srclocs(resolver, source_ranges,
					g_array_index(source_ranges, struct source_range, 0).top +
						point->line,
					srclocs);
	if (lender)
		log__note(
			resolver->options->log,
			"%s has no code of its own, so it is probed at line %u, which runs as often.",
			point->text, lender);
	return statements->len || srclocs->len ? NULL
					       : no_code(resolver, point, source_ranges, matched);
}
