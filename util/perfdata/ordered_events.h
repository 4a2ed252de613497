/*
 * Puts the records of `perf record` in time order. It writes the rings one after the other, and
 * marks each round of that; nothing after a round is older than the round before it.
 */
#pragma once

#include "util/base/error.h"
#include "util/base/scope.h"
#include "util/perfdata/file_format.h"

struct ordered_events;

/* @event is what came with the record. */
typedef struct error *ordered_events_deliver(void *context, const struct perf_event_header *record,
					     uint32_t event);

struct ordered_events *ordered_events__new(ordered_events_deliver *deliver, void *context);
void ordered_events__free(struct ordered_events *order);
DEFINE_AUTOFREE(ordered_events)

/* Copies @record. With a time of 0 it stays behind the record before it. */
must_check struct error *ordered_events__add(struct ordered_events *order,
					     const struct perf_event_header *record, uint64_t time,
					     uint32_t event);
must_check struct error *ordered_events__end_round(struct ordered_events *order);
must_check struct error *ordered_events__finish(struct ordered_events *order);
