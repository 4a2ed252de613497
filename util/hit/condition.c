#include "util/hit/condition.h"

#include <string.h>

#include "util/base/glob.h"
#include "util/hit/aggregate.h"
#include "util/hit/value.h"

static struct value read_operand(const struct expr *operand, const struct hit *hit)
{
	struct value left, right;

	switch (operand->op) {
	case EXPR_ARGUMENT:
		return hit->values[operand->number];
	case EXPR_STRING:
		return (struct value){ .bytes = operand->text, .size = strlen(operand->text) };
	case EXPR_MASK:
		left = read_operand(operand->left, hit);
		right = read_operand(operand->right, hit);
		return (struct value){ MAX(left.state, right.state),
				       .number = left.number & right.number };
	case EXPR_COMM:
		return key__read(&(struct key){ .kind = KEY_COMM }, hit);
	case EXPR_PID:
		return (struct value){ .number = hit->origin.pid };
	case EXPR_TID:
		return (struct value){ .number = hit->origin.tid };
	case EXPR_CPU:
		return (struct value){ .number = hit->origin.cpu };
	case EXPR_DURATION:
		return (struct value){ hit->duration_ns ? VALUE_OK : VALUE_UNAVAILABLE,
				       .number = hit->duration_ns };
	default:
		return (struct value){ .number = operand->number };
	}
}

static double as_real(const struct expr *operand, const struct value *value, const struct hit *hit)
{
	if (operand->op == EXPR_REAL)
		return operand->real;
	if (operand->domain == EXPR_REALS)
		return value__real(value->number,
				   hit->event->arguments[operand->number].type->size);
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
	text = g_strndup(left->size ? left->bytes : "", left->size);
	return glob__match(test->right->text, text) == (test->op == EXPR_MATCHES);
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
	const struct value left = read_operand(test->left, hit),
			   right = read_operand(test->right, hit);
	/* Flipping the sign bits orders signed numbers as unsigned ones. */
	const uint64_t flip = (uint64_t)test->is_signed << 63, a = left.number ^ flip,
		       b = right.number ^ flip;

	if (left.state != VALUE_OK || right.state != VALUE_OK)
		return false;
	if (test->domain == EXPR_STRINGS)
		return strings_hold(test, &left, &right);
	if (test->domain == EXPR_REALS) {
		const double x = as_real(test->left, &left, hit),
			     y = as_real(test->right, &right, hit);

		return order_holds(test->op, (x < y), x == y, (x > y));
	}
	return order_holds(test->op, (a < b), a == b, (a > b));
}

bool condition__holds(const struct expr *bound, const struct hit *hit)
{
	if (bound->op == EXPR_AND)
		return condition__holds(bound->left, hit) && condition__holds(bound->right, hit);
	if (bound->op == EXPR_OR)
		return condition__holds(bound->left, hit) || condition__holds(bound->right, hit);
	return bound->op != EXPR_NEVER && comparison_holds(bound, hit);
}

struct condition_sink {
	struct sink sink;
	const struct expr *parsed;
	bool for_graph;
	struct arena *arena;
	GPtrArray *bound; /* by the event's index */
};

static struct error *condition_sink__hit(struct sink *sink, const struct hit *hit)
{
	struct condition_sink *filter = (struct condition_sink *)sink;
	const struct expr **bound;
	struct hit rejected;

	if (hit->role == SITE_CALL)
		return sink__hit(sink->next, hit);
	if (hit->event->index >= filter->bound->len)
		g_ptr_array_set_size(filter->bound, (int)hit->event->index + 1);
	bound = (const struct expr **)&filter->bound->pdata[hit->event->index];
	if (!*bound)
		TRY(condition__bind(filter->arena, filter->parsed, hit->event, bound));
	if (condition__holds(*bound, hit))
		return sink__hit(sink->next, hit);
	if (!filter->for_graph || !hit->duration_ns)
		return NULL;
	rejected = *hit;
	rejected.is_rejected = true;
	return sink__hit(sink->next, &rejected);
}

static void condition_sink__free(struct sink *sink)
{
	struct condition_sink *filter = (struct condition_sink *)sink;

	g_ptr_array_unref(filter->bound);
	arena__free(filter->arena);
	g_free(filter);
}

struct sink *condition_sink__new(const struct expr *parsed, bool for_graph, struct sink *next)
{
	static const struct sink_ops ops = { .hit = condition_sink__hit,
					     .free = condition_sink__free };
	struct condition_sink *filter = g_new(struct condition_sink, 1);

	*filter = (struct condition_sink){
		{ &ops, next }, parsed, for_graph, arena__new(), g_ptr_array_new()
	};
	return &filter->sink;
}
