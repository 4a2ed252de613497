/* Locations that the debug data states, and the code or the source speaks against. */
#pragma once

#include "util/resolve/value/location.h"

/*
 * Why @location may not hold the value of @variable, or NULL. With @is_argument, that is a
 * parameter at the entry of an inlined instance.
 */
const char *location__find_contradiction(const struct eval_context *eval, Dwarf_Die *variable,
					 bool is_argument, const struct location *location);
