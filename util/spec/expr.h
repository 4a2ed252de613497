/*
 * The test of --if. It is parsed once and then bound to each event. A bound tree has one meaning,
 * whoever evaluates it:
 *
 * - It holds no negation: `!` has been pushed down into the comparisons.
 * - A comparison is false if an operand faulted or is unavailable, or if the event lacks the name.
 *   So `!(n > 1)` means `n <= 1`, and neither holds for such a hit.
 * - Numbers are compared as 64 bits, arguments after type__normalize(), as @is_signed says.
 * - Strings are compared by their bytes. One that was cut equals no other, but may match a glob.
 * - In a paired event the test applies to the completed call, with the values of both its sides.
 *
 * The chain of sinks tests every hit. So a source may drop early any hits that it knows to fail,
 * and need drop none; but totals must count only hits that pass.
 */
#pragma once

#include <stdint.h>

#include "util/base/arena.h"
#include "util/base/error.h"

enum expr_op {
	/* Tests: */
	EXPR_NEVER, /* bound only; as an operand, a name that the event lacks */
	EXPR_NOT, /* !@left; unbound only, where any operand may also stand as a test */
	EXPR_AND,
	EXPR_OR,
	/* @left OP @right, both numbers; or, for these two, both strings. */
	EXPR_EQUAL,
	EXPR_UNEQUAL,
	EXPR_LESS,
	EXPR_AT_MOST,
	EXPR_GREATER,
	EXPR_AT_LEAST,
	/* `~` and `!~`: the string @left against the glob in @right, a EXPR_STRING. */
	EXPR_MATCHES,
	EXPR_MISMATCHES,

	/* Operands: */
	EXPR_NAME, /* @text; unbound only */
	EXPR_NUMBER, /* @number; enum and errno names become these when bound */
	EXPR_REAL, /* @real */
	EXPR_STRING, /* @text */
	EXPR_MASK, /* @left & @right, which binds tighter than a comparison */
	/* Bound only. An argument hides any other meaning of its name. */
	EXPR_ARGUMENT, /* the event's argument with index @number: a scalar or a string */
	EXPR_COMM,
	EXPR_PID, /* as struct origin has it */
	EXPR_TID,
	EXPR_CPU,
	EXPR_DURATION, /* of a paired event's call, in nanoseconds */
	EXPR_STACK, /* only a key */
};

/* What a bound operand is, or what a bound comparison compares. */
enum expr_domain {
	EXPR_INTEGERS,
	EXPR_REALS, /* as doubles; an integer operand is converted */
	EXPR_STRINGS,
};

enum {
	EXPR_NODE_LIMIT = 256
};

struct type;

struct expr {
	enum expr_op op;
	enum expr_domain domain;
	bool is_signed; /* of an integer operand or comparison; of a name, that it has a minus */
	uint64_t number;
	double real;
	const char *text;
	const struct type *type; /* of a bound argument or built-in value, else NULL */
	const struct expr *left, *right;
};

/* The tree lives in @arena. Bad syntax is an ERROR_USAGE that shows the place. */
must_check struct error *expr__parse_condition(struct arena *arena, const char *text,
					       const struct expr **ret);
