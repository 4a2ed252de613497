/* The rounds of a loop that LLVM has unrolled, which follow each other without an edge between. */
#pragma once

#include "util/resolve/point/statements.h"

/* @srclocs, from @first on, are those of @line so far. Appends one for each round without any. */
void unrolled__add_iterations(struct resolver *resolver, const struct statement *line,
			      GArray *srclocs, guint first);
