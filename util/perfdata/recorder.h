/* --record: a sink that writes all that passes through it to a perf.data file. */
#pragma once

#include "util/base/log.h"
#include "util/hit/hit.h"
#include "util/plan/coverage.h"

struct recorder_options {
	const char *path;
	const struct plan *plan; /* with all its events; it must outlive the sink */
	const struct event_coverage *coverage; /* it is read once hits come */
	const struct log *log;
	bool stacks; /* hits bring named stacks */
	bool keeps_calls; /* record the SITE_CALL hits too, for a later --graph */
	bool passes_calls; /* the next sink wants them */
};

must_check struct error *recorder__new(const struct recorder_options *options, struct sink **ret);
