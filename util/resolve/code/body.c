/*
 * Decodes a function once, by its DWARF ranges, symbol or FDE, and links its direct jumps into a
 * control-flow graph.
 */
#include "util/resolve/code/body.h"

#include <stdlib.h>
#include <string.h>

#include "util/resolve/dwarf/die.h"

bool instruction__decode(struct resolver *resolver, uint64_t address, struct instruction *ret)
{
	size_t size;
	const uint8_t *code = target__bytes(resolver->target, address, &size);

	if (!code || !resolver->arch->decode(code, size, address, ret))
		return false;
	/* In a module, a jump to another section is zero until it is relocated. */
	if (resolver->identity->kind == TARGET_MODULE &&
	    (ret->destination == address + ret->length || ret->destination == address))
		ret->destination = 0;
	return true;
}

static void decode_range(struct resolver *resolver, uint64_t start, uint64_t end, struct body *body)
{
	struct instruction instruction;

	for (; start < end; start += instruction.length) {
		if (!instruction__decode(resolver, start, &instruction)) {
			body->is_whole = false;
			return;
		}
		g_array_append_val(body->instructions, instruction);
	}
}

static bool find_cold_part(struct resolver *resolver, const struct symbol *function,
			   const struct body *body, struct symbol *ret)
{
	array_for_each (const struct instruction, instruction, body->instructions)
		if (instruction->destination && instruction->flow != FLOW_CALL &&
		    instruction->destination - function->address >= function->size &&
		    target__symbol_at(resolver->target, instruction->destination, ret) &&
		    strstr(ret->name, ".cold"))
			return true;
	return false;
}

static void decode_symbol(struct resolver *resolver, const struct symbol *symbol, struct body *body)
{
	struct symbol cold;

	decode_range(resolver, symbol->address, symbol->address + symbol->size, body);
	if (find_cold_part(resolver, symbol, body, &cold))
		decode_range(resolver, cold.address, cold.address + cold.size, body);
}

/*
 * Where not even the FDEs have an index, the unwind rules still change only between instructions.
 */
static void decode_unwind_range(struct resolver *resolver, uint64_t address, struct body *body)
{
	Dwarf_Frame *frame = target__frame_at(resolver->target, address);
	Dwarf_Addr start, end;

	if (frame && dwarf_frame_info(frame, &start, &end, NULL) >= 0)
		decode_range(resolver, start, end, body);
	body->is_whole = false;
	free(frame);
}

static int instruction__compare(const void *left, const void *right)
{
	return COMPARE(((const struct instruction *)left)->address,
		       ((const struct instruction *)right)->address);
}

static bool is_sorted(const struct body *body)
{
	for (int i = 1; i < (int)body->instructions->len; i++)
		if (body__at(body, i - 1)->address > body__at(body, i)->address)
			return false;
	return true;
}

static void link_jumps(struct arena *arena, struct body *body)
{
	const int count = (int)body->instructions->len;

	if (!is_sorted(body))
		g_array_sort(body->instructions, instruction__compare);
	body->first_jumper = arena__make(arena, int, 2 * (size_t)count + 1);
	body->next_jumper = body->first_jumper + count;
	for (int i = 0; i < count; i++)
		body->first_jumper[i] = -1;
	for (int i = 0; i < count; i++) {
		const struct instruction *jump = body__at(body, i);
		const int landing =
			instruction__jumps(jump) ? body__find(body, jump->destination) : -1;

		if (landing < 0)
			continue;
		body->next_jumper[i] = body->first_jumper[landing];
		body->first_jumper[landing] = i;
	}
}

const struct body *body__of(struct resolver *resolver, const struct srcloc *srcloc)
{
	Dwarf_Die subprogram = srcloc->subprogram;
	struct symbol symbol = { .address = srcloc->address };
	const bool has_symbol =
		!srcloc->has_dwarf && target__symbol_at(resolver->target, srcloc->address, &symbol);
	struct address_range fde;
	const bool has_fde = !srcloc->has_dwarf && !has_symbol &&
			     target__fde_range(resolver->target, srcloc->address, &fde);
	void *const key = srcloc->has_dwarf
				  ? subprogram.addr
				  : GSIZE_TO_POINTER(has_fde ? fde.start : symbol.address);
	struct body *body = g_hash_table_lookup(resolver->bodies, key);

	if (body)
		return body;
	body = arena__struct(resolver->scratch, body,
			     arena__array(resolver->scratch, struct instruction), .is_whole = true);
	if (srcloc->has_dwarf) {
		die__entry(&subprogram, &body->entry);
		die_for_each_range (start, end, &subprogram)
			decode_range(resolver, start, end, body);
	} else if (has_symbol) {
		body->entry = symbol.address;
		decode_symbol(resolver, &symbol, body);
	} else if (has_fde) {
		body->entry = fde.start;
		decode_range(resolver, fde.start, fde.end, body);
	} else {
		decode_unwind_range(resolver, srcloc->address, body);
	}
	link_jumps(resolver->scratch, body);
	g_hash_table_insert(resolver->bodies, key, body);
	return body;
}

const struct body *body__around(struct resolver *resolver, uint64_t address)
{
	return body__of(resolver, &(struct srcloc){ .address = address });
}

const struct body *body__from_instructions(struct arena *arena, GArray *instructions,
					   uint64_t entry)
{
	struct body *body = arena__struct(arena, body, instructions, entry);

	link_jumps(arena, body);
	return body;
}

bool body__is_reliable(struct resolver *resolver, const struct body *body)
{
	return body->is_whole && body->instructions->len &&
	       (frame__has_rules(resolver, body->entry) ||
		target__has_section(resolver->target, ".gopclntab"));
}

static int compare_with_address(const void *address, const void *element)
{
	const struct instruction *instruction = element;
	const uint64_t wanted = *(const uint64_t *)address;

	return wanted < instruction->address ? -1
					     : wanted - instruction->address >= instruction->length;
}

int body__find(const struct body *body, uint64_t address)
{
	const struct instruction *found = NULL;

	if (body->instructions->len)
		found = bsearch(&address, body->instructions->data, body->instructions->len,
				sizeof(*found), compare_with_address);
	return found ? (int)(found - body__at(body, 0)) : -1;
}

static bool adjoins(const struct body *body, int index)
{
	return index > 0 && index < (int)body->instructions->len &&
	       body__at(body, index - 1)->address + body__at(body, index - 1)->length ==
		       body__at(body, index)->address;
}

bool body__falls_into(const struct body *body, int index)
{
	const enum flow flow = adjoins(body, index) ? body__at(body, index - 1)->flow : FLOW_TRAP;

	return flow == FLOW_NEXT || flow == FLOW_CALL || flow == FLOW_BRANCH;
}

bool body__only_follows(const struct body *body, int index)
{
	return body__falls_into(body, index) && body__at(body, index - 1)->flow == FLOW_NEXT &&
	       body->first_jumper[index] < 0;
}

bool body__is_dead_padding(const struct body *body, int index)
{
	for (; body__at(body, index)->is_padding && body->first_jumper[index] < 0; index--)
		if (!body__falls_into(body, index))
			return adjoins(body, index);
	return false;
}

void body__push_predecessors(const struct body *body, int index, GArray *indexes)
{
	const int previous = index - 1;

	if (body__falls_into(body, index))
		g_array_append_val(indexes, previous);
	for (int jumper = body->first_jumper[index]; jumper >= 0;
	     jumper = body->next_jumper[jumper])
		g_array_append_val(indexes, jumper);
}

void body__push_successors(const struct body *body, int index, GArray *indexes)
{
	const struct instruction *instruction = body__at(body, index);
	const int next = index + 1, landing = body__find(body, instruction->destination);

	if (body__falls_into(body, next))
		g_array_append_val(indexes, next);
	if (instruction__jumps(instruction) && landing >= 0)
		g_array_append_val(indexes, landing);
}

/* Whether some code is reached only through a table of addresses. */
static bool has_table_targets(const struct body *body)
{
	bool is_reached = true;

	for (int i = 1; i < (int)body->instructions->len; i++) {
		const struct instruction *instruction = body__at(body, i);

		is_reached =
			(is_reached && body__falls_into(body, i)) || body->first_jumper[i] >= 0;
		if (!is_reached && !instruction->is_padding && instruction->flow != FLOW_TRAP)
			return true;
	}
	return false;
}

/* Whether a step right before @index takes a frame down, as no switch does. */
static bool follows_epilogue(struct resolver *resolver, const struct body *body, int index)
{
	for (int i = index; body__falls_into(body, i) && body->first_jumper[i] < 0; i--)
		if (!frame__is_bare(resolver, body__at(body, i - 1)->address))
			return true;
	return false;
}

static bool is_only_indirect_jump(const struct body *body, const struct instruction *jump)
{
	array_for_each (const struct instruction, other, body->instructions)
		if (other != jump && other->flow == FLOW_JUMP && !other->destination)
			return false;
	return true;
}

bool body__may_switch(struct resolver *resolver, const struct body *body, int index)
{
	const struct instruction *jump = body__at(body, index);

	return !jump->destination && jump->formed.kind != FORMS_LOAD && has_table_targets(body) &&
	       !follows_epilogue(resolver, body, index);
}

bool body__is_tail_call(struct resolver *resolver, const struct body *body, int index)
{
	const struct instruction *jump = body__at(body, index);

	return instruction__jumps(jump) && body__find(body, jump->destination) < 0 &&
	       frame__is_bare(resolver, jump->address) &&
	       !(body__may_switch(resolver, body, index) && is_only_indirect_jump(body, jump));
}

size_t body__find_from(const struct body *body, uint64_t address)
{
	return BISECT(at, body->instructions->len, body__at(body, at)->address < address);
}

bool body__has_effect(const struct resolver *resolver, const struct body *body, int index)
{
	const struct instruction *instruction = body__at(body, index);

	if (instruction->flow == FLOW_JUMP)
		return body__find(body, instruction->destination) < 0;
	if (instruction->flow != FLOW_NEXT)
		return instruction->flow != FLOW_RETURN;
	/* A store to the frame is mostly a spill. */
	return instruction->writes_memory &&
	       !(instruction->read >> resolver->arch->stack_pointer & 1);
}

struct frame_registers frame__registers(struct resolver *resolver, const struct body *body)
{
	struct frame_registers found = { 0 };

	array_for_each (const struct instruction, instruction, body->instructions) {
		uint64_t left = instruction->written & resolver->arch->callee_saved &
				~(found.saved | found.clobbered);

		for (; left; left &= left - 1)
			*(frame__saves(resolver, instruction->address, __builtin_ctzll(left))
				  ? &found.saved
				  : &found.clobbered) |= left & -left;
	}
	return found;
}
