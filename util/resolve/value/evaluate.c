#include "util/resolve/value/evaluate.h"

#include "util/resolve/dwarf/die.h"
#include "util/resolve/value/arithmetic.h"
#include "util/resolve/value/frame.h"
#include "util/resolve/value/operand.h"
#include "util/resolve/value/variable.h"

enum {
	STACK_LIMIT = 32,
	STEP_LIMIT = 1000,
	NESTING_LIMIT = 4
};

/* Copied at each branch. */
struct machine {
	const struct moment *moment;
	struct arena *arena;
	Dwarf_Attribute *attribute;
	const Dwarf_Op *end;
	bool has_frame_base;
	int *steps_left;
	struct term stack[STACK_LIMIT];
	size_t depth;
	const char *failure;
};

static const char not_understood[] = "its location has a form that probe cannot compute";

static void push_term(struct machine *machine, struct term term)
{
	if (machine->depth == STACK_LIMIT || !term.fetch)
		machine->failure = not_understood;
	else
		machine->stack[machine->depth++] = term;
}

static void push(struct machine *machine, const struct fetch *fetch)
{
	push_term(machine, (struct term){ fetch });
}

static struct term peek(struct machine *machine, uint64_t below)
{
	if (below < machine->depth)
		return machine->stack[machine->depth - 1 - below];
	return (struct term){ fetch__unavailable(machine->arena, not_understood) };
}

static struct term pop(struct machine *machine)
{
	const struct term top = peek(machine, 0);

	machine->depth -= machine->depth > 0;
	return top;
}

/* Pushes @fetch as the base type that @op names. Type 0 is the untyped word. */
static void push_typed(struct machine *machine, const Dwarf_Op *op, const struct fetch *fetch)
{
	const bool converts = op->atom == DW_OP_convert || op->atom == DW_OP_GNU_convert ||
			      op->atom == DW_OP_reinterpret || op->atom == DW_OP_GNU_reinterpret;
	struct ctype type = { 0 };
	Dwarf_Die die;

	if (!fetch || (converts && !op->number)) {
		push(machine, fetch);
		return;
	}
	if (!dwarf_getlocation_die(machine->attribute, op, &die))
		type = ctype__from_die(&die);
	if (!ctype__is_number(&type) || type.kind == CTYPE_FLOAT)
		machine->failure = "it is computed with floating-point or 128-bit numbers";
	else
		push_term(machine, term__as(machine->arena, fetch,
					    (struct term){ NULL, (unsigned int)type.size * 8,
							   type.is_signed }));
}

static const struct fetch *dereference(struct machine *machine, uint64_t size)
{
	const struct location *memory = location__memory(machine->arena, pop(machine).fetch, false);

	if (!size || size > sizeof(uint64_t))
		return NULL;
	return location__read(machine->arena, memory, 0, (unsigned int)size * 8, false, true);
}

static bool run_stack_op(struct machine *machine, const Dwarf_Op *op)
{
	struct term top, second, third;

	switch (op->atom) {
	case DW_OP_dup:
	case DW_OP_over:
	case DW_OP_pick:
		push_term(machine, peek(machine, op->atom == DW_OP_pick ? op->number
									: op->atom == DW_OP_over));
		return true;
	case DW_OP_drop:
		pop(machine);
		return true;
	case DW_OP_swap:
	case DW_OP_rot:
		top = pop(machine);
		second = pop(machine);
		third = op->atom == DW_OP_rot ? pop(machine) : (struct term){ 0 };
		push_term(machine, top);
		if (third.fetch)
			push_term(machine, third);
		push_term(machine, second);
		return true;
	default:
		return op->atom == DW_OP_nop;
	}
}

static void run_operator(struct machine *machine, const Dwarf_Op *op)
{
	struct term a = pop(machine), b = a;
	const struct fetch *result =
		op->atom == DW_OP_plus_uconst
			? fetch__offset(machine->arena, a.fetch, (int64_t)op->number)
			: arithmetic__unary(machine->arena, op->atom, a);

	if (!result) {
		a = pop(machine);
		result = arithmetic__binary(machine->arena, op->atom, a, b);
	}
	if (!result || (op->atom >= DW_OP_eq && op->atom <= DW_OP_ne))
		push(machine, result);
	else
		push_term(machine, term__as(machine->arena, result, a));
}

static void run_op(struct machine *machine, const Dwarf_Op *op)
{
	const struct moment *moment = machine->moment;
	const struct fetch *operand;

	switch (op->atom) {
	case DW_OP_fbreg:
		push(machine, machine->has_frame_base
				      ? fetch__offset(machine->arena, frame__base(moment),
						      (int64_t)op->number)
				      : NULL);
		break;
	case DW_OP_deref:
	case DW_OP_deref_size:
		push(machine, dereference(machine, op->atom == DW_OP_deref ? 8 : op->number));
		break;
	case DW_OP_deref_type:
	case DW_OP_GNU_deref_type:
		push_typed(machine, op, dereference(machine, op->number));
		break;
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		push_typed(machine, op, operand__register(moment, op->number));
		break;
	case DW_OP_const_type:
	case DW_OP_GNU_const_type:
		push_typed(machine, op, operand__read_indirect(moment, machine->attribute, op));
		break;
	case DW_OP_convert:
	case DW_OP_GNU_convert:
	case DW_OP_reinterpret:
	case DW_OP_GNU_reinterpret:
		push_typed(machine, op, pop(machine).fetch);
		break;
	default:
		operand = operand__read(moment, machine->attribute, op);
		if (operand)
			push(machine, operand);
		else if (!run_stack_op(machine, op))
			run_operator(machine, op);
	}
}

static const struct location *read_implicit_pointer(const struct machine *machine,
						    const Dwarf_Op *op)
{
	struct moment inner = *machine->moment;
	Dwarf_Die variable;

	if (!machine->has_frame_base || ++inner.nesting > NESTING_LIMIT ||
	    dwarf_getlocation_die(machine->attribute, op, &variable))
		return location__nowhere(machine->arena, not_understood);
	return location__new(
		machine->arena,
		(struct location){ LOCATION_POINTER, .bits = op->number2 * 8,
				   .part = variable__read_location(&inner, &variable) });
}

/* Returns the location that @op names all by itself, or NULL if it computes. */
static const struct location *read_final(struct machine *machine, const Dwarf_Op *op)
{
	Dwarf_Block block;

	switch (op->atom) {
	case DW_OP_reg0 ... DW_OP_reg31:
		return location__value(machine->arena,
				       operand__register(machine->moment, op->atom - DW_OP_reg0));
	case DW_OP_regx:
		return location__value(machine->arena,
				       operand__register(machine->moment, op->number));
	case DW_OP_stack_value:
		return location__value(machine->arena, pop(machine).fetch);
	case DW_OP_implicit_value:
		if (dwarf_getlocation_implicit_value(machine->attribute, op, &block))
			return location__nowhere(machine->arena, not_understood);
		return operand__bytes(machine->arena, block.data, block.length);
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
		return read_implicit_pointer(machine, op);
	default:
		return NULL;
	}
}

static const struct location *run(struct machine machine, const Dwarf_Op *op);

/* Only forward: a loop has no fetch. */
static const struct location *jump(const struct machine *machine, const Dwarf_Op *op)
{
	const uint64_t landing = op->offset + 3 + (uint64_t)(int16_t)op->number;

	if ((int16_t)op->number < 0)
		return location__nowhere(machine->arena, not_understood);
	while (op < machine->end && op->offset < landing)
		op++;
	return run(*machine, op);
}

static const struct location *branch(struct machine *machine, const Dwarf_Op *op)
{
	const struct fetch *test = pop(machine).fetch;
	const struct location *taken = jump(machine, op), *not_taken = run(*machine, op + 1);
	struct location chosen = *taken;

	if (taken->kind != not_taken->kind || !taken->fetch)
		return location__nowhere(machine->arena, not_understood);
	chosen.fetch = arithmetic__select(machine->arena, test, taken->fetch, not_taken->fetch);
	return location__new(machine->arena, chosen);
}

static const struct location *run(struct machine machine, const Dwarf_Op *op)
{
	for (; op < machine.end && !machine.failure; op++) {
		const struct location *final = read_final(&machine, op);

		if (final)
			return final;
		if (--*machine.steps_left < 0)
			machine.failure = not_understood;
		else if (op->atom == DW_OP_skip)
			return jump(&machine, op);
		else if (op->atom == DW_OP_bra)
			return branch(&machine, op);
		else
			run_op(&machine, op);
	}
	if (machine.failure || !machine.depth)
		return location__nowhere(machine.arena, machine.failure ?: "it is optimised out");
	return location__memory(machine.arena, pop(&machine).fetch, false);
}

static const struct location *run_piece(const struct moment *moment, Dwarf_Attribute *attribute,
					const Dwarf_Op *ops, size_t count, bool has_frame_base)
{
	int steps_left = STEP_LIMIT;

	if (!count)
		return location__nowhere(moment->resolver->arena, "it is optimised out");
	if (ops[count - 1].atom == DW_OP_GNU_uninit)
		return location__nowhere(moment->resolver->arena, "it has not been set yet");
	return run((struct machine){ moment, moment->resolver->arena, attribute, ops + count,
				     has_frame_base, &steps_left },
		   ops);
}

static bool ends_piece(const Dwarf_Op *op)
{
	return op->atom == DW_OP_piece || op->atom == DW_OP_bit_piece;
}

const struct location *evaluate__location(const struct moment *moment, Dwarf_Attribute *attribute,
					  const Dwarf_Op *ops, size_t count)
{
	struct arena *arena = moment->resolver->arena;
	const struct location *whole = NULL;

	if (!count || !ends_piece(&ops[count - 1]))
		return run_piece(moment, attribute, ops, count, true);
	if (count > STEP_LIMIT)
		return location__nowhere(arena, not_understood);
	while (count) {
		const Dwarf_Op *mark = &ops[--count];
		const uint64_t bits = mark->atom == DW_OP_piece ? mark->number * 8 : mark->number;
		const struct location *part;

		while (count && !ends_piece(&ops[count - 1]))
			count--;
		part = run_piece(moment, attribute, ops + count, (size_t)(mark - ops) - count,
				 true);
		if (mark->atom == DW_OP_bit_piece && mark->number2)
			part = location__value(arena, location__read(arena, part, mark->number2,
								     (unsigned int)MIN(bits, 64),
								     false, true));
		whole = location__join(arena, part, bits, whole);
	}
	return whole;
}

const struct fetch *evaluate__number(const struct moment *moment, Dwarf_Attribute *attribute,
				     const Dwarf_Op *ops, size_t count)
{
	return run_piece(moment, attribute, ops, count, false)->fetch
		       ?: fetch__unavailable(moment->resolver->arena, not_understood);
}
