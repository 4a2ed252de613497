/* Where the C calling convention puts a parameter when a function is entered. */
#pragma once

#include "util/resolve/value/ctype.h"
#include "util/resolve/value/location.h"

/* NULL where the types do not settle it. @is_cxx says that structs may have constructors. */
const struct location *convention__locate(struct resolver *resolver, const struct ctype *function,
					  size_t index, bool is_cxx);

/* Where the integer argument @index, from 0, is if all are integers. */
const struct fetch *convention__integer(struct resolver *resolver, size_t index, bool is_go);
