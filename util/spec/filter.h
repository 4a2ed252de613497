/* A filter joins globs with `!`, `&` and `|` (tightest first) and parentheses. */
#pragma once

#include "util/base/arena.h"
#include "util/base/error.h"

enum {
	FILTER_DEPTH_LIMIT = 64
};

struct filter;

/* Makes *@filter, which starts as NULL and lives in @arena, accept @text too. */
must_check struct error *filter__add(struct arena *arena, const char *text, struct filter **filter);

bool filter__match(const struct filter *filter, const char *name);
/* For a thing with two names: each glob holds if it matches either one. */
bool filter__match_either(const struct filter *filter, const char *name, const char *alias);

/* The texts that were added, joined by |. The caller frees the result. */
char *filter__text(const struct filter *filter);
