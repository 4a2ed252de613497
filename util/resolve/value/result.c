/*
 * No debug data locates a result, so that follows from its type and the language's ABI. Whatever
 * the ABI leaves open is unavailable.
 */
#include "util/resolve/value/result.h"

#include <string.h>

#include "util/resolve/dwarf/die.h"
#include "util/resolve/value/result_class.h"
#include "util/resolve/value/result_use.h"

enum {
	NESTING_LIMIT = 32
};

#define ON_GO_STACK "Go returns it on the stack"

/* Go's register ABI gives each word of each result a register, in order. */
struct go_assignment {
	struct resolver *resolver;
	size_t integers, floats;
	GArray *words; /* of struct go_word, for the latest result */
};

struct go_word {
	uint64_t bit_offset;
	const struct location *location;
};

static bool go_assign(struct go_assignment *used, const struct ctype *type, uint64_t bit_offset,
		      int depth)
{
	const struct register_list *registers = &used->resolver->arch->go_arguments;
	struct arena *arena = used->resolver->arena;
	g_autoptr(GArray) fields = ctype__fields(type);
	const struct ctype element = ctype__inner(type);
	struct go_word word = { bit_offset };

	if (depth > NESTING_LIMIT)
		return false;
	if (type->kind == CTYPE_ARRAY)
		return !type->count ||
		       (type->count == 1 && go_assign(used, &element, bit_offset, depth + 1));
	if (type->kind == CTYPE_STRUCT) {
		array_for_each (const struct field, field, fields)
			if (!go_assign(used, &field->type, bit_offset + field->bit_offset,
				       depth + 1))
				return false;
		return true;
	}
	if (type->kind == CTYPE_FLOAT || type->kind == CTYPE_OPAQUE) {
		used->floats += type->kind == CTYPE_FLOAT ? 1 : 2;
		word.location = location__nowhere(arena, LOCATION_IN_VECTOR_REGISTER);
	} else if (used->integers < registers->count) {
		word.location = location__value(
			arena, fetch__register(arena, registers->numbers[used->integers++]));
	} else {
		return false;
	}
	g_array_append_val(used->words, word);
	return used->floats <= used->resolver->arch->go_float_registers;
}

static const struct location *go_locate(struct go_assignment *used, const struct ctype *type)
{
	struct arena *arena = used->resolver->arena;
	g_autoptr(GArray) words = array__new(struct go_word);
	struct go_assignment trial = { used->resolver, used->integers, used->floats, words };
	const struct location *location = NULL;
	uint64_t end = type->size * 8;

	/* A result that does not fit leaves its registers to the next. */
	if (!go_assign(&trial, type, 0, 0))
		return location__nowhere(arena, ON_GO_STACK);
	used->integers = trial.integers;
	used->floats = trial.floats;
	for (guint i = words->len; i--;) {
		const struct go_word *word = &g_array_index(words, struct go_word, i);

		location = location ? location__join(arena, word->location, end - word->bit_offset,
						     location)
				    : word->location;
		end = word->bit_offset;
	}
	return location ?: location__nowhere(arena, "it is empty");
}

static void list_go_results(struct resolver *resolver, Dwarf_Die *function, const char *symbol,
			    GArray *results)
{
	const bool uses_registers =
		strstr(die__producer(function), "regabi") && !g_str_has_suffix(symbol, ".abi0");
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	struct go_assignment used = { resolver };

	die_for_each_child (child, function) {
		const char *name = dwarf_diename(child) ?: "";
		struct object result = { 0 };

		/* A function that defers may list a result twice. */
		if (dwarf_tag(child) != DW_TAG_formal_parameter ||
		    !die__flag(child, DW_AT_variable_parameter) ||
		    g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
			continue;
		g_ptr_array_add(names, (void *)name);
		result.type = ctype__of_die(child);
		if (*name == '&')
			result.type = ctype__inner(&result.type);
		result.location = uses_registers ? go_locate(&used, &result.type)
						 : location__nowhere(resolver->arena, ON_GO_STACK);
		g_array_append_val(results, result);
	}
}

/* With -g1 and the like no function has a type, which does not make them void. */
static bool describes_types(Dwarf_Die *function)
{
	Dwarf_Die origin = die__origin(function), unit;

	if (dwarf_hasattr_integrate(function, DW_AT_type) || die__flag(function, DW_AT_prototyped))
		return true;
	die_for_each_child (child, &origin)
		if (dwarf_hasattr_integrate(child, DW_AT_type))
			return true;
	if (!dwarf_diecu(&origin, &unit, NULL, NULL))
		return false;
	die_for_each_child (child, &unit)
		if (dwarf_tag(child) == DW_TAG_base_type ||
		    dwarf_tag(child) == DW_TAG_pointer_type ||
		    dwarf_tag(child) == DW_TAG_imported_unit)
			return true;
	return false;
}

static const struct location *locate(struct resolver *resolver, const struct result_layout *layout,
				     const struct fetch *first)
{
	struct arena *arena = resolver->arena;

	switch (layout->class) {
	case RESULT_IN_REGISTERS:
		if (!layout->second_offset)
			return location__value(arena, first);
		return location__join(
			arena, location__value(arena, first), layout->second_offset * 8,
			location__value(arena,
					fetch__register(arena, resolver->arch->second_result)));
	case RESULT_AT_REGISTER:
		return location__memory(arena, first, false);
	case RESULT_IN_VECTORS:
		return location__nowhere(arena, LOCATION_IN_VECTOR_REGISTER);
	case RESULT_IN_MEMORY:
		return location__nowhere(
			arena, "it is returned in memory, and no register keeps the address");
	default:
		return location__nowhere(arena, "its type does not settle how it is returned");
	}
}

static const struct location *locate_sole(struct resolver *resolver, const struct place *place,
					  const struct ctype *type, const struct fetch *first)
{
	Dwarf_Die function = place->function;
	enum language language = place->has_dwarf ? die__language(&function) : LANGUAGE_C;
	struct result_layout layout;

	if (place->has_dwarf && die__number(&function, DW_AT_calling_convention) >= DW_CC_lo_user)
		language = LANGUAGE_OTHER;
	layout = result_layout__of(resolver, type, language);
	if ((layout.class == RESULT_IN_REGISTERS || layout.class == RESULT_AT_REGISTER) &&
	    place->has_dwarf && !function__keeps_result(resolver, &function, &layout))
		return location__nowhere(
			resolver->arena,
			"no caller is seen to use it, so the optimiser may have dropped it");
	return locate(resolver, &layout, first);
}

bool results__list(struct resolver *resolver, const struct place *place, const struct fetch *first,
		   GArray *results)
{
	Dwarf_Die die = place->function;
	struct symbol symbol = { .name = "" };
	struct object result = { 0 };
	struct ctype function;

	if (!scope__function_type(resolver, place, &function))
		return false;
	if (place->has_dwarf && die__language(&die) == LANGUAGE_GO) {
		target__symbol_at(resolver->target, place->address, &symbol);
		list_go_results(resolver, &die, symbol.name, results);
		return true;
	}
	if (place->has_dwarf && !describes_types(&die))
		return false;
	result.type = ctype__inner(&function);
	ctype__complete(resolver, &result.type);
	if ((result.type.kind == CTYPE_VOID && !result.type.die.addr) ||
	    (result.type.kind == CTYPE_STRUCT && !result.type.size && !result.type.is_declaration))
		return true;
	result.location = locate_sole(resolver, place, &result.type, first);
	g_array_append_val(results, result);
	return true;
}
