/*
 * The programs that handle the hits of a set of probes, with all that they share: they filter,
 * then add up or fetch and emit into the rings. It is a batch, which owns none of the probes.
 */
#pragma once

#include "util/bpf/dispatch.h"

struct handler;

/* Adds it to @attachment, which owns it. Programs can be made for any of @probes, once each. */
must_check struct error *handler__add(struct attachment *attachment, const struct probe *probes,
				      size_t count, struct handler **ret);

/* Whether its programs add up every hit of @probes, and so leave none for an event to emit. */
bool handler__only_counts(const struct handler *handler, const struct probe *probes, size_t count);

struct program_request {
	const struct probe *probes; /* one layer of a kind: see struct probe_list */
	size_t count;
	enum site_key_kind site_key;
	int attach_type;
	/* A hit that is not dropped or added up is left to the perf event, which fetches itself. */
	bool event_emits;
	bool is_confined; /* the kernel runs it for traced tasks alone */
	bool lacks_stack_pointer; /* at a return; both sides of a pair must say so */
	bool counts_runs; /* in the kernel alone: see handler__count_runs() */
	bool counts_returns; /* of events that are not paired */
};

/*
 * Loads a program, which stays the handler's, and sets a cookie for each probe in @cookies. After
 * an ERROR_TOO_BIG, fewer probes may do.
 */
must_check struct error *handler__load(struct handler *handler,
				       const struct program_request *request, uint64_t *cookies,
				       int *ret);

/*
 * Where the kernel does not say how many returns it has missed, this program counts the calls.
 * Those that programs with @counts_returns have not seen return are reported at the end.
 */
must_check struct error *handler__load_call_counter(struct handler *handler, int *ret);

/* How often programs with @counts_runs have run for any task, or were counted as missed. */
uint64_t handler__count_runs(const struct handler *handler);
