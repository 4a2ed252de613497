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
	plan->spans = arena__array(plan->arena, struct span);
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

/* Events with one key, and whether they differ in some text. */
struct lookalikes {
	const char *text;
	bool differ;
};

static const struct lookalikes *add_lookalike(GHashTable *all, char *key, const char *text)
{
	struct lookalikes *found = g_hash_table_lookup(all, key);

	if (found) {
		found->differ |= strcmp(found->text, text) != 0;
		g_free(key);
		return found;
	}
	found = g_memdup2(&(struct lookalikes){ text }, sizeof(*found));
	g_hash_table_insert(all, key, found);
	return found;
}

/* The number in f_1 says that the arguments differ from f's, and not which function it is. */
static char *event__unnumbered_name(const struct event *event)
{
	const char *last = strrchr(event->name, '_');
	const bool is_numbered = last && last[1] && !last[1 + strspn(last + 1, G_CSET_DIGITS)];

	return g_strdup_printf(
		"%s:%.*s", event->group,
		(int)(is_numbered ? (size_t)(last - event->name) : strlen(event->name)),
		event->name);
}

static void plan__join_versions(struct plan *plan)
{
	g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	ptr_array_for_each (struct event, event, plan->events) {
		g_autofree char *key = NULL;
		const struct event *first;

		if (event->is_internal || !event->target || event->target->kind != TARGET_BINARY)
			continue;
		key = g_strdup_printf("%s:%s %s %s %d", event->group, event->name,
				      event->function ?: "", event->shown_point ?: "",
				      !event->inexact_reason);
		first = g_hash_table_lookup(firsts, key);
		if (!first)
			g_hash_table_insert(firsts, g_steal_pointer(&key), event);
		else if (first->target != event->target &&
			 (!event->spec || !first->spec || event->spec->text == first->spec->text))
			event->counts_as = first;
	}
}

void plan__qualify_events(struct plan *plan)
{
	g_autoptr(GHashTable) all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autofree const struct lookalikes **functions =
		g_new0(const struct lookalikes *, plan->events->len);
	g_autofree const struct lookalikes **points =
		g_new0(const struct lookalikes *, plan->events->len);

	ptr_array_for_each (const struct event, event, plan->events) {
		if (event->is_internal)
			continue;
		if (event->function)
			functions[event->index] =
				add_lookalike(all, event__unnumbered_name(event), event->function);
		if (event->spec)
			points[event->index] =
				add_lookalike(all,
					      g_strdup_printf("%s:%s %s", event->group, event->name,
							      event->function ?: ""),
					      event->spec->point.text);
	}
	ptr_array_for_each (struct event, event, plan->events) {
		if (functions[event->index] && functions[event->index]->differ &&
		    strcmp(event->function, event->name) != 0)
			event->shown_function = event->function;
		if (points[event->index] && points[event->index]->differ)
			event->shown_point = event->spec->point.text;
	}
	plan__join_versions(plan);
}

void event__mark_inexact(struct event *event, struct arena *arena, const char *reason)
{
	event->inexact_reason = event->inexact_reason ? arena__printf(arena, "%s, and %s",
								      event->inexact_reason, reason)
						      : arena__strdup(arena, reason);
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
	g_string_append_printf(out, "%s+%" PRIu64, site->base_symbol, site->place);
}

bool plan__has_user_symbols(const struct plan *plan)
{
	ptr_array_for_each (const struct event, event, plan->events)
		for (size_t i = 0; i < event->argument_count; i++)
			if (event__has_user_symbol(event, i))
				return true;
	return false;
}

bool site__has_fetch(const struct event *event, const struct site *site,
		     bool (*test)(const struct fetch *))
{
	for (size_t i = 0; i < event->argument_count; i++)
		if (event__fetches_at(event, site, i) && test(site->fetches[i]))
			return true;
	return false;
}

bool event__has_fetch(const struct event *event, bool (*test)(const struct fetch *))
{
	for (guint i = 0; event->argument_count && i < event->sites->len; i++)
		if (site__has_fetch(event, &g_array_index(event->sites, struct site, i), test))
			return true;
	return false;
}
