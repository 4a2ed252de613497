#include "util/perf/comm_table.h"

#include <string.h>

#include "util/base/proc.h"
#include "util/hit/records.h"

enum {
	/* A thread still hits probes after its EXIT record, so this many of those are kept. */
	EXITED_LIMIT = 1024,
};

struct comm_entry {
	uint32_t tid;
	bool has_ended;
	char comm[COMM_SIZE];
};

struct comm_table {
	GHashTable *by_tid;
	const struct comm_entry *latest;
	bool is_live;
	uint32_t exited[EXITED_LIMIT];
	size_t exit_count;
};

struct comm_table *comm_table__new(struct arena *arena, bool is_live)
{
	GHashTable *by_tid = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	return arena__struct(arena, comm_table, arena__own(arena, g_hash_table_unref, by_tid),
			     .is_live = is_live);
}

static struct comm_entry *comm_table__find(const struct comm_table *comms, uint32_t tid)
{
	return g_hash_table_lookup(comms->by_tid, GUINT_TO_POINTER(tid));
}

static const struct comm_entry *comm_table__set(struct comm_table *comms, uint32_t tid,
						const char *comm)
{
	struct comm_entry *task = g_new0(struct comm_entry, 1);

	task->tid = tid;
	g_strlcpy(task->comm, comm, sizeof(task->comm));
	g_hash_table_insert(comms->by_tid, GUINT_TO_POINTER(tid), task);
	comms->latest = task;
	return task;
}

static const struct comm_entry *comm_table__add_unknown(struct comm_table *comms, uint32_t tid)
{
	g_autofree char *comm = tid && comms->is_live ? task__comm(tid) : NULL;

	if (!comm)
		comm = tid ? g_strdup_printf(":%d", (int)tid) : g_strdup("swapper");
	return comm_table__set(comms, tid, comm);
}

const char *comm_table__lookup(struct comm_table *comms, uint32_t tid)
{
	if (!comms->latest || comms->latest->tid != tid)
		comms->latest = comm_table__find(comms, tid) ?: comm_table__add_unknown(comms, tid);
	return comms->latest->comm;
}

static void comm_table__fork(struct comm_table *comms, const struct task_record *fork)
{
	const char *comm = comm_table__lookup(comms, fork->ptid);
	g_autofree char *unknown = g_strdup_printf(":%d", (int)fork->ptid);

	comms->latest = NULL;
	if (fork->ptid && strcmp(comm, unknown) != 0)
		comm_table__set(comms, fork->tid, comm);
	else
		g_hash_table_remove(comms->by_tid, GUINT_TO_POINTER(fork->tid));
}

static void comm_table__note_exit(struct comm_table *comms, uint32_t tid)
{
	uint32_t *slot = &comms->exited[comms->exit_count++ % EXITED_LIMIT];
	const struct comm_entry *oldest = comm_table__find(comms, *slot);
	struct comm_entry *task;

	if (oldest && oldest->has_ended)
		g_hash_table_remove(comms->by_tid, GUINT_TO_POINTER(*slot));
	comms->latest = NULL;
	*slot = tid;
	task = comm_table__find(comms, tid);
	if (task)
		task->has_ended = true;
}

void comm_table__update(struct comm_table *comms, const struct sideband *sideband)
{
	const struct comm_record *comm = (const void *)sideband->record;
	const struct task_record *task = (const void *)sideband->record;

	if (sideband->record->type == PERF_RECORD_COMM)
		comm_table__set(comms, comm->tid, comm->comm);
	else if (sideband->record->type == PERF_RECORD_FORK)
		comm_table__fork(comms, task);
	else if (sideband->record->type == PERF_RECORD_EXIT)
		comm_table__note_exit(comms, task->tid);
}
