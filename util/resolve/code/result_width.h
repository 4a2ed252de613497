/* What the code of a function tells of its result, where no debug data gives the type. */
#pragma once

#include "util/resolve/core/srcloc.h"

/* Whether the function makes its result in 64 bits, and on no path as a negative int. */
bool result__is_wide(struct resolver *resolver, const struct srcloc *srcloc);
