#include "util/hit/couples.h"

#include <string.h>

#include "util/base/array.h"
#include "util/hit/open_calls.h"
#include "util/hit/records.h"

enum {
	/* Entries at inlined copies never return, so the oldest are forgotten in the end. */
	OPEN_LIMIT = 1024,
	PROLOGUE_LIMIT = 64,
	FRAME_STEP = 8,
};

struct end {
	const struct event *paired; /* NULL for an event that is in no couple */
	size_t first_argument; /* of those that it brings */
	bool is_entry;
};

struct entry {
	const struct event *paired;
	uint64_t ip, frame;
};

/* Such events carry no stack pointer, so each call is given a frame below the open ones. */
struct open_entries {
	struct thread_id id;
	GArray *entries;
};

struct couples {
	struct sink sink;
	struct end *ends; /* by event */
	size_t end_count;
	struct value *values;
	GHashTable *threads;
};

/* Recorded events of different functions may have one name. */
static char *make_key(const struct event *event, const char *name)
{
	return g_strdup_printf("%s:%s %s", event->group, name, event->function ?: "");
}

/* Returns the key of the event that opens the calls which @event ends, or NULL. */
static char *entry_key(const struct event *event)
{
	g_autoptr(GString) name = g_string_new(event->name);

	if (!g_string_replace(name, "__return", "", 1) &&
	    !(g_str_has_prefix(name->str, "sys_exit") &&
	      g_string_replace(name, "sys_exit", "sys_enter", 1)))
		return NULL;
	return make_key(event, name->str);
}

/* perf's name for a result, arg1, says nothing. A name that both ends have gets a prefix. */
static const char *result_name(struct arena *arena, const struct event *entry,
			       const struct event *exit, const char *name)
{
	if (exit->argument_count == 1 && !strcmp(name, "arg1"))
		name = "ret";
	return event__find_argument(entry, name) < 0 ? name
						     : arena__printf(arena, "return_%s", name);
}

static void couples__join(struct couples *couples, struct plan *plan, struct event *entry,
			  struct event *exit)
{
	const size_t first = entry->argument_count, count = first + exit->argument_count;
	const char *name = entry->name +
			   (g_str_has_prefix(entry->name, "sys_enter_") ? strlen("sys_enter_") : 0);
	struct argument *arguments = arena__make(plan->arena, struct argument, count);
	struct event *paired = plan__add_event(plan, entry->group, name);

	for (size_t i = 0; i < count; i++) {
		arguments[i] = i < first ? entry->arguments[i] : exit->arguments[i - first];
		arguments[i].at_entry = i < first;
		if (i >= first)
			arguments[i].name =
				result_name(plan->arena, entry, exit, arguments[i].name);
	}
	paired->function = entry->function ?: paired->name;
	paired->inexact_reason = entry->inexact_reason;
	paired->target = entry->target;
	paired->is_return = paired->is_paired = paired->is_coupled = true;
	entry->paired = exit->paired = paired;
	entry->is_internal = exit->is_internal = true;
	paired->arguments = arguments;
	paired->argument_count = count;
	couples->ends[entry->index] = (struct end){ paired, 0, true };
	couples->ends[exit->index] = (struct end){ paired, first, false };
}

static void open_entries__free(void *data)
{
	g_array_unref(((struct open_entries *)data)->entries);
	g_free(data);
}

static bool is_loose(const struct event *event)
{
	return !event->spec && !event->is_paired && !event->is_internal;
}

struct couples *couples__new(struct plan *plan)
{
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) events = g_ptr_array_new();
	struct couples *couples = g_new0(struct couples, 1);
	size_t most_arguments = 0;

	couples->end_count = plan->events->len;
	couples->ends = g_new0(struct end, couples->end_count);
	couples->threads =
		g_hash_table_new_full(thread_id__hash, thread_id__equal, open_entries__free, NULL);
	ptr_array_for_each (struct event, event, plan->events) {
		if (!is_loose(event))
			continue;
		g_ptr_array_add(events, event);
		g_hash_table_insert(by_name, make_key(event, event->name), event);
		most_arguments = MAX(most_arguments, event->argument_count);
	}
	ptr_array_for_each (struct event, exit, events) {
		g_autofree char *name = entry_key(exit);
		struct event *entry = name ? g_hash_table_lookup(by_name, name) : NULL;

		if (entry && !entry->is_internal && !exit->is_internal)
			couples__join(couples, plan, entry, exit);
	}
	couples->values = g_new(struct value, 2 * most_arguments);
	return couples;
}

void couples__free(struct couples *couples)
{
	if (!couples)
		return;
	g_hash_table_unref(couples->threads);
	g_free(couples->ends);
	g_free(couples->values);
	g_free(couples);
}

static GArray *couples__entries(struct couples *couples, const struct origin *origin)
{
	const struct thread_id id = thread_id__of(origin, 0);
	struct open_entries *open = g_hash_table_lookup(couples->threads, &id);

	if (!open) {
		open = g_new(struct open_entries, 1);
		*open = (struct open_entries){ id, array__new(struct entry) };
		g_hash_table_add(couples->threads, open);
	}
	return open->entries;
}

static uint64_t entries__push(GArray *entries, const struct hit *hit)
{
	const uint64_t above =
		entries->len ? g_array_index(entries, struct entry, entries->len - 1).frame
			     : INT64_MAX;
	const struct entry entry = { hit->event, hit->ip, above - FRAME_STEP };

	if (entries->len == OPEN_LIMIT)
		g_array_remove_range(entries, 0, OPEN_LIMIT / 2);
	g_array_append_val(entries, entry);
	return entry.frame;
}

/*
 * Returns the frame of the latest entry of the call, or 0. A return's address is its function's,
 * so an entry just after that goes before any at an inlined copy.
 */
static uint64_t entries__pop(GArray *entries, const struct hit *hit)
{
	const struct entry *first = (void *)entries->data, *found = NULL;
	uint64_t frame;

	for (size_t i = entries->len; i--;) {
		const bool is_near = first[i].ip - hit->ip < PROLOGUE_LIMIT;

		if (first[i].paired != hit->event || (found && !is_near))
			continue;
		found = &first[i];
		if (is_near)
			break;
	}
	if (!found)
		return 0;
	frame = found->frame;
	g_array_set_size(entries, found - first);
	return frame;
}

static struct error *couples__hit(struct sink *sink, const struct hit *hit)
{
	struct couples *couples = (struct couples *)sink;
	const struct end *end = &couples->ends[hit->event->index];
	GArray *entries;
	struct hit half;

	if (!end->paired)
		return sink__hit(sink->next, hit);
	for (size_t i = 0; i < end->paired->argument_count; i++)
		couples->values[i] = i - end->first_argument < hit->event->argument_count
					     ? hit->values[i - end->first_argument]
					     : (struct value){ .state = VALUE_UNAVAILABLE };
	entries = couples__entries(couples, &hit->origin);
	half = *hit;
	half.event = end->paired;
	half.values = couples->values;
	half.role = end->is_entry ? SITE_CALL : SITE_RETURN;
	half.frame = end->is_entry ? entries__push(entries, &half) : entries__pop(entries, &half);
	return sink__hit(sink->next, &half);
}

static struct error *couples__sideband(struct sink *sink, const struct sideband *sideband)
{
	const struct task_record *task = (const void *)sideband->record;

	if (sideband->record->type == PERF_RECORD_EXIT)
		g_hash_table_remove(((struct couples *)sink)->threads,
				    &(struct thread_id){ task->pid, false, task->tid });
	return sink__sideband(sink->next, sideband);
}

static void couples__free_sink(struct sink *sink)
{
	couples__free((struct couples *)sink);
}

struct sink *couples_sink__new(struct couples *couples, struct sink *next)
{
	static const struct sink_ops ops = {
		.hit = couples__hit,
		.sideband = couples__sideband,
		.free = couples__free_sink,
	};

	couples->sink = (struct sink){ &ops, next };
	return &couples->sink;
}
