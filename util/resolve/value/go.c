#include "util/resolve/value/go.h"

#include <string.h>

#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/value/globals.h"
#include "util/resolve/value/idiom.h"
#include "util/resolve/value/operators.h"

enum {
	WORD = 8,
	DW_AT_GO_KIND = 0x2900,
	DW_AT_GO_RUNTIME_TYPE = 0x2904,
};

enum go_kind go__kind(Dwarf_Die *type)
{
	return (enum go_kind)die__number(type, DW_AT_GO_KIND);
}

/* The debug data names a package by its path, and %T by the last word: *io/fs.PathError. */
static const char *drop_paths(struct arena *arena, const char *name)
{
	char *copy = arena__strdup(arena, name), *word = copy, *end = copy;
	int depth = 0;

	/* The arguments of a generic type keep theirs. */
	for (; *name; name++) {
		if (*name == '/' && !depth) {
			end = word;
			continue;
		}
		depth += *name == '[' && (depth || memchr(word, '.', (size_t)(end - word)));
		depth -= *name == ']' && depth;
		*end++ = *name;
		word = strchr("*[]( ,", *name) ? end : word;
	}
	*end = '\0';
	return copy;
}

static uint64_t descriptor_of(Dwarf_Die *type)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr address = 0;

	if (dwarf_attr(type, DW_AT_GO_RUNTIME_TYPE, &attribute))
		dwarf_formaddr(&attribute, &address);
	return address;
}

static const struct type *name_descriptors(struct resolver *resolver, struct go_types *types,
					   Dwarf_Die *unit)
{
	GArray *names = arena__array(resolver->arena, struct enumerator);
	bool are_addresses = true;

	die_for_each_child (child, unit) {
		const char *name = dwarf_diename(child);
		struct enumerator descriptor = { .value = (int64_t)descriptor_of(child) };

		if (!name || !descriptor.value)
			continue;
		g_hash_table_insert(types->entries, (void *)name,
				    arena__copy(resolver->scratch, child, sizeof(*child)));
		descriptor.name = drop_paths(resolver->arena, name);
		g_array_append_val(names, descriptor);
		are_addresses &= (uint64_t)descriptor.value >= types->start;
	}
	/* Older linkers give addresses, and newer ones offsets. */
	types->origin = are_addresses ? 0 : types->start;
	g_array_sort(names, enumerator__compare);
	return arena__struct(resolver->arena, type, TYPE_ENUM, sizeof(uint64_t),
			     .count = names->len, .enumerators = (void *)names->data);
}

const struct go_types *go_types__of(struct resolver *resolver, Dwarf_Die *any_type)
{
	g_autoptr(GArray) symbols = NULL;
	struct go_types *types;
	Dwarf_Die unit;

	if (resolver->go_types)
		return resolver->go_types;
	symbols = resolver__symbols_named(resolver, "runtime.types");
	if (symbols->len != 1 || resolver->arch->word_size != sizeof(uint64_t) ||
	    !dwarf_diecu(any_type, &unit, NULL, NULL))
		return NULL;
	types = arena__struct(resolver->scratch, go_types,
			      .start =
				      g_array_index(symbols, struct symbol_match, 0).symbol.address,
			      .entries = arena__text_table(resolver->scratch));
	types->names = name_descriptors(resolver, types, &unit);
	return resolver->go_types = types;
}

uint64_t go_types__find(const struct go_types *types, const char *name, struct ctype *ret)
{
	Dwarf_Die *die = g_hash_table_lookup(types->entries, name);

	if (!die)
		return 0;
	*ret = ctype__from_die(die);
	return descriptor_of(die);
}

const struct fetch *go__dynamic_type(const struct eval_context *eval,
				     const struct typed_object *object, const struct fetch *table)
{
	struct arena *arena = eval->resolver->arena;

	/* One with methods has a table of them, in whose second word is the type. */
	if (!strcmp(object->type.name, "runtime.iface"))
		table = fetch__read(arena, FETCH_MEMORY, fetch__offset(arena, table, WORD), WORD,
				    false);
	return fetch__binary(arena, FETCH_SUBTRACT, table,
			     eval_context__static(eval, eval->resolver->go_types->origin));
}

/* Returns the full name of the one type that %T prints as @name, or else @name. */
static const char *add_paths(struct arena *arena, const struct go_types *types, const char *name)
{
	g_autoptr(GList) names = g_hash_table_get_keys(types->entries);
	const char *found = NULL;

	for (const GList *item = names; item; item = item->next) {
		if (strcmp(drop_paths(arena, item->data), name) != 0)
			continue;
		if (found)
			return name;
		found = item->data;
	}
	return found ?: name;
}

/* An interface holds a pointer as it is, also one that is all of a struct or an array. */
static const struct location *locate_held(struct arena *arena, struct ctype type,
					  const struct fetch *data)
{
	bool has_neighbours = false;

	for (int depth = 0; depth < DIE_DEPTH_LIMIT && type.size == WORD; depth++) {
		g_autoptr(GArray) fields = ctype__fields(&type);

		if (type.kind == CTYPE_ARRAY)
			type = ctype__inner(&type);
		has_neighbours |= fields->len > 1;
		array_for_each (const struct ctype_field, field, fields)
			if (field->type.size)
				type = field->type;
	}
	if (type.kind != CTYPE_POINTER)
		return location__memory(arena, data, false);
	return has_neighbours ? location__nowhere(arena, "Go's releases differ in how they hold it")
			      : location__value(arena, data);
}

struct error *go__assert_type(const struct eval_context *eval, const struct expr *assertion,
			      struct typed_object *object)
{
	struct resolver *resolver = eval->resolver;
	struct arena *arena = resolver->arena;
	const struct idiom idiom = idiom__of(resolver, object);
	Dwarf_Die die = object->type.die;
	const struct go_types *types =
		idiom.kind == IDIOM_INTERFACE ? go_types__of(resolver, &die) : NULL;
	const struct fetch *data;
	struct ctype type;
	uint64_t wanted;

	if (!types)
		return error__new(ERROR_SPEC, "%s is not an interface of Go.",
				  assertion->left->source);
	wanted = go_types__find(types, add_paths(resolver->scratch, types, assertion->text), &type);
	if (!wanted)
		return error__new(
			ERROR_NOT_FOUND,
			"No interface of %s can hold a %s, or several types have that name.\n"
			"Write it as %s shows it, or with its package's path, as in *io/fs.PathError.",
			resolver->identity->name, assertion->text, assertion->left->source);
	data = fetch__guard(arena, typed_object__address(arena, &idiom.content),
			    fetch__binary(arena, FETCH_EQUAL,
					  go__dynamic_type(eval, object, idiom.count),
					  fetch__constant(arena, (int64_t)wanted)));
	*object = (struct typed_object){ type, locate_held(arena, type, data) };
	return NULL;
}

/* A name in a descriptor is a byte of flags, its length, and its text. */
static bool has_field_name(struct target *target, const uint64_t *field, const char *name)
{
	size_t size;
	const uint8_t *bytes = target__bytes(target, *field, &size);

	return bytes && size >= 2 + strlen(name) && bytes[1] == strlen(name) &&
	       !memcmp(bytes + 2, name, strlen(name));
}

/*
 * The runtime keeps a descriptor of its goroutine, in which a field is a name, a type and an
 * offset. The second is stackguard0, at 16, which Go 1.18 has doubled like all offsets.
 */
static int find_id_in(struct target *target, const struct loaded_bytes *section)
{
	enum {
		GUARD_OFFSET = 16,
		FIELD_LIMIT = 64
	};
	uint64_t field[3], scale;

	for (size_t at = 0; at + FIELD_LIMIT * sizeof(field) <= section->size; at += WORD) {
		memcpy(field, section->data + at, sizeof(field));
		scale = field[2] / GUARD_OFFSET;
		if ((field[2] != GUARD_OFFSET && field[2] != 2 * GUARD_OFFSET) ||
		    !has_field_name(target, field, "stackguard0"))
			continue;
		for (size_t i = 1; i < FIELD_LIMIT; i++) {
			memcpy(field, section->data + at + i * sizeof(field), sizeof(field));
			if (has_field_name(target, field, "goid"))
				return (int)(field[2] / scale);
		}
	}
	return -1;
}

/* Without debug data nothing says which ABI a function has, so the goroutine must own the stack. */
static bool find_undescribed_goroutine(struct resolver *resolver, struct typed_object *ret)
{
	struct arena *arena = resolver->arena;
	g_autoptr(GArray) sections = array__new(struct loaded_bytes);
	const struct fetch *g = fetch__register(arena, resolver->arch->goroutine);
	const struct fetch *sp = fetch__register(arena, resolver->arch->stack_pointer);
	const struct fetch *low = fetch__read(arena, FETCH_MEMORY, g, WORD, false);
	const struct fetch *high =
		fetch__read(arena, FETCH_MEMORY, fetch__offset(arena, g, WORD), WORD, false);

	if (!resolver->goroutine_offset && resolver->arch->word_size == WORD)
		target__list_loaded(resolver->target, sections);
	array_for_each (const struct loaded_bytes, section, sections)
		if (!section->is_code && resolver->goroutine_offset <= 0)
			resolver->goroutine_offset = find_id_in(resolver->target, section);
	if (resolver->goroutine_offset <= 0)
		return false;
	*ret = (struct typed_object){
		ctype__integer((struct integer_type){ WORD }),
		location__memory(
			arena,
			fetch__guard(arena, g,
				     fetch__binary(arena, FETCH_AND,
						   fetch__binary(arena, FETCH_LESS, low, sp),
						   fetch__binary(arena, FETCH_LESS, sp, high))),
			false),
		(uint64_t)resolver->goroutine_offset * 8
	};
	return true;
}

bool go__goroutine(const struct eval_context *eval, struct typed_object *ret)
{
	struct resolver *resolver = eval->resolver;
	Dwarf_Die function = eval->srcloc->subprogram, g;
	g_autoptr(GArray) fields = NULL;
	struct symbol symbol = { .name = "" };
	struct ctype type;

	if (!srcloc__is_go(resolver, eval->srcloc))
		return false;
	if (!eval->srcloc->has_dwarf ||
	    !globals__find_variable(resolver, &function, "runtime.g0", &g))
		return find_undescribed_goroutine(resolver, ret);
	type = ctype__of_die(&g);
	fields = ctype__fields(&type);
	target__symbol_at(resolver->target, eval->srcloc->address, &symbol);
	array_for_each (const struct ctype_field, field, fields) {
		if (g_strcmp0(field->name, "goid") != 0)
			continue;
		*ret = (struct typed_object){
			field->type,
			go__uses_registers(&function, symbol.name)
				? location__memory(resolver->arena,
						   fetch__register(resolver->arena,
								   resolver->arch->goroutine),
						   false)
				: location__nowhere(resolver->arena,
						    "this function keeps it in no register"),
			field->bit_offset
		};
		return true;
	}
	return false;
}

bool go__uses_registers(Dwarf_Die *function, const char *symbol)
{
	return strstr(die__producer(function), "regabi") && !g_str_has_suffix(symbol, ".abi0");
}

GArray *go__results(Dwarf_Die *function)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	GArray *results = array__new(Dwarf_Die);

	die_for_each_child (child, function) {
		const char *name = dwarf_diename(child) ?: "";

		/* A function that defers may list a result twice. */
		if (dwarf_tag(child) != DW_TAG_formal_parameter ||
		    !die__flag(child, DW_AT_variable_parameter) ||
		    g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
			continue;
		g_ptr_array_add(names, (void *)name);
		g_array_append_val(results, *child);
	}
	return results;
}

unsigned int go__result_number(const struct srcloc *srcloc, const char *name)
{
	Dwarf_Die function = srcloc->function;
	g_autoptr(GArray) results = srcloc->has_dwarf && die__language(&function) == LANGUAGE_GO
					    ? go__results(&function)
					    : NULL;

	for (guint i = 0; results && i < results->len; i++) {
		const char *own = dwarf_diename(&g_array_index(results, Dwarf_Die, i)) ?: "";

		if (!strcmp(own + (*own == '&'), name))
			return i + 1;
	}
	return 0;
}
