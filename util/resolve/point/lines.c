/* A line is sought in stretches: the part of a file that one function or one unit covers. */
#include "util/resolve/point/lines.h"

#include <string.h>

#include "util/resolve/dwarf/rows.h"
#include "util/resolve/point/declaration.h"
#include "util/resolve/point/source.h"

static void stretch__clear(struct stretch *stretch)
{
	g_clear_pointer(&stretch->filter.copies, g_hash_table_unref);
	g_clear_pointer(&stretch->filter.hosts, g_array_unref);
	g_clear_pointer(&stretch->rows, g_array_unref);
	g_clear_pointer(&stretch->paths, g_ptr_array_unref);
}

static GArray *stretches__new(void)
{
	GArray *stretches = array__new(struct stretch);

	g_array_set_clear_func(stretches, (GDestroyNotify)stretch__clear);
	return stretches;
}

static void add_copy(struct statement_filter *filter, const struct place *copy)
{
	g_hash_table_add(filter->copies, copy->function.addr);
	array_for_each (const Dwarf_Die, host, filter->hosts)
		if (die__same(host, &copy->host))
			return;
	g_array_append_val(filter->hosts, copy->host);
}

/* Go's copies of one function do not all tell where it is declared, so those that do are kept. */
static struct declaration find_declaration(struct resolver *resolver, GHashTable *by_name,
					   struct place *copy)
{
	const struct declaration *known = g_hash_table_lookup(by_name, copy->name);
	const struct declaration found =
		known ? *known : declaration__of(resolver, &copy->function);

	if (!known && found.file && die__language(&copy->function) == LANGUAGE_GO)
		g_hash_table_insert(by_name, (void *)copy->name, g_memdup2(&found, sizeof(found)));
	return found;
}

GArray *stretches__of_functions(struct resolver *resolver, const GArray *copies)
{
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GArray *stretches = stretches__new();

	array_for_each (struct place, copy, copies)
		if (copy->has_dwarf && !copy->is_inlined)
			find_declaration(resolver, by_name, copy);
	array_for_each (struct place, copy, copies) {
		const struct declaration declaration =
			copy->has_dwarf ? find_declaration(resolver, by_name, copy)
					: (struct declaration){ 0 };
		struct stretch stretch = { copy->function, .top = declaration.line, copy->name };
		guint index;
		char *key;

		if (!declaration.file)
			continue;
		stretch.filter.path = declaration.file;
		stretch.filter.first = stretch.top;
		stretch.filter.last = UINT_MAX;
		key = g_strdup_printf("%p %u %s", (void *)stretch.die.cu, stretch.top,
				      stretch.filter.path);
		index = GPOINTER_TO_UINT(g_hash_table_lookup(known, key));
		if (!index) {
			stretch.filter.copies = g_hash_table_new(NULL, NULL);
			stretch.filter.hosts = array__new(Dwarf_Die);
			index = g_array_append_val(stretches, stretch)->len;
		}
		g_hash_table_replace(known, key, GUINT_TO_POINTER(index));
		add_copy(&g_array_index(stretches, struct stretch, index - 1).filter, copy);
	}
	return stretches;
}

static struct error *check_line_table(const struct resolver *resolver, Dwarf_Die die)
{
	Dwarf_Die unit;

	if (rows__of(&die).lines ||
	    !dwarf_hasattr(dwarf_diecu(&die, &unit, NULL, NULL), DW_AT_stmt_list) ||
	    !dwarf_getsrcfiles(&unit, &(Dwarf_Files *){ NULL }, NULL))
		return NULL;
	return error__new(ERROR_DAMAGED,
			  "The debug data of %s is damaged: a line table is invalid.",
			  resolver->identity->name);
}

struct error *copies__check_lines(const struct resolver *resolver, const GArray *copies)
{
	array_for_each (const struct place, copy, copies)
		if (copy->has_dwarf)
			TRY(check_line_table(resolver, copy->function));
	return NULL;
}

struct error *stretches__of_file(struct resolver *resolver, const char *suffix, GArray **ret)
{
	g_autoptr(GArray) units = NULL;

	TRY(target__units_with_file(resolver->target, suffix, &units));
	*ret = stretches__new();
	array_for_each (struct row_request, unit, units) {
		const struct stretch stretch = { unit->die,
						 { .suffix = suffix, .last = UINT_MAX },
						 .rows = g_steal_pointer(&unit->rows),
						 .paths = g_steal_pointer(&unit->paths) };

		g_array_append_val(*ret, stretch);
	}
	return NULL;
}

static bool has_row_between(const GArray *rows, unsigned int first, unsigned int last)
{
	array_for_each (const struct picked_row, row, rows)
		if (row->line >= first && row->line <= last)
			return true;
	return false;
}

static void list_statements(struct resolver *resolver, struct stretch *stretch, unsigned int first,
			    unsigned int last, GArray *statements)
{
	struct statement_filter filter = stretch->filter;

	filter.first = MAX(filter.first, first);
	filter.last = MIN(filter.last, last);
	if (stretch->rows && !has_row_between(stretch->rows, filter.first, filter.last))
		return;
	stretch->was_read = true;
	statements__list(resolver, &stretch->die, &filter, statements);
}

static bool is_line_of_code(const struct resolver *resolver, const struct picked_row *row)
{
	return row->line && target__is_code(resolver->target, row->address);
}

/* Several files may end alike. The one whose code comes first is meant. */
static const char *list_file_lines(const struct resolver *resolver, const struct stretch *stretch,
				   GArray *lines)
{
	const struct picked_row *first = NULL;
	const char *path;

	array_for_each (const struct picked_row, row, stretch->rows)
		if ((!first || row->address < first->address) && is_line_of_code(resolver, row))
			first = row;
	if (!first)
		return NULL;
	path = stretch->paths->pdata[first->file];
	array_for_each (const struct picked_row, row, stretch->rows)
		if (source_path__same(path, stretch->paths->pdata[row->file]) &&
		    is_line_of_code(resolver, row))
			g_array_append_val(lines, row->line);
	return path;
}

const char *stretch__list_lines(struct resolver *resolver, struct stretch *stretch, GArray *lines)
{
	g_autoptr(GArray) statements = array__new(struct statement);

	if (stretch->rows)
		return list_file_lines(resolver, stretch, lines);
	list_statements(resolver, stretch, 0, UINT_MAX, statements);
	array_for_each (const struct statement, statement, statements)
		g_array_append_val(lines, statement->place.line);
	return stretch->filter.path;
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

static struct error *add_pattern(struct resolver *resolver, GArray *stretches, const char *pattern,
				 GArray *statements, GArray *matched)
{
	__attribute__((cleanup(pattern_matches__exit))) struct pattern_matches matches = {
		.lines = array__new(unsigned int)
	};
	g_autoptr(GArray) lines = array__new(unsigned int);

	array_for_each (struct stretch, stretch, stretches) {
		const char *path =
			stretch__list_lines(resolver, stretch, g_array_set_size(lines, 0));

		if (!lines->len)
			continue;
		lines__sort(lines);
		TRY(pattern_matches__move_to(&matches, resolver, &stretch->die, path, pattern));
		array_for_each (const unsigned int, line, matches.lines) {
			if (*line < stretch->top ||
			    (stretch->top &&
			     *line > g_array_index(lines, unsigned int, lines->len - 1)))
				continue;
			g_array_append_val(matched, *line);
			if (g_array_binary_search(lines, line, compare_u32, NULL))
				list_statements(resolver, stretch, *line, *line, statements);
		}
	}
	return NULL;
}

/* A function's entry has the line of its opening brace, and that of its name means the same. */
static void add_entries(struct resolver *resolver, struct stretch *stretch, unsigned int line,
			GArray *statements)
{
	enum {
		LONGEST_HEADING = 30
	};
	g_autoptr(GArray) below = array__new(struct statement);

	list_statements(resolver, stretch, line + 1, line + LONGEST_HEADING, below);
	array_for_each (struct statement, statement, below) {
		if (!statement->place.is_entry ||
		    die__number(&statement->place.function, DW_AT_decl_line) != line)
			continue;
		statement->place.line = line;
		g_array_append_val(statements, *statement);
	}
}

static struct error *no_code(struct resolver *resolver, const struct point *point,
			     GArray *stretches, const GArray *matched)
{
	enum {
		MOST_UNITS_READ = 50
	};
	struct error *err = resolver__no_point(resolver, point);
	g_autoptr(GArray) lines = array__new(unsigned int);
	g_autofree char *nearest = NULL;
	const struct stretch *first;
	unsigned int line;

	for (guint i = 0; i < stretches->len; i++) {
		struct stretch *stretch = &g_array_index(stretches, struct stretch, i);

		if (!stretch->rows && i >= MOST_UNITS_READ && lines->len)
			break;
		if (stretch->top == g_array_index(stretches, struct stretch, 0).top)
			stretch__list_lines(resolver, stretch, lines);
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
	first = &g_array_index(stretches, struct stretch, 0);
	line = point->pattern ? g_array_index(matched, unsigned int, 0) : first->top + point->line;
	nearest = lines__name_nearest(lines, line, first->function ?: point->file, first->top);
	return error__hint(err,
			   "That line has no code of its own. The nearest lines that have some: %s",
			   nearest);
}

struct error *lines__find_places(struct resolver *resolver, const struct point *point,
				 GArray *stretches, GArray *places)
{
	g_autoptr(GArray) statements = array__new(struct statement);
	g_autoptr(GArray) matched = array__new(unsigned int);

	if (point->pattern)
		TRY(add_pattern(resolver, stretches, point->pattern, statements, matched));
	else
		array_for_each (struct stretch, stretch, stretches)
			list_statements(resolver, stretch, stretch->top + point->line,
					stretch->top + point->line, statements);
	if (!statements->len && point->kind == POINT_SOURCE && point->line)
		array_for_each (struct stretch, stretch, stretches)
			add_entries(resolver, stretch, point->line, statements);
	array_for_each (const struct stretch, stretch, stretches)
		if (stretch->was_read)
			TRY(check_line_table(resolver, stretch->die));
	if (!statements->len)
		return no_code(resolver, point, stretches, matched);
	statements__choose_places(resolver, statements, places);
	return NULL;
}
