/* What DWARF's and BTF's types share, and their conversion to the plan's own. */
#include "util/resolve/value/ctype.h"

#include <string.h>

#include "util/resolve/dwarf/die.h"
#include "util/resolve/value/globals.h"

enum {
	NESTING_LIMIT = 32
};

static struct ctype made_inner(const struct ctype *type)
{
	return type->pointee ? *type->pointee : (struct ctype){ 0 };
}

static const void *made_identity(const struct ctype *type)
{
	return type->pointee;
}

/* Of integers and pointers, which have no fields or enumerators. */
static const struct ctype_source made_source = { made_inner, .identity = made_identity };

struct ctype ctype__integer(struct integer_type integer)
{
	static const char *const names[][2] = {
		{ "u8", "s8" }, { "u16", "s16" }, { "u32", "s32" }, { "u64", "s64" }
	};

	return (struct ctype){ CTYPE_INTEGER, integer.is_signed, .size = integer.size,
			       .name = names[g_bit_storage(integer.size) - 1][integer.is_signed],
			       .source = &made_source };
}

struct ctype ctype__pointer(struct resolver *resolver, const struct ctype *pointee)
{
	return (struct ctype){ CTYPE_POINTER, .size = resolver->arch->word_size,
			       .source = &made_source,
			       .pointee =
				       arena__copy(resolver->scratch, pointee, sizeof(*pointee)) };
}

struct ctype ctype__inner(const struct ctype *type)
{
	return type->source ? type->source->inner(type) : *type;
}

GArray *ctype__fields(const struct ctype *type)
{
	GArray *fields = array__new(struct ctype_field);

	if (type->source && (type->kind == CTYPE_STRUCT || type->kind == CTYPE_FUNCTION))
		type->source->list_fields(type, fields);
	return fields;
}

void ctype__complete(struct resolver *resolver, struct ctype *type)
{
	Dwarf_Die definition;

	if (!type->is_declaration || !type->name)
		return;
	/* BTF answers without reading every unit. */
	if (resolver->in_kernel && ctype__find_in_btf(resolver, CTYPE_STRUCT, type->name, type))
		return;
	if (!type->btf && globals__find_definition(resolver, &type->die, &definition))
		*type = ctype__from_die(&definition);
}

char *ctype__spell(const struct ctype *type)
{
	struct ctype base = *type;
	GString *text = g_string_new(NULL);

	while (text->len < NESTING_LIMIT &&
	       (base.kind == CTYPE_POINTER || base.kind == CTYPE_ARRAY ||
		base.kind == CTYPE_REFERENCE)) {
		g_string_prepend(text, base.kind == CTYPE_ARRAY ? "[]" : "*");
		base = ctype__inner(&base);
	}
	g_string_prepend(text, base.kind == CTYPE_FUNCTION ? "(function_type)"
			       : base.kind == CTYPE_VOID   ? "void"
							   : base.name ?: "");
	if (base.kind == CTYPE_STRUCT || base.kind == CTYPE_ENUM)
		g_string_prepend(text, base.kind == CTYPE_STRUCT ? "struct " : "enum ");
	return g_string_free(text, false);
}

bool ctype__names_big_endian(const char *name)
{
	return name && g_str_has_prefix(name, "__be") &&
	       (!strcmp(name, "__be16") || !strcmp(name, "__be32") || !strcmp(name, "__be64"));
}

static const struct type *convert(struct resolver *resolver, const struct ctype *type, int depth);

/*
 * Whether a Rust type has no values, as ! and Infallible. rustc lists such a variant all the same.
 */
static bool is_uninhabited(const struct ctype *type, int depth)
{
	g_autoptr(GArray) fields = ctype__fields(type);
	Dwarf_Die die = type->die, first;

	array_for_each (const struct ctype_field, field, fields)
		if (!field->role && depth < NESTING_LIMIT &&
		    is_uninhabited(&field->type, depth + 1))
			return true;
	return !type->size && !fields->len && die.addr &&
	       (!g_strcmp0(type->name, "!") ||
		(!dwarf_child(&die, &first) && dwarf_tag(&first) == DW_TAG_variant_part));
}

static void convert_members(struct resolver *resolver, const struct ctype *type, int depth,
			    struct type *plain)
{
	g_autoptr(GArray) fields = ctype__fields(type);
	struct member *members = arena__make(resolver->arena, struct member, fields->len);

	plain->members = members;
	array_for_each (const struct ctype_field, field, fields) {
		const uint64_t bits = field->bit_size ?: field->type.size * 8;
		const bool is_variant = field->role >= MEMBER_VARIANT;

		if (field->is_virtual || !bits || field->bit_offset >= type->size * 8 ||
		    bits > type->size * 8 - field->bit_offset || field->bit_size > 64 ||
		    (field->role == MEMBER_DEFAULT_VARIANT && is_uninhabited(&field->type, depth)))
			continue;
		/* The states of an async function have numbers, and only their types have names. */
		members[plain->count++] =
			(struct member){ arena__strdup(resolver->arena,
						       is_variant ? field->type.name : field->name),
					 convert(resolver, &field->type, depth + 1),
					 field->bit_offset,
					 field->bit_size,
					 field->role,
					 field->tag };
	}
}

static void convert_enumerators(struct resolver *resolver, const struct ctype *type,
				struct type *plain)
{
	g_autoptr(GArray) enumerators = array__new(struct enumerator);

	type->source->list_enumerators(type, enumerators);
	array_for_each (struct enumerator, enumerator, enumerators) {
		enumerator->name = arena__strdup(resolver->arena, enumerator->name);
		enumerator->value = (int64_t)type__normalize(plain, (uint64_t)enumerator->value);
	}
	plain->count = enumerators->len;
	plain->enumerators = arena__copy(resolver->arena, enumerators->data,
					 enumerators->len * sizeof(struct enumerator));
}

static void convert_parts(struct resolver *resolver, const struct ctype *type, int depth,
			  struct type *plain)
{
	static const struct type byte = { .size = 1, .is_hex = true };
	static const struct type word = { .size = 8, .is_hex = true };

	if (type->source && type->kind == CTYPE_ENUM && ctype__is_number(type)) {
		convert_enumerators(resolver, type, plain);
	} else if (type->kind == CTYPE_STRUCT && depth < NESTING_LIMIT) {
		convert_members(resolver, type, depth, plain);
	} else if (!ctype__is_number(type)) {
		const struct ctype element = ctype__inner(type);

		/* A 128-bit number, or whatever else has no better form, is shown raw. */
		plain->kind = TYPE_ARRAY;
		plain->element = type->size % 8 ? &byte : &word;
		if (type->kind == CTYPE_ARRAY && element.size && depth < NESTING_LIMIT)
			plain->element = convert(resolver, &element, depth + 1);
		plain->count = plain->size / MAX(plain->element->size, 1);
	}
}

static const struct type *convert(struct resolver *resolver, const struct ctype *type, int depth)
{
	static const enum type_kind kinds[] = {
		[CTYPE_CHAR] = TYPE_CHAR,	[CTYPE_BOOL] = TYPE_BOOL,
		[CTYPE_ENUM] = TYPE_ENUM,	[CTYPE_FLOAT] = TYPE_FLOAT,
		[CTYPE_POINTER] = TYPE_POINTER, [CTYPE_REFERENCE] = TYPE_POINTER,
		[CTYPE_STRUCT] = TYPE_STRUCT,	[CTYPE_OPAQUE] = TYPE_ARRAY,
	};
	const void *key =
		type->source && !type->is_big_endian ? type->source->identity(type) : NULL;
	struct type *plain = g_hash_table_lookup(resolver->types, key);
	Dwarf_Die die = type->die;

	if (plain)
		return plain;
	plain = arena__make(resolver->arena, struct type, 1);
	*plain = (struct type){ kinds[type->kind], (uint32_t)MIN(type->size, UINT32_MAX),
				type->is_signed, .is_big_endian = type->is_big_endian };
	plain->has_nil =
		type->kind == CTYPE_POINTER && die.addr && die__language(&die) == LANGUAGE_GO;
	convert_parts(resolver, type, depth, plain);
	if (key)
		g_hash_table_insert(resolver->types, (void *)key, plain);
	return plain;
}

const struct type *ctype__to_plan(struct resolver *resolver, const struct ctype *type)
{
	return convert(resolver, type, 0);
}
