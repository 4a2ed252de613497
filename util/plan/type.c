#include "util/plan/type.h"

#include <stdlib.h>
#include <string.h>

uint64_t type__normalize(const struct type *type, uint64_t bits)
{
	const unsigned int spare = type->size && type->size < 8 ? 64 - type->size * 8 : 0;

	bits <<= spare;
	return type->is_signed ? (uint64_t)((int64_t)bits >> spare) : bits >> spare;
}

static const struct type *find_basic(const char *name, size_t length)
{
	static const struct {
		const char *name;
		struct type type;
	} basics[] = {
		{ "u8", { .size = 1 } },
		{ "u16", { .size = 2 } },
		{ "u32", { .size = 4 } },
		{ "u64", { .size = 8 } },
		{ "s8", { .size = 1, .is_signed = true } },
		{ "s16", { .size = 2, .is_signed = true } },
		{ "s32", { .size = 4, .is_signed = true } },
		{ "s64", { .size = 8, .is_signed = true } },
		{ "x8", { .size = 1, .is_hex = true } },
		{ "x16", { .size = 2, .is_hex = true } },
		{ "x32", { .size = 4, .is_hex = true } },
		{ "x64", { .size = 8, .is_hex = true } },
		{ "char", { .kind = TYPE_CHAR, .size = 1 } },
		{ "symbol", { .kind = TYPE_SYMBOL, .size = 8 } },
		{ "symstr", { .kind = TYPE_SYMBOL, .size = 8 } },
		{ "string", { .kind = TYPE_STRING } },
		{ "ustring", { .kind = TYPE_STRING } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(basics); i++)
		if (strlen(basics[i].name) == length && !memcmp(basics[i].name, name, length))
			return &basics[i].type;
	return NULL;
}

const struct type *type__from_tracefs(struct arena *arena, const char *name)
{
	const size_t length = strcspn(name, "[");
	struct type array = { .kind = TYPE_ARRAY, .element = find_basic(name, length) };
	char *end;

	if (!array.element || !name[length])
		return array.element;
	array.count = strtoul(name + length + 1, &end, 0);
	if (strcmp(end, "]") != 0 || !array.count || array.count > TYPE_ARRAY_LIMIT ||
	    !type__is_scalar(array.element))
		return NULL;
	array.size = (uint32_t)array.count * array.element->size;
	return arena__copy(arena, &array, sizeof(array));
}
