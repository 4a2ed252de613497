/* The sum, the extremes and the histogram of 64-bit values, signed or not. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Holds a value of either signedness, and any sum of them. */
typedef __int128 int128_t __attribute__((aligned(8)));

static inline int128_t int128__from(uint64_t bits, bool is_signed)
{
	return is_signed ? (int128_t)(int64_t)bits : (int128_t)bits;
}

/*
 * Values fall into eight buckets for each power of two, so the middle of what a bucket holds is
 * within 6.25% of all of it. A negative value has the negative of its magnitude's bucket.
 */
enum {
	DISTRIBUTION_STEP_BITS = 3,
	DISTRIBUTION_STEPS = 1 << DISTRIBUTION_STEP_BITS,
	DISTRIBUTION_BUCKETS = 62 * DISTRIBUTION_STEPS, /* from 0 up */
};

int distribution__bucket(int128_t value);
/* The least value in @bucket, which may be DISTRIBUTION_BUCKETS. */
int128_t distribution__bucket_start(int bucket);

struct bucket {
	int index;
	uint64_t count;
	int128_t min, max;
};

struct distribution {
	int128_t sum, min, max;
	GArray *buckets; /* of struct bucket, in order and none empty; NULL if none are kept */
};

/* Adds the @added values of @more to the @count of @distribution. If it has no buckets, they share
 * one. */
void distribution__add(struct distribution *distribution, uint64_t count,
		       const struct distribution *more, uint64_t added);
/* The value that @percent of the @count values do not exceed. */
int128_t distribution__percentile(const struct distribution *distribution, uint64_t count,
				  unsigned int percent);
