/*
 * A user return probe swaps the return address for one of the kernel's. That kills a program that
 * looks at the address: to unwind, to move a Go stack, or to come back a second time. Such
 * functions are probed at the instructions that return.
 */
#pragma once

#include "util/resolve/resolver.h"

/* Whether a return probe on the function at @entry could harm the program. */
bool exits__are_needed(struct resolver *resolver, const struct place *entry);

/*
 * Whether the function can get to code that is not at hand, which might throw, or back to itself,
 * which the kernel follows only 64 calls deep.
 */
bool exits__are_wiser(struct resolver *resolver, const struct place *entry);

/* What to do where a function ends by jumping into another. */
enum tail_call_rule {
	TAIL_CALL_FAILS,
	TAIL_CALL_IS_EXIT, /* the hit comes early, and has no result */
	TAIL_CALL_IS_FOLLOWED, /* the other's exits serve; pairing drops those of other calls */
};

/* Appends a struct place for each exit. Returns NULL, or why they cannot all be probed. */
const char *exits__find(struct resolver *resolver, const struct place *entry,
			enum tail_call_rule rule, GArray *exits);
