/* A plan's events and types as JSON: what a replay needs and a trace event's format cannot say. */
#pragma once

#include "util/plan/coverage.h"

/* It goes up only for a change that older readers would get wrong; they skip unknown keys. */
enum {
	RECORDING_VERSION = 1
};

/* The caller frees the result. */
char *description__write(const struct plan *plan, const struct event_coverage *coverage);

/* Adds the events, without sites, to @plan. */
must_check struct error *description__read(const char *text, struct plan *plan);
