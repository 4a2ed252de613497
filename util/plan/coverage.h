/* How much of a plan a run has probed. No report may take what was left out for what was not hit.
 */
#pragma once

#include "util/base/log.h"
#include "util/plan/plan.h"

struct event_coverage {
	bool is_left_out; /* it cannot be hit */
	const char *inexact_reason; /* as in struct event, but for what attaching has added */
};

/* Returns one for each event, as the plan itself has it. */
struct event_coverage *coverage__new(struct arena *arena, const struct plan *plan);
/* Takes in that the run goes on without the set of @sites. */
void coverage__leave_out(struct event_coverage *coverage, struct arena *arena,
			 const struct plan *plan, GHashTable *sites);

/* Says which events are not exact, and why, where no table will. @is_selected may be NULL. */
void coverage__note_inexact(const struct event_coverage *coverage, const struct plan *plan,
			    const bool *is_selected, const struct log *log);
