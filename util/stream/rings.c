/*
 * Each ring is in time order by itself, so the rings are merged in place. A record is stamped a
 * little before it can be read, and so the newest are held back until no CPU can still be writing
 * an older one, unless their ring needs the room.
 */
#include <errno.h>
#include <sched.h>
#include <sys/epoll.h>
#include <time.h>

#include "util/base/array.h"
#include "util/stream/rings_private.h"
#include "util/stream/sample.h"
#include "util/stream/synthesize.h"
#include "util/stream/tasks.h"

enum {
	HOLD_BACK_NS = 50 * 1000 * 1000,
	USER_STACK_SIZE = 16 << 10,
	/* The rings of a machine share this much memory, within these bounds for each. */
	RINGS_BUDGET = 32 << 20,
	RING_MIN = 1 << 20,
	RING_MAX = 8 << 20,
	STACKS_FACTOR = 4,
};

static uint64_t general_registers(const struct arch *arch)
{
	uint64_t mask = 0;

	for (size_t i = 0; arch && i <= arch->program_counter; i++)
		if (arch->registers[i].name)
			mask |= UINT64_C(1) << arch->registers[i].perf_index;
	return mask;
}

static struct perf_event_attr common_attr(bool stacks)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_period = 1,
		/* Without PERIOD, a tracepoint that counts in larger steps repeats its sample. */
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW,
		.read_format = PERF_FORMAT_LOST,
		.disabled = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};

	if (stacks) {
		attr.sample_type |=
			PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = general_registers(arch__of_running_kernel());
		attr.sample_stack_user = USER_STACK_SIZE;
	}
	return attr;
}

static struct perf_event_attr dummy_attr(const struct rings *rings)
{
	struct perf_event_attr attr = rings->attr;

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	return attr;
}

/* Events count their own lost samples from Linux 6.0. Any other failure shows again later. */
static bool rings__can_count_lost(const struct rings *rings)
{
	const struct perf_event_attr attr = dummy_attr(rings);
	autoclose int fd = perf_event__open(&attr, -1, sched_getcpu());

	return fd >= 0 || errno != EINVAL;
}

struct error *rings__new(const struct rings_options *options, struct rings **ret)
{
	autofree(rings) rings = g_new0(struct rings, 1);

	rings->options = *options;
	rings->attr = common_attr(options->stacks);
	if (options->mappings) /* a tracepoint has no address but this */
		rings->attr.sample_type |= PERF_SAMPLE_IP;
	if (!rings__can_count_lost(rings))
		rings->attr.read_format = 0;
	rings->cpus = array__new(struct ring);
	g_array_set_clear_func(rings->cpus, (GDestroyNotify)ring__exit);
	rings->feeds = g_ptr_array_new();
	rings->feeds_by_id = g_hash_table_new(NULL, NULL);
	rings->tasks = tasks__new(true);
	rings->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (rings->epoll_fd < 0)
		return error__system(errno, "Cannot watch the ring buffers");
	*ret = g_steal_pointer(&rings);
	return NULL;
}

void rings__free(struct rings *rings)
{
	if (!rings)
		return;
	feed__free(rings->sideband);
	feed__free(rings->code_sideband);
	g_array_unref(rings->cpus);
	g_ptr_array_unref(rings->feeds);
	g_hash_table_unref(rings->feeds_by_id);
	tasks__free(rings->tasks);
	fd__close(&rings->epoll_fd);
	g_free(rings);
}

struct perf_event_attr rings__attr(const struct rings *rings)
{
	return rings->attr;
}

int rings__fd(const struct rings *rings)
{
	return rings->epoll_fd;
}

static size_t rings__size_each(const struct rings *rings, size_t cpu_count)
{
	size_t size = RING_MAX;

	while (size > RING_MIN && size * cpu_count > RINGS_BUDGET)
		size /= 2;
	return rings->options.stacks ? size * STACKS_FACTOR : size;
}

struct error *rings__map(struct rings *rings)
{
	g_autoptr(GArray) cpus = NULL;

	if (rings->cpus->len)
		return NULL;
	cpus = cpus__present();
	array_for_each (const int, cpu, cpus) {
		struct ring ring = { .fd = -1 };
		struct error *err;

		while (rings->cpus->len < (size_t)*cpu)
			g_array_append_val(rings->cpus, ring);
		err = ring__init(&ring, &rings->attr, *cpu, rings__size_each(rings, cpus->len));
		g_array_append_val(rings->cpus, ring);
		if (!err && epoll_ctl(rings->epoll_fd, EPOLL_CTL_ADD, ring.fd,
				      &(struct epoll_event){ .events = EPOLLIN }))
			err = error__system(errno, "Cannot watch the ring buffers");
		if (err) {
			g_array_set_size(rings->cpus, 0);
			return err;
		}
	}
	return NULL;
}

/* Names are read now, since a thread may be gone by the time that its hits are. */
static struct error *rings__meet_tasks(struct rings *rings, struct sink *sink)
{
	const struct followed *followed = rings->options.followed;
	g_autoptr(GArray) tids = followed__threads(followed);

	array_for_each (const pid_t, tid, tids)
		tasks__comm(rings->tasks, *tid);
	if (!rings->options.mappings || followed->kind == FOLLOW_COMMAND)
		return NULL;
	if (followed->kind == FOLLOW_MACHINE)
		return synthesize__all_processes(sink);
	for (size_t i = 0; i < followed->pid_count; i++)
		TRY(synthesize__process(sink, followed->pids[i]));
	return NULL;
}

/* Switches off the newest bit that an older kernel may have refused. False if none is left. */
static bool rings__ask_for_less(const struct rings *rings, struct perf_event_attr *attr)
{
	if (!attr->ksymbol)
		return false;
	log__verbose(rings->options.log, "The kernel refused the attribute: switching off %s",
		     attr->bpf_event ? "bpf_event" : "ksymbol");
	if (attr->bpf_event)
		attr->bpf_event = 0;
	else
		attr->ksymbol = 0;
	return true;
}

/* Any task may run a BPF program that another loaded, and a kernel thread unloads it. */
static struct error *rings__follow_code(struct rings *rings, struct sink *sink)
{
	struct perf_event_attr attr = dummy_attr(rings);
	struct error *err;

	attr.ksymbol = 1;
	attr.bpf_event = rings->options.bpf_events;
	while ((err = feed__open(rings, &attr, FEED_EVERY_CPU, NULL, &rings->code_sideband))) {
		if (err->errnum != EINVAL || !rings__ask_for_less(rings, &attr))
			return err;
		error__free(err);
	}
	TRY(feed__enable(rings->code_sideband));
	return rings->options.bpf_events ? synthesize__bpf_programs(sink) : NULL;
}

struct error *rings__start(struct rings *rings, struct sink *sink)
{
	struct perf_event_attr attr = dummy_attr(rings);

	/* Totals from the kernel need no rings. */
	if (!rings->feeds->len && !rings->options.bpf_events)
		return NULL;
	attr.task = attr.comm = attr.comm_exec = 1;
	attr.mmap = attr.mmap2 = rings->options.mappings;

	TRY(feed__open(rings, &attr, FEED_FOLLOWED, NULL, &rings->sideband));
	TRY(feed__enable(rings->sideband));
	if (rings->options.bpf_events || rings->options.stacks)
		TRY(rings__follow_code(rings, sink));
	return rings__meet_tasks(rings, sink);
}

/* An interrupt, or a CPU that stalled for long, can bring a record whose time has passed. */
static void rings__place(struct rings *rings, const struct ring *ring, struct origin *origin)
{
	rings->time = MAX(rings->time, ring->time);
	origin->time_ns = rings->time;
	origin->cpu = ring - (const struct ring *)(void *)rings->cpus->data;
}

static struct error *rings__pass_sample(struct rings *rings, const struct ring *ring,
					struct sink *sink)
{
	struct decoder *decoder;
	struct sample sample;
	struct hit hit;

	if (!sample__parse(&rings->attr, ring->record, &sample))
		return sink__lost(sink, 1, "damaged sample");
	rings__place(rings, ring, &sample.origin);
	decoder = rings__route(rings, sample.id, &sample.origin);
	if (!decoder)
		return NULL;
	hit = (struct hit){ .origin = sample.origin,
			    .comm = tasks__comm(rings->tasks, sample.origin.tid),
			    .ip = sample.ip,
			    .raw_stack = sample.stack };
	return decoder->decode(decoder, sample.raw, sample.raw_size, &hit, sink);
}

static struct error *rings__pass_sideband(struct rings *rings, const struct ring *ring,
					  struct sink *sink)
{
	struct sideband sideband;

	if (!sideband__parse(&rings->attr, ring->record, &sideband))
		return NULL;
	rings__place(rings, ring, &sideband.origin);
	tasks__update(rings->tasks, &sideband);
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
	return count ? sink__lost(sink, count, LOST_RING_FULL) : NULL;
}

static struct error *rings__pass(struct rings *rings, const struct ring *ring, struct sink *sink)
{
	if (ring->record->type == PERF_RECORD_SAMPLE)
		return rings__pass_sample(rings, ring, sink);
	if (ring->record->type == PERF_RECORD_LOST)
		return rings__pass_lost(rings, ((const struct lost_record *)ring->record)->count,
					sink);
	return record__is_sideband(ring->record) ? rings__pass_sideband(rings, ring, sink) : NULL;
}

/* The ring with the oldest record, and how far it can be read before another has its turn. */
struct turn {
	struct ring *ring;
	uint64_t until;
	const struct ring *crowded; /* one that cannot wait for the horizon, or NULL */
};

static bool ring__is_crowded(const struct ring *ring)
{
	return ring && ring__backlog(ring) > ring->size / 8;
}

static struct turn rings__next_turn(const struct rings *rings)
{
	struct turn turn = { .until = UINT64_MAX };

	array_for_each (struct ring, ring, rings->cpus) {
		if (!ring->record)
			continue;
		if (ring__is_crowded(ring))
			turn.crowded = ring;
		if (turn.ring)
			turn.until = MIN(turn.until, MAX(ring->time, turn.ring->time));
		if (!turn.ring || ring->time < turn.ring->time)
			turn.ring = ring;
	}
	return turn;
}

static bool turn__goes_on(const struct turn *turn, uint64_t horizon)
{
	const struct ring *ring = turn->ring;

	return ring && ring->record && ring->time <= turn->until &&
	       (ring->time <= horizon || ring__is_crowded(turn->crowded));
}

static struct error *rings__read_until(struct rings *rings, uint64_t horizon, struct sink *sink)
{
	array_for_each (struct ring, ring, rings->cpus)
		ring__refresh(ring, &rings->attr);
	for (;;) {
		const struct turn turn = rings__next_turn(rings);

		if (!turn__goes_on(&turn, horizon))
			return NULL;
		do {
			TRY(rings__pass(rings, turn.ring, sink));
			ring__advance(turn.ring, &rings->attr);
		} while (turn__goes_on(&turn, horizon));
	}
}

struct error *rings__read(struct rings *rings, struct sink *sink)
{
	return rings__read_until(rings, g_get_monotonic_time() * 1000 - HOLD_BACK_NS, sink);
}

struct error *rings__drain(struct rings *rings, struct sink *sink)
{
	if (rings->sideband)
		feed__disable(rings->sideband);
	if (rings->code_sideband)
		feed__disable(rings->code_sideband);
	TRY(rings__read_until(rings, UINT64_MAX, sink));
	return rings->attr.read_format ? rings__pass_lost(rings, UINT64_MAX, sink) : NULL;
}
