/*
 * A hit as the raw data of a trace event that never existed. Whichever way a probe was attached,
 * its event gets a format of its own, by which perf prints it.
 *
 * After the head, each argument has a field and a byte of state. A scalar's field is its number;
 * any other's points to bytes after the last field, as a __data_loc does.
 */
#pragma once

#include "util/hit/hit.h"

struct payload_head {
	uint16_t id;
	uint8_t flags, preempt_count;
	uint32_t tid;
	uint64_t ip;
	uint32_t depth;
	/* Paired events only: */
	uint64_t duration_ns, frame, thread;
	uint32_t copy;
} __attribute__((packed));

enum {
	PAYLOAD_STATE_CUT = 0x80 /* beside an enum value_state */
};

static inline size_t payload__head_size(const struct event *event)
{
	return event->is_paired ? sizeof(struct payload_head)
				: offsetof(struct payload_head, duration_ns);
}

static inline size_t payload__field_size(const struct type *type)
{
	return type__is_scalar(type) && type->size > 4 ? 8 : 4;
}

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
