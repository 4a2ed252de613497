#include "util/resolve/value/go.h"

#include <string.h>

#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/value/globals.h"

enum {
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

bool go__goroutine(const struct eval_context *eval, struct typed_object *ret)
{
	struct resolver *resolver = eval->resolver;
	Dwarf_Die function = eval->srcloc->subprogram, g;
	g_autoptr(GArray) fields = NULL;
	struct symbol symbol = { .name = "" };
	struct ctype type;

	if (!eval->srcloc->has_dwarf || !srcloc__is_go(resolver, eval->srcloc) ||
	    !globals__find_variable(resolver, &function, "runtime.g0", &g))
		return false;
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
