/* Searches bytes for several short strings at once, at the speed of memory. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	NEEDLE_GROUPS = 8,
	CACHE_LINE = 64
};

struct needles;

struct needles *needles__new(void);
void needles__free(struct needles *needles);

/* Copies @size bytes, at least 1. The fewer and the more alike a @group's are, the faster. */
void needles__add(struct needles *needles, unsigned int group, const void *bytes, size_t size);

/* Returns the first place from @at on where a needle starts and ends by @end, or NULL. */
const uint8_t *needles__find(const struct needles *needles, const uint8_t *at, const uint8_t *end);

/* Whether this CPU finds so many needles faster than it would decode the bytes. */
bool needles__are_fast(const struct needles *needles);
