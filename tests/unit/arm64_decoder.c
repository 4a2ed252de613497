/* The arm64 decoder, held against objdump on the C library and on the rarer instructions. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <glib.h>

#include "arch/arch.h"

/* One line of objdump's: "  27240:\ta9bf7bf0 \tstp\tx16, x30, [sp, #-16]!". */
struct line {
	const char *text, *mnemonic, *operands;
	struct instruction decoded;
};

static bool is_one_of(const struct line *line, const char *globs)
{
	g_auto(GStrv) list = g_strsplit(globs, " ", -1);

	for (char **glob = list; *glob; glob++)
		if (**glob == *line->mnemonic && g_pattern_match_simple(*glob, line->mnemonic))
			return true;
	return false;
}

static enum flow expected_flow(const struct line *line)
{
	if (is_one_of(line, "bl blr blra* svc"))
		return FLOW_CALL;
	if (is_one_of(line, "b br bra*"))
		return FLOW_JUMP;
	if (is_one_of(line, "b.* cbz cbnz tbz tbnz"))
		return FLOW_BRANCH;
	if (is_one_of(line, "brk udf hlt"))
		return FLOW_TRAP;
	return is_one_of(line, "ret*") ? FLOW_RETURN : FLOW_NEXT;
}

/* The bit of the general register at the start of @text, or 0. */
static uint64_t register_bit(const char *text)
{
	text += strspn(text, ",[ ");
	if (g_str_has_prefix(text, "sp"))
		return UINT64_C(1) << arch_arm64.stack_pointer;
	if ((*text != 'x' && *text != 'w') || !g_ascii_isdigit(text[1]))
		return 0;
	return UINT64_C(1) << strtoul(text + 1, NULL, 10);
}

static uint64_t expected_writes(const struct line *line)
{
	const uint64_t first = register_bit(line->operands);
	const uint64_t second = register_bit(strchrnul(line->operands, ','));
	const bool moves_base = strstr(line->operands, "]!") || strstr(line->operands, "],");
	const uint64_t base = moves_base ? register_bit(strchr(line->operands, '[')) : 0;

	if (is_one_of(line, "bl blr blra* paci?sp auti?sp xpaclri"))
		return UINT64_C(1) << 30;
	if (is_one_of(line, "ldp ldpsw ldnp ldxp ldaxp casp*"))
		return first | second | base;
	if (is_one_of(line, "ldadd* ldclr* ldeor* ldset* swp*"))
		return second;
	if (is_one_of(line, "stx* stlx*"))
		return first;
	if (is_one_of(line, "st* cmp cmn tst ccm? cbz cbnz tbz tbnz br bra* ret"))
		return base;
	return first | base;
}

/* The general registers among the operands. Only a store or a test reads the first. */
static uint64_t named_sources(const struct line *line)
{
	uint64_t named = is_one_of(line, "ret") ? UINT64_C(1) << 30 : 0;

	if (is_one_of(line,
		      "st* cmp cmn tst ccm? cb* tb* br blr ret movk bf* cas* swp* ldadd* ldclr* "
		      "ldeor* ldset*"))
		named |= register_bit(line->operands);
	for (const char *at = line->operands; (at = strchr(at, ',')); at++)
		named |= register_bit(at);
	return named & ~(UINT64_C(1) << arch_arm64.stack_pointer);
}

static void check(const struct line *line)
{
	const struct instruction *decoded = &line->decoded;
	const uint64_t writes = expected_writes(line);
	const char *name = strstr(line->operands, " <");
	const bool is_common =
		!(*line->operands == 'z' || *line->operands == 'p') &&
		is_one_of(line, "mov* add sub and orr cmp ccmp ldr ldp str stp fmul");
	bool is_right = decoded->flow == expected_flow(line) && !(writes & ~decoded->written);

	if (is_common)
		is_right = is_right && decoded->written == writes &&
			   decoded->writes_memory == is_one_of(line, "st*");
	if (is_common && !is_one_of(line, "mov ldp"))
		is_right = is_right && decoded->read == named_sources(line);
	is_right = is_right && !(decoded->read & ~named_sources(line));
	if (is_one_of(line, "st* cas* swp* ldadd*"))
		is_right = is_right && decoded->writes_memory;
	if (name && (decoded->flow != FLOW_NEXT || is_one_of(line, "adr adrp"))) {
		while (name > line->operands && g_ascii_isxdigit(name[-1]))
			name--;
		is_right = is_right && (decoded->destination | decoded->formed.offset) ==
					       strtoull(name, NULL, 16);
	}
	if (!is_right)
		fail_msg("%s\t%s: flow %d, written %#jx, read %#jx", line->text, line->operands,
			 decoded->flow, (uintmax_t)decoded->written, (uintmax_t)decoded->read);
}

static void the_c_library_decodes_as_objdump_reads_it(G_GNUC_UNUSED void **state)
{
	g_autofree char *listing = NULL;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	assert_true(g_spawn_command_line_sync(
		"aarch64-linux-gnu-objdump -d /usr/aarch64-linux-gnu/lib/libc.so.6", &listing, NULL,
		NULL, NULL));
	for (char *rest = listing, *text; (text = strsep(&rest, "\n"));) {
		struct line line = { .text = text };
		char *end;
		const uint64_t address = strtoull(text, &end, 16);
		uint32_t word;

		if (!g_str_has_prefix(end, ":\t"))
			continue;
		word = (uint32_t)strtoul(end + 2, &end, 16);
		end += strspn(end, " \t");
		line.mnemonic = strsep(&end, "\t");
		line.operands = end ?: "";
		assert_true(arch_arm64.decode((const uint8_t *)&word, 4, address, &line.decoded));
		if (g_hash_table_add(seen, GUINT_TO_POINTER(word)))
			check(&line);
	}
	assert_true(g_hash_table_size(seen) > 50000);
}

static bool takes_uprobe(const uint32_t *words, size_t count)
{
	struct instruction instruction;

	assert_true(arch_arm64.decode((const uint8_t *)words, count * 4, 0x1000, &instruction));
	return instruction.takes_uprobe;
}

/* As arch/arm64/kernel/probes/decode-insn.c has it, but for the vector's literal load. */
static void uprobes_go_only_where_the_kernel_steps_them(G_GNUC_UNUSED void **state)
{
	static const uint32_t taken[] = {
		0xd503201f /* nop */,	  0xd503245f /* bti c */,   0xd503233f /* paciasp */,
		0xd50320ff /* xpaclri */, 0xd5033bbf /* dmb ish */, 0xd53bd040 /* mrs tpidr_el0 */,
		0xc8dffc00 /* ldar */,	  0x88e0fc41 /* casal */,   0xd65f03c0 /* ret */,
		0x90000000 /* adrp */,	  0xd50b7423 /* dc zva */,
	};
	static const uint32_t refused[] = {
		0xd50323bf /* autiasp */,
		0xd65f0bff /* retaa */,
		0xd503203f /* yield */,
		0xd4000001 /* svc */,
		0xd4200000 /* brk */,
		0xd51b4400 /* msr fpcr */,
		0xd53b4220 /* mrs daif */,
		0x885ffc20 /* ldaxr */,
		0x8811fc20 /* stlxr */,
		0x58000040 /* ldr x0, literal */,
		0x5c000040 /* ldr d0, literal */,
		0x19010440 /* cpyfp */,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(taken); i++)
		if (!takes_uprobe(&taken[i], 1))
			fail_msg("%08x is refused", taken[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
		if (takes_uprobe(&refused[i], 1))
			fail_msg("%08x is taken", refused[i]);
}

static void no_uprobe_goes_between_an_exclusive_load_and_its_store(G_GNUC_UNUSED void **state)
{
	/* mov, ldaxr, add, stlxr, cbnz, ret */
	static const uint32_t code[] = { 0x2a0003f0, 0x885ffc20, 0x0b100011,
					 0x880ffc31, 0x35ffffaf, 0xd65f03c0 };

	for (size_t i = 0; i < G_N_ELEMENTS(code); i++)
		assert_int_equal(takes_uprobe(&code[i], G_N_ELEMENTS(code) - i), i == 0 || i > 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_c_library_decodes_as_objdump_reads_it),
		cmocka_unit_test(uprobes_go_only_where_the_kernel_steps_them),
		cmocka_unit_test(no_uprobe_goes_between_an_exclusive_load_and_its_store),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
