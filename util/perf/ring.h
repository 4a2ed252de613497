/* One CPU's perf ring, read in place. */
#pragma once

#include "util/hit/hit.h"

enum {
	RING_WAKE_SHARE = 8 /* the reader is woken each time that this part of a ring has filled */
};

struct ring {
	int fd; /* of the event that owns it; -1 if there is no such CPU */
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size;
	uint64_t head, tail; /* the end of what may be read, and the next record */
	void *unwrapped; /* holds a record that runs over the end */
	const struct perf_event_header *record; /* the one at @tail, or NULL */
	uint64_t time; /* of @record */
};

/* perf_event_open(), with a descriptor that closes at an exec. */
int perf_event__open(const struct perf_event_attr *attr, pid_t tid, int cpu);
/* The first per-task event waits out an RCU grace period. After this, none does for a second. */
void perf_event__warm_up(void);
/* The error for an errno of perf_event_open(), with a hint. */
error_result struct error *perf_event__error(int errnum);

/* @size is a power of two. The ring is smaller if the kernel will not lock that much memory. */
must_check struct error *ring__init(struct ring *ring, const struct perf_event_attr *attr, int cpu,
				    size_t size);
void ring__exit(struct ring *ring);

/* Takes in what the kernel has written by now. */
void ring__refresh(struct ring *ring, const struct perf_event_attr *attr);
/* Moves on from @ring->record, whose room goes back to the kernel. */
void ring__advance(struct ring *ring, const struct perf_event_attr *attr);

static inline size_t ring__backlog(const struct ring *ring)
{
	return ring->head - ring->tail;
}

/* The numbers of the machine's CPUs, online or not, as ints in rising order. */
GArray *cpus__present(void);
