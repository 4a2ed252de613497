#include "util/stream/members.h"

#include "util/base/array.h"
#include "util/stream/records.h"

enum {
	/* On a whole machine threads still count after their EXIT, so they are dropped in bulk. */
	MACHINE_THREAD_LIMIT = 1 << 18
};

struct members {
	const struct followed *followed;
	GHashTable *pids; /* by thread */
};

static void members__add(struct members *members, uint32_t pid, uint32_t tid)
{
	if (members->followed->kind == FOLLOW_MACHINE &&
	    g_hash_table_size(members->pids) >= MACHINE_THREAD_LIMIT)
		g_hash_table_remove_all(members->pids);
	g_hash_table_insert(members->pids, GUINT_TO_POINTER(tid), GUINT_TO_POINTER(pid));
}

struct members *members__new(const struct followed *followed)
{
	struct members *members = g_new(struct members, 1);

	*members = (struct members){ followed, g_hash_table_new(NULL, NULL) };
	for (size_t i = 0; followed->kind == FOLLOW_PROCESSES && i < followed->pid_count; i++) {
		g_autoptr(GArray) tids = proc__list("/proc/%d/task", followed->pids[i]);

		array_for_each (const pid_t, tid, tids)
			members__add(members, followed->pids[i], *tid);
	}
	return members;
}

void members__free(struct members *members)
{
	if (members)
		g_hash_table_unref(members->pids);
	g_free(members);
}

void members__update(struct members *members, const struct sideband *sideband)
{
	const struct comm_record *comm = (const void *)sideband->record;
	const struct task_record *task = (const void *)sideband->record;

	if (sideband->record->type == PERF_RECORD_COMM)
		members__add(members, comm->pid, comm->tid);
	else if (sideband->record->type == PERF_RECORD_FORK)
		members__add(members, task->pid, task->tid);
	else if (sideband->record->type == PERF_RECORD_EXIT &&
		 members->followed->kind != FOLLOW_MACHINE)
		g_hash_table_remove(members->pids, GUINT_TO_POINTER(task->tid));
}

bool members__find(struct members *members, uint32_t tid, uint32_t *pid)
{
	*pid = GPOINTER_TO_UINT(g_hash_table_lookup(members->pids, GUINT_TO_POINTER(tid)));
	if (!*pid && members->followed->kind != FOLLOW_MACHINE)
		return false;
	if (!*pid && tid) {
		const long leader = proc__field("Tgid", "/proc/%u/status", tid);

		*pid = leader > 0 ? leader : tid;
		members__add(members, *pid, tid);
	}
	return followed__may_hold(members->followed, *pid);
}
