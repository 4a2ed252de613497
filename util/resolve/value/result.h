/* What a function returns, and where that is once it has returned. */
#pragma once

#include "util/resolve/value/expression.h"

/*
 * Appends a struct typed_object for each result of the function at @srcloc: none if it is void, and
 * several only in Go. Returns false if nothing gives its type. The locations hold until the caller
 * resumes, and never count from the stack pointer. @first is the result register.
 */
bool results__list(struct resolver *resolver, const struct srcloc *srcloc,
		   const struct fetch *first, GArray *results);
