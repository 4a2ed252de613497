/* Builds the query and the chain of sinks, for live actions and --replay alike. */
#include "cmd/reports.h"

#include "cmd/lines.h"
#include "util/hit/calls.h"
#include "util/hit/condition.h"
#include "util/hit/limit.h"
#include "util/hit/moved_sites.h"
#include "util/hit/parts.h"
#include "util/hit/spans.h"
#include "util/hit/task_info.h"
#include "util/perfdata/recorder.h"
#include "util/report/bpf.h"
#include "util/symbolize/symbolizer.h"

struct query_options reports__query(const struct options *options)
{
	return (struct query_options){
		.condition = options->condition,
		.keys = options->by,
		.value = options->value,
		.is_aggregated = options__want_table(options) && !options->record &&
				 !options->timeline && !options->max_hits &&
				 !options->resolve_options.callee_depth,
		.stacks = options->stack || options->folded,
		.selection = options->replay ? options->events : NULL,
		.source = options->replay,
		.has_buckets = options->value && options->report != REPORT_SUM,
		.has_intervals = options->interval > 0,
		.is_graph = options->report == REPORT_GRAPH,
		.has_callees = options->resolve_options.callee_depth,
	};
}

static struct sink *new_report(const struct options *options, const struct report_options *report,
			       const struct listing *listing)
{
	switch (options->report) {
	case REPORT_COUNT:
		return listing ? listing_report__new(listing, report) : count_report__new(report);
	case REPORT_SUM:
		return sum_report__new(report);
	case REPORT_HISTOGRAM:
		return histogram_report__new(report);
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

static struct error *open_report(const struct run *run, const struct reported *reported,
				 struct symbolizer *symbolizer, struct sink **ret)
{
	const struct options *options = run->options;
	struct listing *listing = options__want_listing(options)
					  ? arena__make(options->arena, struct listing, 1)
					  : NULL;
	struct report_options report = {
		.plan = reported->plan,
		.coverage = reported->coverage,
		.query = reported->query,
		.symbolizer = symbolizer,
		.log = &options->log,
		.json = options->json,
		.folded = options->folded && !options->json,
		.is_live = !options->replay,
		.shares_terminal = options->command,
		.shows_wall_clock = options->wall_clock,
		.top = options->top,
		.max_depth = options->replay ? options->resolve_options.callee_depth : 0,
		.interval_ns = (uint64_t)(options->interval * 1e9),
	};

	if (listing)
		TRY(listing__find(run, listing));
	TRY(output__open(options->output, &report.output));
	*ret = new_report(options, &report, listing);
	if (options->bpf_event && options->report == REPORT_TRACE)
		*ret = bpf_event_lines__new(&report, *ret);
	if (reported->object)
		*ret = map_lines__new(reported->object, &report, *ret);
	if (!options->timeline)
		return NULL;
	TRY(output__open(options->timeline, &report.output));
	*ret = timeline__new(&report, *ret);
	return NULL;
}

/* Whether a call is returned from, and so passes --if, is not known when it starts. */
static bool records_calls(const struct options *options)
{
	return options->record && !options->condition;
}

static struct error *add_recorder(const struct options *options, const struct reported *reported,
				  struct sink **chain)
{
	struct sink *recorder;

	TRY(recorder__new(
		&(struct recorder_options){ .path = options->record,
					    .plan = reported->plan,
					    .coverage = reported->coverage,
					    .log = &options->log,
					    .stacks = reported->query->needs_stacks,
					    .keeps_calls = records_calls(options),
					    .passes_calls = options->report == REPORT_GRAPH },
		&recorder));
	recorder->next = *chain;
	*chain = recorder;
	return NULL;
}

static struct symbolizer *new_symbolizer(const struct run *run, const struct reported *reported)
{
	const struct options *options = run->options;

	return symbolizer__new(&(struct symbolizer_options){
		.targets = run->targets,
		.log = &options->log,
		.is_live = !options->replay,
		.names_stacks = reported->query->needs_stacks,
		.names_values = plan__has_user_symbols(reported->plan),
		.passes_calls = options->report == REPORT_GRAPH || records_calls(options),
	});
}

static struct sink *add_filters(const struct options *options, const struct reported *reported,
				struct sink *chain)
{
	if (reported->outcome)
		chain = outcome_sink__new(reported->outcome, chain);
	if (options->max_hits)
		chain = limit_sink__new(reported->query, options->max_hits, reported->has_max_hits,
					chain);
	return reported->query->has_condition
		       ? condition_sink__new(reported->query, options->report == REPORT_GRAPH,
					     chain)
		       : chain;
}

struct error *reports__open(const struct run *run, const struct reported *reported,
			    struct sink **ret)
{
	const struct options *options = run->options;
	const struct query *query = reported->query;
	const bool is_graph = options->report == REPORT_GRAPH;
	struct symbolizer *symbolizer = new_symbolizer(run, reported);
	autofree(sink) chain = symbolizer__sink(symbolizer);

	TRY(open_report(run, reported, symbolizer, &chain->next));
	if (reported->plan->spans->len)
		chain->next =
			spans_sink__new(&(struct spans_options){ query, &options->log,
								 options->open, !options->replay },
					add_filters(options, reported, chain->next));
	if (options->record)
		TRY(add_recorder(options, reported, &chain->next));
	if (!reported->plan->spans->len)
		chain = add_filters(options, reported, chain);
	if (!options->replay)
		chain = calls_sink__new(is_graph || query->needs_stacks || records_calls(options),
					options->resolve_options.callee_depth,
					parts_sink__new(chain));
	if (!options->replay && query->needs_task_info)
		chain = task_info_sink__new(chain);
	if (!options->replay)
		chain = moved_sites_sink__new(chain);
	*ret = g_steal_pointer(&chain);
	return NULL;
}
