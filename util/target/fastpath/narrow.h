/* Narrows a search for functions down to a few entries, so that libdw need not read the rest. */
#pragma once

#include "util/target/fastpath/die_scanner.h"

/*
 * Fills @candidates, in the file's order, with a struct function_entry for every copy of a function
 * that may have one of @names. One without an entry stands for a whole unit, whose entries are in a
 * .dwo file. Returns false if the debug data is too unusual, and then only a plain walk will do.
 */
bool target__narrow(struct target *target, const struct name_set *names, GArray *candidates);
