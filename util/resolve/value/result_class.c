#include "util/resolve/value/result_class.h"

#include <string.h>

enum {
	WORD = 8,
	LARGEST_AGGREGATE = 64, /* that some ABI returns in registers */
	NESTING_LIMIT = 32
};

/* In this order, the greatest of a class's parts decides. */
enum triviality {
	TRIVIAL,
	TRIVIALITY_UNKNOWN,
	NOT_TRIVIAL
};

/* For a constructor, counts its parameters if the first refers to its own class. Else 0. */
static size_t count_copy_parameters(const struct ctype *class, Dwarf_Die *method)
{
	const char *name = dwarf_diename(method);
	size_t count = 0;

	if (!name || !class->name || strlen(name) != strcspn(class->name, "<") ||
	    !g_str_has_prefix(class->name, name))
		return 0;
	die_for_each_child (child, method) {
		struct ctype type;

		if (dwarf_tag(child) != DW_TAG_formal_parameter ||
		    die__flag(child, DW_AT_artificial) || count++)
			continue;
		type = ctype__of_die(child);
		if (type.kind != CTYPE_REFERENCE ||
		    g_strcmp0(ctype__inner(&type).name, class->name) != 0)
			return 0;
	}
	return count;
}

static enum triviality judge_methods(const struct ctype *class)
{
	enum triviality verdict = TRIVIAL;
	bool has_deleted = false, has_usable = false;
	Dwarf_Die die = class->die;

	die_for_each_child (child, &die) {
		size_t parameters;
		bool is_provided;

		if (die__number(child, DW_AT_virtuality))
			return NOT_TRIVIAL;
		if (dwarf_tag(child) != DW_TAG_subprogram)
			continue;
		parameters = count_copy_parameters(class, child);
		is_provided = !die__flag(child, DW_AT_artificial) &&
			      !die__flag(child, DW_AT_deleted) &&
			      die__number(child, DW_AT_defaulted) != DW_DEFAULTED_in_class;
		if (is_provided && (parameters == 1 || *(dwarf_diename(child) ?: "") == '~'))
			return NOT_TRIVIAL;
		/* It copies if the others have default values, which DWARF does not say. */
		if (is_provided && parameters)
			verdict = TRIVIALITY_UNKNOWN;
		if (parameters == 1)
			*(die__flag(child, DW_AT_deleted) ? &has_deleted : &has_usable) = true;
	}
	return has_deleted && !has_usable ? NOT_TRIVIAL : verdict;
}

/* The Itanium C++ ABI's "trivial for the purposes of calls". clang states it, and gcc does not. */
static enum triviality judge_class(struct resolver *resolver, struct ctype type, int depth)
{
	g_autoptr(GArray) fields = NULL;
	enum triviality verdict;
	uint64_t stated;

	ctype__complete(resolver, &type);
	if (depth > NESTING_LIMIT || type.is_declaration)
		return TRIVIALITY_UNKNOWN;
	if (type.kind == CTYPE_ARRAY)
		return judge_class(resolver, ctype__inner(&type), depth + 1);
	if (type.kind != CTYPE_STRUCT)
		return TRIVIAL;
	stated = die__number(&type.die, DW_AT_calling_convention);
	if (stated)
		return stated == DW_CC_pass_by_value ? TRIVIAL : NOT_TRIVIAL;
	verdict = judge_methods(&type);
	fields = ctype__fields(&type);
	for (guint i = 0; i < fields->len && verdict != NOT_TRIVIAL; i++) {
		const enum triviality part = judge_class(
			resolver, g_array_index(fields, struct field, i).type, depth + 1);

		verdict = MAX(verdict, part);
	}
	return verdict;
}

static bool is_vector(const struct ctype *type)
{
	Dwarf_Die die = type->die;

	return type->kind == CTYPE_ARRAY && !type->btf && die__flag(&die, DW_AT_GNU_vector);
}

/* Adds what lies at @field to @aggregate. False for a part that no rule here covers. */
static bool survey(struct field field, int depth, struct aggregate *aggregate)
{
	const struct ctype *type = &field.type;
	g_autoptr(GArray) fields = ctype__fields(type);
	const uint64_t start = field.bit_offset / 8;
	const uint64_t size =
		field.bit_size ? (field.bit_offset % 8 + field.bit_size + 7) / 8 : type->size;
	const uint64_t unit = type->kind == CTYPE_OPAQUE ? size / 2 : size; /* a complex number's */
	uint64_t bytes;

	if (depth > NESTING_LIMIT || type->is_declaration || type->kind == CTYPE_VOID ||
	    is_vector(type) || start > aggregate->size || size > aggregate->size - start)
		return false;
	array_for_each (struct field, member, fields) {
		member->bit_offset += field.bit_offset;
		if (!survey(*member, depth + 1, aggregate))
			return false;
	}
	for (uint64_t i = 0; type->kind == CTYPE_ARRAY && size && i < type->count; i++)
		if (!survey((struct field){ NULL, ctype__inner(type),
					    (start + i * (size / type->count)) * 8 },
			    depth + 1, aggregate))
			return false;
	if (type->kind == CTYPE_STRUCT || type->kind == CTYPE_ARRAY || !unit)
		return true;
	bytes = UINT64_MAX >> (64 - size) << start;
	aggregate->is_unaligned |= !field.bit_size && start % unit;
	if (type->kind == CTYPE_FLOAT || type->kind == CTYPE_OPAQUE) {
		aggregate->float_bytes |= bytes;
		aggregate->float_sizes |= unit;
	} else {
		aggregate->integer_bytes |= bytes;
	}
	return true;
}

static enum result_class classify_struct(struct resolver *resolver, const struct ctype *type,
					 bool is_cxx)
{
	struct aggregate aggregate = { type->size };
	const enum triviality triviality = is_cxx && type->size <= LARGEST_AGGREGATE
						   ? judge_class(resolver, *type, 0)
						   : TRIVIAL;

	/* A class that is not trivial goes the way of what is too large. */
	if (type->size > LARGEST_AGGREGATE || triviality == NOT_TRIVIAL)
		aggregate.size = UINT64_MAX;
	else if (!survey((struct field){ .type = *type }, 0, &aggregate) ||
		 (triviality == TRIVIALITY_UNKNOWN && type->size <= 2 * WORD))
		return RESULT_UNKNOWN;
	return resolver->arch->classify_result(&aggregate);
}

/* What rustc calls a Scalar or a ScalarPair: one or two numbers, each with a register of its own.
 */
struct scalars {
	size_t count;
	struct scalar {
		uint64_t offset, size;
		bool is_pointer, is_signed;
	} at[2];
};

static bool scalars__add(struct scalars *scalars, struct scalar scalar)
{
	if (scalars->count == G_N_ELEMENTS(scalars->at))
		return false;
	scalars->at[scalars->count++] = scalar;
	return true;
}

static bool scalar__equal(const struct scalar *a, const struct scalar *b)
{
	return a->offset == b->offset && a->size == b->size && a->is_pointer == b->is_pointer &&
	       a->is_signed == b->is_signed;
}

static bool list_scalars(const struct type *type, uint64_t offset, struct scalars *scalars);

/*
 * An enum whose tag is a niche in its only variant with data is returned as that data is. One with
 * a tag of its own is a pair if all variants with data hold the same kind of number.
 */
static bool list_enum_scalars(const struct type *type, uint64_t offset, struct scalars *scalars)
{
	struct scalars tag = { 0 }, data = { 0 };
	size_t with_data = 0;

	for (const struct member *member = type->members; member < type->members + type->count;
	     member++) {
		struct scalars own = { 0 };

		if (!list_scalars(member->type, offset + member->bit_offset / 8,
				  member->role == MEMBER_TAG ? &tag : &own))
			return false;
		if (own.count && with_data++ &&
		    (own.count + data.count > 2 || !scalar__equal(own.at, data.at)))
			return false;
		data = own.count ? own : data;
	}
	for (size_t i = 0; i < data.count; i++) {
		if (tag.count && data.at[i].offset == tag.at->offset)
			tag.count = 0;
		if (!scalars__add(scalars, data.at[i]))
			return false;
	}
	return tag.count ? scalars__add(scalars, *tag.at) : with_data <= 1;
}

static bool list_scalars(const struct type *type, uint64_t offset, struct scalars *scalars)
{
	if (type__has_variants(type))
		return list_enum_scalars(type, offset, scalars);
	if (type->kind != TYPE_STRUCT)
		return type__is_scalar(type) && type->kind != TYPE_FLOAT &&
		       scalars__add(scalars,
				    (struct scalar){ offset, type->size, type->kind == TYPE_POINTER,
						     type->is_signed });
	for (size_t i = 0; i < type->count; i++)
		if (!list_scalars(type->members[i].type, offset + type->members[i].bit_offset / 8,
				  scalars))
			return false;
	return true;
}

/* Rust's ABI is unspecified. These are the cases on which all releases of rustc agree. */
static struct result_layout lay_out_rust(const struct type *type)
{
	struct scalars scalars = { 0 };
	const struct scalar *low = scalars.at, *high = scalars.at + 1;
	const struct result_layout unknown = { RESULT_UNKNOWN };

	if (!list_scalars(type, 0, &scalars) || !scalars.count)
		return unknown;
	if (scalars.count == 1)
		return low->size == type->size ? (struct result_layout){ RESULT_IN_REGISTERS }
					       : unknown;
	if (high->offset < low->offset)
		low = high--;
	/*
	 * Of a byte in a pair only the lowest bit may be set right. And DWARF does not mark an
	 * extern "C" function, which would pack a small struct into one register.
	 */
	if (low->offset || low->size == 1 || high->size == 1 || type->size != 2 * high->offset ||
	    (high->offset != WORD && !type__has_variants(type)))
		return unknown;
	return (struct result_layout){ RESULT_IN_REGISTERS, high->offset };
}

struct result_layout result_layout__of(struct resolver *resolver, const struct ctype *type,
				       enum language language)
{
	struct result_layout layout = { RESULT_UNKNOWN };

	if (type->kind == CTYPE_FLOAT || type->kind == CTYPE_OPAQUE || is_vector(type))
		layout.class = RESULT_IN_VECTORS;
	/* C++'s "auto" is an unspecified type, if the compiler did not write what it deduced. */
	else if (type->kind == CTYPE_POINTER && type->name &&
		 (!strcmp(type->name, "auto") || !strcmp(type->name, "decltype(auto)")))
		layout.class = RESULT_UNKNOWN;
	else if (ctype__is_number(type) || (type->kind == CTYPE_INTEGER && type->size == 2 * WORD &&
					    language != LANGUAGE_OTHER))
		layout.class = RESULT_IN_REGISTERS;
	else if (type->kind == CTYPE_STRUCT && language == LANGUAGE_RUST && type->size <= 2 * WORD)
		return lay_out_rust(ctype__to_plan(resolver, type));
	else if (type->kind == CTYPE_STRUCT && (language == LANGUAGE_C || language == LANGUAGE_CXX))
		layout.class = classify_struct(resolver, type, language == LANGUAGE_CXX);
	if (layout.class == RESULT_IN_REGISTERS && type->size > WORD)
		layout.second_offset = WORD;
	return layout;
}
