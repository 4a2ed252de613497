/* Where the calls of inlined instances begin. */
#pragma once

#include "util/resolve/point/functions.h"

/* Replaces the inlined instances that answer those of @queries that want calls. */
void calls__choose_srclocs(struct resolver *resolver, const GArray *queries);
