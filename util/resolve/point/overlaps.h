/* Definitions that name the same source location. */
#pragma once

#include "util/resolve/core/resolver.h"

/* Some srclocs of a definition. @spec is its own, or a copy with the arguments of others too. */
struct share {
	const struct spec *spec;
	GArray *srclocs;
};

/*
 * @answers has the srclocs of each of @specs. Returns a GArray of struct share for each,
 * which is NULL if the definition keeps all its srclocs and gains no arguments. @resolver
 * owns it.
 */
GPtrArray *overlaps__settle(struct resolver *resolver, const GPtrArray *specs,
			    const GPtrArray *answers);
