/*
 * From Linux 6.12, an inherited event that samples its own count forbids the swap. Before that,
 * each uprobe event is opened once more on every new thread, disabled: an anchor. That keeps the
 * thread a target, and since the anchor is not inherited, its children's events are no longer like
 * its own.
 */
#include "util/attach/keepalive.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include "util/base/array.h"
#include "util/hit/records.h"
#include "util/perf/ring.h"

enum {
	FORK_RING_SIZE = 128 << 10
};

struct keepalive {
	const struct traced_tasks *traced;
	struct evsel *no_swap;

	struct perf_event_attr attr; /* of the records of forks and exits */
	GArray *ids, *rings, *fds, *watches;
	GHashTable *by_tid; /* to a GArray of its keepalive */
	int stop;
	GThread *thread;
};

/* It fails for a thread that is gone already, which needs none. */
static void keepalive__drop(struct keepalive *keepalive, pid_t tid)
{
	struct perf_event_attr attr = { PERF_TYPE_TRACEPOINT, sizeof(attr), .disabled = 1 };
	GArray *fds = fd_list__new();

	array_for_each (const uint32_t, id, keepalive->ids) {
		int fd;

		attr.config = *id;
		fd = perf_event__open(&attr, tid, -1);
		if (fd >= 0)
			g_array_append_val(fds, fd);
	}
	if (fds->len)
		g_hash_table_insert(keepalive->by_tid, GINT_TO_POINTER(tid), fds);
	else
		g_array_unref(fds);
}

static void keepalive__read(struct keepalive *keepalive, struct ring *ring)
{
	for (ring__refresh(ring, &keepalive->attr); ring->record;
	     ring__advance(ring, &keepalive->attr)) {
		const struct task_record *task = (const void *)ring->record;

		if (task->header.type == PERF_RECORD_FORK &&
		    traced_tasks__may_include(keepalive->traced, task->pid))
			keepalive__drop(keepalive, task->tid);
		else if (task->header.type == PERF_RECORD_EXIT)
			g_hash_table_remove(keepalive->by_tid, GINT_TO_POINTER(task->tid));
	}
}

static void *keepalive__run(void *context)
{
	struct keepalive *keepalive = context;
	struct pollfd *watches = (void *)keepalive->watches->data;

	/* A process needs its anchor before its first child ends, which may be very soon. */
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 });
	while (!watches[0].revents) {
		poll(watches, keepalive->watches->len, -1);
		array_for_each (struct ring, ring, keepalive->rings)
			keepalive__read(keepalive, ring);
	}
	return NULL;
}

static struct error *keepalive__watch_cpu(struct keepalive *keepalive, const GArray *tids,
					  const struct ring *ring)
{
	struct perf_event_attr attr = keepalive->attr;

	g_array_append_vals(keepalive->watches, &(struct pollfd){ ring->fd, POLLIN, 0 }, 1);
	attr.task = attr.inherit = 1;
	array_for_each (const pid_t, tid, tids) {
		int fd = perf_event__open(&attr, *tid, ring->cpu);

		if (fd < 0 && errno == ESRCH)
			continue;
		if (fd < 0)
			return perf_event__error(errno);
		g_array_append_val(keepalive->fds, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			return perf_event__error(errno);
	}
	return NULL;
}

static struct error *keepalive__watch(struct keepalive *keepalive)
{
	g_autoptr(GArray) tids = traced_tasks__threads(keepalive->traced);

	keepalive->attr = (struct perf_event_attr){ PERF_TYPE_SOFTWARE, sizeof(keepalive->attr),
						    PERF_COUNT_SW_DUMMY, .wakeup_watermark = 1 };
	keepalive->stop = eventfd(0, EFD_CLOEXEC);
	g_array_append_vals(keepalive->watches, &(struct pollfd){ keepalive->stop, POLLIN, 0 }, 1);
	TRY(ring__map_all(&keepalive->attr, (struct ring_sizes){ .wanted = FORK_RING_SIZE },
			  keepalive->rings));
	array_for_each (const struct ring, ring, keepalive->rings)
		TRY(keepalive__watch_cpu(keepalive, tids, ring));
	array_for_each (const pid_t, tid, tids)
		keepalive__drop(keepalive, *tid);
	if (keepalive->stop >= 0)
		keepalive->thread = g_thread_try_new("probe", keepalive__run, keepalive, NULL);
	return keepalive->thread ? NULL
				 : error__system(errno, "Cannot follow new threads and processes");
}

static bool keepalive__forbid_swaps(struct keepalive *keepalive, struct rings *rings)
{
	struct perf_event_attr attr = rings__attr(rings);
	struct error *err;

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.sample_type |= PERF_SAMPLE_READ;
	err = evsel__open(rings, &attr, EVSEL_SILENT, NULL, &keepalive->no_swap);
	error__free(err);
	return keepalive->no_swap;
}

struct error *keepalive__new(struct rings *rings, const struct traced_tasks *traced,
			     const GArray *ids, struct keepalive **ret)
{
	autofree(keepalive) keepalive = NULL;

	if (!ids->len || traced->kind == TRACED_MACHINE)
		return NULL;
	keepalive = g_new0(struct keepalive, 1);
	keepalive->traced = traced;
	keepalive->ids = g_array_copy((GArray *)ids);
	keepalive->rings = array__new(struct ring);
	g_array_set_clear_func(keepalive->rings, (GDestroyNotify)ring__exit);
	keepalive->fds = fd_list__new();
	keepalive->watches = array__new(struct pollfd);
	keepalive->by_tid = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	keepalive->stop = -1;
	if (!keepalive__forbid_swaps(keepalive, rings))
		TRY(keepalive__watch(keepalive));
	*ret = g_steal_pointer(&keepalive);
	return NULL;
}

void keepalive__free(struct keepalive *keepalive)
{
	if (!keepalive)
		return;
	if (keepalive->thread) {
		eventfd_write(keepalive->stop, 1);
		g_thread_join(keepalive->thread);
	}
	fd__close(&keepalive->stop);
	g_hash_table_unref(keepalive->by_tid);
	g_array_unref(keepalive->watches);
	g_array_unref(keepalive->fds);
	g_array_unref(keepalive->rings);
	g_array_unref(keepalive->ids);
	evsel__free(keepalive->no_swap);
	g_free(keepalive);
}
