/*
 * Joins each value to its parts, which are arguments of their own until then. A value whose type
 * has_parts becomes a row of pieces: its own bytes, and then each part. A Go interface becomes
 * text.
 */
#pragma once

#include "util/hit/hit.h"

struct sink *parts_sink__new(struct sink *next);

/* The piece @index of a joined value, as a @type. Unavailable if it has none. */
struct value value__piece(const struct value *joined, size_t index, const struct type *type);
