/* Reads what --record wrote, which is in time order already. */
#include "util/base/array.h"
#include "util/hit/calls.h"
#include "util/perf/bpf_output.h"
#include "util/perf/sample.h"
#include "util/perfdata/bytes.h"
#include "util/perfdata/description.h"
#include "util/perfdata/replay_private.h"
#include "util/perfdata/stacks.h"

enum {
	DESCRIPTION_LIMIT = 256 << 20,
	REASON_LIMIT = 80,
};

static struct error *replay__read_description(struct replay *replay, GString *text)
{
	const struct perf_event_header *record;

	while (text->len < DESCRIPTION_LIMIT) {
		struct bytes body;

		TRY(perf_file__next(replay->file, &record));
		if (record && record->type == RECORD_FINISHED_ROUND)
			continue;
		if (!record || record->type != RECORD_EVENT_TYPE || record->misc != OWN_DESCRIPTION)
			break;
		body = record__body(record);
		g_string_append_len(text, body.at, strnlen(body.at, body.left));
	}
	record_stream__repeat(replay->file->stream);
	return text->len ? NULL : error__new(ERROR_ABSENT, "It has no description.");
}

struct error *replay__read_own_events(struct replay *replay, struct plan *plan)
{
	g_autoptr(GString) text = g_string_new(NULL);

	TRY(replay__read_description(replay, text));
	TRY(description__read(text->str, plan));
	if (plan->events->len > replay->file->events->len)
		return error__new(ERROR_DAMAGED, "it describes more events than it lists.");
	ptr_array_for_each (struct event, event, plan->events)
		replay->events[event->index] =
			(struct recorded_event){ event, NULL, event__is_bpf_output(event) };
	return NULL;
}

static struct error *replay__pass_lost(struct replay *replay, struct bytes body)
{
	const uint64_t count = bytes__number(&body, 8);
	const char *reason = bytes__string(&body);

	if (body.overran || strlen(reason) > REASON_LIMIT)
		return replay__short_record();
	for (const char *at = reason; *at; at++)
		if (!g_ascii_isprint(*at) || strchr("\"\\", *at))
			return error__new(ERROR_DAMAGED, "the reason for a loss is not text.");
	if (replay->options->pairs_anew && replay->has_passed_calls && loss__is_of_returns(reason))
		return NULL;
	return sink__lost(replay->sink, count, g_intern_string(reason));
}

int replay__own_event_of(const struct replay *replay, const struct perf_event_header *record)
{
	/* Each starts with its event's ID, which is the index plus 1. */
	struct bytes body = record__body(record);
	const uint64_t event = bytes__number(&body, 8) - 1;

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
	case OWN_FRAME:
	case OWN_STACK:
		return replay->options->query->needs_stacks
			       ? stack_reader__take(replay->stacks, record)
			       : NULL;
	default:
		return NULL;
	}
}

struct error *replay__run_own(struct replay *replay)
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
