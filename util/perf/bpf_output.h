/* What a BPF program sends with bpf_perf_event_output(), as an event with one argument. */
#pragma once

#include "util/hit/hit.h"

struct event *bpf_output__add_event(struct plan *plan, const char *name);
bool event__is_bpf_output(const struct event *event);

static inline bool attr__is_bpf_output(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_BPF_OUTPUT;
}
