/* What debug data adds to a frame: its source line, and the functions inlined there. */
#pragma once

#include "util/hit/stack.h"
#include "util/target/target.h"

/*
 * Gives @frame, that of the function around @address, its line, and fills the empty @inlined with a
 * struct frame for each inlined function there, innermost first. New names live in @arena.
 */
void source__locate(struct target *target, uint64_t address, struct arena *arena,
		    struct frame *frame, GArray *inlined);
