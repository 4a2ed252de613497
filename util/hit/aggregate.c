#include "util/hit/aggregate.h"

uint64_t latency__bucket_start(unsigned int bucket)
{
	if (bucket < LATENCY_STEPS)
		return bucket;
	return (uint64_t)(LATENCY_STEPS + bucket % LATENCY_STEPS) << (bucket / LATENCY_STEPS - 1);
}

static void widen(struct latency *latency, uint64_t count, uint64_t min_ns, uint64_t max_ns)
{
	latency->min_ns = count ? MIN(latency->min_ns, min_ns) : min_ns;
	latency->max_ns = MAX(latency->max_ns, max_ns);
}

void latency__merge(struct latency *latency, uint64_t count, const struct latency *more)
{
	widen(latency, count, more->min_ns, more->max_ns);
	latency->sum_ns += more->sum_ns;
	for (unsigned int i = 0; i < LATENCY_BUCKETS; i++)
		latency->buckets[i] += more->buckets[i];
}

void latency__add(struct latency *latency, uint64_t count, uint64_t ns)
{
	widen(latency, count, ns, ns);
	latency->sum_ns += ns;
	latency->buckets[latency__bucket(ns)]++;
}

uint64_t latency__percentile(const struct latency *latency, uint64_t count, unsigned int percent)
{
	const uint64_t rank = MAX((count * percent + 99) / 100, 1);
	uint64_t seen = 0;

	if (rank == 1)
		return latency->min_ns;
	for (unsigned int i = 0; i < LATENCY_BUCKETS - 1 && rank < count; i++) {
		const uint64_t middle =
			(latency__bucket_start(i) + latency__bucket_start(i + 1)) / 2;

		seen += latency->buckets[i];
		if (seen >= rank)
			return CLAMP(middle, latency->min_ns, latency->max_ns);
	}
	return latency->max_ns;
}
