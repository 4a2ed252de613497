/* Where a switch or a computed goto leads. */
#pragma once

#include "util/resolve/code/body.h"

/*
 * Appends, as ints, the instructions that the indirect jump at @index can reach by a table, and
 * says whether it found one. It may append some too many.
 */
bool jump_table__read(struct resolver *resolver, const struct body *body, int index,
		      GArray *indexes);
