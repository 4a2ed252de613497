#include "util/plan/coverage.h"

#include "util/base/array.h"

struct event_coverage *coverage__new(struct arena *arena, const struct plan *plan)
{
	struct event_coverage *coverage =
		arena__make(arena, struct event_coverage, plan->events->len);

	ptr_array_for_each (const struct event, event, plan->events)
		coverage[event->index] =
			(struct event_coverage){ event->was_left_out, event->inexact_reason };
	return coverage;
}

/* Whether @event can be hit without the @missing sites. A call needs both of its ends. */
static bool event__can_fire(const struct event *event, GHashTable *missing, bool *lacks_any)
{
	bool has_start = !event->is_paired, has_end = event__shares_exits(event);

	array_for_each (const struct site, site, event->sites) {
		if (g_hash_table_contains(missing, site))
			*lacks_any = true;
		else if (site->role == SITE_CALL)
			has_start = true;
		else
			has_end = true;
	}
	return has_start && has_end;
}

void coverage__leave_out(struct event_coverage *coverage, struct arena *arena,
			 const struct plan *plan, GHashTable *sites)
{
	ptr_array_for_each (const struct event, event, plan->events) {
		struct event_coverage *own = &coverage[event->index];
		bool lacks_any = false;
		const bool can_fire = event__can_fire(event, sites, &lacks_any);

		if (lacks_any && can_fire)
			own->inexact_reason = arena__printf(
				arena, "%s%ssome of its sites were left out",
				own->inexact_reason ?: "", own->inexact_reason ? ", and " : "");
		own->is_left_out = lacks_any && !can_fire;
	}
}

void coverage__note_inexact(const struct event_coverage *coverage, const struct plan *plan,
			    const bool *is_selected, const struct log *log)
{
	enum {
		MOST_NOTES = 5
	};
	size_t count = 0;

	ptr_array_for_each (const struct event, event, plan->events)
		if (coverage[event->index].inexact_reason && !coverage[event->index].is_left_out &&
		    !event->is_internal && (!is_selected || is_selected[event->index]))
			log__write(log, count++ < MOST_NOTES ? LOG_LEVEL_NOTE : LOG_LEVEL_VERBOSE,
				   "The probe on %s is not exact: %s.",
				   event->line ? event->name : event->function ?: event->name,
				   coverage[event->index].inexact_reason);
	if (count > MOST_NOTES)
		log__note(log, "Nor are those on %zu more; -v names them.", count - MOST_NOTES);
}
