/*
 * Lists the is_stmt rows of a line table, each with the function that owns it, and chooses among
 * them.
 *
 * A line often has several statement addresses in one function. Some are copies, made by unrolling
 * a loop or duplicating a path, and each needs a probe. Others are later steps of the same run
 * through the line, and would count it twice. The flow of control tells them apart.
 */
#include "util/resolve/point/statements.h"

#include <string.h>

#include "util/resolve/code/body.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/rows.h"
#include "util/resolve/dwarf/views.h"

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

	if (!filter->copies) {
		add_statements(&scan, 0, scan.rows.count, die, statements);
		return;
	}
	array_for_each (Dwarf_Die, host, filter->hosts)
		die_for_each_range (start, end, host)
			add_statements(&scan, rows__find(&scan.rows, start),
				       rows__find(&scan.rows, end), host, statements);
}

/*
 * LLVM marks no statement in the later rounds of a loop that it has unrolled. The loop's counter
 * shows them, and so does the plain copy of the loop that takes the rounds left over.
 */

struct round_search {
	struct resolver *resolver;
	const struct statement *line;
	struct rows rows;
	GArray *places;
	guint first;
};

static const struct place *place_at(const struct round_search *search, guint index)
{
	return &g_array_index(search->places, struct place, index);
}

/* Adds a place at @address, unless the round from @start to @end has one. */
static void add_round(struct round_search *search, uint64_t start, uint64_t address, uint64_t end)
{
	struct place place = search->line->place;

	for (guint i = search->first; i < search->places->len; i++)
		if (place_at(search, i)->address >= start && place_at(search, i)->address < end)
			return;
	place.address = address;
	place.view = VIEW_LAST;
	place.is_entry = false;
	g_array_append_val(search->places, place);
}

static bool is_of_line(const struct round_search *search, uint64_t address, struct row *row)
{
	Dwarf_Die function = search->line->place.function;

	return rows__covering(&search->rows, address, row) &&
	       row->line == search->line->place.line &&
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
static bool list_effects(const struct round_search *search, uint64_t start, GArray *addresses)
{
	const struct body *body = body__of(search->resolver, &search->line->place);
	struct row row;

	for (int i = body__find(body, start); i >= 0; i++) {
		const struct instruction *at = body__at(body, i);

		if (has_effect(body, at) && is_of_line(search, at->address, &row))
			g_array_append_val(addresses, at->address);
		if (!body__only_follows(body, i + 1))
			return at->flow == FLOW_BRANCH && at->destination <= start;
	}
	return false;
}

/* Splits each loop that does a multiple of what the shortest copy of the line does. */
static void add_by_effects(struct round_search *search)
{
	const guint end = search->places->len;
	g_autoptr(GArray) effects = array__new(uint64_t);
	guint each = UINT_MAX;

	for (guint i = search->first; i < end; i++) {
		list_effects(search, place_at(search, i)->address, g_array_set_size(effects, 0));
		each = MIN(each, effects->len);
	}
	for (guint i = search->first; i < end && each; i++) {
		if (!list_effects(search, place_at(search, i)->address,
				  g_array_set_size(effects, 0)) ||
		    effects->len % each)
			continue;
		for (guint at = each; at < effects->len; at += each) {
			const uint64_t address = g_array_index(effects, uint64_t, at);

			add_round(search, g_array_index(effects, uint64_t, at - 1) + 1, address,
				  address + 1);
		}
	}
}

/* An entry of a location list. @number is its constant, or what it adds to a register. */
struct round {
	uint64_t start, end, number;
	bool is_constant;
};

static struct round read_round(uint64_t start, uint64_t end, const Dwarf_Op *ops, size_t count)
{
	struct round round = { start, end, .is_constant = count == 2 };

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		const bool has_register = op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;

		round.is_constant &= !has_register;
		if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
			round.number = op->atom - DW_OP_lit0;
		else if (has_register || op->atom == DW_OP_plus_uconst ||
			 (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts))
			round.number = op->number;
	}
	return round;
}

/* What a round has of the line. */
struct round_part {
	uint64_t address; /* its first instruction, or 0 */
	uint64_t columns; /* a bit for each, modulo 64 */
	bool has_effect;
};

static struct round_part share_of(const struct round_search *search, const struct round *round)
{
	const struct body *body = body__of(search->resolver, &search->line->place);
	struct round_part share = { 0 };
	struct row row;

	for (int i = body__find(body, round->start);
	     i >= 0 && i < (int)body->instructions->len && body__at(body, i)->address < round->end;
	     i++) {
		if (!is_of_line(search, body__at(body, i)->address, &row))
			continue;
		share.address = share.address ?: body__at(body, i)->address;
		share.columns |= 1ULL << row.column % 64;
		share.has_effect |= has_effect(body, body__at(body, i));
	}
	return share;
}

/* Even steps are a loop's rounds if the same piece of the line runs after each. */
static void add_steps(struct round_search *search, const struct round *rounds, size_t count)
{
	uint64_t columns = UINT64_MAX;

	/* The last constant is mostly the one that ends the loop. */
	count -= rounds->is_constant && !share_of(search, &rounds[count - 1]).has_effect;
	for (size_t i = 0; i < count && columns; i++) {
		const struct round_part share = share_of(search, &rounds[i]);

		/* The first round of several is often simplified. */
		if (i || count == 2 || !share.address)
			columns &= share.columns;
	}
	for (size_t i = 1; i < count && columns; i++)
		add_round(search, rounds[i].start, share_of(search, &rounds[i]).address,
			  rounds[i].end);
}

/* How many of @rounds follow each other in even steps. */
static size_t count_steps(const struct round *rounds, size_t most)
{
	size_t count = 1;

	while (count < most && rounds[count].start == rounds[count - 1].end &&
	       rounds[count].is_constant == rounds->is_constant &&
	       rounds[1].number != rounds->number &&
	       rounds[count].number - rounds[count - 1].number == rounds[1].number - rounds->number)
		count++;
	return count;
}

/* Constants in a variable of the whole function may as well be the `n++` of a repeated macro. */
static void add_by_counter(struct round_search *search, Dwarf_Die *variable, bool trusts_constants)
{
	g_autoptr(GArray) rounds = NULL;
	Dwarf_Attribute list;
	size_t count;

	if (!dwarf_attr(variable, DW_AT_location, &list))
		return;
	rounds = array__new(struct round);
	for (struct list_entry entry = { 0 }; list_entry__next(&list, &entry);) {
		const struct round round =
			read_round(entry.start, entry.end, entry.ops, entry.count);

		g_array_append_val(rounds, round);
	}
	for (size_t at = 0; at + 2 < rounds->len; at += MAX(count - 1, 1)) {
		count = count_steps(&g_array_index(rounds, struct round, at), rounds->len - at);
		if (count > 2 &&
		    (trusts_constants || !g_array_index(rounds, struct round, at).is_constant))
			add_steps(search, &g_array_index(rounds, struct round, at), count);
	}
}

static void add_by_counters(struct round_search *search, Dwarf_Die *scope, int depth)
{
	die_for_each_child (child, scope) {
		const int tag = dwarf_tag(child);

		/* A copy that is inlined into the loop may get the counter as a parameter. */
		if ((tag == DW_TAG_variable &&
		     die__number(child, DW_AT_decl_line) < search->line->place.line) ||
		    (tag == DW_TAG_formal_parameter && search->line->place.is_inlined))
			add_by_counter(search, child,
				       tag == DW_TAG_formal_parameter || depth < DIE_DEPTH_LIMIT);
		else if (tag == DW_TAG_lexical_block && depth)
			add_by_counters(search, child, depth - 1);
	}
}

/* @places, from @first on, are those of @line so far. Appends one for each round without any. */
static void unrolled__add_rounds(struct resolver *resolver, const struct statement *line,
				 GArray *places, guint first)
{
	Dwarf_Die function = line->place.function;
	struct round_search search = { resolver, line, rows__of(&function), places, first };

	if (places->len - first > 1)
		add_by_effects(&search);
	add_by_counters(&search, &function, DIE_DEPTH_LIMIT);
}

/* The statements of one line in one copy of a function. */
struct group {
	const struct statement *first;
	size_t count;
	const struct body *body;
	struct rows rows;
	bool is_optimised;
	/* Optimising gcc marks exactly where each statement starts, and marks nothing else. */
	bool has_exact_starts;
	unsigned int column;
};

static bool is_candidate(const struct group *group, const struct statement *statement)
{
	return !group->has_exact_starts || statement->column == group->column;
}

static const struct statement *candidate_at(const struct group *group, uint64_t address)
{
	for (size_t i = 0; i < group->count; i++)
		if (group->first[i].place.address == address &&
		    is_candidate(group, &group->first[i]))
			return &group->first[i];
	return NULL;
}

/* Whether another line of the same function starts at @address, in the views from @from to @to. */
static bool starts_other_line(const struct group *group, uint64_t address, unsigned int from,
			      unsigned int to)
{
	Dwarf_Die function = group->first->place.function;
	const uint64_t top = die__number(&function, DW_AT_decl_line);
	const size_t first = rows__find(&group->rows, address);

	for (size_t i = first + from; i < group->rows.count && i - first < to; i++) {
		const struct row row = rows__get(&group->rows, i);

		if (row.address != address)
			break;
		if (row.is_statement && row.line != group->first->place.line && row.line >= top &&
		    source_path__same(row.file, group->first->file))
			return true;
	}
	return false;
}

/* The column of the first call in the straight code of the line from @statement on, or 0. */
static unsigned int call_column(const struct group *group, const struct statement *statement)
{
	struct row row;

	for (int i = body__find(group->body, statement->place.address); i >= 0; i++) {
		const struct instruction *instruction = body__at(group->body, i);

		if (!rows__covering(&group->rows, instruction->address, &row) ||
		    row.line != statement->place.line)
			break;
		if (instruction->flow == FLOW_CALL)
			return row.column + 1;
		if (!body__falls_into(group->body, i + 1))
			break;
	}
	return 0;
}

/* Whether @later, which control reaches from @earlier, runs the line anew. */
static bool is_new_run(const struct group *group, const struct statement *earlier,
		       const struct statement *later)
{
	if (group->has_exact_starts)
		return starts_other_line(group, earlier->place.address, earlier->place.view,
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
static bool is_needed(const struct group *group, const struct statement *statement)
{
	const struct body *body = group->body;
	const int start = body__find(body, statement->place.address);
	g_autofree bool *seen = g_new0(bool, body->instructions->len);
	g_autoptr(GArray) pending = array__new(int);
	Dwarf_Die host = statement->place.host;
	uint64_t entry = 0;

	die__entry(&host, &entry);
	if (start < 0 || statement->place.address == entry ||
	    !push_predecessors(body, start, pending) ||
	    (group->has_exact_starts &&
	     starts_other_line(group, statement->place.address, 0, statement->place.view)))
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
			    GArray *places)
{
	Dwarf_Die host = first->place.host;
	struct group group = { first, count, .column = UINT_MAX };
	const guint before = places->len;

	if (count > 1) {
		group.body = body__of(resolver, &first->place);
		group.rows = rows__of(&host);
		group.is_optimised = !function__is_unoptimised(&host);
		group.has_exact_starts = group.is_optimised && die__is_from_gcc(&host);
	}
	for (size_t i = 0; i < count; i++)
		group.column = MIN(group.column, first[i].column);
	for (size_t i = 0; i < count && count > 1; i++)
		if (candidate_at(&group, first[i].place.address) == &first[i] &&
		    is_needed(&group, &first[i]))
			g_array_append_val(places, first[i].place);
	if (places->len == before)
		g_array_append_val(places, first->place);
	if (die__is_from_clang(&host) && !function__is_unoptimised(&host))
		unrolled__add_rounds(resolver, first, places, before);
}

static int compare_groups(const void *left, const void *right)
{
	const struct statement *a = left, *b = right;

	if (!die__same(&a->place.function, &b->place.function))
		return COMPARE(a->place.function.addr, b->place.function.addr);
	return COMPARE(a->place.line, b->place.line);
}

void statements__choose_places(struct resolver *resolver, GArray *statements, GArray *places)
{
	/* The sort is stable, so each group stays in the order of its addresses. */
	g_array_sort(statements, compare_groups);
	for (guint first = 0, end = 0; first < statements->len; first = end) {
		const struct statement *group = &g_array_index(statements, struct statement, first);

		while (end < statements->len &&
		       !compare_groups(group, &g_array_index(statements, struct statement, end)))
			end++;
		choose_in_group(resolver, group, end - first, places);
	}
	places__sort(places);
}
