#include "cmd/tracepoints.h"

#include <string.h>

#include "util/attach/existing.h"
#include "util/base/array.h"
#include "util/tracefs/tracefs.h"

struct error *tracepoints__list(const struct filter *filter, struct arena *arena, GPtrArray *names)
{
	g_autoptr(GString) text = g_string_new(NULL);
	autofree(tracefs) tracefs = NULL;

	TRY(tracefs__open(&tracefs));
	TRY(tracefs__read(tracefs, "available_events", text));
	for (char *rest = arena__strdup(arena, text->str), *name; (name = strsep(&rest, "\n"));)
		if (*name && filter__match_either(filter, name,
						  strchr(name, ':') ? strchr(name, ':') + 1 : NULL))
			g_ptr_array_add(names, name);
	return NULL;
}

static struct listed_site list_event(const char *name, const struct event_format *format,
				     struct arena *arena)
{
	const struct event *event = format->event;
	struct listed_variable *fields =
		arena__make(arena, struct listed_variable, event->argument_count);

	for (size_t i = 0; i < event->argument_count; i++) {
		const char *declared = format->fields[i].declared;

		/* __data_loc and __rel_loc only say where it lies. */
		if (format->fields[i].storage >= STORAGE_DATA_LOC && strchr(declared, ' '))
			declared = strchr(declared, ' ') + 1;
		fields[i] = (struct listed_variable){ event->arguments[i].name, declared };
	}
	return (struct listed_site){ name, fields, event->argument_count };
}

struct error *tracepoints__list_fields(const char *glob, struct plan *plan, GArray *sites)
{
	autofree(existing_set) set = existing_set__new(plan);
	g_autoptr(GPtrArray) matches = g_ptr_array_new();

	TRY(existing_set__match(set, glob, matches));
	ptr_array_for_each (const struct existing, existing, matches) {
		const struct listed_site site = list_event(existing__name(existing),
							   existing__format(existing), plan->arena);

		g_array_append_val(sites, site);
	}
	return NULL;
}
