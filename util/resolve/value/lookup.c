/*
 * A name means what it does in the function, and then in its unit. Only then is it sought in all of
 * the target, where BTF is the quicker source, and where it must have a single meaning.
 */
#include "util/resolve/value/lookup.h"

#include <string.h>

#include "util/base/errno_name.h"
#include "util/resolve/value/globals.h"
#include "util/resolve/value/operators.h"
#include "util/resolve/value/tls.h"

static const struct integer_type int_type = { sizeof(int32_t), true };

static bool find_declared(const struct eval_context *eval, enum name_space space, const char *name,
			  bool looks_far, struct ctype *ret)
{
	struct resolver *resolver = eval->resolver;
	Dwarf_Die function = eval->srcloc->function, die;

	if (!eval->srcloc->has_dwarf || !globals__find_near(&function, space, name, &die)) {
		if (!looks_far)
			return false;
		if (resolver->in_kernel && ctype__has_btf(resolver))
			return ctype__find_named_in_btf(resolver, space, name, ret);
		if (!globals__find_far(resolver, space, name, &die))
			return false;
	}
	*ret = ctype__from_die(&die);
	return true;
}

static bool find_type(const struct eval_context *eval, const char *name, struct ctype *ret)
{
	static const char *const keywords[] = { "struct ", "union ", "class ", "enum " };
	struct integer_type integer;

	for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
		if (g_str_has_prefix(name, keywords[i]))
			return find_declared(eval, NAMES_OF_TAGS, name + strlen(keywords[i]), true,
					     ret);
	if (!strcmp(name, "void")) {
		*ret = (struct ctype){ 0 };
		return true;
	}
	if (!strcmp(name, "float") || !strcmp(name, "double")) {
		*ret = (struct ctype){ CTYPE_FLOAT, .name = name,
				       .size = *name == 'f' ? sizeof(float) : sizeof(double) };
		return true;
	}
	if (!integer_type__from_name(name, &integer))
		return find_declared(eval, NAMES_OF_TYPES, strcmp(name, "bool") ? name : "_Bool",
				     true, ret) ||
		       find_declared(eval, NAMES_OF_TYPES, name, true, ret) ||
		       find_declared(eval, NAMES_OF_TAGS, name, true, ret);
	/* These are as wide as a pointer. */
	if (g_regex_match_simple("^(?!.*long.*long).*(long|size_t|ptr_t)", name, G_REGEX_RAW, 0))
		integer.size = eval->resolver->arch->word_size;
	*ret = ctype__integer(integer);
	/* The sign of a plain char is the compiler's choice. */
	if (!strcmp(name, "char") &&
	    !find_declared(eval, NAMES_OF_TYPES, name, eval->resolver->in_kernel, ret)) {
		ret->kind = CTYPE_CHAR;
		ret->name = "char";
	}
	return true;
}

struct error *lookup__type(const struct eval_context *eval, const char *name, struct ctype *ret)
{
	if (find_type(eval, name, ret))
		return NULL;
	return error__new(
		ERROR_NOT_FOUND,
		"The debug information of %s has no type '%s', or several that differ.\n"
		"Use an offset and a plain type instead, such as *(int *)((char *)$arg1 + 8).",
		eval->resolver->identity->name, name);
}

static bool find_enumerator(const struct eval_context *eval, const char *name,
			    struct typed_object *ret)
{
	struct resolver *resolver = eval->resolver;
	const char *scope_end = g_strrstr(name, "::");
	g_autofree char *lower = g_ascii_strdown(name, -1);
	const struct type *plain;
	struct ctype type;

	/* A far one in lower case is likelier a variable that this function lacks. */
	if (!find_declared(eval, NAMES_OF_ENUMERATORS, name, strcmp(name, lower), &type))
		return false;
	plain = ctype__to_plan(resolver, &type);
	for (size_t i = 0; plain->enumerators && i < plain->count; i++) {
		const struct enumerator *enumerator = &plain->enumerators[i];

		if (strcmp(enumerator->name, scope_end ? scope_end + 2 : name) != 0)
			continue;
		/* In C it is an int if it fits, whatever its enum is. */
		if (enumerator->value == (int32_t)enumerator->value)
			type = ctype__integer(int_type);
		*ret = typed_object__of_value(resolver, type,
					      fetch__constant(resolver->arena, enumerator->value));
		return true;
	}
	return false;
}

bool lookup__constant(const struct eval_context *eval, const char *name, struct typed_object *ret)
{
	uint64_t number;

	if (!expr__find_constant(name, &number))
		return find_enumerator(eval, name, ret);
	*ret = typed_object__of_value(eval->resolver, ctype__integer(int_type),
				      fetch__constant(eval->resolver->arena, (int64_t)number));
	return true;
}

static bool find_current(const struct eval_context *eval, struct typed_object *ret)
{
	struct resolver *resolver = eval->resolver;
	struct ctype task;

	if (!find_declared(eval, NAMES_OF_TAGS, "task_struct", true, &task))
		return false;
	*ret = typed_object__of_value(resolver, ctype__pointer(resolver, &task),
				      fetch__new(resolver->arena, (struct fetch){ FETCH_TASK }));
	return true;
}

/* Its size is all that is known of it. */
static struct ctype guess_type(struct resolver *resolver, uint64_t size)
{
	const struct ctype byte = ctype__integer((struct integer_type){ 1 });
	struct ctype array = ctype__pointer(resolver, &byte);

	if (size <= sizeof(uint64_t) && !(size & (size - 1)))
		return (struct ctype){ CTYPE_INTEGER, size >= sizeof(int32_t), .size = size };
	array.kind = CTYPE_ARRAY;
	array.size = array.count = size;
	return array;
}

static bool find_thread_local(const struct eval_context *eval, const char *name,
			      struct typed_object *ret)
{
	const bool is_errno = !strcmp(name, "errno");
	uint64_t size = 0;
	const struct fetch *address = tls__symbol(eval, name, &size);

	if (!address && is_errno)
		address = tls__errno(eval);
	if (!address || (!size && !is_errno))
		return false;
	*ret = (struct typed_object){ is_errno ? ctype__integer(int_type)
					       : guess_type(eval->resolver, size),
				      location__memory(eval->resolver->arena, address, false) };
	return true;
}

bool lookup__undescribed(const struct eval_context *eval, const char *name,
			 struct typed_object *ret)
{
	struct resolver *resolver = eval->resolver;
	g_autoptr(GArray) symbols = NULL;
	const struct symbol *symbol;
	uint64_t offset;
	struct ctype type;

	if (resolver->in_kernel && !strcmp(name, "current"))
		return find_current(eval, ret);
	if (resolver->in_kernel &&
	    !ctype__find_named_in_btf(resolver, NAMES_OF_VARIABLES, name, &type))
		return false;
	symbols = resolver__symbols_named(resolver, name);
	/* A module's own variable hides the kernel's. */
	if (resolver->in_kernel && (!symbols->len || resolver->identity->kind == TARGET_KERNEL) &&
	    resolver__find_per_cpu(resolver, name, &offset)) {
		*ret = (struct typed_object){
			type, location__memory(resolver->arena, eval_context__per_cpu(eval, offset),
					       false)
		};
		return true;
	}
	if (!symbols->len)
		return find_thread_local(eval, name, ret);
	symbol = &g_array_index(symbols, struct symbol_match, 0).symbol;
	array_for_each (const struct symbol_match, other, symbols)
		if (other->symbol.address != symbol->address)
			return false;
	if (symbol->kind != SYMBOL_DATA || (!resolver->in_kernel && !symbol->size))
		return false;
	*ret = (struct typed_object){ resolver->in_kernel ? type
							  : guess_type(resolver, symbol->size),
				      eval_context__global(eval, symbol), .is_global = true };
	return true;
}
