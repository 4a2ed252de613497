/* The DWARF operations that take nothing from the stack: registers, constants and addresses. */
#pragma once

#include "util/resolve/value/location.h"

const struct fetch *operand__register(const struct moment *moment, uint64_t number);

/* Returns what @op pushes, or NULL if it is not such an operation. */
const struct fetch *operand__read(const struct moment *moment, Dwarf_Attribute *attribute,
				  const Dwarf_Op *op);
/* The number or the address that @op has in a table or a block of its own, or NULL. */
const struct fetch *operand__read_indirect(const struct moment *moment, Dwarf_Attribute *attribute,
					   const Dwarf_Op *op);

/* An object whose bytes are in the debug data. */
const struct location *operand__bytes(struct arena *arena, const uint8_t *bytes, size_t size);
