/* -i in a replay, where the hits are the only clock. */
#pragma once

#include "util/hit/hit.h"

/* A sink that ends an interval every @length_ns from the first hit on. */
struct sink *intervals_sink__new(uint64_t length_ns, struct sink *next);
