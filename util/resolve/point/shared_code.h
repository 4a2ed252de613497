/* Finds the functions that were given the same code, so that a probe on one fires for all. */
#pragma once

#include "util/resolve/core/resolver.h"

/*
 * Sets the sharers of the srclocs in @answers, which holds a GArray of them for each
 * definition.
 */
must_check struct error *shared_code__find(struct resolver *resolver, const GPtrArray *answers);
