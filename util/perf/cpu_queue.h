/* One CPU's records, in time order. Merging such queues puts all records in that order. */
#pragma once

#include "util/hit/hit.h"

/* The first member of the struct that implements it. */
struct cpu_queue {
	const struct cpu_queue_ops *ops;
	uint32_t cpu;
	bool has_record;
	bool is_crowded; /* its buffer is filling up, so it cannot wait for slower CPUs */
	uint64_t time; /* of the next record */
};

/* Each brings the queue's fields up to date. */
struct cpu_queue_ops {
	/* Takes in what the kernel has written by now. */
	void (*refresh)(struct cpu_queue *queue);
	/* Passes on the next record, and moves past it. */
	struct error *(*pass)(struct cpu_queue *queue, struct sink *sink);
};

/* Passes on the records that are older than @hold_back_ns; with 0, all of them. */
must_check struct error *cpu_queues__merge(const GPtrArray *queues, uint64_t hold_back_ns,
					   struct sink *sink);
