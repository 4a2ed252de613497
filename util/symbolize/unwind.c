/* libdw reads the call frame information; its rules come as DWARF expressions, which run here. */
#include "util/symbolize/unwind.h"

#include <dwarf.h>
#include <string.h>

#include "util/base/cursor.h"
#include "util/plan/fetch.h"

enum {
	DEPTH_LIMIT = 8,
};

#define BIT(number) (1ULL << (number))

static void set_register(struct unwinder *unwinder, unsigned int number, uint64_t value)
{
	unwinder->registers[number] = value;
	unwinder->known |= BIT(number);
}

static bool get_register(const struct unwinder *unwinder, uint64_t number, uint64_t *ret)
{
	if (number >= ARCH_REGISTER_LIMIT || !(unwinder->known & BIT(number)))
		return false;
	*ret = unwinder->registers[number];
	return true;
}

bool unwinder__init(struct unwinder *unwinder, const struct arch *arch, const struct raw_stack *raw)
{
	*unwinder = (struct unwinder){ .arch = arch, .raw = raw };
	for (unsigned int i = 0; arch && raw->registers && i < ARCH_REGISTER_LIMIT; i++) {
		const uint64_t bit = BIT(arch->registers[i].perf_index);

		if (arch->registers[i].name && (raw->register_mask & bit))
			set_register(unwinder, i,
				     raw->registers[__builtin_popcountll(raw->register_mask &
									 (bit - 1))]);
	}
	return arch && get_register(unwinder, arch->stack_pointer, &unwinder->memory_start) &&
	       get_register(unwinder, arch->program_counter, &unwinder->pc);
}

static bool read_word(struct unwinder *unwinder, uint64_t address, uint64_t *ret)
{
	const uint64_t offset = address - unwinder->memory_start;

	if (address < unwinder->memory_start)
		return false;
	if (offset > unwinder->raw->memory_size ||
	    unwinder->raw->memory_size - offset < unwinder->arch->word_size) {
		unwinder->ran_out = true;
		return false;
	}
	*ret = bytes__number(unwinder->raw->memory + offset, unwinder->arch->word_size);
	return true;
}

struct cfi_machine {
	struct unwinder *unwinder;
	uint64_t cfa;
	uint64_t stack[DEPTH_LIMIT];
	size_t depth;
	bool is_value; /* the result is not the address of one */
};

static bool push(struct cfi_machine *machine, uint64_t value)
{
	if (machine->depth == DEPTH_LIMIT)
		return false;
	machine->stack[machine->depth++] = value;
	return true;
}

static bool push_register(struct cfi_machine *machine, uint64_t number, uint64_t offset)
{
	uint64_t value;

	return get_register(machine->unwinder, number, &value) && push(machine, value + offset);
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	static const enum fetch_op ops[UINT8_MAX + 1] = {
		[DW_OP_plus] = FETCH_ADD,	[DW_OP_minus] = FETCH_SUBTRACT,
		[DW_OP_mul] = FETCH_MULTIPLY,	[DW_OP_and] = FETCH_AND,
		[DW_OP_shl] = FETCH_SHIFT_LEFT, [DW_OP_ge] = FETCH_LESS,
	};

	if (!ops[atom])
		return false;
	*left = fetch__apply(&(struct fetch){ .op = ops[atom] }, *left, right) ^ (atom == DW_OP_ge);
	return true;
}

/* Knows what compilers, linkers and the C library's signal frames use. */
static bool execute(struct cfi_machine *machine, const Dwarf_Op *op)
{
	uint64_t *top = machine->depth ? &machine->stack[machine->depth - 1] : NULL;

	machine->is_value |= op->atom == DW_OP_stack_value || op->atom == DW_OP_regx;
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return push(machine, machine->cfa);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(machine, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, op->atom - DW_OP_breg0, op->number);
	case DW_OP_regx:
	case DW_OP_bregx:
		return push_register(machine, op->number,
				     op->atom == DW_OP_bregx ? op->number2 : 0);
	case DW_OP_stack_value:
		return true;
	case DW_OP_plus_uconst:
		return top && combine(DW_OP_plus, top, op->number);
	case DW_OP_deref:
		return top && read_word(machine->unwinder, *top, top);
	case DW_OP_drop:
		return top && machine->depth--;
	default:
		return machine->depth >= 2 &&
		       combine(op->atom, top - 1, machine->stack[--machine->depth]);
	}
}

static bool evaluate(struct cfi_machine *machine, const Dwarf_Op *ops, size_t count, uint64_t *ret)
{
	for (size_t i = 0; i < count; i++) {
		if (!execute(machine, &ops[i]))
			return false;
	}
	if (!machine->depth)
		return false;
	*ret = machine->stack[machine->depth - 1];
	return machine->is_value || read_word(machine->unwinder, *ret, ret);
}

/* In an epilogue a rule may still name a slot below the stack pointer, which was popped already. */
static bool restore(struct unwinder *unwinder, Dwarf_Frame *rules, uint64_t cfa, int number,
		    uint64_t *ret)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(rules, number, room, &ops, &count) != 0)
		return false;
	if (count && evaluate(&(struct cfi_machine){ unwinder, .cfa = cfa }, ops, count, ret))
		return true;
	/* libdw says "same value" with no expression, and does not know that x86-64 keeps %rbx. */
	return !unwinder->ran_out && (!ops || (unwinder->arch->callee_saved & BIT(number))) &&
	       get_register(unwinder, number, ret);
}

static bool step_by_rules(struct unwinder *unwinder, Dwarf_Frame *rules, struct unwinder *caller)
{
	bool is_signal = false;
	const int link = dwarf_frame_info(rules, NULL, NULL, &is_signal);
	const uint64_t wanted =
		is_signal ? BIT(unwinder->arch->program_counter) - 1
			  : unwinder->arch->callee_saved | BIT(unwinder->arch->frame_pointer);
	uint64_t cfa, value;
	Dwarf_Op *ops;
	size_t count;

	if (link < 0 || link >= ARCH_REGISTER_LIMIT || dwarf_frame_cfa(rules, &ops, &count) != 0 ||
	    !evaluate(&(struct cfi_machine){ unwinder, .is_value = true }, ops, count, &cfa) ||
	    !restore(unwinder, rules, cfa, link, &caller->pc))
		return false;
	for (uint64_t left = wanted; left; left &= left - 1) {
		if (restore(unwinder, rules, cfa, __builtin_ctzll(left), &value))
			set_register(caller, __builtin_ctzll(left), value);
	}
	set_register(caller, unwinder->arch->stack_pointer, cfa);
	caller->is_return = !is_signal;
	return true;
}

/* Nothing is pushed yet but the return address, so the frame pointer is still the caller's. */
static bool step_from_entry(struct unwinder *unwinder, struct unwinder *caller)
{
	const uint64_t stack_pointer = unwinder__stack_pointer(unwinder);

	caller->known = unwinder->known;
	set_register(caller, unwinder->arch->stack_pointer,
		     stack_pointer + unwinder->arch->pushed_by_call);
	if (unwinder->arch->pushed_by_call)
		return read_word(unwinder, stack_pointer, &caller->pc);
	return get_register(unwinder, unwinder->arch->link_register, &caller->pc);
}

/* The vDSO's stub for system calls shows by the registers that it has just pushed. */
static bool step_from_vdso(struct unwinder *unwinder, struct unwinder *caller)
{
	const struct register_list *pushed = &unwinder->arch->pushed_by_vdso;
	uint64_t at = unwinder__stack_pointer(unwinder), saved, now;

	if (!pushed->count || unwinder->is_return)
		return false;
	for (size_t i = 0; i < pushed->count; i++, at += unwinder->arch->word_size)
		if (!read_word(unwinder, at, &saved) ||
		    !get_register(unwinder, pushed->numbers[i], &now) || saved != now)
			return false;
	caller->known = unwinder->known;
	set_register(caller, unwinder->arch->stack_pointer, at + unwinder->arch->pushed_by_call);
	return read_word(unwinder, at, &caller->pc);
}

static bool step_by_frame_pointer(struct unwinder *unwinder, struct unwinder *caller)
{
	const uint64_t word = unwinder->arch->word_size;
	uint64_t frame, outer;

	if (!get_register(unwinder, unwinder->arch->frame_pointer, &frame) ||
	    frame - unwinder->memory_start >= unwinder->raw->memory_size ||
	    !read_word(unwinder, frame, &outer) || !read_word(unwinder, frame + word, &caller->pc))
		return false;
	set_register(caller, unwinder->arch->frame_pointer, outer);
	set_register(caller, unwinder->arch->stack_pointer, frame + 2 * word);
	return true;
}

bool unwinder__step(struct unwinder *unwinder, const struct resolved_ip *ip)
{
	struct unwinder caller = *unwinder;
	bool has_moved;

	caller.known = 0;
	caller.is_return = true;
	if (ip->rules)
		has_moved = step_by_rules(unwinder, ip->rules, &caller);
	else if (ip->is_entry && !unwinder->is_return)
		has_moved = step_from_entry(unwinder, &caller);
	else
		has_moved = step_from_vdso(unwinder, &caller) ||
			    step_by_frame_pointer(unwinder, &caller);
	/* Only a function that was interrupted can share its caller's stack pointer. */
	if (!has_moved || !caller.pc ||
	    (caller.is_return && unwinder__stack_pointer(&caller) <
					 unwinder__stack_pointer(unwinder) + unwinder->is_return))
		return false;
	caller.pc &= ~caller.arch->signature_bits;
	set_register(&caller, caller.arch->program_counter, caller.pc);
	*unwinder = caller;
	return true;
}
