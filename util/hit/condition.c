/*
 * The interpreter of bound expressions, and the sink that applies --if. util/bpf/expr.c compiles
 * the same trees, and must agree with it.
 */
#include "util/hit/condition.h"

#include <string.h>

#include "util/base/glob.h"
#include "util/hit/notation.h"
#include "util/hit/value.h"

static struct value task_value(enum expr_op op, const struct task_info *task)
{
	if (!task)
		return (struct value){ .state = VALUE_UNAVAILABLE };
	if (op == EXPR_CGROUP)
		return value__of_text(task->cgroup);
	return (struct value){ .number = op == EXPR_UID ? task->uid : task->ppid };
}

static struct value compute(const struct fetch *formula, const struct value operands[2])
{
	struct value left, right = { VALUE_OK };

	if (formula->op == FETCH_REGISTER)
		return operands[formula->number];
	if (!formula->left)
		return (struct value){ .number = (uint64_t)formula->number };
	left = compute(formula->left, operands);
	if (formula->right)
		right = compute(formula->right, operands);
	if (formula->op == FETCH_GUARDED)
		return right.number ? left : (struct value){ .state = VALUE_FAULT };
	return (struct value){ MAX(left.state, right.state),
			       .number = fetch__apply(formula, left.number, right.number) };
}

struct value expr__evaluate(const struct expr *operand, const struct hit *hit)
{
	struct value left, right;

	switch (operand->op) {
	case EXPR_ARGUMENT:
		left = hit->values[operand->number];
		if (operand->is_widened && left.number <= UINT32_MAX)
			left.number = (uint64_t)(int32_t)left.number;
		return left;
	case EXPR_STRING:
		return value__of_text(operand->text);
	case EXPR_MASK:
		left = expr__evaluate(operand->left, hit);
		right = expr__evaluate(operand->right, hit);
		return (struct value){ MAX(left.state, right.state),
				       .number = left.number & right.number };
	case EXPR_COMPUTED:
		return compute(operand->formula,
			       (struct value[]){ expr__evaluate(operand->left, hit),
						 expr__evaluate(operand->right, hit) });
	case EXPR_COMM:
		return value__of_text(hit->comm ?: "?");
	case EXPR_PID:
		return (struct value){ .number = hit->origin.pid };
	case EXPR_TID:
		return (struct value){ .number = hit->origin.tid };
	case EXPR_CPU:
		return (struct value){ .number = hit->origin.cpu };
	case EXPR_UID:
	case EXPR_PPID:
	case EXPR_CGROUP:
		return task_value(operand->op, hit->task);
	case EXPR_DURATION:
		return (struct value){ hit->duration_ns ? VALUE_OK : VALUE_UNAVAILABLE,
				       .number = hit->duration_ns };
	case EXPR_NUMBER:
	case EXPR_REAL:
		return (struct value){ .number = operand->number };
	default:
		return (struct value){ .state = VALUE_UNAVAILABLE };
	}
}

static double as_real(const struct expr *operand, const struct value *value)
{
	if (operand->op == EXPR_REAL)
		return operand->real;
	if (operand->domain == EXPR_REALS)
		return value__real(value->number, operand->type->size);
	return operand->is_signed ? (double)(int64_t)value->number : (double)value->number;
}

static bool strings_hold(const struct expr *test, const struct value *left,
			 const struct value *right)
{
	g_autofree char *text = NULL;

	if (test->op == EXPR_EQUAL || test->op == EXPR_UNEQUAL) {
		const bool is_same =
			!left->is_cut && !right->is_cut && left->size == right->size &&
			(!left->size || memcmp(left->bytes, right->bytes, left->size) == 0);

		return is_same == (test->op == EXPR_EQUAL);
	}
	/* A buffer may hold NULs, at which the match would end. */
	text = g_malloc0(left->size + 1);
	for (size_t i = 0; i < left->size; i++)
		text[i] = ((const char *)left->bytes)[i] ?: '\1';
	return glob__match(test->right->text, text) == (test->op == EXPR_MATCHES);
}

/* The right is a string, and the left has a notation. With no text in it, it equals none. */
static bool notation_holds(const struct expr *test, const struct value *left,
			   const struct value *right)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (!value__spell(left, test->left->type, text))
		return test->op == EXPR_UNEQUAL || test->op == EXPR_MISMATCHES;
	return strings_hold(test, &(struct value){ .bytes = text->str, .size = text->len }, right);
}

/* With a NaN, none of the three is true. */
static bool order_holds(enum expr_op op, bool is_less, bool is_equal, bool is_greater)
{
	switch (op) {
	case EXPR_EQUAL:
		return is_equal;
	case EXPR_LESS:
		return is_less;
	case EXPR_AT_MOST:
		return is_less || is_equal;
	case EXPR_GREATER:
		return is_greater;
	case EXPR_AT_LEAST:
		return is_greater || is_equal;
	default:
		return !is_equal;
	}
}

static bool comparison_holds(const struct expr *test, const struct hit *hit)
{
	const struct value left = expr__evaluate(test->left, hit),
			   right = expr__evaluate(test->right, hit);
	/* Flipping the sign bits orders signed numbers as unsigned ones. */
	const uint64_t flip = (uint64_t)test->is_signed << 63, a = left.number ^ flip,
		       b = right.number ^ flip;

	if (left.state != VALUE_OK || right.state != VALUE_OK)
		return false;
	if (test->domain == EXPR_STRINGS)
		return test->left->domain == EXPR_STRINGS ? strings_hold(test, &left, &right)
							  : notation_holds(test, &left, &right);
	if (test->domain == EXPR_REALS) {
		const double x = as_real(test->left, &left), y = as_real(test->right, &right);

		return order_holds(test->op, (x < y), x == y, (x > y));
	}
	return order_holds(test->op, (a < b), a == b, (a > b));
}

bool expr__holds(const struct expr *bound, const struct hit *hit)
{
	if (bound->op == EXPR_AND)
		return expr__holds(bound->left, hit) && expr__holds(bound->right, hit);
	if (bound->op == EXPR_OR)
		return expr__holds(bound->left, hit) || expr__holds(bound->right, hit);
	return bound->op != EXPR_NEVER && comparison_holds(bound, hit);
}

struct condition_sink {
	struct sink sink;
	const struct query *query;
	bool for_graph;
};

static struct error *condition_sink__hit(struct sink *sink, const struct hit *hit)
{
	const struct condition_sink *filter = (struct condition_sink *)sink;
	const struct expr *condition = query__event(filter->query, hit->event)->condition;
	struct hit rejected;

	if (hit->role == SITE_CALL || !condition || expr__holds(condition, hit))
		return sink__hit(sink->next, hit);
	TRY(sink__rejected(sink->next));
	if (!filter->for_graph || !hit->duration_ns)
		return NULL;
	rejected = *hit;
	rejected.is_rejected = true;
	return sink__hit(sink->next, &rejected);
}

static void condition_sink__free(struct sink *sink)
{
	g_free(sink);
}

struct sink *condition_sink__new(const struct query *query, bool for_graph, struct sink *next)
{
	static const struct sink_ops ops = { .hit = condition_sink__hit,
					     .free = condition_sink__free };
	struct condition_sink *filter = g_new(struct condition_sink, 1);

	*filter = (struct condition_sink){ { &ops, next }, query, for_graph };
	return &filter->sink;
}
