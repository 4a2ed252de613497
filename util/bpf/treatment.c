#include "util/bpf/treatment.h"

#include <string.h>

#include "util/base/array.h"
#include "util/bpf/gate.h"
#include "util/hit/condition.h"

struct error *policy__init(struct policy *policy, const struct attach_options *options)
{
	*policy = (struct policy){
		.need = options->stacks ? NEED_HITS : options->need,
		.by = options->by,
		.knows_ids = (options->by || options->condition) && pids__are_the_kernels(),
		.arena = arena__new(),
	};
	if (!options->condition)
		return NULL;
	return expr__parse_condition(policy->arena, options->condition, &policy->condition);
}

void policy__exit(struct policy *policy)
{
	arena__free(policy->arena);
}

size_t key__width(struct key key)
{
	if (key.kind == KEY_COMM)
		return COMM_SIZE;
	return key.kind == KEY_ARGUMENT && key.type->kind == TYPE_STRING ? SHORT_STRING_SIZE : 8;
}

int glob__plain_prefix(const char *glob)
{
	const size_t length = strcspn(glob, "*?[\\");

	return !glob[length] || !strcmp(glob + length, "*") ? (int)length : -1;
}

int treatment__find_saved(const struct treatment *treatment, uint32_t argument)
{
	for (size_t i = 0; i < treatment->saved_count; i++)
		if (treatment->saved[i] == argument)
			return i;
	return -1;
}

static bool save(struct treatment *treatment, uint32_t argument)
{
	if (treatment__find_saved(treatment, argument) >= 0)
		return true;
	if (treatment->saved_count == SAVED_LIMIT)
		return false;
	treatment->saved[treatment->saved_count++] = argument;
	return true;
}

static bool is_plain_value(const struct type *type, const struct fetch *fetch)
{
	if (fetch->op == FETCH_UNAVAILABLE)
		return true;
	if (fetch->op == FETCH_STRING || fetch->op == FETCH_COMM || fetch->op == FETCH_TEXT)
		return type->kind == TYPE_STRING;
	return type__is_scalar(type) && fetch->op != FETCH_BYTES && fetch->op != FETCH_PIECES;
}

/*
 * A program that meets a long string, or user memory that is not paged in, leaves the hit to the
 * sinks. A return cannot, once its call has been kept from them.
 */
static bool can_use(const struct treatment *treatment, uint32_t index)
{
	const struct event *event = treatment->event;
	const struct type *type = event->arguments[index].type;

	if (!event->is_paired)
		return is_plain_value(type, treatment->site->fetches[index]);
	array_for_each (const struct site, site, event->sites) {
		if (!event__fetches_at(event, site, index))
			continue;
		if (!type__is_scalar(type) || !is_plain_value(type, site->fetches[index]))
			return false;
		if (site->role != SITE_CALL && event->target->kind == TARGET_BINARY &&
		    fetch__reads_memory(site->fetches[index]))
			return false;
	}
	return true;
}

static bool can_load(const struct treatment *treatment, const struct expr *operand)
{
	switch (operand->op) {
	case EXPR_MASK:
		return operand->right->op != EXPR_MASK && can_load(treatment, operand->left) &&
		       can_load(treatment, operand->right);
	case EXPR_ARGUMENT:
		return can_use(treatment, operand->number);
	case EXPR_PID:
	case EXPR_TID:
		return treatment->policy->knows_ids;
	case EXPR_STRING:
		return strlen(operand->text) + 2 <= SHORT_STRING_SIZE;
	default:
		return true;
	}
}

bool treatment__can_compare(const struct treatment *treatment, const struct expr *comparison)
{
	const struct expr *left = comparison->left, *right = comparison->right;

	if (comparison->domain == EXPR_REALS || !can_load(treatment, left) ||
	    !can_load(treatment, right))
		return false;
	if (comparison->domain == EXPR_INTEGERS)
		return true;
	if (comparison->op == EXPR_MATCHES || comparison->op == EXPR_MISMATCHES)
		return left->op != EXPR_STRING && glob__plain_prefix(right->text) >= 0;
	return (left->op == EXPR_STRING) != (right->op == EXPR_STRING);
}

static bool can_decide(const struct treatment *treatment, const struct expr *test)
{
	if (!test || test->op == EXPR_NEVER)
		return true;
	if (test->op == EXPR_AND || test->op == EXPR_OR)
		return can_decide(treatment, test->left) && can_decide(treatment, test->right);
	return treatment__can_compare(treatment, test);
}

static bool save_if_at_entry(struct treatment *treatment, uint32_t argument)
{
	const struct event *event = treatment->event;

	return !event->is_paired || !event->arguments[argument].at_entry ||
	       save(treatment, argument);
}

static bool save_operands(struct treatment *treatment, const struct expr *test)
{
	if (test && test->op == EXPR_ARGUMENT)
		return save_if_at_entry(treatment, test->number);
	return !test ||
	       (save_operands(treatment, test->left) && save_operands(treatment, test->right));
}

static bool can_key(struct treatment *treatment, struct key key)
{
	if (key.kind == KEY_ARGUMENT)
		return can_use(treatment, key.argument) &&
		       save_if_at_entry(treatment, key.argument);
	if (key.kind == KEY_PID || key.kind == KEY_TID)
		return treatment->policy->knows_ids;
	return key.kind != KEY_STACK;
}

static bool can_sum(struct treatment *treatment)
{
	const struct policy *policy = treatment->policy;
	size_t width = 0;

	if (policy->need == NEED_HITS || policy__key_count(policy) > AGGREGATION_KEY_LIMIT)
		return false;
	for (size_t i = 0; i < policy__key_count(policy); i++) {
		treatment->keys[i] = key__find(treatment->event, policy->by->pdata[i]);
		width += key__width(treatment->keys[i]);
		if (!can_key(treatment, treatment->keys[i]))
			return false;
	}
	return width <= AGGREGATION_KEY_BYTES && can_decide(treatment, treatment->test) &&
	       save_operands(treatment, treatment->test);
}

static void save_strings(struct treatment *treatment)
{
	const struct event *event = treatment->event;

	treatment->saved_count = 0;
	for (size_t i = 0; i < event->argument_count; i++)
		if (event->arguments[i].at_entry && event->arguments[i].type->kind == TYPE_STRING)
			save(treatment, i);
}

void treatment__init(struct treatment *treatment, const struct policy *policy,
		     const struct probe *probe)
{
	struct error *err = NULL;

	*treatment = (struct treatment){ policy, probe->event, probe->site, .test = NULL };
	if (event__shares_exits(probe->event))
		return;
	if (policy->condition)
		err = condition__bind(policy->arena, policy->condition, probe->event,
				      &treatment->test);
	/* The sinks have the last word on a test that does not fit. */
	treatment->is_summed = !err && can_sum(treatment);
	if (!treatment->is_summed && probe->event->is_paired)
		save_strings(treatment);
	/* The sinks pair the calls then, and need both sides of each. */
	if (err || (!treatment->is_summed && probe->event->is_paired))
		treatment->test = NULL;
	error__free(err);
}
