/* Brings what a task sampler sends into the rings. */
#pragma once

#include "util/attach/attachment.h"

/* Gives @attachment its task sampler, if the query needs one. Call it before any probe is placed.
 */
must_check struct error *task_samples__open(struct attachment *attachment);

/* Has the hits of @evsel, a trace event whose hits pass no handler, sample their tasks too. */
must_check struct error *task_samples__add_event(struct attachment *attachment, struct evsel *evsel,
						 bool is_probe);
