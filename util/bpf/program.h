/* Generates and loads the BPF program that runs at a list of sites. */
#pragma once

#include "util/bpf/handler.h"

struct program_request {
	const struct probe *probes; /* from probes__for_each_list() */
	size_t count;
	enum site_key_kind site_key;
	int attach_type;
	/* A hit that is not dropped or added up is left to the perf event, which fetches itself. */
	bool event_emits;
	bool is_confined; /* the kernel runs it for traced tasks alone */
	bool lacks_stack_pointer; /* at a return; both sides of a pair must say so */
	enum run_counter run_counter;
	bool counts_returns; /* of events that are not paired */
};

/*
 * The program stays the handler's. It sets a cookie for each probe in @cookies. After an
 * ERROR_TOO_BIG, fewer probes may do.
 */
must_check struct error *program__load(struct handler *handler,
				       const struct program_request *request, uint64_t *cookies,
				       int *ret);

/*
 * A program that sends hits may not sleep, and so cannot read memory that is not paged in. This
 * one, which must run just before it at user sites, waits for those pages. It takes the request and
 * the cookies of the other, and changes those to its own. *@ret is -1 if it has nothing to do.
 */
must_check struct error *program__load_pager(struct handler *handler,
					     const struct program_request *request,
					     uint64_t *cookies, int *ret);

/*
 * Where the kernel does not say how many returns it has missed, this program counts the calls.
 * Those that programs with @counts_returns have not seen return are reported at the end.
 */
must_check struct error *program__load_call_counter(struct handler *handler, int *ret);

/* For a tracepoint. Other tasks' hits pass, since a program's result holds for all its users. */
must_check struct error *program__load_for_tracepoint(const struct user_program *user_program,
						      const struct task_filter *task_filter,
						      int *ret);
