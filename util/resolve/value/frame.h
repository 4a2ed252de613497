/* A function's stack frame, from its unwind rules. */
#pragma once

#include "util/resolve/value/location.h"

/* The stack pointer as it was before the call: DWARF's canonical frame address. */
const struct fetch *frame__address(const struct moment *moment);
/* The same where the function has no frame: at its entry, and at an instruction that returns. */
const struct fetch *frame__bare_address(struct resolver *resolver);
/* What DW_OP_fbreg counts from. */
const struct fetch *frame__base(const struct moment *moment);

/* Whether the stack at @address is as it was at the entry, or nothing says otherwise. */
bool frame__is_bare(struct resolver *resolver, uint64_t address);
/* Whether the code at @address is reached by a call, or nothing says otherwise. */
bool frame__is_called(struct resolver *resolver, uint64_t address);
