/* From the records in the rings to hits, sideband and losses. */
#include <sys/epoll.h>

#include "util/base/array.h"
#include "util/perf/comm_table.h"
#include "util/perf/rings_private.h"
#include "util/perf/sample.h"

enum {
	LONGEST_PAUSE_MS = 50,
	PAUSE_SHARE = 8,
};

struct ring_queue {
	struct cpu_queue queue;
	struct rings *rings;
	struct ring *ring;
};

/* An interrupt, or a CPU that stalled for long, can bring a record whose time has passed. */
static void rings__place(struct rings *rings, const struct cpu_queue *queue, struct origin *origin)
{
	rings->time = MAX(rings->time, queue->time);
	origin->time_ns = rings->time;
	origin->cpu = queue->cpu;
}

void rings__identify(struct rings *rings, const struct cpu_queue *queue, struct hit *hit)
{
	rings__place(rings, queue, &hit->origin);
	hit->comm = comm_table__lookup(rings->comms, hit->origin.tid);
}

bool rings__has_lost_sideband(const struct rings *rings)
{
	return rings->attr.read_format ? evsel__count_lost(rings->sideband) : rings->lost_reported;
}

static struct error *rings__pass_sample(struct rings *rings, const struct ring_queue *own,
					struct sink *sink)
{
	struct sample_decoder *decoder;
	struct sample sample;
	struct hit hit;

	if (!sample__parse(&rings->attr, own->ring->record, &sample))
		return sink__lost(sink, 1, "damaged sample");
	rings__place(rings, &own->queue, &sample.origin);
	decoder = rings__route(rings, sample.id, &sample.origin);
	if (!decoder)
		return NULL;
	hit = (struct hit){ .origin = sample.origin,
			    .comm = comm_table__lookup(rings->comms, sample.origin.tid),
			    .ip = sample.ip,
			    .raw_stack = sample.stack };
	return decoder->decode(decoder, sample.raw, sample.raw_size, &hit, sink);
}

static struct error *rings__pass_sideband(struct rings *rings, const struct ring_queue *own,
					  struct sink *sink)
{
	struct sideband sideband;

	if (!sideband__parse(&rings->attr, own->ring->record, &sideband))
		return NULL;
	rings__place(rings, &own->queue, &sideband.origin);
	comm_table__update(rings->comms, &sideband);
	if (sideband.record->type == PERF_RECORD_EXIT)
		rings__forget_thread(rings, sideband.origin.tid);
	TRY(sink__sideband(rings->listener, &sideband));
	return sink__sideband(sink, &sideband);
}

/*
 * A LOST record says where the gap is, but it counts sideband too, and none comes after the last
 * gap. So the number is the evsels' own, of which at most @limit belong here.
 */
static struct error *rings__pass_lost(struct rings *rings, uint64_t limit, struct sink *sink)
{
	uint64_t count = limit;

	if (rings->attr.read_format) {
		if (rings->lost - rings->lost_reported < limit) {
			rings->lost = 0;
			ptr_array_for_each (const struct evsel, evsel, rings->evsels)
				rings->lost += evsel__count_lost(evsel);
		}
		count = MIN(limit, rings->lost - rings->lost_reported);
	}
	rings->lost_reported += count;
	return sink__lost(sink, count, LOST_RING_FULL);
}

static struct error *rings__pass(struct rings *rings, const struct ring_queue *own,
				 struct sink *sink)
{
	if (own->ring->record->type == PERF_RECORD_SAMPLE)
		return rings__pass_sample(rings, own, sink);
	if (own->ring->record->type == PERF_RECORD_LOST)
		return rings__pass_lost(
			rings, ((const struct lost_record *)own->ring->record)->count, sink);
	return record__is_sideband(own->ring->record) ? rings__pass_sideband(rings, own, sink)
						      : NULL;
}

static void ring_queue__update(struct ring_queue *own)
{
	own->queue.has_record = own->ring->record;
	own->queue.time = own->ring->time;
	own->queue.is_crowded = ring__backlog(own->ring) > own->ring->size / RING_WAKE_SHARE;
}

static void ring_queue__refresh(struct cpu_queue *queue)
{
	struct ring_queue *own = (struct ring_queue *)queue;

	ring__refresh(own->ring, &own->rings->attr);
	ring_queue__update(own);
}

static struct error *ring_queue__pass(struct cpu_queue *queue, struct sink *sink)
{
	struct ring_queue *own = (struct ring_queue *)queue;

	TRY(rings__pass(own->rings, own, sink));
	ring__advance(own->ring, &own->rings->attr);
	ring_queue__update(own);
	return NULL;
}

struct error *rings__add_own_queues(struct rings *rings)
{
	static const struct cpu_queue_ops ops = { ring_queue__refresh, ring_queue__pass };

	rings->own_queues = g_new(struct ring_queue, rings->cpus->len);
	for (uint32_t cpu = 0; cpu < rings->cpus->len; cpu++) {
		struct ring *ring = &g_array_index(rings->cpus, struct ring, cpu);

		rings->own_queues[cpu] = (struct ring_queue){ { &ops, .cpu = cpu }, rings, ring };
		if (ring->fd >= 0)
			TRY(rings__add_queue(rings, &rings->own_queues[cpu].queue, ring->fd));
	}
	return NULL;
}

/* It grows with the run's age, so that the first hits show at once. */
int rings__pause_ms(const struct rings *rings)
{
	const int64_t age_ms = (g_get_monotonic_time() - rings->started_us) / 1000;

	return (int)CLAMP(age_ms / PAUSE_SHARE, 1, LONGEST_PAUSE_MS);
}

struct error *rings__read(struct rings *rings, struct sink *sink)
{
	struct epoll_event woken[64];

	epoll_wait(rings->epoll_fd, woken, G_N_ELEMENTS(woken), 0);
	return cpu_queues__merge(rings->queues, rings__pause_ms(rings) * UINT64_C(1000000), sink);
}

struct error *rings__drain(struct rings *rings, struct sink *sink)
{
	if (rings->sideband)
		evsel__disable(rings->sideband);
	TRY(cpu_queues__merge(rings->queues, 0, sink));
	return rings->attr.read_format ? rings__pass_lost(rings, UINT64_MAX, sink) : NULL;
}
