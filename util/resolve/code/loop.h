/* Functions whose entry is the head of a loop. */
#pragma once

#include "util/resolve/code/probe_addr.h"

/*
 * Whether the function, or the inlined instance, that begins at @entry comes back there by itself.
 */
bool loop__opens(struct resolver *resolver, const struct srcloc *entry);
/*
 * For such an @entry, appends probe addresses of which each call passes exactly one, if there are
 * any.
 */
void loop__find_probe_addrs(struct resolver *resolver, const struct srcloc *entry,
			    GArray *probe_addrs);
