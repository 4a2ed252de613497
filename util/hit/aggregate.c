#include "util/hit/aggregate.h"

uint64_t distribution__bucket_start(unsigned int bucket)
{
	if (bucket < DISTRIBUTION_STEPS)
		return bucket;
	return (uint64_t)(DISTRIBUTION_STEPS + bucket % DISTRIBUTION_STEPS)
	       << (bucket / DISTRIBUTION_STEPS - 1);
}

static void widen(struct distribution *distribution, uint64_t count, uint64_t min, uint64_t max)
{
	distribution->min = count ? MIN(distribution->min, min) : min;
	distribution->max = MAX(distribution->max, max);
}

void distribution__merge(struct distribution *distribution, uint64_t count,
			 const struct distribution *more)
{
	widen(distribution, count, more->min, more->max);
	distribution->sum += more->sum;
	for (unsigned int i = 0; i < DISTRIBUTION_BUCKETS; i++)
		distribution->buckets[i] += more->buckets[i];
}

void distribution__add(struct distribution *distribution, uint64_t count, uint64_t value)
{
	widen(distribution, count, value, value);
	distribution->sum += value;
	distribution->buckets[distribution__bucket(value)]++;
}

uint64_t distribution__percentile(const struct distribution *distribution, uint64_t count,
				  unsigned int percent)
{
	const uint64_t rank = MAX((count * percent + 99) / 100, 1);
	uint64_t seen = 0;

	if (rank == 1)
		return distribution->min;
	for (unsigned int i = 0; i < DISTRIBUTION_BUCKETS - 1 && rank < count; i++) {
		const uint64_t middle =
			(distribution__bucket_start(i) + distribution__bucket_start(i + 1)) / 2;

		seen += distribution->buckets[i];
		if (seen >= rank)
			return CLAMP(middle, distribution->min, distribution->max);
	}
	return distribution->max;
}
