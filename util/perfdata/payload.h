/*
 * A hit as the raw data of a trace event that never existed. Whichever way a probe was attached,
 * its event gets a format of its own, by which perf prints it.
 */
#pragma once

#include "util/hit/hit.h"

/* What a perf record holds with room to spare for the longest stack. */
enum {
	PAYLOAD_LIMIT = 48 << 10
};

/* Returns the size. Values that do not fit in PAYLOAD_LIMIT are cut. */
size_t payload__encode(const struct hit *hit, uint8_t *raw);

/* Fills in @hit, which has its event, and @values. Returns false if the data does not fit it. */
bool payload__decode(const uint8_t *raw, size_t size, struct hit *hit, struct value *values);

/* The ID and the text of the event's `format` file. The caller frees the text. */
static inline uint32_t payload__id(const struct event *event)
{
	return event->index + 1;
}

char *payload__format(const struct event *event);
