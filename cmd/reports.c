#include "cmd/reports.h"

#include "util/base/array.h"
#include "util/report/report.h"
#include "util/stream/calls.h"
#include "util/stream/condition.h"
#include "util/stream/totals.h"

static bool is_summary(const struct options *options)
{
	return options->report == REPORT_COUNT || options->report == REPORT_LATENCY;
}

static bool splits_by_stack(const struct options *options)
{
	return g_ptr_array_find_with_equal_func(options->by, "stack", g_str_equal, NULL);
}

bool reports__need_stacks(const struct options *options)
{
	return options->stack || options->folded || splits_by_stack(options);
}

bool reports__take_totals(const struct options *options)
{
	return is_summary(options) && !options->record && !reports__need_stacks(options);
}

static struct error *check_key(const struct plan *plan, const char *name)
{
	static const char *const others[] = { "comm", "pid", "tid", "cpu", "stack", NULL };

	ptr_array_for_each (const struct event, event, plan->events) {
		if (key__find(event, name).kind != KEY_MISSING)
			return NULL;
	}
	return g_strv_contains(others, name) ? NULL : key__unknown(plan, "--by", name, others);
}

/* A summary of hits with stacks is split by them. */
static void list_keys(const struct options *options, struct report_options *report)
{
	const char **by = arena__make(options->arena, const char *, options->by->len + 1);

	report->by = by;
	ptr_array_for_each (const char, name, options->by)
		by[report->by_count++] = name;
	if (reports__need_stacks(options) && !splits_by_stack(options))
		by[report->by_count++] = "stack";
}

static struct error *open_report(const struct run *run, const struct plan *plan, struct sink **ret)
{
	const struct options *options = run->options;
	struct report_options report = {
		.plan = plan,
		.log = &options->log,
		.json = options->json,
		.folded = options->folded && !options->json,
		.is_live = !options->replay,
		.shares_terminal = options->command,
		.is_filtered = options->condition,
	};

	if (options->report == REPORT_NONE) {
		*ret = silent_report__new(&options->log);
		return NULL;
	}
	list_keys(options, &report);
	TRY(output__open(options->output, &report.output));
	if (options->report == REPORT_COUNT)
		*ret = count_report__new(&report);
	else if (options->report == REPORT_LATENCY)
		*ret = latency_report__new(&report);
	else
		*ret = trace_report__new(&report);
	return NULL;
}

struct error *reports__open(const struct run *run, const struct plan *plan, struct sink *recorder,
			    struct sink **ret)
{
	const struct options *options = run->options;
	autofree(sink) owned_recorder = recorder;
	const struct condition *condition = NULL;
	struct sink *chain = NULL;

	ptr_array_for_each (const char, name, options->by)
		TRY(check_key(plan, name));
	if (options->condition) {
		TRY(condition__parse(options->arena, options->condition, &condition));
		TRY(condition__check(condition, plan));
	}
	TRY(open_report(run, plan, &chain));
	if (condition)
		chain = condition_sink__new(condition, chain);
	if (recorder) {
		recorder->next = chain;
		chain = g_steal_pointer(&owned_recorder);
	}
	*ret = calls_sink__new(options->report == REPORT_GRAPH, chain);
	return NULL;
}
