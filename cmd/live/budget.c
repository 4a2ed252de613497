#include "cmd/live/budget.h"

#include "util/base/array.h"

/* A run is worth a word once it has reached all three. Timing alone never makes it so. */
enum {
	NOTICEABLE_PERCENT = 10,
	NOTICEABLE_NS = 1000 * 1000 * 1000,
	NOTICEABLE_TRAPS = 20000,
};

/* An event that exists already may be a uprobe. */
static bool may_step(const struct plan *plan)
{
	ptr_array_for_each (const struct event, event, plan->events) {
		if (!event->spec && !event->is_span)
			return true;
		for (guint i = 0;
		     event->spec && event->target->kind == TARGET_BINARY && i < event->sites->len;
		     i++)
			if (!g_array_index(event->sites, struct site, i).is_emulated)
				return true;
	}
	return false;
}

void budget__init(struct budget *budget, const struct options *options, const struct plan *plan)
{
	*budget = (struct budget){ options, may_step(plan) };
	if (options->max_overhead > 0)
		budget->costs = trap_costs__measure(budget->may_step);
}

void budget__start(struct budget *budget, const struct attachment *attachment)
{
	budget->first = budget->last = overhead__read(attachment);
	for (size_t i = 0; i < BUDGET_WINDOW; i++)
		budget->window[i] = budget->first;
}

bool budget__check(struct budget *budget, const struct attachment *attachment)
{
	struct overhead_reading *oldest = &budget->window[budget->check_count % BUDGET_WINDOW];
	double percent;

	if (g_get_monotonic_time() - budget->last.time_ns / 1000 < BUDGET_CHECK_MS * 1000L)
		return true;
	budget->check_count++;
	budget->last = overhead__read(attachment);
	percent = overhead__percent(oldest, &budget->last, &budget->costs);
	*oldest = budget->last;
	if (percent < budget->options->max_overhead)
		return true;
	budget->excess = percent;
	return false;
}

void budget__stop(struct budget *budget, const struct attachment *attachment)
{
	budget->last = overhead__read(attachment);
}

static void budget__tell_noticeable(struct budget *budget)
{
	const struct trap_counts *first = &budget->first.traps, *last = &budget->last.traps;
	const int64_t traps = (int64_t)(last->kernel + last->user - first->kernel - first->user);
	const int64_t time_ns = budget->last.time_ns - budget->first.time_ns;
	const bool has_limit = budget->options->max_overhead > 0;
	double percent;

	if (traps < NOTICEABLE_TRAPS || time_ns < NOTICEABLE_NS)
		return;
	if (!has_limit)
		budget->costs = trap_costs__measure(budget->may_step && last->user > first->user);
	percent = overhead__percent(&budget->first, &budget->last, &budget->costs);
	if (percent >= NOTICEABLE_PERCENT)
		log__note(&budget->options->log,
			  "The probes fired %.0f times a second, and took up to %.0f%% of a CPU.%s",
			  1e9 * (double)traps / (double)time_ns, percent,
			  has_limit ? "" : " --max-overhead sets a limit.");
}

/* That the probes are gone is no mere remark, so -q does not hide it. */
void budget__tell(struct budget *budget)
{
	const struct log *log = &budget->options->log;

	if (budget->has_told)
		return;
	budget->has_told = true;
	if (budget->excess > 0)
		log__note(
			&((struct log){ LOG_LEVEL_NOTE, log->write }),
			"Removed the probes after %.1f s: they took up to %.*f%% of a CPU, and --max-overhead is %g.",
			(double)(budget->last.time_ns - budget->first.time_ns) / 1e9,
			budget->excess < 10 ? 2 : 0, budget->excess, budget->options->max_overhead);
	else if (log->level >= LOG_LEVEL_NOTE)
		budget__tell_noticeable(budget);
}
