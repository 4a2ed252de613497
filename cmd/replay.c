/* --replay: the reports of a live run, from a file. */
#include "cmd/reports.h"
#include "util/base/array.h"
#include "util/hit/calls.h"
#include "util/hit/couples.h"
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

/* Leaves *@ret NULL if the report times no calls, or all of them were paired while recording. */
static struct error *find_couples(const struct options *options, struct plan *plan,
				  struct couples **ret)
{
	const guint recorded = plan->events->len;
	autofree(couples) couples = NULL;

	if (options->report != REPORT_LATENCY && options->report != REPORT_GRAPH)
		return NULL;
	couples = couples__new(plan);
	plan__qualify_events(plan);
	if (!has_paired_event(plan))
		return error__new(
			ERROR_NOT_FOUND,
			"%s holds no calls with their returns.\n"
			"Record with --latency or --graph, or record both FUNC and FUNC%%return.",
			options->replay);
	if (plan->events->len > recorded)
		*ret = g_steal_pointer(&couples);
	return NULL;
}

static struct error *report(const struct run *run, struct replay *replay, struct plan *plan)
{
	const struct options *options = run->options;
	struct replay_options wanted = { .calls = options->report == REPORT_GRAPH,
					 .pids = options->pids };
	autofree(couples) couples = NULL;
	autofree(sink) chain = NULL;
	const struct query_options asked = reports__query(options);

	TRY(find_couples(options, plan, &couples));
	TRY(query__new(plan->arena, &asked, plan, &wanted.query));
	TRY(reports__open(run, plan, wanted.query, NULL, &chain));
	if (options->folded ||
	    (options->report != REPORT_COUNT && options->report != REPORT_LATENCY))
		plan__note_inexact(plan, wanted.query->is_selected, &options->log);
	if (couples) {
		chain = couples_sink__new(
			g_steal_pointer(&couples),
			calls_sink__new(wanted.calls || wanted.query->needs_stacks, chain));
		wanted.pairs_anew = true;
	}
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
	return report(run, replay, plan);
}
