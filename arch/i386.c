/*
 * 32-bit x86 programs, with the System V ABI, as an x86-64 kernel runs them. The instructions are
 * read as x86-64's are, and then get this CPU's register numbers and ways of forming addresses.
 */
#include <elf.h>
#include <glib.h>
#include <string.h>

#include "arch/x86.h"

/* The first eight are in the order of their encodings too. */
enum {
	AX,
	CX,
	DX,
	BX,
	SP,
	BP,
	SI,
	DI,
	IP,
	FLAGS
};

#define BIT(number) (UINT64_C(1) << (number))

/* By x86-64's number. */
static const uint8_t numbers[] = { AX, DX, CX, BX, SI, DI, BP, SP };

static uint64_t renumber_mask(uint64_t mask)
{
	uint64_t renumbered = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		renumbered |= (mask >> i & 1) << numbers[i];
	return renumbered;
}

/* Any register may hold the GOT's address, but a PLT stub has it in %ebx. */
static void note_address(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operand,
			 struct instruction *instruction)
{
	const ZydisRegister base = operand->mem.base;
	const bool has_base = base != ZYDIS_REGISTER_NONE;

	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || decoded->raw.disp.size != 32 ||
	    operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT ||
	    operand->mem.index != ZYDIS_REGISTER_NONE ||
	    operand->mem.segment == ZYDIS_REGISTER_GS || base == ZYDIS_REGISTER_ESP ||
	    instruction->is_padding ||
	    (has_base && instruction->flow != FLOW_NEXT && base != ZYDIS_REGISTER_EBX))
		return;
	instruction->formed = (struct formed_address){
		operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ? FORMS_ADDRESS : FORMS_LOAD, has_base,
		has_base ? base - ZYDIS_REGISTER_EAX : 0,
		has_base ? (uint64_t)operand->mem.disp.value : (uint32_t)operand->mem.disp.value
	};
}

/* Assemblers pad with `lea 0(%esi),%esi` and `mov %esi,%esi`, which the oldest CPUs have too. */
static bool is_padding(const struct x86_decoded *decoded)
{
	const ZydisDecodedOperand *to = decoded->operands, *from = to + 1;

	switch (decoded->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_LEA:
		return from->mem.base == to->reg.value && from->mem.index == ZYDIS_REGISTER_NONE &&
		       !from->mem.disp.value;
	case ZYDIS_MNEMONIC_MOV:
		return to->type == ZYDIS_OPERAND_TYPE_REGISTER && from->type == to->type &&
		       from->reg.value == to->reg.value;
	default:
		return decoded->instruction.mnemonic == ZYDIS_MNEMONIC_ENDBR32;
	}
}

static bool decode(const uint8_t *code, size_t size, uint64_t address, struct instruction *ret)
{
	struct x86_decoded decoded;
	const ZydisDecodedInstruction *raw = &decoded.instruction;

	if (!x86__decode(false, code, size, &decoded))
		return false;
	x86__describe(&decoded, address, ret);
	ret->destination = (uint32_t)ret->destination;
	ret->written = renumber_mask(ret->written);
	ret->read = renumber_mask(ret->read);
	ret->spoils_red_zone = false;
	if (ret->indexed.size && ret->indexed.base >= 0)
		ret->indexed.base = (int8_t)numbers[ret->indexed.base];
	if (is_padding(&decoded)) {
		ret->is_padding = true;
		ret->written = ret->read = 0;
	}
	if (raw->mnemonic == ZYDIS_MNEMONIC_INT) {
		ret->flow = FLOW_CALL;
		ret->written = BIT(AX);
	} else if (ret->flow == FLOW_RETURN) {
		ret->popped = (uint16_t)raw->raw.imm[0].value.u;
	} else if (ret->flow == FLOW_CALL && ret->destination == address + ret->length) {
		/* That is how code learns its own address: a push, and no call. */
		ret->flow = FLOW_NEXT;
		ret->destination = 0;
	}
	for (unsigned int i = 0; i < raw->operand_count; i++)
		note_address(raw, &decoded.operands[i], ret);
	return true;
}

static bool offer_branch(const struct reference *reference, void *visitor)
{
	return reference->flow != FLOW_NEXT && reference_visitor__offer(visitor, *reference);
}

/* Calls and jumps look as on x86-64. A ModRM byte names an address, or an offset from the GOT. */
static bool scan_references(const uint8_t *code, size_t size, uint64_t address,
			    const struct reference_visitor *visitor)
{
	const struct reference_visitor branches = { visitor->first, visitor->last, offer_branch,
						    (void *)visitor };
	uint32_t far;

	for (size_t at = 1; at + sizeof(far) <= size; at++) {
		const bool is_absolute = (code[at - 1] & 0xc7) == 5;

		if (!is_absolute && (!visitor->got || (code[at - 1] & 0xc0) != 0x80))
			continue;
		memcpy(&far, code + at, sizeof(far));
		far += is_absolute ? 0 : (uint32_t)visitor->got;
		if (reference_visitor__offer(visitor, (struct reference){ address + at, far }))
			return true;
	}
	return arch_x86_64.scan_references(code, size, address, &branches);
}

/* The same instruction on x86-64 has a prefix, REX.W. */
static enum stack_write stack_write(const uint8_t *code, size_t size)
{
	/* A function that has aligned its stack takes that back with `lea -4(%ecx),%esp`. */
	if (size < 3 || !memcmp(code, "\x8d\x61\xfc", 3))
		return STACK_KEPT;
	return arch_x86_64.stack_write((const uint8_t[]){ 0x48, code[0], code[1] }, 3);
}

static bool renumber(int *number)
{
	if (*number >= (int)G_N_ELEMENTS(numbers))
		return false;
	*number = *number < 0 ? *number : numbers[*number];
	return true;
}

static bool parse_operand(const char *text, struct operand *ret)
{
	if (!arch_x86_64.parse_operand(text, ret))
		return false;
	ret->index_bits = 32;
	ret->index_is_signed = true;
	return renumber(&ret->base) && renumber(&ret->index);
}

static enum result_class classify_result(const struct aggregate *aggregate G_GNUC_UNUSED)
{
	return RESULT_AT_REGISTER;
}

const struct arch arch_i386 = {
	.name = "32-bit x86",
	.triplet = "i386-linux-gnu",
	.ld_cache_flags = 0x3,
	.word_size = 4,
	.elf_machine = EM_386,
	.irelative = R_386_IRELATIVE,
	/* In the 64-bit kernel's pt_regs. */
	.registers = {
		[AX] = { "ax", 80, 0 }, [CX] = { "cx", 88, 2 }, [DX] = { "dx", 96, 3 },
		[BX] = { "bx", 40, 1 }, [SP] = { "sp", 152, 7 }, [BP] = { "bp", 32, 6 },
		[SI] = { "si", 104, 4 }, [DI] = { "di", 112, 5 }, [IP] = { "ip", 128, 8 },
		[FLAGS] = { "flags", 144, 9 },
	},
	.stack_pointer = SP,
	.frame_pointer = BP,
	.program_counter = IP,
	.result = AX,
	.second_result = DX,
	.pushed_by_call = 4,
	.entry_mark_size = 4,
	.large_structs_on_stack = true,
	.local_calls_vary = true,
	.counts_from_got = true,
	.pushed_by_vdso = { 3, { BP, DX, CX } },
	.callee_saved = BIT(BX) | BIT(BP) | BIT(SI) | BIT(DI),
	.classify_result = classify_result,
	.decode = decode,
	.parse_operand = parse_operand,
	.scan_references = scan_references,
	.stack_write = stack_write,
};
