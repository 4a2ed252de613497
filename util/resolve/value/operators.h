/* C's operators and conversions, on objects whose values are fetches. */
#pragma once

#include "util/resolve/value/expression.h"

struct typed_object typed_object__of_value(struct resolver *resolver, struct ctype type,
					   const struct fetch *value);

/* Whether it is an integer, a pointer, or an array, which stands for its address. */
bool typed_object__is_number(const struct typed_object *object);
/* The value of such an object, extended to 64 bits as its type says. */
const struct fetch *typed_object__number(struct resolver *resolver,
					 const struct typed_object *object);

/* Unavailable if @object is not in memory. */
const struct fetch *typed_object__address(struct arena *arena, const struct typed_object *object);

/* Each replaces @object, which is the left operand of @expr, with the result. */
must_check struct error *typed_object__take_address(struct resolver *resolver,
						    const struct expr *expr,
						    struct typed_object *object);
must_check struct error *typed_object__convert(struct resolver *resolver, const struct expr *expr,
					       const struct ctype *type,
					       struct typed_object *object);
/* For arithmetic and tests. @right is NULL for a unary operator. */
must_check struct error *typed_object__apply(struct resolver *resolver, const struct expr *expr,
					     struct typed_object *object,
					     const struct typed_object *right);
