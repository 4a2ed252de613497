/* x86-64, with the System V ABI. Zydis decodes the instructions. */
#include <elf.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "arch/x86.h"

enum {
	AX,
	DX,
	CX,
	BX,
	SI,
	DI,
	BP,
	SP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	IP,
	XMM0,
	FLAGS = 49
};

#define BIT(number) (UINT64_C(1) << (number))

/* Returns the DWARF number of the general register that holds @part, or -1. */
static int number_of(ZydisRegister part)
{
	static const uint8_t by_encoding[] = { AX, CX, DX,  BX,	 SP,  BP,  SI,	DI,
					       R8, R9, R10, R11, R12, R13, R14, R15 };
	const ZydisRegister whole =
		ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);

	if (part == ZYDIS_REGISTER_RIP)
		return IP;
	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return -1;
	return by_encoding[whole - ZYDIS_REGISTER_RAX];
}

static uint64_t bit_of(ZydisRegister part)
{
	const int number = number_of(part);

	return number < 0 ? 0 : BIT(number);
}

/* The one-byte opcodes that the kernel will not step: port I/O, interrupts, the invalid ones. */
static bool is_refused_opcode(uint8_t opcode)
{
	static const uint8_t refused[] = { 0x06, 0x07, 0x0e, 0x16, 0x17, 0x1e, 0x1f, 0x27, 0x2f,
					   0x37, 0x3f, 0x60, 0x61, 0x62, 0x6c, 0x6d, 0x6e, 0x6f,
					   0x82, 0x8e, 0x9a, 0xcc, 0xcd, 0xce, 0xcf, 0xd4, 0xd5,
					   0xd6, 0xe4, 0xe5, 0xe6, 0xe7, 0xea, 0xec, 0xed, 0xee,
					   0xef, 0xf1, 0xf4, 0xfa, 0xfb };

	return memchr(refused, opcode, sizeof(refused));
}

/*
 * The kernel reads the opcode of an AVX instruction as if it had no prefix, so it would run
 * vpcmpeqb (0x74) as a conditional jump, and the program would compute nonsense.
 */
static bool looks_like_a_branch(uint8_t opcode)
{
	static const uint8_t special[] = { 0x90, 0x9d, 0xc2, 0xc3, 0xca,
					   0xcb, 0xe8, 0xe9, 0xeb, 0xff };

	return (opcode & 0xf0) == 0x70 || memchr(special, opcode, sizeof(special));
}

static bool takes_uprobe(const ZydisDecodedInstruction *decoded)
{
	static const uint8_t refused_prefixes[] = { 0x26, 0x2e, 0x36, 0x3e, 0xf0 };

	for (unsigned int i = 0; i < decoded->raw.prefix_count; i++)
		if (memchr(refused_prefixes, decoded->raw.prefixes[i].value,
			   sizeof(refused_prefixes)))
			return false;
	if (decoded->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE &&
	    decoded->raw.imm[0].is_relative && decoded->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE)
		return false;
	/* The kernel takes xchg %rax,%r8 for a no-op with a prefix, and skips it. */
	if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
	    (decoded->opcode == 0x90 && decoded->mnemonic == ZYDIS_MNEMONIC_XCHG))
		return !is_refused_opcode(decoded->opcode) && !looks_like_a_branch(decoded->opcode);
	return decoded->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT ||
	       !is_refused_opcode(decoded->opcode);
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	if (decoded->mnemonic == ZYDIS_MNEMONIC_UD2 || decoded->mnemonic == ZYDIS_MNEMONIC_INT3 ||
	    decoded->mnemonic == ZYDIS_MNEMONIC_HLT)
		return FLOW_TRAP;
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_CALL:
	case ZYDIS_CATEGORY_SYSCALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return FLOW_JUMP;
	case ZYDIS_CATEGORY_COND_BR:
		return FLOW_BRANCH;
	default:
		return FLOW_NEXT;
	}
}

static uint16_t slot_of(const ZydisDecodedOperand *memory)
{
	const uint64_t offset = (uint64_t)memory->mem.disp.value;

	return !memory->mem.index && number_of(memory->mem.base) == SP && offset < UINT16_MAX
		       ? (uint16_t)(offset + 1)
		       : 0;
}

static void note_operand(const ZydisDecodedOperand *operand, bool moves,
			 struct instruction *instruction)
{
	const uint64_t next = instruction->address + instruction->length;
	const bool is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
		instruction->destination = next + operand->imm.value.u;
	} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && moves) {
		instruction->formed =
			(struct formed_address){ FORMS_NUMBER, .offset = operand->imm.value.u };
	} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		instruction->writes_memory |= is_written;
		instruction->writes_stack |= is_written && number_of(operand->mem.base) == SP;
		if (operand->actions == ZYDIS_OPERAND_ACTION_WRITE)
			instruction->stored_slot = slot_of(operand);
		else if (operand->actions == ZYDIS_OPERAND_ACTION_READ)
			instruction->loaded_slot = slot_of(operand);
		if (operand->mem.index && operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && !is_written)
			instruction->indexed =
				(struct indexed_load){ operand->size / 8,
						       (int8_t)number_of(operand->mem.base),
						       (int32_t)operand->mem.disp.value };
		if (operand->mem.base == ZYDIS_REGISTER_RIP)
			instruction->formed = (struct formed_address){
				operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ? FORMS_ADDRESS
									   : FORMS_LOAD,
				.offset = next + (uint64_t)operand->mem.disp.value
			};
	} else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && is_written) {
		instruction->written |= bit_of(operand->reg.value);
	}
}

static uint64_t registers_read(const ZydisDecodedInstruction *decoded,
			       const ZydisDecodedOperand *operands)
{
	const bool cancels = decoded->mnemonic == ZYDIS_MNEMONIC_XOR ||
			     decoded->mnemonic == ZYDIS_MNEMONIC_SUB ||
			     decoded->mnemonic == ZYDIS_MNEMONIC_SBB;
	uint64_t read = 0;

	if (decoded->mnemonic == ZYDIS_MNEMONIC_NOP ||
	    (cancels && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	     operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	     operands[0].reg.value == operands[1].reg.value))
		return 0;
	for (const ZydisDecodedOperand *at = operands; at < operands + decoded->operand_count; at++)
		if (at->type == ZYDIS_OPERAND_TYPE_MEMORY)
			read |= bit_of(at->mem.base) | bit_of(at->mem.index);
		else if (at->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			 at->actions &
				 (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
			read |= bit_of(at->reg.value);
	return read;
}

/* The move of register @reg from @source, or of its address with @is_sum. */
static struct move move_from(int reg, const ZydisDecodedOperand *source, bool is_sum)
{
	const bool is_plain = source->type == ZYDIS_OPERAND_TYPE_MEMORY && !source->mem.index &&
			      source->mem.segment != ZYDIS_REGISTER_FS &&
			      source->mem.segment != ZYDIS_REGISTER_GS;
	const int base = source->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(source->reg.value)
			 : is_plain				     ? number_of(source->mem.base)
								     : -1;

	if (reg < 0 || base < 0 || base == IP)
		return (struct move){ MOVES_NOTHING };
	return (struct move){ is_plain && !is_sum ? MOVES_LOAD : MOVES_SUM, reg, base,
			      .offset = is_plain ? (int32_t)source->mem.disp.value : 0 };
}

static struct move move_of(const ZydisDecodedInstruction *decoded,
			   const ZydisDecodedOperand *operands)
{
	const ZydisMnemonic mnemonic = decoded->mnemonic;
	const int reg =
		operands->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(operands->reg.value) : -1;
	struct move move = { MOVES_NOTHING };

	if (!decoded->operand_count || decoded->operand_width != 64 || decoded->address_width != 64)
		return move;
	if (mnemonic == ZYDIS_MNEMONIC_CALL || mnemonic == ZYDIS_MNEMONIC_JMP)
		return move_from(IP, operands, false);
	if (mnemonic == ZYDIS_MNEMONIC_LEAVE)
		return (struct move){ MOVES_LOAD, BP, BP, .pops = true };
	if (mnemonic == ZYDIS_MNEMONIC_POP && reg >= 0 && reg != SP)
		return (struct move){ MOVES_LOAD, reg, SP, .pops = true };
	if (reg >= 0 && (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_LEA))
		return move_from(reg, &operands[1], mnemonic == ZYDIS_MNEMONIC_LEA);
	if (reg >= 0 && (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
	    operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
	    operands[1].imm.value.s != INT32_MIN)
		return (struct move){ MOVES_SUM, reg, reg,
				      .offset = (int32_t)(mnemonic == ZYDIS_MNEMONIC_ADD
								  ? operands[1].imm.value.s
								  : -operands[1].imm.value.s) };
	if (mnemonic == ZYDIS_MNEMONIC_MOV && operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER)
		move = move_from(number_of(operands[1].reg.value), operands, false);
	move.kind = move.kind == MOVES_LOAD ? MOVES_STORE : MOVES_NOTHING;
	return move;
}

/* As branch_setup_xol_ops() and push_setup_xol_ops() have it. */
static bool is_emulated(const ZydisDecodedInstruction *decoded)
{
	const uint8_t opcode = decoded->opcode;

	if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
		return false;
	if (decoded->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT)
		return decoded->opcode_map == ZYDIS_OPCODE_MAP_0F && (opcode & 0xf0) == 0x80;
	if ((opcode & 0xf8) == 0x50)
		return decoded->length == 1 + decoded->raw.rex.B && !decoded->raw.rex.W;
	return (opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe8 ||
	       (opcode == 0x90 && decoded->mnemonic == ZYDIS_MNEMONIC_NOP);
}

static enum hazard hazard_of(const ZydisDecodedInstruction *decoded,
			     const ZydisDecodedOperand *operands)
{
	const ZydisMnemonic mnemonic = decoded->mnemonic;
	enum hazard hazard = HAZARD_NONE;

	if (mnemonic == ZYDIS_MNEMONIC_NOP || mnemonic == ZYDIS_MNEMONIC_LEA ||
	    mnemonic == ZYDIS_MNEMONIC_ENDBR64 || mnemonic == ZYDIS_MNEMONIC_ENDBR32)
		return HAZARD_NONE;
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_DATAXFER:
	case ZYDIS_CATEGORY_BINARY:
	case ZYDIS_CATEGORY_LOGICAL:
	case ZYDIS_CATEGORY_SHIFT:
	case ZYDIS_CATEGORY_ROTATE:
	case ZYDIS_CATEGORY_BITBYTE:
	case ZYDIS_CATEGORY_CONVERT:
	case ZYDIS_CATEGORY_CMOV:
	case ZYDIS_CATEGORY_SETCC:
		break;
	case ZYDIS_CATEGORY_LOGICAL_FP:
	case ZYDIS_CATEGORY_SSE:
	case ZYDIS_CATEGORY_AVX:
	case ZYDIS_CATEGORY_AVX2:
	case ZYDIS_CATEGORY_BROADCAST:
	case ZYDIS_CATEGORY_BMI1:
	case ZYDIS_CATEGORY_BMI2:
		return HAZARD_FAULTS;
	default:
		return move_of(decoded, operands).pops ? HAZARD_NONE : HAZARD_ANY;
	}
	/* An extension that the CPU lacks faults too. */
	if (mnemonic == ZYDIS_MNEMONIC_DIV || mnemonic == ZYDIS_MNEMONIC_IDIV ||
	    (decoded->meta.isa_ext != ZYDIS_ISA_EXT_BASE &&
	     decoded->meta.isa_ext != ZYDIS_ISA_EXT_LONGMODE))
		hazard = HAZARD_FAULTS;
	for (const ZydisDecodedOperand *at = operands; at < operands + decoded->operand_count; at++)
		if (at->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    ZydisRegisterGetClass(at->reg.value) == ZYDIS_REGCLASS_SEGMENT)
			return HAZARD_ANY;
		else if (at->type == ZYDIS_OPERAND_TYPE_MEMORY)
			hazard = HAZARD_FAULTS;
	return hazard;
}

static uint8_t width_of(const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands)
{
	const bool is_unsigned_constant =
		decoded->mnemonic == ZYDIS_MNEMONIC_MOV
			? operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
				  operands[1].imm.value.u <= INT32_MAX
			: decoded->mnemonic == ZYDIS_MNEMONIC_XOR &&
				  !registers_read(decoded, operands);

	return is_unsigned_constant ? 0 : decoded->operand_width;
}

bool x86__decode(bool is_64_bit, const uint8_t *code, size_t size, struct x86_decoded *ret)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder,
			 is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
			 is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	return ZYAN_SUCCESS(
		ZydisDecoderDecodeFull(&decoder, code, size, &ret->instruction, ret->operands));
}

void x86__describe(const struct x86_decoded *x86, uint64_t address, struct instruction *ret)
{
	const ZydisDecodedInstruction *decoded = &x86->instruction;
	const ZydisDecodedOperand *operands = x86->operands;

	*ret = (struct instruction){
		.address = address,
		.move = move_of(decoded, operands),
		.length = decoded->length,
		.width = width_of(decoded, operands),
		.hazard = hazard_of(decoded, operands),
		.is_emulated = is_emulated(decoded),
		.flow = flow_of(decoded),
		.read = registers_read(decoded, operands),
		.is_padding = decoded->mnemonic == ZYDIS_MNEMONIC_NOP ||
			      decoded->mnemonic == ZYDIS_MNEMONIC_ENDBR64,
		.is_vector = decoded->operand_count > 1 && operands[0].size >= 128 &&
			     operands[1].size >= 128 && operands[1].element_count != 1,
		.is_repeated = decoded->attributes & ZYDIS_ATTRIB_HAS_REP,
		.takes_uprobe = takes_uprobe(decoded),
		/* From Linux 6.18 until a later fix, any no-op as long as a call. */
		.spoils_red_zone = decoded->mnemonic == ZYDIS_MNEMONIC_NOP && decoded->length == 5,
	};
	if (decoded->mnemonic == ZYDIS_MNEMONIC_SHL &&
	    operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		ret->left_shift = (uint8_t)operands[1].imm.value.u;
	if (decoded->mnemonic == ZYDIS_MNEMONIC_CMP &&
	    operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
	    operands[1].imm.value.u < UINT16_MAX)
		ret->case_count = operands[1].imm.value.u + 1;
	ret->copies_register = (decoded->mnemonic == ZYDIS_MNEMONIC_MOV ||
				decoded->mnemonic == ZYDIS_MNEMONIC_MOVZX) &&
			       operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
	ret->branches_if_above = decoded->mnemonic == ZYDIS_MNEMONIC_JNBE;
	if (ret->flow == FLOW_BRANCH && ret->is_emulated)
		ret->flag_test = (decoded->opcode & 0xf) + 1;
	for (unsigned int i = 0; i < decoded->operand_count; i++)
		note_operand(&operands[i], decoded->mnemonic == ZYDIS_MNEMONIC_MOV, ret);
}

static bool decode(const uint8_t *code, size_t size, uint64_t address, struct instruction *ret)
{
	struct x86_decoded decoded;

	if (!x86__decode(true, code, size, &decoded))
		return false;
	x86__describe(&decoded, address, ret);
	return true;
}

static bool scan_references(const uint8_t *code, size_t size, uint64_t address,
			    const struct reference_visitor *visitor)
{
	for (size_t at = 1; at < size; at++) {
		const uint8_t before = code[at - 1]; /* an opcode, or a ModRM byte */
		struct reference reference = { address + at, address + at, FLOW_JUMP };
		int32_t far;

		if ((before & 0xf0) == 0x70 || before == 0xeb) {
			reference.to += 1 + (uint64_t)(int8_t)code[at];
		} else if (at + sizeof(far) <= size &&
			   ((before & 0xfe) == 0xe8 || (before & 0xf0) == 0x80 ||
			    (before & 0xc7) == 5)) {
			memcpy(&far, code + at, sizeof(far));
			reference.to += sizeof(far) + (uint64_t)far;
			if (before == 0xe8)
				reference.flow = FLOW_CALL;
			else if ((before & 0xc7) == 5) /* relative to %rip */
				reference.flow = FLOW_NEXT;
		} else {
			continue;
		}
		if (reference_visitor__offer(visitor, reference))
			return true;
	}
	return false;
}

static enum stack_write stack_write(const uint8_t *code, size_t size)
{
	enum {
		RSP = 4,
		RBP = 5
	}; /* as a ModRM byte has them */
	unsigned int mode, reg, rm;

	if (size < 3 || (code[0] & 0xf8) != 0x48) /* REX.W */
		return STACK_KEPT;
	mode = code[2] >> 6;
	reg = (code[2] >> 3 & 7) | (code[0] & 4) << 1;
	rm = (code[2] & 7) | (code[0] & 1) << 3;
	switch (code[1]) {
	case 0x89: /* mov REG,RM */
		return mode == 3 && rm == RSP && reg != RBP ? STACK_LOADED : STACK_KEPT;
	case 0x8b: /* mov RM,REG */
		return reg == RSP && !(mode == 3 && rm == RBP) ? STACK_LOADED : STACK_KEPT;
	case 0x87: /* xchg */
		return reg == RSP || (mode == 3 && rm == RSP) ? STACK_LOADED : STACK_KEPT;
	case 0x94: /* xchg %rax,%rsp */
		return code[0] & 1 ? STACK_KEPT : STACK_LOADED;
	case 0x8d: /* lea */
		return reg == RSP && rm != RSP && !(mode && rm == RBP) ? STACK_LOADED : STACK_KEPT;
	case 0x29: /* sub REG,RM */
		return mode == 3 && rm == RSP ? STACK_GROWN : STACK_KEPT;
	default:
		return STACK_KEPT;
	}
}

/* Reads "%eax" and the like. */
static bool parse_register(const char **text, int *number, unsigned int *shift)
{
	size_t length;

	if (**text != '%')
		return false;
	length = strspn(++*text, G_CSET_a_2_z G_CSET_DIGITS);
	for (int part = ZYDIS_REGISTER_AL; part <= ZYDIS_REGISTER_RIP; part++) {
		const char *name = ZydisRegisterGetString((ZydisRegister)part);

		if (strlen(name) != length || memcmp(name, *text, length) != 0)
			continue;
		*text += length;
		*number = number_of((ZydisRegister)part);
		*shift = part >= ZYDIS_REGISTER_AH && part <= ZYDIS_REGISTER_BH ? 8 : 0;
		return *number >= 0;
	}
	return false;
}

/* Reads a sum of numbers and at most one symbol, such as "8+table". */
static bool parse_displacement(const char **text, struct operand *operand)
{
	while (**text && **text != '(') {
		char *end;

		*text += **text == '+';
		if (g_ascii_isdigit(**text) || (**text == '-' && g_ascii_isdigit((*text)[1]))) {
			operand->offset =
				(int64_t)((uint64_t)operand->offset + strtoull(*text, &end, 0));
			*text = end;
			continue;
		}
		if (operand->symbol)
			return false;
		operand->symbol = *text;
		operand->symbol_length =
			strspn(*text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.$");
		*text += operand->symbol_length;
		if (!operand->symbol_length)
			return false;
	}
	return true;
}

/* Reads "(BASE,INDEX,SCALE)", of which any part may be missing. */
static bool parse_address(const char *text, struct operand *operand)
{
	unsigned int shift;

	if (*++text == '%' && !parse_register(&text, &operand->base, &shift))
		return false;
	if (*text == ',') {
		text++;
		if (!parse_register(&text, &operand->index, &shift))
			return false;
	}
	if (*text == ',' && g_ascii_isdigit(text[1])) {
		operand->scale = (unsigned int)(text[1] - '0');
		text += 2;
	}
	if (operand->base == IP) {
		operand->base = -1;
		if (!operand->symbol)
			return false;
	}
	return !strcmp(text, ")");
}

static bool parse_operand(const char *text, struct operand *ret)
{
	*ret = (struct operand){ .base = -1, .index = -1, .index_bits = 64, .scale = 1 };
	ret->in_vector = g_str_has_prefix(text, "%xmm") || g_str_has_prefix(text, "%st");
	if (ret->in_vector)
		return true;
	if (*text == '%')
		return parse_register(&text, &ret->base, &ret->shift) && !*text;
	if (*text == '$') {
		text++;
		return *text && parse_displacement(&text, ret) && !*text;
	}
	ret->in_memory = true;
	return *text && parse_displacement(&text, ret) && (!*text || parse_address(text, ret));
}

/* System V: each eightbyte goes in a general register if any of it is an integer. */
static enum result_class classify_result(const struct aggregate *aggregate)
{
	enum {
		LOW_WORD = 0xff,
		HIGH_WORD = 0xff00
	};
	const uint64_t integers = aggregate->integer_bytes, floats = aggregate->float_bytes;

	if (aggregate->size > arch_x86_64.largest_in_registers || aggregate->is_unaligned)
		return RESULT_AT_REGISTER;
	if (((floats & LOW_WORD) && !(integers & LOW_WORD)) ||
	    ((floats & HIGH_WORD) && !(integers & HIGH_WORD)))
		return RESULT_IN_VECTORS;
	/* Compilers disagree on a first eightbyte that is all padding. */
	return integers & LOW_WORD ? RESULT_IN_REGISTERS : RESULT_UNKNOWN;
}

/*
 * An ftrace site is a function's first instruction after any mark: a 5-byte no-op while nothing
 * traces it. A few functions without a site open with a test that was patched to the same no-op,
 * and the kernel then refuses them.
 */
static enum ftrace_evidence ftrace_evidence(const uint8_t code[ARCH_OPENING_SIZE], uint64_t address,
					    uint64_t *callee)
{
	enum {
		SITE_SIZE = 5,
		FINEIBT_BHI_MARK = 0xf5, /* some kernels turn the mark into `cmc` and a no-op */
	};
	const size_t mark = arch_x86_64.entry_mark_size;
	struct instruction first;

	if (!decode(code, ARCH_OPENING_SIZE, address, &first) ||
	    (((first.is_padding && first.length == mark) || *code == FINEIBT_BHI_MARK) &&
	     !decode(code + mark, ARCH_OPENING_SIZE - mark, address + mark, &first)))
		return FTRACE_NO_SITE;
	if (first.length != SITE_SIZE)
		return first.flow == FLOW_TRAP && first.length == 1 ? FTRACE_UNCLEAR
								    : FTRACE_NO_SITE;
	*callee = first.destination;
	return first.is_padding ? FTRACE_SITE : FTRACE_NO_SITE;
}

static int thunk_register(const char *name)
{
	const char *part = strrchr(name, '_');

	if (!g_str_has_prefix(name, "__x86_indirect_") || part[1] != 'r')
		return -1;
	/* tracefs says ax for rax, and r8 for r8. */
	part += g_ascii_isdigit(part[2]) ? 1 : 2;
	return arch__find_register(&arch_x86_64, part, strlen(part));
}

enum {
	CARRY = 1 << 0,
	PARITY = 1 << 2,
	ZERO = 1 << 6,
	SIGN = 1 << 7,
	OVERFLOWED = SIGN << 4,
};

#define BOTH_WAYS(mask, folded)       \
	{ mask, folded, 4, false },   \
	{                             \
		mask, folded, 4, true \
	}

/* By the condition code in a branch's opcode. */
static const struct flag_test flag_tests[] = {
	{ 0 },
	BOTH_WAYS(OVERFLOWED, 0),
	BOTH_WAYS(CARRY, 0),
	BOTH_WAYS(ZERO, 0),
	BOTH_WAYS(CARRY | ZERO, 0),
	BOTH_WAYS(SIGN, 0),
	BOTH_WAYS(PARITY, 0),
	BOTH_WAYS(SIGN, SIGN),
	BOTH_WAYS(SIGN | ZERO, SIGN),
};

static const struct data_relocation data_relocations[] = {
	[R_X86_64_64] = { 8 },	       [R_X86_64_32] = { 4 },	      [R_X86_64_32S] = { 4 },
	[R_X86_64_PC64] = { 8, true }, [R_X86_64_PC32] = { 4, true },
};

const struct arch arch_x86_64 = {
	.name = "x86-64",
	.uname_machine = "x86_64",
	.triplet = "x86_64-linux-gnu",
	.ld_cache_flags = 0x303,
	.word_size = 8,
	.compat = &arch_i386,
	.elf_machine = EM_X86_64,
	.irelative = R_X86_64_IRELATIVE,
	.tls = { "fsbase", "ld-linux-x86-64.so.2", R_X86_64_TPOFF64, R_X86_64_DTPMOD64,
		 R_X86_64_TLSDESC, .vector_offset = 8,
		 /* mov %fs:0,%rax; add $OFFSET,%rax */
		 .errno_code = { 0x64, 0x48, 0x8b, 0x04, 0x25, 0, 0, 0, 0, 0x48, 0x83, 0xc0 } },
	.data_relocations = data_relocations,
	.data_relocation_count = G_N_ELEMENTS(data_relocations),
	.registers = {
		[AX] = { "ax", 80, 0 }, [DX] = { "dx", 96, 3 }, [CX] = { "cx", 88, 2 },
		[BX] = { "bx", 40, 1 }, [SI] = { "si", 104, 4 }, [DI] = { "di", 112, 5 },
		[BP] = { "bp", 32, 6 }, [SP] = { "sp", 152, 7 }, [R8] = { "r8", 72, 16 },
		[R9] = { "r9", 64, 17 }, [R10] = { "r10", 56, 18 }, [R11] = { "r11", 48, 19 },
		[R12] = { "r12", 24, 20 }, [R13] = { "r13", 16, 21 }, [R14] = { "r14", 8, 22 },
		[R15] = { "r15", 0, 23 }, [IP] = { "ip", 128, 8 }, [FLAGS] = { "flags", 144, 9 },
	},
	.stack_pointer = SP,
	.frame_pointer = BP,
	.program_counter = IP,
	.result = AX,
	.second_result = DX,
	.pushed_by_call = 8,
	.kprobe_skew = 1,
	.flags = FLAGS,
	.flag_tests = flag_tests,
	.entry_mark_size = 4,
	.arguments = { 6, { DI, SI, DX, CX, R8, R9 } },
	.vector_arguments = 8,
	.largest_in_registers = 16,
	.go_arguments = { 9, { AX, BX, CX, DI, SI, R8, R9, R10, R11 } },
	.go_float_registers = 15,
	.goroutine = R14,
	.large_structs_on_stack = true,
	.callee_saved = BIT(BX) | BIT(BP) | BIT(R12) | BIT(R13) | BIT(R14) | BIT(R15),
	.kernel = {
		.syscall_prefix = "__x64_sys_",
		.compat_member = "status",
		.compat_flag = BIT(1), /* TS_COMPAT */
		.link_entry_registers = (BIT(R10) - 1 - BIT(BX)) | BIT(IP),
		.link_return_registers = BIT(AX) | BIT(DX),
		.has_optprobes = true,
		.has_kprobes_on_ftrace = true,
		.ftrace_evidence = ftrace_evidence,
		.thunk_register = thunk_register,
	},
	.classify_result = classify_result,
	.decode = decode,
	.parse_operand = parse_operand,
	.scan_references = scan_references,
	.stack_write = stack_write,
};
