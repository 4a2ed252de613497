#include "util/resolve/value/frame.h"

#include <stdlib.h>

#include "util/resolve/code/body.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/value/evaluate.h"

/* The usual rule: the frame address is a register plus an offset. */
struct rule {
	uint64_t base;
	int64_t offset;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dwarf_Frame, free)

static struct rule entry_rule(const struct arch *arch)
{
	return (struct rule){ arch->stack_pointer, arch->pushed_by_call };
}

static bool rule__equal(struct rule a, struct rule b)
{
	return a.base == b.base && a.offset == b.offset;
}

/* A rule of any other form has no register as its base. With none at all, it is the entry's. */
static struct rule rule_at(struct resolver *resolver, uint64_t address)
{
	g_autoptr(Dwarf_Frame) frame = target__frame_at(resolver->target, address);
	Dwarf_Op *ops;
	size_t count;

	if (!frame || dwarf_frame_cfa(frame, &ops, &count) || !count)
		return entry_rule(resolver->arch);
	if (count != 1 || ops->atom != DW_OP_bregx)
		return (struct rule){ ARCH_REGISTER_LIMIT };
	return (struct rule){ ops->number, (int64_t)ops->number2 };
}

bool frame__has_rules(struct resolver *resolver, uint64_t address)
{
	g_autoptr(Dwarf_Frame) frame = target__frame_at(resolver->target, address);

	return frame;
}

static bool is_saved_at(struct resolver *resolver, uint64_t address, int number)
{
	g_autoptr(Dwarf_Frame) frame = target__frame_at(resolver->target, address);
	Dwarf_Op room[3], *ops;
	size_t count;

	return frame && !dwarf_frame_register(frame, number, room, &ops, &count) && count;
}

struct frame_registers frame__registers(struct resolver *resolver, const struct body *body)
{
	struct frame_registers found = { 0 };

	array_for_each (const struct instruction, instruction, body->instructions) {
		uint64_t left = instruction->written & resolver->arch->callee_saved &
				~(found.saved | found.clobbered);

		for (; left; left &= left - 1)
			*(is_saved_at(resolver, instruction->address, __builtin_ctzll(left))
				  ? &found.saved
				  : &found.clobbered) |= left & -left;
	}
	return found;
}

const struct fetch *frame__return_address(struct resolver *resolver, const struct fetch *frame)
{
	const struct arch *arch = resolver->arch;

	if (!arch->pushed_by_call)
		return fetch__register(resolver->arena, arch->link_register);
	return fetch__read(resolver->arena, FETCH_MEMORY,
			   fetch__offset(resolver->arena, frame, -arch->pushed_by_call),
			   arch->pushed_by_call, false);
}

bool frame__is_bare(struct resolver *resolver, uint64_t address)
{
	return rule__equal(rule_at(resolver, address), entry_rule(resolver->arch));
}

/* A program's or a thread's first function says that its return address is undefined. */
bool frame__is_called(struct resolver *resolver, uint64_t address)
{
	g_autoptr(Dwarf_Frame) frame = target__frame_at(resolver->target, address);
	Dwarf_Op room[3], *ops;
	size_t count;

	if (!frame || dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL), room,
					   &ops, &count))
		return true;
	return (count || !ops) && frame__is_bare(resolver, address);
}

const struct fetch *frame__bare_address(struct resolver *resolver)
{
	return fetch__offset(resolver->arena,
			     fetch__register(resolver->arena, resolver->arch->stack_pointer),
			     resolver->arch->pushed_by_call);
}

const struct fetch *frame__address(const struct moment *moment)
{
	struct resolver *resolver = moment->resolver;
	const struct place *place = moment->place;
	g_autoptr(Dwarf_Frame) frame = NULL;
	Dwarf_Op *ops;
	size_t count;

	if (place->is_entry && !place->is_inlined)
		return frame__bare_address(resolver);
	frame = target__frame_at(resolver->target, place->address);
	if (!frame || dwarf_frame_cfa(frame, &ops, &count) || !count)
		return fetch__unavailable(resolver->arena,
					  "the file has no unwind rules for this address");
	return evaluate__number(moment, NULL, ops, count);
}

/* The rule once the frame is built: at the first instruction in it that does not build it. */
static struct rule built_rule(struct resolver *resolver, const struct place *place)
{
	const struct arch *arch = resolver->arch;
	const uint64_t builders = 1ULL << arch->stack_pointer | 1ULL << arch->frame_pointer;
	const struct body *body = body__of(resolver, place);

	array_for_each (const struct instruction, instruction, body->instructions)
		if ((instruction->flow == FLOW_CALL || !(instruction->written & builders)) &&
		    !frame__is_bare(resolver, instruction->address))
			return rule_at(resolver, instruction->address);
	return entry_rule(arch);
}

/*
 * LLVM names a register as the base, and means its value once the frame is built. In a prologue or
 * an epilogue, or while arguments are pushed, the register is elsewhere.
 */
static const struct fetch *register_base(const struct moment *moment, const struct fetch *base)
{
	struct resolver *resolver = moment->resolver;
	const struct rule built = built_rule(resolver, moment->place);

	if (rule__equal(rule_at(resolver, moment->place->address), built))
		return base;
	if (built.base != (uint64_t)base->number)
		return fetch__unavailable(resolver->arena,
					  "the function's frame is not set up here");
	return fetch__offset(resolver->arena, frame__address(moment), -built.offset);
}

const struct fetch *frame__base(const struct moment *moment)
{
	struct arena *arena = moment->resolver->arena;
	Dwarf_Die host = moment->place->host;
	const struct fetch *base;
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_getlocation_addr(dwarf_attr(&host, DW_AT_frame_base, &attribute),
				   moment->place->address, &ops, &count, 1) != 1)
		return fetch__unavailable(arena, "the function has no frame base here");
	base = evaluate__number(moment, &attribute, ops, count);
	return base->op == FETCH_REGISTER && ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31
		       ? register_base(moment, base)
		       : base;
}
