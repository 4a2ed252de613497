/* What the optimiser may have erased without a trace in the debug data. */
#pragma once

#include "util/resolve/core/resolver.h"

/* Doubts @srcloc if its function is inlined at will, and a call of it may only compute.
 */
void erasure__check_function(struct resolver *resolver, struct srcloc *srcloc);

/* Doubts those of @srclocs whose line is missing from another instance of their function. */
void erasure__check_lines(struct resolver *resolver, GArray *srclocs);
/* Whether calls of the function whose entry is @srcloc may have left no code and no record. */
bool erasure__is_possible(struct resolver *resolver, struct srcloc *srcloc);
