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
	int last_returns; /* the latest in each thread of a program; or -1 */
};

/* Makes the map, a hash of some @type, unless it exists. */
must_check struct error *call_table__need(struct call_table *calls, enum bpf_map_type type);
/* The same for what call_table__emit_note_return() needs. */
must_check struct error *call_table__need_returns(struct call_table *calls);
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

/*
 * A call that longjmp or an exception has left stays in the table, and differs from one in flight
 * only in that its thread has since returned from a higher frame. So at a program's sites, the
 * first of these saves the thread with a call. The second follows call_table__emit_take(), while
 * REG_DURATION holds the time.
 */
void site_code__save_thread(const struct site_code *site);
void call_table__emit_note_return(const struct call_table *calls, const struct locals *locals);

/* Counts the timed calls that have ended unseen, and not those in flight. */
must_check struct error *call_table__count_missed(const struct call_table *calls, uint64_t *ret);
