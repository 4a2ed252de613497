/* Arguments in tracefs's own syntax. */
#include <string.h>

#include "util/resolve/code/prologue.h"
#include "util/resolve/code/result_width.h"
#include "util/resolve/event/saved.h"
#include "util/resolve/value/convention.h"
#include "util/resolve/value/result.h"

/* What a raw argument is shown as by default. */
static const struct cast *hex_word(const struct resolver *resolver)
{
	static const struct cast x32 = { "x32", CAST_INTEGER, 4, .is_hex = true },
				 x64 = { "x64", CAST_INTEGER, 8, .is_hex = true };

	return resolver->arch->word_size == x32.size ? &x32 : &x64;
}

static int find_register(const struct resolver *resolver, const struct expr *raw)
{
	return arch__find_register(resolver->arch, raw->text, strlen(raw->text));
}

/* Whether @raw has a meaning at a site with @role. */
static struct error *check(const struct resolver *resolver, enum site_role role,
			   const struct expr *raw)
{
	const struct expr *start = expr__leaf(raw);
	g_autoptr(GString) known = NULL;

	if (start->op == EXPR_UNKNOWN || (start->op == EXPR_FILE_OFFSET && resolver->in_kernel))
		return error__new(
			ERROR_SPEC,
			"%s is not an argument. Raw ones look like %%di, +8(%%si), @symbol, $retval, $arg1, $stack0, $comm or \\5.",
			raw->source);
	if (start->op == EXPR_RESULT && role == SITE_PLAIN)
		return error__new(
			ERROR_SPEC,
			"$retval exists only at a return. Add %%return to the probe point.");
	if (start->op != EXPR_REGISTER || find_register(resolver, start) >= 0)
		return NULL;
	known = g_string_new(NULL);
	for (size_t i = 0; i < ARCH_REGISTER_LIMIT; i++)
		if (resolver->arch->registers[i].name)
			g_string_append_printf(known, " %%%s", resolver->arch->registers[i].name);
	return error__new(ERROR_SPEC, "%%%s is not a register of %s. These are:%s", start->text,
			  resolver->arch->name, known->str);
}

/* Where a compiler may put the arguments in registers unasked, it has to be seen that it did not.
 */
static bool may_break_convention(const struct eval_context *eval)
{
	g_autoptr(GArray) variables = NULL;
	struct resolver *resolver = eval->resolver;
	struct symbol symbol = { 0 };
	size_t parameters = 0;

	if (!resolver->arch->local_calls_vary || srcloc__is_go(resolver, eval->srcloc))
		return false;
	variables = array__new(struct variable);
	error__free(scope__list(resolver, eval->srcloc, variables));
	target__symbol_at(resolver->target, eval->srcloc->address, &symbol);
	array_for_each (const struct variable, variable, variables) {
		const struct location *location =
			variable->is_parameter ? variable__locate(eval, variable) : NULL;

		if (location && location->kind != LOCATION_MEMORY)
			return true;
		parameters += variable->is_parameter;
	}
	return !parameters && !symbol.is_global;
}

static const struct fetch *read_numbered(const struct eval_context *eval, uint64_t number)
{
	struct resolver *resolver = eval->resolver;
	const struct srcloc *srcloc = eval->srcloc;

	if (!srcloc->is_entry || srcloc->is_inlined)
		return fetch__unavailable(
			resolver->arena,
			"$argN exists only at the entry of a function that is not inlined");
	if (may_break_convention(eval))
		return fetch__unavailable(
			resolver->arena,
			"the compiler may pass this function's arguments in registers, so name the parameter, a register or a slot such as $stack1");
	return convention__integer(resolver, number - 1, srcloc__is_go(resolver, srcloc));
}

static const struct fetch *result_register(const struct resolver *resolver, enum site_role role)
{
	return role == SITE_EXIT ? fetch__register(resolver->arena, resolver->arch->result)
				 : fetch__new(resolver->arena, (struct fetch){ FETCH_RESULT });
}

static GArray *list_results(const struct eval_context *eval, enum site_role role, bool has_types)
{
	struct resolver *resolver = eval->resolver;
	const struct fetch *first = result_register(resolver, role);
	const struct typed_object bare = { { .size = resolver->arch->word_size },
					   location__value(resolver->arena, first) };
	GArray *results = array__new(struct typed_object);

	if (!has_types || !results__list(resolver, eval->srcloc, first, results))
		g_array_append_val(results, bare);
	return results;
}

/* To a kept event, as to perf, a lone $retval is the register. */
GArray *eval_context__results(const struct eval_context *eval, enum site_role role)
{
	return list_results(eval, role, eval->resolver->options->live);
}

static struct typed_object find_result(const struct eval_context *eval, enum site_role role,
				       const struct expr *raw, bool has_types)
{
	const guint number = (guint)MAX(raw->number, 1);
	struct arena *arena = eval->resolver->arena;
	g_autoptr(GArray) results = list_results(eval, role, has_types);
	const char *why = "the function returns nothing";

	if (number <= results->len)
		return g_array_index(results, struct typed_object, number - 1);
	if (results->len)
		why = arena__printf(arena, "the function is not known to have %u results", number);
	return (struct typed_object){ { .size = 8 }, location__nowhere(arena, why) };
}

static struct typed_object locate(const struct eval_context *eval, enum site_role role,
				  const struct expr *raw);

static const struct fetch *read_base(const struct eval_context *eval, enum site_role role,
				     const struct expr *base)
{
	const struct location *location = locate(eval, role, base).location;

	/* Of a result in memory, the register has the address. */
	if (base->op == EXPR_RESULT && location->kind == LOCATION_MEMORY)
		return location->fetch;
	return location__read_word(eval->resolver, location, 0);
}

static const struct fetch *address_of(const struct eval_context *eval, enum site_role role,
				      const struct expr *raw)
{
	struct resolver *resolver = eval->resolver;
	struct arena *arena = resolver->arena;
	uint64_t site_offset = 0;

	switch (raw->op) {
	case EXPR_MEMORY:
		return fetch__offset(arena, read_base(eval, role, raw->left), raw->number);
	case EXPR_STACK_SLOT:
		return fetch__offset(arena, fetch__register(arena, resolver->arch->stack_pointer),
				     (int64_t)(raw->number * resolver->arch->word_size));
	case EXPR_SYMBOL:
		return fetch__offset(arena, eval_context__symbol(eval, raw->text), raw->number);
	case EXPR_FILE_OFFSET:
		target__file_offset(resolver->target, eval->site, &site_offset);
		return eval_context__static(eval, eval->site + raw->number - site_offset);
	default:
		return fetch__constant(arena, raw->number);
	}
}

static struct typed_object locate(const struct eval_context *eval, enum site_role role,
				  const struct expr *raw)
{
	struct resolver *resolver = eval->resolver;
	struct arena *arena = resolver->arena;
	const struct fetch *value;

	switch (raw->op) {
	case EXPR_RESULT:
		return find_result(eval, role, raw, resolver->options->live);
	case EXPR_REGISTER:
		value = fetch__register(arena, (unsigned int)find_register(resolver, raw));
		break;
	case EXPR_PARAMETER:
		value = read_numbered(eval, raw->number);
		break;
	case EXPR_STACK_POINTER:
		value = fetch__register(arena, resolver->arch->stack_pointer);
		break;
	case EXPR_NUMBER:
		value = fetch__constant(arena, raw->number);
		break;
	default:
		/* In this syntax a string is at the address, not behind a pointer there. */
		return (struct typed_object){ { CTYPE_ARRAY, .size = resolver->arch->word_size },
					      location__memory(arena, address_of(eval, role, raw),
							       raw->user && resolver->in_kernel) };
	}
	return (struct typed_object){ { .size = resolver->arch->word_size },
				      location__value(arena, value) };
}

/* Gives $argN the type of the parameter that is passed there, if that is sure. */
static void type_numbered(const struct eval_context *eval, struct typed_object *object)
{
	struct resolver *resolver = eval->resolver;
	g_autoptr(GArray) variables = array__new(struct variable);

	error__free(scope__list(resolver, eval->srcloc, variables));
	array_for_each (const struct variable, variable, variables) {
		const struct ctype type = variable__type(variable);
		const struct location *location;

		if (!variable->is_parameter || !ctype__is_number(&type) || type.kind == CTYPE_FLOAT)
			continue;
		location = variable__locate(eval, variable);
		if (location->fetch && !location__is_nowhere(location) &&
		    fetch__equal(location__read_word(resolver, location, 0),
				 object->location->fetch)) {
			object->type = type;
			return;
		}
	}
}

struct error *typed_object__of_raw(const struct eval_context *eval, enum site_role role,
				   const struct expr *raw, struct typed_object *ret)
{
	TRY(check(eval->resolver, role, raw));
	*ret = raw->op == EXPR_RESULT ? find_result(eval, role, raw, true)
				      : locate(eval, role, raw);
	if (raw->op == EXPR_PARAMETER)
		type_numbered(eval, ret);
	return NULL;
}

void resolved_arg__mark_untyped(struct resolved_arg *resolved, struct arena *arena,
				enum untyped untyped)
{
	struct type type = *resolved->type;

	type.untyped = type.size == sizeof(uint64_t) ? untyped : UNTYPED_NONE;
	resolved->type = arena__copy(arena, &type, sizeof(type));
}

struct error *resolved_arg__of_result(const struct eval_context *eval,
				      const struct typed_object *result, const struct cast *cast,
				      struct resolved_arg *resolved)
{
	struct resolver *resolver = eval->resolver;
	struct typed_object object = *result;
	struct type type;

	resolved->after_call = true;
	if (cast || !object.type.source) {
		/* As for a register, a cast may take any number for an address. */
		if (ctype__is_number(&object.type))
			object.type = (struct ctype){ CTYPE_INTEGER, object.type.is_signed,
						      .size = object.type.size };
		TRY(resolved_arg__of_object(resolver, &object, cast ?: hex_word(resolver),
					    resolved));
		if (!cast && resolver->options->live)
			resolved_arg__mark_untyped(resolved, resolver->arena,
						   result__is_wide(resolver, eval->srcloc)
							   ? UNTYPED_WIDE_RESULT
							   : UNTYPED_RESULT);
		return NULL;
	}
	TRY(resolved_arg__of_object(resolver, &object, NULL, resolved));
	type = *resolved->type;
	type.may_be_errno = resolver->in_kernel &&
			    (type.kind == TYPE_POINTER ||
			     (type.kind == TYPE_INTEGER && type.is_signed && type.size >= 4));
	resolved->type = arena__copy(resolver->arena, &type, sizeof(type));
	return NULL;
}

/* Whether the kernel would not understand the text, or not at this site. */
static bool needs_translation(const struct resolver *resolver, enum site_role role,
			      const struct expr *start)
{
	/* tracefs takes every pointer and slot for 64 bits. */
	if (resolver->arch->word_size != sizeof(uint64_t))
		return true;
	return !resolver->in_kernel && (start->op == EXPR_SYMBOL || start->op == EXPR_PARAMETER ||
					(start->op == EXPR_RESULT && role == SITE_EXIT));
}

/* A raw argument is a chain of reads, which here starts from @operand. */
static const struct fetch *save_operand(struct arena *arena, const struct fetch *fetch,
					const struct fetch *operand)
{
	struct fetch node = *fetch;

	if (fetch__equal(fetch, operand))
		return fetch__saved(arena, operand);
	node.left = node.left ? save_operand(arena, node.left, operand) : NULL;
	if (node.op == FETCH_PIECES && node.right)
		node.right = save_operand(arena, node.right, operand);
	return fetch__new(arena, node);
}

struct error *resolved_arg__of_raw(const struct eval_context *eval, enum site_role role,
				   const struct arg_spec *arg, struct resolved_arg *resolved)
{
	struct resolver *resolver = eval->resolver;
	const struct expr *raw = arg->expr, *start = expr__leaf(raw);
	struct typed_object object;
	struct error *err;

	/* The kernel has the last word on what goes to it unchanged. */
	resolved->is_verbatim =
		!resolver->options->live && !needs_translation(resolver, role, start);
	resolved->fetch = fetch__constant(resolver->arena, 0);
	if (raw->op == EXPR_COMM || raw->op == EXPR_STRING) {
		resolved->type = &type__string;
		resolved->fetch = fetch__new(
			resolver->arena,
			(struct fetch){ raw->op == EXPR_COMM ? FETCH_COMM : FETCH_TEXT,
					.text = arena__strdup(resolver->arena, raw->text) });
		return NULL;
	}
	err = check(resolver, role, raw);
	if (resolved->is_verbatim && (err || (resolver->in_kernel && start->op != EXPR_REGISTER))) {
		error__free(err);
		return NULL;
	}
	TRY(err);
	object = locate(eval, role, raw);
	if (raw->op == EXPR_RESULT)
		return resolved_arg__of_result(eval, &object, arg->cast, resolved);
	resolved->after_call =
		start->op == EXPR_RESULT || (resolved->after_call && start->op != EXPR_PARAMETER);
	TRY(resolved_arg__of_object(resolver, &object, arg->cast ?: hex_word(resolver), resolved));
	if (!arg->cast && (raw->op == EXPR_PARAMETER || raw->op == EXPR_REGISTER))
		resolved_arg__mark_untyped(resolved, resolver->arena, UNTYPED_ARGUMENT);
	if (!arg->at_return)
		return NULL;
	if (start->op == EXPR_PARAMETER)
		resolved->fetch = save_operand(resolver->arena, resolved->fetch,
					       read_numbered(eval, start->number));
	return resolved_arg__read_at_return(resolver->arena, resolved);
}
