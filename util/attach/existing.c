#include "util/attach/existing.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>

#include "util/attach/counters.h"
#include "util/attach/features.h"
#include "util/attach/keepalive.h"
#include "util/attach/switches.h"
#include "util/attach/task_marks.h"
#include "util/attach/task_samples.h"
#include "util/attach/tracepoints.h"
#include "util/base/array.h"
#include "util/base/glob.h"
#include "util/base/text.h"
#include "util/perf/bpf_output.h"
#include "util/resolve/event/tracepoint.h"
#include "util/tracefs/profile.h"

struct existing {
	struct sample_decoder decoder;
	const char *name; /* GROUP:EVENT, or a counter's alias */
	struct perf_event_attr attr; /* its type and config */
	bool is_claimed;
	bool is_fetching; /* its event has a site, and tracepoints.c attaches it */
	bool is_inherited; /* a user probe in a file that other processes map */

	const struct event *event; /* NULL for a counter */
	const struct event_format *format; /* of a trace event */
	struct value *values;
	struct evsel *evsel;
	struct task_marks *marks; /* or NULL */
	GArray *counter_fds;
};

struct existing_set {
	struct plan *plan;
	GPtrArray *all;
	GHashTable *by_name;
	struct tracefs *tracefs;
	struct task_marks *marks; /* or NULL */
	GStrv available; /* each "GROUP:EVENT" */
	size_t fetching_count; /* of the events with arguments, which are not in @all */
	const char *strings; /* the text of printk_formats */
};

static void existing__free(void *data)
{
	struct existing *existing = data;

	evsel__free(existing->evsel);
	g_array_unref(existing->counter_fds);
	g_free(existing);
}

struct existing_set *existing_set__new(struct plan *plan)
{
	struct existing_set *set = g_new0(struct existing_set, 1);

	set->plan = plan;
	set->all = g_ptr_array_new_with_free_func(existing__free);
	set->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	return set;
}

void existing_set__free(struct existing_set *set)
{
	if (!set)
		return;
	g_ptr_array_unref(set->all);
	g_hash_table_unref(set->by_name);
	tracefs__free(set->tracefs);
	g_strfreev(set->available);
	g_free(set);
}

static struct error *existing__decode(struct sample_decoder *decoder, const void *raw, size_t size,
				      struct hit *hit, struct sink *sink)
{
	struct existing *existing = (struct existing *)decoder;

	if (existing->marks && !task_marks__take(existing->marks, &hit->origin))
		return NULL;
	hit->event = existing->event;
	hit->role = existing->event->is_return ? SITE_RETURN : SITE_PLAIN;
	hit->values = existing->values;
	if (!existing->format)
		*existing->values = (struct value){ .bytes = raw, .size = size };
	else if (!event_format__decode(existing->format, raw, size, existing->values, &hit->ip))
		return sink__lost(sink, 1, "damaged sample");
	return sink__hit(sink, hit);
}

static struct existing *existing_set__append(struct existing_set *set, const char *name,
					     const struct event *event)
{
	struct existing *existing = g_new0(struct existing, 1);

	existing->decoder.decode = existing__decode;
	existing->name = arena__strdup(set->plan->arena, name);
	existing->event = event;
	existing->values =
		arena__make(set->plan->arena, struct value, event ? event->argument_count : 0);
	existing->counter_fds = fd_list__new();
	g_ptr_array_add(set->all, existing);
	g_hash_table_insert(set->by_name, (char *)existing->name, existing);
	return existing;
}

static struct error *existing_set__add_trace_event(struct existing_set *set, const char *name,
						   GPtrArray *matches)
{
	struct existing *existing = g_hash_table_lookup(set->by_name, name);
	g_autofree char *group = g_strndup(name, strcspn(name, ":"));
	g_autoptr(GString) text = g_string_new(NULL);
	const struct event_format *format;

	if (!existing) {
		TRY(tracefs__event_format(set->tracefs, group, name + strlen(group) + 1, text));
		TRY(event_format__parse(set->plan, group, text->str, text->len, &format));
		event_format__name_strings(format, set->strings, set->plan->arena);
		existing = existing_set__append(set, name, format->event);
		existing->format = format;
		existing->attr.type = PERF_TYPE_TRACEPOINT;
		existing->attr.config = format->id;
	}
	g_ptr_array_add(matches, existing);
	return NULL;
}

static struct error *existing_set__list(struct existing_set *set)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (set->available)
		return NULL;
	TRY(tracefs__open(&set->tracefs));
	TRY(tracefs__read(set->tracefs, "available_events", text));
	set->available = g_strsplit(g_strchomp(text->str), "\n", 0);
	error__free(tracefs__read(set->tracefs, "printk_formats", g_string_truncate(text, 0)));
	set->strings = arena__strdup(set->plan->arena, text->str);
	return NULL;
}

/* A glob without a group is held against the name alone. */
static const char *part_to_match(const char *name, const char *glob)
{
	return strchr(glob, ':') || !strchr(name, ':') ? name : strchr(name, ':') + 1;
}

static struct error *existing_set__miss(const struct existing_set *set, const char *glob)
{
	autofree(suggestions) suggestions = suggestions__new(glob);

	for (char **name = set->available; *name; name++)
		suggestions__offer(suggestions, part_to_match(*name, glob));
	counters__suggest(suggestions);
	return error__hint(
		suggestions__hint(suggestions,
				  error__new(ERROR_NOT_FOUND, "No event matches '%s'.", glob)),
		"`probe -F '*:*'` lists all events, and `probe -l` the kept probes.");
}

struct error *existing_set__match(struct existing_set *set, const char *glob, GPtrArray *matches)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new();

	TRY(existing_set__list(set));
	for (char **name = set->available; *name; name++)
		if (strchr(*name, ':') && glob__match(glob, part_to_match(*name, glob)))
			TRY(existing_set__add_trace_event(set, *name, found));
	if (matches)
		g_ptr_array_extend(matches, found, NULL, NULL);
	return found->len ? NULL : existing_set__miss(set, glob);
}

/* An alias renames a trace event in the reports. */
static struct error *existing_set__add_traced(struct existing_set *set, const char *glob,
					      const char *alias, GPtrArray *events)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new();
	const struct existing *only;

	TRY(existing_set__match(set, glob, found));
	ptr_array_for_each (const struct existing, existing, found) {
		existing->format->event->from_glob = glob__is_wild(glob);
		if (events)
			g_ptr_array_add(events, existing->format->event);
	}
	if (!alias)
		return NULL;
	if (found->len > 1)
		return error__new(ERROR_SPEC, "'%s' matches %u events, and an alias names one.",
				  glob, found->len);
	only = found->pdata[0];
	only->format->event->name = arena__strdup(set->plan->arena, alias);
	g_hash_table_insert(set->by_name, (char *)only->event->name, (void *)only);
	return NULL;
}

struct error *existing_set__add(struct existing_set *set, const struct spec *spec,
				GPtrArray *events)
{
	const char *name = spec->point.name, *alias = spec->event;
	struct perf_event_attr attr = { .size = sizeof(attr) };
	const struct event *event = NULL;

	if (alias && !text__is_identifier(alias))
		return error__new(ERROR_SPEC,
				  "'%s' cannot be an alias. Write -e [ALIAS=]EVENT, with letters, "
				  "digits and _ in ALIAS.",
				  alias);
	if (g_hash_table_contains(set->by_name, alias ?: name) && !strchr(alias ?: name, ':'))
		return error__new(ERROR_EXISTS, "Two events are called '%s'.", alias ?: name);
	if (!counter__find(name, &attr))
		return existing_set__add_traced(set, name, alias, events);
	if (attr__is_bpf_output(&attr))
		event = bpf_output__add_event(set->plan, alias ?: "output");
	existing_set__append(set, alias ?: name, event)->attr = attr;
	return NULL;
}

static bool existing__is_tracepoint(const struct existing *existing)
{
	return existing->format && !existing->format->is_probe;
}

void existing_set__make_fetching(struct existing_set *set, GArray *tracepoints)
{
	ptr_array_for_each (struct existing, existing, set->all) {
		const struct event_format *format = existing->format;

		if (existing->is_fetching || !existing__is_tracepoint(existing))
			continue;
		existing->is_fetching = true;
		g_array_append_vals(tracepoints,
				    &(struct tracepoint){ format->event, format->fields,
							  existing->name, format->id },
				    1);
	}
}

struct error *existing_set__add_fetching(struct existing_set *set, const struct spec *spec,
					 GArray *tracepoints, GPtrArray *events)
{
	autofree(existing_set) own = existing_set__new(set->plan);

	TRY(existing_set__list(set));
	TRY(existing_set__add(own, spec, events));
	existing_set__make_fetching(own, tracepoints);
	set->fetching_count += tracepoints->len;
	for (guint i = own->all->len; i--;) {
		struct existing *existing = own->all->pdata[i];

		if (existing->is_fetching)
			continue;
		if (spec->arg_count)
			return error__new(
				ERROR_SPEC,
				"%s is no tracepoint, so it takes no arguments. A probe gets them in its definition, with -a.",
				existing->name);
		g_ptr_array_add(set->all, g_ptr_array_steal_index(own->all, i));
		g_hash_table_insert(set->by_name, (char *)existing->name, existing);
	}
	return NULL;
}

struct error *existing_set__claim(struct existing_set *set, const char *alias,
				  const struct existing **ret)
{
	struct existing *existing = g_hash_table_lookup(set->by_name, alias);

	if (!existing)
		return error__new(ERROR_NOT_FOUND,
				  "Event not found: no -e has the alias '%s'.\n"
				  "Add -e %s=bpf-output, or a counter such as -e %s=cycles.",
				  alias, alias, alias);
	if (existing->format)
		return error__new(ERROR_SPEC,
				  "'%s' is a trace event, and a map takes a counter or bpf-output.",
				  alias);
	existing->is_claimed = true;
	*ret = existing;
	return NULL;
}

struct error *existing_set__check(const struct existing_set *set)
{
	ptr_array_for_each (const struct existing, existing, set->all)
		if (!existing->format && !existing->is_claimed)
			return error__new(ERROR_SPEC,
					  "The event '%s' has no hits of its own: it is for a BPF "
					  "program.\nAdd --bpf OBJECT --set maps.NAME.event=%s.",
					  existing->name, existing->name);
	return NULL;
}

size_t existing_set__count(const struct existing_set *set)
{
	size_t count = set->fetching_count;

	ptr_array_for_each (const struct existing, existing, set->all)
		count += !!existing->format;
	return count;
}

/* An object's own programs send what they like, and a command's run takes all of it. */
static enum evsel_scope existing__scope(const struct existing *existing,
					const struct traced_tasks *traced)
{
	if (existing->is_inherited)
		return EVSEL_TRACED_THREADS;
	return !existing->format && traced->kind == TRACED_COMMAND ? EVSEL_EVERY_CPU
								   : EVSEL_TRACED_TASKS;
}

/*
 * perf knows no cgroups if its controller is in a version 1 hierarchy, or as long as no controller
 * has been enabled in version 2.
 */
static struct error *existing__open_marked(struct existing *existing, struct existing_set *set,
					   const struct perf_event_attr *attr,
					   struct attachment *attachment)
{
	TRY(evsel__open(attachment->options.rings, attr, EVSEL_EVERY_CPU, &existing->decoder,
			&existing->evsel));
	if (!existing->format)
		return NULL;
	if (!set->marks)
		TRY(task_marks__new(attachment, &set->marks));
	existing->marks = set->marks;
	return task_marks__watch(set->marks, existing->evsel, existing->format->is_probe);
}

static struct error *existing__open(struct existing *existing, struct existing_set *set,
				    struct attachment *attachment)
{
	const struct attach_options *options = &attachment->options;
	struct rings *rings = options->rings;
	struct perf_event_attr attr = rings__attr(rings);
	struct error *err;

	if (!existing->event)
		return counter__open(&existing->attr, existing->counter_fds);
	attr.type = existing->attr.type;
	attr.config = existing->attr.config;
	err = evsel__open(rings, &attr, existing__scope(existing, options->traced),
			  &existing->decoder, &existing->evsel);
	if (err && options->traced->cgroup && (err->errnum == ENOENT || err->errnum == EINVAL)) {
		error__free(err);
		err = existing__open_marked(existing, set, &attr, attachment);
	}
	if (err && err->errnum == EINTR)
		return error__hint(
			err, "A user probe cannot be followed while it is enabled in tracefs.");
	return err;
}

/* Marks the user probes that need inherited events, and appends their IDs to @ids. */
static struct error *existing_set__find_shared(struct existing_set *set,
					       const struct traced_tasks *traced, GArray *ids)
{
	autofree(arena) arena = arena__new();
	g_autoptr(GArray) probes = array__new(struct listed_probe);
	const char *latest = "";
	bool is_shared = false;

	TRY(tracefs__list(set->tracefs, PROBE_USER, arena, probes));
	array_for_each (const struct listed_probe, probe, probes) {
		struct existing *existing = g_hash_table_lookup(
			set->by_name, arena__printf(arena, "%s:%s", probe->group, probe->name));
		const char *colon = strrchr(probe->place, ':');
		const char *path = arena__printf(
			arena, "%.*s", colon ? (int)(colon - probe->place) : 0, probe->place);

		if (!existing || existing->is_inherited)
			continue;
		if (strcmp(path, latest) != 0)
			is_shared = traced_tasks__share_file(traced, path);
		latest = path;
		existing->is_inherited = is_shared;
		if (is_shared)
			g_array_append_val(ids, existing->format->id);
	}
	return NULL;
}

/* For the kept kprobes among them. Fails if those would not fire. */
static struct error *existing_set__watch_switches(struct existing_set *set,
						  struct attachment *attachment)
{
	autofree(arena) arena = arena__new();
	g_autoptr(GArray) probes = array__new(struct listed_probe);
	bool has_probes = false;

	ptr_array_for_each (const struct existing, existing, set->all)
		has_probes |= existing->format && existing->format->is_probe;
	if (has_probes)
		TRY(tracefs__list(set->tracefs, PROBE_KERNEL, arena, probes));
	array_for_each (const struct listed_probe, probe, probes) {
		if (!g_hash_table_contains(
			    set->by_name, arena__printf(arena, "%s:%s", probe->group, probe->name)))
			continue;
		attachment__watch_switch(attachment, SWITCH_KPROBES);
		attachment__watch_switch(attachment, SWITCH_FTRACE);
		/* One that is armed while ftrace is off can make the kernel give ftrace up for
		 * good. */
		return kept_kprobes__check();
	}
	return NULL;
}

struct error *existing_set__open(struct existing_set *set, struct attachment *attachment)
{
	g_autoptr(GArray) inherited = array__new(uint32_t);
	bool has_probes = false;

	TRY(existing_set__watch_switches(set, attachment));
	ptr_array_for_each (const struct existing, existing, set->all)
		has_probes |= existing->format && existing->format->is_probe;
	if (has_probes)
		TRY(existing_set__find_shared(set, attachment->options.traced, inherited));
	ptr_array_for_each (struct existing, existing, set->all) {
		struct error *err;

		if (existing->is_fetching)
			continue;
		err = existing__open(existing, set, attachment);
		if (err)
			return error__prefix(err, "%s: ", existing->name);
		if (existing->format)
			TRY(task_samples__add_event(attachment, existing->evsel,
						    existing->format->is_probe));
	}
	TRY(tracepoints__attach(attachment, set->plan));
	return keepalive__add(attachment, inherited);
}

struct error *existing_set__start(struct existing_set *set)
{
	ptr_array_for_each (struct existing, existing, set->all)
		if (existing->evsel)
			TRY(evsel__enable(existing->evsel));
	return NULL;
}

void existing_set__stop(struct existing_set *set)
{
	ptr_array_for_each (struct existing, existing, set->all)
		if (existing->evsel)
			evsel__disable(existing->evsel);
}

void existing_set__count_traps(const struct existing_set *set, struct trap_counts *counts)
{
	g_autoptr(GHashTable) probes = g_hash_table_new(g_str_hash, g_str_equal);

	ptr_array_for_each (const struct existing, existing, set->all) {
		if (existing->format && existing->format->is_probe)
			g_hash_table_add(probes, (char *)strchr(existing->name, ':') + 1);
		else if (existing->evsel)
			counts->kernel += evsel__count(existing->evsel);
	}
	counts->kernel += profile__count_hits(set->tracefs, PROBE_KERNEL, probes);
	counts->user += profile__count_hits(set->tracefs, PROBE_USER, probes);
}

void existing_set__close(struct existing_set *set)
{
	ptr_array_for_each (struct existing, existing, set->all)
		if (existing->evsel)
			evsel__close(existing->evsel);
}

struct error *existing__set_program(const struct existing *existing, int program)
{
	if (!existing->evsel)
		return error__new(ERROR_UNSUPPORTED, "A counter cannot run a BPF program.");
	return evsel__set_program(existing->evsel, program);
}

int existing__fd(const struct existing *existing, int cpu)
{
	if (existing->evsel)
		return evsel__fd(existing->evsel, cpu);
	return (size_t)cpu < existing->counter_fds->len
		       ? g_array_index(existing->counter_fds, int, cpu)
		       : -1;
}

struct error *existing__put_in_map(const struct existing *existing, int map, int cpu)
{
	const int fd = existing__fd(existing, cpu);

	if (existing->evsel)
		return evsel__put_in_map(existing->evsel, map, cpu);
	/* An offline CPU has no descriptor. */
	if (fd >= 0 && bpf_map_update_elem(map, &cpu, &fd, BPF_ANY))
		return error__system(errno, "Cannot set entry %d", cpu);
	return NULL;
}

const char *existing__name(const struct existing *existing)
{
	return existing->name;
}

const struct event_format *existing__format(const struct existing *existing)
{
	return existing->format;
}
