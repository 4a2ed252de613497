/*
 * DWARF's stack machine, run on fetches instead of numbers, so that the result is a recipe that a
 * probe can follow. A branch runs both ways and selects by arithmetic. In order: the operators, the
 * frame base, the operands, and the machine.
 */
#include "util/resolve/value/evaluate.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "util/plan/arithmetic.h"
#include "util/resolve/code/body.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/dwarf/views.h"
#include "util/resolve/value/ctype.h"
#include "util/resolve/value/location.h"
#include "util/resolve/value/tls.h"

/* A number on the stack. A narrow one is kept extended to 64 bits. */
struct stack_term {
	const struct fetch *fetch;
	unsigned int width; /* in bits; 0 for the untyped word */
	bool is_signed;
};

#define APPLY(op, left, right) fetch__binary(arena, FETCH_##op, left, right)
#define NUMBER(number) fetch__constant(arena, number)

/* Gives @fetch the type of @like. */
static struct stack_term stack_term__as(struct arena *arena, const struct fetch *fetch,
					struct stack_term like)
{
	like.fetch = like.width ? fetch__bits(arena, fetch, 0, like.width, like.is_signed) : fetch;
	return like;
}

static const struct fetch *arithmetic__select(struct arena *arena, const struct fetch *test,
					      const struct fetch *if_set,
					      const struct fetch *if_zero)
{
	const struct fetch *is_zero = APPLY(EQUAL, test, NUMBER(0));

	return APPLY(ADD, APPLY(MULTIPLY, is_zero, if_zero),
		     APPLY(MULTIPLY, APPLY(XOR, is_zero, NUMBER(1)), if_set));
}

/* Each returns NULL if @op is not an operator with that many operands. */
static const struct fetch *arithmetic__unary(struct arena *arena, unsigned int op,
					     struct stack_term a)
{
	switch (op) {
	case DW_OP_neg:
		return APPLY(SUBTRACT, NUMBER(0), a.fetch);
	case DW_OP_not:
		return APPLY(XOR, a.fetch, NUMBER(-1));
	case DW_OP_abs:
		return fetch__with_sign(arena, a.fetch, a.fetch);
	default:
		return NULL;
	}
}

static const struct fetch *reinterpret(struct arena *arena, struct stack_term term, bool is_signed)
{
	term.is_signed = is_signed;
	return stack_term__as(arena, term.fetch, term).fetch;
}

static const struct fetch *arithmetic__binary(struct arena *arena, unsigned int op,
					      struct stack_term a, struct stack_term b)
{
	/* The untyped word is signed in comparisons and divisions, and unsigned in a remainder. */
	const bool is_signed = a.is_signed || !a.width;
	const struct fetch *x = a.fetch, *y = b.fetch;

	switch (op) {
	case DW_OP_plus:
		return APPLY(ADD, x, y);
	case DW_OP_minus:
		return APPLY(SUBTRACT, x, y);
	case DW_OP_mul:
		return APPLY(MULTIPLY, x, y);
	case DW_OP_div:
		return fetch__divide(arena, x, y, is_signed);
	case DW_OP_mod:
		return APPLY(SUBTRACT, x,
			     APPLY(MULTIPLY, fetch__divide(arena, x, y, a.is_signed), y));
	case DW_OP_and:
		return APPLY(AND, x, y);
	case DW_OP_or:
		return APPLY(OR, x, y);
	case DW_OP_xor:
		return APPLY(XOR, x, y);
	case DW_OP_shl:
		return APPLY(SHIFT_LEFT, x, y);
	case DW_OP_shr:
		return APPLY(SHIFT_RIGHT, reinterpret(arena, a, false), y);
	case DW_OP_shra:
		return APPLY(SHIFT_SIGNED, reinterpret(arena, a, true), y);
	case DW_OP_eq:
		return APPLY(EQUAL, x, y);
	case DW_OP_ne:
		return APPLY(XOR, APPLY(EQUAL, x, y), NUMBER(1));
	case DW_OP_lt:
		return fetch__less(arena, x, y, is_signed);
	case DW_OP_gt:
		return fetch__less(arena, y, x, is_signed);
	case DW_OP_le:
		return APPLY(XOR, fetch__less(arena, y, x, is_signed), NUMBER(1));
	case DW_OP_ge:
		return APPLY(XOR, fetch__less(arena, x, y, is_signed), NUMBER(1));
	default:
		return NULL;
	}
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

const struct fetch *frame__bare_address(struct resolver *resolver)
{
	return fetch__offset(resolver->arena,
			     fetch__register(resolver->arena, resolver->arch->stack_pointer),
			     resolver->arch->pushed_by_call);
}

static const struct fetch *evaluate__number(const struct eval_context *eval,
					    Dwarf_Attribute *attribute, const Dwarf_Op *ops,
					    size_t count);

const struct fetch *frame__address(const struct eval_context *eval)
{
	struct resolver *resolver = eval->resolver;
	const struct srcloc *srcloc = eval->srcloc;
	g_autoptr(Dwarf_Frame) frame = NULL;
	Dwarf_Op *ops;
	size_t count;

	if (srcloc->is_entry && !srcloc->is_inlined)
		return frame__bare_address(resolver);
	frame = target__frame_at(resolver->target, srcloc->address);
	if (!frame || dwarf_frame_cfa(frame, &ops, &count) || !count)
		return fetch__unavailable(resolver->arena,
					  "the file has no unwind rules for this address");
	return evaluate__number(eval, NULL, ops, count);
}

/* The rule once the frame is built: at the first instruction in it that does not build it. */
static struct cfa_rule built_rule(struct resolver *resolver, const struct srcloc *srcloc)
{
	const struct arch *arch = resolver->arch;
	const uint64_t builders = 1ULL << arch->stack_pointer | 1ULL << arch->frame_pointer;
	const struct body *body = body__of(resolver, srcloc);

	array_for_each (const struct instruction, instruction, body->instructions)
		if ((instruction->flow == FLOW_CALL || !(instruction->written & builders)) &&
		    !frame__is_bare(resolver, instruction->address))
			return cfa_rule__at(resolver, instruction->address);
	return cfa_rule__at_entry(arch);
}

/*
 * LLVM names a register as the base, and means its value once the frame is built. In a prologue or
 * an epilogue, or while arguments are pushed, the register is elsewhere.
 */
static const struct fetch *register_base(const struct eval_context *eval, const struct fetch *base)
{
	struct resolver *resolver = eval->resolver;
	const struct cfa_rule built = built_rule(resolver, eval->srcloc);

	if (cfa_rule__equal(cfa_rule__at(resolver, eval->srcloc->address), built))
		return base;
	if (built.base != (uint64_t)base->number)
		return fetch__unavailable(resolver->arena,
					  "the function's frame is not set up here");
	return fetch__offset(resolver->arena, frame__address(eval), -built.offset);
}

/* What DW_OP_fbreg counts from. */
static const struct fetch *frame__base(const struct eval_context *eval)
{
	struct arena *arena = eval->resolver->arena;
	Dwarf_Die subprogram = eval->srcloc->subprogram;
	const struct fetch *base;
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_getlocation_addr(dwarf_attr(&subprogram, DW_AT_frame_base, &attribute),
				   eval->srcloc->address, &ops, &count, 1) != 1)
		return fetch__unavailable(arena, "the function has no frame base here");
	base = evaluate__number(eval, &attribute, ops, count);
	return base->op == FETCH_REGISTER && ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31
		       ? register_base(eval, base)
		       : base;
}

static const struct fetch *operand__register(const struct eval_context *eval, uint64_t number)
{
	const struct resolver *resolver = eval->resolver;

	if (number < ARCH_REGISTER_LIMIT && resolver->arch->registers[number].name &&
	    number != resolver->arch->program_counter)
		return fetch__register(resolver->arena, (unsigned int)number);
	return fetch__unavailable(resolver->arena, LOCATION_IN_VECTOR_REGISTER);
}

/* An object whose bytes are in the debug data. */
static const struct location *operand__bytes(struct arena *arena, const uint8_t *bytes, size_t size)
{
	enum {
		LONGEST = 2048
	};
	const struct location *whole = NULL;

	size = MIN(size, LONGEST);
	for (size_t words = (size + 7) / 8; words--;) {
		const size_t length = MIN(size - words * 8, sizeof(uint64_t));
		const struct location *part;
		uint64_t word = 0;

		memcpy(&word, bytes + words * 8, length);
		part = location__value(arena,
				       fetch__constant(arena, (int64_t)GUINT64_FROM_LE(word)));
		whole = size <= sizeof(word) ? part
					     : location__join(arena, part, length * 8, whole);
	}
	return whole ?: location__nowhere(arena, "it is optimised out");
}

/* The number or the address that @op has in a table or a block of its own, or NULL. */
static const struct fetch *operand__read_indirect(const struct eval_context *eval,
						  Dwarf_Attribute *attribute, const Dwarf_Op *op)
{
	struct arena *arena = eval->resolver->arena;
	Dwarf_Attribute value;
	Dwarf_Block block;
	Dwarf_Word number;

	if (dwarf_getlocation_attr(attribute, op, &value))
		return NULL;
	if (!dwarf_formaddr(&value, &number))
		return eval_context__static(eval, number);
	if (!dwarf_formudata(&value, &number))
		return fetch__constant(arena, (int64_t)number);
	return dwarf_formblock(&value, &block)
		       ? NULL
		       : operand__bytes(arena, block.data, block.length)->fetch;
}

/* Whether straight code leads from the function's entry to here, and leaves @number alone. */
static bool keeps_entry_value(const struct eval_context *eval, int64_t number)
{
	Dwarf_Die subprogram = eval->srcloc->subprogram;
	const struct body *body;
	uint64_t entry;

	if (!die__entry(&subprogram, &entry))
		return false;
	if (entry == eval->srcloc->address)
		return true;
	body = body__of(eval->resolver, eval->srcloc);
	for (int index = body__find(body, eval->srcloc->address);
	     body__falls_into(body, index) && body->first_jumper[index] < 0;) {
		const struct instruction *before = body__at(body, --index);

		if (before->flow == FLOW_CALL || before->written >> number & 1)
			return false;
		if (before->address == entry)
			return body->first_jumper[index] < 0;
	}
	return false;
}

static const struct fetch *read_entry_value(const struct eval_context *eval,
					    Dwarf_Attribute *attribute, const Dwarf_Op *op)
{
	const struct fetch *value = NULL;
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_getlocation_attr(attribute, op, &inner) &&
	    !dwarf_getlocation(&inner, &ops, &count) && count == 1 && ops->atom >= DW_OP_reg0 &&
	    ops->atom <= DW_OP_reg31)
		value = operand__register(eval, ops->atom - DW_OP_reg0);
	if (value && value->op == FETCH_REGISTER && keeps_entry_value(eval, value->number))
		return value;
	return fetch__unavailable(eval->resolver->arena,
				  "its register has been reused since the function's entry");
}

/* Returns what @op pushes, or NULL if it is not such an operation. */
static const struct fetch *operand__read(const struct eval_context *eval,
					 Dwarf_Attribute *attribute, const Dwarf_Op *op)
{
	struct arena *arena = eval->resolver->arena;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return fetch__constant(arena, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return fetch__constant(arena, (int64_t)op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return fetch__offset(arena, operand__register(eval, op->atom - DW_OP_breg0),
				     (int64_t)op->number);
	case DW_OP_bregx:
		return fetch__offset(arena, operand__register(eval, op->number),
				     (int64_t)op->number2);
	case DW_OP_call_frame_cfa:
		return attribute ? frame__address(eval) : NULL;
	case DW_OP_addr:
		return eval_context__static(eval, op->number);
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
	case DW_OP_constx:
	case DW_OP_GNU_const_index:
		return operand__read_indirect(eval, attribute, op);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return read_entry_value(eval, attribute, op);
	case DW_OP_GNU_parameter_ref:
		return fetch__unavailable(
			arena, "the optimiser stopped passing it to this copy of the function");
	default:
		return NULL;
	}
}

enum {
	STACK_LIMIT = 32,
	STEP_LIMIT = 1000,
	NESTING_LIMIT = 4
};

/* Copied at each branch. */
struct dwarf_machine {
	const struct eval_context *eval;
	struct arena *arena;
	Dwarf_Attribute *attribute;
	const Dwarf_Op *end;
	bool has_frame_base;
	int *steps_left;
	struct stack_term stack[STACK_LIMIT];
	size_t depth;
	const char *failure;
};

static const char not_understood[] = "its location has a form that probe cannot compute";

static void push_term(struct dwarf_machine *machine, struct stack_term term)
{
	if (machine->depth == STACK_LIMIT || !term.fetch)
		machine->failure = not_understood;
	else
		machine->stack[machine->depth++] = term;
}

static void push(struct dwarf_machine *machine, const struct fetch *fetch)
{
	push_term(machine, (struct stack_term){ fetch });
}

static struct stack_term peek(struct dwarf_machine *machine, uint64_t below)
{
	if (below < machine->depth)
		return machine->stack[machine->depth - 1 - below];
	return (struct stack_term){ fetch__unavailable(machine->arena, not_understood) };
}

static struct stack_term pop(struct dwarf_machine *machine)
{
	const struct stack_term top = peek(machine, 0);

	machine->depth -= machine->depth > 0;
	return top;
}

/* Pushes @fetch as the base type that @op names. Type 0 is the untyped word. */
static void push_typed(struct dwarf_machine *machine, const Dwarf_Op *op, const struct fetch *fetch)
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
		push_term(machine,
			  stack_term__as(machine->arena, fetch,
					 (struct stack_term){ NULL, (unsigned int)type.size * 8,
							      type.is_signed }));
}

static const struct fetch *dereference(struct dwarf_machine *machine, uint64_t size)
{
	const struct location *memory = location__memory(machine->arena, pop(machine).fetch, false);

	if (!size || size > sizeof(uint64_t))
		return NULL;
	return location__read(machine->arena, memory, 0, (unsigned int)size * 8, false, true);
}

static bool run_stack_op(struct dwarf_machine *machine, const Dwarf_Op *op)
{
	struct stack_term top, second, third;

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
		third = op->atom == DW_OP_rot ? pop(machine) : (struct stack_term){ 0 };
		push_term(machine, top);
		if (third.fetch)
			push_term(machine, third);
		push_term(machine, second);
		return true;
	default:
		return op->atom == DW_OP_nop;
	}
}

/* Where the untyped word is narrower than a fetch, it takes the sign that @op gives it. */
static struct stack_term pop_operand(struct dwarf_machine *machine, const Dwarf_Op *op)
{
	const unsigned int width = machine->eval->resolver->arch->word_size * 8;
	struct stack_term term = pop(machine);
	const bool moves =
		op->atom == DW_OP_plus_uconst || op->atom == DW_OP_plus || op->atom == DW_OP_minus;

	if (!term.width && (!moves || term.fetch->op == FETCH_CONSTANT))
		term.fetch = fetch__bits(machine->arena, term.fetch, 0, width,
					 moves || op->atom == DW_OP_abs || op->atom == DW_OP_div ||
						 op->atom == DW_OP_shra ||
						 (op->atom >= DW_OP_eq && op->atom <= DW_OP_ne));
	return term;
}

static void run_operator(struct dwarf_machine *machine, const Dwarf_Op *op)
{
	struct stack_term a = pop_operand(machine, op), b = a;
	const struct fetch *result =
		op->atom == DW_OP_plus_uconst
			? fetch__offset(machine->arena, a.fetch, (int64_t)op->number)
			: arithmetic__unary(machine->arena, op->atom, a);

	if (!result) {
		a = pop_operand(machine, op);
		result = arithmetic__binary(machine->arena, op->atom, a, b);
	}
	if (!result || (op->atom >= DW_OP_eq && op->atom <= DW_OP_ne))
		push(machine, result);
	else
		push_term(machine, stack_term__as(machine->arena, result, a));
}

static void run_op(struct dwarf_machine *machine, const Dwarf_Op *op)
{
	const struct eval_context *eval = machine->eval;
	const struct fetch *operand;

	switch (op->atom) {
	case DW_OP_fbreg:
		push(machine,
		     machine->has_frame_base
			     ? fetch__offset(machine->arena, frame__base(eval), (int64_t)op->number)
			     : NULL);
		break;
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		operand = pop(machine).fetch;
		push(machine, operand->op == FETCH_CONSTANT
				      ? tls__address(eval, (uint64_t)operand->number)
				      : NULL);
		break;
	case DW_OP_deref:
	case DW_OP_deref_size:
		push(machine,
		     dereference(machine, op->atom == DW_OP_deref ? eval->resolver->arch->word_size
								  : op->number));
		break;
	case DW_OP_deref_type:
	case DW_OP_GNU_deref_type:
		push_typed(machine, op, dereference(machine, op->number));
		break;
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		push_typed(machine, op, operand__register(eval, op->number));
		break;
	case DW_OP_const_type:
	case DW_OP_GNU_const_type:
		push_typed(machine, op, operand__read_indirect(eval, machine->attribute, op));
		break;
	case DW_OP_convert:
	case DW_OP_GNU_convert:
	case DW_OP_reinterpret:
	case DW_OP_GNU_reinterpret:
		push_typed(machine, op, pop(machine).fetch);
		break;
	default:
		operand = operand__read(eval, machine->attribute, op);
		if (operand)
			push(machine, operand);
		else if (!run_stack_op(machine, op))
			run_operator(machine, op);
	}
}

static const struct location *read_implicit_pointer(const struct dwarf_machine *machine,
						    const Dwarf_Op *op)
{
	struct eval_context inner = *machine->eval;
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
static const struct location *read_final(struct dwarf_machine *machine, const Dwarf_Op *op)
{
	Dwarf_Block block;

	switch (op->atom) {
	case DW_OP_reg0 ... DW_OP_reg31:
		return location__value(machine->arena,
				       operand__register(machine->eval, op->atom - DW_OP_reg0));
	case DW_OP_regx:
		return location__value(machine->arena,
				       operand__register(machine->eval, op->number));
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

static const struct location *run(struct dwarf_machine machine, const Dwarf_Op *op);

/* Only forward: a loop has no fetch. */
static const struct location *jump(const struct dwarf_machine *machine, const Dwarf_Op *op)
{
	const uint64_t landing = op->offset + 3 + (uint64_t)(int16_t)op->number;

	if ((int16_t)op->number < 0)
		return location__nowhere(machine->arena, not_understood);
	while (op < machine->end && op->offset < landing)
		op++;
	return run(*machine, op);
}

static const struct location *branch(struct dwarf_machine *machine, const Dwarf_Op *op)
{
	const struct fetch *test = pop(machine).fetch;
	const struct location *taken = jump(machine, op), *not_taken = run(*machine, op + 1);
	struct location chosen = *taken;

	if (taken->kind != not_taken->kind || !taken->fetch)
		return location__nowhere(machine->arena, not_understood);
	chosen.fetch = arithmetic__select(machine->arena, test, taken->fetch, not_taken->fetch);
	return location__new(machine->arena, chosen);
}

static const struct location *run(struct dwarf_machine machine, const Dwarf_Op *op)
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

static const struct location *run_piece(const struct eval_context *eval, Dwarf_Attribute *attribute,
					const Dwarf_Op *ops, size_t count, bool has_frame_base)
{
	int steps_left = STEP_LIMIT;

	if (!count)
		return location__nowhere(eval->resolver->arena, "it is optimised out");
	if (ops[count - 1].atom == DW_OP_GNU_uninit)
		return location__nowhere(eval->resolver->arena, "it has not been set yet");
	return run((struct dwarf_machine){ eval, eval->resolver->arena, attribute, ops + count,
					   has_frame_base, &steps_left },
		   ops);
}

static bool ends_piece(const Dwarf_Op *op)
{
	return op->atom == DW_OP_piece || op->atom == DW_OP_bit_piece;
}

/* @attribute is where the expression came from, or NULL for an unwind rule. */
static const struct location *evaluate__location(const struct eval_context *eval,
						 Dwarf_Attribute *attribute, const Dwarf_Op *ops,
						 size_t count)
{
	struct arena *arena = eval->resolver->arena;
	const struct location *whole = NULL;

	if (!count || !ends_piece(&ops[count - 1]))
		return run_piece(eval, attribute, ops, count, true);
	if (count > STEP_LIMIT)
		return location__nowhere(arena, not_understood);
	while (count) {
		const Dwarf_Op *mark = &ops[--count];
		const uint64_t bits = mark->atom == DW_OP_piece ? mark->number * 8 : mark->number;
		const struct location *part;

		while (count && !ends_piece(&ops[count - 1]))
			count--;
		part = run_piece(eval, attribute, ops + count, (size_t)(mark - ops) - count, true);
		if (mark->atom == DW_OP_bit_piece && mark->number2)
			part = location__value(arena, location__read(arena, part, mark->number2,
								     (unsigned int)MIN(bits, 64),
								     false, true));
		whole = location__join(arena, part, bits, whole);
	}
	return whole;
}

/* For an expression that gives one number, and refers to no frame base. */
static const struct fetch *evaluate__number(const struct eval_context *eval,
					    Dwarf_Attribute *attribute, const Dwarf_Op *ops,
					    size_t count)
{
	return run_piece(eval, attribute, ops, count, false)->fetch
		       ?: fetch__unavailable(eval->resolver->arena, not_understood);
}

static const struct location *read_constant(struct arena *arena, Dwarf_Attribute *value)
{
	const char *text = dwarf_formstring(value);
	Dwarf_Block block;
	Dwarf_Word number;

	/* gcc writes a negative number as signed, and any other in the fewest bytes. */
	if (!dwarf_formudata(value, &number))
		return location__value(arena, fetch__constant(arena, (int64_t)number));
	if (text)
		return operand__bytes(arena, (const uint8_t *)text, strlen(text) + 1);
	if (!dwarf_formblock(value, &block))
		return operand__bytes(arena, block.data, block.length);
	return location__nowhere(arena, "its constant value has an unknown form");
}

static bool is_static(const Dwarf_Op *ops, size_t count)
{
	return count == 1 && (ops->atom == DW_OP_addr || ops->atom == DW_OP_addrx ||
			      ops->atom == DW_OP_GNU_addr_index);
}

/*
 * When LLVM 14 spills what a variable is computed from, it leaves out the load, and computes with
 * the address of the slot. A true address in the frame is one that the code forms too.
 */
static bool lacks_load(const struct eval_context *eval, Dwarf_Attribute *attribute,
		       const Dwarf_Op *ops, size_t count)
{
	const struct fetch *slot;

	if (count < 3 || ops[count - 1].atom != DW_OP_stack_value || ops[1].atom == DW_OP_deref ||
	    ops[1].atom == DW_OP_deref_size ||
	    (ops->atom != DW_OP_fbreg &&
	     ops->atom != DW_OP_breg0 + eval->resolver->arch->stack_pointer))
		return false;
	slot = run_piece(eval, attribute, ops, 1, true)->fetch;
	array_for_each (const struct instruction, at,
			body__of(eval->resolver, eval->srcloc)->instructions)
		if (slot && at->move.kind == MOVES_SUM &&
		    fetch__is_register_plus(slot, at->move.base, at->move.offset))
			return false;
	return true;
}

const struct location *variable__read_location(const struct eval_context *eval, Dwarf_Die *die)
{
	static const char adrift[] =
		"the debug data does not tie this address to one copy of the function";
	struct arena *arena = eval->resolver->arena;
	const struct srcloc *srcloc = eval->srcloc;
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(die, DW_AT_location, &attribute) &&
	    dwarf_attr_integrate(die, DW_AT_const_value, &attribute))
		return srcloc->is_outside_ranges ? location__nowhere(arena, adrift)
						 : read_constant(arena, &attribute);
	if (!dwarf_attr_integrate(die, DW_AT_location, &attribute))
		return location__nowhere(arena, "it is optimised out");
	if (!dwarf_getlocation(&attribute, &ops, &count)) {
		if (srcloc->is_outside_ranges && !is_static(ops, count))
			return location__nowhere(arena, adrift);
	} else if (!views__find_location(die, &attribute, srcloc->address, srcloc->view, &ops,
					 &count)) {
		return location__nowhere(arena, "it is optimised out at this address");
	}
	if (die__is_from_clang(die) && lacks_load(eval, &attribute, ops, count))
		return location__nowhere(
			arena, "its debug data may mistake a stack slot for the value in it");
	return evaluate__location(eval, &attribute, ops, count);
}

const struct location *variable__read_first_location(const struct eval_context *eval,
						     Dwarf_Die *die)
{
	struct list_entry first = { 0 };
	Dwarf_Attribute list;

	if (!dwarf_attr(die, DW_AT_location, &list) || !list_entry__next(&list, &first))
		return NULL;
	return evaluate__location(eval, &list, first.ops, first.count);
}
