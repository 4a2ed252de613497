/* The assembler operands of SDT markers: "-4@%edi 8f@16(%rsp)". */
#include <stdlib.h>
#include <string.h>

#include "util/resolve/code/body.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/event/resolved_arg.h"

/* Whether an entry below @scope defines or declares @symbol. */
static bool describes_symbol(const struct eval_context *eval, Dwarf_Die *scope,
			     const struct symbol *symbol, int depth)
{
	die_for_each_child (child, scope) {
		Dwarf_Attribute attribute;
		const struct location *location;
		Dwarf_Op *ops;
		size_t count;

		if (depth && describes_symbol(eval, child, symbol, depth - 1))
			return true;
		if (dwarf_tag(child) != DW_TAG_variable)
			continue;
		if (symbol->is_global && die__flag(child, DW_AT_external) &&
		    !g_strcmp0(die__names(child).linkage_name ?: dwarf_diename(child),
			       symbol->name))
			return true;
		if (dwarf_getlocation(dwarf_attr(child, DW_AT_location, &attribute), &ops,
				      &count) ||
		    count != 1)
			continue;
		location = variable__read_location(eval, child);
		if (location->kind == LOCATION_MEMORY &&
		    fetch__equal(location->fetch, eval_context__static(eval, symbol->address)))
			return true;
	}
	return false;
}

static bool is_in_own_unit(const struct eval_context *eval, const struct symbol *symbol)
{
	Dwarf_Die subprogram = eval->srcloc->subprogram, unit;

	return eval->srcloc->has_dwarf && dwarf_diecu(&subprogram, &unit, NULL, NULL) &&
	       describes_symbol(eval, &unit, symbol, DIE_DEPTH_LIMIT);
}

/* A mere address is no proof, since it may be the end of the object before. */
static bool is_used_by_own_code(const struct eval_context *eval, const struct symbol *symbol)
{
	const struct body *body = body__of(eval->resolver, eval->srcloc);

	array_for_each (const struct instruction, instruction, body->instructions)
		if (instruction->formed.kind == FORMS_LOAD && !instruction->formed.has_base &&
		    instruction->formed.offset - symbol->address < symbol->size)
			return true;
	return false;
}

static const struct symbol *find_sole(const struct eval_context *eval, const GArray *matches,
				      bool (*test)(const struct eval_context *,
						   const struct symbol *))
{
	const struct symbol *sole = NULL;

	array_for_each (const struct symbol_match, match, matches) {
		if (!test(eval, &match->symbol))
			continue;
		if (sole)
			return NULL;
		sole = &match->symbol;
	}
	return sole;
}

/* The assembler meant the symbol of its own file, and one file has only one of a name. */
static const struct fetch *locate_symbol(const struct eval_context *eval,
					 const struct operand *operand)
{
	g_autofree char *name = g_strndup(operand->symbol, operand->symbol_length);
	g_autoptr(GArray) matches = resolver__symbols_named(eval->resolver, name);
	const struct symbol *symbol = NULL;

	if (matches->len > 1)
		symbol = find_sole(eval, matches, is_in_own_unit)
				 ?: find_sole(eval, matches, is_used_by_own_code);
	return symbol ? eval_context__static(eval, symbol->address)
		      : eval_context__symbol(eval, name);
}

static const struct location *locate_operand(const struct eval_context *eval, const char *text)
{
	struct arena *arena = eval->resolver->arena;
	const struct fetch *sum, *index;
	struct operand operand;

	if (!eval->resolver->arch->parse_operand(text, &operand))
		return location__nowhere(
			arena, arena__printf(arena, "probes cannot read its operand %s", text));
	if (operand.in_vector)
		return location__nowhere(arena, LOCATION_IN_VECTOR_REGISTER);
	sum = operand.symbol ? locate_symbol(eval, &operand) : fetch__constant(arena, 0);
	if (operand.base >= 0)
		sum = fetch__binary(arena, FETCH_ADD, sum,
				    fetch__register(arena, (unsigned int)operand.base));
	if (operand.index >= 0) {
		index = fetch__bits(arena, fetch__register(arena, (unsigned int)operand.index), 0,
				    operand.index_bits, operand.index_is_signed);
		sum = fetch__binary(arena, FETCH_ADD, sum,
				    fetch__binary(arena, FETCH_MULTIPLY, index,
						  fetch__constant(arena, operand.scale)));
	}
	if (operand.shift)
		sum = fetch__bits(arena, sum, operand.shift, 8, false);
	sum = fetch__offset(arena, sum, operand.offset);
	return operand.in_memory ? location__memory(arena, sum, false)
				 : location__value(arena, sum);
}

/* [[-]SIZE[f]@]OPERAND, where a minus means signed, and an f floating-point. */
static struct typed_object read_operand(const struct eval_context *eval, const char *text)
{
	struct arena *arena = eval->resolver->arena;
	struct typed_object object = { { CTYPE_INTEGER, *text == '-',
					 .size = eval->resolver->arch->word_size } };
	char *end;
	const uint64_t size = strtoull(text + (*text == '-'), &end, 10);

	if (*end == '@' || g_str_has_prefix(end, "f@")) {
		object.type.kind = *end == 'f' ? CTYPE_FLOAT : CTYPE_INTEGER;
		object.type.size = size ?: object.type.size;
		text = strchr(end, '@') + 1;
	}
	object.type.is_signed &= object.type.kind == CTYPE_INTEGER;
	object.location = locate_operand(eval, text);
	/* The note names only the first of two registers. */
	if (object.type.size > eval->resolver->arch->word_size &&
	    object.location->kind == LOCATION_VALUE && object.location->fetch->op == FETCH_REGISTER)
		object.location = location__nowhere(
			arena, "only half of it is in the register that the marker names");
	if (!ctype__is_number(&object.type) || object.type.size & (object.type.size - 1))
		object = (struct typed_object){
			{ CTYPE_INTEGER, .size = sizeof(uint64_t) },
			location__nowhere(arena, "it is not a number of 1, 2, 4 or 8 bytes")
		};
	return object;
}

void marker__list_objects(const struct eval_context *eval, GArray *objects)
{
	/* Spaces part the operands, but arm64 has them within one too: "8@[x0, x1, lsl 3]". */
	g_auto(GStrv) operands = g_regex_split_simple(
		"(?<!,) +(?![^[]*])", eval->srcloc->marker->operands, G_REGEX_RAW, 0);

	for (char **operand = operands; *operand; operand++) {
		struct typed_object object;

		if (!**operand)
			continue;
		object = read_operand(eval, *operand);
		g_array_append_val(objects, object);
	}
}
