/* A definition's arguments at one site, with the names that they go by. */
#include <string.h>

#include "util/resolve/code/prologue.h"
#include "util/resolve/event/naming.h"
#include "util/resolve/event/parts.h"
#include "util/resolve/event/saved.h"
#include "util/resolve/event/tracepoint.h"
#include "util/resolve/value/go.h"
#include "util/resolve/value/operators.h"

struct arg_collector {
	const struct eval_context *eval;
	const struct spec *spec;
	enum site_role role;
	GArray *variables; /* NULL until they are needed */
	GArray *operands; /* a marker's, as struct typed_object; else NULL */
	GArray *resolved_args;
	bool sees_arguments; /* an option's expression, in which an argument's name hides others */
	bool reads_call, reads_return; /* the ends of a call that the latest expression needs */
	bool saves; /* its return reads it, by what the call has saved */
};

static struct error *list_variables(struct arg_collector *collector)
{
	if (collector->variables)
		return NULL;
	collector->variables = array__new(struct variable);
	return scope__list(collector->eval->resolver, collector->eval->srcloc,
			   collector->variables);
}

static bool is_taken(const struct arg_collector *collector, const char *name)
{
	array_for_each (const struct resolved_arg, other, collector->resolved_args)
		if (!strcmp(other->name, name))
			return true;
	for (size_t i = 0; i < collector->spec->arg_count; i++)
		if (!g_strcmp0(collector->spec->args[i].name, name))
			return true;
	return argument_name__is_reserved(name);
}

static const char *make_name(const struct arg_collector *collector, const char *wanted)
{
	struct arena *arena = collector->eval->resolver->arena;
	const char *name = identifier__make(arena, wanted, "", ARGUMENT_NAME_LIMIT);

	for (unsigned int copy = 1; is_taken(collector, name); copy++)
		name = identifier__make(arena, wanted, arena__printf(arena, "_%u", copy),
					ARGUMENT_NAME_LIMIT);
	return name;
}

/* @number counts from 1, and is 0 for a plain $retval. */
static const char *name_result(struct arena *arena, unsigned int number)
{
	return number ? arena__printf(arena, "retval%u", number) : "retval";
}

static const char *name_argument(const struct arg_collector *collector, const struct arg_spec *arg)
{
	struct resolver *resolver = collector->eval->resolver;
	const char *wanted = arg_spec__last_name(arg);
	const struct expr *first = expr__leaf(arg->expr);

	if (arg->is_implied)
		return make_name(collector, arg->text);
	if (arg->name)
		return arena__strdup(resolver->arena, arg->name);
	if (resolver->options->live && arg->expr->op == EXPR_RESULT)
		wanted = name_result(resolver->arena, (unsigned int)arg->expr->number);
	else if (resolver->options->live && !wanted && first->op == EXPR_PARAMETER)
		wanted = arena__printf(resolver->arena, "arg%u", (unsigned int)first->number);
	else if (!wanted)
		wanted = arena__printf(resolver->arena, "arg%u", collector->resolved_args->len + 1);
	else if (arg->cast && !arg_spec__has_steps(arg) && !resolver->options->live)
		wanted = arena__printf(resolver->arena, "%s_%s", wanted, arg->cast->text);
	return make_name(collector, wanted);
}

/* A marker's operands go by arg1 or $arg1, and so on. */
static const struct typed_object *find_operand(const struct arg_collector *collector,
					       const struct expr *leaf)
{
	const char *name = leaf->source + (leaf->op == EXPR_PARAMETER);
	uint64_t number;

	if (!collector->operands || !g_str_has_prefix(name, "arg") ||
	    !g_ascii_string_to_unsigned(name + 3, 10, 0, collector->operands->len, &number, NULL) ||
	    !number)
		return NULL;
	return &g_array_index(collector->operands, struct typed_object, number - 1);
}

/* Some names need no debug data for the function. */
static struct error *find_name(struct arg_collector *collector, const char *name,
			       struct typed_object *ret)
{
	const struct srcloc *srcloc = collector->eval->srcloc;
	struct error *unlisted = list_variables(collector);
	struct error *err = typed_object__of_name(collector->eval, collector->variables, name, ret);

	if (!unlisted)
		return err;
	g_clear_pointer(&collector->variables, g_array_unref);
	if (!err) {
		error__free(unlisted);
		return NULL;
	}
	error__free(err);
	if (!srcloc->is_entry || srcloc->marker || srcloc__is_go(collector->eval->resolver, srcloc))
		return unlisted;
	return error__hint(
		unlisted, "An argument can be named by its position, as in $arg2 or $arg2:string.");
}

static const struct resolved_arg *find_asked(const struct arg_collector *collector,
					     const char *name)
{
	array_for_each (const struct resolved_arg, other, collector->resolved_args)
		if (!strcmp(other->name, name) && !(other->arg && other->arg->is_implied))
			return other;
	return NULL;
}

/* Returns what an option means by @leaf: the expression of the argument so named, or itself. */
static const struct expr *find_alias(const struct arg_collector *collector, const struct expr *leaf)
{
	static const struct expr result = { EXPR_RESULT, .source = "$retval" };
	const struct resolved_arg *asked = find_asked(collector, leaf->source);
	const struct arg_spec *arg = asked ? asked->arg : NULL;

	if (!arg)
		return collector->role != SITE_PLAIN && !strcmp(leaf->source, "retval") ? &result
											: leaf;
	if (arg->at_return || (arg->cast && arg->cast->kind != CAST_STRING) ||
	    (arg->kind == ARG_RAW && arg->expr->op != EXPR_RESULT &&
	     arg->expr->op != EXPR_PARAMETER && arg->expr->op != EXPR_REGISTER))
		return NULL;
	return arg->expr;
}

static struct error *find_leaf(void *context, const struct expr *leaf, struct typed_object *ret);

static struct error *follow_alias(struct arg_collector *collector, const struct expr *leaf,
				  struct typed_object *ret)
{
	const struct expression_scope scope = { collector->eval, false, find_leaf, collector };
	const struct expr *alias = find_alias(collector, leaf);
	struct error *err;

	if (!alias)
		return error__new(
			ERROR_SPEC,
			"The argument %s is raw or has a suffix. Name the variable itself.",
			leaf->source);
	collector->sees_arguments = false;
	err = expression__evaluate(&scope, alias, ret);
	collector->sees_arguments = true;
	return err;
}

static struct error *find_leaf(void *context, const struct expr *leaf, struct typed_object *ret)
{
	struct arg_collector *collector = context;
	const struct typed_object *operand = find_operand(collector, leaf);
	struct expr result = { EXPR_RESULT, .source = leaf->source };

	/* Go's results may have names. */
	if (leaf->op == EXPR_NAME && collector->role != SITE_PLAIN &&
	    collector->eval->resolver->options->live)
		result.number = go__result_number(collector->eval->srcloc, leaf->text);
	if (result.number)
		leaf = &result;
	if (collector->sees_arguments)
		return follow_alias(collector, leaf, ret);
	if (operand) {
		*ret = *operand;
	} else if (leaf->op == EXPR_NAME && collector->eval->srcloc->tracepoint) {
		TRY(tracepoint__find_name(collector->eval, leaf->text, ret));
	} else if (leaf->op == EXPR_NAME) {
		TRY(find_name(collector, leaf->text, ret));
		collector->reads_call |= !ret->is_global;
		if (collector->saves && !ret->is_global)
			typed_object__save(collector->eval->resolver, ret);
	} else {
		TRY(typed_object__of_raw(collector->eval, collector->role, leaf, ret));
		collector->reads_call |= leaf->op == EXPR_PARAMETER;
		if (collector->saves && leaf->op == EXPR_PARAMETER)
			typed_object__save(collector->eval->resolver, ret);
		collector->reads_return |=
			leaf->op == EXPR_RESULT ||
			(leaf->op == EXPR_REGISTER && collector->spec->point.is_return);
	}
	return NULL;
}

static struct error *read_slice(const struct expression_scope *scope, const struct arg_spec *arg,
				struct resolved_arg *resolved)
{
	struct resolver *resolver = scope->eval->resolver;
	struct typed_object object, count;

	TRY(expression__evaluate(scope, arg->expr->left, &object));
	TRY(expression__evaluate(scope, arg->expr->right, &count));
	if (!typed_object__is_number(&count) || count.type.kind == CTYPE_POINTER ||
	    count.type.kind == CTYPE_ARRAY)
		return error__new(ERROR_SPEC, "In %s, the length %s is not an integer.", arg->value,
				  arg->expr->right->source);
	return resolved_arg__of_slice(resolver, &object, typed_object__number(resolver, &count),
				      arg->cast, resolved);
}

/* An option compares and groups an array of characters as the text that it holds. */
static const struct cast *cast_for(const struct arg_spec *arg, const struct typed_object *object)
{
	return arg->is_implied && !arg->cast && object->type.kind == CTYPE_ARRAY &&
			       ctype__inner(&object->type).kind == CTYPE_CHAR
		       ? &cast__string
		       : arg->cast;
}

static struct error *read_expression(struct arg_collector *collector, const struct arg_spec *arg,
				     struct resolved_arg *resolved)
{
	const struct expression_scope scope = { collector->eval, arg->user, find_leaf, collector };
	struct resolver *resolver = collector->eval->resolver;
	struct typed_object object = { 0 };

	collector->reads_call = collector->reads_return = false;
	collector->saves = arg->at_return || expr__has(arg->expr, EXPR_RESULT);
	if (arg->expr->op == EXPR_SLICE)
		TRY(read_slice(&scope, arg, resolved));
	else
		TRY(expression__evaluate(&scope, arg->expr, &object)
			    ?: resolved_arg__of_object(resolver, &object, cast_for(arg, &object),
						       resolved));
	if (!arg->cast && (arg->expr->op == EXPR_PARAMETER || arg->expr->op == EXPR_REGISTER) &&
	    object.type.kind == CTYPE_VOID)
		resolved_arg__mark_untyped(resolved, resolver->arena, UNTYPED_ARGUMENT);
	/* It was taken for a constant, so there may be no probe at the call. */
	if (arg->is_implied && arg->expr->op == EXPR_NAME && !arg_spec__is_named(arg) &&
	    collector->reads_call && collector->role != SITE_PLAIN)
		return error__new(ERROR_SPEC, "Add %s to the definition.", arg->value);
	if (collector->saves)
		return resolved_arg__read_at_return(resolver->arena, resolved);
	if (collector->reads_call && collector->reads_return)
		return error__new(
			ERROR_SPEC,
			"%s takes a variable from the call and a register from its return. Fetch them apart.",
			arg->value);
	resolved->after_call =
		collector->reads_return || (resolved->after_call && !collector->reads_call);
	return NULL;
}

static struct error *add_argument(struct arg_collector *collector, const struct arg_spec *arg)
{
	struct arena *arena = collector->eval->resolver->arena;
	struct resolved_arg resolved = { name_argument(collector, arg), .arg = arg,
					 .after_call = collector->spec->point.is_return };
	struct error *err = NULL;

	if (arg->at_return &&
	    (collector->role == SITE_PLAIN || !collector->eval->resolver->options->live))
		return error__new(ERROR_SPEC,
				  "%s needs a %%return point, and a live action such as --trace.",
				  arg->text);
	collector->sees_arguments = arg->is_implied;
	if (arg->kind == ARG_RAW)
		err = resolved_arg__of_raw(collector->eval, collector->role, arg, &resolved);
	else
		err = read_expression(collector, arg, &resolved);
	if (err && arg->kind == ARG_RAW && !arg->is_implied)
		return err;
	/* Another site of the definition may know the name. */
	if (err) {
		arena__adopt(arena, err->text);
		resolved.problem = arena__adopt(arena, err);
		resolved.type = NULL;
		resolved.after_call = false;
		resolved.fetch =
			fetch__unavailable(arena, "this function has no such variable or member");
	}
	g_array_append_val(collector->resolved_args, resolved);
	return NULL;
}

static struct error *add_object(struct arg_collector *collector, const char *name,
				const struct typed_object *object)
{
	struct resolved_arg resolved = { make_name(collector, name) };

	TRY(resolved_arg__of_object(collector->eval->resolver, object, NULL, &resolved));
	g_array_append_val(collector->resolved_args, resolved);
	return NULL;
}

static struct error *add_variables(struct arg_collector *collector, bool with_locals)
{
	struct resolver *resolver = collector->eval->resolver;
	struct error *err = list_variables(collector);

	/* Among many functions, one in assembler has no variables, and is no reason to give up. */
	if (err && spec__is_glob(collector->spec) &&
	    (resolver->in_kernel || err->kind != ERROR_NO_DEBUG))
		error__free(g_steal_pointer(&err));
	TRY(err);
	array_for_each (const struct variable, variable, collector->variables) {
		struct typed_object object;

		if (variable->is_global || (!variable->is_parameter && !with_locals))
			continue;
		object = typed_object__of_variable(collector->eval, variable);
		TRY(add_object(collector, variable->name, &object));
	}
	return NULL;
}

static struct error *add_operands(struct arg_collector *collector)
{
	struct arena *arena = collector->eval->resolver->arena;

	for (guint i = 0; i < collector->operands->len; i++) {
		TRY(add_object(collector, arena__printf(arena, "arg%u", i + 1),
			       &g_array_index(collector->operands, struct typed_object, i)));
		g_array_index(collector->resolved_args, struct resolved_arg, i).is_operand = true;
	}
	return NULL;
}

static bool names_result(const struct spec *spec, unsigned int index)
{
	for (size_t i = 0; i < spec->arg_count; i++)
		if (spec->args[i].expr->op == EXPR_RESULT &&
		    MAX(spec->args[i].expr->number, 1) == index + 1)
			return true;
	return false;
}

static struct error *add_results(struct arg_collector *collector)
{
	struct resolver *resolver = collector->eval->resolver;
	g_autoptr(GArray) results = eval_context__results(collector->eval, collector->role);

	for (guint i = 0; i < results->len; i++) {
		struct typed_object result = g_array_index(results, struct typed_object, i);
		struct resolved_arg resolved = { 0 };

		if (names_result(collector->spec, i))
			continue;
		/* What seems to be text may be an error. */
		if (resolver->in_kernel && result.type.kind == CTYPE_POINTER)
			result.type = ctype__pointer(resolver, &(struct ctype){ 0 });
		resolved.name = make_name(collector, name_result(resolver->arena, i ? i + 1 : 0));
		TRY(resolved_arg__of_result(collector->eval, &result, NULL, &resolved));
		g_array_append_val(collector->resolved_args, resolved);
	}
	return NULL;
}

static struct error *collect(struct arg_collector *collector)
{
	const struct spec *spec = collector->spec;

	if (collector->eval->srcloc->marker) {
		collector->operands = array__new(struct typed_object);
		marker__list_objects(collector->eval, collector->operands);
		if (!spec->arg_count)
			TRY(add_operands(collector));
	}
	for (size_t i = 0; i < spec->arg_count; i++) {
		const struct arg_spec *arg = &spec->args[i];

		if (arg->kind == ARG_PARAMS || arg->kind == ARG_VARS)
			TRY(add_variables(collector, arg->kind == ARG_VARS));
		else
			TRY(add_argument(collector, arg));
	}
	if (collector->eval->resolver->options->add_result && collector->role != SITE_PLAIN)
		TRY(add_results(collector));
	for (size_t i = 0; i < spec->implied_count; i++)
		if (!find_asked(collector, spec->implied[i].text))
			TRY(add_argument(collector, &spec->implied[i]));
	return NULL;
}

struct error *resolved_args__collect(const struct eval_context *eval, const struct spec *spec,
				     enum site_role role, GArray *resolved_args)
{
	struct arg_collector collector = { eval, spec, role, .resolved_args = resolved_args };
	struct error *err = collect(&collector);

	resolved_args__append_parts(eval, resolved_args);
	g_clear_pointer(&collector.operands, g_array_unref);

	g_clear_pointer(&collector.variables, g_array_unref);
	return err;
}

void resolved_arg__note_source(const struct resolved_arg *resolved, struct arena *arena,
			       struct event *event, struct argument *argument)
{
	const struct arg_spec *arg = resolved->arg;

	if (!arg || resolved->is_part)
		return;
	argument->expression = arena__strdup(arena, arg_spec__expression(arg));
	event->implied_count += arg->is_implied;
	if (arg->is_implied && resolved->problem)
		argument->problem = resolved->problem->text;
}
