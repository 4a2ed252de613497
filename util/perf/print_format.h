/* What the `print fmt` line of a trace event says about each field. */
#pragma once

#include "util/base/arena.h"
#include "util/plan/type.h"

/* How a field is printed. */
struct print_hint {
	const char *field;
	const char *conversion; /* what follows the flags, width and length: "x", "pI6c" */
	bool is_swapped; /* it passes ntohs() or the like */
	bool as_bytes; /* in hex, or as an array, whatever its type */
	enum notation notation;
	const char *separator;
	GArray *enumerators; /* of struct enumerator; or NULL */
};

/*
 * Returns an array of struct print_hint, which lives in @arena. @line starts at the opening quote,
 * and may be any text. What is not understood gives no hint.
 */
const GArray *print_format__read(struct arena *arena, const char *line);
