/* A function's stack frame, from its unwind rules. */
#pragma once

#include "util/resolve/value/location.h"

/* The stack pointer as it was before the call: DWARF's canonical frame address. */
const struct fetch *frame__address(const struct moment *moment);
/* The same where the function has no frame: at its entry, and at an instruction that returns. */
const struct fetch *frame__bare_address(struct resolver *resolver);
/* What DW_OP_fbreg counts from. */
const struct fetch *frame__base(const struct moment *moment);

/* The return address of the call whose frame address is @frame, where that frame is bare. */
const struct fetch *frame__return_address(struct resolver *resolver, const struct fetch *frame);

/* A bit for each callee-saved register that a function changes. */
struct frame_registers {
	uint64_t saved; /* and restores, by its unwind rules */
	uint64_t clobbered; /* against the ABI */
};

struct body;
struct frame_registers frame__registers(struct resolver *resolver, const struct body *body);

bool frame__has_rules(struct resolver *resolver, uint64_t address);
/* Whether the stack at @address is as it was at the entry, or nothing says otherwise. */
bool frame__is_bare(struct resolver *resolver, uint64_t address);
/* Whether the code at @address is reached by a call, or nothing says otherwise. */
bool frame__is_called(struct resolver *resolver, uint64_t address);
