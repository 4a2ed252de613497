/* The calls that are under way, and what each has saved for its return. */
#pragma once

#include "util/bpf/load.h"
#include "util/bpf/locals.h"

struct call_key {
	uint32_t pair, process;
	uint64_t thread; /* in a program only a goroutine, since a fiber may change threads */
	uint64_t frame, fingerprint;
	uint64_t level; /* 0 for the latest call that has this key; earlier ones count from 1 */
};

struct call_table {
	int map; /* -1 if the run has no use for it */
};

/* Makes the map, a hash of some @type, unless it exists. */
must_check struct error *call_table__need(struct call_table *calls, enum bpf_map_type type);
void call_table__exit(struct call_table *calls);

/* Sets the frame's call_key, or goes to @fault. */
void site_code__call_key(const struct site_code *site, struct label fault);

/* The rest use that key. This stores the frame's saved values, and leaves 0 or -errno in R0. */
void call_table__emit_store(const struct call_table *calls, const struct locals *locals);
void call_table__emit_forget(const struct call_table *calls, const struct locals *locals);
/* Moves what the call saved into the frame, or goes to @unknown. */
void call_table__emit_take(const struct call_table *calls, const struct locals *locals,
			   struct label unknown);

/*
 * An open call with the same key has missed its return, or else leads back here by tail calls and
 * will still return. So these two set it aside for as long as the new one lasts. The first goes to
 * @dropped if it cannot, and the second follows call_table__emit_take().
 */
void call_table__emit_push(const struct call_table *calls, const struct locals *locals,
			   struct label dropped);
void call_table__emit_pop(const struct call_table *calls, const struct locals *locals);

/* The timed calls that are still open. */
struct open_call_counts {
	uint64_t missed; /* their thread has ended, or has used their frame again */
	uint64_t unfinished;
};

must_check struct error *call_table__count_open(const struct call_table *calls,
						struct open_call_counts *ret);
