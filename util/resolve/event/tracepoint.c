/*
 * A field that is named alone shows as the print format has it. In an expression, or with a cast,
 * it is an object of its declared C type that lies in the event's raw data.
 */
#include "util/resolve/event/tracepoint.h"

#include <string.h>

#include "util/base/array.h"
#include "util/resolve/event/resolved_arg.h"
#include "util/resolve/value/lookup.h"

static const struct fetch *field_address(struct arena *arena, int64_t offset)
{
	return fetch__offset(arena, fetch__new(arena, (struct fetch){ FETCH_RAW_DATA }), offset);
}

static const struct fetch *read_number(struct arena *arena, int64_t offset, uint32_t size)
{
	return fetch__read(arena, FETCH_MEMORY, field_address(arena, offset), size, false);
}

static const struct fetch *field__number(const struct trace_field *field, struct arena *arena)
{
	const struct fetch *number = read_number(arena, field->offset, field->size);

	return field->is_big_endian && field->size > 1
		       ? fetch__new(arena, (struct fetch){ FETCH_SWAP, .size = field->size,
							   .left = number })
		       : number;
}

/* Where a string or an array starts. */
static const struct fetch *field__start(const struct trace_field *field, struct arena *arena)
{
	if (field->storage == STORAGE_INLINE)
		return field_address(arena, field->offset);
	return fetch__binary(
		arena, FETCH_ADD, read_number(arena, field->offset, 2),
		field_address(arena, field->storage == STORAGE_REL_LOC ? field->offset + 4 : 0));
}

static const struct fetch *field__fetch(const struct trace_field *field, const struct type *type,
					struct arena *arena)
{
	if (field->storage == STORAGE_NUMBER)
		return field__number(field, arena);
	if (field->storage == STORAGE_INLINE && field->size)
		return fetch__read(arena, FETCH_BYTES, field__start(field, arena), field->size,
				   false);
	if (type->kind == TYPE_STRING)
		return fetch__read(arena, FETCH_STRING, field__start(field, arena), 0, false);
	if (field->storage == STORAGE_INLINE)
		return fetch__unavailable(arena, "its format gives no length");
	return fetch__counted(arena, field__start(field, arena),
			      fetch__binary(arena, FETCH_DIVIDE,
					    read_number(arena, field->offset + 2, 2),
					    fetch__constant(arena, type->element->size)),
			      type->element->size, false);
}

/* What @declared, such as "const char *const *", means in a cast. Unknown types are void. */
static struct ctype declared_type(const struct eval_context *eval, const char *declared)
{
	struct arena *scratch = eval->resolver->scratch;
	const char *text = arena__printf(scratch, "(%s)0", declared);
	struct ctype type = { 0 };
	const struct expr *cast;
	struct error *err = expr__parse_argument(scratch, text, text, &cast);

	if (!err && cast->op == EXPR_CAST && !eval->srcloc->tracepoint->is_untyped)
		err = lookup__type(eval, cast->text, &type);
	if (err)
		type = (struct ctype){ 0 };
	error__free(err);
	for (const char *star = declared; (star = strchr(star, '*')); star++)
		type = ctype__pointer(eval->resolver, &type);
	return type;
}

static struct ctype integer_of(const struct type *type)
{
	return ctype__integer((struct integer_type){ type->size, type->is_signed });
}

static struct typed_object field__object(const struct trace_field *field, const struct type *type,
					 const struct eval_context *eval)
{
	struct arena *arena = eval->resolver->arena;
	struct typed_object object = { 0 };
	struct ctype element;

	if (field->storage == STORAGE_NUMBER) {
		object.type = strchr(field->declared, '*') && field->size == sizeof(uint64_t)
				      ? declared_type(eval, field->declared)
				      : integer_of(type);
		object.location =
			field->is_big_endian
				? location__value(arena, field__number(field, arena))
				: location__memory(arena, field_address(arena, field->offset),
						   false);
		return object;
	}
	element =
		type->kind == TYPE_STRING ? declared_type(eval, "char") : integer_of(type->element);
	object.type = ctype__pointer(eval->resolver, &element);
	object.type.kind = CTYPE_ARRAY;
	object.type.size = field->storage == STORAGE_INLINE ? field->size : 0;
	object.type.count = object.type.size / MAX(element.size, 1);
	object.location = location__memory(arena, field__start(field, arena), false);
	return object;
}

struct error *tracepoint__find_name(const struct eval_context *eval, const char *name,
				    struct typed_object *ret)
{
	const struct tracepoint *tracepoint = eval->srcloc->tracepoint;
	const struct event *event = tracepoint->event;
	const int index = event__find_argument(event, name);
	g_autoptr(GString) names = NULL;

	if (index >= 0) {
		*ret = field__object(&tracepoint->fields[index], event->arguments[index].type,
				     eval);
		return NULL;
	}
	if (lookup__undescribed(eval, name, ret) || lookup__constant(eval, name, ret))
		return NULL;
	names = g_string_new(NULL);
	for (size_t i = 0; i < event->argument_count; i++)
		g_string_append_printf(names, "%s %s", i ? "," : "", event->arguments[i].name);
	return error__new(ERROR_NOT_FOUND, "%s:%s has no field '%s'.\nIts fields are:%s",
			  event->group, event->name, name, names->len ? names->str : " none");
}

static bool needs_registers(const struct arg_spec *arg)
{
	return arg_spec__reads_registers(arg) || expr__has(arg->expr, EXPR_RESULT) ||
	       arg->at_return;
}

/* Spells out $params and $vars, which are all the fields. */
static struct error *expand(const struct spec *spec, const struct event *event, struct arena *arena,
			    GArray *args)
{
	for (const struct arg_spec *arg = spec->args; arg < spec->args + spec->arg_count; arg++) {
		if (arg->kind != ARG_PARAMS && arg->kind != ARG_VARS) {
			if (needs_registers(arg))
				return error__new(
					ERROR_SPEC,
					"A tracepoint has fields and no registers, so %s means nothing there.\n"
					"-V %s:%s lists them.",
					arg->text, event->group, event->name);
			g_array_append_vals(args, arg, 1);
			continue;
		}
		for (size_t i = 0; i < event->argument_count; i++) {
			const char *name = event->arguments[i].name;
			const struct arg_spec field = { ARG_EXPRESSION, name, .value = name,
							.expr = arena__struct(
								arena, expr, EXPR_NAME,
								.text = name, .source = name) };

			g_array_append_val(args, field);
		}
	}
	return NULL;
}

static void keep_format(const struct tracepoint *tracepoint, struct arena *arena,
			struct resolved_arg *resolved)
{
	const struct arg_spec *arg = resolved->arg;
	const int index = arg && arg->expr->op == EXPR_NAME
				  ? event__find_argument(tracepoint->event, arg->expr->text)
				  : -1;

	if (index < 0)
		return;
	/* A condition implies :string for what it holds against a string. */
	if (arg->cast && (arg->cast != &cast__string ||
			  tracepoint->event->arguments[index].type->kind == TYPE_POINTER))
		return;
	resolved->type = tracepoint->event->arguments[index].type;
	resolved->fetch = field__fetch(&tracepoint->fields[index], resolved->type, arena);
	resolved->problem = NULL;
}

/* Appends a struct resolved_arg for each argument. */
static struct error *resolve_args(struct resolver *resolver, struct spec spec,
				  const struct tracepoint *tracepoint, GArray *resolved_args)
{
	const struct srcloc srcloc = { .name = tracepoint->event->name, .tracepoint = tracepoint };
	GArray *args = arena__array(resolver->scratch, struct arg_spec);
	GArray *implied = arena__array(resolver->scratch, struct arg_spec);

	for (size_t i = 0; i < spec.implied_count; i++)
		if (!needs_registers(&spec.implied[i]))
			g_array_append_val(implied, spec.implied[i]);
	spec.implied = (const struct arg_spec *)(void *)implied->data;
	spec.implied_count = implied->len;
	TRY(expand(&spec, tracepoint->event, resolver->scratch, args));
	spec.args = (const struct arg_spec *)(void *)args->data;
	spec.arg_count = args->len;
	TRY(resolved_args__collect(&(struct eval_context){ resolver, &srcloc }, &spec, SITE_PLAIN,
				   resolved_args));
	array_for_each (struct resolved_arg, resolved, resolved_args)
		keep_format(tracepoint, resolver->arena, resolved);
	return NULL;
}

static void add_site(const struct tracepoint *tracepoint, const GArray *resolved_args,
		     struct arena *arena)
{
	struct argument *arguments = arena__make(arena, struct argument, resolved_args->len);
	const struct site site = {
		SITE_PLAIN, .tracepoint = tracepoint->name, .tracepoint_id = tracepoint->id,
		.fetches = arena__make(arena, const struct fetch *, resolved_args->len)
	};
	struct event *event = tracepoint->event;

	event->arguments = arguments;
	event->argument_count = 0;
	array_for_each (const struct resolved_arg, resolved, resolved_args) {
		site.fetches[event->argument_count] = resolved->fetch;
		arguments[event->argument_count] =
			(struct argument){ resolved->name, resolved->type ?: &type__x64 };
		resolved_arg__note_source(resolved, arena, event,
					  &arguments[event->argument_count++]);
	}
	g_array_append_val(event->sites, site);
}

struct error *resolve__tracepoints(struct targets *targets, const struct spec *spec,
				   const struct resolve_options *options, const GArray *tracepoints,
				   struct plan *plan)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) all = array__new(struct resolved_arg);
	autofree(resolver) resolver = NULL;
	struct target *target;

	TRY(targets__get(targets, &spec->target, &target));
	resolver = resolver__new(target, options, plan->arena);
	array_for_each (const struct tracepoint, tracepoint, tracepoints) {
		g_autoptr(GArray) resolved_args = array__new(struct resolved_arg);

		TRY(resolve_args(resolver, *spec, tracepoint, resolved_args));
		add_site(tracepoint, resolved_args, plan->arena);
		g_array_append_vals(all, resolved_args->data, resolved_args->len);
	}
	/* It is enough that one of a glob's tracepoints knows a name. */
	array_for_each (const struct resolved_arg, resolved, all)
		if (resolved->arg && !resolved->problem)
			g_hash_table_add(known, (void *)resolved->arg->text);
	array_for_each (const struct resolved_arg, resolved, all)
		if (resolved->arg && !resolved->arg->is_implied && resolved->problem &&
		    !g_hash_table_contains(known, resolved->arg->text))
			return error__copy(resolved->problem);
	return NULL;
}
