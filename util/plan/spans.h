/* Makes the events of --until. */
#pragma once

#include "util/plan/plan.h"

/*
 * Adds a span from @start to each of @ends, of struct event, and one event for them all. That has
 * the arguments of @start and of the first end. The keys must outlive @plan.
 */
void plan__add_spans(struct plan *plan, struct event *start, const GPtrArray *ends,
		     const char *const *start_keys, const char *const *end_keys);
