/*
 * The debug data gives an inlined copy one entry, even if the optimiser has then repeated it: in
 * the rounds of a loop, before a loop, or on several paths. gcc marks each in the line table, with
 * a statement at the place of the function's name.
 */
#pragma once

#include "util/resolve/point/functions.h"

/* Adds the further entries of the inlined copies that answer @queries, of struct function_query. */
void repeats__add(struct resolver *resolver, const GArray *queries);
