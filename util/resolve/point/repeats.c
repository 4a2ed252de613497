/*
 * The debug data gives an inlined copy one entry, even if the optimiser has then repeated it: in
 * the rounds of a loop, before a loop, or on several paths. gcc marks each in the line table, with
 * a statement at the place of the function's name.
 */
#include "util/resolve/point/repeats.h"

#include "util/resolve/code/body.h"
#include "util/resolve/dwarf/die.h"

struct copy {
	struct place place;
	Dwarf_Die origin;
	GArray *answer; /* that it is part of */
};

/* The copies of one function in one unit and answer. */
struct family {
	struct copy *first, *end;
	guint request; /* for its unit's rows */
	uint32_t line, column;
};

static int copy__compare(const void *left, const void *right)
{
	const struct copy *a = left, *b = right;

	if (a->place.function.cu != b->place.function.cu)
		return COMPARE(a->place.function.cu, b->place.function.cu);
	return COMPARE(a->origin.addr, b->origin.addr) ?: COMPARE(a->answer, b->answer);
}

static GArray *list_copies(const GArray *queries)
{
	GArray *copies = array__new(struct copy);

	array_for_each (const struct function_query, query, queries)
		array_for_each (struct place, place, query->places)
			if (query->wants_repeats && place->is_inlined &&
			    dwarf_hasattr(&place->function, DW_AT_entry_pc))
				array__push(copies, copy, *place, die__origin(&place->function),
					    query->places);
	g_array_sort(copies, copy__compare);
	return copies;
}

static void found_family(struct copy *copy, GArray *families, GArray *requests)
{
	struct family family = { copy, copy, .line = die__number(&copy->origin, DW_AT_decl_line),
				 .column = die__number(&copy->origin, DW_AT_decl_column) };

	if (!families->len || copy[-1].place.function.cu != copy->place.function.cu)
		array__push(requests, row_request, copy->place.function,
			    array__new(struct picked_row));
	family.request = requests->len - 1;
	g_array_index(requests, struct row_request, family.request)
		.lines[family.line % ROW_REQUEST_LINES] = true;
	g_array_append_val(families, family);
}

static bool family__is_named_at(const struct family *family, const struct picked_row *row)
{
	return row->line == family->line && row->column == family->column;
}

/*
 * Finds the file's number, from the mark of a known entry. False if marks cannot be told from
 * statements, as in a function that a macro wrote, where all are at the place of the macro.
 */
static bool family__find_file(const struct family *family, const GArray *rows, GHashTable *entries,
			      uint32_t *ret)
{
	bool is_found = false;

	array_for_each (const struct picked_row, row, rows) {
		if (!family__is_named_at(family, row))
			continue;
		if (row->follows_twin)
			return false;
		if (!is_found && g_hash_table_contains(entries, GSIZE_TO_POINTER(row->address))) {
			is_found = true;
			*ret = row->file;
		}
	}
	return is_found && family->column;
}

/* A range of a function with a family's marks, such as another instance or a split-off part. */
struct claim {
	Dwarf_Addr start, end;
	uint64_t entry;
	const void *function;
};

/* A function or an inlined copy, and the place of its name in the source. */
struct declared {
	Dwarf_Die die;
	uint32_t line, column;
};

/* What a family's marks are sorted out by. */
struct claims {
	GHashTable *declared; /* by host, an array of all within it; the families share it */
	GArray *hosts; /* a struct claim for each range of each host, once there is a mark */
	const void *host; /* of the latest mark */
	GArray *all; /* within it */
};

static void add_claims(Dwarf_Die *function, GArray *claims)
{
	struct claim claim = { .function = function->addr };
	Dwarf_Addr base;

	if (!die__entry(function, &claim.entry))
		return;
	claim.start = claim.end = claim.entry;
	g_array_append_val(claims, claim);
	for (ptrdiff_t at = 0;
	     (at = dwarf_ranges(function, at, &base, &claim.start, &claim.end)) > 0;)
		g_array_append_val(claims, claim);
}

static const GArray *claims__list_declared(struct claims *claims, Dwarf_Die *host)
{
	GArray *all = g_hash_table_lookup(claims->declared, host->addr);
	g_autoptr(GArray) functions = NULL;

	if (all)
		return all;
	all = array__new(struct declared);
	functions = array__new(Dwarf_Die);
	die__list_copies(host, functions);
	array_for_each (Dwarf_Die, function, functions)
		array__push(all, declared, *function, die__number(function, DW_AT_decl_line),
			    die__number(function, DW_AT_decl_column));
	g_hash_table_insert(claims->declared, host->addr, all);
	return all;
}

static void family__list_hosts(const struct family *family, GArray *hosts)
{
	for (struct copy *copy = family->first; copy < family->end; copy++)
		if (copy == family->first || !die__same(&copy[-1].place.host, &copy->place.host))
			add_claims(&copy->place.host, hosts);
}

/* Returns a copy in the first of the family's hosts that covers @address, or NULL. */
static struct copy *claims__find_host(struct claims *claims, const struct family *family,
				      uint64_t address)
{
	struct copy *copy = family->first;

	if (!claims->hosts->len)
		family__list_hosts(family, claims->hosts);
	array_for_each (const struct claim, range, claims->hosts) {
		if (address < range->start || address >= range->end)
			continue;
		while (copy->place.host.addr != range->function)
			copy++;
		return copy;
	}
	return NULL;
}

/* False if none of the family's hosts covers @address. */
static bool claims__move_to(struct claims *claims, const struct family *family, uint64_t address)
{
	struct copy *copy = claims__find_host(claims, family, address);
	const GArray *declared;

	if (!copy || copy->place.host.addr == claims->host)
		return copy;
	claims->host = copy->place.host.addr;
	declared = claims__list_declared(claims, &copy->place.host);
	g_array_set_size(claims->all, 0);
	array_for_each (struct declared, function, declared)
		if (function->line == family->line && function->column == family->column)
			add_claims(&function->die, claims->all);
	return true;
}

/* Returns the entry of the innermost function nearest to @address, or NULL if one begins there. */
static const void *claims__find_owner(const struct claims *claims, uint64_t address)
{
	uint64_t nearest = UINT64_MAX;
	const void *owner = NULL;

	array_for_each (const struct claim, claim, claims->all) {
		const uint64_t distance = address < claim->start  ? claim->start - address
					  : address >= claim->end ? address - claim->end + 1
								  : 0;

		if (claim->entry == address)
			return NULL;
		if (distance <= nearest) {
			nearest = distance;
			owner = claim->function;
		}
	}
	return owner;
}

static const struct copy *family__find_copy(const struct family *family, struct claims *claims,
					    uint64_t address)
{
	const void *owner = claims__move_to(claims, family, address)
				    ? claims__find_owner(claims, address)
				    : NULL;

	for (const struct copy *copy = family->first; owner && copy < family->end; copy++)
		if (copy->place.function.addr == owner)
			return copy;
	return NULL;
}

static bool is_idle_in_copy(const struct place *place, const struct instruction *instruction)
{
	Dwarf_Die copy = place->function;

	return !instruction->writes_memory && instruction->flow != FLOW_CALL &&
	       (place->is_loose || instruction->flow == FLOW_JUMP ||
		dwarf_haspc(&copy, instruction->address) > 0);
}

/*
 * Whether code of the copy without an effect leads from @place to one of @entries, or back. Then
 * the optimiser has merged their tails, and one call passes both.
 */
static bool is_beside_entry(const struct body *body, const struct place *place, GHashTable *entries,
			    bool forwards)
{
	const int start = body__find(body, place->address);
	g_autofree bool *seen = g_new0(bool, body->instructions->len);
	g_autoptr(GArray) pending = array__new(int);

	g_array_append_val(pending, start);
	for (guint at = 0; at < pending->len; at++) {
		const int index = g_array_index(pending, int, at);
		const struct instruction *instruction = body__at(body, index);
		const bool is_idle = is_idle_in_copy(place, instruction);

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

/* A mark outside the copy's code may stand before a label, where other paths would pass it too. */
static bool is_passed_once(struct resolver *resolver, const struct place *place,
			   GHashTable *entries)
{
	const struct body *body = body__of(resolver, place);
	const int index = body__find(body, place->address);

	if (index < 0 || (place->is_loose && body->first_jumper[index] >= 0 &&
			  body__falls_into(body, index) && !body__is_dead_padding(body, index - 1)))
		return false;
	return !is_beside_entry(body, place, entries, true) &&
	       !is_beside_entry(body, place, entries, false);
}

static void family__add_repeats(struct resolver *resolver, const struct family *family,
				const GArray *rows, GHashTable *declared)
{
	g_autoptr(GHashTable) entries = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) all_claims = array__new(struct claim);
	g_autoptr(GArray) hosts = array__new(struct claim);
	struct claims claims = { declared, hosts, .all = all_claims };
	uint32_t file = 0;

	for (const struct copy *copy = family->first; copy < family->end; copy++)
		g_hash_table_add(entries, GSIZE_TO_POINTER(copy->place.address));
	if (!family__find_file(family, rows, entries, &file))
		return;
	array_for_each (const struct picked_row, row, rows) {
		const struct copy *copy;
		struct place place;

		if (row->file != file || !family__is_named_at(family, row) ||
		    g_hash_table_contains(entries, GSIZE_TO_POINTER(row->address)) ||
		    !(copy = family__find_copy(family, &claims, row->address)))
			continue;
		place = copy->place;
		place.address = row->address;
		place.view = row->view;
		place.is_loose = dwarf_haspc(&place.function, place.address) <= 0;
		if (!is_passed_once(resolver, &place, entries))
			continue;
		g_hash_table_add(entries, GSIZE_TO_POINTER(place.address));
		g_array_append_val(copy->answer, place);
	}
}

void repeats__add(struct resolver *resolver, const GArray *queries)
{
	g_autoptr(GArray) copies = list_copies(queries);
	g_autoptr(GArray) families = array__new(struct family);
	g_autoptr(GArray) requests = row_requests__new();
	g_autoptr(GHashTable) declared =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);

	if (!copies->len)
		return;
	array_for_each (struct copy, copy, copies) {
		if (!families->len || copy__compare(copy - 1, copy))
			found_family(copy, families, requests);
		g_array_index(families, struct family, families->len - 1).end++;
	}
	target__pick_rows(resolver->target, (struct row_request *)(void *)requests->data,
			  requests->len);
	array_for_each (const struct family, family, families)
		family__add_repeats(
			resolver, family,
			g_array_index(requests, struct row_request, family->request).rows,
			declared);
	array_for_each (const struct function_query, query, queries)
		places__sort(query->places);
}
