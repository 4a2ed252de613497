#include "util/perf/tasks.h"

#include <string.h>

#include "util/hit/records.h"

enum {
	/* A thread still hits probes after its EXIT record, so this many of the dead are kept. */
	GRAVE_COUNT = 1024,
};

struct task {
	uint32_t tid;
	bool has_ended;
	char comm[COMM_SIZE];
};

struct tasks {
	GHashTable *by_tid;
	const struct task *latest;
	bool is_live;
	uint32_t graves[GRAVE_COUNT];
	size_t next_grave;
};

struct tasks *tasks__new(bool is_live)
{
	struct tasks *tasks = g_new0(struct tasks, 1);

	tasks->by_tid = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	tasks->is_live = is_live;
	return tasks;
}

void tasks__free(struct tasks *tasks)
{
	if (tasks)
		g_hash_table_unref(tasks->by_tid);
	g_free(tasks);
}

static struct task *tasks__find(const struct tasks *tasks, uint32_t tid)
{
	return g_hash_table_lookup(tasks->by_tid, GUINT_TO_POINTER(tid));
}

static const struct task *tasks__name(struct tasks *tasks, uint32_t tid, const char *comm)
{
	struct task *task = g_new0(struct task, 1);

	task->tid = tid;
	g_strlcpy(task->comm, comm, sizeof(task->comm));
	g_hash_table_insert(tasks->by_tid, GUINT_TO_POINTER(tid), task);
	tasks->latest = task;
	return task;
}

static char *read_comm(uint32_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/comm", tid);
	char *comm;
	size_t size;

	if (!g_file_get_contents(path, &comm, &size, NULL))
		return NULL;
	if (size)
		comm[size - 1] = '\0';
	return comm;
}

static const struct task *tasks__meet(struct tasks *tasks, uint32_t tid)
{
	g_autofree char *comm = tid && tasks->is_live ? read_comm(tid) : NULL;

	if (!comm)
		comm = tid ? g_strdup_printf(":%d", (int)tid) : g_strdup("swapper");
	return tasks__name(tasks, tid, comm);
}

const char *tasks__comm(struct tasks *tasks, uint32_t tid)
{
	if (!tasks->latest || tasks->latest->tid != tid)
		tasks->latest = tasks__find(tasks, tid) ?: tasks__meet(tasks, tid);
	return tasks->latest->comm;
}

static void tasks__fork(struct tasks *tasks, const struct task_record *fork)
{
	const char *comm = tasks__comm(tasks, fork->ptid);
	g_autofree char *unknown = g_strdup_printf(":%d", (int)fork->ptid);

	tasks->latest = NULL;
	if (fork->ptid && strcmp(comm, unknown) != 0)
		tasks__name(tasks, fork->tid, comm);
	else
		g_hash_table_remove(tasks->by_tid, GUINT_TO_POINTER(fork->tid));
}

static void tasks__bury(struct tasks *tasks, uint32_t tid)
{
	uint32_t *grave = &tasks->graves[tasks->next_grave++ % GRAVE_COUNT];
	const struct task *oldest = tasks__find(tasks, *grave);
	struct task *task;

	if (oldest && oldest->has_ended)
		g_hash_table_remove(tasks->by_tid, GUINT_TO_POINTER(*grave));
	tasks->latest = NULL;
	*grave = tid;
	task = tasks__find(tasks, tid);
	if (task)
		task->has_ended = true;
}

void tasks__update(struct tasks *tasks, const struct sideband *sideband)
{
	const struct comm_record *comm = (const void *)sideband->record;
	const struct task_record *task = (const void *)sideband->record;

	if (sideband->record->type == PERF_RECORD_COMM)
		tasks__name(tasks, comm->tid, comm->comm);
	else if (sideband->record->type == PERF_RECORD_FORK)
		tasks__fork(tasks, task);
	else if (sideband->record->type == PERF_RECORD_EXIT)
		tasks__bury(tasks, task->tid);
}
