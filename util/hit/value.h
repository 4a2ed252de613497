/* Reading and keeping the values of a hit. */
#pragma once

#include "util/hit/hit.h"

/* The number that the @bits of a TYPE_FLOAT of @size bytes stand for. */
double value__real(uint64_t bits, uint32_t size);

/* Copies @count values and their bytes into one block, for the caller to g_free(). */
struct value *values__copy(const struct value *values, size_t count);
