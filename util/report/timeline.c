/*
 * --timeline: Trace Event JSON. A call is a complete event, which a viewer nests in its thread by
 * time. Spans and the calls of goroutines overlap freely, and so are asynchronous events.
 */
#include "util/hit/open_calls.h"
#include "util/report/fields.h"
#include "util/report/frames.h"

struct timeline {
	struct sink sink;
	struct report_options options;
	GHashTable *comms; /* from a thread's ID to the name that was last written */
	uint64_t written, latest_ns;
};

static void print_microseconds(const char *key, uint64_t ns, GString *out)
{
	g_string_append_printf(out, ",\"%s\":", key);
	format__unsigned(out, ns / 1000);
	g_string_append_c(out, '.');
	format__padded(out, ns % 1000, 3, '0');
}

/* Leaves the object open. */
static GString *begin_event(struct timeline *timeline, const char *phase, const char *name,
			    const struct origin *origin)
{
	GString *out = timeline->options.output->text;

	format__text(out, timeline->written++ ? ",\n{\"ph\":" : "{\"ph\":");
	format__json(out, phase);
	format__text(out, ",\"name\":");
	format__json(out, name);
	format__json_number(out, "pid", origin->pid);
	format__json_number(out, "tid", origin->tid);
	print_microseconds("ts", origin->time_ns, out);
	return out;
}

static void name_task(struct timeline *timeline, const struct hit *hit)
{
	void *const tid = GUINT_TO_POINTER(hit->origin.tid);

	if (!hit->comm || !g_strcmp0(g_hash_table_lookup(timeline->comms, tid), hit->comm))
		return;
	g_hash_table_insert(timeline->comms, tid, g_strdup(hit->comm));
	for (int is_process = hit->origin.pid == hit->origin.tid; is_process >= 0; is_process--) {
		GString *out = begin_event(
			timeline, "M", is_process ? "process_name" : "thread_name", &hit->origin);

		format__text(out, ",\"args\":{\"name\":");
		format__json(out, hit->comm);
		format__text(out, "}}");
	}
}

static void end_event(const struct timeline *timeline, const struct hit *hit, GString *out)
{
	format__text(out, ",\"cat\":");
	format__json(out, hit->event->group);
	format__text(out, ",\"args\":{");
	values__print_json(hit->event->arguments, hit->values, event__printed_count(hit->event),
			   &timeline->options, out);
	if (hit->stack) {
		format__text(out, event__printed_count(hit->event) ? "," : "");
		stack__print_json(hit->stack, out);
	}
	format__text(out, "}}");
}

static void write_hit(struct timeline *timeline, const struct hit *hit)
{
	const struct event *event = hit->event;
	const char *name =
		(event->is_paired && !event->is_span ? event->function : NULL) ?: event->name;
	const bool overlaps = event->is_span || hit->entry_tid ||
			      thread_id__of(&hit->origin, hit->thread).is_goroutine;
	const uint64_t id = timeline->written;
	struct origin start = hit->origin;
	GString *out;

	start.time_ns -= MIN(hit->duration_ns, start.time_ns);
	out = begin_event(timeline, !hit->duration_ns ? "i" : overlaps ? "b" : "X", name, &start);
	if (hit->duration_ns && overlaps) {
		format__json_number(out, "id", id);
		end_event(timeline, hit, out);
		begin_event(timeline, "e", name, &hit->origin);
		format__json_number(out, "id", id);
	} else if (hit->duration_ns) {
		print_microseconds("dur", hit->duration_ns, out);
	}
	end_event(timeline, hit, out);
}

static struct error *timeline__hit(struct sink *sink, const struct hit *hit)
{
	struct timeline *timeline = (struct timeline *)sink;

	timeline->latest_ns = hit->origin.time_ns;
	if (hit->role != SITE_CALL && !hit->is_rejected) {
		name_task(timeline, hit);
		write_hit(timeline, hit);
	}
	return output__drain(timeline->options.output) ?: sink__hit(sink->next, hit);
}

static struct error *timeline__lost(struct sink *sink, uint64_t count, const char *reason)
{
	struct timeline *timeline = (struct timeline *)sink;
	GString *out = begin_event(timeline, "i", "lost", &(struct origin){ timeline->latest_ns });

	format__text(out, ",\"s\":\"g\",\"args\":{\"reason\":");
	format__json(out, reason);
	format__json_number(out, "count", count);
	format__text(out, "}}");
	return sink__lost(sink->next, count, reason);
}

static struct error *timeline__finish(struct sink *sink)
{
	struct output *output = ((struct timeline *)sink)->options.output;

	format__text(output->text, "\n]\n");
	return output__flush(output) ?: sink__finish(sink->next);
}

/* After a failure the array has no end, which the format allows. */
static void timeline__free(struct sink *sink)
{
	struct timeline *timeline = (struct timeline *)sink;

	error__free(output__flush(timeline->options.output));
	output__free(timeline->options.output);
	g_hash_table_unref(timeline->comms);
	g_free(timeline);
}

struct sink *timeline__new(const struct report_options *options, struct sink *next)
{
	static const struct sink_ops ops = { .hit = timeline__hit,
					     .lost = timeline__lost,
					     .finish = timeline__finish,
					     .free = timeline__free };
	struct timeline *timeline = g_new(struct timeline, 1);

	*timeline = (struct timeline){ { &ops, next },
				       *options,
				       g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	format__text(options->output->text, "[\n");
	return &timeline->sink;
}
