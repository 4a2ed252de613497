/* Calls that do not come back, after which the compiler places unrelated code. */
#pragma once

#include "util/resolve/code/body.h"

/* Whether the call at @index is known never to return. */
bool call__never_returns(struct resolver *resolver, const struct body *body, int index);
