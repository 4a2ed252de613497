#include "util/hit/distribution.h"

#include "util/base/array.h"

int distribution__bucket(int128_t value)
{
	const uint64_t magnitude = (uint64_t)(value < 0 ? -value : value);
	/* With this shift, 8 to 15 is left of any value from 8 up. */
	const int shift =
		63 - __builtin_clzll(magnitude | DISTRIBUTION_STEPS) - DISTRIBUTION_STEP_BITS;
	const int bucket = shift * DISTRIBUTION_STEPS + (int)(magnitude >> shift);

	return value < 0 ? -bucket : bucket;
}

int128_t distribution__bucket_start(int bucket)
{
	if (bucket < 0)
		return 1 - distribution__bucket_start(1 - bucket);
	if (bucket < DISTRIBUTION_STEPS)
		return bucket;
	return (int128_t)(DISTRIBUTION_STEPS + bucket % DISTRIBUTION_STEPS)
	       << (bucket / DISTRIBUTION_STEPS - 1);
}

static void add_to_bucket(GArray *buckets, struct bucket more)
{
	guint low = 0;

	for (guint high = buckets->len; low < high;) {
		const guint middle = (low + high) / 2;
		struct bucket *bucket = &g_array_index(buckets, struct bucket, middle);

		if (bucket->index == more.index) {
			*bucket = (struct bucket){ more.index, bucket->count + more.count,
						   MIN(bucket->min, more.min),
						   MAX(bucket->max, more.max) };
			return;
		}
		if (bucket->index < more.index)
			low = middle + 1;
		else
			high = middle;
	}
	g_array_insert_val(buckets, low, more);
}

void distribution__add(struct distribution *distribution, uint64_t count,
		       const struct distribution *more, uint64_t added)
{
	distribution->min = count ? MIN(distribution->min, more->min) : more->min;
	distribution->max = count ? MAX(distribution->max, more->max) : more->max;
	distribution->sum += more->sum;
	if (more->buckets)
		array_for_each (const struct bucket, bucket, more->buckets)
			add_to_bucket(distribution->buckets, *bucket);
	else if (distribution->buckets)
		add_to_bucket(distribution->buckets,
			      (struct bucket){ distribution__bucket(more->min), added, more->min,
					       more->max });
}

int128_t distribution__percentile(const struct distribution *distribution, uint64_t count,
				  unsigned int percent)
{
	const uint64_t rank = MAX((count * percent + 99) / 100, 1);
	uint64_t seen = 0;

	if (rank == 1)
		return distribution->min;
	array_for_each (const struct bucket, bucket, distribution->buckets) {
		seen += bucket->count;
		if (seen >= rank && rank < count)
			return bucket->min + (bucket->max - bucket->min) / 2;
	}
	return distribution->max;
}
