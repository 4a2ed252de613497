#include "util/plan/plan.h"

#include <inttypes.h>
#include <string.h>

#include "util/base/array.h"

static void event__release(void *event)
{
	g_array_unref(((struct event *)event)->sites);
}

struct plan *plan__new(void)
{
	struct plan *plan = g_new(struct plan, 1);

	*plan = (struct plan){ arena__new(), g_ptr_array_new_with_free_func(event__release) };
	return plan;
}

void plan__free(struct plan *plan)
{
	if (!plan)
		return;
	g_ptr_array_unref(plan->events);
	arena__free(plan->arena);
	g_free(plan);
}

struct event *plan__add_event(struct plan *plan, const char *group, const char *name)
{
	struct event *event = arena__make(plan->arena, struct event, 1);

	event->index = plan->events->len;
	event->group = arena__strdup(plan->arena, group);
	event->name = arena__strdup(plan->arena, name);
	event->sites = array__new(struct site);
	g_ptr_array_add(plan->events, event);
	return event;
}

size_t plan__count_sites(const struct plan *plan)
{
	size_t count = 0;

	ptr_array_for_each (const struct event, event, plan->events)
		count += event->sites->len;
	return count;
}

int event__find_argument(const struct event *event, const char *name)
{
	for (size_t i = 0; i < event->argument_count; i++)
		if (!strcmp(event->arguments[i].name, name))
			return (int)i;
	return -1;
}

bool event__shares_exits(const struct event *event)
{
	for (guint i = 0; event->is_paired && i < event->sites->len; i++)
		if (g_array_index(event->sites, struct site, i).shared)
			return true;
	return false;
}

void site__print_place(const struct site *site, const struct plan_target *target, GString *out)
{
	if (target->kind == TARGET_BINARY) {
		g_string_append_printf(out, ":0x%" PRIx64, site->place);
		if (site->semaphore)
			g_string_append_printf(out, "(0x%" PRIx64 ")", site->semaphore);
		return;
	}
	if (target->kind == TARGET_MODULE)
		g_string_append_printf(out, "%s:", target->name);
	g_string_append_printf(out, "%s+%" PRIu64, site->anchor, site->place);
}
