/* What happens between a function's first instruction and its first statement. */
#pragma once

#include "util/resolve/core/resolver.h"

/* Whether @function was compiled so that its variables always live in its frame. */
bool function__is_unoptimised(Dwarf_Die *function);

/* Moves the entry of an unoptimised function to where its parameters have been stored. */
void prologue__skip(struct resolver *resolver, struct srcloc *srcloc);

bool srcloc__is_go(struct resolver *resolver, const struct srcloc *srcloc);

/*
 * A Go function starts again after it has grown its stack. For the entry of one, returns the first
 * address that runs once a call, with the registers as they came. For other srclocs,
 * srcloc__start().
 */
uint64_t prologue__after_stack_check(struct resolver *resolver, const struct srcloc *srcloc);
