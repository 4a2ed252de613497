/* -d: deletes the events that match, whoever made them. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cmd/cached.h"
#include "cmd/json.h"
#include "util/base/array.h"
#include "util/base/suggest.h"
#include "util/tracefs/tracefs.h"

struct doomed {
	const struct listed_probe *probe;
	const char *event; /* "GROUP:EVENT" */
};

static int doomed__compare(const void *left, const void *right)
{
	const struct doomed *a = left, *b = right;

	return COMPARE(a->probe->kind, b->probe->kind) ?: strcmp(a->event, b->event);
}

static void choose(const struct filter *filter, const GArray *probes, struct arena *arena,
		   GArray *chosen)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	array_for_each (const struct listed_probe, probe, probes) {
		char *event = arena__printf(arena, "%s:%s", probe->group, probe->name);

		if (g_hash_table_add(seen, event) &&
		    filter__match_either(filter, probe->name, event))
			g_array_append_val(chosen, ((struct doomed){ probe, event }));
	}
	g_array_sort(chosen, doomed__compare);
}

static struct error *no_match(const struct filter *filter, const GArray *probes)
{
	g_autofree char *text = filter__text(filter);
	autofree(suggestions) suggestions = suggestions__new(text);

	array_for_each (const struct listed_probe, probe, probes) {
		g_autofree char *event = g_strdup_printf("%s:%s", probe->group, probe->name);

		suggestions__offer(suggestions, strchr(text, ':') ? event : probe->name);
	}
	return suggestions__hint(
		suggestions, error__new(ERROR_NOT_FOUND, "\"%s\" does not hit any event.", text));
}

static void report(const struct options *options, const char *event)
{
	g_autoptr(GString) out = g_string_new(NULL);
	struct json_object *line;

	if (!options->json) {
		log__note(&options->log, "Removed event: %s", event);
		return;
	}
	line = json_line__new("removed");
	json__add_text(line, "event", event);
	json_line__finish(line, out);
	fputs(out->str, stdout);
	fflush(stdout);
}

/* An event in use does not keep the others from going. The error names each that stays. */
static struct error *delete_all(const struct options *options, struct tracefs *tracefs,
				const GArray *chosen)
{
	struct error *failures = NULL;

	array_for_each (const struct doomed, doomed, chosen) {
		const struct listed_probe *probe = doomed->probe;
		struct error *err = options->dry_run ? NULL
						     : tracefs__delete(tracefs, probe->kind,
								       probe->group, probe->name);

		if (!err)
			report(options, doomed->event);
		else if (failures)
			failures = error__hint(failures, "%s", err->text);
		else
			failures = g_steal_pointer(&err);
		error__free(err);
	}
	if (failures && failures->errnum == EBUSY)
		return error__hint(failures, "An event is busy while a tool has it open or it is "
					     "enabled in tracefs. Stop that tool, or write 0 to "
					     "events/GROUP/EVENT/enable.");
	return failures;
}

struct error *action__delete(struct run *run)
{
	const struct options *options = run->options;
	g_autoptr(GArray) probes = array__new(struct listed_probe);
	g_autoptr(GArray) chosen = array__new(struct doomed);
	autofree(tracefs) tracefs = NULL;

	if (options->cache)
		return cached__delete(run);
	TRY(tracefs__open(&tracefs));
	TRY(tracefs__lock_and_list(tracefs, !options->dry_run, options->arena, probes));
	choose(options->filter, probes, options->arena, chosen);
	if (!chosen->len)
		return no_match(options->filter, probes);
	/* A reader that stops early, such as head, must not leave the job half done. */
	signal(SIGPIPE, SIG_IGN);
	return delete_all(options, tracefs, chosen);
}
