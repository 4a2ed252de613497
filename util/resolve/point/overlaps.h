/* Definitions that name the same place. */
#pragma once

#include "util/resolve/core/resolver.h"

/* Some places of a definition. @spec is its own, or a copy with the arguments of others too. */
struct share {
	const struct spec *spec;
	GArray *places;
};

/*
 * @answers has the places of each of @specs. Returns a GArray of struct share for each, which is
 * NULL if the definition keeps all its places and gains no arguments. @resolver owns it.
 */
GPtrArray *overlaps__settle(struct resolver *resolver, const GPtrArray *specs,
			    const GPtrArray *answers);
