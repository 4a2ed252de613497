/* Parameters that an inlined function may have changed before its first instruction. */
#pragma once

#include "util/resolve/value/location.h"

/* Whether @location, which the debug data gives at an inlined entry, may not be the argument. */
bool parameter__may_be_assigned(const struct eval_context *eval, Dwarf_Die *parameter,
				const struct location *location);
