/*
 * The optimiser may make a function's first instruction the head of a loop. A probe there would
 * count each iteration as a call, so it goes to where the loop or the function ends.
 */
#include "util/resolve/code/loop.h"

#include "util/resolve/code/exits.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/die.h"

static bool is_jump(const struct reference *reference, void *context G_GNUC_UNUSED)
{
	return reference->flow == FLOW_JUMP;
}

/* Whether the code from @start to @end may jump to @entry. */
static bool may_jump_back(struct resolver *resolver, uint64_t start, uint64_t end, uint64_t entry)
{
	size_t size;
	const uint8_t *code = target__bytes(resolver->target, start, &size);

	return code && resolver->arch->scan_references(
			       code, MIN(size, end - start), start,
			       &(struct reference_visitor){ entry, entry, is_jump });
}

/* Rules out nearly all functions, and spares decoding them. */
static bool may_loop(struct resolver *resolver, const struct srcloc *entry)
{
	Dwarf_Die function = entry->function;
	struct symbol symbol;
	Dwarf_Addr high;

	/* A kernel that is known by its symbols alone has no code at hand. */
	if (!entry->has_dwarf)
		return !resolver->in_kernel &&
		       target__symbol_at(resolver->target, entry->address, &symbol) &&
		       may_jump_back(resolver, symbol.address, symbol.address + symbol.size,
				     entry->address);
	/* Most functions are one range, whose end is much quicker to get. */
	if (!dwarf_highpc(&function, &high) && high > entry->address)
		return may_jump_back(resolver, entry->address, high, entry->address);
	die_for_each_range (start, end, &function)
		if (may_jump_back(resolver, start, end, entry->address))
			return true;
	return false;
}

/* No compiler builds a frame inside a loop, so a jump to the entry after that is another call. */
static bool moves_stack(const struct resolver *resolver, const struct cfg *cfg, int header)
{
	for (int i = 0; i < (int)cfg->body->instructions->len; i++) {
		const struct instruction *instruction = body__at(cfg->body, i);

		if (instruction->flow != FLOW_CALL &&
		    instruction->written >> resolver->arch->stack_pointer & 1 &&
		    cfg__loop_holds(cfg, header, cfg->block_of[i]))
			return true;
	}
	return false;
}

bool loop__opens(struct resolver *resolver, const struct srcloc *entry)
{
	const struct instruction *first;
	const struct cfg *cfg;

	if (!entry->is_entry || entry->is_inlined || !may_loop(resolver, entry) ||
	    prologue__after_stack_check(resolver, entry) != entry->address)
		return false;
	cfg = cfg__of(resolver, body__of(resolver, entry));
	if (cfg->entry < 0 || cfg->blocks[cfg->entry].loop < 0)
		return false;
	first = body__at(cfg->body, cfg->blocks[cfg->entry].first);
	/* Only a call passes the endbr or the ftrace call that opens a kernel function. */
	return first->address == entry->address &&
	       !(resolver->in_kernel && (first->is_padding || first->flow == FLOW_CALL)) &&
	       !moves_stack(resolver, cfg, cfg->entry);
}

bool loop__list_exits(struct resolver *resolver, const struct cfg *cfg, int header,
		      GArray *probe_addrs)
{
	struct probe_addr probe_addr = { .avoids_loop = true };

	for (int i = 0; i < (int)cfg->body->instructions->len; i++) {
		if (!cfg__loop_holds(cfg, header, cfg->block_of[i]))
			continue;
		if (cfg->blocks[cfg->block_of[i]].leaves)
			return false;
		probe_addr__pass(resolver, &probe_addr, body__at(cfg->body, i));
	}
	for (int block = 0; block < cfg->count; block++) {
		const struct edges sources = cfg->blocks[block].predecessors;
		int inside = 0;

		edges_for_each (from, sources)
			inside += cfg__loop_holds(cfg, header, from);
		if (!inside || cfg__loop_holds(cfg, header, block))
			continue;
		if (inside < sources.count)
			return false;
		probe_addr.address = body__at(cfg->body, cfg->blocks[block].first)->address;
		g_array_append_val(probe_addrs, probe_addr);
	}
	return probe_addrs->len;
}

void loop__find_probe_addrs(struct resolver *resolver, const struct srcloc *entry,
			    GArray *probe_addrs)
{
	const struct cfg *cfg = cfg__of(resolver, body__of(resolver, entry));
	g_autoptr(GArray) exits = array__new(struct srcloc);
	struct probe_addr probe_addr = { .avoids_loop = true };

	if (loop__list_exits(resolver, cfg, cfg->entry, probe_addrs))
		return;
	g_array_set_size(probe_addrs, 0);
	if (exits__find(resolver, entry, true, exits))
		return;
	array_for_each (const struct instruction, instruction, cfg->body->instructions)
		probe_addr__pass(resolver, &probe_addr, instruction);
	array_for_each (const struct srcloc, exit, exits) {
		probe_addr.address = exit->address;
		if (body__find(cfg->body, probe_addr.address) < 0)
			probe_addr =
				(struct probe_addr){ probe_addr.address, UINT64_MAX, true, true };
		g_array_append_val(probe_addrs, probe_addr);
	}
}
