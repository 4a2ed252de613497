/* What %NAME means where it is not simply an SDT marker of the definition's own target. */
#pragma once

#include "util/cache/cache.h"
#include "util/target/target.h"

/*
 * Replaces each %NAME in @specs that stands for cached definitions, or for markers in another
 * binary, by specs for those. A marker in the target itself always wins, without a look at the
 * cache.
 */
must_check struct error *cache__expand_specs(struct targets *targets, struct arena *arena,
					     GArray *specs);

/* Returns the target of @entry, or NULL if that is gone or is another build by now. */
struct target *cache_entry__target(const struct cache_entry *entry, struct targets *targets);
