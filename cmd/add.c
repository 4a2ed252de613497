/* -a: adds events that stay. */
#include <stdio.h>

#include "cmd/cached.h"
#include "cmd/site_line.h"
#include "util/attach/features.h"
#include "util/base/array.h"
#include "util/plan/coverage.h"
#include "util/tracefs/keep.h"

/* Scripts strip exactly five lines after the events. */
static void announce(const struct plan *plan, const struct log *log)
{
	g_autoptr(GString) sites = g_string_new(NULL);
	const struct event *last = NULL;

	ptr_array_for_each (const struct event, event, plan->events)
		if (event->sites->len)
			last = event;
	if (!last) {
		log__note(log, "There are no definitions, so nothing was added.");
		return;
	}
	plan__print_sites(plan, false, sites);
	log__note(log,
		  "Added new event%s:\n%s\nYou can now use it in all perf tools, such as:\n\n"
		  "\tperf record -e %s:%s -aR sleep 1\n",
		  plan__count_sites(plan) > 1 ? "s" : "", sites->str, last->group, last->name);
}

static void report(const struct plan *plan, const struct options *options)
{
	g_autoptr(GString) out = g_string_new(NULL);

	if (options->json)
		plan__print_sites(plan, true, out);
	else
		announce(plan, &options->log);
	fputs(out->str, stdout);
}

/* The events are there by now, so this cannot fail the command. */
static void store(struct run *run, const struct plan *plan, struct cache *cache)
{
	struct error *err = cached__store(run, plan, cache);

	if (err)
		log__note(&run->options->log, "Warning: nothing was cached. %s", err->text);
	error__free(err);
}

static void warn_if_silent(const struct plan *plan, const struct log *log)
{
	bool in_kernel = false;
	struct error *err;

	ptr_array_for_each (const struct event, event, plan->events)
		in_kernel |= event->target->kind != TARGET_BINARY;
	err = in_kernel ? kept_kprobes__check() : NULL;
	if (err)
		log__note(log, "Warning: %s", err->text);
	error__free(err);
}

struct error *action__add(struct run *run)
{
	const struct options *options = run->options;
	const struct keep_options keep = { options->force, options->dry_run, &options->log };
	struct plan *plan = run->plan;
	autofree(cache) cache = NULL;

	TRY(resolve__plan(run->targets, (const struct spec *)(void *)options->specs->data,
			  options->specs->len, &options->resolve_options, plan));
	if (!options->force)
		TRY(kept_strings__check(plan));
	if (options->cache && !options->dry_run)
		TRY(cache__open(true, &cache));
	TRY(plan__keep(plan, &keep));
	if (!options->dry_run)
		warn_if_silent(plan, &options->log);
	if (cache)
		store(run, plan, cache);
	coverage__note_inexact(coverage__new(options->arena, plan), plan, NULL, &options->log);
	report(plan, options);
	return NULL;
}
