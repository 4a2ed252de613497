/*
 * A line often has several statement addresses in one function. Some are copies, made by unrolling
 * a loop or duplicating a path, and each needs a probe. Others are later steps of the same run
 * through the line, and would count it twice. The flow of control tells them apart.
 */
#include "util/resolve/code/body.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/rows.h"
#include "util/resolve/point/unrolled.h"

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
