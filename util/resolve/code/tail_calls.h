/*
 * Where the calls of a function end, for probes that leave its return address alone. Most end at
 * its own return instructions. One that ends in a jump returns by those of another function, and
 * after a jump through a pointer it is seen again only where its caller resumes.
 */
#pragma once

#include "util/resolve/code/imports.h"

/* An instruction that ends a call or takes it to another function. */
struct call_end {
	struct code_address at;
	enum site_role role; /* SITE_EXIT or SITE_TAIL_CALL */
	struct shared_exit *shared; /* but for its group; in the arena */
};

struct call_ends {
	GArray *ends; /* of struct call_end */
	/* NULL if the ends are return instructions that no other function's calls pass. */
	const struct shared_exit *at_entry;
};

/*
 * Fills in @ret, whose array is the caller's. Returns NULL, or why no call's end can be seen.
 * @peers is the number of functions that are probed with it.
 */
const char *call_ends__find(struct resolver *resolver, const struct srcloc *entry, size_t peers,
			    struct call_ends *ret);
