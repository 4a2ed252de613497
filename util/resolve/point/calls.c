/*
 * The debug data gives an inlined instance one entry, even if the optimiser has then repeated it:
 * in the iterations of a loop, before a loop, or on several paths. gcc gives each an entry row in
 * the line table: an is_stmt row at the function's DW_AT_decl_line and DW_AT_decl_column.
 */
#include "util/resolve/point/calls.h"

#include "util/resolve/code/cfg.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/rows.h"
#include "util/resolve/point/erasure.h"
#include "util/resolve/point/region.h"

struct inline_instance {
	struct srcloc srcloc;
	Dwarf_Die origin;
	GArray *answer; /* that it is part of */
	GArray *markers; /* of struct srcloc */
	bool is_checked; /* its definition is within the budget */
};

/* The inlined instances of one abstract origin, in one unit and one query's answer. */
struct origin_group {
	struct inline_instance *first, *end; /* by address */
	guint request; /* for its unit's rows */
	uint32_t line, column;
	bool has_plain_rows; /* each statement at that position is an entry */
};

static int inline_instance__compare(const void *left, const void *right)
{
	const struct inline_instance *a = left, *b = right;

	if (a->srcloc.function.cu != b->srcloc.function.cu)
		return COMPARE(a->srcloc.function.cu, b->srcloc.function.cu);
	return COMPARE(a->origin.addr, b->origin.addr) ?: COMPARE(a->answer, b->answer);
}

static bool is_within_budget(const struct resolver *resolver, GArray *srclocs, bool of_inlined)
{
	auto_budget budget = budget__new(resolver);

	array_for_each (struct srcloc, srcloc, srclocs)
		if (srcloc->has_dwarf && srcloc->is_inlined == of_inlined)
			budget__charge(&budget, &srcloc->subprogram);
	return budget.bytes_left >= 0;
}

/* Moves the inlined instances from @answer to @instances. */
static void take_instances(struct resolver *resolver, struct arena *arena, GArray *answer,
			   GArray *instances)
{
	const bool is_checked = is_within_budget(resolver, answer, true);
	guint kept = 0;

	array_for_each (struct srcloc, srcloc, answer)
		if (srcloc->is_inlined)
			array__push(instances, inline_instance, *srcloc,
				    die__origin(&srcloc->function), answer,
				    arena__array(arena, struct srcloc), is_checked);
		else
			g_array_index(answer, struct srcloc, kept++) = *srcloc;
	g_array_set_size(answer, kept);
}

static void start_origin_group(struct inline_instance *instance, GArray *groups, GArray *requests)
{
	struct origin_group group = { instance, instance,
				      .line = die__number(&instance->origin, DW_AT_decl_line),
				      .column = die__number(&instance->origin, DW_AT_decl_column) };

	if (!groups->len || instance[-1].srcloc.function.cu != instance->srcloc.function.cu)
		array__push(requests, row_request, instance->srcloc.function,
			    array__new(struct statement_row));
	group.request = requests->len - 1;
	g_array_index(requests, struct row_request, group.request)
		.lines[group.line % ROW_REQUEST_LINES] = true;
	g_array_append_val(groups, group);
}

static bool origin_group__is_named_at(const struct origin_group *group,
				      const struct statement_row *row)
{
	return row->line == group->line && row->column == group->column;
}

/* The first instance whose entry is at @address, or NULL. */
static struct inline_instance *origin_group__first_at(const struct origin_group *group,
						      uint64_t address)
{
	struct inline_instance *found =
		group->first +
		BISECT(at, group->end - group->first, group->first[at].srcloc.address < address);

	return found < group->end && found->srcloc.address == address ? found : NULL;
}

/*
 * Finds the file's number, from the row of a known entry. False if entry rows cannot be told from
 * others, as in a function that a macro wrote, where all are at the macro's position.
 */
static bool origin_group__find_file(const struct origin_group *group, const GArray *rows,
				    uint32_t *ret)
{
	bool is_found = false;

	array_for_each (const struct statement_row, row, rows) {
		if (!origin_group__is_named_at(group, row))
			continue;
		if (row->repeats_position)
			return false;
		if (!is_found && origin_group__first_at(group, row->address)) {
			is_found = true;
			*ret = row->file;
		}
	}
	return is_found && group->column;
}

/* A function or an inlined instance, and where it is declared. */
struct declared {
	Dwarf_Die die;
	uint32_t line, column;
	GArray *ranges; /* NULL until these four are needed */
	bool has_entry;
	uint64_t entry;
	unsigned int view;
};

struct marker_search {
	struct arena *arena;
	GHashTable *declared; /* by subprogram, an array of all within it */
};

static const GArray *list_declared(struct marker_search *search, Dwarf_Die *subprogram)
{
	GArray *all = g_hash_table_lookup(search->declared, subprogram->addr);
	g_autoptr(GArray) functions = NULL;

	if (all)
		return all;
	all = arena__array(search->arena, struct declared);
	functions = array__new(Dwarf_Die);
	die__list_instances(subprogram, functions);
	array_for_each (Dwarf_Die, function, functions)
		array__push(all, declared, *function, die__number(function, DW_AT_decl_line),
			    die__number(function, DW_AT_decl_column));
	g_hash_table_insert(search->declared, subprogram->addr, all);
	return all;
}

/* From its ranges, which are kept since many rows ask and libdw would parse them for each. */
static uint64_t declared__distance(struct declared *function, struct arena *arena, uint64_t address)
{
	uint64_t nearest = UINT64_MAX;

	if (!function->ranges) {
		function->ranges = arena__array(arena, struct address_range);
		die_for_each_range (start, end, &function->die)
			array__push(function->ranges, address_range, start, end);
		function->has_entry = die__entry(&function->die, &function->entry);
		function->view = instance__entry_view(&function->die);
	}
	array_for_each (const struct address_range, range, function->ranges)
		nearest = MIN(nearest, address_range__distance(*range, address));
	return nearest;
}

/* The innermost function nearest to @row that is declared at it: an instance, or a part. */
static const struct declared *find_owner(struct marker_search *search, Dwarf_Die *subprogram,
					 const struct statement_row *row)
{
	const GArray *functions = list_declared(search, subprogram);
	const struct declared *owner = NULL;
	uint64_t nearest = UINT64_MAX;

	array_for_each (struct declared, function, functions) {
		uint64_t distance;

		if (function->line != row->line || function->column != row->column)
			continue;
		distance = declared__distance(function, search->arena, row->address);
		if (function->has_entry && function->entry == row->address) {
			if (function->view == VIEW_LAST || function->view == row->view)
				return function;
			distance = MIN(distance, 1);
		}
		if (distance <= nearest) {
			nearest = distance;
			owner = function;
		}
	}
	return owner;
}

static void add_marker(struct inline_instance *instance, const struct statement_row *row)
{
	struct srcloc srcloc = instance->srcloc;

	if (srcloc.address != row->address)
		srcloc.is_outside_ranges = dwarf_haspc(&srcloc.function, row->address) <= 0;
	srcloc.address = row->address;
	srcloc.view = row->view;
	g_array_append_val(instance->markers, srcloc);
}

static void assign_row(struct marker_search *search, const struct origin_group *group,
		       const GArray *subprograms, const struct statement_row *row)
{
	const struct declared *owner = NULL;
	struct inline_instance *instance;

	for (instance = origin_group__first_at(group, row->address);
	     instance && instance < group->end && instance->srcloc.address == row->address;
	     instance++) {
		if (instance->srcloc.view == row->view) {
			add_marker(instance, row);
			return;
		}
	}
	array_for_each (struct declared, subprogram, subprograms)
		if (!owner && !declared__distance(subprogram, search->arena, row->address))
			owner = find_owner(search, &subprogram->die, row);
	for (instance = group->first; owner && instance < group->end; instance++)
		if (die__same(&instance->srcloc.function, &owner->die))
			add_marker(instance, row);
}

static void origin_group__find_markers(struct origin_group *group, struct marker_search *search,
				       const GArray *rows)
{
	g_autoptr(GArray) subprograms = array__new(struct declared);
	uint32_t file = 0;

	group->has_plain_rows = origin_group__find_file(group, rows, &file);
	for (const struct inline_instance *instance = group->first;
	     group->has_plain_rows && instance < group->end; instance++)
		if (instance == group->first ||
		    !die__same(&instance[-1].srcloc.subprogram, &instance->srcloc.subprogram))
			array__push(subprograms, declared, instance->srcloc.subprogram);
	array_for_each (const struct statement_row, row, rows)
		if (origin_group__is_named_at(group, row) &&
		    (row->file == file || !group->has_plain_rows))
			assign_row(search, group, subprograms, row);
}

static void find_markers(struct resolver *resolver, struct arena *arena, GArray *instances)
{
	g_autoptr(GArray) groups = array__new(struct origin_group);
	g_autoptr(GArray) requests = row_requests__new();
	struct marker_search search = { arena, arena__table(arena) };

	array_for_each (struct inline_instance, instance, instances) {
		if (!die__is_from_gcc(&instance->srcloc.function))
			continue;
		if (!groups->len || inline_instance__compare(instance - 1, instance))
			start_origin_group(instance, groups, requests);
		g_array_index(groups, struct origin_group, groups->len - 1).end++;
	}
	target__read_statements(resolver->target, (struct row_request *)(void *)requests->data,
				requests->len);
	array_for_each (struct origin_group, group, groups)
		origin_group__find_markers(
			group, &search,
			g_array_index(requests, struct row_request, group->request).rows);
}

static void take_on_trust(const struct inline_instance *instance)
{
	if (!instance->markers->len)
		g_array_append_val(instance->markers, instance->srcloc);
	array_for_each (struct srcloc, marker, instance->markers)
		marker->doubt = DOUBT_UNCHECKED;
	g_array_append_vals(instance->answer, instance->markers->data, instance->markers->len);
}

static void choose_in_instance(struct resolver *resolver, const GArray *instances,
			       const struct inline_instance *instance)
{
	const struct inline_instance *all = (const void *)instances->data;
	g_autoptr(GArray) siblings = array__new(Dwarf_Die);
	const guint before = instance->answer->len;

	for (size_t i =
		     BISECT(at, instances->len, inline_instance__compare(&all[at], instance) < 0);
	     instance->markers->len && i < instances->len &&
	     !inline_instance__compare(&all[i], instance);
	     i++)
		if (die__same(&all[i].srcloc.subprogram, &instance->srcloc.subprogram))
			g_array_append_val(siblings, all[i].srcloc.function);
	region__choose_srclocs(
		resolver, &(struct region_request){ instance->srcloc, instance->markers, siblings },
		instance->answer);
	erasure__check_function(resolver, &g_array_index(instance->answer, struct srcloc, before));
}

/* Whether a loop comes before any call that each path makes. */
static bool has_opening_loop(const struct cfg *cfg)
{
	for (int at = 0; at < cfg->reached; at++) {
		const struct block *block = &cfg->blocks[cfg->ordered[at]];

		if (block->loop >= 0)
			return true;
		for (int i = block->first; i <= block->last; i++)
			if (body__at(cfg->body, i)->flow == FLOW_CALL && block->successors.count &&
			    cfg__post_dominates(cfg, cfg->ordered[at], cfg->entry))
				return false;
	}
	return false;
}

static bool calls_itself(const struct cfg *cfg)
{
	array_for_each (const struct instruction, call, cfg->body->instructions)
		if (call->flow == FLOW_CALL && call->destination == cfg->body->entry)
			return true;
	return false;
}

/*
 * Whether gcc's marker for the first statement comes again in a loop. That of a `while` or `for`
 * does not, since its test has one of its own.
 */
static bool repeats_first_statement(const struct cfg *cfg, Dwarf_Die *function)
{
	const struct line_rows rows = line_rows__of(function);
	size_t index = line_rows__find(&rows, cfg->body->entry);
	struct line_row first = { 0 };

	/* The end of the function before may come first, and then that of the opening brace. */
	for (int statements = 0; index < rows.count && statements < 2; index++) {
		first = line_rows__get(&rows, index);
		statements += first.is_statement;
	}
	for (; index < rows.count; index++) {
		const struct line_row row = line_rows__get(&rows, index);
		const int block = cfg__block_at(cfg, row.address);

		if (block < 0)
			break;
		if (row.is_statement && row.line == first.line && row.column == first.column &&
		    row.file == first.file && cfg->blocks[block].loop >= 0 &&
		    row.address != first.address)
			return true;
	}
	return false;
}

/* A call that is made passes the entry. But the optimiser need not make all that the source has. */
static void check_entry(struct resolver *resolver, struct srcloc *entry)
{
	const struct cfg *cfg;

	if (!entry->has_dwarf || srcloc__is_go(resolver, entry) ||
	    function__is_unoptimised(&entry->function))
		return;
	cfg = cfg__of(resolver, body__of(resolver, entry));
	if (!cfg->reached)
		return;
	if (has_opening_loop(cfg) &&
	    (calls_itself(cfg) || (die__is_from_gcc(&entry->function) &&
				   repeats_first_statement(cfg, &entry->function))))
		srcloc__add_doubt(entry, DOUBT_RECURSION);
	erasure__check_function(resolver, entry);
}

void calls__choose_srclocs(struct resolver *resolver, const GArray *queries)
{
	autofree(arena) arena = arena__new();
	GArray *instances = arena__array(arena, struct inline_instance);

	array_for_each (const struct function_query, query, queries) {
		if (!query->wants_calls)
			continue;
		take_instances(resolver, arena, query->srclocs, instances);
		if (!resolver->options->only_prints &&
		    is_within_budget(resolver, query->srclocs, false))
			array_for_each (struct srcloc, entry, query->srclocs)
				check_entry(resolver, entry);
	}
	if (!instances->len)
		return;
	g_array_sort(instances, inline_instance__compare);
	find_markers(resolver, arena, instances);
	array_for_each (const struct inline_instance, instance, instances)
		if (instance->is_checked)
			choose_in_instance(resolver, instances, instance);
		else
			take_on_trust(instance);
	array_for_each (const struct function_query, query, queries)
		if (query->wants_calls)
			srclocs__separate(resolver, query->srclocs);
}
