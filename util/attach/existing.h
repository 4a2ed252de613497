/* -e: events that exist already. They are kept probes, tracepoints, counters and bpf-output. */
#pragma once

#include "util/attach/attachment.h"
#include "util/perf/event_format.h"

struct existing;
struct existing_set;
struct trap_counts;

/* Events that bring hits are added to @plan, which must outlive the set. */
struct existing_set *existing_set__new(struct plan *plan);
/* Before the rings are freed. */
void existing_set__free(struct existing_set *set);
DEFINE_AUTOFREE(existing_set)

/* Takes one of specs__add_events(), which has no arguments. @events, or NULL, gets those that
 * match. */
must_check struct error *existing_set__add(struct existing_set *set, const struct spec *spec,
					   GPtrArray *events);
/*
 * The same for one that BPF is to fetch. Each tracepoint that matches is an event of its own, and
 * is appended to @tracepoints as a struct tracepoint, to be resolved.
 */
must_check struct error *existing_set__add_fetching(struct existing_set *set,
						    const struct spec *spec, GArray *tracepoints,
						    GPtrArray *events);

/* Appends those that were added without arguments in the same way. */
void existing_set__make_fetching(struct existing_set *set, GArray *tracepoints);

/*
 * Adds the trace events that match @glob, [GROUP:]EVENT, unless they are there. It appends each
 * struct existing to @matches if that is not NULL.
 */
must_check struct error *existing_set__match(struct existing_set *set, const char *glob,
					     GPtrArray *matches);

/* Finds the counter or bpf-output event called @alias, for a BPF map. */
must_check struct error *existing_set__claim(struct existing_set *set, const char *alias,
					     const struct existing **ret);

/* Fails for a counter or bpf-output event that nothing has claimed. */
must_check struct error *existing_set__check(const struct existing_set *set);

/* How many trace events there are. */
size_t existing_set__count(const struct existing_set *set);

must_check struct error *existing_set__open(struct existing_set *set,
					    struct attachment *attachment);
must_check struct error *existing_set__start(struct existing_set *set);
void existing_set__stop(struct existing_set *set);
/* As the batch_ops count_traps and remove. */
void existing_set__count_traps(const struct existing_set *set, struct trap_counts *counts);
void existing_set__close(struct existing_set *set);

/* Once it is open: see evsel__set_program(). */
must_check struct error *existing__set_program(const struct existing *existing, int program);
/* Once it is open: its descriptor on @cpu, or on any if that is -1; -1 if there is none. */
int existing__fd(const struct existing *existing, int cpu);
/* Once it is open: see evsel__put_in_map(). */
must_check struct error *existing__put_in_map(const struct existing *existing, int map, int cpu);
const char *existing__name(const struct existing *existing);
/* NULL unless it is a trace event. */
const struct event_format *existing__format(const struct existing *existing);
