#include "util/hit/traced_tasks.h"

#include "util/base/array.h"
#include "util/base/proc.h"

static void add_threads(GArray *tids, pid_t pid)
{
	g_autoptr(GArray) own = proc__list("/proc/%d/task", pid);

	g_array_append_vals(tids, own->data, own->len);
}

GArray *traced_tasks__threads(const struct traced_tasks *traced)
{
	GArray *tids = array__new(pid_t);

	if (traced->kind == TRACED_MACHINE) {
		g_autoptr(GArray) pids = proc__list("/proc");

		array_for_each (const pid_t, pid, pids)
			add_threads(tids, *pid);
		return tids;
	}
	for (size_t i = 0; i < traced->pid_count; i++)
		add_threads(tids, traced->pids[i]);
	return tids;
}

GArray *traced_tasks__new_threads(const struct traced_tasks *traced, GHashTable *seen)
{
	g_autoptr(GArray) all = traced_tasks__threads(traced);
	GArray *tids = array__new(pid_t);

	array_for_each (const pid_t, tid, all)
		if (g_hash_table_add(seen, GINT_TO_POINTER(*tid)))
			g_array_append_vals(tids, tid, 1);
	return tids;
}
