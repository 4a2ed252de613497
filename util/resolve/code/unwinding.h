/* An exception or a switch of stacks leaves a call without returning from it. */
#pragma once

#include "util/resolve/resolver.h"

/* Whether the binary or a library that it needs does either, or may. Files are only read. */
bool unwinding__is_possible(struct resolver *resolver);
