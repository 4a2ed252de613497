#include "cmd/reports.h"

#include "util/base/array.h"
#include "util/hit/aggregate.h"
#include "util/hit/calls.h"
#include "util/hit/condition.h"
#include "util/perfdata/recorder.h"
#include "util/report/bpf.h"
#include "util/symbolize/symbolizer.h"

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

static struct sink *new_report(const struct options *options, const struct report_options *report)
{
	switch (options->report) {
	case REPORT_COUNT:
		return count_report__new(report);
	case REPORT_LATENCY:
		return latency_report__new(report);
	case REPORT_GRAPH:
		return graph_report__new(report);
	case REPORT_NONE:
		return silent_report__new(report);
	default:
		return trace_report__new(report);
	}
}

static struct error *open_report(const struct options *options, const struct plan *plan,
				 const struct user_object *object, struct symbolizer *symbolizer,
				 struct sink **ret)
{
	struct report_options report = {
		.plan = plan,
		.symbolizer = symbolizer,
		.log = &options->log,
		.json = options->json,
		.folded = options->folded && !options->json,
		.is_live = !options->replay,
		.shares_terminal = options->command,
		.is_filtered = options->condition,
	};

	list_keys(options, &report);
	TRY(output__open(options->output, &report.output));
	*ret = new_report(options, &report);
	if (options->bpf_event && options->report == REPORT_TRACE)
		*ret = bpf_event_lines__new(&report, *ret);
	if (object)
		*ret = map_lines__new(object, &report, *ret);
	return NULL;
}

/* Whether a call is returned from, and so passes --if, is not known when it starts. */
static bool records_calls(const struct options *options)
{
	return options->record && !options->condition;
}

static struct error *add_recorder(const struct options *options, const struct plan *plan,
				  struct sink **chain)
{
	struct sink *recorder;

	TRY(recorder__new(
		&(struct recorder_options){ .path = options->record,
					    .plan = plan,
					    .log = &options->log,
					    .stacks = reports__need_stacks(options),
					    .keeps_calls = records_calls(options),
					    .passes_calls = options->report == REPORT_GRAPH },
		&recorder));
	recorder->next = *chain;
	*chain = recorder;
	return NULL;
}

static struct symbolizer *new_symbolizer(const struct run *run)
{
	const struct options *options = run->options;

	return symbolizer__new(&(struct symbolizer_options){
		.targets = run->targets,
		.log = &options->log,
		.is_live = !options->replay,
		.names_stacks = reports__need_stacks(options),
		.passes_calls = options->report == REPORT_GRAPH || records_calls(options),
	});
}

struct error *reports__open(const struct run *run, const struct plan *plan,
			    const struct user_object *object, struct sink **ret)
{
	const struct options *options = run->options;
	const bool is_graph = options->report == REPORT_GRAPH;
	struct symbolizer *symbolizer = new_symbolizer(run);
	autofree(sink) chain = symbolizer__sink(symbolizer);
	const struct expr *condition = NULL;

	ptr_array_for_each (const char, name, options->by)
		TRY(check_key(plan, name));
	if (options->condition) {
		TRY(expr__parse_condition(options->arena, options->condition, &condition));
		TRY(condition__check(condition, plan));
	}
	TRY(open_report(options, plan, object, symbolizer, &chain->next));
	if (options->record)
		TRY(add_recorder(options, plan, &chain->next));
	if (condition)
		chain = condition_sink__new(condition, is_graph, chain);
	if (!options->replay)
		chain = calls_sink__new(
			is_graph || reports__need_stacks(options) || records_calls(options), chain);
	*ret = g_steal_pointer(&chain);
	return NULL;
}
