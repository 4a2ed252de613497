#pragma once

#include "util/hit/hit.h"
#include "util/query/query.h"

/*
 * A sink that passes on the first @limit hits that a report would show or count, and then sets
 * *@is_reached, unless that is NULL. The kernel must not add them up.
 */
struct sink *limit_sink__new(const struct query *query, uint64_t limit, bool *is_reached,
			     struct sink *next);
