#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/perf/describe.h"
#include "util/perf/rings_private.h"

struct evsel_fd {
	int fd, cpu;
	uint64_t id;
};

struct latest_sample {
	uint64_t id;
	uint32_t tid;
};

struct evsel {
	struct rings *rings;
	struct sample_decoder *decoder;
	struct perf_event_attr attr;
	bool is_silent;
	GArray *descriptors;
	struct latest_sample *latest; /* per CPU, if a thread may hold the event twice */
	GArray *program_holders; /* an fd_list */
};

/* Before Linux 5.13 a thread's event also goes to its children, whom the rings then drop. */
static int evsel__open_event(struct evsel *evsel, pid_t tid, int cpu)
{
	struct perf_event_attr plain = evsel->attr;
	int fd = perf_event__open(&evsel->attr, tid, cpu);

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
	struct evsel_fd descriptor = { .cpu = cpu };

	if (fd < 0) /* A thread may have ended, and a CPU may be offline. */
		return errno == (tid < 0 ? ENODEV : ESRCH) ? NULL : perf_event__error(errno);
	if (ioctl(fd, PERF_EVENT_IOC_ID, &descriptor.id) ||
	    (ring && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd)))
		return error__system(errno, "Cannot send an event to the ring of CPU %d", cpu);
	descriptor.fd = g_steal_fd(&fd);
	g_array_append_val(evsel->descriptors, descriptor);
	g_hash_table_insert(evsel->rings->evsels_by_id, GSIZE_TO_POINTER(descriptor.id), evsel);
	return NULL;
}

static struct error *evsel__open_thread(struct evsel *evsel, pid_t tid)
{
	int cpu = 0;

	if (evsel->is_silent)
		return evsel__open_on(evsel, tid, tid < 0 ? sched_getcpu() : -1, NULL);
	array_for_each (const struct ring, ring, evsel->rings->cpus) {
		if (ring->fd >= 0)
			TRY(evsel__open_on(evsel, tid, cpu, ring));
		cpu++;
	}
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

/* Keeps the hits of those who are left out from filling the rings. The rings drop any others. */
static void evsel__filter_out(const struct evsel *evsel, const struct traced_tasks *traced)
{
	g_autoptr(GString) filter = g_string_new(NULL);

	if (evsel->attr.type != PERF_TYPE_TRACEPOINT || !pid_namespace__is_initial())
		return;
	for (size_t i = 0; i < traced->pid_count; i++)
		g_string_append_printf(filter, "%scommon_pid != %d", i ? " && " : "",
				       traced->pids[i]);
	array_for_each (const struct evsel_fd, descriptor, evsel->descriptors)
		ioctl(descriptor->fd, PERF_EVENT_IOC_SET_FILTER, filter->str);
}

static struct error *evsel__open_traced(struct evsel *evsel, const struct traced_tasks *traced)
{
	if (traced->kind == TRACED_MACHINE) {
		TRY(evsel__open_thread(evsel, -1));
		evsel__filter_out(evsel, traced);
		return NULL;
	}
	evsel->attr.inherit = 1;
	if (traced->kind == TRACED_COMMAND) {
		evsel->attr.enable_on_exec = 1;
		return evsel__open_thread(evsel, traced->pids[0]);
	}
	evsel->attr.inherit_thread = 1;
	return evsel__open_processes(evsel, traced);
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

struct error *evsel__open(struct rings *rings, const struct perf_event_attr *attr,
			  enum evsel_scope scope, struct sample_decoder *decoder,
			  struct evsel **ret)
{
	autofree(evsel) evsel = g_new0(struct evsel, 1);

	*evsel = (struct evsel){ .rings = rings,
				 .decoder = decoder,
				 .attr = *attr,
				 .is_silent = scope == EVSEL_SILENT,
				 .descriptors = array__new(struct evsel_fd),
				 .program_holders = fd_list__new() };
	evsel->attr.disabled = 1;
	evsel__log_attr(evsel);
	if (!evsel->is_silent)
		TRY(rings__map(rings));
	if (scope == EVSEL_EVERY_CPU)
		TRY(evsel__open_thread(evsel, -1));
	else
		TRY(evsel__open_traced(evsel, rings->options.traced));
	if (decoder)
		g_ptr_array_add(rings->evsels, evsel);
	*ret = g_steal_pointer(&evsel);
	return NULL;
}

void evsel__free(struct evsel *evsel)
{
	if (!evsel)
		return;
	array_for_each (const struct evsel_fd, descriptor, evsel->descriptors) {
		g_hash_table_remove(evsel->rings->evsels_by_id, GSIZE_TO_POINTER(descriptor->id));
		close(descriptor->fd);
	}
	g_array_unref(evsel->program_holders);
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
	array_for_each (const struct evsel_fd, descriptor, evsel->descriptors)
		ioctl(descriptor->fd, PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t evsel__count_lost(const struct evsel *evsel)
{
	uint64_t sum = 0;

	array_for_each (const struct evsel_fd, descriptor, evsel->descriptors) {
		struct {
			uint64_t count, lost;
		} counts;

		if (read(descriptor->fd, &counts, sizeof(counts)) == sizeof(counts))
			sum += counts.lost;
	}
	return sum;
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

void rings__forget_thread(struct rings *rings, uint32_t tid)
{
	ptr_array_for_each (const struct evsel, evsel, rings->evsels)
		for (guint cpu = 0; evsel->latest && cpu < rings->cpus->len; cpu++)
			if (evsel->latest[cpu].tid == tid)
				evsel->latest[cpu] = (struct latest_sample){ 0 };
}

struct sample_decoder *rings__route(struct rings *rings, uint64_t id, const struct origin *origin)
{
	struct evsel *evsel = rings->latest_evsel;

	if (!evsel || id != rings->latest_id) {
		evsel = g_hash_table_lookup(rings->evsels_by_id, GSIZE_TO_POINTER(id));
		rings->latest_evsel = evsel;
		rings->latest_id = id;
	}
	if (!evsel || (evsel->latest && evsel__repeats(evsel, id, origin)))
		return NULL;
	return traced_tasks__may_include(rings->options.traced, origin->pid) ? evsel->decoder
									     : NULL;
}
