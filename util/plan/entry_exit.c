#include "util/plan/entry_exit.h"

#include <string.h>

#include "util/base/array.h"

/* Recorded events of different functions may have one name. */
static char *make_key(const struct event *event, const char *name)
{
	return g_strdup_printf("%s:%s %s", event->group, name, event->function ?: "");
}

/* Returns the key of the event that opens the calls which @event ends, or NULL. */
static char *entry_key(const struct event *event)
{
	g_autoptr(GString) name = g_string_new(event->name);

	if (!g_string_replace(name, "__return", "", 1) &&
	    !(g_str_has_prefix(name->str, "sys_exit") &&
	      g_string_replace(name, "sys_exit", "sys_enter", 1)))
		return NULL;
	return make_key(event, name->str);
}

/* perf's name for a result, arg1, says nothing. A name that both ends have gets a prefix. */
static const char *result_name(struct arena *arena, const struct event *entry,
			       const struct event *exit, const char *name)
{
	if (exit->argument_count == 1 && !strcmp(name, "arg1"))
		name = "ret";
	return event__find_argument(entry, name) < 0 ? name
						     : arena__printf(arena, "return_%s", name);
}

static void join(struct plan *plan, struct event *entry, struct event *exit)
{
	const size_t first = entry->argument_count, count = first + exit->argument_count;
	const char *name = entry->name +
			   (g_str_has_prefix(entry->name, "sys_enter_") ? strlen("sys_enter_") : 0);
	struct argument *arguments = arena__make(plan->arena, struct argument, count);
	struct event *paired = plan__add_event(plan, entry->group, name);

	for (size_t i = 0; i < count; i++) {
		arguments[i] = i < first ? entry->arguments[i] : exit->arguments[i - first];
		arguments[i].at_entry = i < first;
		if (i >= first)
			arguments[i].name =
				result_name(plan->arena, entry, exit, arguments[i].name);
	}
	paired->function = entry->function ?: paired->name;
	paired->inexact_reason = entry->inexact_reason;
	paired->target = entry->target;
	paired->is_return = paired->is_paired = paired->is_joined = true;
	entry->paired = exit->paired = paired;
	entry->is_internal = exit->is_internal = true;
	paired->arguments = arguments;
	paired->argument_count = count;
	entry->is_entry = true;
}

bool plan__join_entries_and_exits(struct plan *plan)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) events = g_ptr_array_new();
	const guint before = plan->events->len;

	ptr_array_for_each (struct event, event, plan->events) {
		if (event->spec || event->is_paired || event->is_internal)
			continue;
		g_ptr_array_add(events, event);
		g_hash_table_insert(by_key, make_key(event, event->name), event);
	}
	ptr_array_for_each (struct event, exit, events) {
		g_autofree char *key = entry_key(exit);
		struct event *entry = key ? g_hash_table_lookup(by_key, key) : NULL;

		if (entry && !entry->is_internal && !exit->is_internal)
			join(plan, entry, exit);
	}
	return plan->events->len > before;
}
