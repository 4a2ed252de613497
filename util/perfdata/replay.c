/*
 * Two kinds of recording share the perf.data format. One of --record opens with a description of
 * its events, and is in time order. One of `perf record` has the kernel's event formats, and must
 * be sorted. Opening either builds the plan, which is only read from then on.
 */
#include "util/perfdata/replay.h"

#include <sys/mman.h>

#include "util/base/array.h"
#include "util/hit/calls.h"
#include "util/perf/bpf_output.h"
#include "util/perf/comm_table.h"
#include "util/perf/event_format.h"
#include "util/perf/sample.h"
#include "util/perf/synthesize.h"
#include "util/perfdata/description.h"
#include "util/perfdata/ordered_events.h"
#include "util/perfdata/payload.h"
#include "util/perfdata/perf_file.h"
#include "util/perfdata/stacks.h"
#include "util/perfdata/tracing_data.h"

#define replay__unknown_id() error__new(ERROR_DAMAGED, "a record belongs to none of its events.")
#define replay__short_record() error__new(ERROR_DAMAGED, "a record is too short for its content.")

enum {
	DESCRIPTION_LIMIT = 256 << 20,
	REASON_LIMIT = 80,
};

/* What the samples of one attribute mean. */
struct recorded_event {
	const struct event *event; /* NULL if they are not hits */
	const struct event_format *format; /* NULL for a payload, and for bpf-output */
	bool is_bpf_output;
};

struct replay {
	struct arena *arena;
	const char *path;
	const struct log *log;
	struct perf_file *file;
	bool is_own;
	bool has_passed_calls;
	struct recorded_event *events; /* one per attribute */
	struct value *values;
	struct comm_table *comms;
	struct stack_reader stacks;
	struct task_info task;
	bool knows_task, has_task_info; /* for the next hit, and for any so far */
	const struct replay_options *options;
	struct sink *sink;
	uint64_t lost_in_gaps, lost_in_all; /* perf's two accounts of the same losses */
};

/* Leaves @text empty if probe did not write the file. */
static struct error *replay__read_description(struct replay *replay, GString *text)
{
	const struct perf_event_header *record;

	while (text->len < DESCRIPTION_LIMIT) {
		struct cursor body;

		TRY(perf_file__next(replay->file, &record));
		if (record && record->type == RECORD_FINISHED_ROUND)
			continue;
		if (!record || record->type != RECORD_EVENT_TYPE || record->misc != OWN_DESCRIPTION)
			break;
		body = record__body(record);
		g_string_append_len(text, (const char *)body.at,
				    strnlen((const char *)body.at, cursor__left(&body)));
	}
	perf_file__repeat(replay->file);
	return NULL;
}

static struct error *replay__read_own_events(struct replay *replay, const char *description,
					     struct plan *plan)
{
	TRY(description__read(description, plan));
	if (plan->events->len > replay->file->events->len)
		return error__new(ERROR_DAMAGED, "it describes more events than it lists.");
	ptr_array_for_each (const struct event, event, plan->events)
		replay->events[event->index] =
			(struct recorded_event){ event, NULL, event__is_bpf_output(event) };
	return NULL;
}

static struct error *read_formats(const struct perf_file *file, struct plan *plan,
				  GHashTable *by_id)
{
	g_autoptr(GArray) texts = array__new(struct format_text);

	if (file->is_unfinished && !file->tracing_data->len)
		return error__new(ERROR_DAMAGED,
				  "perf was stopped before it wrote the formats of the events, "
				  "which it does last.");
	TRY(tracing_data__read(file->tracing_data, texts));
	array_for_each (const struct format_text, text, texts) {
		const struct event_format *format;
		struct error *err =
			event_format__parse(plan, text->group, text->text, text->size, &format);

		if (error__dismiss(&err, ERROR_DAMAGED))
			return error__new(ERROR_DAMAGED, "the format of an event makes no sense.");
		TRY(err);
		g_hash_table_insert(by_id, GUINT_TO_POINTER(format->id), (void *)format);
	}
	return NULL;
}

/* With PERF_SAMPLE_PERIOD, the kernel samples each hit whatever the period. */
static bool attr__skips_hits(const struct perf_event_attr *attr)
{
	return attr->freq || (attr->sample_period > 1 && !(attr->sample_type & PERF_SAMPLE_PERIOD));
}

static struct error *replay__read_perf_event(struct replay *replay, size_t index, struct plan *plan,
					     GHashTable *formats)
{
	const struct file_event *source = perf_file__event(replay->file, index);
	struct recorded_event *recorded = &replay->events[index];

	if (source->attr.type == PERF_TYPE_TRACEPOINT) {
		if (!g_hash_table_size(formats))
			TRY(read_formats(replay->file, plan, formats));
		recorded->format =
			g_hash_table_lookup(formats, GSIZE_TO_POINTER(source->attr.config));
		if (!recorded->format)
			return error__new(ERROR_DAMAGED, "the format of an event is missing.");
		recorded->event = recorded->format->event;
		if (attr__skips_hits(&source->attr))
			log__note(
				replay->log,
				"perf sampled, as with -F, and so may have recorded only some hits of %s:%s.",
				recorded->event->group, recorded->event->name);
	} else if (attr__is_bpf_output(&source->attr)) {
		recorded->event = bpf_output__add_event(plan, source->name ?: "output");
		recorded->is_bpf_output = true;
	} else if (source->attr.type != PERF_TYPE_SOFTWARE ||
		   source->attr.config != PERF_COUNT_SW_DUMMY) {
		log__note(replay->log, "Leaving out %s, which is not a probe or a tracepoint.",
			  source->name ?: "an event");
	}
	return NULL;
}

static struct error *replay__read_events(struct replay *replay, struct plan *plan)
{
	g_autoptr(GHashTable) formats = g_hash_table_new(NULL, NULL);
	g_autoptr(GString) description = g_string_new(NULL);
	size_t most_arguments = 0;

	TRY(perf_file__open(replay->arena, replay->path, &replay->file));
	replay->events =
		arena__make(replay->arena, struct recorded_event, replay->file->events->len);
	TRY(replay__read_description(replay, description));
	replay->is_own = description->len;
	if (replay->is_own)
		TRY(replay__read_own_events(replay, description->str, plan));
	for (size_t i = 0; !replay->is_own && i < replay->file->events->len; i++)
		TRY(replay__read_perf_event(replay, i, plan, formats));
	ptr_array_for_each (const struct event, event, plan->events)
		most_arguments = MAX(most_arguments, event->argument_count);
	replay->values = arena__make(replay->arena, struct value, most_arguments);
	return NULL;
}

struct error *replay__open(const char *path, struct plan *plan, const struct log *log,
			   struct replay **ret)
{
	struct arena *arena = arena__new();
	autofree(replay) replay = arena__struct(
		arena, replay, arena, path, log, .comms = comm_table__new(arena, false),
		.stacks = { arena, arena__ptr_array(arena), arena__ptr_array(arena) });

	TRY(perf_file__blame(path, replay__read_events(replay, plan)));
	*ret = g_steal_pointer(&replay);
	return NULL;
}

void replay__free(struct replay *replay)
{
	if (replay)
		arena__free(replay->arena);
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
			     .task = replay->knows_task ? &replay->task : NULL,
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

static bool replay__includes(const struct replay *replay, uint32_t pid)
{
	array_for_each (const pid_t, traced, replay->options->pids)
		if ((uint32_t)*traced == pid)
			return true;
	return !replay->options->pids->len;
}

static struct error *replay__pass_hit(struct replay *replay, const struct perf_event_header *record,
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
	if (replay->options->query->needs_task_info && !replay->has_task_info)
		return error__new(
			ERROR_NOT_FOUND,
			"%s holds no uid, ppid or cgroup.\n"
			"Name one of them in --by or --if while recording, and it holds all three.",
			replay->path);
	if (replay->options->query->needs_stacks && replay->is_own)
		hit.stack = replay->stacks.latest;
	return sink__hit(replay->sink, &hit);
}

static struct error *replay__pass_sideband(struct replay *replay,
					   const struct perf_event_header *record, uint32_t event)
{
	struct sideband sideband;

	if (!sideband__parse(&perf_file__event(replay->file, event)->attr, record, &sideband))
		return replay__short_record();
	comm_table__update(replay->comms, &sideband);
	return sink__sideband(replay->sink, &sideband);
}

static struct error *replay__pass_lost(struct replay *replay, struct cursor body)
{
	const uint64_t count = cursor__number(&body, 8);
	const char *reason = cursor__string(&body);

	if (body.overran || strlen(reason) > REASON_LIMIT)
		return replay__short_record();
	for (const char *at = reason; *at; at++)
		if (!g_ascii_isprint(*at) || strchr("\"\\", *at))
			return error__new(ERROR_DAMAGED, "the reason for a loss is not text.");
	if (replay->options->pairs_anew && replay->has_passed_calls && loss__is_of_returns(reason))
		return NULL;
	/* Version 0.1.0 wrote the calls in flight at the end as lost. */
	if (strcmp(reason, "no return before the end") == 0)
		return NULL;
	return sink__lost(replay->sink, count, g_intern_string(reason));
}

static void replay__take_task(struct replay *replay, struct cursor body)
{
	const char *cgroup;

	replay->task.uid = cursor__number(&body, 4);
	replay->task.ppid = cursor__number(&body, 4);
	cgroup = cursor__string(&body);
	replay->knows_task = !body.overran;
	replay->has_task_info = true;
	replay->task.cgroup = replay->knows_task && *cgroup ? g_intern_string(cgroup) : NULL;
}

/* As perf_file__event_of(), for a sample or a call. */
static int replay__own_event_of(const struct replay *replay, const struct perf_event_header *record)
{
	/* Each starts with its event's ID, which is the index plus 1. */
	struct cursor body = record__body(record);
	const uint64_t event = cursor__number(&body, 8) - 1;

	return event < replay->file->events->len ? (int)event : -1;
}

static struct error *replay__pass_of_event(struct replay *replay,
					   const struct perf_event_header *record)
{
	const int event = replay__own_event_of(replay, record);

	if (event < 0)
		return replay__unknown_id();
	if (record->type != PERF_RECORD_SAMPLE &&
	    !(replay->events[event].event && replay->events[event].event->is_paired))
		return error__new(ERROR_DAMAGED, "a call belongs to an event that has none.");
	return replay__pass_hit(replay, record, event);
}

static struct error *replay__pass_own(struct replay *replay, const struct perf_event_header *record)
{
	switch (record->misc) {
	case OWN_CALL:
		replay->has_passed_calls = replay->options->calls;
		return replay->options->calls ? replay__pass_of_event(replay, record) : NULL;
	case OWN_LOST:
		return replay__pass_lost(replay, record__body(record));
	case OWN_TASK:
		replay__take_task(replay, record__body(record));
		return NULL;
	case OWN_FRAME:
	case OWN_STACK:
		return replay->options->query->needs_stacks
			       ? stack_reader__take(&replay->stacks, record)
			       : NULL;
	default:
		return NULL;
	}
}

static struct error *replay__run_own(struct replay *replay)
{
	for (const struct perf_event_header *record;;) {
		TRY(perf_file__next(replay->file, &record));
		if (!record)
			return NULL;
		if (record->type == PERF_RECORD_SAMPLE)
			TRY(replay__pass_of_event(replay, record));
		else if (record->type == RECORD_EVENT_TYPE)
			TRY(replay__pass_own(replay, record));
		else if (record__is_sideband(record))
			TRY(replay__pass_sideband(replay, record, 0));
	}
}

/*
 * perf keeps build IDs in a list of their own. Put into the mapping, one keeps a different file at
 * the same path from lending its names to the stacks.
 */
static struct error *replay__pass_mapping(struct replay *replay, const struct sideband *sideband)
{
	const struct mmap_record *old = (const void *)sideband->record;
	const bool is_old = old->header.type == PERF_RECORD_MMAP;
	const char *path = is_old ? old->path : ((const struct mmap2_record *)old)->path;
	const struct build_id_record *entry = g_hash_table_lookup(
		replay->file->build_ids,
		g_str_has_prefix(path, KERNEL_MAPPING_PREFIX) ? KERNEL_MAPPING_PREFIX : path);
	struct mmap2_record record = { 0 };

	if (!entry)
		return sink__sideband(replay->sink, sideband);
	memcpy(&record, old, is_old ? sizeof(*old) : sizeof(record));
	record.header.type = PERF_RECORD_MMAP2;
	record.header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	if (is_old && !(old->header.misc & PERF_RECORD_MISC_MMAP_DATA))
		record.protection = PROT_READ | PROT_EXEC;
	record.build_id_size = entry->build_id_size;
	memcpy(record.build_id, entry->build_id, sizeof(record.build_id));
	return synthesize__record(replay->sink, &sideband->origin, &record, sizeof(record), path);
}

static struct error *replay__deliver(void *context, const struct perf_event_header *record,
				     uint32_t event)
{
	struct replay *replay = context;
	struct sideband sideband;

	if (record->type == PERF_RECORD_SAMPLE)
		return replay__pass_hit(replay, record, event);
	if (!sideband__parse(&perf_file__event(replay->file, event)->attr, record, &sideband))
		return replay__short_record();
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return replay__pass_mapping(replay, &sideband);
	case PERF_RECORD_LOST:
		replay->lost_in_gaps += ((const struct lost_record *)record)->count;
		return sink__lost(replay->sink, ((const struct lost_record *)record)->count,
				  LOST_RING_FULL);
	case PERF_RECORD_LOST_SAMPLES:
		if (replay->events[event].event && !(record->misc & MISC_FILTERED_SAMPLES))
			replay->lost_in_all += ((const struct lost_samples_record *)record)->count;
		return NULL;
	default:
		return record__is_sideband(record) ? replay__pass_sideband(replay, record, event)
						   : NULL;
	}
}

static struct error *replay__queue(struct replay *replay, struct ordered_events *order,
				   const struct perf_event_header *record)
{
	int event;

	if (record->type == RECORD_FINISHED_ROUND)
		return ordered_events__end_round(order);
	if (record->type >= RECORD_FIRST_OF_PERF)
		return NULL;
	event = perf_file__event_of(replay->file, record);
	/* Sideband may come from an event that perf kept for itself. */
	if (event < 0)
		return record->type == PERF_RECORD_SAMPLE ? replay__unknown_id() : NULL;
	return ordered_events__add(
		order, record, record__time(&perf_file__event(replay->file, event)->attr, record),
		event);
}

static struct error *replay__run_perf(struct replay *replay)
{
	autofree(ordered_events) order = ordered_events__new(replay__deliver, replay);

	for (const struct perf_event_header *record;;) {
		TRY(perf_file__next(replay->file, &record));
		if (!record)
			break;
		TRY(replay__queue(replay, order, record));
	}
	TRY(ordered_events__finish(order));
	/* No record marks a gap at the very end. */
	if (replay->lost_in_all > replay->lost_in_gaps)
		return sink__lost(replay->sink, replay->lost_in_all - replay->lost_in_gaps,
				  LOST_RING_FULL);
	return NULL;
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

static struct error *replay__decode(struct replay *replay, const struct perf_event_header *record,
				    struct replay_record *ret)
{
	const bool is_own = replay->is_own && record->type == RECORD_EVENT_TYPE;
	int event;

	*ret = (struct replay_record){ .sideband.record = record,
				       .own_kind = is_own ? record->misc : 0 };
	ret->is_sample = record->type == PERF_RECORD_SAMPLE || ret->own_kind == OWN_CALL;
	if (!ret->is_sample && record->type >= RECORD_FIRST_OF_PERF)
		return NULL;
	event = ret->is_sample && replay->is_own ? replay__own_event_of(replay, record)
						 : perf_file__event_of(replay->file, record);
	if (ret->is_sample && event < 0)
		return replay__unknown_id();
	if (ret->is_sample ? replay__make_hit(replay, record, event, &ret->hit)
			   : sideband__parse(&perf_file__event(replay->file, MAX(event, 0))->attr,
					     record, &ret->sideband))
		return NULL;
	return replay__short_record();
}

struct error *replay__next_record(struct replay *replay, struct replay_record *ret)
{
	const struct perf_event_header *record;

	TRY(perf_file__next(replay->file, &record));
	ret->sideband.record = NULL;
	return record ? replay__decode(replay, record, ret) : NULL;
}
