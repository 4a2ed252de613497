/* Hits added up: what --count and --latency show, and what a source may send in place of hits. */
#pragma once

#include "util/hit/hit.h"

/*
 * Durations fall into eight buckets for each power of two, so a bucket's middle is within 6.25% of
 * all that it holds. The last one also takes everything above 73 minutes.
 */
enum {
	LATENCY_STEP_BITS = 3,
	LATENCY_STEPS = 1 << LATENCY_STEP_BITS,
	LATENCY_BUCKETS = 40 * LATENCY_STEPS,
};

static inline unsigned int latency__bucket(uint64_t ns)
{
	/* With this shift, 8 to 15 is left of any duration from 8 up. */
	const unsigned int shift = 63 - __builtin_clzll(ns | LATENCY_STEPS) - LATENCY_STEP_BITS;

	return MIN(shift * LATENCY_STEPS + (unsigned int)(ns >> shift), LATENCY_BUCKETS - 1U);
}

/* The shortest duration in @bucket, which may be LATENCY_BUCKETS. */
uint64_t latency__bucket_start(unsigned int bucket);

struct latency {
	uint64_t sum_ns;
	uint64_t min_ns, max_ns;
	uint64_t buckets[LATENCY_BUCKETS];
};

/*
 * Totals are deltas: each adds to what came before for its event and keys, hits included, so one
 * event may come by several ways. Only min_ns and max_ns may cover earlier calls too. Hits that
 * found no room in a source's table go to sink__lost() as LOST_TABLE_FULL.
 */
struct totals {
	const struct event *event;
	const struct value *keys; /* one for each name in --by, in that order */
	uint64_t count; /* of hits, or of completed calls; 0 adds nothing */
	const struct latency *latency; /* with --latency, for a paired event; else NULL */
};

/* Adds @more, of at least one call, to @latency, which holds @count calls so far. */
void latency__merge(struct latency *latency, uint64_t count, const struct latency *more);
void latency__add(struct latency *latency, uint64_t count, uint64_t ns);
/* The duration that @percent of the @count calls do not exceed. */
uint64_t latency__percentile(const struct latency *latency, uint64_t count, unsigned int percent);
