/*
 * The kernel leaves a breakpoint in a process only while some event has one of its threads as the
 * target. An inherited event can stop doing that in two ways.
 *
 * To switch between two tasks whose events were inherited alike, the kernel just swaps their
 * events. When one task then exits, it takes the other's along. From Linux 6.12, an inherited event
 * that samples its own count forbids the swap. Before that, each event is opened once more on every
 * new process. That keeps it a target, and since this event is not inherited, its children's events
 * are no longer like its own. If it comes too late, that is reported.
 *
 * And the exec of a setuid program ends all of a task's events, which can only be reported.
 */
#include "util/attach/keepalive.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/hit/task_table.h"
#include "util/perf/ring.h"
#include "util/perf/sample.h"

enum {
	SIDEBAND_RING_SIZE = 128 << 10
};

struct process {
	pid_t tid; /* the thread that has @fds */
	GArray *fds;
	uint64_t unsafe_until_ns; /* a child that ended earlier may have taken its probes along */
	bool is_in_exec; /* it has its new name, and has not mapped its program yet */
};

struct keepalive {
	struct batch batch;
	struct evsel *no_swap; /* NULL if the kernel has no such event */
	struct perf_event_attr attr; /* of the sideband */
	GArray *ids, *rings, *fds, *watches;
	struct task_table *table;
	GHashTable *processes; /* the traced ones, by ID */
	int stop;
	GThread *thread;
	atomic_uint late_forks, privileged_execs;
};

static void process__free(void *data)
{
	struct process *process = data;

	g_array_unref(process->fds);
	g_free(process);
}

/* Puts the events on one thread of the process. It fails for those that are ending. */
static void keepalive__hold(const struct keepalive *keepalive, pid_t pid, struct process *process)
{
	struct perf_event_attr attr = { PERF_TYPE_TRACEPOINT, sizeof(attr), .disabled = 1 };
	g_autoptr(GArray) tids = keepalive->no_swap ? NULL : proc__list("/proc/%d/task", pid);

	g_array_set_size(process->fds, 0);
	for (guint i = 0; tids && i < tids->len && !process->fds->len; i++) {
		process->tid = g_array_index(tids, pid_t, i);
		array_for_each (const uint32_t, id, keepalive->ids) {
			int fd;

			attr.config = *id;
			fd = perf_event__open(&attr, process->tid, -1);
			if (fd >= 0)
				g_array_append_val(process->fds, fd);
		}
	}
}

static struct process *keepalive__add_process(struct keepalive *keepalive, pid_t pid)
{
	struct process *process = g_new(struct process, 1);

	*process = (struct process){ pid, fd_list__new() };
	g_hash_table_insert(keepalive->processes, GINT_TO_POINTER(pid), process);
	keepalive__hold(keepalive, pid, process);
	return process;
}

static struct process *keepalive__find(const struct keepalive *keepalive, uint32_t pid)
{
	return g_hash_table_lookup(keepalive->processes, GUINT_TO_POINTER(pid));
}

static void keepalive__fork(struct keepalive *keepalive, const struct task_record *task)
{
	struct process *process;

	if (task->pid != task->tid || task_table__find(keepalive->table, task->pid) != TASK_TRACED)
		return;
	process = keepalive__add_process(keepalive, task->pid);
	if (!keepalive->no_swap)
		process->unsafe_until_ns = process->fds->len ? kernel_clock__now_ns() : UINT64_MAX;
}

static void keepalive__exit(struct keepalive *keepalive, const struct task_record *task)
{
	struct process *process = keepalive__find(keepalive, task->pid);
	struct process *maker =
		task->pid == task->tid ? keepalive__find(keepalive, task->ppid) : process;

	if (!process)
		return;
	if (maker && task->time < maker->unsafe_until_ns) {
		keepalive->late_forks++;
		maker->unsafe_until_ns = 0;
	}
	keepalive->privileged_execs += process->is_in_exec;
	if (process->tid == (pid_t)task->tid && !process->is_in_exec) {
		keepalive__hold(keepalive, task->pid, process);
		if (process->fds->len || (keepalive->no_swap && process__is_alive(task->pid)))
			return;
	}
	if (process->tid == (pid_t)task->tid || process->is_in_exec)
		g_hash_table_remove(keepalive->processes, GUINT_TO_POINTER(task->pid));
}

static void keepalive__take(struct keepalive *keepalive, const struct perf_event_header *record)
{
	struct sideband sideband;
	struct process *process;

	if (record->type == PERF_RECORD_LOST) {
		task_table__note_gap(keepalive->table);
		keepalive->late_forks += !keepalive->no_swap;
	}
	if (!record__is_sideband(record) || !sideband__parse(&keepalive->attr, record, &sideband))
		return;
	task_table__update(keepalive->table, &sideband);
	process = keepalive__find(keepalive, sideband.origin.pid);
	if (record->type == PERF_RECORD_FORK)
		keepalive__fork(keepalive, (const struct task_record *)record);
	else if (record->type == PERF_RECORD_EXIT)
		keepalive__exit(keepalive, (const struct task_record *)record);
	else if (process)
		process->is_in_exec = record->type == PERF_RECORD_COMM &&
				      (record->misc & PERF_RECORD_MISC_COMM_EXEC);
}

/* Each ring is looked at again once a record has come, so that none that led to it is missed. */
static void keepalive__read(struct keepalive *keepalive)
{
	for (;;) {
		struct ring *oldest = NULL;

		for (int pass = 0; pass < 2; pass++)
			array_for_each (struct ring, ring, keepalive->rings) {
				if (!ring->record)
					ring__refresh(ring, &keepalive->attr);
				if (ring->record && (!oldest || ring->time < oldest->time))
					oldest = ring;
			}
		if (!oldest)
			return;
		keepalive__take(keepalive, oldest->record);
		ring__advance(oldest, &keepalive->attr);
	}
}

static void *keepalive__run(void *context)
{
	struct keepalive *keepalive = context;
	struct pollfd *watches = (void *)keepalive->watches->data;

	/* A process needs its events before its first child ends, which may be very soon. */
	if (!keepalive->no_swap)
		pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 });
	while (!watches[0].revents) {
		poll(watches, keepalive->watches->len, -1);
		keepalive__read(keepalive);
	}
	return NULL;
}

static struct error *keepalive__watch_cpu(struct keepalive *keepalive, const struct ring *ring)
{
	struct perf_event_attr attr = keepalive->attr;
	int fd;

	attr.task = attr.comm = attr.comm_exec = attr.mmap = 1;
	fd = perf_event__open(&attr, -1, ring->cpu);
	if (fd < 0)
		return errno == ENODEV ? NULL : perf_event__error(errno);
	g_array_append_val(keepalive->fds, fd);
	g_array_append_vals(keepalive->watches, &(struct pollfd){ ring->fd, POLLIN, 0 }, 1);
	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) ? perf_event__error(errno) : NULL;
}

static struct error *keepalive__watch(struct keepalive *keepalive)
{
	g_autoptr(GArray) pids = NULL;

	keepalive->attr = (struct perf_event_attr){
		PERF_TYPE_SOFTWARE,	    sizeof(keepalive->attr),
		PERF_COUNT_SW_DUMMY,	    .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,	    .use_clockid = 1,
		.clockid = CLOCK_MONOTONIC, .wakeup_watermark = !keepalive->no_swap,
	};
	keepalive->stop = eventfd(0, EFD_CLOEXEC);
	g_array_append_vals(keepalive->watches, &(struct pollfd){ keepalive->stop, POLLIN, 0 }, 1);
	TRY(ring__map_all(&keepalive->attr, (struct ring_sizes){ .wanted = SIDEBAND_RING_SIZE },
			  keepalive->rings));
	array_for_each (const struct ring, ring, keepalive->rings)
		TRY(keepalive__watch_cpu(keepalive, ring));
	pids = task_table__scan(keepalive->table);
	array_for_each (const pid_t, pid, pids)
		keepalive__add_process(keepalive, *pid);
	if (keepalive->stop >= 0)
		keepalive->thread = g_thread_try_new("probe", keepalive__run, keepalive, NULL);
	return keepalive->thread ? NULL
				 : error__system(errno, "Cannot follow new threads and processes");
}

static void keepalive__join(struct keepalive *keepalive)
{
	if (!keepalive->thread)
		return;
	eventfd_write(keepalive->stop, 1);
	g_thread_join(g_steal_pointer(&keepalive->thread));
}

static struct error *keepalive__collect(struct batch *batch, bool is_last, struct sink *sink)
{
	struct keepalive *keepalive = (struct keepalive *)batch;

	if (is_last)
		keepalive__join(keepalive);
	TRY(sink__lost(sink, atomic_exchange(&keepalive->late_forks, 0), LOST_LATE_FORK));
	return sink__lost(sink, atomic_exchange(&keepalive->privileged_execs, 0), LOST_SETUID);
}

static void keepalive__remove(struct batch *batch)
{
	struct keepalive *keepalive = (struct keepalive *)batch;

	keepalive__join(keepalive);
	g_hash_table_remove_all(keepalive->processes);
}

static void keepalive__free(struct batch *batch)
{
	struct keepalive *keepalive = (struct keepalive *)batch;

	keepalive__join(keepalive);
	fd__close(&keepalive->stop);
	g_hash_table_unref(keepalive->processes);
	task_table__free(keepalive->table);
	g_array_unref(keepalive->watches);
	g_array_unref(keepalive->fds);
	g_array_unref(keepalive->rings);
	g_array_unref(keepalive->ids);
	evsel__free(keepalive->no_swap);
	g_free(keepalive);
}

struct error *keepalive__add(struct attachment *attachment, const GArray *ids)
{
	static const struct batch_ops ops = { .collect = keepalive__collect,
					      .free = keepalive__free,
					      .remove = keepalive__remove };
	struct perf_event_attr attr = rings__attr(attachment->options.rings);
	struct keepalive *keepalive;

	if (!ids->len)
		return NULL;
	keepalive = g_new0(struct keepalive, 1);
	keepalive->batch.ops = &ops;
	keepalive->ids = g_array_copy((GArray *)ids);
	keepalive->rings = array__new(struct ring);
	g_array_set_clear_func(keepalive->rings, (GDestroyNotify)ring__exit);
	keepalive->fds = fd_list__new();
	keepalive->watches = array__new(struct pollfd);
	keepalive->table = task_table__new(attachment->options.traced);
	keepalive->processes = g_hash_table_new_full(NULL, NULL, NULL, process__free);
	keepalive->stop = -1;
	attachment__add(attachment, &keepalive->batch);
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.sample_type |= PERF_SAMPLE_READ;
	error__free(evsel__open_silent(attachment->options.rings, &attr, EVSEL_TRACED_THREADS,
				       &keepalive->no_swap));
	return keepalive__watch(keepalive);
}
