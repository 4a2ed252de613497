/* Whether the optimiser has left a function its result. */
#pragma once

#include "util/resolve/value/result_class.h"

/* Whether @function, which is out of line, is sure to return its result as @layout says. */
bool function__keeps_result(struct resolver *resolver, Dwarf_Die *function,
			    const struct result_layout *layout);
