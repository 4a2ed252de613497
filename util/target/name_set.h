/* The names and globs that one pass over a target looks for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/base/scope.h"

struct name_set;

struct name_set *name_set__new(void);
void name_set__free(struct name_set *set);
DEFINE_AUTOFREE(name_set)

/* Adds a copy of @glob and returns its index, counting from 0. An equal glob gets the same one. */
uint32_t name_set__add(struct name_set *set, const char *glob);
uint32_t name_set__size(const struct name_set *set);

/* A name to hold against the patterns. */
struct name {
	const char *text;
	const char *version; /* of a symbol: a pattern with an @ must match it too. Or NULL */
	bool may_be_template; /* then it also matches without a final <...> */
};

/* Appends the uint32_t index of each pattern that matches to @indexes, which may be NULL. */
bool name_set__match(const struct name_set *set, const struct name *name, GArray *indexes);

/* A quick test that passes every name that matches, and few others. */
bool name_set__may_match(const struct name_set *set, const char *text);

/* The longest text that every match of a pattern holds, and whether they all start with it. */
const char *name_set__literal(const struct name_set *set, uint32_t index, bool *is_prefix);
