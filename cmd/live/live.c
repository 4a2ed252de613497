/* The live actions: attach a plan, pass its hits to a report until the end, and leave nothing. */
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "cmd/live/binaries.h"
#include "cmd/live/definitions.h"
#include "cmd/live/ending.h"
#include "cmd/live/extras.h"
#include "cmd/live/no_hits.h"
#include "cmd/live/progress.h"
#include "cmd/reports.h"
#include "util/attach/attach.h"
#include "util/attach/features.h"
#include "util/attach/switches.h"
#include "util/attach/task_samples.h"
#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/plan/entry_exit.h"
#include "util/resolve/event/site_mover.h"

enum {
	COLLECT_INTERVAL_US = 500 * 1000,
	/* How long a command that was told to end is waited for. */
	COMMAND_PATIENCE_MS = 2000,
};

struct live {
	struct run *run;
	const struct options *options;
	struct subjects *subjects;
	struct ending *ending;
	struct traced_files *files;
	struct binaries *binaries;
	const struct plan *plan;
	struct query_options asked;
	const struct query *query;
	const struct strategy *strategy;
	struct event_coverage *coverage;
	struct extras *extras;
	struct sink *sink;
	struct outcome outcome;
	struct rings *rings;
	struct progress_line progress;
	struct attachment *attachment;
	struct budget budget;
	bool has_max_hits;
};

static void live__exit(struct live *live)
{
	attachment__free(live->attachment);
	extras__free(live->extras);
	rings__free(live->rings);
	sink__free(live->sink);
	binaries__free(live->binaries);
	traced_files__free(live->files);
	ending__free(live->ending);
	subjects__free(live->subjects);
}

/* Each event takes a descriptor per CPU. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static struct error *live__resolve(struct live *live, struct plan *plan)
{
	const struct options *options = live->options;
	struct resolve_options resolve_options = options->resolve_options;
	autofree(site_mover) mover = site_mover__new(&(struct move_options){
		!options__want_table(options) || options->record || options->timeline,
		query_options__need_stacks(&live->asked) });

	resolve_options.site_mover = mover;
	resolve_options.live = true;
	live->files = subjects__files(live->subjects, options, live->run->targets);
	resolve_options.traced_files = live->files;
	resolve_options.avoids_ftrace = kprobes__miss_entries();
	resolve_options.add_result = options__want_calls(options);
	resolve_options.pair_calls = resolve_options.add_result || options__want_durations(options);
	resolve_options.times_returns = query_options__name_duration(&live->asked);
	plan->realtime_offset_ns = g_get_real_time() * 1000 - (int64_t)kernel_clock__now_ns();
	live->binaries = binaries__new(live->run->targets, live->files);
	array_for_each (const struct spec, spec, options->specs)
		binaries__watch(live->binaries, &spec->target);
	TRY(definitions__resolve(live->run, &live->asked, &resolve_options));
	TRY(extras__new(live->run, &live->asked, &resolve_options, live->binaries, plan,
			&live->extras));
	TRY(definitions__resolve_spans(live->run, &live->asked, &resolve_options, live->extras));
	site_mover__run(mover, plan);
	binaries__watch_plan(live->binaries, plan);
	if (resolve_options.pair_calls)
		plan__join_entries_and_exits(plan);
	return NULL;
}

static struct error *live__choose_strategy(struct live *live)
{
	const struct options *options = live->options;
	struct strategy_input input = { live->plan, .traced = &live->subjects->traced,
					options->attach };
	g_autoptr(GString) text = g_string_new(NULL);
	const bool is_shown = options->log.level >= LOG_LEVEL_VERBOSE;

	TRY(query__new(options->arena, &live->asked, live->plan, &live->query));
	if (options->dry_run && !is_shown)
		return NULL;
	input.query = live->query;
	live->strategy = strategy__for_running_kernel(options->arena, &input);
	if (is_shown && live->strategy->group_count) {
		strategy__print(live->strategy, text);
		log__verbose(&options->log, "%s", text->str);
	}
	return NULL;
}

static struct error *live__attach(struct live *live)
{
	const struct options *options = live->options;
	const struct traced_tasks *traced = &live->subjects->traced;
	const bool stacks = live->query->needs_stacks;
	g_autoptr(GHashTable) left_out = g_hash_table_new(NULL, NULL);
	const atomic_bool *is_cancelled = ending__defer(live->ending);

	TRY(rings__new(&(struct rings_options){ traced, stacks,
						.mappings = stacks || options->record ||
							    plan__has_user_symbols(live->plan),
						options->bpf_event, &options->log,
						options->record },
		       &live->rings));
	live->attachment = attachment__new(&(struct attach_options){
		live->strategy, live->query, traced, extras__object(live->extras), live->rings,
		progress_line__init(&live->progress, options), is_cancelled, &options->log });
	TRY(task_samples__open(live->attachment));
	TRY(extras__open(live->extras, live->attachment));
	TRY(binaries__check_names(live->binaries));
	TRY(attach__place_probes(live->attachment, left_out));
	coverage__leave_out(live->coverage, options->arena, live->plan, left_out);
	if (live->query->needs_hits)
		coverage__note_inexact(live->coverage, live->plan, NULL, &options->log);
	return NULL;
}

static struct error *live__start(struct live *live)
{
	g_autoptr(GString) description = g_string_new(NULL);

	TRY(binaries__check_names(live->binaries));
	TRY(rings__start(live->rings, live->sink));
	TRY(attachment__start(live->attachment));
	attachment__describe(live->attachment, description);
	extras__describe(live->extras, description);
	log__note(&live->options->log, "Attached %s", description->str);
	budget__start(&live->budget, live->attachment);
	TRY(subjects__release(live->subjects));
	ending__watch(live->ending, live->attachment, &live->budget);
	return NULL;
}

static struct error *live__finish(struct live *live)
{
	TRY(rings__drain(live->rings, live->sink));
	TRY(attachment__collect(live->attachment, true, live->sink));
	TRY(sink__finish(live->sink));
	binaries__note_replaced(live->binaries, &live->options->log);
	return NULL;
}

/* Probes that have come to lie in other code go at once, not after the wait for a command. */
static struct error *live__abandon(struct live *live, struct error *why)
{
	ending__settle(live->ending, END_FAILURE);
	error__free(live__finish(live));
	g_clear_pointer(&live->attachment, attachment__free);
	return why;
}

static struct error *live__follow(struct live *live)
{
	const int64_t interval_us = (int64_t)(live->options->interval * G_USEC_PER_SEC);
	const int64_t period_us = interval_us ?: COLLECT_INTERVAL_US;
	int64_t due_us = g_get_monotonic_time() + period_us;

	while (ending__wait(live->ending, rings__fd(live->rings),
			    (int)CLAMP((due_us - g_get_monotonic_time()) / 1000 + 1, 0,
				       rings__pause_ms(live->rings)))) {
		struct error *rewritten = binaries__check_contents(live->binaries);
		bool have_ended;

		if (rewritten)
			return live__abandon(live, rewritten);
		TRY(rings__read(live->rings, live->sink));
		TRY(rings__check_end(live->rings, live->sink, &have_ended));
		if (have_ended)
			ending__settle(live->ending, END_SUBJECTS);
		if (live->has_max_hits)
			ending__settle(live->ending, END_LIMIT);
		if (g_get_monotonic_time() >= due_us) {
			TRY(attachment__collect(live->attachment, false, live->sink));
			if (interval_us)
				TRY(sink__interval(live->sink, kernel_clock__now_ns()));
			/* An interval that has passed unseen, as when probe was stopped, is part of
			 * this one. */
			due_us += ((g_get_monotonic_time() - due_us) / period_us + 1) * period_us;
		}
		TRY(sink__idle(live->sink));
	}
	TRY(live__finish(live));
	budget__tell(&live->budget);
	ending__await(live->ending);
	return NULL;
}

/* A command's death by the SIGTERM that ends a limited run is no failure. */
static int live__status(const struct live *live, struct end end)
{
	const int status = subjects__reap(live->subjects, COMMAND_PATIENCE_MS);

	if (status < 0)
		log__note(&live->options->log, "%s goes on without the probes, as process %d.",
			  live->subjects->name, live->subjects->pid);
	if (end.cause == END_OUTPUT)
		return STATUS_SIGNALLED + SIGPIPE;
	if (status < 0)
		return end.signal ? STATUS_SIGNALLED + end.signal : 0;
	return end.cause == END_LIMIT && status == STATUS_SIGNALLED + SIGTERM ? 0 : status;
}

static bool is_quiet_end(const struct error *err)
{
	return err->kind == ERROR_SYSTEM && (err->errnum == EPIPE || err->errnum == ECANCELED);
}

static struct error *live__run(struct live *live)
{
	struct error *err = live__attach(live);
	struct end end;

	/* What was placed goes at once, not after the wait for a command. */
	if (err)
		g_clear_pointer(&live->attachment, attachment__free);
	else
		err = live__start(live);
	if (!err)
		err = live__follow(live);
	if (!err)
		no_hits__explain(live->run, live->subjects, live->files, &live->outcome);
	end = ending__settle(live->ending, END_FAILURE);
	live->run->status = live__status(live, end);
	if (!err || !is_quiet_end(err))
		return err;
	live->run->status = STATUS_SIGNALLED + (err->errnum == EPIPE ? SIGPIPE : end.signal);
	error__free(err);
	return NULL;
}

struct error *action__live(struct run *run)
{
	__attribute__((cleanup(live__exit))) struct live live = { run, .options = run->options,
								  .plan = run->plan };

	live.asked = reports__query(run->options);
	TRY(subjects__new(run->options, &live.subjects));
	raise_descriptor_limit();
	TRY(live__resolve(&live, run->plan));
	TRY(live__choose_strategy(&live));
	if (run->options->dry_run)
		return NULL;
	TRY(ending__new(run->options, live.subjects, &live.ending));
	live.coverage = coverage__new(run->options->arena, live.plan);
	TRY(reports__open(run,
			  &(struct reported){ live.plan, live.query, live.coverage,
					      extras__object(live.extras), &live.outcome,
					      &live.has_max_hits },
			  &live.sink));
	budget__init(&live.budget, run->options, live.plan);
	return live__run(&live);
}
