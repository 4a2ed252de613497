/* The instructions at which a function returns, for plain probes in place of a uretprobe. */
#pragma once

#include "util/resolve/resolver.h"

/* What to do where a function ends by jumping into another. */
enum tail_call_rule {
	TAIL_CALL_FAILS,
	TAIL_CALL_IS_EXIT, /* the hit comes early, and has no result */
	TAIL_CALL_IS_FOLLOWED, /* the other's exits serve; pairing drops those of other calls */
};

/* Appends a struct place for each exit. Returns NULL, or why they cannot all be probed. */
const char *exits__find(struct resolver *resolver, const struct place *entry,
			enum tail_call_rule rule, GArray *exits);
