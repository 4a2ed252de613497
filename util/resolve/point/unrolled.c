/*
 * LLVM marks no statement in the later iterations of a loop that it has unrolled. The loop's
 * counter shows them, and so does the remainder loop.
 */
#include "util/resolve/point/unrolled.h"

#include "util/resolve/code/body.h"
#include "util/resolve/dwarf/rows.h"
#include "util/resolve/dwarf/views.h"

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
	srcloc.doubt = DOUBT_UNROLLED;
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

void unrolled__add_iterations(struct resolver *resolver, const struct statement *line,
			      GArray *srclocs, guint first)
{
	Dwarf_Die function = line->srcloc.function;
	struct iteration_search search = { resolver, line, line_rows__of(&function), srclocs,
					   first };

	if (srclocs->len - first > 1)
		add_by_effects(&search);
	add_by_counters(&search, &function, DIE_DEPTH_LIMIT);
}
