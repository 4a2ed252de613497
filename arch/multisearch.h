/* Searches bytes for several short strings at once, at the speed of memory. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	MULTISEARCH_GROUPS = 8,
	CACHE_LINE = 64
};

struct multisearch;

struct multisearch *multisearch__new(void);
void multisearch__free(struct multisearch *search);

/* Copies @size bytes, at least 1. The fewer and the more alike a @group's are, the faster. */
void multisearch__add(struct multisearch *search, unsigned int group, const void *bytes,
		      size_t size);

/* Returns the first position from @at on where a pattern starts and ends by @end, or NULL. */
const uint8_t *multisearch__find(const struct multisearch *search, const uint8_t *at,
				 const uint8_t *end);

/* Whether this CPU finds so many patterns faster than it would decode the bytes. */
bool multisearch__is_fast(const struct multisearch *search);
