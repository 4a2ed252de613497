/* From the records in the rings to hits, sideband and losses. */
#include <sys/epoll.h>

#include "util/base/array.h"
#include "util/perf/rings_private.h"
#include "util/perf/sample.h"
#include "util/perf/tasks.h"

enum {
	LONGEST_PAUSE_MS = 50,
	PAUSE_SHARE = 8,
};

struct ring_lane {
	struct lane lane;
	struct rings *rings;
	struct ring *ring;
};

/* An interrupt, or a CPU that stalled for long, can bring a record whose time has passed. */
static void rings__place(struct rings *rings, const struct lane *lane, struct origin *origin)
{
	rings->time = MAX(rings->time, lane->time);
	origin->time_ns = rings->time;
	origin->cpu = lane->cpu;
}

void rings__identify(struct rings *rings, const struct lane *lane, struct hit *hit)
{
	rings__place(rings, lane, &hit->origin);
	hit->comm = tasks__comm(rings->tasks, hit->origin.tid);
}

bool rings__has_lost_sideband(const struct rings *rings)
{
	return rings->attr.read_format ? feed__count_lost(rings->sideband) : rings->lost_reported;
}

static struct error *rings__pass_sample(struct rings *rings, const struct ring_lane *own,
					struct sink *sink)
{
	struct decoder *decoder;
	struct sample sample;
	struct hit hit;

	if (!sample__parse(&rings->attr, own->ring->record, &sample))
		return sink__lost(sink, 1, "damaged sample");
	rings__place(rings, &own->lane, &sample.origin);
	decoder = rings__route(rings, sample.id, &sample.origin);
	if (!decoder)
		return NULL;
	hit = (struct hit){ .origin = sample.origin,
			    .comm = tasks__comm(rings->tasks, sample.origin.tid),
			    .ip = sample.ip,
			    .raw_stack = sample.stack };
	return decoder->decode(decoder, sample.raw, sample.raw_size, &hit, sink);
}

static struct error *rings__pass_sideband(struct rings *rings, const struct ring_lane *own,
					  struct sink *sink)
{
	struct sideband sideband;

	if (!sideband__parse(&rings->attr, own->ring->record, &sideband))
		return NULL;
	rings__place(rings, &own->lane, &sideband.origin);
	tasks__update(rings->tasks, &sideband);
	if (sideband.record->type == PERF_RECORD_EXIT)
		rings__forget_thread(rings, sideband.origin.tid);
	TRY(sink__sideband(rings->listener, &sideband));
	return sink__sideband(sink, &sideband);
}

/*
 * A LOST record says where the gap is, but it counts sideband too, and none comes after the last
 * gap. So the number is the feeds' own, of which at most @limit belong here.
 */
static struct error *rings__pass_lost(struct rings *rings, uint64_t limit, struct sink *sink)
{
	uint64_t count = limit;

	if (rings->attr.read_format) {
		if (rings->lost - rings->lost_reported < limit) {
			rings->lost = 0;
			ptr_array_for_each (const struct feed, feed, rings->feeds)
				rings->lost += feed__count_lost(feed);
		}
		count = MIN(limit, rings->lost - rings->lost_reported);
	}
	rings->lost_reported += count;
	return sink__lost(sink, count, LOST_RING_FULL);
}

static struct error *rings__pass(struct rings *rings, const struct ring_lane *own,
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

static void ring_lane__update(struct ring_lane *own)
{
	own->lane.has_record = own->ring->record;
	own->lane.time = own->ring->time;
	own->lane.is_crowded = ring__backlog(own->ring) > own->ring->size / RING_WAKE_SHARE;
}

static void ring_lane__refresh(struct lane *lane)
{
	struct ring_lane *own = (struct ring_lane *)lane;

	ring__refresh(own->ring, &own->rings->attr);
	ring_lane__update(own);
}

static struct error *ring_lane__pass(struct lane *lane, struct sink *sink)
{
	struct ring_lane *own = (struct ring_lane *)lane;

	TRY(rings__pass(own->rings, own, sink));
	ring__advance(own->ring, &own->rings->attr);
	ring_lane__update(own);
	return NULL;
}

struct error *rings__add_own_lanes(struct rings *rings)
{
	static const struct lane_ops ops = { ring_lane__refresh, ring_lane__pass };

	rings->own_lanes = g_new(struct ring_lane, rings->cpus->len);
	for (uint32_t cpu = 0; cpu < rings->cpus->len; cpu++) {
		struct ring *ring = &g_array_index(rings->cpus, struct ring, cpu);

		rings->own_lanes[cpu] = (struct ring_lane){ { &ops, .cpu = cpu }, rings, ring };
		if (ring->fd >= 0)
			TRY(rings__add_lane(rings, &rings->own_lanes[cpu].lane, ring->fd));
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
	return lanes__merge(rings->lanes, rings__pause_ms(rings) * UINT64_C(1000000), sink);
}

struct error *rings__drain(struct rings *rings, struct sink *sink)
{
	if (rings->sideband)
		feed__disable(rings->sideband);
	TRY(lanes__merge(rings->lanes, 0, sink));
	return rings->attr.read_format ? rings__pass_lost(rings, UINT64_MAX, sink) : NULL;
}
