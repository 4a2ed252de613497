/* What the rings and their evsels know of each other. */
#pragma once

#include "util/perf/ring.h"
#include "util/perf/rings.h"

struct rings {
	struct rings_options options;
	struct perf_event_attr attr;
	GArray *cpus; /* of struct ring, by CPU number; empty until the first evsel opens */
	GPtrArray *queues;
	struct ring_queue *own_queues;
	struct sink *listener; /* or NULL */
	int epoll_fd;
	GPtrArray *evsels;
	GHashTable *evsels_by_id;
	struct evsel *latest_evsel; /* of @latest_id */
	uint64_t latest_id;
	struct evsel *sideband, *ksymbols;
	struct comm_table *comms;
	int64_t started_us; /* or 0 if nothing is to be read */
	uint64_t time; /* of the last record passed on */
	uint64_t lost, lost_reported;
};

must_check struct error *rings__map(struct rings *rings);
must_check struct error *rings__add_own_queues(struct rings *rings);

/* Another thread may take the ID of one that has ended, and bring an event of its own. */
void rings__forget_thread(struct rings *rings, uint32_t tid);

/* Returns the decoder of a sample, or NULL if the sample is to be dropped. */
struct sample_decoder *rings__route(struct rings *rings, uint64_t id, const struct origin *origin);

/* How many records of @evsel found a ring full. */
uint64_t evsel__count_lost(const struct evsel *evsel);
