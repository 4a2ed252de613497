/* Turns specs into a plan, and answers the other questions that need debug data. */
#pragma once

#include "util/plan/plan.h"
#include "util/resolve/core/options.h"
#include "util/target/target.h"

/*
 * Appends the events of all @specs to @plan, with one pass over each target. Events get the names
 * that they ask for; whether a name is free is not checked. Kept ones are distinct within a
 * definition. A live event has one function, and a srcloc that several definitions name is
 * in only one event. A function with an implied target is looked for as search.h says, and a file
 * is the one that the followed processes map. @specs must outlive @plan, and @targets need not.
 */
must_check struct error *resolve__plan(struct targets *targets, const struct spec *specs,
				       size_t spec_count, const struct resolve_options *options,
				       struct plan *plan);

/* An address in the terms of a definition. The strings live as long as the target. */
struct description {
	const char *function; /* inlined or not; NULL if no symbol covers the address either */
	const char *file; /* NULL without debug data */
	unsigned int line; /* absolute; 0 without debug data */
	unsigned int relative_line; /* from @function's declaration; 0 at its entry */
	uint64_t offset; /* into @function, where no line can say it */
};

/* Maps one of @target's addresses back to its source, for -l. */
void resolve__describe(struct target *target, uint64_t address, struct description *ret);
