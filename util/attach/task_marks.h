/*
 * Picks the traced tasks' samples of events that are not probe's own, where only BPF can tell who
 * is traced. A program that dropped a hit would drop it for all of the event's users. So this one
 * sends a mark instead, which lies just before the hit's sample in the ring.
 */
#pragma once

#include "util/attach/attachment.h"

struct task_marks;

/* The result is a batch of @attachment. */
must_check struct error *task_marks__new(struct attachment *attachment, struct task_marks **ret);
/* @evsel is that of a kept probe, or else of a tracepoint. */
must_check struct error *task_marks__watch(struct task_marks *marks, struct evsel *evsel,
					   bool is_probe);
/* Whether the sample at hand had a mark. Call it once for each. */
bool task_marks__take(struct task_marks *marks, const struct origin *origin);
