/*
 * The one expression tree: of a definition's arguments, of --if and of --by. `resolve` turns an
 * argument's tree into a fetch at each site, and `query` binds the others to each event.
 *
 * A bound condition has one meaning, whoever evaluates it:
 *
 * - It holds no negation: `!` has been pushed down into the comparisons.
 * - A comparison is false if an operand faulted or is unavailable, or if the event lacks the name.
 *   So `!(n > 1)` means `n <= 1`, and neither holds for such a hit.
 * - Numbers are compared as 64 bits, arguments after type__normalize(), as @is_signed says.
 * - Strings are compared by their bytes. One that was cut equals no other, but may match a glob.
 * - In a paired event it applies to the completed call, with the values of both its sides.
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
	/* `~` and `!~`: the string @left against the glob in @right, an EXPR_STRING. */
	EXPR_MATCHES,
	EXPR_MISMATCHES,

	/* Operands, as in C: */
	EXPR_NAME, /* @text; unbound only */
	/* @number, with a suffix's type in @text; enum and errno names become these when bound. */
	EXPR_NUMBER,
	EXPR_REAL, /* @real */
	EXPR_STRING, /* @text */
	EXPR_DOT, /* @left.@text */
	EXPR_ARROW, /* @left->@text */
	EXPR_INDEX, /* @left[@right] */
	EXPR_SLICE, /* @left[:@right] */
	EXPR_DEREFERENCE, /* *@left */
	EXPR_ADDRESS_OF, /* &@left */
	EXPR_CAST, /* (@text, then @number stars)@left; @text has no qualifiers: "struct page" */
	EXPR_CONTAINER, /* container_of(@left, @text, @right) */
	EXPR_ASSERTION, /* Go's @left.(@text) */
	EXPR_SUFFIXED, /* @left, with any of a @cast, @user and @at_return */
	EXPR_NEGATE, /* -@left */
	EXPR_COMPLEMENT, /* ~@left */
	/* @left OP @right: */
	EXPR_ADD,
	EXPR_SUBTRACT,
	EXPR_MULTIPLY,
	EXPR_DIVIDE,
	EXPR_REMAINDER,
	EXPR_SHIFT_LEFT,
	EXPR_SHIFT_RIGHT,
	EXPR_MASK, /* &, which like the next two binds tighter than a comparison */
	EXPR_XOR,
	EXPR_BIT_OR,

	/* Fetch arguments in tracefs's syntax, which also has \NUMBER, \"STRING" and $comm.
	 * Registers, results and parameters are operands in C's too. */
	EXPR_UNKNOWN, /* only the kernel may know it */
	EXPR_REGISTER, /* %TEXT */
	EXPR_RESULT, /* $retval, or $retvalNUMBER for one of several */
	EXPR_PARAMETER, /* $argNUMBER */
	EXPR_STACK_POINTER, /* $stack */
	EXPR_STACK_SLOT, /* $stackNUMBER */
	EXPR_ADDRESS, /* @NUMBER */
	EXPR_FILE_OFFSET, /* @+NUMBER */
	EXPR_SYMBOL, /* @TEXT+NUMBER */
	EXPR_MEMORY, /* +NUMBER(LEFT), or +uNUMBER(LEFT) if @user */

	/* What names are bound to. An argument hides any other meaning of its name. */
	EXPR_ARGUMENT, /* the event's argument with index @number */
	EXPR_COMPUTED, /* @formula, whose registers 0 and 1 stand for @left and @right */
	EXPR_COMM,
	EXPR_PID, /* as struct origin has it */
	EXPR_TID,
	EXPR_CPU,
	EXPR_UID, /* these three as struct task_info has them */
	EXPR_PPID,
	EXPR_CGROUP,
	EXPR_DURATION, /* of a paired event's call, in nanoseconds */
	EXPR_STACK, /* the call stack, which is only a key */
};

/* What a bound operand is, or what a bound comparison compares. */
enum expr_domain {
	EXPR_INTEGERS,
	EXPR_REALS, /* as doubles; an integer operand is converted */
	EXPR_STRINGS,
};

struct cast;
struct fetch;
struct type;

struct expr {
	enum expr_op op;
	enum expr_domain domain;
	bool is_signed; /* of an integer operand or comparison */
	bool user, at_return;
	bool is_widened; /* a bound argument whose lower half, if it has no other, is an int */
	uint64_t number; /* an index or an offset is in two's complement */
	double real;
	const char *text;
	const char *source; /* the node as it was typed */
	const struct type *type; /* of a bound argument or built-in value, else NULL */
	const struct cast *cast;
	const struct fetch *formula;
	const struct expr *left, *right;
};

/* Each tree lives in @arena. Here bad syntax is an ERROR_USAGE that shows the place. */
must_check struct error *expr__parse_condition(struct arena *arena, const char *text,
					       const struct expr **ret);
/* Whether an argument is in C's syntax. $arg1, $retval and %di start either, and alone are raw. */
bool expr__is_c_syntax(const char *text);
/* @text is the VALUE in @word, which an ERROR_SPEC quotes. */
must_check struct error *expr__parse_argument(struct arena *arena, const char *text,
					      const char *word, const struct expr **ret);

/* The leftmost leaf: the variable or the register that an argument starts from. */
const struct expr *expr__leaf(const struct expr *expr);
/* Whether it is an operator on numbers, or a cast to a standard integer type. */
bool expr__is_arithmetic(const struct expr *expr);
/* Whether any node of the tree is an @op. */
bool expr__has(const struct expr *expr, enum expr_op op);

/* The names that need no declaration: an errno's, NULL, true and false. */
bool expr__find_constant(const char *name, uint64_t *ret);
