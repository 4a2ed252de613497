#include "util/resolve/value/arithmetic.h"

#include <dwarf.h>

#define APPLY(op, left, right) fetch__binary(arena, FETCH_##op, left, right)
#define NUMBER(number) fetch__constant(arena, number)

struct term term__as(struct arena *arena, const struct fetch *fetch, struct term like)
{
	like.fetch = like.width ? fetch__bits(arena, fetch, 0, like.width, like.is_signed) : fetch;
	return like;
}

const struct fetch *arithmetic__select(struct arena *arena, const struct fetch *test,
				       const struct fetch *if_set, const struct fetch *if_zero)
{
	const struct fetch *is_zero = APPLY(EQUAL, test, NUMBER(0));

	return APPLY(ADD, APPLY(MULTIPLY, is_zero, if_zero),
		     APPLY(MULTIPLY, APPLY(XOR, is_zero, NUMBER(1)), if_set));
}

/* Negates @value if @sign_from is negative. */
static const struct fetch *with_sign(struct arena *arena, const struct fetch *value,
				     const struct fetch *sign_from)
{
	return APPLY(MULTIPLY, value,
		     APPLY(OR, APPLY(SHIFT_SIGNED, sign_from, NUMBER(63)), NUMBER(1)));
}

static const struct fetch *divide(struct arena *arena, const struct fetch *a, const struct fetch *b,
				  bool is_signed)
{
	if (!is_signed)
		return APPLY(DIVIDE, a, b);
	return with_sign(arena, APPLY(DIVIDE, with_sign(arena, a, a), with_sign(arena, b, b)),
			 APPLY(XOR, a, b));
}

static const struct fetch *less(struct arena *arena, const struct fetch *a, const struct fetch *b,
				bool is_signed)
{
	if (is_signed)
		return APPLY(LESS, a, b);
	return APPLY(LESS, APPLY(XOR, a, NUMBER(INT64_MIN)), APPLY(XOR, b, NUMBER(INT64_MIN)));
}

const struct fetch *arithmetic__unary(struct arena *arena, unsigned int op, struct term a)
{
	switch (op) {
	case DW_OP_neg:
		return APPLY(SUBTRACT, NUMBER(0), a.fetch);
	case DW_OP_not:
		return APPLY(XOR, a.fetch, NUMBER(-1));
	case DW_OP_abs:
		return with_sign(arena, a.fetch, a.fetch);
	default:
		return NULL;
	}
}

static const struct fetch *reinterpret(struct arena *arena, struct term term, bool is_signed)
{
	term.is_signed = is_signed;
	return term__as(arena, term.fetch, term).fetch;
}

const struct fetch *arithmetic__binary(struct arena *arena, unsigned int op, struct term a,
				       struct term b)
{
	/* The untyped word is signed in comparisons and divisions, and unsigned in a remainder. */
	const bool is_signed = a.is_signed || !a.width;
	const struct fetch *x = a.fetch, *y = b.fetch;

	switch (op) {
	case DW_OP_plus:
		return APPLY(ADD, x, y);
	case DW_OP_minus:
		return APPLY(SUBTRACT, x, y);
	case DW_OP_mul:
		return APPLY(MULTIPLY, x, y);
	case DW_OP_div:
		return divide(arena, x, y, is_signed);
	case DW_OP_mod:
		return APPLY(SUBTRACT, x, APPLY(MULTIPLY, divide(arena, x, y, a.is_signed), y));
	case DW_OP_and:
		return APPLY(AND, x, y);
	case DW_OP_or:
		return APPLY(OR, x, y);
	case DW_OP_xor:
		return APPLY(XOR, x, y);
	case DW_OP_shl:
		return APPLY(SHIFT_LEFT, x, y);
	case DW_OP_shr:
		return APPLY(SHIFT_RIGHT, reinterpret(arena, a, false), y);
	case DW_OP_shra:
		return APPLY(SHIFT_SIGNED, reinterpret(arena, a, true), y);
	case DW_OP_eq:
		return APPLY(EQUAL, x, y);
	case DW_OP_ne:
		return APPLY(XOR, APPLY(EQUAL, x, y), NUMBER(1));
	case DW_OP_lt:
		return less(arena, x, y, is_signed);
	case DW_OP_gt:
		return less(arena, y, x, is_signed);
	case DW_OP_le:
		return APPLY(XOR, less(arena, y, x, is_signed), NUMBER(1));
	case DW_OP_ge:
		return APPLY(XOR, less(arena, x, y, is_signed), NUMBER(1));
	default:
		return NULL;
	}
}
