/* The instructions at which a function returns, for a kept event that must not use a uretprobe. */
#pragma once

#include "util/resolve/core/resolver.h"

/*
 * Appends a struct srcloc for each exit. Returns NULL, or why they cannot all be probed. With
 * @takes_jumps, a tail call is an exit too, whose hit comes early and has no result.
 */
const char *exits__find(struct resolver *resolver, const struct srcloc *entry, bool takes_jumps,
			GArray *exits);
