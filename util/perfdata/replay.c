#include "util/base/array.h"
#include "util/perf/comm_table.h"
#include "util/perf/sample.h"
#include "util/perfdata/payload.h"
#include "util/perfdata/replay_private.h"
#include "util/perfdata/stacks.h"

static struct error *replay__read_events(struct replay *replay, struct plan *plan)
{
	struct error *err;
	size_t most_arguments = 0;

	TRY(perf_file__open(replay->path, &replay->file));
	replay->events = g_new0(struct recorded_event, replay->file->events->len);
	err = replay__read_own_events(replay, plan);
	replay->is_own = !error__dismiss(&err, ERROR_ABSENT);
	TRY(replay->is_own ? err : replay__read_perf_events(replay, plan));
	ptr_array_for_each (const struct event, event, plan->events)
		most_arguments = MAX(most_arguments, event->argument_count);
	replay->values = g_new(struct value, most_arguments);
	return NULL;
}

struct error *replay__open(const char *path, struct plan *plan, const struct log *log,
			   struct replay **ret)
{
	autofree(replay) replay = g_new0(struct replay, 1);

	replay->path = path;
	replay->log = log;
	replay->comms = comm_table__new(false);
	replay->stacks = stack_reader__new();
	TRY(perf_file__blame(path, replay__read_events(replay, plan)));
	*ret = g_steal_pointer(&replay);
	return NULL;
}

void replay__free(struct replay *replay)
{
	if (!replay)
		return;
	perf_file__free(replay->file);
	comm_table__free(replay->comms);
	stack_reader__free(replay->stacks);
	g_free(replay->events);
	g_free(replay->values);
	g_free(replay);
}

static bool replay__decode_values(const struct replay *replay,
				  const struct recorded_event *recorded,
				  const struct sample *sample, struct hit *hit)
{
	if (!sample->raw) {
		for (size_t i = 0; i < hit->event->argument_count; i++)
			replay->values[i] = (struct value){ .state = VALUE_UNAVAILABLE };
		return true;
	}
	if (recorded->format)
		return event_format__decode(recorded->format, sample->raw, sample->raw_size,
					    replay->values, &hit->ip);
	if (!recorded->is_bpf_output)
		return payload__decode(sample->raw, sample->raw_size, hit, replay->values);
	*replay->values = (struct value){ .bytes = sample->raw, .size = sample->raw_size };
	return true;
}

static bool replay__make_hit(struct replay *replay, const struct perf_event_header *record,
			     uint32_t event, struct hit *hit)
{
	const struct recorded_event *recorded = &replay->events[event];
	struct sample sample;

	if (!sample__parse(&perf_file__event(replay->file, event)->attr, record, &sample))
		return false;
	*hit = (struct hit){ .event = recorded->event,
			     .origin = sample.origin,
			     .comm = comm_table__lookup(replay->comms, sample.origin.tid),
			     .ip = sample.ip,
			     .values = replay->values,
			     .raw_stack = sample.stack };
	if (!hit->event)
		return true;
	if (record->type != PERF_RECORD_SAMPLE)
		hit->role = SITE_CALL;
	else if (hit->event->is_return || hit->event->is_paired)
		hit->role = SITE_RETURN;
	return replay__decode_values(replay, recorded, &sample, hit);
}

struct error *replay__decode(struct replay *replay, const struct perf_event_header *record,
			     struct hit *ret)
{
	const int event = replay->is_own ? replay__own_event_of(replay, record)
					 : perf_file__event_of(replay->file, record);

	if (event < 0)
		return replay__unknown_id();
	return replay__make_hit(replay, record, event, ret) ? NULL : replay__short_record();
}

static bool replay__includes(const struct replay *replay, uint32_t pid)
{
	array_for_each (const pid_t, traced, replay->options->pids)
		if ((uint32_t)*traced == pid)
			return true;
	return !replay->options->pids->len;
}

struct error *replay__pass_hit(struct replay *replay, const struct perf_event_header *record,
			       uint32_t event)
{
	struct hit hit;

	if (replay->events[event].event &&
	    !replay->options->query->is_selected[replay->events[event].event->index])
		return NULL;
	if (!replay__make_hit(replay, record, event, &hit))
		return replay__short_record();
	if (!hit.event || !replay__includes(replay, hit.origin.pid))
		return NULL;
	if (replay->options->query->needs_stacks && replay->is_own)
		hit.stack = stack_reader__current(replay->stacks);
	return sink__hit(replay->sink, &hit);
}

struct error *replay__pass_sideband(struct replay *replay, const struct perf_event_header *record,
				    uint32_t event)
{
	struct sideband sideband;

	if (!sideband__parse(&perf_file__event(replay->file, event)->attr, record, &sideband))
		return replay__short_record();
	comm_table__update(replay->comms, &sideband);
	return sink__sideband(replay->sink, &sideband);
}

struct error *replay__end(const struct replay *replay, struct error *err)
{
	if (!err && replay->file->is_unfinished)
		log__note(replay->log, "The recording %s is cut off; this is all up to the cut.",
			  replay->path);
	return perf_file__blame(replay->path, err);
}

static bool replay__has_stacks(const struct replay *replay)
{
	array_for_each (const struct file_event, event, replay->file->events)
		if (event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER))
			return true;
	return false;
}

struct error *replay__run(struct replay *replay, const struct replay_options *options,
			  struct sink *sink)
{
	replay->options = options;
	replay->sink = sink;
	if (options->query->needs_stacks && !replay__has_stacks(replay))
		log__note(replay->log, "%s holds no stacks. Record with -g.", replay->path);
	TRY(perf_file__blame(replay->path,
			     replay->is_own ? replay__run_own(replay) : replay__run_perf(replay)));
	return replay__end(replay, sink__finish(sink));
}
