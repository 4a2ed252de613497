/* "Did you mean": keeps the names nearest to a misspelt one. */
#pragma once

#include "util/base/error.h"
#include "util/base/scope.h"

struct suggestions;

/* @wanted must outlive the result. */
struct suggestions *suggestions__new(const char *wanted);
void suggestions__free(struct suggestions *suggestions);
DEFINE_AUTOFREE(suggestions)

void suggestions__offer(struct suggestions *suggestions, const char *name);
/* Returns @err, with a line "Did you mean A, B or C?" if any name came near. */
error_result struct error *suggestions__hint(const struct suggestions *suggestions,
					     struct error *err);
