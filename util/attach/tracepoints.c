/* The perf event stays disabled. It only makes the kernel call the program, which sends the hits.
 */
#include "util/attach/tracepoints.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "util/base/array.h"
#include "util/base/file.h"
#include "util/base/proc.h"
#include "util/bpf/program.h"
#include "util/perf/ring.h"

struct tracepoints {
	struct batch batch;
	struct handler *handler;
	GArray *fds;
};

static void tracepoints__count_traps(const struct batch *batch, struct trap_counts *counts)
{
	counts->kernel +=
		handler__count_runs(((const struct tracepoints *)batch)->handler, RUNS_IN_KERNEL);
}

static void tracepoints__remove(struct batch *batch)
{
	array_for_each (const int, fd, ((struct tracepoints *)batch)->fds)
		fd__revoke(*fd);
}

static void tracepoints__free(struct batch *batch)
{
	g_array_unref(((struct tracepoints *)batch)->fds);
	g_free(batch);
}

static struct error *attach_one(struct handler *handler, const struct probe *probe, GArray *fds)
{
	const struct perf_event_attr attr = { PERF_TYPE_TRACEPOINT, sizeof(attr),
					      probe->site->tracepoint_id, .disabled = 1 };
	const struct program_request request = { probe, 1, SITE_KEY_OFFSET,
						 .run_counter = RUNS_IN_KERNEL };
	uint64_t cookie;
	int program, fd;

	TRY(program__load(handler, &request, &cookie, &program));
	fd = perf_event__open(&attr, 0, -1);
	if (fd < 0)
		return perf_event__error(errno);
	g_array_append_val(fds, fd);
	if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, program))
		return error__system(errno, "Cannot put a BPF program on it");
	return NULL;
}

static void list_probes(struct attachment *attachment, const struct plan *plan, GArray *probes)
{
	ptr_array_for_each (const struct event, event, plan->events) {
		if (event->spec || !event->sites->len)
			continue;
		struct offload *offload = arena__make(attachment->arena, struct offload, 1);
		const struct probe probe = { event, &g_array_index(event->sites, struct site, 0),
					     offload };

		offload__init(offload, attachment->options.query, &probe,
			      pid_namespace__is_initial());
		g_array_append_val(probes, probe);
	}
}

struct error *tracepoints__attach(struct attachment *attachment, const struct plan *plan)
{
	static const struct batch_ops ops = { .free = tracepoints__free,
					      .count_traps = tracepoints__count_traps,
					      .remove = tracepoints__remove };
	GArray *probes = arena__array(attachment->arena, struct probe);
	struct tracepoints *own;
	struct handler *handler;

	list_probes(attachment, plan, probes);
	if (!probes->len)
		return NULL;
	TRY(attachment__add_handler(attachment, BACKEND_STACKED_BPF,
				    (const struct probe *)(void *)probes->data, probes->len,
				    &handler));
	own = g_new(struct tracepoints, 1);
	*own = (struct tracepoints){ { &ops }, handler, fd_list__new() };
	attachment__add(attachment, &own->batch);
	array_for_each (const struct probe, probe, probes) {
		struct error *err = attach_one(handler, probe, own->fds);

		if (err)
			return error__prefix(err, "Cannot fetch the arguments of %s:%s: ",
					     probe->event->group, probe->event->name);
	}
	return NULL;
}
