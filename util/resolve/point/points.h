/*
 * From the points of definitions to source locations, with one pass over the target for all of
 * them.
 */
#pragma once

#include "util/resolve/core/resolver.h"

/* @specs holds pointers to struct spec. @answers gets a GArray of struct srcloc for each. */
must_check struct error *points__find(struct resolver *resolver, const GPtrArray *specs,
				      GPtrArray *answers);

/*
 * The same in two steps. The first adds the instances of its function for each spec that has no
 * answer yet, and the second makes the @srclocs of one of them what its point means.
 */
must_check struct error *points__find_functions(struct resolver *resolver, const GPtrArray *specs,
						GPtrArray *answers);
must_check struct error *spec__find_srclocs(struct resolver *resolver, const struct spec *spec,
					    GArray *srclocs);

/* Returns @err, which is about @spec, saying where the definition came from if that was a file. */
error_result struct error *spec__blame(const struct spec *spec, struct error *err);
/* Saves inflating a large debug file for definitions, if the symbols place all of @specs as well.
 */
void points__forgo_needless_dwarf(struct resolver *resolver, const GPtrArray *specs);
