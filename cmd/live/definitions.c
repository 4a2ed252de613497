/*
 * Each end of a span is resolved apart from all else. So it stays a moment where --latency makes
 * calls of other definitions, and it is not merged with one at the same place.
 */
#include "cmd/live/definitions.h"

#include "util/plan/spans.h"

static const char *const no_keys[] = { NULL };

static GArray *select_specs(const struct run *run, unsigned int span, bool ends_span)
{
	GArray *specs = arena__array(run->plan->arena, struct spec);

	array_for_each (const struct spec, spec, run->options->specs)
		if (spec->span == span && spec->ends_span == ends_span)
			g_array_append_vals(specs, spec, 1);
	return specs;
}

static struct error *resolve_specs(const struct run *run, GArray *specs,
				   const struct query_options *query,
				   const struct resolve_options *options)
{
	TRY(query_options__imply(run->plan->arena, query, specs));
	return specs->len ? resolve__plan(run->targets, (const struct spec *)(void *)specs->data,
					  specs->len, options, run->plan)
			  : NULL;
}

struct error *definitions__resolve(const struct run *run, const struct query_options *query,
				   const struct resolve_options *options)
{
	return resolve_specs(run, select_specs(run, 0, false), query, options);
}

/* One end of a span. */
struct span_end {
	const char *event; /* or NULL for @specs */
	GArray *specs;
	const char *const *keys;
	GPtrArray *events;
	bool is_for_all_tasks; /* where it is in the kernel */
};

static struct error *span_end__resolve(const struct span_end *end, const struct run *run,
				       const struct query_options *asked,
				       const struct resolve_options *options, struct extras *extras)
{
	const GPtrArray *events = run->plan->events;
	const guint before = events->len;
	struct query_options query = *asked;
	g_autoptr(GPtrArray) keys = g_ptr_array_copy(run->options->by, NULL, NULL);

	/* Its keys are fetched as those of --by are. */
	for (const char *const *key = end->keys; *key; key++)
		g_ptr_array_add(keys, (char *)*key);
	query.keys = keys;
	if (end->event)
		return extras__add_event(extras, run, options, &query, end->event,
					 end->is_for_all_tasks, end->events);
	TRY(resolve_specs(run, end->specs, &query, options));
	for (guint i = before; i < events->len; i++) {
		struct event *event = events->pdata[i];

		event->is_for_all_tasks =
			end->is_for_all_tasks && event->target->kind != TARGET_BINARY;
		if (!event->is_internal)
			g_ptr_array_add(end->events, event);
	}
	return NULL;
}

/* One hit that ends a span and starts the next with the same key must stay one event. */
static bool ends_in_any_task(const struct span_option *span)
{
	return span->end_keys &&
	       (!span->end_event || g_strcmp0(span->start_event, span->end_event) ||
		!g_strv_equal(span->start_keys, span->end_keys));
}

struct error *definitions__resolve_spans(const struct run *run, const struct query_options *query,
					 const struct resolve_options *options,
					 struct extras *extras)
{
	struct arena *arena = run->plan->arena;
	struct resolve_options *moments = arena__copy(arena, options, sizeof(*options));
	unsigned int number = 1;

	moments->pair_calls = moments->add_result = moments->times_returns = false;
	moments->callee_depth = 0;
	array_for_each (const struct span_option, span, run->options->spans) {
		const struct span_end start = { span->start_event, select_specs(run, number, false),
						span->start_keys ?: no_keys,
						arena__ptr_array(arena) };
		const struct span_end end = { span->end_event, select_specs(run, number++, true),
					      span->end_keys ?: no_keys, arena__ptr_array(arena),
					      ends_in_any_task(span) };

		TRY(span_end__resolve(&start, run, query, moments, extras));
		TRY(span_end__resolve(&end, run, query, moments, extras));
		if (!start.events->len || !end.events->len)
			return error__new(
				ERROR_SPEC,
				"A span starts and ends at a probe or a tracepoint, and not at a counter.");
		ptr_array_for_each (struct event, event, start.events)
			plan__add_spans(run->plan, event, end.events, start.keys, end.keys);
	}
	return NULL;
}
