/* Reading and keeping the values of a hit. */
#pragma once

#include <string.h>

#include "util/hit/hit.h"

/* The number that the @bits of a TYPE_FLOAT of @size bytes stand for. */
double value__real(uint64_t bits, uint32_t size);

/* Copies @count values and their bytes into one block, for the caller to g_free(). */
struct value *values__copy(const struct value *values, size_t count);

/* It is unavailable if @text is NULL. */
static inline struct value value__of_text(const char *text)
{
	return text ? (struct value){ .bytes = text, .size = strlen(text) }
		    : (struct value){ .state = VALUE_UNAVAILABLE };
}
