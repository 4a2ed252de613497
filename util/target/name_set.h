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
