/*
 * The one aggregate: for each event and each combination of the query's keys, a count of the hits
 * and the distribution of the query's value. --count has no value, and --latency has `duration`.
 */
#pragma once

#include "util/hit/hit.h"
#include "util/query/query.h"

/*
 * Values fall into eight buckets for each power of two, so a bucket's middle is within 6.25% of
 * all that it holds. The last one also takes everything from 2^42 up: 73 minutes in ns.
 */
enum {
	DISTRIBUTION_STEP_BITS = 3,
	DISTRIBUTION_STEPS = 1 << DISTRIBUTION_STEP_BITS,
	DISTRIBUTION_BUCKETS = 40 * DISTRIBUTION_STEPS,
};

static inline unsigned int distribution__bucket(uint64_t value)
{
	/* With this shift, 8 to 15 is left of any value from 8 up. */
	const unsigned int shift =
		63 - __builtin_clzll(value | DISTRIBUTION_STEPS) - DISTRIBUTION_STEP_BITS;

	return MIN(shift * DISTRIBUTION_STEPS + (unsigned int)(value >> shift),
		   DISTRIBUTION_BUCKETS - 1U);
}

/* The least value in @bucket, which may be DISTRIBUTION_BUCKETS. */
uint64_t distribution__bucket_start(unsigned int bucket);

struct distribution {
	uint64_t sum;
	uint64_t min, max;
	uint64_t buckets[DISTRIBUTION_BUCKETS];
};

/* Adds @value to @distribution, which holds @count values so far. */
void distribution__add(struct distribution *distribution, uint64_t count, uint64_t value);
/* The value that @percent of the @count values do not exceed. */
uint64_t distribution__percentile(const struct distribution *distribution, uint64_t count,
				  unsigned int percent);

/*
 * Hits that the kernel added up. Totals are deltas: each adds to what came before for its event and
 * keys, hits included. Only min and max may cover earlier hits too.
 */
struct totals {
	const struct event *event;
	const struct value *keys; /* one for each of the query's */
	uint64_t count; /* of hits, or of completed calls; 0 adds nothing */
	const struct distribution *distribution; /* NULL if the event has no value */
};

struct aggregation_row {
	const struct event *event;
	const char *label; /* its keys, as the report shows them */
	const char *identity; /* its keys, as bytes */
	size_t identity_size;
	uint64_t count;
	struct distribution *distribution; /* NULL if the event has no value */
};

/* Stacks, structs and arrays are equal keys if they look the same, which only a report knows. */
struct key_printer {
	void (*print_value)(const struct value *value, const struct type *type, GString *out);
	void (*print_stack)(const void *context, const struct stack *stack, GString *out);
	/* Makes a new row's label. @stack is NULL unless it is a key. */
	void (*print_label)(const void *context, const struct event *event,
			    const struct value *keys, const struct stack *stack, GString *out);
	const void *context;
};

struct aggregation;

struct aggregation *aggregation__new(const struct query *query, const struct key_printer *printer);
void aggregation__free(struct aggregation *table);

/* For a return whose call was not seen, and which so has no duration. */
#define LOST_ENTRY "missed entry"

/* Each returns NULL, or the reason for sink__lost() why it could not add. */
const char *aggregation__add_hit(struct aggregation *table, const struct hit *hit);
const char *aggregation__add_totals(struct aggregation *table, const struct totals *totals);

/* After the last hit: labels and merges rows by the names that provisional frames have got. */
void aggregation__settle(struct aggregation *table);

/* Returns the rows for the caller to unref: the largest sum first, then the most hits. */
GPtrArray *aggregation__list(const struct aggregation *table);
bool aggregation__has_event(const struct aggregation *table, const struct event *event);
