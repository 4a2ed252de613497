/*
 * A query is what a run asks of its hits: which pass, how they are grouped, and what is added up.
 * It is parsed and typed once, against the finished plan, and is plain data from then on. The
 * sinks and the BPF programs evaluate the same bound expressions, and so give the same answers.
 */
#pragma once

#include "util/base/log.h"
#include "util/plan/plan.h"
#include "util/spec/expr.h"

struct query_options {
	const struct expr *condition; /* --if, or NULL */
	const GPtrArray *keys; /* of char: --by */
	const struct expr *value; /* what is aggregated besides the count, or NULL */
	bool is_aggregated; /* nothing needs the hits once they are added up */
	bool stacks; /* hits bring their stacks, which are then a key too */
	const GPtrArray *selection; /* of char: globs for the events to report; NULL for all */
	const char *source; /* names what is selected from, in an error */
	bool has_buckets; /* the distribution of @value is wanted, and not only its sum */
	bool has_intervals;
	bool is_graph, has_callees;
};

/* Gives each struct spec of @specs the arguments that the options imply. They live in @arena. */
must_check struct error *query_options__imply(struct arena *arena,
					      const struct query_options *options, GArray *specs);
must_check struct error *query_key__parse(struct arena *arena, const char *key,
					  struct arg_spec *ret);
bool query__is_builtin(const char *name);

bool query_options__name_duration(const struct query_options *options);
bool query_options__name_task_info(const struct query_options *options);
bool query_options__need_stacks(const struct query_options *options);
/* Whether every hit must reach the sinks, so that the kernel may not add them up. */
bool query_options__need_hits(const struct query_options *options);

/* A span's keys, as they are bound to its two ends. */
struct span_query {
	const struct span *span;
	const struct expr *start_keys, *end_keys;
	size_t key_count;
	bool is_per_process; /* a key is an address in a program */
};

/* The query as it is bound to one event. */
struct event_query {
	const struct expr *condition; /* or NULL */
	const struct expr *keys; /* one for each of the query's; EXPR_NEVER if the event lacks it */
	const struct expr *value; /* NULL if the event's hits are only counted */
	/* In a graph, a line or a callee that the condition is not about is shown if its caller is.
	 */
	bool follows_call;
	GPtrArray *starts, *ends; /* of struct span_query; both NULL if it bounds no span */
};

struct query_key {
	const char *name;
	bool is_stack;
	/* Its binding that takes most room: a name may be a string in only one of the events. */
	const struct expr *widest;
};

struct query {
	const struct query_key *keys;
	size_t key_count, event_count;
	bool has_callees; /* --depth */
	bool has_condition, has_value, has_buckets, has_intervals;
	bool adds_durations; /* the value is `duration` */
	bool needs_stacks, needs_hits;
	bool needs_task_info; /* it names uid, ppid or cgroup */
	/* By the event's index: */
	const struct event_query *events;
	const bool *is_selected;
};

/*
 * The query lives in @arena, and @plan must get no more events. Fails on bad syntax, on types that
 * do not fit, and on a name or a glob that no event answers to.
 */
must_check struct error *query__new(struct arena *arena, const struct query_options *options,
				    const struct plan *plan, const struct query **ret);

static inline const struct event_query *query__event(const struct query *query,
						     const struct event *event)
{
	return &query->events[event->index];
}
