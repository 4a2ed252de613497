#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "util/base/array.h"
#include "util/perf/describe.h"
#include "util/perf/rings_private.h"

struct descriptor {
	int fd, cpu;
	uint64_t id;
};

struct latest_sample {
	uint64_t id;
	uint32_t tid;
};

struct feed {
	struct rings *rings;
	struct decoder *decoder;
	struct perf_event_attr attr;
	bool is_silent;
	GArray *descriptors;
	struct latest_sample *latest; /* per CPU, if a thread may hold the event twice */
	GArray *program_holders; /* an fd_list */
};

/* Before Linux 5.13 a thread's event also goes to its children, whom the rings then drop. */
static int feed__open_event(struct feed *feed, pid_t tid, int cpu)
{
	struct perf_event_attr plain = feed->attr;
	int fd = perf_event__open(&feed->attr, tid, cpu);

	if (fd >= 0 || errno != EINVAL || !plain.inherit_thread || feed->descriptors->len)
		return fd;
	plain.inherit_thread = 0;
	fd = perf_event__open(&plain, tid, cpu);
	if (fd >= 0)
		feed->attr = plain;
	return fd;
}

static struct error *feed__open_on(struct feed *feed, pid_t tid, int cpu, const struct ring *ring)
{
	autoclose int fd = feed__open_event(feed, tid, cpu);
	struct descriptor descriptor = { .cpu = cpu };

	if (fd < 0) /* A thread may have ended, and a CPU may be offline. */
		return errno == (tid < 0 ? ENODEV : ESRCH) ? NULL : perf_event__error(errno);
	if (ioctl(fd, PERF_EVENT_IOC_ID, &descriptor.id) ||
	    (ring && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd)))
		return error__system(errno, "Cannot send an event to the ring of CPU %d", cpu);
	descriptor.fd = g_steal_fd(&fd);
	g_array_append_val(feed->descriptors, descriptor);
	g_hash_table_insert(feed->rings->feeds_by_id, GSIZE_TO_POINTER(descriptor.id), feed);
	return NULL;
}

static struct error *feed__open_thread(struct feed *feed, pid_t tid)
{
	int cpu = 0;

	if (feed->is_silent)
		return feed__open_on(feed, tid, tid < 0 ? sched_getcpu() : -1, NULL);
	array_for_each (const struct ring, ring, feed->rings->cpus) {
		if (ring->fd >= 0)
			TRY(feed__open_on(feed, tid, cpu, ring));
		cpu++;
	}
	return NULL;
}

/*
 * A thread that begins meanwhile may or may not have inherited the event, so it gets one of its
 * own too, and rings__route() drops the second copy of its samples.
 */
static struct error *feed__open_processes(struct feed *feed, const struct followed *followed)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	feed->latest = g_new0(struct latest_sample, feed->rings->cpus->len);
	for (int round = 0; round < THREAD_ROUNDS; round++) {
		g_autoptr(GArray) tids = followed__new_threads(followed, seen);

		if (!tids->len)
			break;
		array_for_each (const pid_t, tid, tids)
			TRY(feed__open_thread(feed, *tid));
	}
	return NULL;
}

/* Keeps the hits of those who are left out from filling the rings. The rings drop any others. */
static void feed__filter_out(const struct feed *feed, const struct followed *followed)
{
	g_autoptr(GString) filter = g_string_new(NULL);

	if (feed->attr.type != PERF_TYPE_TRACEPOINT || !pids__are_the_kernels())
		return;
	for (size_t i = 0; i < followed->pid_count; i++)
		g_string_append_printf(filter, "%scommon_pid != %d", i ? " && " : "",
				       followed->pids[i]);
	array_for_each (const struct descriptor, descriptor, feed->descriptors)
		ioctl(descriptor->fd, PERF_EVENT_IOC_SET_FILTER, filter->str);
}

static struct error *feed__open_followed(struct feed *feed, const struct followed *followed)
{
	if (followed->kind == FOLLOW_MACHINE) {
		TRY(feed__open_thread(feed, -1));
		feed__filter_out(feed, followed);
		return NULL;
	}
	feed->attr.inherit = 1;
	if (followed->kind == FOLLOW_COMMAND) {
		feed->attr.enable_on_exec = 1;
		return feed__open_thread(feed, followed->pids[0]);
	}
	feed->attr.inherit_thread = 1;
	return feed__open_processes(feed, followed);
}

static void feed__log_attr(const struct feed *feed)
{
	const struct log *log = feed->rings->options.log;
	g_autoptr(GString) text = NULL;

	if (!log || log->level < LOG_LEVEL_DEBUG)
		return;
	text = g_string_new(NULL);
	attr__describe(&feed->attr, text);
	log__debug(log, "%s", text->str);
}

struct error *feed__open(struct rings *rings, const struct perf_event_attr *attr,
			 enum feed_reach reach, struct decoder *decoder, struct feed **ret)
{
	autofree(feed) feed = g_new0(struct feed, 1);

	*feed = (struct feed){ .rings = rings,
			       .decoder = decoder,
			       .attr = *attr,
			       .is_silent = reach == FEED_SILENT,
			       .descriptors = array__new(struct descriptor),
			       .program_holders = fd_list__new() };
	feed->attr.disabled = 1;
	feed__log_attr(feed);
	if (!feed->is_silent)
		TRY(rings__map(rings));
	if (reach == FEED_EVERY_CPU)
		TRY(feed__open_thread(feed, -1));
	else
		TRY(feed__open_followed(feed, rings->options.followed));
	if (decoder)
		g_ptr_array_add(rings->feeds, feed);
	*ret = g_steal_pointer(&feed);
	return NULL;
}

void feed__free(struct feed *feed)
{
	if (!feed)
		return;
	array_for_each (const struct descriptor, descriptor, feed->descriptors) {
		g_hash_table_remove(feed->rings->feeds_by_id, GSIZE_TO_POINTER(descriptor->id));
		close(descriptor->fd);
	}
	g_array_unref(feed->program_holders);
	g_ptr_array_remove_fast(feed->rings->feeds, feed);
	feed->rings->latest_feed = NULL;
	g_array_unref(feed->descriptors);
	g_free(feed->latest);
	g_free(feed);
}

int feed__fd(const struct feed *feed, int cpu)
{
	array_for_each (const struct descriptor, descriptor, feed->descriptors)
		if (cpu < 0 || descriptor->cpu == cpu)
			return descriptor->fd;
	return -1;
}

/*
 * An inherited event shares its parent's program, and takes it off the whole trace event when its
 * task exits. So each program goes on one more event, which nobody inherits.
 */
struct error *feed__set_program(struct feed *feed, int program)
{
	const struct followed *followed = feed->rings->options.followed;
	struct perf_event_attr attr = { feed->attr.type, sizeof(attr), feed->attr.config,
					.disabled = 1 };
	int holder;

	if (!feed->descriptors->len)
		return NULL;
	holder = feed->attr.inherit
			 ? perf_event__open(&attr, followed->pids[0], -1)
			 : perf_event__open(
				   &attr, -1,
				   g_array_index(feed->descriptors, struct descriptor, 0).cpu);
	if (holder < 0 && errno == ESRCH)
		holder = perf_event__open(&attr, 0, -1);
	if (holder < 0)
		return perf_event__error(errno);
	g_array_append_val(feed->program_holders, holder);
	if (ioctl(holder, PERF_EVENT_IOC_SET_BPF, program))
		return error__new(ERROR_UNSUPPORTED, "Cannot put a BPF program on an event: %s",
				  g_strerror(errno));
	return NULL;
}

struct error *feed__enable(struct feed *feed)
{
	if (feed->attr.enable_on_exec)
		return NULL;
	array_for_each (const struct descriptor, descriptor, feed->descriptors)
		if (ioctl(descriptor->fd, PERF_EVENT_IOC_ENABLE, 0))
			return error__system(errno, "Cannot enable an event on CPU %d",
					     descriptor->cpu);
	return NULL;
}

void feed__disable(struct feed *feed)
{
	array_for_each (const struct descriptor, descriptor, feed->descriptors)
		ioctl(descriptor->fd, PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t feed__count_lost(const struct feed *feed)
{
	uint64_t sum = 0;

	array_for_each (const struct descriptor, descriptor, feed->descriptors) {
		struct {
			uint64_t count, lost;
		} counts;

		if (read(descriptor->fd, &counts, sizeof(counts)) == sizeof(counts))
			sum += counts.lost;
	}
	return sum;
}

/* The two copies of a sample lie side by side in their ring, and differ in their event's ID. */
static bool feed__repeats(struct feed *feed, uint64_t id, const struct origin *origin)
{
	struct latest_sample *latest = &feed->latest[origin->cpu];

	if (latest->tid == origin->tid && latest->id != id)
		return true;
	*latest = (struct latest_sample){ id, origin->tid };
	return false;
}

void rings__forget_thread(struct rings *rings, uint32_t tid)
{
	ptr_array_for_each (const struct feed, feed, rings->feeds)
		for (guint cpu = 0; feed->latest && cpu < rings->cpus->len; cpu++)
			if (feed->latest[cpu].tid == tid)
				feed->latest[cpu] = (struct latest_sample){ 0 };
}

struct decoder *rings__route(struct rings *rings, uint64_t id, const struct origin *origin)
{
	struct feed *feed = rings->latest_feed;

	if (!feed || id != rings->latest_id) {
		feed = g_hash_table_lookup(rings->feeds_by_id, GSIZE_TO_POINTER(id));
		rings->latest_feed = feed;
		rings->latest_id = id;
	}
	if (!feed || (feed->latest && feed__repeats(feed, id, origin)))
		return NULL;
	return followed__may_hold(rings->options.followed, origin->pid) ? feed->decoder : NULL;
}
