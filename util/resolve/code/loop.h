/* Functions whose entry is the head of a loop. */
#pragma once

#include "util/resolve/code/probe_addr.h"

/* Whether the function, or the inlined copy, that begins at @entry comes back there by itself. */
bool loop__opens(struct resolver *resolver, const struct place *entry);
/* For such an @entry, appends spots of which each call passes exactly one, if there are any. */
void loop__find_spots(struct resolver *resolver, const struct place *entry, GArray *spots);
