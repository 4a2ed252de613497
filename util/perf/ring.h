/* One CPU's perf ring, read in place. */
#pragma once

#include "util/hit/hit.h"

enum {
	RING_WAKE_SHARE = 8, /* the reader is woken each time that this part of a ring has filled */
	/* The kernel reads the tail for every record, so it is written only this often. */
	RING_TAIL_STEP = 4096,
};

struct ring {
	int fd; /* of the event that owns it; -1 if there is no such CPU */
	int cpu;
	bool is_cpu_wide; /* that event; it is a task's if the CPU was offline */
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
/* The same for the tasks in and below the cgroup whose folder is open as @cgroup. */
int perf_event__open_cgroup(const struct perf_event_attr *attr, int cgroup, int cpu);
/* The first per-task event waits out an RCU grace period. After this, none does for a second. */
void perf_event__warm_up(void);
/* The error for an errno of perf_event_open(), with a hint. */
error_result struct error *perf_event__error(int errnum);

/* The sizes of a set of rings, one for each CPU. Both are powers of two. */
struct ring_sizes {
	size_t wanted;
	size_t least; /* it must hold the largest record */
};

/*
 * Fills the empty @rings with a ring for each present CPU, all of one size but for the offline
 * CPUs, which get less. They are smaller than wanted where that much may not be locked, and then
 * leave room for another, smaller set. On failure it stays empty.
 */
must_check struct error *ring__map_all(const struct perf_event_attr *attr, struct ring_sizes sizes,
				       GArray *rings);
must_check struct error *ring__init(struct ring *ring, const struct perf_event_attr *attr, int cpu,
				    size_t size);
void ring__exit(struct ring *ring);

/* A CPU that goes offline loses its CPU-wide events for good. False until it is revived. */
bool ring__is_live(const struct ring *ring);
/* Gives the ring a new owner and keeps its records. False if the CPU is offline. */
bool ring__revive(struct ring *ring, const struct perf_event_attr *attr);

/* Takes in what the kernel has written by now. */
void ring__refresh(struct ring *ring, const struct perf_event_attr *attr);
/* Moves on from @ring->record, whose room goes back to the kernel. */
void ring__advance(struct ring *ring, const struct perf_event_attr *attr);

static inline size_t ring__backlog(const struct ring *ring)
{
	return ring->head - ring->tail;
}
