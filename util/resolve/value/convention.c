/*
 * Hands out registers and stack slots to the parameters in order, and gives up at the first type
 * that is in doubt.
 */
#include "util/resolve/value/convention.h"

#include "util/resolve/value/evaluate.h"

enum {
	NESTING_LIMIT = 6
};

enum passing {
	PASSED_UNKNOWN,
	PASSED_AS_INTEGERS,
	PASSED_AS_FLOAT,
	PASSED_ON_STACK
};

static bool holds_only_integers(const struct ctype *type, int depth)
{
	g_autoptr(GArray) fields = ctype__fields(type);
	const struct ctype element = ctype__inner(type);

	if (depth > NESTING_LIMIT)
		return false;
	if (type->kind == CTYPE_ARRAY)
		return holds_only_integers(&element, depth + 1);
	array_for_each (const struct ctype_field, field, fields)
		if (!holds_only_integers(&field->type, depth + 1) ||
		    (!field->bit_size && ctype__is_number(&field->type) &&
		     field->bit_offset % (field->type.size * 8)))
			return false;
	return type->kind == CTYPE_STRUCT || (ctype__is_number(type) && type->kind != CTYPE_FLOAT);
}

static enum passing classify(const struct arch *arch, const struct ctype *type, bool is_cxx)
{
	if (ctype__is_number(type))
		return type->kind == CTYPE_FLOAT ? PASSED_AS_FLOAT : PASSED_AS_INTEGERS;
	if (type->kind != CTYPE_STRUCT || is_cxx || !type->size || !holds_only_integers(type, 0))
		return PASSED_UNKNOWN;
	if (type->size <= arch->largest_in_registers)
		return PASSED_AS_INTEGERS;
	return arch->large_structs_on_stack ? PASSED_ON_STACK : PASSED_UNKNOWN;
}

struct used_slots {
	size_t registers, vectors;
	uint64_t stack;
};

static const struct location *take_stack(struct resolver *resolver, uint64_t words,
					 struct used_slots *used)
{
	const struct fetch *slot =
		fetch__offset(resolver->arena, frame__bare_address(resolver), (int64_t)used->stack);

	used->stack += words * resolver->arch->word_size;
	return location__memory(resolver->arena, slot, false);
}

static const struct location *take_register(struct resolver *resolver, struct used_slots *used)
{
	return location__value(
		resolver->arena,
		fetch__register(resolver->arena,
				resolver->arch->arguments.numbers[used->registers++]));
}

static const struct location *take(struct resolver *resolver, const struct ctype *type, bool is_cxx,
				   struct used_slots *used)
{
	const struct arch *arch = resolver->arch;
	const enum passing passing = classify(arch, type, is_cxx);
	const uint64_t words = (type->size + arch->word_size - 1) / arch->word_size;
	const struct location *low;

	if (passing == PASSED_UNKNOWN)
		return NULL;
	if (passing == PASSED_AS_FLOAT && used->vectors++ < arch->vector_arguments)
		return location__nowhere(resolver->arena, LOCATION_IN_VECTOR_REGISTER);
	if (passing == PASSED_AS_INTEGERS && used->registers + words <= arch->arguments.count) {
		low = take_register(resolver, used);
		return words == 1
			       ? low
			       : location__join(resolver->arena, low, arch->word_size * UINT64_C(8),
						take_register(resolver, used));
	}
	/* The CPUs disagree on whether a later argument may take the register that is left. */
	if (passing == PASSED_AS_INTEGERS && used->registers < arch->arguments.count)
		return NULL;
	return take_stack(resolver, words, used);
}

const struct location *convention__locate(struct resolver *resolver, const struct ctype *function,
					  size_t index, bool is_cxx)
{
	g_autoptr(GArray) parameters = ctype__fields(function);
	const struct ctype result = ctype__inner(function);
	const struct location *location = NULL;
	struct used_slots used = { 0 };

	/* A struct that is returned through memory has its address passed first. */
	if (result.kind == CTYPE_STRUCT && resolver->arch->large_structs_on_stack) {
		if (result.size <= resolver->arch->largest_in_registers &&
		    (is_cxx || !holds_only_integers(&result, 0)))
			return NULL;
		if (result.size > resolver->arch->largest_in_registers)
			take(resolver,
			     &(struct ctype){ CTYPE_INTEGER, .size = resolver->arch->word_size },
			     false, &used);
	}
	/* With no registers for structs, a complex number too may be returned through memory. */
	if (result.kind == CTYPE_OPAQUE && !resolver->arch->largest_in_registers)
		return NULL;
	if (index >= parameters->len)
		return NULL;
	for (size_t i = 0; i <= index; i++) {
		location = take(resolver, &g_array_index(parameters, struct ctype_field, i).type,
				is_cxx, &used);
		if (!location)
			break;
	}
	return location;
}

const struct fetch *convention__integer(struct resolver *resolver, size_t index, bool is_go)
{
	const struct arch *arch = resolver->arch;
	const struct register_list *registers = is_go ? &arch->go_arguments : &arch->arguments;
	struct used_slots used = { .stack = (index - registers->count) * arch->word_size };

	if (index < registers->count)
		return fetch__register(resolver->arena, registers->numbers[index]);
	return location__read_word(resolver, take_stack(resolver, 1, &used), 0);
}
