/*
 * Puts the records of `perf record` in time order. It writes the rings one after the other, and
 * marks each round of that; nothing after a round is older than the round before it.
 */
#pragma once

#include "util/base/error.h"
#include "util/base/scope.h"
#include "util/perfdata/layout.h"

struct order;

/* @event is what came with the record. */
typedef struct error *order_deliver(void *context, const struct perf_event_header *record,
				    uint32_t event);

struct order *order__new(order_deliver *deliver, void *context);
void order__free(struct order *order);
DEFINE_AUTOFREE(order)

/* Copies @record. With a time of 0 it stays behind the record before it. */
must_check struct error *order__add(struct order *order, const struct perf_event_header *record,
				    uint64_t time, uint32_t event);
must_check struct error *order__end_round(struct order *order);
must_check struct error *order__finish(struct order *order);
