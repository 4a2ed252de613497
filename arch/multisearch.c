/*
 * A few patterns are sought by pairs of their bytes, on any CPU. With AVX2 there can be many: for
 * each half of each of a pattern's first bytes, a table of 16 says which groups allow that value.
 * One shuffle instruction looks up 32 bytes, and only positions that pass all are compared.
 */
#include "arch/multisearch.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#include <sys/platform/x86.h>
#endif

#define WINDOW 4
#define PAIR_LIMIT 8 /* up to half as many patterns are quicker to find by pairs of bytes */
#define STRIDE 256
#define PREFETCH_DISTANCE 2048

struct search_pattern {
	uint8_t *bytes;
	size_t size;
};

struct multisearch {
	uint8_t low[WINDOW][16], high[WINDOW][16];
	GArray *groups[MULTISEARCH_GROUPS];
	uint16_t pairs[PAIR_LIMIT][16]; /* each repeated, to fill a vector */
	size_t pair_count; /* above the limit if pairs do not serve */
	bool has_avx2;
};

struct multisearch *multisearch__new(void)
{
	struct multisearch *search = g_new0(struct multisearch, 1);

	for (size_t i = 0; i < MULTISEARCH_GROUPS; i++)
		search->groups[i] = g_array_new(false, false, sizeof(struct search_pattern));
#ifdef __x86_64__
	search->has_avx2 = CPU_FEATURE_ACTIVE(AVX2);
#endif
	return search;
}

void multisearch__free(struct multisearch *search)
{
	for (size_t i = 0; search && i < MULTISEARCH_GROUPS; i++) {
		for (guint at = 0; at < search->groups[i]->len; at++)
			g_free(g_array_index(search->groups[i], struct search_pattern, at).bytes);
		g_array_unref(search->groups[i]);
	}
	g_free(search);
}

void multisearch__add(struct multisearch *search, unsigned int group, const void *bytes,
		      size_t size)
{
	struct search_pattern pattern = { g_memdup2(bytes, size), size };

	for (size_t i = 0; i < WINDOW; i++) {
		for (unsigned int half = 0; half < 16; half++) {
			search->low[i][half] |= (i >= size || pattern.bytes[i] % 16 == half)
						<< group;
			search->high[i][half] |= (i >= size || pattern.bytes[i] / 16 == half)
						 << group;
		}
	}
	g_array_append_val(search->groups[group], pattern);
	if (size < 3 || search->pair_count >= PAIR_LIMIT) {
		search->pair_count = PAIR_LIMIT + 1;
		return;
	}
	for (size_t i = 0; i < 2; i++, search->pair_count++)
		for (size_t lane = 0; lane < G_N_ELEMENTS(search->pairs[0]); lane++)
			memcpy(&search->pairs[search->pair_count][lane], pattern.bytes + i, 2);
}

static bool starts_at(const struct multisearch *search, const uint8_t *at, const uint8_t *end)
{
	size_t left = end - at;
	unsigned int groups = UINT8_MAX;

	for (size_t i = 0; i < MIN(WINDOW, left) && groups; i++)
		groups &= search->low[i][at[i] % 16] & search->high[i][at[i] / 16];
	for (; groups; groups &= groups - 1) {
		const GArray *group = search->groups[__builtin_ctz(groups)];
		const struct search_pattern *pattern = (const void *)group->data;

		for (const struct search_pattern *last = pattern + group->len; pattern < last;
		     pattern++)
			if (pattern->size <= left && pattern->bytes[0] == *at &&
			    !memcmp(at, pattern->bytes, pattern->size))
				return true;
	}
	return false;
}

typedef uint16_t pair_block __attribute__((vector_size(16), aligned(1), may_alias));

/*
 * Wherever a pattern starts, its first or its second pair of bytes lies at an even distance from
 * @at, so each block is loaded once.
 */
static inline bool stride_has_pair(const struct multisearch *search, const uint8_t *at)
{
	const pair_block *blocks = (const void *)at;
	pair_block found = { 0 };
	uint64_t halves[2];

	for (size_t pair = 0; pair < search->pair_count; pair++) {
#pragma GCC unroll 16
		for (size_t i = 0; i < STRIDE / sizeof(*blocks); i++)
			found |=
				(pair_block)(blocks[i] == *(const pair_block *)search->pairs[pair]);
	}
	memcpy(halves, &found, sizeof(halves));
	return halves[0] | halves[1];
}

/* Passes over the strides in which none of a few patterns starts, but for the last byte of all. */
static inline const uint8_t *
skip_strides(const struct multisearch *search, const uint8_t *start, const uint8_t *end,
	     bool (*has_pair)(const struct multisearch *, const uint8_t *))
{
	const uint8_t *at = start;

	for (; end - at >= STRIDE && !has_pair(search, at); at += STRIDE) {
#pragma GCC unroll 4
		for (size_t line = 0; line < STRIDE; line += CACHE_LINE)
			__builtin_prefetch(
				(const void *)((uintptr_t)at + line + PREFETCH_DISTANCE));
	}
	return at - (at > start);
}

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2")))

AVX2 static inline __m256i look_up(const uint8_t *table, __m256i halves)
{
	return _mm256_shuffle_epi8(
		_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
		_mm256_and_si256(halves, _mm256_set1_epi8(15)));
}

AVX2 static inline __m256i groups_of(const struct multisearch *search, const uint8_t *at, size_t i)
{
	__m256i bytes = _mm256_loadu_si256((const void *)(at + i));

	return _mm256_and_si256(look_up(search->low[i], bytes),
				look_up(search->high[i], _mm256_srli_epi16(bytes, 4)));
}

/* Moves *@start to the first block of 32 with possible positions, and returns a bit for each. */
AVX2 static uint32_t next_block(const struct multisearch *search, const uint8_t **start,
				const uint8_t *end)
{
	const uint8_t *at = *start;
	uint32_t starts = 0;

	for (; end - at >= 32 + WINDOW; at += 32) {
		__m256i groups = groups_of(search, at, 0) & groups_of(search, at, 1) &
				 groups_of(search, at, 2) & groups_of(search, at, 3);

		_mm_prefetch((const void *)((uintptr_t)at + PREFETCH_DISTANCE), _MM_HINT_T0);
		starts = ~_mm256_movemask_epi8(_mm256_cmpeq_epi8(groups, _mm256_setzero_si256()));
		if (starts)
			break;
	}
	*start = at;
	return starts;
}

AVX2 static inline bool wide_stride_has_pair(const struct multisearch *search, const uint8_t *at)
{
	__m256i blocks[STRIDE / 32], found = _mm256_setzero_si256();

#pragma GCC unroll 8
	for (size_t i = 0; i < STRIDE / 32; i++)
		blocks[i] = _mm256_loadu_si256((const void *)(at + 32 * i));
	for (size_t pair = 0; pair < search->pair_count; pair++) {
		const __m256i wanted = _mm256_loadu_si256((const void *)search->pairs[pair]);

#pragma GCC unroll 8
		for (size_t i = 0; i < STRIDE / 32; i++)
			found |= _mm256_cmpeq_epi16(blocks[i], wanted);
	}
	return !_mm256_testz_si256(found, found);
}

/* Returns the first pattern's position, or that of the tail that is too short for a block. */
AVX2 static const uint8_t *skip_ahead(const struct multisearch *search, const uint8_t *at,
				      const uint8_t *end)
{
	while (end - at >= 32 + WINDOW) {
		const uint8_t *stop = end;

		if (search->pair_count <= PAIR_LIMIT) {
			at = skip_strides(search, at, end, wide_stride_has_pair);
			stop = at + MIN(end - at, STRIDE + WINDOW);
		}
		for (uint32_t starts; (starts = next_block(search, &at, stop)); at += 32)
			for (; starts; starts &= starts - 1)
				if (starts_at(search, at + __builtin_ctz(starts), end))
					return at + __builtin_ctz(starts);
	}
	return at;
}
#endif

bool multisearch__is_fast(const struct multisearch *search)
{
	return search->has_avx2 || search->pair_count <= PAIR_LIMIT;
}

const uint8_t *multisearch__find(const struct multisearch *search, const uint8_t *at,
				 const uint8_t *end)
{
#ifdef __x86_64__
	if (search->has_avx2)
		at = skip_ahead(search, at, end);
#endif
	while (at < end) {
		if (search->pair_count <= PAIR_LIMIT)
			at = skip_strides(search, at, end, stride_has_pair);
		for (const uint8_t *stop = at + MIN(end - at, STRIDE + 1); at < stop; at++)
			if (starts_at(search, at, end))
				return at;
	}
	return NULL;
}
