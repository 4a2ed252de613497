/* What a handler shares with the code that writes its programs. */
#pragma once

#include "util/bpf/aggregation_map.h"
#include "util/bpf/call_table.h"
#include "util/bpf/handler.h"
#include "util/bpf/task_filter.h"

/* What programs count themselves. */
enum counter {
	COUNTER_UNSENT, /* for another reason than a full ring, which the rings count */
	COUNTER_UNKNOWN_SITE, /* as in a module that has been loaded again */
	COUNTER_DROPPED_CALLS,
	COUNTER_CALLS, /* see handler__load_call_counter() */
	COUNTER_RETURNS,
	COUNTER_KINDS
};

struct handler {
	struct batch batch;
	struct sample_decoder decoder;
	struct rings *rings;
	struct task_filter *task_filter;
	const struct query *query;
	bool knows_ids; /* see struct offload */
	struct dispatch *dispatch;
	GArray *probes; /* of struct probe, by COOKIE_PROBE */
	GHashTable *pairs; /* from an event and a copy to their COOKIE_PAIR */
	GArray *programs; /* an fd_list */
	struct shared_memory counters;
	int runs; /* a number per CPU; -1 until a program counts there */
	uint64_t misses; /* the kernel's count at the start; after the stop, what it has added */
	struct aggregation_map *aggregation; /* NULL if hits are wanted one by one */
	struct call_table calls;
	struct evsel *evsel; /* NULL until a program sends something */
	int outputs; /* the map of the evsel's descriptors */
	struct value *values;
};

void handler__emit_count(const struct handler *handler, struct code *code, enum counter counter);

must_check struct error *handler__emit_count_run(struct handler *handler,
						 const struct locals *locals);

/* Sets the handler's outputs. */
must_check struct error *handler__open_outputs(struct handler *handler);

/* Adds COOKIE_CLASSIFIER and COOKIE_FETCHER to @cookies. */
must_check struct error *program__load(struct handler *handler,
				       const struct program_request *request, uint64_t *cookies,
				       int *ret);
