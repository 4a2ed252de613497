/* Arms the sites of a live plan, each by the best way that serves it, for the length of a run. */
#pragma once

#include <stdatomic.h>

#include "util/base/log.h"
#include "util/perf/rings.h"
#include "util/query/query.h"

/* How a slow step shows that it is getting on. */
struct progress {
	/* @verb is "Attaching" or "Removing". It is NULL once the step is over. */
	void (*show)(struct progress *progress, const char *verb, size_t done, size_t total);
};

/* All that it points to must outlive the attachment. */
struct attach_options {
	const struct plan *plan; /* events without a spec exist already, and are left alone */
	const struct traced_tasks *traced;
	struct rings *rings;
	const char *way; /* --attach; NULL or "auto" to choose */
	const struct query *query; /* the sinks test its condition too, so a way need not */
	struct progress *progress; /* or NULL */
	const atomic_bool *is_cancelled; /* set by another thread to end a slow attach; or NULL */
	const struct log *log;
};

struct attachment;

/*
 * Puts every site in place, with nothing reported yet. A site that the kernel refuses fails the
 * call, with its name, unless it came from a glob. Its event is then marked as left out, or as not
 * exact.
 */
must_check struct error *attachment__new(const struct attach_options *options,
					 struct attachment **ret);
/* Removes the probes, which can take long: print the results first. */
void attachment__free(struct attachment *attachment);
DEFINE_AUTOFREE(attachment)

/* Appends "1000 probes (link 900, stacked 100)". */
void attachment__describe(const struct attachment *attachment, GString *out);

must_check struct error *attachment__start(struct attachment *attachment);
/* Another thread may call it, so that a report that is stuck does not prolong the run. */
void attachment__stop(struct attachment *attachment);
/* Passes on the kernel's totals and misses so far. @is_last after the stop and the drain. */
must_check struct error *attachment__collect(struct attachment *attachment, bool is_last,
					     struct sink *sink);
