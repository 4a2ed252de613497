/*
 * What the BPF programs of one batch of probes share: their maps and counters, and the reading of
 * what they have sent and added up. program.h writes the programs.
 */
#pragma once

#include "util/bpf/aggregation_map.h"
#include "util/bpf/call_table.h"
#include "util/bpf/dispatch.h"
#include "util/bpf/graph_filter.h"
#include "util/bpf/ringbuf.h"
#include "util/bpf/task_filter.h"
#include "util/bpf/user_program.h"
#include "util/bpf/user_stack.h"

/* What programs count themselves. */
enum counter {
	COUNTER_UNSENT, /* for another reason than a full ring, which the rings count */
	COUNTER_UNKNOWN_SITE, /* as in a module that has been loaded again */
	COUNTER_DROPPED_CALLS,
	COUNTER_REJECTED, /* only ever 1, so that CPUs do not fight over it */
	COUNTER_CALLS, /* see program__load_call_counter() */
	COUNTER_RETURNS,
	COUNTER_KINDS
};

/* What programs count for each CPU, whichever task they run for. */
enum run_counter {
	RUNS_UNCOUNTED,
	RUNS_ON_KPROBE_EVENTS, /* to hold against kprobe_profile */
	RUNS_IN_KERNEL, /* these two where the kernel has no count */
	RUNS_IN_PROGRAMS,
	RUN_COUNTERS
};

struct handler {
	struct task_filter *task_filter;
	struct graph_filter *graph_filter;
	const struct task_sampler *task_sampler; /* if the query needs one */
	const struct user_program *user_program; /* that of all its probes, or NULL */
	struct dispatch *dispatch;
	GArray *probes; /* of struct probe, by COOKIE_PROBE */
	GHashTable *pairs; /* from an event and a copy to their COOKIE_PAIR */
	GArray *programs; /* an fd_list */
	struct shared_memory counters;
	struct aggregation_map *aggregation; /* NULL if hits are wanted one by one */
	/* Each is -1 until a program needs it. */
	struct call_table calls;
	int runs; /* a number per run_counter and CPU */
	int outputs; /* a perf event array, which the handler's owner fills */
	struct ringbufs *ringbufs; /* which user sites send to in its place; or NULL */
	struct user_stacks stacks; /* that go with the records in those */
	struct value *values;
};

/* Programs can then be made for any of @probes, once each. *@ret is set even after an error. */
must_check struct error *handler__new(const struct query *query,
				      const struct task_sampler *task_sampler,
				      const struct probe *probes, size_t count,
				      struct handler **ret);
void handler__free(struct handler *handler);

/* Passes on what a program has sent to @outputs. @hit comes with its origin. */
must_check struct error *handler__decode(struct handler *handler, const void *raw, size_t size,
					 struct hit *hit, struct sink *sink);
/* Passes on the totals and losses so far, and with @is_last the returns that were missed. */
must_check struct error *handler__collect(struct handler *handler, bool is_last, struct sink *sink);

uint64_t handler__count_runs(const struct handler *handler, enum run_counter counter);
