/*
 * What a run costs the machine: probe's own time, and that of the tasks which hit its sites, traced
 * or not. The kernel keeps no account of the latter, so it is their traps times the cost of one.
 */
#pragma once

#include "util/attach/attachment.h"

struct overhead_reading {
	int64_t time_ns, own_ns;
	int64_t busy_ns; /* of all CPUs */
	struct trap_counts traps;
};

/* Another thread may call it, as long as the probes have not been removed. */
struct overhead_reading overhead__read(const struct attachment *attachment);

/* In nanoseconds. */
struct trap_costs {
	double kernel, user;
};

/*
 * Times them on this machine. With @may_step that takes a uprobe in probe itself, on an
 * instruction that must be single-stepped, and each user trap is taken to be so dear.
 */
struct trap_costs trap_costs__measure(bool may_step);

/* The percentage of one CPU that the run took between two readings. */
double overhead__percent(const struct overhead_reading *from, const struct overhead_reading *to,
			 const struct trap_costs *costs);
