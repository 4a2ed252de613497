#include "util/plan/arithmetic.h"

#include <string.h>

#define APPLY(op, left, right) fetch__binary(arena, FETCH_##op, left, right)
#define NUMBER(number) fetch__constant(arena, number)

static struct integer_type promote(struct integer_type type)
{
	return type.size < sizeof(int32_t) ? (struct integer_type){ sizeof(int32_t), true } : type;
}

static bool is_shift(enum expr_op op)
{
	return op == EXPR_SHIFT_LEFT || op == EXPR_SHIFT_RIGHT;
}

struct integer_type arithmetic__type(enum expr_op op, struct integer_type left,
				     struct integer_type right)
{
	left = promote(left);
	right = promote(right);
	if (is_shift(op) || left.size > right.size)
		return left;
	right.is_signed &= left.is_signed || left.size < right.size;
	return right;
}

struct integer_type arithmetic__literal_type(const struct expr *number)
{
	const uint64_t magnitude = number->is_signed ? -number->number : number->number;
	const bool is_decimal = number->source[strspn(number->source, "- ")] != '0';
	struct integer_type type;

	integer_type__from_name(number->text ?: "int", &type);
	if (magnitude > (is_decimal && type.is_signed ? INT32_MAX : UINT32_MAX))
		type.size = sizeof(uint64_t);
	if (!number->is_signed && magnitude >> (type.size * 8 - 1))
		type.is_signed = false;
	return type;
}

const struct fetch *fetch__with_sign(struct arena *arena, const struct fetch *value,
				     const struct fetch *sign_from)
{
	return APPLY(MULTIPLY, value,
		     APPLY(OR, APPLY(SHIFT_SIGNED, sign_from, NUMBER(63)), NUMBER(1)));
}

const struct fetch *fetch__divide(struct arena *arena, const struct fetch *a, const struct fetch *b,
				  bool is_signed)
{
	if (b->op == FETCH_CONSTANT && b->number == 1)
		return a;
	if (!is_signed)
		return APPLY(DIVIDE, a, b);
	return fetch__with_sign(
		arena, APPLY(DIVIDE, fetch__with_sign(arena, a, a), fetch__with_sign(arena, b, b)),
		APPLY(XOR, a, b));
}

const struct fetch *fetch__less(struct arena *arena, const struct fetch *a, const struct fetch *b,
				bool is_signed)
{
	if (is_signed)
		return APPLY(LESS, a, b);
	return APPLY(LESS, APPLY(XOR, a, NUMBER(INT64_MIN)), APPLY(XOR, b, NUMBER(INT64_MIN)));
}

static const struct fetch *is_zero(struct arena *arena, const struct fetch *value)
{
	return APPLY(EQUAL, value, NUMBER(0));
}

/* Division by zero is a fault. */
static const struct fetch *quotient(struct arena *arena, const struct fetch *a,
				    const struct fetch *b, bool is_signed)
{
	const struct fetch *result = fetch__divide(arena, a, b, is_signed);

	return b->op == FETCH_CONSTANT && b->number
		       ? result
		       : fetch__new(arena,
				    (struct fetch){ FETCH_GUARDED, .left = result, .right = b });
}

static const struct fetch *operate(struct arena *arena, enum expr_op op, bool is_signed,
				   const struct fetch *a, const struct fetch *b)
{
	static const enum fetch_op plain[] = {
		[EXPR_EQUAL] = FETCH_EQUAL,
		[EXPR_ADD] = FETCH_ADD,
		[EXPR_SUBTRACT] = FETCH_SUBTRACT,
		[EXPR_MULTIPLY] = FETCH_MULTIPLY,
		[EXPR_SHIFT_LEFT] = FETCH_SHIFT_LEFT,
		[EXPR_MASK] = FETCH_AND,
		[EXPR_XOR] = FETCH_XOR,
		[EXPR_BIT_OR] = FETCH_OR,
	};

	switch (op) {
	case EXPR_NOT:
		return is_zero(arena, a);
	case EXPR_AND:
		return is_zero(arena, APPLY(OR, is_zero(arena, a), is_zero(arena, b)));
	case EXPR_OR:
		return is_zero(arena, is_zero(arena, APPLY(OR, a, b)));
	case EXPR_UNEQUAL:
		return is_zero(arena, APPLY(EQUAL, a, b));
	case EXPR_LESS:
		return fetch__less(arena, a, b, is_signed);
	case EXPR_AT_MOST:
		return is_zero(arena, fetch__less(arena, b, a, is_signed));
	case EXPR_GREATER:
		return fetch__less(arena, b, a, is_signed);
	case EXPR_AT_LEAST:
		return is_zero(arena, fetch__less(arena, a, b, is_signed));
	case EXPR_NEGATE:
		return APPLY(SUBTRACT, NUMBER(0), a);
	case EXPR_COMPLEMENT:
		return APPLY(XOR, a, NUMBER(-1));
	case EXPR_DIVIDE:
		return quotient(arena, a, b, is_signed);
	case EXPR_REMAINDER:
		return APPLY(SUBTRACT, a, APPLY(MULTIPLY, quotient(arena, a, b, is_signed), b));
	case EXPR_SHIFT_RIGHT:
		return is_signed ? APPLY(SHIFT_SIGNED, a, b) : APPLY(SHIFT_RIGHT, a, b);
	default:
		return fetch__binary(arena, plain[op], a, b);
	}
}

static const struct fetch *convert(struct arena *arena, struct integer_type type,
				   const struct fetch *value)
{
	return fetch__bits(arena, value, 0, type.size * 8, type.is_signed);
}

const struct fetch *arithmetic__apply(struct arena *arena, enum expr_op op,
				      struct integer_type type, const struct fetch *left,
				      const struct fetch *right)
{
	return convert(arena, type,
		       operate(arena, op, type.is_signed, convert(arena, type, left),
			       is_shift(op) ? right : convert(arena, type, right)));
}
