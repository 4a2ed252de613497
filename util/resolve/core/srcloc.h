/*
 * With -fpatchable-function-entry, as in every arm64 kernel, a function starts with no-ops that gcc
 * leaves out of the debug data. A place stays where the debug data begins, and its probe goes at
 * the symbol, where the kernel wants a return probe.
 */
#pragma once

#include "util/resolve/core/resolver.h"

/* If @address is the start of such no-ops, returns their end. Otherwise returns @address. */
uint64_t lead_in__skip(struct target *target, uint64_t address);

/* The address of @place, or of the no-ops before it. */
uint64_t place__start(struct resolver *resolver, const struct place *place);
