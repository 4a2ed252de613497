#include "util/attach/members.h"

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

struct members {
	const struct traced_tasks *traced;
	bool awaits_exec;
	GHashTable *by_tid;
	size_t sweep_size;
};

static const struct thread *members__add(struct members *members, uint32_t tid,
					 struct thread thread)
{
	struct thread *copy = g_memdup2(&thread, sizeof(thread));

	g_hash_table_insert(members->by_tid, GUINT_TO_POINTER(tid), copy);
	return copy;
}

struct members *members__new(const struct traced_tasks *traced)
{
	struct members *members = g_new(struct members, 1);

	*members = (struct members){ traced, traced->kind == TRACED_COMMAND,
				     g_hash_table_new_full(NULL, NULL, NULL, g_free),
				     FEWEST_TO_SWEEP };
	for (size_t i = 0; traced->kind == TRACED_PROCESSES && i < traced->pid_count; i++) {
		g_autoptr(GArray) tids = proc__list("/proc/%d/task", traced->pids[i]);

		array_for_each (const pid_t, tid, tids)
			members__add(members, *tid, (struct thread){ traced->pids[i], FOREVER });
	}
	return members;
}

void members__free(struct members *members)
{
	if (members)
		g_hash_table_unref(members->by_tid);
	g_free(members);
}

static gboolean has_expired(G_GNUC_UNUSED void *tid, void *thread, void *now_ns)
{
	return ((const struct thread *)thread)->until_ns < *(const uint64_t *)now_ns;
}

static void members__sweep(struct members *members, uint64_t now_ns)
{
	if (g_hash_table_size(members->by_tid) < members->sweep_size)
		return;
	g_hash_table_foreach_remove(members->by_tid, has_expired, &now_ns);
	members->sweep_size = FEWEST_TO_SWEEP + 2 * (size_t)g_hash_table_size(members->by_tid);
}

void members__update(struct members *members, const struct sideband *sideband)
{
	const struct comm_record *comm = (const void *)sideband->record;
	const struct task_record *task = (const void *)sideband->record;
	const uint64_t now_ns = sideband->origin.time_ns;

	members__sweep(members, now_ns);
	members->awaits_exec = false; /* a command's sideband begins there */
	if (sideband->record->type == PERF_RECORD_COMM)
		members__add(members, comm->tid, (struct thread){ comm->pid, FOREVER });
	else if (sideband->record->type == PERF_RECORD_FORK)
		members__add(members, task->tid, (struct thread){ task->pid, FOREVER });
	else if (sideband->record->type == PERF_RECORD_EXIT)
		members__add(members, task->tid, (struct thread){ task->pid, now_ns + TRUST_NS });
}

static const struct thread *members__meet(struct members *members, const struct origin *origin)
{
	const long leader = proc__field("Tgid", "/proc/%u/status", origin->tid);

	members__sweep(members, origin->time_ns);
	return members__add(members, origin->tid,
			    (struct thread){ MAX(leader, 0), origin->time_ns + TRUST_NS });
}

enum membership members__find(struct members *members, struct origin *origin)
{
	const struct thread *thread =
		g_hash_table_lookup(members->by_tid, GUINT_TO_POINTER(origin->tid));

	if (members->awaits_exec)
		return MEMBER_STRANGER;
	if (!thread || thread->until_ns < origin->time_ns)
		thread = members__meet(members, origin);
	if (!thread->pid && members->traced->kind != TRACED_MACHINE)
		return MEMBER_UNKNOWN;
	origin->pid = thread->pid ?: origin->tid;
	return traced_tasks__may_include(members->traced, origin->pid) ? MEMBER_FOLLOWED
								       : MEMBER_STRANGER;
}
