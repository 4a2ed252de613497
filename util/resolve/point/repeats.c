/*
 * The debug data gives an inlined instance one entry, even if the optimiser has then repeated it:
 * in the iterations of a loop, before a loop, or on several paths. gcc gives each an entry row in
 * the line table: an is_stmt row at the function's DW_AT_decl_line and DW_AT_decl_column.
 */
#include "util/resolve/point/repeats.h"

#include "util/resolve/code/body.h"
#include "util/resolve/dwarf/die.h"

struct inline_instance {
	struct srcloc srcloc;
	Dwarf_Die origin;
	GArray *answer; /* that it is part of */
};

/* The inlined instances of one abstract origin, in one unit and one query's answer. */
struct origin_group {
	struct inline_instance *first, *end;
	guint request; /* for its unit's rows */
	uint32_t line, column;
};

static int inline_instance__compare(const void *left, const void *right)
{
	const struct inline_instance *a = left, *b = right;

	if (a->srcloc.function.cu != b->srcloc.function.cu)
		return COMPARE(a->srcloc.function.cu, b->srcloc.function.cu);
	return COMPARE(a->origin.addr, b->origin.addr) ?: COMPARE(a->answer, b->answer);
}

static GArray *list_instances(const GArray *queries)
{
	GArray *instances = array__new(struct inline_instance);

	array_for_each (const struct function_query, query, queries)
		array_for_each (struct srcloc, srcloc, query->srclocs)
			if (query->wants_repeats && srcloc->is_inlined &&
			    dwarf_hasattr(&srcloc->function, DW_AT_entry_pc))
				array__push(instances, inline_instance, *srcloc,
					    die__origin(&srcloc->function), query->srclocs);
	g_array_sort(instances, inline_instance__compare);
	return instances;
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

/*
 * Finds the file's number, from the row of a known entry. False if entry rows cannot be told from
 * others, as in a function that a macro wrote, where all are at the macro's position.
 */
static bool origin_group__find_file(const struct origin_group *group, const GArray *rows,
				    GHashTable *entries, uint32_t *ret)
{
	bool is_found = false;

	array_for_each (const struct statement_row, row, rows) {
		if (!origin_group__is_named_at(group, row))
			continue;
		if (row->repeats_position)
			return false;
		if (!is_found && g_hash_table_contains(entries, GSIZE_TO_POINTER(row->address))) {
			is_found = true;
			*ret = row->file;
		}
	}
	return is_found && group->column;
}

/* A range of a function with the group's origin: an instance, or a split-off part. */
struct owned_range {
	Dwarf_Addr start, end;
	uint64_t entry;
	const void *function;
};

/* A function or an inlined instance, and where it is declared. */
struct declared {
	Dwarf_Die die;
	uint32_t line, column;
};

/* Which instance each address belongs to, among the subprograms that hold a group. */
struct owned_ranges {
	GHashTable *declared; /* by subprogram, an array of all within it; shared by the groups */
	GArray *subprograms; /* a struct owned_range for each range of each; made on first use */
	const void *subprogram; /* of the latest entry row */
	GArray *all; /* within it */
};

static void add_ranges(Dwarf_Die *function, GArray *ranges)
{
	struct owned_range owned = { .function = function->addr };
	Dwarf_Addr base;

	if (!die__entry(function, &owned.entry))
		return;
	owned.start = owned.end = owned.entry;
	g_array_append_val(ranges, owned);
	for (ptrdiff_t at = 0;
	     (at = dwarf_ranges(function, at, &base, &owned.start, &owned.end)) > 0;)
		g_array_append_val(ranges, owned);
}

static const GArray *owned_ranges__list_declared(struct owned_ranges *ranges, Dwarf_Die *subprogram)
{
	GArray *all = g_hash_table_lookup(ranges->declared, subprogram->addr);
	g_autoptr(GArray) functions = NULL;

	if (all)
		return all;
	all = array__new(struct declared);
	functions = array__new(Dwarf_Die);
	die__list_instances(subprogram, functions);
	array_for_each (Dwarf_Die, function, functions)
		array__push(all, declared, *function, die__number(function, DW_AT_decl_line),
			    die__number(function, DW_AT_decl_column));
	g_hash_table_insert(ranges->declared, subprogram->addr, all);
	return all;
}

static void origin_group__list_subprograms(const struct origin_group *group, GArray *subprograms)
{
	for (struct inline_instance *instance = group->first; instance < group->end; instance++)
		if (instance == group->first ||
		    !die__same(&instance[-1].srcloc.subprogram, &instance->srcloc.subprogram))
			add_ranges(&instance->srcloc.subprogram, subprograms);
}

/*
 * Returns an instance in the first of the origin group's subprograms that covers @address, or NULL.
 */
static struct inline_instance *owned_ranges__find_subprogram(struct owned_ranges *ranges,
							     const struct origin_group *group,
							     uint64_t address)
{
	struct inline_instance *instance = group->first;

	if (!ranges->subprograms->len)
		origin_group__list_subprograms(group, ranges->subprograms);
	array_for_each (const struct owned_range, range, ranges->subprograms) {
		if (address < range->start || address >= range->end)
			continue;
		while (instance->srcloc.subprogram.addr != range->function)
			instance++;
		return instance;
	}
	return NULL;
}

/* False if none of the origin group's subprograms covers @address. */
static bool owned_ranges__move_to(struct owned_ranges *ranges, const struct origin_group *group,
				  uint64_t address)
{
	struct inline_instance *instance = owned_ranges__find_subprogram(ranges, group, address);
	const GArray *declared;

	if (!instance || instance->srcloc.subprogram.addr == ranges->subprogram)
		return instance;
	ranges->subprogram = instance->srcloc.subprogram.addr;
	declared = owned_ranges__list_declared(ranges, &instance->srcloc.subprogram);
	g_array_set_size(ranges->all, 0);
	array_for_each (struct declared, function, declared)
		if (function->line == group->line && function->column == group->column)
			add_ranges(&function->die, ranges->all);
	return true;
}

/* Returns the entry of the innermost function nearest to @address, or NULL if one begins there. */
static const void *owned_ranges__find_owner(const struct owned_ranges *ranges, uint64_t address)
{
	uint64_t nearest = UINT64_MAX;
	const void *owner = NULL;

	array_for_each (const struct owned_range, owned, ranges->all) {
		const uint64_t distance = address < owned->start  ? owned->start - address
					  : address >= owned->end ? address - owned->end + 1
								  : 0;

		if (owned->entry == address)
			return NULL;
		if (distance <= nearest) {
			nearest = distance;
			owner = owned->function;
		}
	}
	return owner;
}

static const struct inline_instance *origin_group__find_instance(const struct origin_group *group,
								 struct owned_ranges *ranges,
								 uint64_t address)
{
	const void *owner = owned_ranges__move_to(ranges, group, address)
				    ? owned_ranges__find_owner(ranges, address)
				    : NULL;

	for (const struct inline_instance *instance = group->first; owner && instance < group->end;
	     instance++)
		if (instance->srcloc.function.addr == owner)
			return instance;
	return NULL;
}

static bool is_idle_in_instance(const struct srcloc *srcloc, const struct instruction *instruction)
{
	Dwarf_Die instance = srcloc->function;

	return !instruction->writes_memory && instruction->flow != FLOW_CALL &&
	       (srcloc->is_outside_ranges || instruction->flow == FLOW_JUMP ||
		dwarf_haspc(&instance, instruction->address) > 0);
}

/*
 * Whether code of the instance without an effect leads from @srcloc to one of @entries, or back.
 * Then the optimiser has merged their tails, and one call passes both.
 */
static bool is_beside_entry(const struct body *body, const struct srcloc *srcloc,
			    GHashTable *entries, bool forwards)
{
	const int start = body__find(body, srcloc->address);
	g_autofree bool *seen = g_new0(bool, body->instructions->len);
	g_autoptr(GArray) pending = array__new(int);

	g_array_append_val(pending, start);
	for (guint at = 0; at < pending->len; at++) {
		const int index = g_array_index(pending, int, at);
		const struct instruction *instruction = body__at(body, index);
		const bool is_idle = is_idle_in_instance(srcloc, instruction);

		if (seen[index] || (!forwards && at && !is_idle))
			continue;
		seen[index] = true;
		if (g_hash_table_contains(entries, GSIZE_TO_POINTER(instruction->address)))
			return true;
		if (!forwards)
			body__push_predecessors(body, index, pending);
		else if (is_idle)
			body__push_successors(body, index, pending);
	}
	return false;
}

/*
 * An entry row outside the instance's code may stand before a label, where other paths would pass
 * it too.
 */
static bool is_passed_once(struct resolver *resolver, const struct srcloc *srcloc,
			   GHashTable *entries)
{
	const struct body *body = body__of(resolver, srcloc);
	const int index = body__find(body, srcloc->address);

	if (index < 0 || (srcloc->is_outside_ranges && body->first_jumper[index] >= 0 &&
			  body__falls_into(body, index) && !body__is_dead_padding(body, index - 1)))
		return false;
	return !is_beside_entry(body, srcloc, entries, true) &&
	       !is_beside_entry(body, srcloc, entries, false);
}

static void origin_group__add_repeats(struct resolver *resolver, const struct origin_group *group,
				      const GArray *rows, GHashTable *declared)
{
	g_autoptr(GHashTable) entries = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) all_ranges = array__new(struct owned_range);
	g_autoptr(GArray) subprograms = array__new(struct owned_range);
	struct owned_ranges ranges = { declared, subprograms, .all = all_ranges };
	uint32_t file = 0;

	for (const struct inline_instance *instance = group->first; instance < group->end;
	     instance++)
		g_hash_table_add(entries, GSIZE_TO_POINTER(instance->srcloc.address));
	if (!origin_group__find_file(group, rows, entries, &file))
		return;
	array_for_each (const struct statement_row, row, rows) {
		const struct inline_instance *instance;
		struct srcloc srcloc;

		if (row->file != file || !origin_group__is_named_at(group, row) ||
		    g_hash_table_contains(entries, GSIZE_TO_POINTER(row->address)) ||
		    !(instance = origin_group__find_instance(group, &ranges, row->address)))
			continue;
		srcloc = instance->srcloc;
		srcloc.address = row->address;
		srcloc.view = row->view;
		srcloc.is_outside_ranges = dwarf_haspc(&srcloc.function, srcloc.address) <= 0;
		if (!is_passed_once(resolver, &srcloc, entries))
			continue;
		g_hash_table_add(entries, GSIZE_TO_POINTER(srcloc.address));
		g_array_append_val(instance->answer, srcloc);
	}
}

void repeats__add(struct resolver *resolver, const GArray *queries)
{
	g_autoptr(GArray) instances = list_instances(queries);
	g_autoptr(GArray) groups = array__new(struct origin_group);
	g_autoptr(GArray) requests = row_requests__new();
	g_autoptr(GHashTable) declared =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);

	if (!instances->len)
		return;
	array_for_each (struct inline_instance, instance, instances) {
		if (!groups->len || inline_instance__compare(instance - 1, instance))
			start_origin_group(instance, groups, requests);
		g_array_index(groups, struct origin_group, groups->len - 1).end++;
	}
	target__read_statements(resolver->target, (struct row_request *)(void *)requests->data,
				requests->len);
	array_for_each (const struct origin_group, group, groups)
		origin_group__add_repeats(
			resolver, group,
			g_array_index(requests, struct row_request, group->request).rows, declared);
	array_for_each (const struct function_query, query, queries)
		srclocs__sort(query->srclocs);
}
