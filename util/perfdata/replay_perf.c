/* Reads what `perf record` wrote of probes, tracepoints and bpf-output. */
#include <sys/mman.h>

#include "util/base/array.h"
#include "util/perf/bpf_output.h"
#include "util/perf/sample.h"
#include "util/perf/synthesize.h"
#include "util/perfdata/bytes.h"
#include "util/perfdata/ordered_events.h"
#include "util/perfdata/replay_private.h"
#include "util/perfdata/tracing_data.h"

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

struct error *replay__read_perf_events(struct replay *replay, struct plan *plan)
{
	g_autoptr(GHashTable) formats = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < replay->file->events->len; i++)
		TRY(replay__read_perf_event(replay, i, plan, formats));
	return NULL;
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

struct error *replay__run_perf(struct replay *replay)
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
