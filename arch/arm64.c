/* arm64, with AAPCS64. Only as much of an instruction is decoded as struct instruction holds. */
#include <elf.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "arch/arch.h"

enum {
	GOROUTINE = 28,
	FP,
	LR,
	SP,
	PC,
};

enum {
	HINT_NOP = 0,
	HINT_XPACLRI = 7,
	HINT_PACIA1716 = 8,
	HINT_PACIAZ = 24,
	HINT_BTI = 32,
};

enum {
	LONGEST_EXCLUSIVE_SEQUENCE = 128 /* bytes; the CPU promises no progress for more */
};

#define BIT(number) (UINT64_C(1) << (number))

/* The signed field of @width bits at @shift, as a distance in instructions from @address. */
static uint64_t relative(uint64_t address, uint32_t word, unsigned int shift, unsigned int width)
{
	const uint64_t field = (word >> shift) & (BIT(width) - 1), sign = BIT(width - 1);

	return address + ((field ^ sign) - sign) * 4;
}

static bool decode_branch(uint32_t word, struct instruction *instruction)
{
	const uint64_t address = instruction->address;

	if ((word & 0x7c000000) == 0x14000000) { /* B, BL */
		instruction->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
		instruction->destination = relative(address, word, 0, 26);
	} else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) {
		instruction->flow = FLOW_BRANCH; /* B.cond, CBZ, CBNZ */
		instruction->destination = relative(address, word, 5, 19);
	} else if ((word & 0x7e000000) == 0x36000000) { /* TBZ, TBNZ */
		instruction->flow = FLOW_BRANCH;
		instruction->destination = relative(address, word, 5, 14);
	} else if ((word & 0xfe000000) == 0xd6000000) { /* BR, BLR, RET, and their signed forms */
		const unsigned int kind = (word >> 21) & 7;

		instruction->flow = kind == 0 ? FLOW_JUMP : kind == 1 ? FLOW_CALL : FLOW_RETURN;
		instruction->takes_uprobe = kind <= 2 && !(word & 0xfc00);
	} else {
		return false;
	}
	instruction->written = instruction->flow == FLOW_CALL ? BIT(LR) : 0;
	return true;
}

/* Register 31 is the zero register in most fields. */
static uint64_t register_at(uint32_t word, unsigned int shift)
{
	return BIT((word >> shift) & 31) & ~BIT(SP);
}

/* The kernel steps only the hints that cannot fault, so none that authenticates a pointer. */
static void decode_hint(unsigned int number, struct instruction *instruction)
{
	const bool is_branch_mark = (number & ~6U) == HINT_BTI;
	const bool changes_x17 = (number & ~6U) == HINT_PACIA1716;
	const bool changes_lr = (number & ~7U) == HINT_PACIAZ || number == HINT_XPACLRI;
	const bool authenticates = number != HINT_XPACLRI && number & 4;

	instruction->is_padding = number == HINT_NOP || is_branch_mark;
	if (instruction->is_padding || (changes_lr && !authenticates))
		instruction->hazard = HAZARD_NONE;
	instruction->takes_uprobe =
		instruction->is_padding || ((changes_x17 || changes_lr) && !authenticates);
	instruction->written = changes_lr ? BIT(LR) : changes_x17 ? BIT(17) : 0;
}

/* Exceptions, hints, barriers, cache operations and system registers. */
static void decode_system(uint32_t word, struct instruction *instruction)
{
	if ((word & 0xff000000) == 0xd4000000) {
		const bool is_svc = (word & 0xffe0001f) == 0xd4000001;

		instruction->flow = is_svc ? FLOW_CALL : FLOW_TRAP;
		instruction->written = is_svc ? BIT(0) : 0;
		instruction->takes_uprobe = false;
	} else if ((word & 0xfffff01f) == 0xd503201f) {
		decode_hint((word >> 5) & 0x7f, instruction);
	} else if (word & BIT(21)) { /* MRS, SYSL */
		instruction->written = register_at(word, 0);
		instruction->takes_uprobe = (word & ~31U) != 0xd53b4220; /* of DAIF */
	} else {
		const bool is_msr = word & BIT(20) || (word & 0xfff8f01f) == 0xd500401f;

		instruction->takes_uprobe = !is_msr;
		instruction->writes_memory = (word & 0xfff80000) == 0xd5080000; /* DC ZVA */
	}
}

/* Exclusive and ordered accesses, and compare-and-swap. */
static void decode_ordered(uint32_t word, struct instruction *instruction)
{
	const bool is_exclusive = !(word & BIT(23)), is_pair = word & BIT(21),
		   loads = word & BIT(22);
	const bool swaps = is_pair && (!is_exclusive || !(word >> 31));

	instruction->takes_uprobe = !is_exclusive;
	instruction->writes_memory = swaps || !loads;
	if (swaps)
		instruction->written = register_at(word, 16) |
				       (is_exclusive ? register_at(word | BIT(16), 16) : 0);
	else if (loads)
		instruction->written = register_at(word, 0) | (is_pair ? register_at(word, 10) : 0);
	else if (is_exclusive)
		instruction->written = register_at(word, 16);
}

static void decode_access(uint32_t word, struct instruction *instruction)
{
	const bool is_vector = word & BIT(26);
	const bool is_pair = (word & 0x3a000000) == 0x28000000;
	const bool is_literal = (word & 0x3b000000) == 0x18000000;
	const bool is_atomic = (word & 0x3f200c00) == 0x38200000;
	const bool is_copy = (word & 0x3b200c00) == 0x19000400; /* CPY, SET */
	const bool is_signed_pointer = (word & 0xff200400) == 0xf8200400; /* LDRAA, LDRAB */
	const bool loads = is_literal || is_signed_pointer || word & BIT(22) ||
			   (!is_pair && !is_vector && word & BIT(23));
	const bool moves_base = is_pair ? word & BIT(23)
					: (word & 0x3b200400) == 0x38000400 ||
						  (word & 0xbe800000) == 0x0c800000 ||
						  (is_signed_pointer && word & BIT(11));
	const bool is_tag = (word & 0xff200000) == 0xd9200000;

	/* The kernel would step a vector's literal load out of line, where it reads other bytes. */
	instruction->takes_uprobe = !is_literal && !is_copy;
	instruction->writes_memory = !loads || is_atomic || is_copy || is_tag;
	instruction->writes_stack = !loads && !is_copy && ((word >> 5) & 31) == SP;
	if ((word & 0x3f0003e0) == 0x390003e0) /* LDR or STR, at an unsigned offset from SP */
		*(loads ? &instruction->loaded_slot : &instruction->stored_slot) =
			(uint16_t)((((word >> 10) & 0xfff) << (word >> 30)) + 1);
	instruction->hazard = is_copy ? HAZARD_ANY : HAZARD_FAULTS;
	if ((loads || is_atomic) && !is_vector)
		instruction->written = register_at(word, 0) | (is_pair ? register_at(word, 10) : 0);
	if (moves_base || is_copy || (is_tag && word & BIT(10)))
		instruction->written |= BIT((word >> 5) & 31);
	if (is_copy)
		instruction->written |= register_at(word, 0) | register_at(word, 16);
}

/* Errs on the side of saying that more is written, as for all of SVE. */
static void decode_arithmetic(uint32_t word, struct instruction *instruction)
{
	const bool is_vector = (word & 0x0e000000) == 0x0e000000;
	const bool leaves_vector = (word & 0x5f20fc00) == 0x1e200000 || /* conversions, FMOV */
				   (word & 0x5f200000) == 0x1e000000 || /* the same, fixed-point */
				   (word & 0xbfe0ec00) == 0x0e002c00; /* SMOV, UMOV */
	const bool only_compares = (word & 0x3fe00000) == 0x3a400000; /* CCMN, CCMP */
	const bool is_logical = (word & 0x1f800000) == 0x12000000 && (word >> 29 & 3) != 3;
	const bool names_sp = is_logical || (word & 0x3f000000) == 0x11000000 ||
			      (word & 0x3fe00000) == 0x0b200000 ||
			      (word & 0xffa0f800) == 0x04205000; /* ADDVL, ADDPL */

	if (!only_compares && (!is_vector || leaves_vector))
		instruction->written = names_sp ? BIT(word & 31) : register_at(word, 0);
	instruction->writes_memory = (word & 0xfe000000) == 0xe4000000; /* SVE's stores */
	if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000)
		instruction->hazard = HAZARD_NONE; /* on general registers */
	else if (is_vector)
		instruction->hazard = HAZARD_FAULTS;
}

static uint64_t registers_read(uint32_t word)
{
	const uint64_t t = register_at(word, 0), n = register_at(word, 5),
		       a = register_at(word, 10), m = register_at(word, 16);
	const bool is_vector = word & BIT(26);

	if ((word & 0x7c000000) == 0x34000000 || (word & 0x7f800000) == 0x72800000)
		return t; /* CBZ, TBZ and their opposites; MOVK */
	if ((word & 0x1f000000) == 0x10000000 || (word & 0x1f800000) == 0x12800000 ||
	    (word & 0x3b000000) == 0x18000000)
		return 0; /* ADR, ADRP; MOVZ, MOVN; a literal load */
	if ((word & 0x1c000000) == 0x10000000) /* with an immediate; BFM keeps some bits */
		return n | ((word & 0x7f800000) == 0x33000000 ? t : 0);
	if ((word & 0x5fe00000) == 0x5ac00000 || (word & 0x1fe00800) == 0x1a400800 ||
	    (word & 0xff9ffc1f) == 0xd61f0000 || (word & 0x5f26fc00) == 0x1e220000 ||
	    (word & 0x5f27fc00) == 0x1e270000)
		return n; /* one source; CCMP with an immediate; BR, BLR; SCVTF; FMOV */
	if ((word & 0x0e000000) == 0x0a000000) /* with registers */
		return n | m | ((word & 0x1f000000) == 0x1b000000 ? a : 0);
	if ((word & 0x3a000000) == 0x28000000) /* LDP, STP */
		return n | (is_vector || word & BIT(22) ? 0 : t | a);
	if ((word & 0x0a000000) == 0x08000000) /* other loads and stores */
		return n | ((word & 0x3b200c00) == 0x38200800 ? m : 0) |
		       (is_vector || word & (BIT(22) | BIT(23)) ? 0 : t);
	return 0;
}

static struct formed_address decode_formed(uint32_t word, uint64_t address)
{
	const uint64_t distance = relative(0, word, 5, 19) + ((word >> 29) & 3);
	const uint64_t immediate = (word >> 10) & 0xfff;
	const uint8_t base = (word >> 5) & 31;

	if ((word & 0x9f000000) == 0x10000000) /* ADR */
		return (struct formed_address){ FORMS_ADDRESS, .offset = address + distance };
	if ((word & 0x9f000000) == 0x90000000) /* ADRP */
		return (struct formed_address){ FORMS_PAGE, .offset = (address & ~UINT64_C(0xfff)) +
								      (distance << 12) };
	if ((word & 0xffc00000) == 0x91000000) /* ADD */
		return (struct formed_address){ FORMS_ADDRESS, true, base, immediate };
	if ((word & 0xffc00000) == 0xf9400000) /* LDR */
		return (struct formed_address){ FORMS_LOAD, true, base, immediate * 8 };
	return (struct formed_address){ FORMS_NOTHING };
}

/* The instructions that a switch is made of. */
static void decode_switch_step(uint32_t word, struct instruction *instruction)
{
	if ((word & 0x3f200c00) == 0x38200800 &&
	    word & (BIT(22) | BIT(23))) { /* LDR, by register */
		instruction->indexed =
			(struct indexed_load){ 1 << (word >> 30), (int8_t)((word >> 5) & 31) };
		instruction->extends_sign = word & BIT(23);
	} else if ((word & 0xffe00000) == 0x8b200000) { /* ADD, with an extension */
		instruction->extends_sign = word & BIT(15);
	} else if ((word & 0x7fc0001f) == 0x7100001f) { /* CMP */
		instruction->case_count = ((word >> 10) & 0xfff) + 1;
	}
}

static struct move decode_move(uint32_t word)
{
	const uint8_t reg = word & 31, base = (word >> 5) & 31, source = (word >> 16) & 31;
	const int32_t immediate = (int32_t)((word >> 10) & 0xfff);
	const int access = word & BIT(22) ? MOVES_LOAD : MOVES_STORE;

	if ((word & 0xffdffc1f) == 0xd61f0000) /* BR, BLR */
		return (struct move){ MOVES_SUM, PC, base };
	if ((word & 0xbfc00000) == 0x91000000) /* ADD, SUB */
		return (struct move){ MOVES_SUM, reg, base,
				      .offset = word & BIT(30) ? -immediate : immediate };
	if ((word & 0xffc003e0) == 0xa98003e0) /* STP, which moves SP first */
		return (struct move){ MOVES_SUM, SP, SP,
				      .offset = 2 * (int32_t)relative(0, word, 15, 7) };
	if (reg == SP) /* the zero register, in the rest */
		return (struct move){ MOVES_NOTHING };
	if ((word & 0xffe0ffe0) == 0xaa0003e0 && source != SP) /* MOV */
		return (struct move){ MOVES_SUM, reg, source };
	if ((word & 0xff800000) == 0xf9000000) /* LDR, STR */
		return (struct move){ access, reg, base, .offset = immediate * 8 };
	if ((word & 0xffa00c00) == 0xf8000000) /* LDUR, STUR */
		return (struct move){ access, reg, base,
				      .offset = (int32_t)relative(0, word, 12, 9) / 4 };
	if ((word & 0xfffffc00) == 0xc8dffc00 ||
	    (word & 0xfffffc00) == 0xf8bfc000) /* LDAR, LDAPR */
		return (struct move){ MOVES_LOAD, reg, base };
	return (struct move){ MOVES_NOTHING };
}

static uint8_t width_of(uint32_t word)
{
	if ((word & 0x7f800000) == 0x52800000 && (word & 0x80700000) != 0x00300000) /* MOVZ */
		return 0;
	if ((word & 0x3a000000) == 0x38000000) /* a load of 8 bytes, or a signed one into 8 */
		return word >> 30 == 3 || ((word >> 22) & 3) == 2 ? 64 : 32;
	return word >> 31 ? 64 : 32;
}

static uint32_t word_at(const uint8_t *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof(word));
	return GUINT32_FROM_LE(word);
}

/*
 * A probe between an exclusive load and its store makes the store fail every time, so the program
 * would spin. The kernel looks out for that only in its own code.
 */
static bool precedes_exclusive_store(const uint8_t *code, size_t size)
{
	for (size_t at = 0; at + 4 <= MIN(size, LONGEST_EXCLUSIVE_SEQUENCE); at += 4) {
		const uint32_t word = word_at(code + at);

		if ((word & 0x3f800000) == 0x08000000 && (word & 0x80200000) != 0x00200000)
			return !(word & BIT(22));
		if ((word & 0xfe000000) == 0xd6000000 || (word & 0x7c000000) == 0x14000000)
			break;
	}
	return false;
}

/* Advanced SIMD on a Q register; a load or store of one, or of two; SVE. */
static bool is_vector(uint32_t word)
{
	return (word & 0xde000000) == 0x4e000000 || (word & 0xfe800000) == 0x3c800000 ||
	       (word & 0xfe000000) == 0xac000000 || (word & 0x1e000000) == 0x04000000;
}

static bool decode(const uint8_t *code, size_t size, uint64_t address, struct instruction *ret)
{
	uint32_t word;

	if (size < sizeof(word) || address % sizeof(word))
		return false;
	word = word_at(code);
	*ret = (struct instruction){ .address = address,
				     .formed = decode_formed(word, address),
				     .move = decode_move(word),
				     .read = registers_read(word),
				     .length = 4,
				     .width = width_of(word),
				     .hazard = HAZARD_ANY,
				     .is_vector = is_vector(word),
				     .takes_uprobe = true };
	if (word >> 16 == 0) {
		ret->flow = FLOW_TRAP;
		ret->takes_uprobe = false;
	} else if ((word & 0xfe000000) == 0xd4000000) {
		decode_system(word, ret);
	} else if ((word & 0x3f000000) == 0x08000000) {
		decode_ordered(word, ret);
	} else if ((word & 0x0a000000) == 0x08000000) {
		decode_access(word, ret);
	} else if (!decode_branch(word, ret)) {
		decode_arithmetic(word, ret);
	}
	decode_switch_step(word, ret);
	/* Branches, ADR and ADRP. */
	ret->is_emulated =
		((word & 0x1c000000) == 0x14000000 && (word & 0xfe000000) != 0xd4000000) ||
		(word & 0x1f000000) == 0x10000000;
	ret->takes_uprobe = ret->takes_uprobe && !precedes_exclusive_store(code, size);
	return true;
}

static bool scan_references(const uint8_t *code, size_t size, uint64_t address,
			    const struct reference_visitor *visitor)
{
	uint64_t pages[PC] = { 0 };

	for (size_t at = 0; at + 4 <= size; at += 4) {
		const uint32_t word = word_at(code + at);
		const struct formed_address formed = decode_formed(word, address + at);
		struct instruction branch = { .address = address + at };
		struct reference reference = { address + at, formed.offset, FLOW_NEXT };

		if (decode_branch(word, &branch)) {
			reference.to = branch.destination;
			reference.flow = branch.flow == FLOW_CALL ? FLOW_CALL : FLOW_JUMP;
		} else if (formed.kind == FORMS_PAGE) {
			pages[word & 31] = formed.offset;
			continue;
		} else if (formed.has_base) {
			reference.to += pages[formed.base];
		}
		if (reference.to && reference_visitor__offer(visitor, reference))
			return true;
	}
	return false;
}

/* Reads "x3", "w3" or "sp". */
static bool parse_register(const char **text, int *number)
{
	char *end;

	*text += strspn(*text, " ");
	if (g_str_has_prefix(*text, "sp")) {
		*number = SP;
		*text += 2;
		return true;
	}
	if ((**text != 'x' && **text != 'w') || !g_ascii_isdigit((*text)[1]))
		return false;
	*number = (int)MIN(strtoul(*text + 1, &end, 10), SP);
	*text = end;
	return *number < SP;
}

static bool parse_number(const char **text, int64_t *number)
{
	const char *start = *text + strspn(*text, " #");
	char *end;

	*number = (int64_t)strtoull(start, &end, 0);
	*text = end;
	return end != start;
}

/* Reads ", lsl 3" or ", sxtw 2", if it is there. */
static bool parse_extension(const char **text, struct operand *operand)
{
	int64_t shift = 0;

	if (**text != ',')
		return true;
	*text += strspn(*text, ", ");
	operand->index_is_signed = g_str_has_prefix(*text, "sxtw");
	if (operand->index_is_signed || g_str_has_prefix(*text, "uxtw"))
		operand->index_bits = 32;
	else if (!g_str_has_prefix(*text, "lsl") && !g_str_has_prefix(*text, "sxtx"))
		return false;
	*text += strspn(*text, G_CSET_a_2_z);
	if (**text != ']' && (!parse_number(text, &shift) || (uint64_t)shift > 4))
		return false;
	operand->scale = 1U << shift;
	return true;
}

/* Reads ":lo12:SYMBOL+OFFSET". The base register then has the rest of the same address. */
static bool parse_symbol(const char **text, struct operand *operand)
{
	*text += strspn(*text, " #");
	if (!g_str_has_prefix(*text, ":lo12:"))
		return false;
	operand->base = -1;
	operand->symbol = *text + strlen(":lo12:");
	operand->symbol_length = strcspn(operand->symbol, "+-]");
	*text = operand->symbol + operand->symbol_length;
	parse_number(text, &operand->offset);
	return true;
}

/* Reads "[BASE]", or "[BASE, MORE]" with an index, a symbol or an offset, after the bracket. */
static bool parse_address(const char *text, struct operand *operand)
{
	if (!parse_register(&text, &operand->base))
		return false;
	if (*text == ',') {
		text++;
		if (parse_register(&text, &operand->index)
			    ? !parse_extension(&text, operand)
			    : !parse_symbol(&text, operand) &&
				      !parse_number(&text, &operand->offset))
			return false;
	}
	return !strcmp(text, "]");
}

static bool parse_operand(const char *text, struct operand *ret)
{
	*ret = (struct operand){ .base = -1, .index = -1, .index_bits = 64, .scale = 1 };
	ret->in_memory = *text == '[';
	if (ret->in_memory)
		return parse_address(text + 1, ret);
	ret->in_vector = *text && strchr("vqdsh", *text) && g_ascii_isdigit(text[1]);
	if (ret->in_vector || !strcmp(text, "xzr") || !strcmp(text, "wzr"))
		return true;
	return (parse_register(&text, &ret->base) || parse_number(&text, &ret->offset)) && !*text;
}

#define X(number) [number] = { "x" #number, (number)*8, number }

static enum stack_write stack_write(const uint8_t *code, size_t size)
{
	uint32_t word, source;

	if (size < sizeof(word) || (uintptr_t)code % sizeof(word))
		return STACK_KEPT;
	memcpy(&word, code, sizeof(word));
	source = word >> 5 & 31;
	if ((word & 0xbf80001f) == 0x9100001f) /* ADD or SUB of a constant, as MOV is, into SP */
		return source == SP || source == FP ? STACK_KEPT : STACK_LOADED;
	return (word & 0xffe003ff) == 0xcb2003ff ? STACK_GROWN : STACK_KEPT; /* SUB SP, SP, Xm */
}

/* AAPCS64: only a homogeneous floating-point aggregate (HFA) goes in vector registers. */
static enum result_class classify_result(const struct aggregate *aggregate)
{
	enum {
		MOST_HFA_MEMBERS = 4
	};
	const uint64_t sizes = aggregate->float_sizes;

	if (!aggregate->integer_bytes && sizes && !(sizes & (sizes - 1)) &&
	    aggregate->size <= MOST_HFA_MEMBERS * sizes)
		return RESULT_IN_VECTORS;
	return aggregate->size > arch_arm64.largest_in_registers ? RESULT_IN_MEMORY
								 : RESULT_IN_REGISTERS;
}

/*
 * arm_kprobe_decode_insn(): an instruction that it cannot step, or one shortly after a load that it
 * takes for exclusive, as it does a load-acquire, with no such store between.
 */
static bool refuses_kprobe(const uint8_t *code, size_t at, size_t size)
{
	struct instruction instruction;
	uint32_t word;

	if (size < at + sizeof(word))
		return false;
	if (decode(code + at, sizeof(word), 0, &instruction) && !instruction.takes_uprobe)
		return true;
	for (; at >= sizeof(word); at -= sizeof(word)) {
		memcpy(&word, code + at - sizeof(word), sizeof(word));
		if ((word & 0x3f000000) == 0x08000000)
			return word & 0x00400000;
	}
	return false;
}

static const struct data_relocation data_relocations[] = {
	[R_AARCH64_ABS64] = { 8 },
	[R_AARCH64_ABS32] = { 4 },
	[R_AARCH64_PREL64] = { 8, true },
	[R_AARCH64_PREL32] = { 4, true },
};

const struct arch arch_arm64 = {
	.name = "arm64",
	.uname_machine = "aarch64",
	.triplet = "aarch64-linux-gnu",
	.ld_cache_flags = 0xa03,
	.word_size = 8,
	.elf_machine = EM_AARCH64,
	.irelative = R_AARCH64_IRELATIVE,
	.data_relocations = data_relocations,
	.data_relocation_count = G_N_ELEMENTS(data_relocations),
	.registers = {
		X(0), X(1), X(2), X(3), X(4), X(5), X(6), X(7), X(8), X(9), X(10), X(11), X(12),
		X(13), X(14), X(15), X(16), X(17), X(18), X(19), X(20), X(21), X(22), X(23), X(24),
		X(25), X(26), X(27), X(28), X(29),
		[LR] = { "lr", LR * 8, LR }, [SP] = { "sp", SP * 8, SP }, [PC] = { "pc", PC * 8, PC },
	},
	.stack_pointer = SP,
	.frame_pointer = FP,
	.program_counter = PC,
	.result = 0,
	.second_result = 1,
	.pushed_by_call = 0,
	.link_register = LR,
	.arguments = { 8, { 0, 1, 2, 3, 4, 5, 6, 7 } },
	.vector_arguments = 8,
	.largest_in_registers = 16,
	.go_arguments = { 16, { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 } },
	.go_float_registers = 16,
	.goroutine = GOROUTINE,
	.tls = { NULL, "ld-linux-aarch64.so.1", R_AARCH64_TLS_TPREL, R_AARCH64_TLS_DTPMOD,
		 R_AARCH64_TLSDESC, .header_size = 16 },
	.callee_saved = BIT(LR) - BIT(19),
	.signature_bits = UINT64_MAX << 48,
	.kernel = {
		.blacklisted_texts = { { "__irqentry_text_start", "__irqentry_text_end" },
				       { "__hyp_text_start", "__hyp_text_end" },
				       { "__hyp_idmap_text_start", "__hyp_idmap_text_end" } },
		.ftrace_section = "__patchable_function_entries",
		.syscall_prefix = "__arm64_sys_",
		.compat_member = "flags",
		.compat_flag = BIT(22), /* TIF_32BIT */
		.ftrace_site_lead = 8,
		.link_entry_registers = (BIT(9) - 1) | BIT(29) | BIT(30) | BIT(31) | BIT(32),
		.link_return_registers = BIT(8) - 1,
		.refuses_extable = true,
		.refuses_kprobe = refuses_kprobe,
	},
	.classify_result = classify_result,
	.decode = decode,
	.parse_operand = parse_operand,
	.scan_references = scan_references,
	.stack_write = stack_write,
};
