/* Hits added up: what --count and --latency show, and what a source may send in place of hits. */
#pragma once

#include "util/hit/hit.h"

/*
 * Durations fall into eight buckets for each power of two, so a bucket's middle is within 6.25% of
 * all that it holds. The last one also takes everything above 73 minutes.
 */
enum {
	DISTRIBUTION_STEP_BITS = 3,
	DISTRIBUTION_STEPS = 1 << DISTRIBUTION_STEP_BITS,
	DISTRIBUTION_BUCKETS = 40 * DISTRIBUTION_STEPS,
};

static inline unsigned int distribution__bucket(uint64_t value)
{
	/* With this shift, 8 to 15 is left of any duration from 8 up. */
	const unsigned int shift =
		63 - __builtin_clzll(value | DISTRIBUTION_STEPS) - DISTRIBUTION_STEP_BITS;

	return MIN(shift * DISTRIBUTION_STEPS + (unsigned int)(value >> shift),
		   DISTRIBUTION_BUCKETS - 1U);
}

/* The shortest duration in @bucket, which may be DISTRIBUTION_BUCKETS. */
uint64_t distribution__bucket_start(unsigned int bucket);

struct distribution {
	uint64_t sum;
	uint64_t min, max;
	uint64_t buckets[DISTRIBUTION_BUCKETS];
};

/*
 * Totals are deltas: each adds to what came before for its event and keys, hits included, so one
 * event may come by several ways. Only min and max may cover earlier calls too. Hits that
 * found no room in a source's table go to sink__lost() as LOST_TABLE_FULL.
 */
struct totals {
	const struct event *event;
	const struct value *keys; /* one for each name in --by, in that order */
	uint64_t count; /* of hits, or of completed calls; 0 adds nothing */
	const struct distribution *distribution; /* with --latency, for a paired event; else NULL */
};

/* Adds @more, of at least one call, to @latency, which holds @count calls so far. */
void distribution__merge(struct distribution *distribution, uint64_t count,
			 const struct distribution *more);
void distribution__add(struct distribution *distribution, uint64_t count, uint64_t value);
/* The duration that @percent of the @count calls do not exceed. */
uint64_t distribution__percentile(const struct distribution *distribution, uint64_t count,
				  unsigned int percent);
