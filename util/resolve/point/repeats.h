/* Further entries of inlined instances. */
#pragma once

#include "util/resolve/point/functions.h"

/*
 * Adds the further entries of the inlined instances that answer @queries, of struct function_query.
 */
void repeats__add(struct resolver *resolver, const GArray *queries);
