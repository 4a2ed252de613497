/* The decoder that x86-64 shares with 32-bit x86. */
#pragma once

#include <Zydis/Zydis.h>

#include "arch/arch.h"

struct x86_decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool x86__decode(bool is_64_bit, const uint8_t *code, size_t size, struct x86_decoded *ret);
/* The registers get x86-64's numbers. */
void x86__describe(const struct x86_decoded *x86, uint64_t address, struct instruction *ret);
