#include "util/attach/ftrace_tasks.h"

#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/hit/records.h"

#define FOREVER UINT64_MAX

enum {
	/* A thread runs on after its EXIT record, and its ID is not given out again this soon. */
	TRUST_NS = 1000 * 1000 * 1000,
	FEWEST_TO_SWEEP = 1024,
};

struct thread {
	uint32_t pid; /* 0 if it is not known */
	uint64_t until_ns;
};

struct ftrace_tasks {
	const struct traced_tasks *traced;
	bool awaits_exec;
	GHashTable *by_tid;
	size_t sweep_size;
};

static const struct thread *ftrace_tasks__add(struct ftrace_tasks *ftrace_tasks, uint32_t tid,
					      struct thread thread)
{
	struct thread *copy = g_memdup2(&thread, sizeof(thread));

	g_hash_table_insert(ftrace_tasks->by_tid, GUINT_TO_POINTER(tid), copy);
	return copy;
}

struct ftrace_tasks *ftrace_tasks__new(const struct traced_tasks *traced)
{
	struct ftrace_tasks *ftrace_tasks = g_new(struct ftrace_tasks, 1);

	*ftrace_tasks = (struct ftrace_tasks){ traced, traced->kind == TRACED_COMMAND,
					       g_hash_table_new_full(NULL, NULL, NULL, g_free),
					       FEWEST_TO_SWEEP };
	for (size_t i = 0; traced->kind == TRACED_PROCESSES && i < traced->pid_count; i++) {
		g_autoptr(GArray) tids = proc__list("/proc/%d/task", traced->pids[i]);

		array_for_each (const pid_t, tid, tids)
			ftrace_tasks__add(ftrace_tasks, *tid,
					  (struct thread){ traced->pids[i], FOREVER });
	}
	return ftrace_tasks;
}

void ftrace_tasks__free(struct ftrace_tasks *ftrace_tasks)
{
	if (ftrace_tasks)
		g_hash_table_unref(ftrace_tasks->by_tid);
	g_free(ftrace_tasks);
}

static gboolean has_expired(G_GNUC_UNUSED void *tid, void *thread, void *now_ns)
{
	return ((const struct thread *)thread)->until_ns < *(const uint64_t *)now_ns;
}

static void ftrace_tasks__sweep(struct ftrace_tasks *ftrace_tasks, uint64_t now_ns)
{
	if (g_hash_table_size(ftrace_tasks->by_tid) < ftrace_tasks->sweep_size)
		return;
	g_hash_table_foreach_remove(ftrace_tasks->by_tid, has_expired, &now_ns);
	ftrace_tasks->sweep_size =
		FEWEST_TO_SWEEP + 2 * (size_t)g_hash_table_size(ftrace_tasks->by_tid);
}

void ftrace_tasks__update(struct ftrace_tasks *ftrace_tasks, const struct sideband *sideband)
{
	const struct comm_record *comm = (const void *)sideband->record;
	const struct task_record *task = (const void *)sideband->record;
	const uint64_t now_ns = sideband->origin.time_ns;

	ftrace_tasks__sweep(ftrace_tasks, now_ns);
	ftrace_tasks->awaits_exec = false; /* a command's sideband begins there */
	if (sideband->record->type == PERF_RECORD_COMM)
		ftrace_tasks__add(ftrace_tasks, comm->tid, (struct thread){ comm->pid, FOREVER });
	else if (sideband->record->type == PERF_RECORD_FORK)
		ftrace_tasks__add(ftrace_tasks, task->tid, (struct thread){ task->pid, FOREVER });
	else if (sideband->record->type == PERF_RECORD_EXIT)
		ftrace_tasks__add(ftrace_tasks, task->tid,
				  (struct thread){ task->pid, now_ns + TRUST_NS });
}

static const struct thread *ftrace_tasks__meet(struct ftrace_tasks *ftrace_tasks,
					       const struct origin *origin)
{
	const long leader = proc__field("Tgid", "/proc/%u/status", origin->tid);

	ftrace_tasks__sweep(ftrace_tasks, origin->time_ns);
	return ftrace_tasks__add(ftrace_tasks, origin->tid,
				 (struct thread){ MAX(leader, 0), origin->time_ns + TRUST_NS });
}

enum task_state ftrace_tasks__find(struct ftrace_tasks *ftrace_tasks, struct origin *origin)
{
	const struct thread *thread =
		g_hash_table_lookup(ftrace_tasks->by_tid, GUINT_TO_POINTER(origin->tid));

	if (ftrace_tasks->awaits_exec)
		return TASK_STRANGER;
	if (!thread || thread->until_ns < origin->time_ns)
		thread = ftrace_tasks__meet(ftrace_tasks, origin);
	if (!thread->pid && ftrace_tasks->traced->kind != TRACED_MACHINE)
		return TASK_UNKNOWN;
	origin->pid = thread->pid ?: origin->tid;
	return traced_tasks__may_include(ftrace_tasks->traced, origin->pid) ? TASK_TRACED
									    : TASK_STRANGER;
}
