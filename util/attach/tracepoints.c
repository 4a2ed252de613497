/* The perf event stays disabled. It only makes the kernel call the program, which sends the hits.
 */
#include "util/attach/tracepoints.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>

#include "util/base/array.h"
#include "util/base/file.h"
#include "util/base/proc.h"
#include "util/bpf/program.h"
#include "util/bpf/syscalls.h"
#include "util/perf/ring.h"
#include "util/tracefs/tracefs.h"

/* A program on one of raw_syscalls:*, which runs at most one other for each system call. */
struct dispatcher {
	bool is_for_exits;
	int table;
	bool is_taken[SYSCALL_LIMIT];
};

struct tracepoints {
	struct batch batch;
	struct handler *handler;
	GArray *fds;
	GArray *tables; /* of the dispatchers; the kernel empties one that is closed */
	GArray *dispatchers; /* or NULL, if each program goes on its own tracepoint */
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
	struct tracepoints *own = (struct tracepoints *)batch;

	g_array_unref(own->fds);
	g_array_unref(own->tables);
	g_free(own);
}

static struct error *put_on_tracepoint(struct tracepoints *own, uint64_t id, int program)
{
	const struct perf_event_attr attr = { PERF_TYPE_TRACEPOINT, sizeof(attr), id,
					      .disabled = 1 };
	const int fd = perf_event__open(&attr, 0, -1);

	if (fd < 0)
		return perf_event__error(errno);
	g_array_append_val(own->fds, fd);
	if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, program))
		return error__system(errno, "Cannot put a BPF program on it");
	return NULL;
}

static struct error *add_dispatcher(struct tracepoints *own, bool is_for_exits)
{
	g_autoptr(GString) id = g_string_new(NULL);
	autofree(tracefs) tracefs = NULL;
	autoclose int table = -1;
	int program;

	TRY(tracefs__open(&tracefs));
	TRY(tracefs__read(tracefs,
			  is_for_exits ? "events/raw_syscalls/sys_exit/id"
				       : "events/raw_syscalls/sys_enter/id",
			  id));
	TRY(syscall_dispatcher__load(&table, &program));
	g_array_append_val(own->handler->programs, program);
	TRY(put_on_tracepoint(own, g_ascii_strtoull(id->str, NULL, 10), program));
	array__push(own->dispatchers, dispatcher, is_for_exits, table);
	g_array_append_vals(own->tables, &(int){ g_steal_fd(&table) }, 1);
	return NULL;
}

static struct error *dispatch_to(struct tracepoints *own, int number, bool is_exit, int program)
{
	array_for_each (struct dispatcher, dispatcher, own->dispatchers) {
		if (dispatcher->is_for_exits != is_exit || dispatcher->is_taken[number])
			continue;
		dispatcher->is_taken[number] = true;
		return bpf_map_update_elem(dispatcher->table, &number, &program, BPF_ANY)
			       ? error__system(errno, "Cannot put a BPF program on it")
			       : NULL;
	}
	return add_dispatcher(own, is_exit) ?: dispatch_to(own, number, is_exit, program);
}

static struct error *attach_one(struct tracepoints *own, const struct probe *probe)
{
	const struct program_request request = { probe, 1, SITE_KEY_OFFSET,
						 .run_counter = RUNS_IN_KERNEL };
	bool is_exit;
	const int number = own->dispatchers
				   ? syscall_tracepoint__number(probe->site->tracepoint, &is_exit)
				   : -1;
	uint64_t cookie;
	int program;

	TRY(program__load(own->handler, &request, &cookie, &program));
	if (number >= 0) {
		struct error *err = dispatch_to(own, number, is_exit, program);

		/* Without BTF, what the kernel skips can only be reported. */
		if (!error__dismiss(&err, ERROR_UNSUPPORTED))
			return err;
	}
	return put_on_tracepoint(own, probe->site->tracepoint_id, program);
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
	*own = (struct tracepoints){ { &ops }, handler, fd_list__new(), fd_list__new() };
	if (running_kernel__preempts_syscall_programs())
		own->dispatchers = arena__array(attachment->arena, struct dispatcher);
	attachment__add(attachment, &own->batch);
	array_for_each (const struct probe, probe, probes) {
		struct error *err = attach_one(own, probe);

		if (err)
			return error__prefix(err, "Cannot fetch the arguments of %s:%s: ",
					     probe->event->group, probe->event->name);
	}
	return NULL;
}
