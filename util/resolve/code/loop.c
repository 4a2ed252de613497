/*
 * The optimiser may make a function's first instruction the head of a loop. A probe there would
 * count each iteration as a call, so it goes to probe addresses that a call passes once.
 */
#include "util/resolve/code/loop.h"

#include "util/resolve/code/body.h"
#include "util/resolve/code/exits.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/rows.h"

struct loop {
	struct resolver *resolver;
	const struct srcloc *entry;
	const struct body *body;
	int head, count;
	bool *holds; /* for each instruction, whether it is on a way from the head back to it */
};

static bool is_in_instance(const struct srcloc *entry, uint64_t address)
{
	Dwarf_Die instance = entry->function;

	return !entry->is_inlined || dwarf_haspc(&instance, address) > 0;
}

/* No compiler builds a frame inside a loop, so a jump to the entry after that is another call. */
static bool moves_stack(const struct resolver *resolver, const struct srcloc *entry,
			const struct instruction *instruction)
{
	return !entry->is_inlined && instruction->flow != FLOW_CALL &&
	       instruction->written >> resolver->arch->stack_pointer & 1;
}

static bool is_jump(const struct reference *reference, void *context G_GNUC_UNUSED)
{
	return reference->flow == FLOW_JUMP;
}

/* Whether the code from @start to @end may jump to @first, to @entry or between. */
static bool may_jump_back(struct resolver *resolver, uint64_t start, uint64_t end, uint64_t first,
			  uint64_t entry)
{
	const uint64_t from = start >= first && start < entry ? MIN(entry, end) : start;
	size_t size;
	const uint8_t *code = target__bytes(resolver->target, from, &size);

	return code && resolver->arch->scan_references(
			       code, MIN(size, end - from), from,
			       &(struct reference_visitor){ first, entry, is_jump });
}

/* Rules out nearly all functions, and spares decoding them. */
static bool may_loop(struct resolver *resolver, const struct srcloc *entry)
{
	Dwarf_Die function = entry->function;
	Dwarf_Addr base, start, end, first = entry->address;
	struct symbol symbol;

	/* A kernel that is known by its symbols alone has no code at hand. */
	if (!entry->has_dwarf)
		return !resolver->in_kernel &&
		       target__symbol_at(resolver->target, entry->address, &symbol) &&
		       may_jump_back(resolver, symbol.address, symbol.address + symbol.size, first,
				     first);
	/* Most functions are one range from their entry, whose end is much quicker to get. */
	if (!entry->is_inlined && !dwarf_hasattr(&function, DW_AT_entry_pc) &&
	    !dwarf_highpc(&function, &end) && end > first)
		return may_jump_back(resolver, first, end, first, first);
	for (ptrdiff_t at = 0; (at = dwarf_ranges(&function, at, &base, &start, &end)) > 0;) {
		/* A loop entered in its middle jumps to before the entry, and runs into it. */
		if (start < first && end >= entry->address) {
			first = start;
			at = 0;
		} else if (may_jump_back(resolver, start, end, first, entry->address)) {
			return true;
		}
	}
	return false;
}

static void mark_reached(const struct loop *loop, bool *reached)
{
	g_autoptr(GArray) pending = array__new(int);

	g_array_append_val(pending, loop->head);
	for (guint at = 0; at < pending->len; at++) {
		const int index = g_array_index(pending, int, at);

		if (reached[index] ||
		    !is_in_instance(loop->entry, body__at(loop->body, index)->address))
			continue;
		reached[index] = true;
		body__push_successors(loop->body, index, pending);
	}
}

static struct loop loop__find(struct resolver *resolver, const struct srcloc *entry)
{
	const struct body *body = body__of(resolver, entry);
	const int count = (int)body->instructions->len;
	const struct loop loop = { resolver, entry,
				   body,     body__find(body, entry->address),
				   count,    g_new0(bool, count) };
	g_autofree bool *reached = g_new0(bool, count);
	g_autoptr(GArray) pending = array__new(int);

	if (loop.head < 0)
		return loop;
	if (entry->is_inlined)
		mark_reached(&loop, reached);
	body__push_predecessors(body, loop.head, pending);
	for (guint at = 0; at < pending->len; at++) {
		const int index = g_array_index(pending, int, at);

		if (loop.holds[index] || (entry->is_inlined && !reached[index]))
			continue;
		loop.holds[index] = true;
		body__push_predecessors(body, index, pending);
	}
	return loop;
}

static void loop__exit(struct loop *loop)
{
	g_free(loop->holds);
}
#define auto_loop __attribute__((cleanup(loop__exit))) struct loop

/* An inlined instance's loop that never ends is more likely the for (;;) of its caller. */
static bool is_own_loop(const struct loop *loop)
{
	const struct instruction *head = body__at(loop->body, loop->head);
	bool can_end = !loop->entry->is_inlined;

	/* Only a call passes the endbr or the ftrace call that opens a kernel function. */
	if (loop->resolver->in_kernel && !loop->entry->is_inlined &&
	    (head->is_padding || head->flow == FLOW_CALL))
		return false;

	for (int i = 0; i < loop->count; i++) {
		const struct instruction *instruction = body__at(loop->body, i);

		if (loop->holds[i] && moves_stack(loop->resolver, loop->entry, instruction))
			return false;
		can_end |= loop->holds[i] && instruction->flow == FLOW_BRANCH;
	}
	return can_end;
}

static bool lies_in(const struct loop *loop, Dwarf_Die *function)
{
	for (int i = 0; i < loop->count; i++)
		if (loop->holds[i] && dwarf_haspc(function, body__at(loop->body, i)->address) <= 0)
			return false;
	return true;
}

/* Whether the last statement of the instance @function runs within the loop. */
static bool holds_last_statement(const struct loop *loop, Dwarf_Die function)
{
	const struct line_rows rows = line_rows__of(&function);
	const char *file = die__file(&function, DW_AT_decl_file);
	const unsigned int top = die__number(&function, DW_AT_decl_line);
	const unsigned int call = die__number(&function, DW_AT_call_line);
	const bool precedes_caller =
		call > top && source_path__same(file, die__file(&function, DW_AT_call_file));
	unsigned int last = 0, last_held = 0;

	/* A statement that needs no instruction may stand at the end of a range. */
	die_for_each_range (start, end, &function) {
		for (size_t i = line_rows__find(&rows, start); i < line_rows__find(&rows, end + 1);
		     i++) {
			const struct line_row row = line_rows__get(&rows, i);
			const int index = body__find(loop->body, row.address);

			if (!row.is_statement || (precedes_caller && row.line >= call) ||
			    !source_path__same(row.file, file))
				continue;
			last = MAX(last, row.line);
			if (index >= 0 && loop->holds[index])
				last_held = MAX(last_held, row.line);
		}
	}
	return last_held == last;
}

/*
 * With `while (!poll())`, the compiler turns each return of the instance into a jump back or out,
 * so that the caller's loop lies within the instance. Unlike an own loop, it runs to the function's
 * end.
 */
static bool may_be_callers(const struct loop *loop)
{
	Dwarf_Die function = loop->entry->function;

	if (!loop->entry->is_inlined)
		return false;
	/* The loop may be that of a function which this one opens with. */
	do
		if (!dwarf_hasattr_integrate(&function, DW_AT_type) ||
		    !holds_last_statement(loop, function))
			return false;
	while (die__inlined_at(&function, loop->entry->address, &function) &&
	       lies_in(loop, &function));
	return true;
}

static bool has_own_loop(struct resolver *resolver, const struct srcloc *entry)
{
	auto_loop loop = loop__find(resolver, entry);

	return loop.head >= 0 && loop.holds[loop.head] && is_own_loop(&loop) &&
	       !may_be_callers(&loop);
}

bool loop__opens(struct resolver *resolver, const struct srcloc *entry)
{
	return entry->is_entry && may_loop(resolver, entry) &&
	       prologue__after_stack_check(resolver, entry) == entry->address &&
	       has_own_loop(resolver, entry);
}

/* Appends the instructions outside the loop that lead to @index, but for dead padding. */
static void list_entry_edges(const struct loop *loop, int index, GArray *edges)
{
	g_autoptr(GArray) all = array__new(int);

	body__push_predecessors(loop->body, index, all);
	array_for_each (const int, from, all)
		if (!loop->holds[*from] && !body__is_dead_padding(loop->body, *from))
			g_array_append_val(edges, *from);
}

/*
 * The best probe addresses are the instructions that lead into the loop, which only an inlined
 * instance has.
 */
static bool find_before(const struct loop *loop, bool may_pass_call, GArray *probe_addrs)
{
	g_autoptr(GArray) edges = array__new(int);
	Dwarf_Die subprogram = loop->entry->subprogram;
	uint64_t start;

	if (!loop->entry->is_inlined || !die__entry(&subprogram, &start) ||
	    start == loop->entry->address)
		return false;
	for (int i = 0; i < loop->count; i++)
		if (loop->holds[i])
			list_entry_edges(loop, i, edges);
	array_for_each (const int, edge, edges) {
		const struct instruction *instruction = body__at(loop->body, *edge);
		struct probe_addr probe_addr = { instruction->address, .avoids_loop = true };

		if (instruction->flow == FLOW_BRANCH ||
		    (instruction->flow == FLOW_CALL && !may_pass_call))
			return false;
		probe_addr__pass(loop->resolver, &probe_addr, instruction);
		g_array_append_val(probe_addrs, probe_addr);
	}
	return edges->len;
}

/* The next best are those that the loop leads out to, if nothing else does. */
static bool find_after(const struct loop *loop, GArray *probe_addrs)
{
	g_autoptr(GArray) next = array__new(int);
	g_autoptr(GArray) others = array__new(int);
	struct probe_addr probe_addr = { .avoids_loop = true };

	for (int i = 0; i < loop->count; i++) {
		const struct instruction *instruction = body__at(loop->body, i);

		if (!loop->holds[i] || body__is_dead_padding(loop->body, i))
			continue;
		/* It leaves the function, or a table of addresses leads here. */
		if ((instruction__jumps(instruction) &&
		     body__find(loop->body, instruction->destination) < 0) ||
		    (!body__falls_into(loop->body, i) && loop->body->first_jumper[i] < 0))
			return false;
		probe_addr__pass(loop->resolver, &probe_addr, instruction);
		body__push_successors(loop->body, i, next);
	}
	array_for_each (const int, index, next) {
		if (loop->holds[*index])
			continue;
		list_entry_edges(loop, *index, others);
		probe_addr.address = body__at(loop->body, *index)->address;
		g_array_append_val(probe_addrs, probe_addr);
	}
	return probe_addrs->len && !others->len;
}

static void find_at_exits(const struct loop *loop, GArray *probe_addrs)
{
	g_autoptr(GArray) exits = array__new(struct srcloc);
	struct probe_addr probe_addr = { .avoids_loop = true };

	if (loop->entry->is_inlined || exits__find(loop->resolver, loop->entry, true, exits))
		return;
	array_for_each (const struct instruction, instruction, loop->body->instructions)
		probe_addr__pass(loop->resolver, &probe_addr, instruction);
	array_for_each (const struct srcloc, exit, exits) {
		probe_addr.address = exit->address;
		if (body__find(loop->body, probe_addr.address) < 0)
			probe_addr =
				(struct probe_addr){ probe_addr.address, UINT64_MAX, true, true };
		g_array_append_val(probe_addrs, probe_addr);
	}
}

void loop__find_probe_addrs(struct resolver *resolver, const struct srcloc *entry,
			    GArray *probe_addrs)
{
	auto_loop loop = loop__find(resolver, entry);

	if (!find_before(&loop, false, probe_addrs) &&
	    !find_after(&loop, g_array_set_size(probe_addrs, 0)) &&
	    !find_before(&loop, true, g_array_set_size(probe_addrs, 0)))
		find_at_exits(&loop, g_array_set_size(probe_addrs, 0));
}
