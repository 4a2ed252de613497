/* An IFUNC symbol is a function that runs once and returns the one to call in its place. */
#pragma once

#include "util/resolve/core/resolver.h"

/* Appends the address of each function that @ifunc may return. Its code is read, and never run. */
void ifunc__list_implementations(struct resolver *resolver, const struct symbol *ifunc,
				 GArray *addresses);
