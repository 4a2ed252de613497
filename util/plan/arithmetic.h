/* C's integer arithmetic, as fetches. A number is always kept extended to 64 bits. */
#pragma once

#include "util/plan/fetch.h"
#include "util/spec/expr.h"
#include "util/spec/integer.h"

/* The type that @op works in, after C's promotions and conversions. A unary one has @left twice. */
struct integer_type arithmetic__type(enum expr_op op, struct integer_type left,
				     struct integer_type right);
/* The type of an EXPR_NUMBER. */
struct integer_type arithmetic__literal_type(const struct expr *number);

/* @op is an arithmetic operator or a test of numbers. A unary one ignores @right. */
const struct fetch *arithmetic__apply(struct arena *arena, enum expr_op op,
				      struct integer_type type, const struct fetch *left,
				      const struct fetch *right);

/* Negates @value if @sign_from is negative. */
const struct fetch *fetch__with_sign(struct arena *arena, const struct fetch *value,
				     const struct fetch *sign_from);
const struct fetch *fetch__divide(struct arena *arena, const struct fetch *a, const struct fetch *b,
				  bool is_signed);
const struct fetch *fetch__less(struct arena *arena, const struct fetch *a, const struct fetch *b,
				bool is_signed);
