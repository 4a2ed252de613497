#include "util/plan/type.h"

const struct type type__x64 = { .size = 8, .is_hex = true };
const struct type type__string = { .kind = TYPE_STRING };

int enumerator__compare(const void *left, const void *right)
{
	const struct enumerator *a = left, *b = right;

	return (a->value > b->value) - (a->value < b->value);
}

uint64_t type__normalize(const struct type *type, uint64_t bits)
{
	const unsigned int spare = type->size && type->size < 8 ? 64 - type->size * 8 : 0;

	bits <<= spare;
	return type->is_signed ? (uint64_t)((int64_t)bits >> spare) : bits >> spare;
}

const struct type *type__from_cast(struct arena *arena, const struct cast *cast)
{
	static const enum type_kind kinds[] = {
		[CAST_INTEGER] = TYPE_INTEGER, [CAST_BITFIELD] = TYPE_INTEGER,
		[CAST_CHAR] = TYPE_CHAR,       [CAST_SYMBOL] = TYPE_SYMBOL,
		[CAST_STRING] = TYPE_STRING,
	};
	struct type type;

	if (cast->kind == CAST_UNKNOWN || cast->kind > CAST_STRING || cast->is_open ||
	    cast->count > (cast->size ? TYPE_ARRAY_LIMIT : 0))
		return NULL;
	type = (struct type){ kinds[cast->kind], cast->size, cast->is_signed,
			      .is_hex = cast->is_hex };
	if (cast->count)
		type = (struct type){ TYPE_ARRAY, (uint32_t)cast->count * cast->size,
				      .count = cast->count,
				      .element = arena__copy(arena, &type, sizeof(type)) };
	return arena__copy(arena, &type, sizeof(type));
}

const struct type *type__counted(struct arena *arena, const struct type *element)
{
	return arena__struct(arena, type, TYPE_ARRAY, .count = VALUE_SIZE_LIMIT, .element = element,
			     .is_open = true, .is_counted = true);
}
