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
#include "util/resolve/dwarf/views.h"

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

static bool scan__wants(struct row_scan *scan, size_t index, struct line_row *row)
{
	const struct statement_filter *filter = scan->filter;
	const unsigned int line = line_rows__line(&scan->rows, index);

	if (!line || line < filter->first || line > filter->last)
		return false;
	*row = line_rows__get(&scan->rows, index);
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
static void find_owner(const GArray *instances, const struct line_row *row, struct srcloc *srcloc)
{
	/* Go does not say where its instances are declared, but their ranges are exact. */
	const bool is_go = die__language(&srcloc->subprogram) == LANGUAGE_GO;
	uint64_t best_line = 0, best_distance = UINT64_MAX;

	array_for_each (Dwarf_Die, instance, instances) {
		const uint64_t line = die__number(instance, DW_AT_decl_line);
		uint64_t distance, entry;

		if (is_go || line > row->line || line < best_line ||
		    !source_path__same(die__file(instance, DW_AT_decl_file), row->file))
			continue;
		distance = die__distance(instance, row->address);
		/* An instance that begins at a later view is not running yet. */
		if (dwarf_hasattr(instance, DW_AT_GNU_entry_view) && die__entry(instance, &entry) &&
		    entry == row->address)
			distance =
				die__number(instance, DW_AT_GNU_entry_view) > srcloc->view ? 2 : 0;
		if ((distance > 1 && is_closure(instance)) ||
		    (line == best_line && distance > best_distance))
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

static struct statement make_statement(const GArray *instances, const struct line_row *row,
				       unsigned int view)
{
	const Dwarf_Die subprogram = g_array_index(instances, Dwarf_Die, 0);
	struct statement statement = { { row->address, view, row->line, .has_dwarf = true,
					 .function = subprogram, .subprogram = subprogram },
				       row->file,
				       row->column };
	struct srcloc *srcloc = &statement.srcloc;
	struct die_names names;
	uint64_t entry;

	find_owner(instances, row, srcloc);
	names = die__names(&srcloc->function);
	srcloc->name = names.name ?: names.linkage_name ?: "unnamed";
	srcloc->is_inlined = !die__same(&srcloc->function, &subprogram);
	srcloc->is_entry = !srcloc->is_inlined && die__entry(&srcloc->function, &entry) &&
			   entry == row->address;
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
	++*index;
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
		if (scan->is_llvm)
			skip_closing_jump(scan, &i, &row);
		statement = make_statement(instances, &row, line_rows__view(&scan->rows, i));
		if (!wanted || g_hash_table_contains(wanted, statement.srcloc.function.addr))
			g_array_append_val(statements, statement);
	}
}

void statements__list(struct resolver *resolver, Dwarf_Die *die,
		      const struct statement_filter *filter, GArray *statements)
{
	struct row_scan scan = scan__start(resolver, die, filter);

	if (!filter->instances) {
		add_statements(&scan, 0, scan.rows.count, die, statements);
		return;
	}
	array_for_each (Dwarf_Die, subprogram, filter->subprograms)
		die_for_each_range (start, end, subprogram)
			add_statements(&scan, line_rows__find(&scan.rows, start),
				       line_rows__find(&scan.rows, end), subprogram, statements);
}

/*
 * LLVM marks no statement in the later iterations of a loop that it has unrolled. The loop's
 * counter shows them, and so does the remainder loop.
 */

struct iteration_search {
	struct resolver *resolver;
	const struct statement *line;
	struct line_rows rows;
	GArray *srclocs;
	guint first;
};

static const struct srcloc *srcloc_at(const struct iteration_search *search, guint index)
{
	return &g_array_index(search->srclocs, struct srcloc, index);
}

/* Adds a srcloc at @address, unless the iteration from @start to @end has one. */
static void add_iteration(struct iteration_search *search, uint64_t start, uint64_t address,
			  uint64_t end)
{
	struct srcloc srcloc = search->line->srcloc;

	for (guint i = search->first; i < search->srclocs->len; i++)
		if (srcloc_at(search, i)->address >= start && srcloc_at(search, i)->address < end)
			return;
	srcloc.address = address;
	srcloc.view = VIEW_LAST;
	srcloc.is_entry = false;
	g_array_append_val(search->srclocs, srcloc);
}

static bool is_of_line(const struct iteration_search *search, uint64_t address,
		       struct line_row *row)
{
	Dwarf_Die function = search->line->srcloc.function;

	return line_rows__covering(&search->rows, address, row) &&
	       row->line == search->line->srcloc.line &&
	       source_path__same(row->file, search->line->file) &&
	       dwarf_haspc(&function, address) > 0;
}

static bool has_effect(const struct body *body, const struct instruction *instruction)
{
	return instruction->writes_memory || instruction->flow == FLOW_CALL ||
	       (instruction->flow == FLOW_JUMP && instruction->destination &&
		body__find(body, instruction->destination) < 0);
}

/* Appends the line's stores and calls in the straight code from @start, and says if that loops. */
static bool list_effects(const struct iteration_search *search, uint64_t start, GArray *addresses)
{
	const struct body *body = body__of(search->resolver, &search->line->srcloc);
	struct line_row row;

	for (int i = body__find(body, start); i >= 0; i++) {
		const struct instruction *at = body__at(body, i);

		if (has_effect(body, at) && is_of_line(search, at->address, &row))
			g_array_append_val(addresses, at->address);
		if (!body__only_follows(body, i + 1))
			return at->flow == FLOW_BRANCH && at->destination <= start;
	}
	return false;
}

/* Splits each loop that does a multiple of what the shortest duplicate of the line does. */
static void add_by_effects(struct iteration_search *search)
{
	const guint end = search->srclocs->len;
	g_autoptr(GArray) effects = array__new(uint64_t);
	guint each = UINT_MAX;

	for (guint i = search->first; i < end; i++) {
		list_effects(search, srcloc_at(search, i)->address, g_array_set_size(effects, 0));
		each = MIN(each, effects->len);
	}
	for (guint i = search->first; i < end && each; i++) {
		if (!list_effects(search, srcloc_at(search, i)->address,
				  g_array_set_size(effects, 0)) ||
		    effects->len % each)
			continue;
		for (guint at = each; at < effects->len; at += each) {
			const uint64_t address = g_array_index(effects, uint64_t, at);

			add_iteration(search, g_array_index(effects, uint64_t, at - 1) + 1, address,
				      address + 1);
		}
	}
}

/* An entry of a location list. @number is its constant, or what it adds to a register. */
struct iteration {
	uint64_t start, end, number;
	bool is_constant;
};

static struct iteration read_iteration(uint64_t start, uint64_t end, const Dwarf_Op *ops,
				       size_t count)
{
	struct iteration iteration = { start, end, .is_constant = count == 2 };

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		const bool has_register = op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;

		iteration.is_constant &= !has_register;
		if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
			iteration.number = op->atom - DW_OP_lit0;
		else if (has_register || op->atom == DW_OP_plus_uconst ||
			 (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts))
			iteration.number = op->number;
	}
	return iteration;
}

/* What an iteration has of the line. */
struct iteration_part {
	uint64_t address; /* its first instruction, or 0 */
	uint64_t columns; /* a bit for each, modulo 64 */
	bool has_effect;
};

static struct iteration_part share_of(const struct iteration_search *search,
				      const struct iteration *iteration)
{
	const struct body *body = body__of(search->resolver, &search->line->srcloc);
	struct iteration_part share = { 0 };
	struct line_row row;

	for (int i = body__find(body, iteration->start);
	     i >= 0 && i < (int)body->instructions->len &&
	     body__at(body, i)->address < iteration->end;
	     i++) {
		if (!is_of_line(search, body__at(body, i)->address, &row))
			continue;
		share.address = share.address ?: body__at(body, i)->address;
		share.columns |= 1ULL << row.column % 64;
		share.has_effect |= has_effect(body, body__at(body, i));
	}
	return share;
}

/* Even steps are a loop's iterations if the same piece of the line runs after each. */
static void add_steps(struct iteration_search *search, const struct iteration *iterations,
		      size_t count)
{
	uint64_t columns = UINT64_MAX;

	/* The last constant is mostly the one that ends the loop. */
	count -= iterations->is_constant && !share_of(search, &iterations[count - 1]).has_effect;
	for (size_t i = 0; i < count && columns; i++) {
		const struct iteration_part share = share_of(search, &iterations[i]);

		/* The first iteration of several is often simplified. */
		if (i || count == 2 || !share.address)
			columns &= share.columns;
	}
	for (size_t i = 1; i < count && columns; i++)
		add_iteration(search, iterations[i].start, share_of(search, &iterations[i]).address,
			      iterations[i].end);
}

/* How many of @iterations follow each other in even steps. */
static size_t count_steps(const struct iteration *iterations, size_t most)
{
	size_t count = 1;

	while (count < most && iterations[count].start == iterations[count - 1].end &&
	       iterations[count].is_constant == iterations->is_constant &&
	       iterations[1].number != iterations->number &&
	       iterations[count].number - iterations[count - 1].number ==
		       iterations[1].number - iterations->number)
		count++;
	return count;
}

/* Constants in a variable of the whole function may as well be the `n++` of a repeated macro. */
static void add_by_counter(struct iteration_search *search, Dwarf_Die *variable,
			   bool trusts_constants)
{
	g_autoptr(GArray) iterations = NULL;
	Dwarf_Attribute list;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &list))
		return;
	iterations = array__new(struct iteration);
	for (struct list_entry entry = { 0 }; list_entry__next(&list, &entry);) {
		const struct iteration iteration =
			read_iteration(entry.start, entry.end, entry.ops, entry.count);

		g_array_append_val(iterations, iteration);
	}
	for (size_t at = 0; at + 2 < iterations->len; at += MAX(count - 1, 1)) {
		count = count_steps(&g_array_index(iterations, struct iteration, at),
				    iterations->len - at);
		if (count > 2 && (trusts_constants ||
				  !g_array_index(iterations, struct iteration, at).is_constant))
			add_steps(search, &g_array_index(iterations, struct iteration, at), count);
	}
}

static void add_by_counters(struct iteration_search *search, Dwarf_Die *scope, int depth)
{
	die_for_each_child (child, scope) {
		const int tag = dwarf_tag(child);

		/* An instance that is inlined into the loop may get the counter as a parameter. */
		if ((tag == DW_TAG_variable &&
		     die__number(child, DW_AT_decl_line) < search->line->srcloc.line) ||
		    (tag == DW_TAG_formal_parameter && search->line->srcloc.is_inlined))
			add_by_counter(search, child,
				       tag == DW_TAG_formal_parameter || depth < DIE_DEPTH_LIMIT);
		else if (tag == DW_TAG_lexical_block && depth)
			add_by_counters(search, child, depth - 1);
	}
}

/*
 * @srclocs, from @first on, are those of @line so far. Appends one for each iteration without any.
 */
static void unrolled__add_iterations(struct resolver *resolver, const struct statement *line,
				     GArray *srclocs, guint first)
{
	Dwarf_Die function = line->srcloc.function;
	struct iteration_search search = { resolver, line, line_rows__of(&function), srclocs,
					   first };

	if (srclocs->len - first > 1)
		add_by_effects(&search);
	add_by_counters(&search, &function, DIE_DEPTH_LIMIT);
}

/* The statements of one line in one instance of a function. */
struct line_group {
	const struct statement *first;
	size_t count;
	const struct body *body;
	struct line_rows rows;
	bool is_optimised;
	/* Optimising gcc marks exactly where each statement starts, and marks nothing else. */
	bool has_exact_starts;
	unsigned int column;
};

static bool is_candidate(const struct line_group *group, const struct statement *statement)
{
	return !group->has_exact_starts || statement->column == group->column;
}

static const struct statement *candidate_at(const struct line_group *group, uint64_t address)
{
	for (size_t i = 0; i < group->count; i++)
		if (group->first[i].srcloc.address == address &&
		    is_candidate(group, &group->first[i]))
			return &group->first[i];
	return NULL;
}

/* Whether another line of the same function starts at @address, in the views from @from to @to. */
static bool starts_other_line(const struct line_group *group, uint64_t address, unsigned int from,
			      unsigned int to)
{
	Dwarf_Die function = group->first->srcloc.function;
	const uint64_t top = die__number(&function, DW_AT_decl_line);
	const size_t first = line_rows__find(&group->rows, address);

	for (size_t i = first + from; i < group->rows.count && i - first < to; i++) {
		const struct line_row row = line_rows__get(&group->rows, i);

		if (row.address != address)
			break;
		if (row.is_statement && row.line != group->first->srcloc.line && row.line >= top &&
		    source_path__same(row.file, group->first->file))
			return true;
	}
	return false;
}

/* The column of the first call in the straight code of the line from @statement on, or 0. */
static unsigned int call_column(const struct line_group *group, const struct statement *statement)
{
	struct line_row row;

	for (int i = body__find(group->body, statement->srcloc.address); i >= 0; i++) {
		const struct instruction *instruction = body__at(group->body, i);

		if (!line_rows__covering(&group->rows, instruction->address, &row) ||
		    row.line != statement->srcloc.line)
			break;
		if (instruction->flow == FLOW_CALL)
			return row.column + 1;
		if (!body__falls_into(group->body, i + 1))
			break;
	}
	return 0;
}

/* Whether @later, which control reaches from @earlier, runs the line anew. */
static bool is_new_run(const struct line_group *group, const struct statement *earlier,
		       const struct statement *later)
{
	if (group->has_exact_starts)
		return starts_other_line(group, earlier->srcloc.address, earlier->srcloc.view,
					 VIEW_LAST);
	/* Other compilers say less, but one call of the source is made only once in a run. */
	return group->is_optimised && call_column(group, later) &&
	       call_column(group, later) == call_column(group, earlier);
}

static bool push_predecessors(const struct body *body, int index, GArray *pending)
{
	const guint before = pending->len;

	body__push_predecessors(body, index, pending);
	return pending->len > before;
}

/* Whether some path leads to @statement without having passed a probe of this run of the line. */
static bool is_needed(const struct line_group *group, const struct statement *statement)
{
	const struct body *body = group->body;
	const int start = body__find(body, statement->srcloc.address);
	g_autofree bool *seen = g_new0(bool, body->instructions->len);
	g_autoptr(GArray) pending = array__new(int);
	Dwarf_Die subprogram = statement->srcloc.subprogram;
	uint64_t entry = 0;

	die__entry(&subprogram, &entry);
	if (start < 0 || statement->srcloc.address == entry ||
	    !push_predecessors(body, start, pending) ||
	    (group->has_exact_starts &&
	     starts_other_line(group, statement->srcloc.address, 0, statement->srcloc.view)))
		return true;
	seen[start] = true;
	while (pending->len) {
		const int index = g_array_index(pending, int, pending->len - 1);
		const struct instruction *instruction = body__at(body, index);
		const struct statement *earlier = candidate_at(group, instruction->address);

		g_array_set_size(pending, pending->len - 1);
		if (seen[index])
			continue;
		seen[index] = true;
		if (earlier ? is_new_run(group, earlier, statement)
			    : instruction->address == entry ||
				      (group->has_exact_starts &&
				       starts_other_line(group, instruction->address, 0,
							 VIEW_LAST)) ||
				      (!push_predecessors(body, index, pending) &&
				       !instruction->is_padding))
			return true;
	}
	return false;
}

static void choose_in_group(struct resolver *resolver, const struct statement *first, size_t count,
			    GArray *srclocs)
{
	Dwarf_Die subprogram = first->srcloc.subprogram;
	struct line_group group = { first, count, .column = UINT_MAX };
	const guint before = srclocs->len;

	if (count > 1) {
		group.body = body__of(resolver, &first->srcloc);
		group.rows = line_rows__of(&subprogram);
		group.is_optimised = !function__is_unoptimised(&subprogram);
		group.has_exact_starts = group.is_optimised && die__is_from_gcc(&subprogram);
	}
	for (size_t i = 0; i < count; i++)
		group.column = MIN(group.column, first[i].column);
	for (size_t i = 0; i < count && count > 1; i++)
		if (candidate_at(&group, first[i].srcloc.address) == &first[i] &&
		    is_needed(&group, &first[i]))
			g_array_append_val(srclocs, first[i].srcloc);
	if (srclocs->len == before)
		g_array_append_val(srclocs, first->srcloc);
	if (die__is_from_clang(&subprogram) && !function__is_unoptimised(&subprogram))
		unrolled__add_iterations(resolver, first, srclocs, before);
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
	/* The sort is stable, so each group stays in the order of its addresses. */
	g_array_sort(statements, compare_groups);
	for (guint first = 0, end = 0; first < statements->len; first = end) {
		const struct statement *group = &g_array_index(statements, struct statement, first);

		while (end < statements->len &&
		       !compare_groups(group, &g_array_index(statements, struct statement, end)))
			end++;
		choose_in_group(resolver, group, end - first, srclocs);
	}
	srclocs__sort(srclocs);
}
