#include "util/resolve/point/statements.h"

#include <string.h>

#include "util/resolve/code/body.h"
#include "util/resolve/dwarf/rows.h"

struct scan {
	struct resolver *resolver;
	const struct statement_filter *filter;
	struct rows rows;
	const char *folder;
	bool is_llvm;
	const char *last_file; /* most rows have the file of the one before */
	bool last_file_matches;
};

static struct scan scan__start(struct resolver *resolver, Dwarf_Die *die,
			       const struct statement_filter *filter)
{
	return (struct scan){ resolver, filter, rows__of(die), die__build_folder(die),
			      die__is_from_clang(die) };
}

static bool scan__wants(struct scan *scan, size_t index, struct row *row)
{
	const struct statement_filter *filter = scan->filter;
	const unsigned int line = rows__line(&scan->rows, index);

	if (!line || line < filter->first || line > filter->last)
		return false;
	*row = rows__get(&scan->rows, index);
	if (row->file != scan->last_file) {
		scan->last_file = row->file;
		scan->last_file_matches =
			filter->suffix
				? source_path__matches(scan->folder, row->file, filter->suffix)
				: source_path__same(row->file, filter->path);
	}
	return row->is_statement && scan->last_file_matches &&
	       target__is_code(scan->resolver->target, row->address);
}

static bool is_closure(Dwarf_Die *function)
{
	const char *name = dwarf_diename(function) ?: "";

	return g_str_has_prefix(name, "operator()") || strstr(name, "{closure") ||
	       strstr(name, "{async");
}

/*
 * Several inlined functions may have statements at one address, whose instruction belongs to only
 * one. So the line says which function it is: the last one declared before it.
 */
static void find_owner(const GArray *copies, const struct row *row, struct place *place)
{
	/* Go does not say where its copies are declared, but their ranges are exact. */
	const bool is_go = die__language(&place->host) == LANGUAGE_GO;
	uint64_t best_line = 0, best_distance = UINT64_MAX;

	array_for_each (Dwarf_Die, copy, copies) {
		const uint64_t line = die__number(copy, DW_AT_decl_line);
		uint64_t distance, entry;

		if (is_go || line > row->line || line < best_line ||
		    !source_path__same(die__file(copy, DW_AT_decl_file), row->file))
			continue;
		distance = die__distance(copy, row->address);
		/* A copy that begins at a later view is not running yet. */
		if (dwarf_hasattr(copy, DW_AT_GNU_entry_view) && die__entry(copy, &entry) &&
		    entry == row->address)
			distance = die__number(copy, DW_AT_GNU_entry_view) > place->view ? 2 : 0;
		if ((distance > 1 && is_closure(copy)) ||
		    (line == best_line && distance > best_distance))
			continue;
		best_line = line;
		best_distance = distance;
		place->function = *copy;
	}
	/* The line is in a macro or an included piece, which has no function of its own. */
	if (best_distance == UINT64_MAX)
		while (die__inlined_at(&place->function, row->address, &place->function))
			;
	place->is_loose = best_distance > 1 && best_distance != UINT64_MAX;
}

static struct statement make_statement(const GArray *copies, const struct row *row,
				       unsigned int view)
{
	const Dwarf_Die host = g_array_index(copies, Dwarf_Die, 0);
	struct statement statement = { { row->address, view, row->line, .has_dwarf = true,
					 .function = host, .host = host },
				       row->file,
				       row->column };
	struct place *place = &statement.place;
	struct die_names names;
	uint64_t entry;

	find_owner(copies, row, place);
	names = die__names(&place->function);
	place->name = names.name ?: names.linkage_name ?: "unnamed";
	place->is_inlined = !die__same(&place->function, &host);
	place->is_entry =
		!place->is_inlined && die__entry(&place->function, &entry) && entry == row->address;
	return statement;
}

/*
 * LLVM marks only the first of a line's adjoining rows. In "} else if (x)" that is the jump which
 * ends the branch before, and the test follows.
 */
static void skip_closing_jump(struct scan *scan, size_t *index, struct row *row)
{
	struct instruction jump;
	struct row next;

	if (*index + 1 >= scan->rows.count || rows__line(&scan->rows, *index + 1) != row->line)
		return;
	next = rows__get(&scan->rows, *index + 1);
	if (next.is_statement || next.ends_sequence || next.column <= row->column ||
	    !instruction__decode(scan->resolver, row->address, &jump) || jump.flow != FLOW_JUMP ||
	    jump.destination <= next.address || row->address + jump.length != next.address)
		return;
	*row = next;
	++*index;
}

static void add_statements(struct scan *scan, size_t from, size_t to, Dwarf_Die *near,
			   GArray *statements)
{
	g_autoptr(GArray) copies = array__new(Dwarf_Die);
	GHashTable *wanted = scan->filter->copies;
	struct row row;

	for (size_t i = from; i < to; i++) {
		struct statement statement;
		Dwarf_Die host = *near;

		if (!scan__wants(scan, i, &row))
			continue;
		if (!copies->len ||
		    dwarf_haspc(&g_array_index(copies, Dwarf_Die, 0), row.address) <= 0) {
			g_array_set_size(copies, 0);
			if (!wanted &&
			    !target__function_in(scan->resolver->target, near, row.address, &host))
				continue;
			die__list_copies(&host, copies);
		}
		if (scan->is_llvm)
			skip_closing_jump(scan, &i, &row);
		statement = make_statement(copies, &row, rows__view(&scan->rows, i));
		if (!wanted || g_hash_table_contains(wanted, statement.place.function.addr))
			g_array_append_val(statements, statement);
	}
}

void statements__list(struct resolver *resolver, Dwarf_Die *die,
		      const struct statement_filter *filter, GArray *statements)
{
	struct scan scan = scan__start(resolver, die, filter);
	Dwarf_Addr base, start, end;

	if (!filter->copies) {
		add_statements(&scan, 0, scan.rows.count, die, statements);
		return;
	}
	array_for_each (Dwarf_Die, host, filter->hosts)
		for (ptrdiff_t at = 0; (at = dwarf_ranges(host, at, &base, &start, &end)) > 0;)
			add_statements(&scan, rows__find(&scan.rows, start),
				       rows__find(&scan.rows, end), host, statements);
}
