/* Where a function is declared, which is what FUNC:LINE counts from. */
#pragma once

#include "util/resolve/core/resolver.h"

struct declaration {
	const char *file; /* NULL if it is not known */
	unsigned int line; /* or 0 */
};

/* @function is any instance. */
struct declaration declaration__of(struct resolver *resolver, Dwarf_Die *function);
