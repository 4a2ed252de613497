#include "util/bpf/offload.h"

#include <string.h>

#include "util/base/array.h"

size_t key__width(const struct expr *key)
{
	if (key->op == EXPR_COMM)
		return COMM_SIZE;
	return key->domain == EXPR_STRINGS && key->op != EXPR_CGROUP ? SHORT_STRING_SIZE : 8;
}

bool query__fits_map(const struct query *query)
{
	size_t width = 0;

	for (size_t i = 0; i < query->key_count; i++)
		width += key__width(query->keys[i].widest);
	return !query->needs_hits && query->key_count <= AGGREGATION_KEY_LIMIT &&
	       width <= AGGREGATION_KEY_BYTES;
}

int glob__plain_prefix(const char *glob)
{
	const size_t length = strcspn(glob, "*?[\\");

	return !glob[length] || !strcmp(glob + length, "*") ? (int)length : -1;
}

int offload__find_saved(const struct offload *offload, uint32_t argument)
{
	for (size_t i = 0; i < offload->saved_count; i++)
		if (offload->saved[i] == argument)
			return i;
	return -1;
}

static bool save(struct offload *offload, uint32_t argument)
{
	if (offload__find_saved(offload, argument) >= 0)
		return true;
	if (offload->saved_count + offload->operand_count == SAVED_LIMIT)
		return false;
	offload->saved[offload->saved_count++] = argument;
	return true;
}

static bool is_plain_value(const struct type *type, const struct fetch *fetch)
{
	if (fetch->op == FETCH_UNAVAILABLE)
		return true;
	if (fetch->op == FETCH_STRING || fetch->op == FETCH_COMM || fetch->op == FETCH_TEXT ||
	    fetch->op == FETCH_COUNTED)
		return type->kind == TYPE_STRING;
	return type__is_scalar(type) && fetch->op != FETCH_BYTES && fetch->op != FETCH_PIECES;
}

/*
 * A program that meets a long string, or user memory that is not paged in, leaves the hit to the
 * sinks. A return cannot, once its call has been kept from them.
 */
static bool can_use(const struct offload *offload, uint32_t index)
{
	const struct event *event = offload->event;
	const struct type *type = event->arguments[index].type;

	if (event->arguments[index].part_count || event__has_user_symbol(event, index))
		return false;
	if (!event->is_paired)
		return is_plain_value(type, offload->site->fetches[index]);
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

static bool can_load(const struct offload *offload, const struct expr *operand)
{
	switch (operand->op) {
	case EXPR_MASK:
		return operand->right->op != EXPR_MASK && can_load(offload, operand->left) &&
		       can_load(offload, operand->right);
	case EXPR_COMPUTED:
		return false;
	case EXPR_ARGUMENT:
		return can_use(offload, operand->number);
	case EXPR_PID:
	case EXPR_TID:
		return offload->knows_ids;
	case EXPR_STRING:
		return strlen(operand->text) + 2 <= SHORT_STRING_SIZE;
	default:
		return true;
	}
}

bool offload__can_compare(const struct offload *offload, const struct expr *comparison)
{
	const struct expr *left = comparison->left, *right = comparison->right;

	/* A program knows a cgroup only by its ID. */
	if (left->op == EXPR_CGROUP || right->op == EXPR_CGROUP)
		return false;
	if (comparison->domain == EXPR_REALS || !can_load(offload, left) ||
	    !can_load(offload, right))
		return false;
	if (comparison->domain == EXPR_INTEGERS)
		return true;
	if (left->domain != EXPR_STRINGS) /* its notation is meant */
		return false;
	if (comparison->op == EXPR_MATCHES || comparison->op == EXPR_MISMATCHES)
		return left->op != EXPR_STRING && glob__plain_prefix(right->text) >= 0;
	return (left->op == EXPR_STRING) != (right->op == EXPR_STRING);
}

static bool can_decide(const struct offload *offload, const struct expr *test)
{
	if (!test || test->op == EXPR_NEVER)
		return true;
	if (test->op == EXPR_AND || test->op == EXPR_OR)
		return can_decide(offload, test->left) && can_decide(offload, test->right);
	return offload__can_compare(offload, test);
}

static bool save_if_at_entry(struct offload *offload, uint32_t argument)
{
	const struct event *event = offload->event;

	return !event->is_paired || !event->arguments[argument].at_entry || save(offload, argument);
}

static bool save_operands(struct offload *offload, const struct expr *test)
{
	if (test && test->op == EXPR_ARGUMENT)
		return save_if_at_entry(offload, test->number);
	return !test || (save_operands(offload, test->left) && save_operands(offload, test->right));
}

static bool can_keep(struct offload *offload, const struct expr *operand)
{
	return can_load(offload, operand) && save_operands(offload, operand);
}

static bool can_sum(struct offload *offload, size_t key_count)
{
	const struct event_query *query = offload->query;

	for (size_t i = 0; i < key_count; i++)
		if (!can_keep(offload, &query->keys[i]))
			return false;
	return (!query->value || can_keep(offload, query->value)) &&
	       can_decide(offload, query->condition) && save_operands(offload, query->condition);
}

static void save_strings(struct offload *offload)
{
	const struct event *event = offload->event;

	offload->saved_count = 0;
	for (size_t i = 0; i < event->argument_count; i++)
		if (event->arguments[i].at_entry && event->arguments[i].type->kind == TYPE_STRING)
			save(offload, i);
}

void offload__init(struct offload *offload, const struct query *query, const struct probe *probe,
		   bool knows_ids)
{
	*offload = (struct offload){ query__event(query, probe->event), probe->event, probe->site,
				     .knows_ids = knows_ids };
	for (size_t i = 0; i < probe->event->argument_count; i++)
		offload->operand_count =
			MAX(offload->operand_count, probe->event->arguments[i].saved_count);
	if (query->has_callees && probe->event->is_paired && probe__in_kernel(probe))
		offload->graph_role = event__is_callee(probe->event)   ? GRAPH_BELOW
				      : probe->site->role == SITE_CALL ? GRAPH_OPENS
								       : GRAPH_CLOSES;
	if (event__shares_exits(probe->event) || probe->event->paired)
		return;
	offload->is_aggregated = !offload->operand_count && query__fits_map(query) &&
				 can_sum(offload, query->key_count);
	/* If the sinks pair the calls, they need both sides of each. */
	if (!offload->is_aggregated && probe->event->is_paired)
		save_strings(offload);
	else
		offload->test = offload->query->condition;
}
