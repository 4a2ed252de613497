/* The text of values that are not shown as their C type: names, flags and addresses. */
#pragma once

#include "util/hit/hit.h"

/*
 * Appends the text of @value. Returns false, and appends nothing, if it has none: a number with no
 * enumerator, or bytes that are no such address.
 */
bool value__spell(const struct value *value, const struct type *type, GString *out);
