/*
 * A dummy event owns each CPU's ring, and every evsel redirects its output there. All share one
 * sample_type, so a record is parsed before its ID says whose it is. The rings are read as per-CPU
 * queues, merged by time: samples go to their evsel's decoder, and the rest is sideband or a loss.
 *
 * A task's events outlast a CPU's time offline, and CPU-wide ones do not. Those are opened again
 * when the CPU is back, with the filter, the state and the places in BPF maps that they had.
 */
#include "util/perf/rings.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <time.h>

#include "util/base/array.h"
#include "util/base/fd_store.h"
#include "util/base/file.h"
#include "util/base/glob.h"
#include "util/base/proc.h"
#include "util/perf/comm_table.h"
#include "util/perf/cpus.h"
#include "util/perf/describe.h"
#include "util/perf/ring.h"
#include "util/perf/sample.h"
#include "util/perf/synthesize.h"

enum {
	/* The rings of a machine share this much memory, within these bounds for each. */
	RINGS_BUDGET = 32 << 20,
	RING_MIN = 256 << 10,
	RING_MAX = 8 << 20,
	SIDEBAND_RING_MAX = 1 << 20,
	RING_LEAST = 16 << 10, /* where no more may be locked */
	STACKS_FACTOR = 4,
	CPU_CHECK_US = G_USEC_PER_SEC, /* for the changes that no uevent tells of */
	LONGEST_PAUSE_MS = 50,
	PAUSE_SHARE = 64,
};

struct rings {
	struct arena *arena;
	struct rings_options options;
	struct perf_event_attr attr;
	GArray *cpus; /* of struct ring_queue, by CPU number; empty until the first evsel opens */
	GPtrArray *queues;
	struct task_table *tasks;
	int cgroup; /* its folder, or -1 */
	bool has_own_ids; /* in a PID namespace, whose IDs trace events do not hold */
	bool has_only_sideband, has_other_queues;
	int epoll_fd;
	int uevents; /* or -1 */
	int64_t cpus_checked_us;
	GPtrArray *evsels; /* those with a decoder */
	GPtrArray *writers; /* the evsels that write to the rings */
	GHashTable *evsels_by_id;
	struct evsel *latest_evsel; /* of @latest_id */
	uint64_t latest_id;
	struct evsel *sideband, *ksymbols;
	struct comm_table *comms;
	int64_t started_us;
	uint64_t time; /* of the last record passed on */
	uint64_t lost, lost_reported;
};

struct ring_queue {
	struct cpu_queue queue;
	struct rings *rings;
	struct ring ring;
	bool came_online; /* by a uevent, since the last check */
};

struct evsel_fd {
	int fd, cpu;
	pid_t tid; /* -1 if it is CPU-wide */
	uint64_t id;
};

struct map_entry {
	int map, cpu;
};

struct latest_sample {
	uint64_t id;
	uint32_t tid;
};

struct evsel {
	struct rings *rings;
	struct sample_decoder *decoder;
	struct perf_event_attr attr;
	enum evsel_scope scope;
	bool is_silent, is_cpu_wide, is_enabled, is_closed;
	char *filter; /* or NULL */
	GArray *descriptors;
	GArray *map_entries;
	GArray *closed_ids; /* of descriptors that were replaced, whose samples may still come */
	uint64_t closed_lost;
	struct latest_sample *latest; /* per CPU, if a thread may hold the event twice */
	struct fd_store *stored; /* the earlier descriptors of a silent one; or NULL */
	GArray *program_holders; /* an fd_list */
};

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
		attr.sample_regs_user = arch__perf_register_mask(arch__of_running_kernel());
		attr.sample_stack_user = RAW_STACK_LIMIT;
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

static void ring_queue__exit(void *own)
{
	ring__exit(&((struct ring_queue *)own)->ring);
}

struct error *rings__new(const struct rings_options *options, struct rings **ret)
{
	autofree(rings) rings = g_new0(struct rings, 1);

	rings->options = *options;
	rings->tasks = options->traced->table;
	rings->has_own_ids = !pid_namespace__is_initial();
	rings->uevents = rings->cgroup = -1;
	rings->attr = common_attr(options->stacks);
	/* A walk by frame pointers mostly ends in a page fault, and the unwinder needs none. */
	rings->attr.exclude_callchain_user = options->stacks && !options->user_chains;
	if (options->mappings) /* a tracepoint has no address but this */
		rings->attr.sample_type |= PERF_SAMPLE_IP;
	if (!rings__can_count_lost(rings))
		rings->attr.read_format = 0;
	rings->arena = arena__new();
	rings->cpus = arena__array(rings->arena, struct ring_queue);
	g_array_set_clear_func(rings->cpus, ring_queue__exit);
	rings->queues = arena__ptr_array(rings->arena);
	rings->evsels = arena__ptr_array(rings->arena);
	rings->writers = arena__ptr_array(rings->arena);
	rings->evsels_by_id = arena__table(rings->arena);
	rings->comms = comm_table__new(rings->arena, true);
	rings->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (rings->epoll_fd < 0)
		return error__system(errno, "Cannot watch the ring buffers");
	if (options->traced->cgroup)
		rings->cgroup = open(options->traced->cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (options->traced->cgroup && rings->cgroup < 0)
		return error__system(errno, "Cannot follow the cgroup %s", options->traced->cgroup);
	*ret = g_steal_pointer(&rings);
	return NULL;
}

void rings__free(struct rings *rings)
{
	if (!rings)
		return;
	evsel__free(rings->sideband);
	evsel__free(rings->ksymbols);
	arena__free(rings->arena);
	fd__close(&rings->epoll_fd);
	fd__close(&rings->uevents);
	fd__close(&rings->cgroup);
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

static size_t ring_size__among(size_t count)
{
	size_t size = RING_MAX;

	while (size > RING_MIN && size * count > RINGS_BUDGET)
		size /= 2;
	return size;
}

size_t rings__size_among(const struct rings *rings, size_t count)
{
	return ring_size__among(count) * (rings->options.stacks ? STACKS_FACTOR : 1);
}

bool rings__follow_frame_pointers(const struct rings *rings)
{
	return rings->options.stacks && rings->options.user_chains;
}

static struct ring_sizes rings__sizes(const struct rings *rings)
{
	g_autoptr(GArray) online = cpus__online();
	const size_t factor = rings->options.stacks ? STACKS_FACTOR : 1;
	const size_t size = MIN(ring_size__among(online->len),
				rings->has_only_sideband ? SIDEBAND_RING_MAX : RING_MAX);

	return (struct ring_sizes){ size * factor, RING_LEAST * factor };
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

static struct error *rings__map(struct rings *rings)
{
	g_autoptr(GArray) mapped = NULL;
	g_autoptr(GArray) possible = NULL;

	if (rings->cpus->len)
		return NULL;
	mapped = array__new(struct ring);
	TRY(ring__map_all(&rings->attr, rings__sizes(rings), mapped));
	possible = cpus__possible();
	for (int cpu = 0; cpu <= g_array_index(possible, int, possible->len - 1); cpu++)
		array__push(rings->cpus, ring_queue, .queue.cpu = cpu, .rings = rings,
			    .ring.fd = -1);
	array_for_each (const struct ring, ring, mapped)
		g_array_index(rings->cpus, struct ring_queue, ring->cpu).ring = *ring;
	rings->uevents = cpu_uevents__open();
	epoll_ctl(rings->epoll_fd, EPOLL_CTL_ADD, rings->uevents,
		  &(struct epoll_event){ .events = EPOLLIN });
	return NULL;
}

/* Before Linux 5.13 a thread's event also goes to its children, whom the rings then drop. */
static int evsel__open_event(struct evsel *evsel, pid_t tid, int cpu)
{
	struct perf_event_attr plain = evsel->attr;
	int fd;

	if (evsel->scope == EVSEL_TRACED_TASKS && evsel->rings->cgroup >= 0)
		return perf_event__open_cgroup(&evsel->attr, evsel->rings->cgroup, cpu);
	fd = perf_event__open(&evsel->attr, tid, cpu);
	if (fd >= 0 || errno != EINVAL || !plain.inherit_thread || evsel->descriptors->len)
		return fd;
	plain.inherit_thread = 0;
	fd = perf_event__open(&plain, tid, cpu);
	if (fd >= 0)
		evsel->attr = plain;
	return fd;
}

static struct error *evsel__open_on(struct evsel *evsel, pid_t tid, int cpu,
				    const struct ring *ring)
{
	autoclose int fd = evsel__open_event(evsel, tid, cpu);
	struct evsel_fd descriptor = { .cpu = cpu, .tid = tid };

	if (fd < 0 && errno == ENOENT && evsel->rings->cgroup >= 0)
		return error__hint(
			perf_event__error(errno),
			"Without BPF, --cgroup needs perf_event as a cgroup2 controller. "
			"Try --comm or -p.");
	if (fd < 0) /* A thread may have ended, and a CPU may be offline. */
		return errno == (tid < 0 ? ENODEV : ESRCH) ? NULL : perf_event__error(errno);
	if (ioctl(fd, PERF_EVENT_IOC_ID, &descriptor.id) ||
	    (ring && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd)))
		return error__system(errno, "Cannot send an event to the ring of CPU %d", cpu);
	if (evsel->filter)
		ioctl(fd, PERF_EVENT_IOC_SET_FILTER, evsel->filter);
	if (evsel->is_enabled && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
		return error__system(errno, "Cannot enable an event on CPU %d", cpu);
	descriptor.fd = g_steal_fd(&fd);
	g_array_append_val(evsel->descriptors, descriptor);
	if (ring)
		g_hash_table_insert(evsel->rings->evsels_by_id, GSIZE_TO_POINTER(descriptor.id),
				    evsel);
	return NULL;
}

/* Nothing is asked of a silent event again, so thousands of threads need not reach the limit. */
static void evsel__store_descriptors(struct evsel *evsel)
{
	int fds[FD_STORE_BATCH];

	for (size_t i = 0; i < FD_STORE_BATCH; i++)
		fds[i] = g_array_index(evsel->descriptors, struct evsel_fd, i + 1).fd;
	evsel->stored = evsel->stored ?: fd_store__new();
	if (fd_store__take(evsel->stored, fds))
		g_array_remove_range(evsel->descriptors, 1, FD_STORE_BATCH);
}

static struct error *evsel__open_thread(struct evsel *evsel, pid_t tid)
{
	evsel->is_cpu_wide = tid < 0;
	if (evsel->is_silent && evsel->descriptors->len > FD_STORE_BATCH)
		evsel__store_descriptors(evsel);
	if (evsel->is_silent)
		return evsel__open_on(evsel, tid, tid < 0 ? sched_getcpu() : -1, NULL);
	array_for_each (const struct ring_queue, own, evsel->rings->cpus)
		if (own->ring.fd >= 0)
			TRY(evsel__open_on(evsel, tid, own->queue.cpu, &own->ring));
	return NULL;
}

/*
 * A thread that begins meanwhile may or may not have inherited the event, so it gets one of its
 * own too, and rings__route() drops the second copy of its samples.
 */
static struct error *evsel__open_processes(struct evsel *evsel, const struct traced_tasks *traced)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	evsel->latest = g_new0(struct latest_sample, evsel->rings->cpus->len);
	for (int round = 0; round < THREAD_ROUNDS; round++) {
		g_autoptr(GArray) tids = traced_tasks__new_threads(traced, seen);

		if (!tids->len)
			break;
		array_for_each (const pid_t, tid, tids)
			TRY(evsel__open_thread(evsel, *tid));
	}
	return NULL;
}

/* Keeps the hits of excluded processes from filling the rings. The rings drop any others. */
static void evsel__filter_out(struct evsel *evsel, const struct traced_tasks *traced)
{
	g_autoptr(GString) filter = g_string_new(NULL);

	if (evsel->attr.type != PERF_TYPE_TRACEPOINT || evsel->rings->has_own_ids)
		return;
	for (size_t i = 0; i < traced->own_count; i++)
		g_string_append_printf(filter, "%scommon_pid != %d", i ? " && " : "",
				       traced->own[i]);
	evsel->filter = g_strdup(filter->str);
}

static struct error *evsel__open_traced(struct evsel *evsel, const struct traced_tasks *traced)
{
	if (evsel->scope == EVSEL_TRACED_TASKS)
		evsel__filter_out(evsel, traced);
	if (evsel->scope != EVSEL_TRACED_THREADS)
		return evsel__open_thread(evsel, -1);
	evsel->attr.inherit = 1;
	evsel->attr.inherit_thread = traced->no_children;
	if (traced->kind != TRACED_COMMAND)
		return evsel__open_processes(evsel, traced);
	evsel->attr.enable_on_exec = 1;
	return evsel__open_thread(evsel, traced->pids[0]);
}

static void evsel__log_attr(const struct evsel *evsel)
{
	const struct log *log = evsel->rings->options.log;
	g_autoptr(GString) text = NULL;

	if (!log || log->level < LOG_LEVEL_DEBUG)
		return;
	text = g_string_new(NULL);
	attr__describe(&evsel->attr, text);
	log__debug(log, "%s", text->str);
}

static struct error *evsel__new(const struct evsel *start, struct evsel **ret)
{
	autofree(evsel) evsel = g_memdup2(start, sizeof(*start));
	struct rings *rings = evsel->rings;

	evsel->descriptors = array__new(struct evsel_fd);
	evsel->map_entries = array__new(struct map_entry);
	evsel->closed_ids = array__new(uint64_t);
	evsel->program_holders = fd_list__new();
	evsel->attr.disabled = 1;
	evsel__log_attr(evsel);
	if (!evsel->is_silent)
		TRY(rings__map(rings));
	TRY(evsel__open_traced(evsel, rings->options.traced));
	if (evsel->decoder)
		g_ptr_array_add(rings->evsels, evsel);
	if (!evsel->is_silent)
		g_ptr_array_add(rings->writers, evsel);
	*ret = g_steal_pointer(&evsel);
	return NULL;
}

struct error *evsel__open(struct rings *rings, const struct perf_event_attr *attr,
			  enum evsel_scope scope, struct sample_decoder *decoder,
			  struct evsel **ret)
{
	return evsel__new(&(struct evsel){ rings, decoder, *attr, scope }, ret);
}

struct error *evsel__open_silent(struct rings *rings, const struct perf_event_attr *attr,
				 enum evsel_scope scope, struct evsel **ret)
{
	return evsel__new(&(struct evsel){ rings, NULL, *attr, scope, .is_silent = true }, ret);
}

void evsel__free(struct evsel *evsel)
{
	if (!evsel)
		return;
	array_for_each (const struct evsel_fd, descriptor, evsel->descriptors) {
		g_hash_table_remove(evsel->rings->evsels_by_id, GSIZE_TO_POINTER(descriptor->id));
		close(descriptor->fd);
	}
	array_for_each (const uint64_t, id, evsel->closed_ids)
		g_hash_table_remove(evsel->rings->evsels_by_id, GSIZE_TO_POINTER(*id));
	fd_store__free(evsel->stored);
	g_array_unref(evsel->closed_ids);
	g_array_unref(evsel->map_entries);
	g_free(evsel->filter);
	g_array_unref(evsel->program_holders);
	g_ptr_array_remove_fast(evsel->rings->writers, evsel);
	g_ptr_array_remove_fast(evsel->rings->evsels, evsel);
	evsel->rings->latest_evsel = NULL;
	g_array_unref(evsel->descriptors);
	g_free(evsel->latest);
	g_free(evsel);
}

int evsel__fd(const struct evsel *evsel, int cpu)
{
	array_for_each (const struct evsel_fd, descriptor, evsel->descriptors)
		if (cpu < 0 || descriptor->cpu == cpu)
			return descriptor->fd;
	return -1;
}

static struct error *evsel__update_map(const struct evsel *evsel, const struct map_entry *entry)
{
	const int fd = evsel__fd(evsel, entry->cpu);

	if (fd >= 0 && bpf_map_update_elem(entry->map, &entry->cpu, &fd, BPF_ANY))
		return error__system(errno, "Cannot connect BPF to the ring of CPU %d", entry->cpu);
	return NULL;
}

struct error *evsel__put_in_map(struct evsel *evsel, int map, int cpu)
{
	const struct map_entry entry = { map, cpu };

	g_array_append_val(evsel->map_entries, entry);
	return evsel__update_map(evsel, &entry);
}

/*
 * An inherited event shares its parent's program, and takes it off the whole trace event when its
 * task exits. So each program goes on one more event, which nobody inherits.
 */
struct error *evsel__set_program(struct evsel *evsel, int program)
{
	const struct traced_tasks *traced = evsel->rings->options.traced;
	struct perf_event_attr attr = { evsel->attr.type, sizeof(attr), evsel->attr.config,
					.disabled = 1 };
	int holder;

	if (!evsel->descriptors->len)
		return NULL;
	holder = evsel->attr.inherit
			 ? perf_event__open(&attr, traced->pids[0], -1)
			 : perf_event__open(
				   &attr, -1,
				   g_array_index(evsel->descriptors, struct evsel_fd, 0).cpu);
	if (holder < 0 && errno == ESRCH)
		holder = perf_event__open(&attr, 0, -1);
	if (holder < 0)
		return perf_event__error(errno);
	g_array_append_val(evsel->program_holders, holder);
	if (ioctl(holder, PERF_EVENT_IOC_SET_BPF, program))
		return error__new(ERROR_UNSUPPORTED, "Cannot put a BPF program on an event: %s",
				  g_strerror(errno));
	return NULL;
}

struct error *evsel__enable(struct evsel *evsel)
{
	evsel->is_enabled = true;
	if (evsel->attr.enable_on_exec)
		return NULL;
	array_for_each (const struct evsel_fd, descriptor, evsel->descriptors)
		if (ioctl(descriptor->fd, PERF_EVENT_IOC_ENABLE, 0))
			return error__system(errno, "Cannot enable an event on CPU %d",
					     descriptor->cpu);
	return NULL;
}

void evsel__disable(struct evsel *evsel)
{
	evsel->is_enabled = false;
	array_for_each (const struct evsel_fd, descriptor, evsel->descriptors)
		ioctl(descriptor->fd, PERF_EVENT_IOC_DISABLE, 0);
}

static uint64_t evsel_fd__count_lost(const struct evsel_fd *descriptor)
{
	struct {
		uint64_t count, lost;
	} counts;

	return read(descriptor->fd, &counts, sizeof(counts)) == sizeof(counts) ? counts.lost : 0;
}

static uint64_t evsel__count_lost(const struct evsel *evsel)
{
	uint64_t sum = evsel->closed_lost;

	array_for_each (const struct evsel_fd, descriptor, evsel->descriptors)
		sum += evsel_fd__count_lost(descriptor);
	return sum;
}

uint64_t evsel__count(const struct evsel *evsel)
{
	uint64_t sum = 0, counts[2];

	array_for_each (const struct evsel_fd, descriptor, evsel->descriptors)
		sum += read(descriptor->fd, counts, sizeof(counts)) > 0 ? counts[0] : 0;
	return sum;
}

void evsel__close(struct evsel *evsel)
{
	const uint64_t lost = evsel__count_lost(evsel);

	evsel->is_closed = true;
	array_for_each (const struct evsel_fd, descriptor, evsel->descriptors)
		fd__revoke(descriptor->fd);
	evsel->closed_lost = lost;
	g_clear_pointer(&evsel->stored, fd_store__free);
	array_for_each (const int, holder, evsel->program_holders)
		fd__revoke(*holder);
}

/* The old descriptors go last, since the close of a probe's last one disarms it. */
static struct error *evsel__reopen_cpu(struct evsel *evsel, const struct ring *ring)
{
	const guint old_count = evsel->descriptors->len;

	TRY(evsel__open_on(evsel, -1, ring->cpu, ring));
	for (guint i = old_count; i--;) {
		const struct evsel_fd *old = &g_array_index(evsel->descriptors, struct evsel_fd, i);

		if (old->cpu != ring->cpu)
			continue;
		evsel->closed_lost += evsel_fd__count_lost(old);
		g_array_append_val(evsel->closed_ids, old->id);
		close(old->fd);
		g_array_remove_index(evsel->descriptors, i);
	}
	array_for_each (const struct map_entry, entry, evsel->map_entries)
		if (entry->cpu == ring->cpu)
			TRY(evsel__update_map(evsel, entry));
	return NULL;
}

/* For a CPU that was plugged in. The tasks that have inherited the event by now go without. */
static struct error *evsel__extend_threads(struct evsel *evsel, const struct ring *ring)
{
	g_autoptr(GArray) known = g_array_copy(evsel->descriptors);

	array_for_each (const struct evsel_fd, descriptor, known)
		if (descriptor->cpu == g_array_index(known, struct evsel_fd, 0).cpu)
			TRY(evsel__open_on(evsel, descriptor->tid, ring->cpu, ring));
	return NULL;
}

/* The two copies of a sample lie side by side in their ring, and differ in their event's ID. */
static bool evsel__repeats(struct evsel *evsel, uint64_t id, const struct origin *origin)
{
	struct latest_sample *latest = &evsel->latest[origin->cpu];

	if (latest->tid == origin->tid && latest->id != id)
		return true;
	*latest = (struct latest_sample){ id, origin->tid };
	return false;
}

/* Another thread may take the ID of one that has ended, and bring an event of its own. */
static void rings__forget_thread(struct rings *rings, uint32_t tid)
{
	ptr_array_for_each (const struct evsel, evsel, rings->evsels)
		for (guint cpu = 0; evsel->latest && cpu < rings->cpus->len; cpu++)
			if (evsel->latest[cpu].tid == tid)
				evsel->latest[cpu] = (struct latest_sample){ 0 };
}

/* Returns the evsel of a sample, or NULL if the sample is to be dropped. */
static const struct evsel *rings__route(struct rings *rings, uint64_t id,
					const struct origin *origin)
{
	struct evsel *evsel = rings->latest_evsel;

	if (!evsel || id != rings->latest_id) {
		evsel = g_hash_table_lookup(rings->evsels_by_id, GSIZE_TO_POINTER(id));
		rings->latest_evsel = evsel;
		rings->latest_id = id;
	}
	return evsel && evsel->latest && evsel__repeats(evsel, id, origin) ? NULL : evsel;
}

static enum task_state rings__find_task(struct rings *rings, uint32_t pid)
{
	const char *glob = rings->options.traced->comm;
	const enum task_state state = task_table__find(rings->tasks, pid);

	if (state == TASK_TRACED && glob &&
	    !glob__match(glob, comm_table__lookup(rings->comms, pid)))
		return TASK_STRANGER;
	return state;
}

/* An interrupt, or a CPU that stalled for long, can bring a record whose time has passed. */
static void rings__set_origin(struct rings *rings, const struct cpu_queue *queue,
			      struct origin *origin)
{
	rings->time = MAX(rings->time, queue->time);
	origin->time_ns = rings->time;
	origin->cpu = queue->cpu;
}

void rings__complete(struct rings *rings, const struct cpu_queue *queue, struct hit *hit)
{
	rings__set_origin(rings, queue, &hit->origin);
	hit->comm = comm_table__lookup(rings->comms, hit->origin.tid);
}

enum task_state rings__identify(struct rings *rings, const struct cpu_queue *queue, struct hit *hit)
{
	const uint32_t tid = hit->origin.tid;
	enum task_state state;

	rings__set_origin(rings, queue, &hit->origin);
	hit->origin.pid = task_table__process_of(rings->tasks, tid);
	state = rings__find_task(rings, hit->origin.pid);
	if (state == TASK_TRACED)
		hit->comm = comm_table__lookup(rings->comms, tid);
	return state;
}

/* The ID of a trace event's thread in the initial PID namespace, or else 0. */
static uint32_t sample__common_pid(const struct sample *sample, const struct evsel *evsel)
{
	uint32_t words[2] = { 0 };

	if (evsel->attr.type == PERF_TYPE_TRACEPOINT && sample->raw_size >= sizeof(words))
		memcpy(words, sample->raw, sizeof(words));
	return words[1];
}

static struct error *rings__pass_sample(struct rings *rings, const struct ring_queue *own,
					struct sink *sink)
{
	enum task_state state = TASK_TRACED;
	const struct evsel *evsel;
	struct sample sample;
	struct hit hit;

	if (!sample__parse(&rings->attr, own->ring.record, &sample))
		return sink__lost(sink, 1, "damaged sample");
	rings__set_origin(rings, &own->queue, &sample.origin);
	evsel = rings__route(rings, sample.id, &sample.origin);
	if (!evsel)
		return NULL;
	/* A thread's last hits come after it has given up its ID. */
	if (sample.origin.tid == UINT32_MAX && !rings->has_own_ids &&
	    sample__common_pid(&sample, evsel)) {
		sample.origin.tid = sample__common_pid(&sample, evsel);
		sample.origin.pid = task_table__process_of(rings->tasks, sample.origin.tid);
	}
	if (evsel->scope == EVSEL_TRACED_TASKS ||
	    (evsel->attr.inherit && rings->options.traced->no_children))
		state = rings__find_task(rings, sample.origin.pid);
	if (state != TASK_TRACED)
		return sink__lost(sink, state == TASK_UNKNOWN, LOST_UNKNOWN_TASK);
	hit = (struct hit){ .origin = sample.origin,
			    .comm = comm_table__lookup(rings->comms, sample.origin.tid),
			    .ip = sample.ip,
			    .raw_stack = sample.stack };
	if (!hit.origin.tid)
		hit__set_outside_task(&hit, sample__common_pid(&sample, evsel));
	return evsel->decoder->decode(evsel->decoder, sample.raw, sample.raw_size, &hit, sink);
}

static struct error *rings__pass_sideband(struct rings *rings, const struct ring_queue *own,
					  struct sink *sink)
{
	const uint32_t type = own->ring.record->type;
	struct sideband sideband;
	uint32_t pid;

	if (!sideband__parse(&rings->attr, own->ring.record, &sideband))
		return NULL;
	rings__set_origin(rings, &own->queue, &sideband.origin);
	if (type == PERF_RECORD_KSYMBOL || type == PERF_RECORD_BPF_EVENT)
		return sink__sideband(sink, &sideband);
	/* All the others begin with their process, which is 0 outside the PID namespace. */
	pid = ((const struct comm_record *)sideband.record)->pid;
	task_table__update(rings->tasks, &sideband);
	if (!pid || task_table__find(rings->tasks, pid) == TASK_STRANGER)
		return NULL;
	comm_table__update(rings->comms, &sideband);
	if (type == PERF_RECORD_EXIT)
		rings__forget_thread(rings, sideband.origin.tid);
	return sink__sideband(sink, &sideband);
}

/* For when a ring may have been full. */
static void rings__check_sideband(struct rings *rings)
{
	if (rings->sideband && (!rings->attr.read_format || evsel__count_lost(rings->sideband)))
		task_table__note_gap(rings->tasks);
}

/*
 * A LOST record says where the gap is, but it counts sideband too, and none comes after the last
 * gap. So the number is the evsels' own, of which at most @limit belong here.
 */
static struct error *rings__pass_lost(struct rings *rings, uint64_t limit, struct sink *sink)
{
	uint64_t count = limit;

	rings__check_sideband(rings);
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
	if (own->ring.record->type == PERF_RECORD_SAMPLE)
		return rings__pass_sample(rings, own, sink);
	if (own->ring.record->type == PERF_RECORD_LOST)
		return rings__pass_lost(
			rings, ((const struct lost_record *)own->ring.record)->count, sink);
	return record__is_sideband(own->ring.record) ? rings__pass_sideband(rings, own, sink)
						     : NULL;
}

static void ring_queue__update(struct ring_queue *own)
{
	own->queue.has_record = own->ring.record;
	own->queue.time = own->ring.time;
	own->queue.is_crowded = ring__backlog(&own->ring) > own->ring.size / RING_WAKE_SHARE;
}

static void ring_queue__refresh(struct cpu_queue *queue)
{
	struct ring_queue *own = (struct ring_queue *)queue;

	ring__refresh(&own->ring, &own->rings->attr);
	ring_queue__update(own);
	/* Its LOST record comes too late for the hits that other CPUs have by now. */
	if (ring__backlog(&own->ring) > own->ring.size / 2)
		rings__check_sideband(own->rings);
}

static struct error *ring_queue__pass(struct cpu_queue *queue, struct sink *sink)
{
	struct ring_queue *own = (struct ring_queue *)queue;

	TRY(rings__pass(own->rings, own, sink));
	ring__advance(&own->ring, &own->rings->attr);
	ring_queue__update(own);
	return NULL;
}

static struct error *ring_queue__start(struct ring_queue *own)
{
	static const struct cpu_queue_ops ops = { ring_queue__refresh, ring_queue__pass };

	own->queue.ops = &ops;
	return rings__add_queue(own->rings, &own->queue, own->ring.fd);
}

/* Follows a CPU that is online, if it is not followed, and reports the time that it was not. */
static struct error *ring_queue__check_cpu(struct ring_queue *own, struct sink *sink)
{
	struct rings *rings = own->rings;
	const bool is_new = own->ring.fd < 0;
	bool is_online = true, has_gap = false;

	if (is_new) {
		TRY(ring__init(&own->ring, &rings->attr, own->queue.cpu, RING_MIN));
		TRY(ring_queue__start(own));
	} else if (ring__is_live(&own->ring)) {
		return NULL;
	} else {
		is_online = ring__revive(&own->ring, &rings->attr);
	}
	if (!is_online && !own->came_online)
		return NULL;
	ptr_array_for_each (struct evsel, evsel, rings->writers) {
		if (evsel->is_closed || (!evsel->is_cpu_wide && !is_new))
			continue;
		/* The hits of other queues have their names from the sideband. */
		has_gap |= evsel->decoder || evsel == rings->ksymbols || rings->has_other_queues;
		if (evsel == rings->sideband)
			task_table__note_gap(rings->tasks);
		TRY(evsel->is_cpu_wide ? evsel__reopen_cpu(evsel, &own->ring)
				       : evsel__extend_threads(evsel, &own->ring));
	}
	return sink__lost(sink, has_gap, LOST_CPU_ONLINE);
}

static struct error *rings__check_cpus(struct rings *rings, bool is_last, struct sink *sink)
{
	const int64_t now = g_get_monotonic_time();
	bool is_due = is_last || now - rings->cpus_checked_us >= CPU_CHECK_US;
	g_autoptr(GArray) online = NULL;

	for (guint cpu; (cpu = cpu_uevents__next(rings->uevents)) < rings->cpus->len;)
		is_due = g_array_index(rings->cpus, struct ring_queue, cpu).came_online = true;
	if (!is_due || !rings->sideband)
		return NULL;
	rings->cpus_checked_us = now;
	online = cpus__online();
	array_for_each (struct ring_queue, own, rings->cpus) {
		if (own->came_online ||
		    bsearch(&own->queue.cpu, online->data, online->len, sizeof(int), compare_u32))
			TRY(ring_queue__check_cpu(own, sink));
		own->came_online = false;
	}
	return NULL;
}

/*
 * Names are read now, since a thread may be gone by the time that its hits are. Any process may yet
 * take the name or join the cgroup that is traced.
 */
static struct error *rings__synthesize_tasks(struct rings *rings, struct sink *sink)
{
	struct traced_tasks candidates = *rings->options.traced;
	g_autoptr(GArray) pids = NULL;

	candidates.comm = candidates.cgroup = NULL;
	pids = traced_tasks__processes(&candidates);
	array_for_each (const pid_t, pid, pids) {
		g_autoptr(GArray) tids = proc__list("/proc/%d/task", *pid);

		array_for_each (const pid_t, tid, tids) {
			comm_table__lookup(rings->comms, *tid);
			task_table__add_thread(rings->tasks, *pid, *tid);
		}
		if (rings->options.mappings && candidates.kind != TRACED_COMMAND)
			TRY(synthesize__process(sink, *pid));
	}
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

/* Machine-wide: a task may run a BPF program that another loaded, and a kthread unloads it. */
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
	const struct traced_tasks *traced = rings->options.traced;
	struct perf_event_attr attr = dummy_attr(rings);

	/* Totals from the kernel need no rings, but only sideband tells of all that -p waits for.
	 */
	if (!rings->evsels->len && !rings->queues->len && !rings->options.bpf_events &&
	    (traced->kind != TRACED_PROCESSES || traced->no_children))
		return NULL;
	rings->started_us = g_get_monotonic_time();
	rings->has_only_sideband = !rings->evsels->len;
	rings->has_other_queues = rings->queues->len;
	attr.task = attr.comm = attr.comm_exec = 1;
	attr.mmap = attr.mmap2 = rings->options.mappings;

	TRY(evsel__open(rings, &attr, EVSEL_EVERY_CPU, NULL, &rings->sideband));
	TRY(evsel__enable(rings->sideband));
	if (rings->options.bpf_events || rings->options.stacks)
		TRY(rings__watch_ksymbols(rings, sink));
	array_for_each (struct ring_queue, own, rings->cpus)
		if (own->ring.fd >= 0)
			TRY(ring_queue__start(own));
	return rings__synthesize_tasks(rings, sink);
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
	TRY(rings__check_cpus(rings, false, sink));
	return cpu_queues__merge(rings->queues, rings__pause_ms(rings) * UINT64_C(1000000), sink);
}

/* The last to end may have forked just before, and that record is still held back. */
struct error *rings__check_end(struct rings *rings, struct sink *sink, bool *ret)
{
	*ret = false;
	if (rings->options.traced->kind != TRACED_PROCESSES || task_table__has_living(rings->tasks))
		return NULL;
	TRY(cpu_queues__merge(rings->queues, 0, sink));
	*ret = !task_table__has_members(rings->tasks);
	return NULL;
}

struct error *rings__drain(struct rings *rings, struct sink *sink)
{
	if (rings->sideband)
		evsel__disable(rings->sideband);
	TRY(cpu_queues__merge(rings->queues, 0, sink));
	TRY(rings__check_cpus(rings, true, sink));
	return rings->attr.read_format ? rings__pass_lost(rings, UINT64_MAX, sink) : NULL;
}
