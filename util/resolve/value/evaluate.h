/* Runs DWARF expressions on fetches instead of on numbers. */
#pragma once

#include "util/resolve/value/location.h"

/* @attribute is where the expression came from, or NULL for an unwind rule. */
const struct location *evaluate__location(const struct moment *moment, Dwarf_Attribute *attribute,
					  const Dwarf_Op *ops, size_t count);
/* For an expression that gives one number, and refers to no frame base. */
const struct fetch *evaluate__number(const struct moment *moment, Dwarf_Attribute *attribute,
				     const Dwarf_Op *ops, size_t count);
