/*
 * What an event's `print fmt` line tells about its fields' types. libtraceevent would evaluate the
 * line's C expressions, which is not safe for a file from elsewhere.
 */
#pragma once

#include "util/plan/type.h"

struct print_hints;

/* @line starts at the opening quote. */
struct print_hints *print_hints__new(const char *line);
void print_hints__free(struct print_hints *hints);
DEFINE_AUTOFREE(print_hints)

/* Makes the integer @type of @field hexadecimal, a symbol, a character or an enum, as it is
 * printed. */
void print_hints__refine(const struct print_hints *hints, const char *field, struct arena *arena,
			 struct type *type);
