/* --max-overhead, and the word at the end of a run that took a noticeable share of a CPU. */
#pragma once

#include "cmd/options.h"
#include "util/attach/overhead.h"

enum {
	BUDGET_CHECK_MS = 100,
	BUDGET_WINDOW = 3, /* so many checks make the time over which the limit holds */
};

struct budget {
	const struct options *options;
	bool may_step; /* the kernel may single-step an instruction under some uprobe */
	struct trap_costs costs;
	struct overhead_reading first, last;
	struct overhead_reading window[BUDGET_WINDOW];
	size_t check_count;
	double excess; /* the percentage that broke the limit, or 0 */
	bool has_told;
};

/* Before the probes are placed. */
void budget__init(struct budget *budget, const struct options *options, const struct plan *plan);
void budget__start(struct budget *budget, const struct attachment *attachment);
/* Call it every BUDGET_CHECK_MS if there is a limit. Returns whether that still holds. */
bool budget__check(struct budget *budget, const struct attachment *attachment);
void budget__stop(struct budget *budget, const struct attachment *attachment);
/* After the stop: says what is worth saying of the overhead, once. */
void budget__tell(struct budget *budget);
