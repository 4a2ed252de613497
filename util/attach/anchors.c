/*
 * From Linux 6.12, an inherited event that samples its own count forbids the swap. Before that,
 * each uprobe event is opened once more on every new thread, disabled: an anchor. That keeps the
 * thread a target, and since the anchor is not inherited, its children's events are no longer like
 * its own.
 */
#include "util/attach/anchors.h"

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

struct anchors {
	const struct traced_tasks *traced;
	struct evsel *no_swap;

	struct perf_event_attr attr; /* of the records of forks and exits */
	GArray *ids, *rings, *fds, *watches;
	GHashTable *by_tid; /* to a GArray of its anchors */
	int stop;
	GThread *thread;
};

/* It fails for a thread that is gone already, which needs none. */
static void anchors__drop(struct anchors *anchors, pid_t tid)
{
	struct perf_event_attr attr = { PERF_TYPE_TRACEPOINT, sizeof(attr), .disabled = 1 };
	GArray *fds = fd_list__new();

	array_for_each (const uint32_t, id, anchors->ids) {
		int fd;

		attr.config = *id;
		fd = perf_event__open(&attr, tid, -1);
		if (fd >= 0)
			g_array_append_val(fds, fd);
	}
	if (fds->len)
		g_hash_table_insert(anchors->by_tid, GINT_TO_POINTER(tid), fds);
	else
		g_array_unref(fds);
}

static void anchors__read(struct anchors *anchors, struct ring *ring)
{
	for (ring__refresh(ring, &anchors->attr); ring->record;
	     ring__advance(ring, &anchors->attr)) {
		const struct task_record *task = (const void *)ring->record;

		if (task->header.type == PERF_RECORD_FORK &&
		    traced_tasks__may_include(anchors->traced, task->pid))
			anchors__drop(anchors, task->tid);
		else if (task->header.type == PERF_RECORD_EXIT)
			g_hash_table_remove(anchors->by_tid, GINT_TO_POINTER(task->tid));
	}
}

static void *anchors__run(void *context)
{
	struct anchors *anchors = context;
	struct pollfd *watches = (void *)anchors->watches->data;

	/* A process needs its anchor before its first child ends, which may be very soon. */
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 });
	while (!watches[0].revents) {
		poll(watches, anchors->watches->len, -1);
		array_for_each (struct ring, ring, anchors->rings)
			anchors__read(anchors, ring);
	}
	return NULL;
}

static struct error *anchors__watch_cpu(struct anchors *anchors, const GArray *tids, int cpu)
{
	struct perf_event_attr attr = anchors->attr;
	struct ring ring;

	TRY(ring__init(&ring, &attr, cpu, FORK_RING_SIZE));
	g_array_append_val(anchors->rings, ring);
	g_array_append_vals(anchors->watches, &(struct pollfd){ ring.fd, POLLIN, 0 }, 1);
	attr.task = attr.inherit = 1;
	array_for_each (const pid_t, tid, tids) {
		int fd = perf_event__open(&attr, *tid, cpu);

		if (fd < 0 && errno == ESRCH)
			continue;
		if (fd < 0)
			return perf_event__error(errno);
		g_array_append_val(anchors->fds, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring.fd))
			return perf_event__error(errno);
	}
	return NULL;
}

static struct error *anchors__watch(struct anchors *anchors)
{
	g_autoptr(GArray) tids = traced_tasks__threads(anchors->traced);
	g_autoptr(GArray) cpus = cpus__present();

	anchors->attr = (struct perf_event_attr){ PERF_TYPE_SOFTWARE, sizeof(anchors->attr),
						  PERF_COUNT_SW_DUMMY, .wakeup_watermark = 1 };
	anchors->stop = eventfd(0, EFD_CLOEXEC);
	g_array_append_vals(anchors->watches, &(struct pollfd){ anchors->stop, POLLIN, 0 }, 1);
	array_for_each (const int, cpu, cpus)
		TRY(anchors__watch_cpu(anchors, tids, *cpu));
	array_for_each (const pid_t, tid, tids)
		anchors__drop(anchors, *tid);
	if (anchors->stop >= 0)
		anchors->thread = g_thread_try_new("probe", anchors__run, anchors, NULL);
	return anchors->thread ? NULL
			       : error__system(errno, "Cannot follow new threads and processes");
}

static bool anchors__forbid_swaps(struct anchors *anchors, struct rings *rings)
{
	struct perf_event_attr attr = rings__attr(rings);
	struct error *err;

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.sample_type |= PERF_SAMPLE_READ;
	err = evsel__open(rings, &attr, EVSEL_SILENT, NULL, &anchors->no_swap);
	error__free(err);
	return anchors->no_swap;
}

struct error *anchors__new(struct rings *rings, const struct traced_tasks *traced,
			   const GArray *ids, struct anchors **ret)
{
	autofree(anchors) anchors = NULL;

	if (!ids->len || traced->kind == TRACED_MACHINE)
		return NULL;
	anchors = g_new0(struct anchors, 1);
	anchors->traced = traced;
	anchors->ids = g_array_copy((GArray *)ids);
	anchors->rings = array__new(struct ring);
	g_array_set_clear_func(anchors->rings, (GDestroyNotify)ring__exit);
	anchors->fds = fd_list__new();
	anchors->watches = array__new(struct pollfd);
	anchors->by_tid = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	anchors->stop = -1;
	if (!anchors__forbid_swaps(anchors, rings))
		TRY(anchors__watch(anchors));
	*ret = g_steal_pointer(&anchors);
	return NULL;
}

void anchors__free(struct anchors *anchors)
{
	if (!anchors)
		return;
	if (anchors->thread) {
		eventfd_write(anchors->stop, 1);
		g_thread_join(anchors->thread);
	}
	fd__close(&anchors->stop);
	g_hash_table_unref(anchors->by_tid);
	g_array_unref(anchors->watches);
	g_array_unref(anchors->fds);
	g_array_unref(anchors->rings);
	g_array_unref(anchors->ids);
	evsel__free(anchors->no_swap);
	g_free(anchors);
}
