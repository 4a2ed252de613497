/* C's types for the operands and results; plan/arithmetic.c does the sums. */
#include "util/resolve/value/operators.h"

#include "util/plan/arithmetic.h"

struct typed_object typed_object__of_value(struct resolver *resolver, struct ctype type,
					   const struct fetch *value)
{
	return (struct typed_object){ type, location__value(resolver->arena, value) };
}

static bool is_address(const struct typed_object *object)
{
	return object->type.kind == CTYPE_POINTER || object->type.kind == CTYPE_ARRAY;
}

/* A register, and whatever else has no type, is an unsigned number of its size. */
static bool is_untyped(const struct ctype *type)
{
	return type->kind == CTYPE_VOID && type->size;
}

bool typed_object__is_number(const struct typed_object *object)
{
	return is_address(object) || is_untyped(&object->type) ||
	       (ctype__is_number(&object->type) && object->type.kind != CTYPE_FLOAT);
}

const struct fetch *typed_object__address(struct arena *arena, const struct typed_object *object)
{
	uint64_t offset = object->bit_offset;
	const struct location *location =
		location__narrow(object->location, &offset, MAX(object->type.size, 1) * 8);

	if (location->kind == LOCATION_MEMORY)
		return fetch__offset(arena, location->fetch, (int64_t)offset / 8);
	if (location__is_nowhere(location))
		return location__read(arena, location, 0, 8, false, false);
	return fetch__unavailable(arena, "it is not in memory, and so has no address");
}

const struct fetch *typed_object__number(struct resolver *resolver,
					 const struct typed_object *object)
{
	const struct fetch *number;

	if (object->type.kind == CTYPE_ARRAY)
		return typed_object__address(resolver->arena, object);
	number = location__read(resolver->arena, object->location, object->bit_offset,
				(unsigned int)MIN(object->bit_size ?: object->type.size * 8, 64),
				object->type.is_signed, true);
	if (!object->type.is_big_endian || object->bit_size)
		return number;
	return fetch__new(
		resolver->arena,
		(struct fetch){ FETCH_SWAP, .size = (uint32_t)object->type.size, .left = number });
}

static struct error *need_number(const struct expr *expr, const struct typed_object *object)
{
	g_autofree char *type_name = NULL;

	if (typed_object__is_number(object))
		return NULL;
	type_name = ctype__spell(&object->type);
	return error__new(ERROR_SPEC,
			  "%s is a %s, and only integers and pointers can be computed with.",
			  expr->source, type_name);
}

struct error *typed_object__take_address(struct resolver *resolver, const struct expr *expr,
					 struct typed_object *object)
{
	if (object->bit_size)
		return error__new(ERROR_SPEC, "%s is a bitfield, and so has no address.",
				  expr->left->source);
	*object = typed_object__of_value(resolver, ctype__pointer(resolver, &object->type),
					 typed_object__address(resolver->arena, object));
	return NULL;
}

struct error *typed_object__convert(struct resolver *resolver, const struct expr *expr,
				    const struct ctype *type, struct typed_object *object)
{
	struct arena *arena = resolver->arena;
	const struct fetch *value;

	TRY(need_number(expr->left, object));
	if (!ctype__is_number(type) || type->kind == CTYPE_FLOAT)
		return error__new(
			ERROR_SPEC,
			"In %s, the cast is not to an integer or a pointer. To read memory as that type, write *(%s *)POINTER.",
			expr->source, expr->text);
	value = typed_object__number(resolver, object);
	if (type->kind == CTYPE_BOOL)
		value = arithmetic__apply(arena, EXPR_UNEQUAL, (struct integer_type){ 8 }, value,
					  fetch__constant(arena, 0));
	*object = typed_object__of_value(
		resolver, *type,
		fetch__bits(arena, value, 0, (unsigned int)type->size * 8, type->is_signed));
	return NULL;
}

static struct integer_type integer_type_of(const struct typed_object *object)
{
	if (is_address(object))
		return (struct integer_type){ object->type.kind == CTYPE_POINTER
						      ? (uint32_t)object->type.size
						      : sizeof(uint64_t) };
	/* An int holds every value of a narrower bitfield. */
	if (object->bit_size && object->bit_size < 32)
		return (struct integer_type){ sizeof(int32_t), true };
	return (struct integer_type){ (uint32_t)object->type.size, object->type.is_signed };
}

static struct error *find_stride(struct resolver *resolver, const struct expr *expr,
				 const struct typed_object *pointer, const struct fetch **ret)
{
	struct ctype element = ctype__inner(&pointer->type);

	ctype__complete(resolver, &element);
	/* As in GNU C, a void * moves by bytes. */
	if (!element.size && element.kind != CTYPE_VOID)
		return error__new(
			ERROR_SPEC,
			"In %s, a pointer is to something of unknown size. Cast it to (char *).",
			expr->source);
	*ret = fetch__constant(resolver->arena, (int64_t)MAX(element.size, 1));
	return NULL;
}

static struct error *move_pointer(struct resolver *resolver, const struct expr *expr,
				  const struct typed_object *pointer,
				  const struct typed_object *other, struct typed_object *ret)
{
	static const struct integer_type distance = { sizeof(int64_t), true };
	struct arena *arena = resolver->arena;
	const struct fetch *from = typed_object__number(resolver, pointer), *stride = NULL;
	const struct fetch *by = typed_object__number(resolver, other);
	const struct ctype element = ctype__inner(&pointer->type);

	TRY(find_stride(resolver, expr, pointer, &stride));
	if (!is_address(other))
		*ret = typed_object__of_value(
			resolver, ctype__pointer(resolver, &element),
			arithmetic__apply(arena, expr->op, distance, from,
					  fetch__binary(arena, FETCH_MULTIPLY, by, stride)));
	else if (expr->op == EXPR_SUBTRACT)
		*ret = typed_object__of_value(
			resolver, ctype__integer(distance),
			fetch__divide(arena, fetch__binary(arena, FETCH_SUBTRACT, from, by), stride,
				      true));
	else
		return error__new(ERROR_SPEC, "%s adds two pointers.", expr->source);
	return NULL;
}

struct error *typed_object__apply(struct resolver *resolver, const struct expr *expr,
				  struct typed_object *object, const struct typed_object *right)
{
	const struct typed_object left = *object;
	const struct fetch *operand;
	struct integer_type type;

	TRY(need_number(expr->left, &left));
	if (right)
		TRY(need_number(expr->right, right));
	else
		right = &left;
	if (expr->op == EXPR_MATCHES || expr->op == EXPR_MISMATCHES)
		return error__new(ERROR_SPEC, "In %s, only --if can match a glob.", expr->source);
	if ((expr->op == EXPR_ADD || expr->op == EXPR_SUBTRACT) && is_address(&left))
		return move_pointer(resolver, expr, &left, right, object);
	if (expr->op == EXPR_ADD && is_address(right))
		return move_pointer(resolver, expr, right, &left, object);
	operand = typed_object__number(resolver, right);
	if ((expr->op == EXPR_DIVIDE || expr->op == EXPR_REMAINDER) &&
	    operand->op == FETCH_CONSTANT && !operand->number)
		return error__new(ERROR_SPEC, "%s divides by zero.", expr->source);
	type = arithmetic__type(expr->op, integer_type_of(&left), integer_type_of(right));
	*object = typed_object__of_value(
		resolver,
		ctype__integer(expr->op < EXPR_NAME ? (struct integer_type){ sizeof(int32_t), true }
						    : type),
		arithmetic__apply(resolver->arena, expr->op, type,
				  typed_object__number(resolver, &left), operand));
	return NULL;
}
