/* How much of the work on a probe's hits the kernel can do, and still give the same answer. */
#pragma once

#include "util/bpf/compile.h"
#include "util/query/query.h"

/* What a program's small stack has room for. */
enum {
	AGGREGATION_KEY_LIMIT = 8,
	AGGREGATION_KEY_BYTES = 152,
	SHORT_STRING_SIZE = 128, /* of a key or an operand, with its NUL */
};

/* The bytes that a bound @key takes in an aggregation map. */
size_t key__width(const struct expr *key);
/* Whether @query lets the kernel add up hits, and its keys fit an aggregation map. */
bool query__fits_map(const struct query *query);

/* What a kernel site does with the graph filter. */
enum graph_role {
	GRAPH_UNFILTERED,
	GRAPH_OPENS,
	GRAPH_CLOSES,
	GRAPH_BELOW,
};

struct offload {
	const struct event_query *query;
	const struct event *event;
	const struct site *site;
	bool knows_ids; /* a program sees the process and thread IDs that reports show */
	const struct expr *test; /* bound, or NULL if no hit is to be dropped */
	enum graph_role graph_role;
	bool is_aggregated; /* hits are added up, and only those that cannot be are passed on */
	/* The arguments that a call keeps for its return: to add up, or strings to read again. */
	uint32_t saved[SAVED_LIMIT];
	size_t saved_count;
	size_t operand_count; /* of the FETCH_SAVED numbers, which take the last places */
};

/* For which tasks a site fires. The strategy chooses. */
enum probe_scope {
	SCOPE_CPU_WIDE, /* for all, and few hits if any are those of tasks that are not traced */
	SCOPE_FILTERED, /* for all, and BPF should drop the hits of the others */
	SCOPE_INHERITED, /* a user site, by events of the traced threads: no other process is
			    patched */
	SCOPE_INHERITED_BPF, /* the same, and BPF sends the hits, so a thread needs only one event
			      */
};

/* A site of an event, with what a BPF program would do there. */
struct probe {
	const struct event *event;
	const struct site *site;
	const struct offload *offload;
	enum probe_scope scope;
	bool has_unsafe_strings; /* tracefs must fetch none here; see FEATURE_BOUNDED_STRINGS */
};

static inline bool probe__in_kernel(const struct probe *probe)
{
	return probe->event->target->kind != TARGET_BINARY;
}

void offload__init(struct offload *offload, const struct query *query, const struct probe *probe,
		   bool knows_ids);

/* Whether a program can decide @comparison just as the sinks do. */
bool offload__can_compare(const struct offload *offload, const struct expr *comparison);
/* The index in @saved of an argument, or -1. */
int offload__find_saved(const struct offload *offload, uint32_t argument);

/* The length of the text that @glob starts with, if only a `*` or nothing follows; else -1. */
int glob__plain_prefix(const char *glob);
