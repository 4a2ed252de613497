/*
 * What --if, --by and the like name is fetched without being asked for. Sums are tried whole, since
 * the site knows what pointers point to and the kernel can then test them, and also by their
 * operands, for the query to add up those that no one site has.
 */
#include <string.h>

#include "util/base/array.h"
#include "util/query/query.h"
#include "util/spec/name.h"

static void add(GArray *wanted, struct arg_spec arg)
{
	array_for_each (const struct arg_spec, other, wanted)
		if (!strcmp(other->text, arg.text))
			return;
	arg.is_implied = true;
	g_array_append_val(wanted, arg);
}

static bool is_fetched(const struct expr *expr)
{
	uint64_t constant;

	if (expr->op == EXPR_NAME)
		return !query__is_builtin(expr->text) &&
		       !expr__find_constant(expr->text, &constant);
	return expr->op != EXPR_NUMBER && expr->op != EXPR_REAL && expr->op != EXPR_STRING;
}

static bool names_builtin(const struct expr *expr)
{
	if (!expr || !expr__is_arithmetic(expr))
		return expr && expr->op == EXPR_NAME && query__is_builtin(expr->text);
	return names_builtin(expr->left) || names_builtin(expr->right);
}

/* The kernel tests a mask or a negated constant as it is. */
static bool is_simple(const struct expr *expr)
{
	if (!expr || !expr__is_arithmetic(expr))
		return true;
	return (expr->op == EXPR_MASK || expr->op == EXPR_NEGATE) && is_simple(expr->left) &&
	       is_simple(expr->right);
}

static bool is_text(const struct expr *expr)
{
	return expr && expr->op == EXPR_STRING && (*expr->source == '"' || strlen(expr->text) != 1);
}

static void add_operands(GArray *wanted, const struct expr *expr, bool as_text, bool in_whole)
{
	const bool is_test = expr->op < EXPR_NAME, is_arithmetic = expr__is_arithmetic(expr);
	const bool is_whole = is_arithmetic ? !in_whole && !is_simple(expr) && !names_builtin(expr)
					    : !is_test && is_fetched(expr);
	const struct expr *bare = expr->op == EXPR_SUFFIXED ? expr->left : expr;
	const struct cast *text_cast = as_text && bare->op != EXPR_SLICE ? &cast__string : NULL;

	if (is_whole)
		add(wanted, (struct arg_spec){ bare->op == EXPR_RESULT ? ARG_RAW : ARG_EXPRESSION,
					       expr->source, .value = bare->source, .expr = bare,
					       .user = expr->user, .at_return = expr->at_return,
					       .cast = expr->cast ?: text_cast });
	if (!is_test && !is_arithmetic)
		return;
	add_operands(wanted, expr->left, is_text(expr->right), in_whole || is_whole);
	if (expr->right)
		add_operands(wanted, expr->right, is_text(expr->left), in_whole || is_whole);
}

struct error *query_key__parse(struct arena *arena, const char *key, struct arg_spec *ret)
{
	struct error *err = arg_spec__parse(arena, key, ret);

	if (err)
		return error__prefix(err, "--by: ");
	if (ret->name || ret->kind == ARG_PARAMS || ret->kind == ARG_VARS)
		return error__new(ERROR_USAGE, "--by: %s is not one value. Write VALUE[:TYPE],...",
				  key);
	/* A key with a type is fetched whole. */
	if (strcmp(ret->value, key) != 0)
		ret->is_implied = true;
	else if (ret->expr->op == EXPR_PARAMETER)
		ret->kind = ARG_EXPRESSION;
	return NULL;
}

static bool has_name(const struct spec *spec, const char *name)
{
	for (size_t i = 0; i < spec->arg_count; i++)
		if (!g_strcmp0(spec->args[i].name ?: arg_spec__last_name(&spec->args[i]), name) ||
		    !g_strcmp0(arg_spec__expression(&spec->args[i]), name))
			return true;
	return false;
}

struct error *query_options__imply(struct arena *arena, const struct query_options *options,
				   GArray *specs)
{
	g_autoptr(GArray) wanted = array__new(struct arg_spec);

	if (options->condition)
		add_operands(wanted, options->condition, false, false);
	if (options->value && options->value->op != EXPR_DURATION)
		add_operands(wanted, options->value, false, false);
	ptr_array_for_each (const char, text, options->keys) {
		struct arg_spec key;

		if (query__is_builtin(text))
			continue;
		TRY(query_key__parse(arena, text, &key));
		if (key.is_implied || key.kind == ARG_RAW)
			add(wanted, key);
		else
			add_operands(wanted, key.expr, false, false);
	}
	array_for_each (struct spec, spec, specs) {
		struct arg_spec *implied = arena__make(arena, struct arg_spec, wanted->len);

		spec->implied = implied;
		spec->implied_count = 0;
		array_for_each (const struct arg_spec, arg, wanted)
			if (!has_name(spec, arg->text))
				implied[spec->implied_count++] = *arg;
	}
	return NULL;
}
