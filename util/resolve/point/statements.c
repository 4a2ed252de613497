/*
 * Lists the is_stmt rows of a line table, each with the function that owns it, and chooses among
 * them.
 *
 * A line often has several statement addresses in one function. Some are duplicates, made by
 * unrolling a loop or duplicating a path, and each needs a probe. Others are later steps of the
 * same run through the line, and would count it twice. The flow of control tells them apart.
 */
#include "util/resolve/point/statements.h"

#include <string.h>

#include "util/resolve/code/body.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/rows.h"
#include "util/resolve/point/erasure.h"
#include "util/resolve/point/region.h"
#include "util/resolve/point/unrolled.h"

struct row_scan {
	struct resolver *resolver;
	const struct statement_filter *filter;
	struct line_rows rows;
	const char *folder;
	bool is_llvm;
	const char *last_file; /* most rows have the file of the one before */
	bool last_file_matches;
};

static struct row_scan scan__start(struct resolver *resolver, Dwarf_Die *die,
				   const struct statement_filter *filter)
{
	return (struct row_scan){ resolver, filter, line_rows__of(die), die__build_folder(die),
				  die__is_from_clang(die) };
}

static bool scan__wants_line(struct row_scan *scan, unsigned int line)
{
	return line && line >= scan->filter->first && line <= scan->filter->last;
}

static bool scan__wants_file(struct row_scan *scan, const char *file)
{
	const struct statement_filter *filter = scan->filter;

	if (file != scan->last_file) {
		scan->last_file = file;
		scan->last_file_matches =
			filter->suffix ? source_path__matches(scan->folder, file, filter->suffix)
				       : source_path__same(file, filter->path);
	}
	return scan->last_file_matches;
}

/* A row that is no statement counts if it describes an instruction, as the last at its address. */
static bool scan__wants(struct row_scan *scan, size_t index, struct line_row *row)
{
	if (!scan__wants_line(scan, line_rows__line(&scan->rows, index)))
		return false;
	*row = line_rows__get(&scan->rows, index);
	return !row->ends_sequence && scan__wants_file(scan, row->file) &&
	       (row->is_statement || line_rows__find(&scan->rows, row->address + 1) == index + 1) &&
	       target__is_code(scan->resolver->target, row->address);
}

/* A closure, or a method of a local class: the lines after it are those of the function around. */
static bool is_nested(Dwarf_Die *function)
{
	const char *name = dwarf_diename(function) ?: "";

	return g_str_has_prefix(name, "operator()") || strstr(name, "{closure") ||
	       strstr(name, "{async") ||
	       (die__language(function) == LANGUAGE_CXX && die__is_local(function));
}

/*
 * Several inlined functions may have statements at one address, whose instruction belongs to only
 * one. So the line says which function it is: the last one declared before it.
 */
static void find_owner(const GArray *instances, const struct line_row *row, struct srcloc *srcloc)
{
	/* Go does not say where its instances are declared, but their ranges are exact. */
	const bool is_go = die__language(&srcloc->subprogram) == LANGUAGE_GO;
	uint64_t best_line = 0, best_distance = UINT64_MAX;

	array_for_each (Dwarf_Die, instance, instances) {
		const uint64_t line = die__number(instance, DW_AT_decl_line);
		uint64_t distance, entry;
		unsigned int view;

		if (is_go || line > row->line || line < best_line ||
		    !source_path__same(die__file(instance, DW_AT_decl_file), row->file))
			continue;
		distance = die__distance(instance, row->address);
		/* An instance that begins at a later view is not running yet. */
		view = instance__entry_view(instance);
		if (view != VIEW_LAST && die__entry(instance, &entry) && entry == row->address)
			distance = view > srcloc->view ? 2 : 0;
		if ((line == best_line && distance > best_distance) ||
		    (distance > 1 && is_nested(instance)))
			continue;
		best_line = line;
		best_distance = distance;
		srcloc->function = *instance;
	}
	/* The line is in a macro or an included piece, which has no function of its own. */
	if (best_distance == UINT64_MAX)
		while (die__inlined_at(&srcloc->function, row->address, &srcloc->function))
			;
	srcloc->is_outside_ranges = best_distance > 1 && best_distance != UINT64_MAX;
}

static void name_owner(struct srcloc *srcloc)
{
	const struct die_names names = die__names(&srcloc->function);
	uint64_t entry;

	srcloc->name = names.name ?: names.linkage_name ?: "unnamed";
	srcloc->is_inlined = !die__same(&srcloc->function, &srcloc->subprogram);
	srcloc->is_entry = !srcloc->is_inlined && die__entry(&srcloc->function, &entry) &&
			   entry == srcloc->address;
}

static struct statement make_statement(const GArray *instances, const struct line_row *row,
				       unsigned int view)
{
	const Dwarf_Die subprogram = g_array_index(instances, Dwarf_Die, 0);
	struct statement statement = { { row->address, view, row->line, .has_dwarf = true,
					 .function = subprogram, .subprogram = subprogram },
				       row->file,
				       row->column,
				       row->is_statement };
	struct srcloc *srcloc = &statement.srcloc;

	find_owner(instances, row, srcloc);
	name_owner(srcloc);
	return statement;
}

/*
 * LLVM marks only the first of a line's adjoining rows. In "} else if (x)" that is the jump which
 * ends the branch before, and the test follows.
 */
static void skip_closing_jump(struct row_scan *scan, size_t *index, struct line_row *row)
{
	struct instruction jump;
	struct line_row next;

	if (*index + 1 >= scan->rows.count || line_rows__line(&scan->rows, *index + 1) != row->line)
		return;
	next = line_rows__get(&scan->rows, *index + 1);
	if (next.is_statement || next.ends_sequence || next.column <= row->column ||
	    !instruction__decode(scan->resolver, row->address, &jump) || jump.flow != FLOW_JUMP ||
	    jump.destination <= next.address || row->address + jump.length != next.address)
		return;
	*row = next;
	row->is_statement = true;
	++*index;
}

static void keep_statement(const struct row_scan *scan, const struct statement *statement,
			   GArray *statements)
{
	GHashTable *wanted = scan->filter->instances;

	if (!wanted || g_hash_table_contains(wanted, statement->srcloc.function.addr))
		g_array_append_vals(statements, statement, 1);
}

static void add_statements(struct row_scan *scan, size_t from, size_t to, Dwarf_Die *near,
			   GArray *statements)
{
	g_autoptr(GArray) instances = array__new(Dwarf_Die);
	GHashTable *wanted = scan->filter->instances;
	struct line_row row;

	for (size_t i = from; i < to; i++) {
		struct statement statement;
		Dwarf_Die subprogram = *near;

		if (!scan__wants(scan, i, &row))
			continue;
		if (!instances->len ||
		    dwarf_haspc(&g_array_index(instances, Dwarf_Die, 0), row.address) <= 0) {
			g_array_set_size(instances, 0);
			if (!wanted && !target__function_in(scan->resolver->target, near,
							    row.address, &subprogram))
				continue;
			die__list_instances(&subprogram, instances);
		}
		if (scan->is_llvm && row.is_statement)
			skip_closing_jump(scan, &i, &row);
		statement = make_statement(instances, &row, line_rows__view(&scan->rows, i));
		if (row.is_statement || dwarf_haspc(&statement.srcloc.function, row.address) > 0)
			keep_statement(scan, &statement, statements);
	}
}

struct inlined_call {
	Dwarf_Die instance, caller, subprogram;
	unsigned int line;
};

static void list_calls(struct inlined_call outer, Dwarf_Die *scope, int depth, GArray *calls)
{
	die_for_each_child (child, scope) {
		const int tag = dwarf_tag(child);
		struct inlined_call call = outer;

		if (tag == DW_TAG_inlined_subroutine) {
			call = (struct inlined_call){ *child, outer.instance, outer.subprogram,
						      die__number(child, DW_AT_call_line) };
			g_array_append_val(calls, call);
		}
		if (depth && (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block))
			list_calls(call, child, depth - 1, calls);
	}
}

struct call_search {
	struct target *target;
	GArray *calls;
};

static int list_calls_of(Dwarf_Die *subprogram, void *context)
{
	const struct call_search *search = context;
	uint64_t entry;

	if (die__entry(subprogram, &entry) && target__is_code(search->target, entry))
		list_calls((struct inlined_call){ *subprogram, .subprogram = *subprogram },
			   subprogram, DIE_DEPTH_LIMIT, search->calls);
	return DWARF_CB_OK;
}

/* The struct inlined_calls within @die, a unit or a subprogram. */
static const GArray *inlined_calls__of(struct resolver *resolver, Dwarf_Die *die)
{
	struct call_search search = { resolver->target,
				      g_hash_table_lookup(resolver->inlined_calls, die->addr) };

	if (search.calls)
		return search.calls;
	search.calls = arena__array(resolver->scratch, struct inlined_call);
	g_hash_table_insert(resolver->inlined_calls, die->addr, search.calls);
	if (dwarf_tag(die) == DW_TAG_subprogram)
		list_calls_of(die, &search);
	else
		dwarf_getfuncs(die, list_calls_of, &search, 0);
	return search.calls;
}

/* A line that only calls an inlined function may have no row. The instance still names it. */
static void add_calls(struct row_scan *scan, Dwarf_Die *die, GArray *statements)
{
	const GArray *calls = inlined_calls__of(scan->resolver, die);

	array_for_each (struct inlined_call, call, calls) {
		struct statement statement;

		if (!scan__wants_line(scan, call->line))
			continue;
		statement = (struct statement){ { .view = VIEW_LAST,
						  .line = call->line,
						  .has_dwarf = true,
						  .function = call->caller,
						  .subprogram = call->subprogram },
						die__file(&call->instance, DW_AT_call_file) };
		if (!statement.file || !scan__wants_file(scan, statement.file) ||
		    instance__is_part(&call->instance, &call->caller) ||
		    !die__entry(&call->instance, &statement.srcloc.address) ||
		    !target__is_code(scan->resolver->target, statement.srcloc.address))
			continue;
		name_owner(&statement.srcloc);
		keep_statement(scan, &statement, statements);
	}
}

void statements__list(struct resolver *resolver, Dwarf_Die *die,
		      const struct statement_filter *filter, GArray *statements)
{
	struct row_scan scan = scan__start(resolver, die, filter);

	if (!filter->instances) {
		add_statements(&scan, 0, scan.rows.count, die, statements);
		if (!filter->skips_calls)
			add_calls(&scan, die, statements);
		return;
	}
	array_for_each (Dwarf_Die, subprogram, filter->subprograms) {
		die_for_each_range (start, end, subprogram)
			add_statements(&scan, line_rows__find(&scan.rows, start),
				       line_rows__find(&scan.rows, end), subprogram, statements);
		add_calls(&scan, subprogram, statements);
	}
}

/*
 * Whether gcc has marked where statements begin. If not, as in some functions after -flto, each
 * change of line is called a statement, and none is without an instruction.
 */
static bool has_markers(Dwarf_Die *subprogram)
{
	const struct line_rows rows = line_rows__of(subprogram);

	if (!die__is_from_gcc(subprogram))
		return false;
	die_for_each_range (start, end, subprogram) {
		for (size_t i = line_rows__find(&rows, start) + 1,
			    last = line_rows__find(&rows, end);
		     i < last; i++) {
			const struct line_row row = line_rows__get(&rows, i),
					      before = line_rows__get(&rows, i - 1);

			if (row.line != before.line &&
			    (!row.is_statement ||
			     (before.is_statement && before.address == row.address &&
			      row.address != start)))
				return true;
		}
	}
	return false;
}

/* Keeps *@map if it is that of @statement's instance and file, and else replaces it. */
static struct line_map *map_lines(struct resolver *resolver, const struct statement *statement,
				  struct line_map **map)
{
	if (*map && die__same(&(*map)->function, &statement->srcloc.function) &&
	    source_path__same((*map)->file, statement->file))
		return *map;
	line_map__free(*map);
	*map = line_map__new(resolver, &statement->srcloc, statement->file);
	return *map;
}

/* With @is_checked false, one marker is taken on trust. */
static void choose_in_group(struct resolver *resolver, const struct statement *first, size_t count,
			    bool is_checked, struct line_map **map, GArray *srclocs)
{
	Dwarf_Die subprogram = first->srcloc.subprogram;
	g_autoptr(GArray) markers = array__new(struct srcloc);
	struct region_request request = { first->srcloc, markers };
	const guint before = srclocs->len;
	unsigned int column = UINT_MAX;

	request.is_literal =
		function__is_unoptimised(&subprogram) || srcloc__is_go(resolver, &first->srcloc);
	/* Those further right, such as the test of a `for`, are later steps of a run. */
	for (const struct statement *at = first; at < first + count && !request.is_literal; at++)
		if (at->is_statement)
			column = MIN(column, at->column);
	for (const struct statement *at = first; at < first + count; at++)
		if (at->is_statement && (request.is_literal || at->column == column))
			g_array_append_val(markers, at->srcloc);
	request.is_literal &= markers->len > 0;
	if (markers->len <= 1 && (request.is_literal || !is_checked)) {
		g_array_append_vals(srclocs, markers->len ? (void *)markers->data : &first->srcloc,
				    1);
		g_array_index(srclocs, struct srcloc, before).doubt =
			request.is_literal ? DOUBT_NONE : DOUBT_UNCHECKED;
		return;
	}
	if (!request.is_literal && !has_markers(&subprogram))
		g_array_set_size(markers, 0);
	request.line_map = request.is_literal ? NULL : map_lines(resolver, first, map);
	region__choose_srclocs(resolver, &request, srclocs);
	if (!request.is_literal && die__is_from_clang(&subprogram))
		unrolled__add_iterations(resolver, first, srclocs, before);
	if (!request.is_literal)
		erasure__check_function(resolver, &g_array_index(srclocs, struct srcloc, before));
}

static int compare_groups(const void *left, const void *right)
{
	const struct statement *a = left, *b = right;

	if (!die__same(&a->srcloc.function, &b->srcloc.function))
		return COMPARE(a->srcloc.function.addr, b->srcloc.function.addr);
	return COMPARE(a->srcloc.line, b->srcloc.line);
}

void statements__choose_srclocs(struct resolver *resolver, GArray *statements, GArray *srclocs)
{
	auto_budget budget = budget__new(resolver);
	autofree(line_map) map = NULL;

	array_for_each (struct statement, statement, statements)
		budget__charge(&budget, &statement->srcloc.subprogram);
	/* The sort is stable, so each group stays in the order of its addresses. */
	g_array_sort(statements, compare_groups);
	for (guint first = 0, end = 0; first < statements->len; first = end) {
		const struct statement *group = &g_array_index(statements, struct statement, first);

		while (end < statements->len &&
		       !compare_groups(group, &g_array_index(statements, struct statement, end)))
			end++;
		choose_in_group(resolver, group, end - first, budget.bytes_left >= 0, &map,
				srclocs);
	}
	if (budget.bytes_left >= 0 && !resolver->options->only_prints)
		erasure__check_lines(resolver, srclocs);
	srclocs__separate(resolver, srclocs);
}
