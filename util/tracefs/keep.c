#include "util/tracefs/keep.h"

#include <errno.h>

#include "util/base/array.h"
#include "util/tracefs/return_pool.h"
#include "util/tracefs/transaction.h"

struct keeper {
	struct tracefs *tracefs;
	struct transaction *transaction;
	const struct log *log;
	/* Of the definition in hand: */
	size_t kept, refused;
	struct error *first_refusal;
};

enum probe_kind event__probe_kind(const struct event *event)
{
	return event->target->kind == TARGET_BINARY ? PROBE_USER : PROBE_KERNEL;
}

void site__print_words(const struct site *site, const struct event *event, GString *out)
{
	for (size_t i = 0; i < event->argument_count; i++)
		g_string_append(g_string_append_c(out, ' '), site->words[i]);
}

void site__print_line(const struct site *site, const struct event *event, const char *path,
		      GString *out)
{
	g_string_append_printf(out, "%c:%s/%s %s", site->role == SITE_RETURN ? 'r' : 'p',
			       event->group, event->name,
			       event->target->kind == TARGET_BINARY ? path : "");
	site__print_place(site, event->target, out);
	site__print_words(site, event, out);
}

/* Whether the kernel objects to the one site, and not to its name or for want of something. */
static bool is_about_site(const struct error *err)
{
	return err->kind == ERROR_SYSTEM && (err->errnum == EINVAL || err->errnum == EILSEQ ||
					     err->errnum == ENOENT || err->errnum == EADDRNOTAVAIL);
}

static void note_refusal(struct keeper *keeper, struct error *err)
{
	log__verbose(keeper->log, "%s", err->text);
	if (keeper->refused++)
		error__free(err);
	else
		keeper->first_refusal = err;
}

static struct error *write_event(struct keeper *keeper, struct event *event)
{
	g_autoptr(GString) line = g_string_new(NULL);
	const char *path = NULL;
	guint kept = 0;

	if (event->target->kind == TARGET_BINARY)
		TRY(tracefs__spell_path(keeper->tracefs, event->target->path, &path));
	array_for_each (const struct site, site, event->sites) {
		struct error *err;

		site__print_line(site, event, path, g_string_truncate(line, 0));
		log__verbose(keeper->log, "Writing event: %s", line->str);
		err = transaction__write(keeper->transaction, event, line->str);
		if (!err)
			g_array_index(event->sites, struct site, kept++) = *site;
		else if (event->from_glob && is_about_site(err))
			note_refusal(keeper, err);
		else
			return err;
	}
	g_array_set_size(event->sites, kept);
	keeper->kept += kept;
	return NULL;
}

/* A glob may lose sites to the kernel, but not all of them. */
static struct error *finish_definition(struct keeper *keeper, const struct spec *spec)
{
	if (keeper->refused && !keeper->kept)
		return g_steal_pointer(&keeper->first_refusal);
	if (keeper->refused)
		log__note(keeper->log,
			  "The kernel refused %zu of the %zu sites of %s; -v says why.",
			  keeper->refused, keeper->refused + keeper->kept, spec->point.text);
	error__free(g_steal_pointer(&keeper->first_refusal));
	keeper->kept = keeper->refused = 0;
	return NULL;
}

static struct error *write_events(struct keeper *keeper, const struct plan *plan)
{
	struct event *const *events = (struct event *const *)plan->events->pdata;

	for (size_t i = 0, count = plan->events->len; i < count; i++) {
		struct event *event = events[i];
		const bool is_last = i + 1 == count || events[i + 1]->spec != event->spec;
		struct error *err = write_event(keeper, event);

		if (!err && is_last)
			err = finish_definition(keeper, event->spec);
		if (err)
			return event->spec->origin ? error__prefix(err, "%s: ", event->spec->origin)
						   : err;
	}
	return NULL;
}

/* A dry run needs no rights, and without them it cannot know which names are taken. */
static struct error *rehearse(struct plan *plan, const struct keep_options *options)
{
	g_autoptr(GArray) existing = array__new(struct listed_probe);
	autofree(tracefs) tracefs = NULL;
	struct error *err = tracefs__open(&tracefs);

	if (!err)
		err = tracefs__lock_and_list(tracefs, false, plan->arena, existing);
	if (err)
		log__verbose(options->log, "The names were not checked. %s", err->text);
	error__free(err);
	return plan__settle_names(plan, existing, options->force);
}

static size_t count_kretprobes(const struct plan *plan)
{
	size_t count = 0;

	ptr_array_for_each (const struct event, event, plan->events)
		array_for_each (const struct site, site, event->sites)
			count += site->role == SITE_RETURN &&
				 event__probe_kind(event) == PROBE_KERNEL;
	return count;
}

struct error *plan__keep(struct plan *plan, const struct keep_options *options)
{
	g_autoptr(GArray) existing = array__new(struct listed_probe);
	autofree(tracefs) tracefs = NULL;
	struct keeper keeper = { .log = options->log };
	struct error *err;

	if (options->dry_run)
		return rehearse(plan, options);
	TRY(tracefs__open(&tracefs));
	ptr_array_for_each (const struct event, event, plan->events)
		TRY(tracefs__require(tracefs, event__probe_kind(event)));
	TRY(kretprobes__check_memory(count_kretprobes(plan)));
	TRY(tracefs__lock_and_list(tracefs, true, plan->arena, existing));
	TRY(plan__settle_names(plan, existing, options->force));
	keeper.tracefs = tracefs;
	TRY(transaction__begin(tracefs, plan, &keeper.transaction));
	err = write_events(&keeper, plan);
	error__free(keeper.first_refusal);
	return transaction__end(keeper.transaction, err);
}
