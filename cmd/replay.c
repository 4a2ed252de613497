/* --replay: the reports of a live run, from a file. */
#include "cmd/reports.h"
#include "util/base/array.h"
#include "util/perfdata/dump.h"
#include "util/stream/calls.h"
#include "util/stream/couples.h"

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

/* A recording of paired events holds them paired already. */
static struct error *open_chain(const struct run *run, struct plan *plan, struct sink **ret)
{
	const enum report_kind report = run->options->report;
	autofree(couples) couples = NULL;

	if (!plan->events->len && !run->options->bpf_event)
		return error__new(ERROR_NOT_FOUND,
				  "%s holds no probes or tracepoints. --dump shows its records.",
				  run->options->replay);
	if ((report != REPORT_LATENCY && report != REPORT_GRAPH) || has_paired_event(plan))
		return reports__open(run, plan, NULL, ret);
	couples = couples__new(plan);
	if (!has_paired_event(plan))
		return error__new(
			ERROR_NOT_FOUND,
			"%s holds no calls with their returns.\n"
			"Record with --latency or --graph, or record both FUNC and FUNC%%return.",
			run->options->replay);
	TRY(reports__open(run, plan, NULL, ret));
	*ret = couples_sink__new(
		g_steal_pointer(&couples),
		calls_sink__new(report == REPORT_GRAPH || reports__need_stacks(run->options),
				*ret));
	return NULL;
}

struct error *action__replay(struct run *run)
{
	const struct options *options = run->options;
	const struct replay_options wanted = { .calls = options->report == REPORT_GRAPH,
					       .stacks = reports__need_stacks(options),
					       .pids = options->pids,
					       .events = options->events };
	autofree(plan) plan = plan__new();
	autofree(replay) replay = NULL;
	autofree(sink) chain = NULL;

	TRY(replay__open(options->replay, plan, &options->log, &replay));
	if (options->report == REPORT_DUMP)
		return dump(options, replay, plan);
	TRY(open_chain(run, plan, &chain));
	return replay__run(replay, &wanted, chain);
}
