/* What tracefs tells of the events that exist. */
#include <errno.h>
#include <string.h>

#include "util/base/array.h"
#include "util/base/suggest.h"
#include "util/tracefs/tracefs.h"

static struct error *no_such_event(struct tracefs *tracefs, const char *group, const char *name)
{
	g_autofree char *wanted = g_strdup_printf("%s:%s", group, name);
	autofree(suggestions) suggestions = suggestions__new(wanted);
	g_autoptr(GString) events = g_string_new(NULL);
	char *rest;

	error__free(tracefs__read(tracefs, "available_events", events));
	for (rest = events->str; rest;)
		suggestions__offer(suggestions, strsep(&rest, "\n"));
	return suggestions__hint(suggestions,
				 error__new(ERROR_NOT_FOUND, "There is no event %s.", wanted));
}

struct error *tracefs__event_format(struct tracefs *tracefs, const char *group, const char *name,
				    GString *out)
{
	g_autofree char *path = g_strdup_printf("events/%s/%s/format", group, name);
	struct error *err;

	if (strchr(group, '/') || strchr(name, '/'))
		return no_such_event(tracefs, group, name);
	err = tracefs__read(tracefs, path, out);
	if (!err || (err->errnum != ENOENT && err->errnum != ENOTDIR))
		return err;
	error__free(err);
	return no_such_event(tracefs, group, name);
}

/* Reads "p:GROUP/NAME PLACE WORD...", where "r10" may stand for "p". */
bool listed_probe__parse(struct arena *arena, const char *line, struct listed_probe *probe)
{
	char *rest = arena__strdup(arena, line);
	GPtrArray *words;

	probe->line = line;
	probe->is_return = *strsep(&rest, ":") == 'r';
	probe->group = strsep(&rest, "/");
	probe->name = strsep(&rest, " ");
	probe->place = strsep(&rest, " ");
	words = g_ptr_array_new();
	while (rest)
		g_ptr_array_add(words, strsep(&rest, " "));
	g_ptr_array_add(words, NULL);
	probe->words = arena__adopt(arena, g_ptr_array_free(words, false));
	return probe->place;
}

struct error *tracefs__list(struct tracefs *tracefs, enum probe_kind kind, struct arena *arena,
			    GArray *probes)
{
	GString *text = g_string_new(NULL);
	struct error *err = tracefs__read(tracefs, probe_kind__file(kind), text);
	char *rest = arena__adopt(arena, g_string_free(text, false));

	if (err && err->errnum != ENOENT)
		return err;
	error__free(err);
	while (rest) {
		struct listed_probe probe = { .kind = kind };

		if (listed_probe__parse(arena, strsep(&rest, "\n"), &probe))
			g_array_append_val(probes, probe);
	}
	return NULL;
}

static int listed_probe__compare(const void *left, const void *right)
{
	const struct listed_probe *a = left, *b = right;

	return a->kind != b->kind ? COMPARE(a->kind, b->kind) : strcmp(a->line, b->line);
}

struct error *tracefs__lock_and_list(struct tracefs *tracefs, bool is_exclusive,
				     struct arena *arena, GArray *probes)
{
	TRY(tracefs__lock(tracefs, is_exclusive));
	TRY(tracefs__list(tracefs, PROBE_KERNEL, arena, probes));
	TRY(tracefs__list(tracefs, PROBE_USER, arena, probes));
	g_array_sort(probes, listed_probe__compare);
	return NULL;
}
