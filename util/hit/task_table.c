#include "util/hit/task_table.h"

#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/hit/records.h"

enum {
	FEWEST_TO_SWEEP = 1024,
};

/* The arrays have an element for each ID, and take memory only where they are written. */
struct task_table {
	const struct traced_tasks *traced;
	uint8_t *states; /* enum task_state, by process */
	uint32_t *processes; /* by thread */
	GHashTable *members; /* the traced processes, and some that have ended */
	size_t sweep_size;
	bool has_gaps;
};

static gboolean has_ended(void *pid, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *context)
{
	return !process__is_alive(GPOINTER_TO_INT(pid));
}

static void task_table__set(struct task_table *table, uint32_t pid, enum task_state state)
{
	if (pid >= PID_LIMIT)
		return;
	table->states[pid] = state;
	if (state >= TASK_HELD)
		g_hash_table_add(table->members, GUINT_TO_POINTER(pid));
	else
		g_hash_table_remove(table->members, GUINT_TO_POINTER(pid));
}

static void task_table__sweep(struct task_table *table)
{
	g_hash_table_foreach_remove(table->members, has_ended, NULL);
	table->sweep_size = FEWEST_TO_SWEEP + 2 * (size_t)g_hash_table_size(table->members);
}

struct task_table *task_table__new(const struct traced_tasks *traced)
{
	struct task_table *table = g_new(struct task_table, 1);

	*table = (struct task_table){ traced, g_new0(uint8_t, PID_LIMIT),
				      g_new0(uint32_t, PID_LIMIT), g_hash_table_new(NULL, NULL),
				      FEWEST_TO_SWEEP };
	for (size_t i = 0; i < traced->own_count; i++)
		task_table__set(table, traced->own[i], TASK_STRANGER);
	for (size_t i = 0; i < traced->pid_count; i++)
		task_table__set(table, traced->pids[i],
				traced->kind == TRACED_COMMAND ? TASK_HELD : TASK_TRACED);
	return table;
}

void task_table__free(struct task_table *table)
{
	if (!table)
		return;
	g_free(table->states);
	g_free(table->processes);
	g_hash_table_unref(table->members);
	g_free(table);
}

static bool task_table__takes_children(const struct task_table *table)
{
	return table->traced->kind != TRACED_MACHINE && !table->traced->no_children;
}

struct kinship {
	pid_t pid, parent;
};

static void task_table__add_descendants(struct task_table *table)
{
	g_autoptr(GArray) pids = proc__list("/proc");
	g_autoptr(GArray) others = array__new(struct kinship);

	array_for_each (const pid_t, pid, pids)
		if (table->states[*pid] == TASK_UNKNOWN)
			g_array_append_vals(others,
					    &(struct kinship){ *pid, process__parent(*pid) }, 1);
	/* Once IDs have wrapped around, a child may be listed before its parent. */
	for (bool has_learned = true; has_learned;) {
		has_learned = false;
		array_for_each (const struct kinship, other, others) {
			if (table->states[other->pid] != TASK_UNKNOWN || other->parent < 0)
				continue;
			task_table__set(table, other->pid,
					other->parent ? table->states[other->parent]
						      : TASK_STRANGER);
			has_learned |= table->states[other->pid] != TASK_UNKNOWN;
		}
	}
}

static int compare_pids(const void *a, const void *b)
{
	return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

GArray *task_table__scan(struct task_table *table)
{
	const struct traced_tasks *traced = table->traced;
	GArray *pids = array__new(pid_t);
	GHashTableIter members;

	task_table__sweep(table);
	if (task_table__takes_children(table) && table->states[traced->pids[0]] != TASK_HELD)
		task_table__add_descendants(table);
	g_hash_table_iter_init(&members, table->members);
	for (void *pid; g_hash_table_iter_next(&members, &pid, NULL);)
		g_array_append_vals(pids, &(pid_t){ GPOINTER_TO_INT(pid) }, 1);
	g_array_sort(pids, compare_pids);
	return pids;
}

void task_table__add_thread(struct task_table *table, uint32_t pid, uint32_t tid)
{
	if (tid < PID_LIMIT)
		table->processes[tid] = pid;
}

static void task_table__fork(struct task_table *table, const struct task_record *fork)
{
	task_table__add_thread(table, fork->pid, fork->tid);
	if (!fork->pid || fork->pid != fork->tid)
		return;
	if (g_hash_table_size(table->members) >= table->sweep_size)
		task_table__sweep(table);
	if (table->traced->kind == TRACED_MACHINE)
		table->states[fork->pid % PID_LIMIT] = TASK_UNKNOWN;
	else
		task_table__set(table, fork->pid,
				table->traced->no_children ? TASK_STRANGER
							   : task_table__find(table, fork->ppid));
}

static void task_table__release(struct task_table *table, uint32_t pid)
{
	if (pid < PID_LIMIT && table->states[pid] == TASK_HELD)
		table->states[pid] = TASK_TRACED;
}

void task_table__update(struct task_table *table, const struct sideband *sideband)
{
	const struct perf_event_header *record = sideband->record;

	if (record->type == PERF_RECORD_FORK)
		task_table__fork(table, (const struct task_record *)record);
	else if (record->type == PERF_RECORD_COMM)
		task_table__release(table, ((const struct comm_record *)record)->pid);
}

void task_table__note_gap(struct task_table *table)
{
	table->has_gaps = true;
	if (table->traced->kind == TRACED_COMMAND)
		task_table__release(table, table->traced->pids[0]);
}

enum task_state task_table__find(struct task_table *table, uint32_t pid)
{
	enum task_state state = pid < PID_LIMIT ? table->states[pid] : TASK_UNKNOWN;
	pid_t parent;

	if (state != TASK_UNKNOWN)
		return state;
	if (table->traced->kind == TRACED_MACHINE)
		return TASK_TRACED;
	if (!table->has_gaps || !task_table__takes_children(table) || !pid || pid >= PID_LIMIT)
		return TASK_STRANGER;
	parent = process__parent(pid);
	state = parent < 0 ? TASK_UNKNOWN : task_table__find(table, parent);
	task_table__set(table, pid, state);
	return state;
}

uint32_t task_table__process_of(struct task_table *table, uint32_t tid)
{
	if (!tid || tid >= PID_LIMIT)
		return 0;
	if (!table->processes[tid]) {
		const long pid = proc__field("Tgid", "/proc/%u/status", tid);

		table->processes[tid] = pid > 0 ? pid : tid;
	}
	return table->processes[tid];
}

bool task_table__has_living(struct task_table *table)
{
	GHashTableIter members;

	g_hash_table_iter_init(&members, table->members);
	for (void *pid; g_hash_table_iter_next(&members, &pid, NULL);) {
		if (!has_ended(pid, NULL, NULL))
			return true;
		g_hash_table_iter_remove(&members);
	}
	if (table->has_gaps)
		g_array_unref(task_table__scan(table));
	return task_table__has_members(table);
}

bool task_table__has_members(const struct task_table *table)
{
	return g_hash_table_size(table->members);
}
