/* Runs DWARF expressions on fetches instead of on numbers. */
#pragma once

#include "util/resolve/value/location.h"

/* What the debug data says of @die, taken at its word. */
const struct location *variable__read_location(const struct eval_context *eval, Dwarf_Die *die);
/* The first entry of its location list, wherever that holds; or NULL. */
const struct location *variable__read_first_location(const struct eval_context *eval,
						     Dwarf_Die *die);

/* The stack pointer as it was before the call: DWARF's canonical frame address. */
const struct fetch *frame__address(const struct eval_context *eval);
/* The same where the function has no frame: at its entry, and at an instruction that returns. */
const struct fetch *frame__bare_address(struct resolver *resolver);

/* The return address of the call whose frame address is @frame, where that frame is bare. */
const struct fetch *frame__return_address(struct resolver *resolver, const struct fetch *frame);
