/* A lane is one CPU's records, in time order. Merging the lanes puts all records in that order. */
#pragma once

#include "util/hit/hit.h"

/* It is the first member of its own state. */
struct lane {
	const struct lane_ops *ops;
	uint32_t cpu;
	bool has_record;
	bool is_crowded; /* it needs its room back, and cannot wait for slower CPUs */
	uint64_t time; /* of the next record */
};

/* Each brings the lane's fields up to date. */
struct lane_ops {
	/* Takes in what the kernel has written by now. */
	void (*refresh)(struct lane *lane);
	/* Passes on the next record, and moves past it. */
	struct error *(*pass)(struct lane *lane, struct sink *sink);
};

/* Passes on the records that are older than @hold_back_ns; with 0, all of them. */
must_check struct error *lanes__merge(const GPtrArray *lanes, uint64_t hold_back_ns,
				      struct sink *sink);
