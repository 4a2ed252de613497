#include <errno.h>
#include <sched.h>
#include <sys/epoll.h>
#include <time.h>

#include "util/base/array.h"
#include "util/perf/comm_table.h"
#include "util/perf/rings_private.h"
#include "util/perf/synthesize.h"

enum {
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
	rings->queues = g_ptr_array_new();
	rings->evsels = g_ptr_array_new();
	rings->evsels_by_id = g_hash_table_new(NULL, NULL);
	rings->comms = comm_table__new(true);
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
	evsel__free(rings->sideband);
	evsel__free(rings->ksymbols);
	g_array_unref(rings->cpus);
	g_free(rings->own_queues);
	g_ptr_array_unref(rings->queues);
	g_ptr_array_unref(rings->evsels);
	g_hash_table_unref(rings->evsels_by_id);
	comm_table__free(rings->comms);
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

struct error *rings__add_queue(struct rings *rings, struct cpu_queue *queue, int fd)
{
	if (epoll_ctl(rings->epoll_fd, EPOLL_CTL_ADD, fd,
		      &(struct epoll_event){ .events = EPOLLIN | EPOLLET }))
		return error__system(errno, "Cannot watch the ring buffers");
	g_ptr_array_add(rings->queues, queue);
	return NULL;
}

void rings__remove_queue(struct rings *rings, struct cpu_queue *queue)
{
	g_ptr_array_remove(rings->queues, queue);
}

void rings__set_listener(struct rings *rings, struct sink *listener)
{
	rings->listener = listener;
}

static struct error *rings__map_each(struct rings *rings, const GArray *cpus)
{
	array_for_each (const int, cpu, cpus) {
		struct ring ring = { .fd = -1 };

		while (rings->cpus->len < (size_t)*cpu)
			g_array_append_val(rings->cpus, ring);
		TRY(ring__init(&ring, &rings->attr, *cpu, rings__size_each(rings, cpus->len)));
		g_array_append_val(rings->cpus, ring);
	}
	return NULL;
}

struct error *rings__map(struct rings *rings)
{
	g_autoptr(GArray) cpus = NULL;
	struct error *err;

	if (rings->cpus->len)
		return NULL;
	cpus = cpus__present();
	err = rings__map_each(rings, cpus);
	if (err)
		g_array_set_size(rings->cpus, 0);
	return err;
}

/* Names are read now, since a thread may be gone by the time that its hits are. */
static struct error *rings__synthesize_tasks(struct rings *rings, struct sink *sink)
{
	const struct traced_tasks *traced = rings->options.traced;
	g_autoptr(GArray) tids = traced_tasks__threads(traced);

	array_for_each (const pid_t, tid, tids)
		comm_table__lookup(rings->comms, *tid);
	if (!rings->options.mappings || traced->kind == TRACED_COMMAND)
		return NULL;
	if (traced->kind == TRACED_MACHINE)
		return synthesize__all_processes(sink);
	for (size_t i = 0; i < traced->pid_count; i++)
		TRY(synthesize__process(sink, traced->pids[i]));
	return NULL;
}

/* Switches off the newest bit that an older kernel may have refused. False if none is left. */
static bool rings__drop_attr_bit(const struct rings *rings, struct perf_event_attr *attr)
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
static struct error *rings__watch_ksymbols(struct rings *rings, struct sink *sink)
{
	struct perf_event_attr attr = dummy_attr(rings);
	struct error *err;

	attr.ksymbol = 1;
	attr.bpf_event = rings->options.bpf_events;
	while ((err = evsel__open(rings, &attr, EVSEL_EVERY_CPU, NULL, &rings->ksymbols))) {
		if (err->errnum != EINVAL || !rings__drop_attr_bit(rings, &attr))
			return err;
		error__free(err);
	}
	TRY(evsel__enable(rings->ksymbols));
	return rings->options.bpf_events ? synthesize__bpf_programs(sink) : NULL;
}

struct error *rings__start(struct rings *rings, struct sink *sink)
{
	struct perf_event_attr attr = dummy_attr(rings);

	/* Totals from the kernel need no rings. */
	if (!rings->evsels->len && !rings->queues->len && !rings->options.bpf_events)
		return NULL;
	rings->started_us = g_get_monotonic_time();
	attr.task = attr.comm = attr.comm_exec = 1;
	attr.mmap = attr.mmap2 = rings->options.mappings;

	TRY(evsel__open(rings, &attr, EVSEL_TRACED_TASKS, NULL, &rings->sideband));
	TRY(evsel__enable(rings->sideband));
	if (rings->options.bpf_events || rings->options.stacks)
		TRY(rings__watch_ksymbols(rings, sink));
	TRY(rings__add_own_queues(rings));
	return rings__synthesize_tasks(rings, sink);
}
