/* --replay: the reports of a live run, from a file. */
#include "cmd/reports.h"
#include "util/base/array.h"
#include "util/hit/calls.h"
#include "util/hit/intervals.h"
#include "util/plan/entry_exit.h"
#include "util/report/dump.h"

static bool has_paired_event(const struct plan *plan)
{
	ptr_array_for_each (const struct event, event, plan->events)
		if (event->is_paired)
			return true;
	return false;
}

static struct error *dump(const struct options *options, struct replay *replay,
			  const struct plan *plan)
{
	autofree(output) output = NULL;

	TRY(output__open(options->output, &output));
	return replay__dump(replay, &(struct report_options){ .output = output,
							      .plan = plan,
							      .log = &options->log,
							      .json = options->json });
}

/* Sets *@ret if the report times calls that were not paired while recording. */
static struct error *join_events(const struct options *options, struct plan *plan, bool *ret)
{
	if (!options__want_durations(options) && !options__want_calls(options))
		return NULL;
	*ret = plan__join_entries_and_exits(plan);
	plan__qualify_events(plan);
	if (!has_paired_event(plan) && options->report)
		return error__new(
			ERROR_NOT_FOUND,
			"%s holds no calls with their returns.\n"
			"Record with --latency or --graph, or record both FUNC and FUNC%%return.",
			options->replay);
	return NULL;
}

static struct error *report(const struct run *run, struct replay *replay, struct plan *plan)
{
	const struct options *options = run->options;
	struct replay_options wanted = { .calls = options->report == REPORT_GRAPH,
					 .pids = options->pids };
	autofree(sink) chain = NULL;
	const struct event_coverage *coverage;
	const struct query_options asked = reports__query(options);

	TRY(join_events(options, plan, &wanted.pairs_anew));
	TRY(query__new(plan->arena, &asked, plan, &wanted.query));
	coverage = coverage__new(plan->arena, plan);
	TRY(reports__open(run, &(struct reported){ plan, wanted.query, coverage }, &chain));
	if (options->folded || !options__want_table(options))
		coverage__note_inexact(coverage, plan, wanted.query->is_selected, &options->log);
	if (wanted.pairs_anew)
		chain = calls_sink__new(wanted.calls || wanted.query->needs_stacks, 0, chain);
	if (options->interval > 0)
		chain = intervals_sink__new((uint64_t)(options->interval * 1e9), chain);
	return replay__run(replay, &wanted, chain);
}

struct error *action__replay(struct run *run)
{
	const struct options *options = run->options;
	autofree(plan) plan = plan__new();
	autofree(replay) replay = NULL;

	TRY(replay__open(options->replay, plan, &options->log, &replay));
	if (options->report == REPORT_DUMP)
		return dump(options, replay, plan);
	if (!plan->events->len && !options->bpf_event)
		return error__new(ERROR_NOT_FOUND,
				  "%s holds no probes or tracepoints. --dump shows its records.",
				  options->replay);
	if (options->open && !plan->spans->len)
		return error__new(ERROR_NOT_FOUND,
				  "%s holds no spans for --open. Record with --until.",
				  options->replay);
	if (options->wall_clock && !plan->realtime_offset_ns)
		return error__new(
			ERROR_NOT_FOUND,
			"%s holds no wall-clock time. Leave out --time, or record it again with --record.",
			options->replay);
	return report(run, replay, plan);
}
