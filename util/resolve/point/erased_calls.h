/* Calls of which the optimiser has left neither code nor a record, but which the source shows. */
#pragma once

#include "util/resolve/point/functions.h"

/* To each of the answered @queries that may borrow, adds the srclocs of such calls' statements. */
void erased_calls__add_srclocs(struct resolver *resolver, const GArray *queries);
