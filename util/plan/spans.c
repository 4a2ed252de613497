#include "util/plan/spans.h"

#include <string.h>

struct span_arguments {
	struct arena *arena;
	const struct event *start;
	const char *const *end_keys;
	struct argument *arguments;
	int *sources;
	size_t count;
};

/* Adds those of @side from @first up to @last. A key that both ends call the same is needed once.
 */
static void add_arguments(struct span_arguments *all, const struct event *side, bool at_entry,
			  size_t first, size_t last)
{
	for (size_t i = first; i < last; i++) {
		const struct argument *own = &side->arguments[i];
		const bool clashes =
			!at_entry && (size_t)event__find_argument(all->start, own->name) <
					     event__printed_count(all->start);

		if (own->problem || (clashes && g_strv_contains(all->end_keys, own->name)))
			continue;
		all->sources[all->count] = (int)i;
		all->arguments[all->count++] =
			(struct argument){ clashes ? arena__printf(all->arena, "end_%s", own->name)
						   : own->name,
					   own->type, at_entry, .expression = own->expression };
	}
}

static const struct event *add_event(struct plan *plan, struct span_arguments *all,
				     const struct event *end)
{
	const struct event *start = all->start;
	struct event *event = plan__add_event(plan, start->group, start->name);
	size_t printed;

	add_arguments(all, start, true, 0, event__printed_count(start));
	add_arguments(all, end, false, 0, event__printed_count(end));
	printed = all->count;
	add_arguments(all, start, true, event__printed_count(start), event__shown_count(start));
	add_arguments(all, end, false, event__printed_count(end), event__shown_count(end));
	event->function = start->function;
	event->shown_function = start->shown_function;
	event->inexact_reason = start->inexact_reason;
	event->target = start->target;
	event->from_glob = start->from_glob;
	event->is_return = event->is_paired = event->is_span = true;
	event->arguments = all->arguments;
	event->argument_count = all->count;
	event->implied_count = all->count - printed;
	return event;
}

/* The argument of @end that is like @wanted, or -1. */
static int find_source(const struct event *end, const struct argument *wanted)
{
	for (size_t i = 0; i < event__shown_count(end); i++) {
		const struct argument *own = &end->arguments[i];

		if (own == wanted || (!strcmp(own->name, wanted->name) &&
				      !g_strcmp0(own->expression, wanted->expression) &&
				      own->type->kind == wanted->type->kind &&
				      own->type->size == wanted->type->size))
			return (int)i;
	}
	return -1;
}

void plan__add_spans(struct plan *plan, struct event *start, const GPtrArray *ends,
		     const char *const *start_keys, const char *const *end_keys)
{
	const struct event *first = ends->pdata[0];
	const size_t most = start->argument_count + first->argument_count;
	struct span_arguments all = { plan->arena, start, end_keys,
				      arena__make(plan->arena, struct argument, most),
				      arena__make(plan->arena, int, most) };
	const struct event *event = add_event(plan, &all, first);

	start->is_internal = true;
	ptr_array_for_each (struct event, end, ends) {
		int *sources = arena__make(plan->arena, int, all.count);

		for (size_t i = 0; i < all.count; i++)
			sources[i] = all.arguments[i].at_entry
					     ? all.sources[i]
					     : find_source(end, &first->arguments[all.sources[i]]);
		end->is_internal = true;
		array__push(plan->spans, span, event, start, end, start_keys, end_keys, sources);
	}
}
