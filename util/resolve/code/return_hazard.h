/*
 * A uretprobe swaps the return address for one of the kernel's. That kills a program that looks at
 * the address: to unwind, to move or switch a stack, or to come back a second time. Each function
 * here takes a function's entry in a binary, and returns NULL or a clause that names the hazard.
 */
#pragma once

#include "util/resolve/core/resolver.h"

/* Anything within the function's reach. It decides for a kept event. */
const char *return_hazard__find(struct resolver *resolver, const struct srcloc *entry);
/* Only what goes wrong in every call, which not even --return-probes risks. */
const char *return_hazard__find_certain(struct resolver *resolver, const struct srcloc *entry);
