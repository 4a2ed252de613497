/*
 * LLVM marks no statement in the later rounds of a loop that it has unrolled. The loop's counter
 * shows them, and so does the plain copy of the loop that takes the rounds left over.
 */
#pragma once

#include "util/resolve/point/statements.h"

/* @places, from @first on, are those of @line so far. Appends one for each round without any. */
void unrolled__add_rounds(struct resolver *resolver, const struct statement *line, GArray *places,
			  guint first);
