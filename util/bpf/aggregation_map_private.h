/* What the code that adds up and the code that reads the sums share. */
#pragma once

#include "util/bpf/aggregation_map.h"
#include "util/bpf/load.h"

enum {
	KEY_START = offsetof(struct aggregation_entry, probe),
	/* CPUs share this many rows of counts, so that they seldom fight over a cache line. */
	STRIPES = 16,
};

struct sums {
	uint64_t count, sum_ns;
	uint64_t max_ns, inverted_min_ns; /* so both start at 0 and only rise */
};

struct aggregation_map {
	const struct policy *policy;
	const GArray *numbered;
	/* Within an entry's keys. The last is their end. */
	size_t key_offsets[AGGREGATION_KEY_LIMIT + 1];
	size_t key_size; /* of the table */
	size_t stripe_length;
	struct shared_memory counts;
	int table;
	/* What has been passed on: */
	uint64_t *passed_counts;
	GHashTable *passed_sums; /* from a key's GBytes to its struct sums */
};

static inline bool aggregation_map__times(const struct aggregation_map *map,
					  const struct event *event)
{
	return map->policy->need == NEED_LATENCIES && event->is_paired;
}
