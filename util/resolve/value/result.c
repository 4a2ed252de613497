/*
 * No debug data locates a result, so that follows from its type and the language's ABI. Whatever
 * the ABI leaves open is unavailable.
 */
#include "util/resolve/value/result.h"

#include <string.h>

#include "util/resolve/code/callers.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/value/ctype.h"
#include "util/resolve/value/go.h"

struct result_layout {
	enum result_class class;
	uint64_t second_offset; /* of the bytes that the second register has, or 0 for none */
};

enum {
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

static enum triviality methods_triviality(const struct ctype *class)
{
	enum triviality triviality = TRIVIAL;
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
			triviality = TRIVIALITY_UNKNOWN;
		if (parameters == 1)
			*(die__flag(child, DW_AT_deleted) ? &has_deleted : &has_usable) = true;
	}
	return has_deleted && !has_usable ? NOT_TRIVIAL : triviality;
}

/* The Itanium C++ ABI's "trivial for the purposes of calls". clang states it, and gcc does not. */
static enum triviality class_triviality(struct resolver *resolver, struct ctype type, int depth)
{
	g_autoptr(GArray) fields = NULL;
	enum triviality triviality;
	uint64_t stated;

	/* Only std::string has a size without a definition. */
	if (type.is_declaration && type.size)
		return NOT_TRIVIAL;
	ctype__complete(resolver, &type);
	if (depth > NESTING_LIMIT || type.is_declaration)
		return TRIVIALITY_UNKNOWN;
	if (type.kind == CTYPE_ARRAY)
		return class_triviality(resolver, ctype__inner(&type), depth + 1);
	if (type.kind != CTYPE_STRUCT)
		return TRIVIAL;
	stated = die__number(&type.die, DW_AT_calling_convention);
	if (stated)
		return stated == DW_CC_pass_by_value ? TRIVIAL : NOT_TRIVIAL;
	triviality = methods_triviality(&type);
	fields = ctype__fields(&type);
	for (guint i = 0; i < fields->len && triviality != NOT_TRIVIAL; i++) {
		const enum triviality part = class_triviality(
			resolver, g_array_index(fields, struct ctype_field, i).type, depth + 1);

		triviality = MAX(triviality, part);
	}
	return triviality;
}

static bool is_vector(const struct ctype *type)
{
	Dwarf_Die die = type->die;

	return type->kind == CTYPE_ARRAY && !type->btf && die__flag(&die, DW_AT_GNU_vector);
}

/* Adds what lies at @field to @aggregate. False for a part that no rule here covers. */
static bool add_to_aggregate(struct ctype_field field, int depth, struct aggregate *aggregate)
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
	array_for_each (struct ctype_field, member, fields) {
		member->bit_offset += field.bit_offset;
		if (!add_to_aggregate(*member, depth + 1, aggregate))
			return false;
	}
	for (uint64_t i = 0; type->kind == CTYPE_ARRAY && size && i < type->count; i++)
		if (!add_to_aggregate(
			    (struct ctype_field){ NULL, ctype__inner(type),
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
						   ? class_triviality(resolver, *type, 0)
						   : TRIVIAL;

	/* A class that is not trivial goes the way of what is too large. */
	if (type->size > LARGEST_AGGREGATE || triviality == NOT_TRIVIAL)
		aggregate.size = UINT64_MAX;
	else if (!add_to_aggregate((struct ctype_field){ .type = *type }, 0, &aggregate) ||
		 (triviality == TRIVIALITY_UNKNOWN &&
		  type->size <= resolver->arch->largest_in_registers))
		return RESULT_UNKNOWN;
	return resolver->arch->classify_result(&aggregate);
}

/*
 * What rustc calls a Scalar or a ScalarPair: one or two numbers, each with a register of its own.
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
static struct result_layout lay_out_rust(const struct type *type, uint64_t word)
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
	    (high->offset != word && !type__has_variants(type)))
		return unknown;
	return (struct result_layout){ RESULT_IN_REGISTERS, high->offset };
}

/* rustc may split a pair with a 128-bit number among registers, and C puts a vector in one. */
static bool has_wide_scalar(const struct ctype *type, int depth)
{
	g_autoptr(GArray) fields = ctype__fields(type);

	array_for_each (const struct ctype_field, field, fields)
		if (depth > NESTING_LIMIT || has_wide_scalar(&field->type, depth + 1))
			return true;
	return type->kind == CTYPE_STRUCT
		       ? type->name && g_str_has_prefix(type->name, "__m")
		       : type->kind != CTYPE_ARRAY && type->size > sizeof(uint64_t);
}

/* Not for Go. For LANGUAGE_OTHER only numbers are known. */
static struct result_layout result_layout__of(struct resolver *resolver, const struct ctype *type,
					      enum language language)
{
	const uint64_t word = resolver->arch->word_size;
	struct result_layout layout = { RESULT_UNKNOWN };

	if (type->kind == CTYPE_FLOAT || type->kind == CTYPE_OPAQUE || is_vector(type))
		layout.class = RESULT_IN_VECTORS;
	/* C++'s "auto" is an unspecified type, if the compiler did not write what it deduced. */
	else if (type->kind == CTYPE_POINTER && type->name &&
		 (!strcmp(type->name, "auto") || !strcmp(type->name, "decltype(auto)")))
		layout.class = RESULT_UNKNOWN;
	else if (ctype__is_number(type) || (type->kind == CTYPE_INTEGER && type->size == 2 * word &&
					    language != LANGUAGE_OTHER))
		layout.class = RESULT_IN_REGISTERS;
	else if (type->kind == CTYPE_STRUCT && language == LANGUAGE_RUST &&
		 type->size <= resolver->arch->largest_in_registers)
		return lay_out_rust(ctype__to_plan(resolver, type), word);
	else if (type->kind == CTYPE_STRUCT && language == LANGUAGE_RUST &&
		 word == sizeof(uint64_t) && !has_wide_scalar(type, 0))
		layout.class = resolver->arch->classify_result(&(struct aggregate){ UINT64_MAX });
	else if (type->kind == CTYPE_STRUCT && (language == LANGUAGE_C || language == LANGUAGE_CXX))
		layout.class = classify_struct(resolver, type, language == LANGUAGE_CXX);
	if (layout.class == RESULT_IN_REGISTERS && type->size > word)
		layout.second_offset = word;
	return layout;
}

/*
 * A compiler that sees all calls of a function drops a result that none of them uses, or that it
 * knows beforehand, and the debug data keeps the type. gcc does so only in a clone, and LLVM in any
 * local function. The result is certain once some caller reads its registers.
 */
enum {
	STEP_LIMIT = 256, /* instructions to follow after one call */
	CALLER_DEPTH = 3
};

static uint64_t registers_of(const struct arch *arch, const struct result_layout *layout)
{
	return 1ULL << arch->result | (layout->second_offset ? 1ULL << arch->second_result : 0);
}

static bool keeps(struct resolver *resolver, Dwarf_Die *function,
		  const struct result_layout *layout, int depth);

/* The registers in which the function around @address is sure to return something. */
static uint64_t registers_returned(struct resolver *resolver, uint64_t address, int depth)
{
	struct result_layout layout;
	Dwarf_Die function;
	struct ctype type;

	if (!depth || !target__function_at(resolver->target, address, &function))
		return 0;
	type = ctype__of_die(&function);
	layout = result_layout__of(resolver, &type, die__language(&function));
	return layout.class == RESULT_IN_REGISTERS && keeps(resolver, &function, &layout, depth - 1)
		       ? registers_of(resolver->arch, &layout)
		       : 0;
}

struct use_walk {
	struct resolver *resolver;
	const struct body *body;
	int steps, depth;
	uint64_t unread;
};

/* Follows the paths from @index for as long as some of the registers @live stay as they are. */
static void follow_registers(struct use_walk *walk, int index, uint64_t live)
{
	const struct instruction *instruction = body__at(walk->body, index);
	g_autoptr(GArray) next = NULL;

	walk->unread &= ~(instruction->read & live);
	if (instruction->flow == FLOW_RETURN && live & walk->unread)
		walk->unread &= ~(live & registers_returned(walk->resolver, instruction->address,
							    walk->depth));
	live &= walk->unread & ~instruction->written;
	if (!live || instruction->flow == FLOW_CALL || walk->steps++ > STEP_LIMIT)
		return;
	next = array__new(int);
	body__push_successors(walk->body, index, next);
	array_for_each (const int, successor, next)
		follow_registers(walk, *successor, live);
}

static bool is_clone(const char *name)
{
	return strstr(name, ".isra") || strstr(name, ".constprop") || strstr(name, ".part");
}

static bool keeps(struct resolver *resolver, Dwarf_Die *function,
		  const struct result_layout *layout, int depth)
{
	const uint64_t registers = registers_of(resolver->arch, layout);
	g_autoptr(GArray) resumes = NULL;
	struct use_walk walk = { resolver, .depth = depth, .unread = registers };
	struct symbol symbol = { .name = "" };
	bool is_changed;
	uint64_t entry;

	if (!die__entry(function, &entry))
		return false;
	target__symbol_at(resolver->target, entry, &symbol);
	is_changed = is_clone(symbol.name) ||
		     die__number(function, DW_AT_calling_convention) == DW_CC_nocall;
	if (!is_changed &&
	    (symbol.is_global || die__is_from_gcc(function) || function__is_unoptimised(function)))
		return true;
	resumes = array__new(struct code_address);
	/*
	 * A function whose address is taken has callers that the compiler does not see. It may only
	 * seem so, which is why direct callers must show that they read the result. LLVM leaves no
	 * mark where it has stopped returning one.
	 */
	if (!callers__find_resumes(resolver, body__around(resolver, entry), 0, resumes) &&
	    !resumes->len && !is_changed && layout->class != RESULT_AT_REGISTER)
		return true;
	array_for_each (const struct code_address, resume, resumes) {
		int index;

		if (resume->resolver != resolver || !walk.unread)
			continue;
		walk.body = body__around(resolver, resume->address);
		walk.steps = 0;
		index = body__find(walk.body, resume->address);
		if (index > 0 && body__at(walk.body, index - 1)->destination)
			follow_registers(&walk, index, registers);
	}
	return !walk.unread;
}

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
		array_for_each (const struct ctype_field, field, fields)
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
	const bool uses_registers = go__uses_registers(function, symbol);
	g_autoptr(GArray) entries = go__results(function);
	struct go_assignment used = { resolver };

	array_for_each (Dwarf_Die, child, entries) {
		const char *name = dwarf_diename(child) ?: "";
		struct typed_object result = { 0 };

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

static const struct location *locate_sole(struct resolver *resolver, const struct srcloc *srcloc,
					  const struct ctype *type, const struct fetch *first)
{
	Dwarf_Die function = srcloc->function;
	enum language language = srcloc->has_dwarf ? die__language(&function) : LANGUAGE_C;
	struct result_layout layout;

	if (srcloc->has_dwarf && die__number(&function, DW_AT_calling_convention) >= DW_CC_lo_user)
		language = LANGUAGE_OTHER;
	layout = result_layout__of(resolver, type, language);
	if ((layout.class == RESULT_IN_REGISTERS || layout.class == RESULT_AT_REGISTER) &&
	    srcloc->has_dwarf && !keeps(resolver, &function, &layout, CALLER_DEPTH))
		return location__nowhere(
			resolver->arena,
			"no caller is seen to use it, so the optimiser may have dropped it");
	return locate(resolver, &layout, first);
}

bool results__list(struct resolver *resolver, const struct srcloc *srcloc,
		   const struct fetch *first, GArray *results)
{
	Dwarf_Die die = srcloc->function;
	struct symbol symbol = { .name = "" };
	struct typed_object result = { 0 };
	struct ctype function;

	if (!scope__function_type(resolver, srcloc, &function))
		return false;
	if (srcloc->has_dwarf && die__language(&die) == LANGUAGE_GO) {
		target__symbol_at(resolver->target, srcloc->address, &symbol);
		list_go_results(resolver, &die, symbol.name, results);
		return true;
	}
	if (srcloc->has_dwarf && !describes_types(&die))
		return false;
	result.type = ctype__inner(&function);
	ctype__complete(resolver, &result.type);
	if ((result.type.kind == CTYPE_VOID && !result.type.die.addr) ||
	    (result.type.kind == CTYPE_STRUCT && !result.type.size && !result.type.is_declaration))
		return true;
	result.location = locate_sole(resolver, srcloc, &result.type, first);
	g_array_append_val(results, result);
	return true;
}
