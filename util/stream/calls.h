/* Pairs the returns of paired events with their calls. */
#pragma once

#include "util/stream/hit.h"

/* What calls nest in: a thread, a goroutine, or one CPU's idle task. */
struct strand {
	uint32_t pid;
	bool is_goroutine;
	uint64_t id;
};

/* @thread is a hit's: a goroutine, or else 0 or the thread ID. */
struct strand strand__of(const struct origin *origin, uint64_t thread);
/* For a GHashTable whose keys start with a struct strand. */
guint strand__hash(const void *strand);
gboolean strand__equal(const void *a, const void *b);

/* A call that was still open when the run ended: a reason for sink__lost(). */
#define LOST_UNFINISHED "no return before the end"

bool loss__is_of_returns(const char *reason);

/*
 * A sink that gives each return its call's values and its duration; one whose call was not seen
 * keeps the duration 0. Calls that never return are reported as lost. With @passes_calls it also
 * passes on the SITE_CALL hits, and sets the depth of plain ones.
 */
struct sink *calls_sink__new(bool passes_calls, struct sink *next);
