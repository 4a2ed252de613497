/* A second definition under one name would silently join the first, so names must be free. */
#include <string.h>

#include "util/base/array.h"
#include "util/tracefs/keep.h"

enum {
	LAST_SUFFIX = 1023
};

/* The kernel needs only "GROUP/NAME" to be free. perf's rule is wider: NAME, within a kind. */
struct taken_names {
	struct arena *arena;
	GHashTable *full, *bare[PROBE_KIND_COUNT];
};

static void take_full(struct taken_names *taken, const char *group, const char *name)
{
	g_hash_table_add(taken->full, arena__printf(taken->arena, "%s/%s", group, name));
}

static bool is_taken(const struct taken_names *taken, const struct event *event, const char *name)
{
	g_autofree char *full = g_strdup_printf("%s/%s", event->group, name);

	return g_hash_table_contains(taken->full, full) ||
	       g_hash_table_contains(taken->bare[event__probe_kind(event)], name);
}

/* The number goes before __return, and the stem gives way to keep the name within the limit. */
static char *numbered(const char *name, int number)
{
	const char *ending = g_str_has_suffix(name, "__return") ? "__return" : "";
	g_autofree char *suffix = g_strdup_printf("_%d%s", number, ending);
	const size_t stem = MIN(strlen(name) - strlen(ending), SPEC_NAME_LIMIT - strlen(suffix));

	return g_strdup_printf("%.*s%s", (int)stem, name, suffix);
}

static struct error *rename_event(struct plan *plan, const struct taken_names *taken,
				  struct event *event)
{
	for (int number = 1; number <= LAST_SUFFIX; number++) {
		g_autofree char *name = numbered(event->name, number);

		if (!is_taken(taken, event, name)) {
			event->name = arena__strdup(plan->arena, name);
			return NULL;
		}
	}
	return error__new(
		ERROR_TOO_BIG,
		"Too many events are called %s: the suffixes end at _%d. Name it with EVENT=.",
		event->name, LAST_SUFFIX);
}

static struct error *settle_name(struct plan *plan, struct taken_names *taken, struct event *event,
				 bool force)
{
	if (is_taken(taken, event, event->name)) {
		if (!force)
			return error__new(ERROR_EXISTS,
					  "Error: event \"%s\" already exists.\n"
					  " Hint: Delete it with -d, add a suffix with -f, or name "
					  "the new one with EVENT=.",
					  event->name);
		TRY(rename_event(plan, taken, event));
	}
	take_full(taken, event->group, event->name);
	/* Without -f, one command may probe `main` in two programs. */
	if (force)
		g_hash_table_add(taken->bare[event__probe_kind(event)], (char *)event->name);
	return NULL;
}

struct error *plan__settle_names(struct plan *plan, const GArray *existing, bool force)
{
	autofree(arena) arena = arena__new();
	g_autoptr(GHashTable) full = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) kernel = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) user = g_hash_table_new(g_str_hash, g_str_equal);
	struct taken_names taken = { arena,
				     full,
				     { [PROBE_KERNEL] = kernel, [PROBE_USER] = user } };

	array_for_each (const struct listed_probe, probe, existing) {
		take_full(&taken, probe->group, probe->name);
		g_hash_table_add(taken.bare[probe->kind], (char *)probe->name);
	}
	ptr_array_for_each (struct event, event, plan->events)
		TRY(settle_name(plan, &taken, event, force));
	return NULL;
}
