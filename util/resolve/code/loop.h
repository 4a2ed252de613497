/* Functions whose entry is the head of a loop. */
#pragma once

#include "util/resolve/code/cfg.h"
#include "util/resolve/code/probe_addr.h"

/* Whether the out-of-line function that begins at @entry comes back there by itself. */
bool loop__opens(struct resolver *resolver, const struct srcloc *entry);
/* For such an @entry, appends probe addresses of which each call passes one, if there are any. */
void loop__find_probe_addrs(struct resolver *resolver, const struct srcloc *entry,
			    GArray *probe_addrs);
/* Appends the probe addresses that the loop of @header leads out to. False if others do too. */
bool loop__list_exits(struct resolver *resolver, const struct cfg *cfg, int header,
		      GArray *probe_addrs);
