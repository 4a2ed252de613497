/*
 * Nothing here needs to know how the kernel lays out its structures. Processes that exist at the
 * start go by their IDs, in a namespace where a helper can tell them. Later tasks go by the
 * addresses of their task_structs, which raw tracepoints hand over as each is made and freed.
 */
#include "util/bpf/task_filter.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/bpf/comm_filter.h"
#include "util/bpf/load.h"
#include "util/hit/records.h"

enum {
	TASK_LIMIT = 16384,
	KERNEL_MINOR_BITS = 20,
	/* So many processes are watched by a descriptor, and any others by looking this often. */
	PIDFD_LIMIT = 128,
	LOOK_INTERVAL_MS = 100,
};

struct state {
	uint64_t is_open;
	uint64_t unfollowed;
	uint64_t first_task; /* a command's, while it lives: found without a lookup */
	uint8_t bitmaps[]; /* of the named processes, by ID; one for each namespace */
};

/* With @inode 0, the initial one. */
struct namespace_id {
	uint64_t device, inode;
};

/* A traced process, or with TRACED_MACHINE one that is left out. */
struct named_process {
	pid_t pid;
	struct namespace_id namespace;
	uint32_t id; /* in that namespace */
};

struct task_filter {
	const struct traced_tasks *traced;
	GArray *named, *namespaces;
	uint32_t bitmap_size;
	struct shared_memory memory;
	struct state *state;
	int tasks; /* the later ones; -1 until it has learned them, or if there are none */
	int cgroups; /* a map with the one cgroup, or -1 */
	struct comm_filter *comm; /* or NULL */
	GArray *hooks;
	bool has_learned;
	GArray *watched; /* of struct pollfd: the watcher's stop, and the first of @named */
	GThread *watcher;
};

/* The helper that gives IDs in other namespaces knows only a task's innermost one. */
static bool identify_innermost(pid_t pid, struct namespace_id *namespace, uint32_t *id)
{
	g_autofree char *link = g_strdup_printf("/proc/%d/ns/pid", pid);
	g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
	g_autofree char *text = NULL;
	struct stat status;
	char *line;

	if (stat(link, &status) || !g_file_get_contents(path, &text, NULL, NULL) ||
	    !(line = strstr(text, "\nNStgid:\t")))
		return false;
	*strchrnul(line + 1, '\n') = '\0';
	*id = strtoul(strrchr(line, '\t'), NULL, 10);
	namespace->device = major(status.st_dev) << KERNEL_MINOR_BITS | minor(status.st_dev);
	namespace->inode = status.st_ino;
	return true;
}

/* False if the process has ended. */
static bool identify(pid_t pid, struct named_process *ret)
{
	*ret = (struct named_process){ pid, .id = pid };
	return pid_namespace__is_initial() || identify_innermost(pid, &ret->namespace, &ret->id);
}

static int find_namespace(const struct task_filter *task_filter, struct namespace_id wanted)
{
	for (guint i = 0; i < task_filter->namespaces->len; i++)
		if (g_array_index(task_filter->namespaces, struct namespace_id, i).inode ==
		    wanted.inode)
			return i;
	return -1;
}

static size_t byte_offset(const struct task_filter *task_filter, int namespace, uint32_t id)
{
	return offsetof(struct state, bitmaps) + (size_t) namespace * task_filter->bitmap_size +
	       id / 8;
}

static void set_named(struct task_filter *task_filter, const struct named_process *process,
		      bool is_named)
{
	const int namespace = find_namespace(task_filter, process->namespace);
	const uint8_t bit = 1 << process->id % 8;
	uint8_t *byte;

	if (namespace < 0)
		return;
	byte = (uint8_t *)task_filter->state + byte_offset(task_filter, namespace, process->id);
	*byte = is_named ? *byte | bit : *byte & ~bit;
}

/* Leaves the current process's ID in R0, which is 0 if it is not in @namespace. */
static void emit_process_id(struct code *code, struct namespace_id namespace, struct slot buffer)
{
	if (!namespace.inode) {
		code__call(code, BPF_FUNC_get_current_pid_tgid);
		code__alu(code, R0, BPF_RSH, 32);
		return;
	}
	code__set(code, R1, namespace.device);
	code__set(code, R2, namespace.inode);
	code__address(code, R3, buffer);
	code__set(code, R4, sizeof(struct bpf_pidns_info));
	code__call(code, BPF_FUNC_get_ns_current_pid_tgid);
	code__load(code, R0, slot__plus(buffer, offsetof(struct bpf_pidns_info, tgid)), 4);
}

static void emit_if_named(const struct task_filter *task_filter, struct code *code,
			  struct slot buffer, struct label named)
{
	for (guint i = 0; i < task_filter->namespaces->len; i++) {
		const struct label next = code__label(code);

		emit_process_id(code,
				g_array_index(task_filter->namespaces, struct namespace_id, i),
				buffer);
		code__move(code, R2, R0);
		code__alu(code, R2, BPF_RSH, 3);
		code__if(code, R2, BPF_JGE, task_filter->bitmap_size, next);
		code__map_value(code, R1, task_filter->memory.map, byte_offset(task_filter, i, 0));
		code__alu_reg(code, R1, BPF_ADD, R2);
		code__load(code, R1, slot__at(R1, 0), 1);
		code__alu(code, R0, BPF_AND, 7);
		code__alu_reg(code, R1, BPF_RSH, R0);
		code__if(code, R1, BPF_JSET, 1, named);
		code__place(code, next);
	}
}

static struct slot first_task_slot(const struct task_filter *task_filter, struct code *code)
{
	code__map_value(code, R1, task_filter->memory.map, 0);
	return slot__at(R1, offsetof(struct state, first_task));
}

static void emit_unless_later(const struct task_filter *task_filter, struct code *code,
			      struct slot buffer, struct label outside)
{
	const struct label inside = code__label(code);

	if (task_filter->tasks < 0) {
		code__goto(code, outside);
		return;
	}
	code__call(code, BPF_FUNC_get_current_task);
	code__load(code, R2, first_task_slot(task_filter, code), 8);
	code__if_reg(code, R0, BPF_JEQ, R2, inside);
	code__store(code, buffer, R0, 8);
	code__lookup(code, task_filter->tasks, buffer, outside);
	code__place(code, inside);
}

static void emit_unless_in_cgroup(const struct task_filter *task_filter, struct code *code,
				  struct label outside)
{
	code__map(code, R1, task_filter->cgroups);
	code__set(code, R2, 0);
	code__call(code, BPF_FUNC_current_task_under_cgroup);
	code__if(code, R0, BPF_JNE, 1, outside);
}

void task_filter__emit_switch(const struct task_filter *task_filter, struct code *code,
			      struct label closed)
{
	code__map_value(code, R1, task_filter->memory.map, 0);
	code__load(code, R1, slot__at(R1, offsetof(struct state, is_open)), 8);
	code__if(code, R1, BPF_JEQ, 0, closed);
}

void task_filter__emit(const struct task_filter *task_filter, struct code *code,
		       struct label outside)
{
	const struct slot buffer = code__reserve(code, task_filter->comm ? COMM_SIZE : 8);
	const struct label inside = code__label(code);

	task_filter__emit_switch(task_filter, code, outside);
	if (task_filter->traced->kind == TRACED_MACHINE)
		emit_if_named(task_filter, code, buffer, outside);
	/* A command without its children goes by its ID, once it has started. */
	if (task_filter->traced->kind == TRACED_COMMAND && task_filter->traced->no_children) {
		code__load(code, R1, first_task_slot(task_filter, code), 8);
		code__if(code, R1, BPF_JEQ, 0, outside);
	}
	if (task_filter->traced->kind == TRACED_PROCESSES ||
	    (task_filter->traced->kind == TRACED_COMMAND && task_filter->traced->no_children))
		emit_if_named(task_filter, code, buffer, inside);
	if (task_filter->traced->kind != TRACED_MACHINE)
		emit_unless_later(task_filter, code, buffer, outside);
	if (task_filter->cgroups >= 0)
		emit_unless_in_cgroup(task_filter, code, outside);
	if (task_filter->comm)
		comm_filter__emit(task_filter->comm, code, buffer, outside);
	code__place(code, inside);
}

/* The hooks. Each gets its tracepoint's arguments at R6, and ends at @done. */

/* An exec renames the task right after it has enabled its perf events, so both start together. */
static void on_rename(const struct task_filter *task_filter, struct code *code, struct label done)
{
	const uint32_t id = g_array_index(task_filter->named, struct named_process, 0).id;
	const struct label named = code__label(code);

	emit_if_named(task_filter, code, code__reserve(code, 8), named);
	code__goto(code, done);
	code__place(code, named);
	if (!task_filter->traced->no_children) {
		code__map_value(code, R1, task_filter->memory.map, byte_offset(task_filter, 0, id));
		code__store_number(code, slot__at(R1, 0), 0, 1);
	}
	code__call(code, BPF_FUNC_get_current_task);
	code__store(code, first_task_slot(task_filter, code), R0, 8);
}

static struct slot keep_argument(struct code *code, int index)
{
	const struct slot copy = code__reserve(code, 8);

	code__copy(code, copy, slot__at(R6, 8 * index), 8);
	return copy;
}

static void on_fork(const struct task_filter *task_filter, struct code *code, struct label done)
{
	const struct slot child = keep_argument(code, 0);
	const struct slot buffer = code__reserve(code, 8);
	const struct label stranger = code__label(code), add = code__label(code);

	if (task_filter->traced->kind == TRACED_PROCESSES)
		emit_if_named(task_filter, code, buffer, add);
	emit_unless_later(task_filter, code, buffer, stranger);
	code__place(code, add);
	code__update(code, task_filter->tasks, child, child, BPF_ANY);
	code__if(code, R0, BPF_JEQ, 0, done);
	shared_memory__emit_increment(&task_filter->memory, code,
				      offsetof(struct state, unfollowed));
	code__goto(code, done);
	/* A deletion can fail in an interrupt, and the address may be that task's. */
	code__place(code, stranger);
	code__delete(code, task_filter->tasks, child);
}

static void on_free(const struct task_filter *task_filter, struct code *code, struct label done)
{
	const struct slot task = keep_argument(code, 0);
	struct slot first;

	code__delete(code, task_filter->tasks, task);
	first = first_task_slot(task_filter, code);
	code__load(code, R2, first, 8);
	code__load(code, R3, task, 8);
	code__if_reg(code, R2, BPF_JNE, R3, done);
	code__store_number(code, first, 0, 8);
}

static struct error *hook(struct task_filter *task_filter, const char *tracepoint,
			  void (*emit)(const struct task_filter *, struct code *, struct label))
{
	autofree(code) code = code__new();
	const struct label done = code__label(code);
	autoclose int program = -1;
	int link;

	code__move(code, R6, R1);
	emit(task_filter, code, done);
	code__place(code, done);
	code__return(code, 0);
	TRY(code__load_program(code, BPF_PROG_TYPE_RAW_TRACEPOINT, 0, &program));
	link = bpf_raw_tracepoint_open(tracepoint, program);
	if (link < 0)
		return error__system(errno, "Cannot follow tasks at the tracepoint %s", tracepoint);
	g_array_append_val(task_filter->hooks, link);
	return NULL;
}

static struct error *hook_tasks(struct task_filter *task_filter)
{
	TRY(kernel_map__create(BPF_MAP_TYPE_HASH, 8, 1, TASK_LIMIT, &task_filter->tasks));
	TRY(hook(task_filter, "sched_process_free", on_free));
	/*
	 * This one sees io_uring's threads too, and holds the run queue's lock. Where a hook can be
	 * preempted, as from Linux 7.0, the kernel skips it for the CPU's other tasks meanwhile.
	 */
	return hook(task_filter, "sched_wakeup_new", on_fork);
}

/* Forgets each process as it ends, since the run goes on and another may get its ID. */
static void *watch(void *context)
{
	struct task_filter *task_filter = context;
	struct pollfd *stop = (void *)task_filter->watched->data, *pidfds = stop + 1;
	const size_t count = task_filter->watched->len - 1;

	while (!stop->revents) {
		poll(stop, count + 1, count < task_filter->named->len ? LOOK_INTERVAL_MS : -1);
		for (size_t i = 0; i < task_filter->named->len; i++) {
			struct named_process *process =
				&g_array_index(task_filter->named, struct named_process, i);

			if (!process->pid ||
			    (i < count ? !pidfds[i].revents : process__is_alive(process->pid)))
				continue;
			set_named(task_filter, process, false);
			process->pid = 0;
			if (i < count)
				fd__close(&pidfds[i].fd);
		}
	}
	return NULL;
}

static struct error *start_watcher(struct task_filter *task_filter)
{
	const struct pollfd stop = { eventfd(0, EFD_CLOEXEC), POLLIN, 0 };

	if (stop.fd < 0)
		return error__system(errno, "Cannot watch the processes");
	g_array_append_val(task_filter->watched, stop);
	array_for_each (const struct named_process, process, task_filter->named) {
		const int pidfd =
			task_filter->watched->len > PIDFD_LIMIT ? -1 : pidfd_open(process->pid, 0);

		if (pidfd < 0)
			break;
		g_array_append_vals(task_filter->watched, &(struct pollfd){ pidfd, POLLIN, 0 }, 1);
	}
	task_filter->watcher = g_thread_new("probe", watch, task_filter);
	return NULL;
}

/* The hook sees the forks of a process once that is named, and the next round any earlier ones. */
static void name_descendants(struct task_filter *task_filter)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	size_t before = 0;

	array_for_each (const struct named_process, process, task_filter->named)
		g_hash_table_add(seen, GINT_TO_POINTER(process->pid));
	for (int round = 0; round < THREAD_ROUNDS && before < task_filter->named->len; round++) {
		g_autoptr(GArray) pids = traced_tasks__processes(task_filter->traced);
		struct named_process process;

		before = task_filter->named->len;
		array_for_each (const pid_t, pid, pids) {
			if (!g_hash_table_add(seen, GINT_TO_POINTER(*pid)) ||
			    !identify(*pid, &process))
				continue;
			g_array_append_val(task_filter->named, process);
			set_named(task_filter, &process, true);
		}
	}
}

struct error *task_filter__learn_tasks(struct task_filter *task_filter)
{
	const struct traced_tasks *traced = task_filter->traced;
	struct error *err = NULL;

	if (traced->kind == TRACED_MACHINE || task_filter->has_learned)
		return NULL;
	if (!traced->no_children)
		err = hook_tasks(task_filter);
	if (!err && traced->kind == TRACED_COMMAND)
		err = hook(task_filter, "task_rename", on_rename);
	if (!err && traced->kind == TRACED_PROCESSES) {
		name_descendants(task_filter);
		err = start_watcher(task_filter);
	}
	if (err) {
		g_array_set_size(task_filter->hooks, 0);
		fd__close(&task_filter->tasks);
	}
	task_filter->has_learned = !err;
	return err;
}

/* Programs have the namespaces and the size of the bitmaps built in, so both are settled here. */
static struct error *name_processes(struct task_filter *task_filter)
{
	const struct traced_tasks *traced = task_filter->traced;
	g_autoptr(GArray) pids =
		traced->kind == TRACED_MACHINE
			? g_array_append_vals(array__new(pid_t), traced->own, traced->own_count)
			: traced_tasks__processes(traced);
	uint32_t highest = traced->kind == TRACED_PROCESSES ? PID_LIMIT : 0;
	struct named_process process;

	array_for_each (const pid_t, pid, pids) {
		if (!identify(*pid, &process))
			continue;
		g_array_append_val(task_filter->named, process);
		if (find_namespace(task_filter, process.namespace) < 0)
			g_array_append_val(task_filter->namespaces, process.namespace);
		highest = MAX(highest, process.id);
	}
	if (traced->kind == TRACED_COMMAND && !task_filter->named->len)
		return error__system(ESRCH, "Cannot follow the command");
	task_filter->bitmap_size = highest / 8 + 1;
	TRY(shared_memory__init(&task_filter->memory,
				byte_offset(task_filter, task_filter->namespaces->len, 0)));
	task_filter->state = task_filter->memory.data;
	array_for_each (const struct named_process, each, task_filter->named)
		set_named(task_filter, each, true);
	return NULL;
}

static struct error *hold_cgroup(struct task_filter *task_filter, const char *path)
{
	autoclose int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	TRY(kernel_map__create(BPF_MAP_TYPE_CGROUP_ARRAY, sizeof(int), sizeof(int), 1,
			       &task_filter->cgroups));
	if (bpf_map_update_elem(task_filter->cgroups, &(int){ 0 }, &folder, BPF_ANY))
		return error__system(errno, "Cannot follow the cgroup %s", path);
	return NULL;
}

struct error *task_filter__new(const struct traced_tasks *traced, struct task_filter **ret)
{
	autofree(task_filter) task_filter = g_new(struct task_filter, 1);

	*task_filter = (struct task_filter){ traced,
					     array__new(struct named_process),
					     array__new(struct namespace_id),
					     .tasks = -1,
					     .cgroups = -1,
					     .hooks = fd_list__new(),
					     .watched = array__new(struct pollfd) };
	TRY(name_processes(task_filter));
	if (traced->cgroup)
		TRY(hold_cgroup(task_filter, traced->cgroup));
	if (traced->comm)
		TRY(comm_filter__new(traced->comm, &task_filter->comm));
	*ret = g_steal_pointer(&task_filter);
	return NULL;
}

void task_filter__free(struct task_filter *task_filter)
{
	if (!task_filter)
		return;
	if (task_filter->watcher) {
		eventfd_write(g_array_index(task_filter->watched, struct pollfd, 0).fd, 1);
		g_thread_join(task_filter->watcher);
	}
	array_for_each (struct pollfd, entry, task_filter->watched)
		fd__close(&entry->fd);
	g_array_unref(task_filter->watched);
	g_array_unref(task_filter->hooks);
	fd__close(&task_filter->tasks);
	shared_memory__exit(&task_filter->memory);
	fd__close(&task_filter->cgroups);
	comm_filter__free(task_filter->comm);
	g_array_unref(task_filter->named);
	g_array_unref(task_filter->namespaces);
	g_free(task_filter);
}

void task_filter__set_open(struct task_filter *task_filter, bool is_open)
{
	__atomic_store_n(&task_filter->state->is_open, is_open, __ATOMIC_SEQ_CST);
}

struct error *task_filter__collect(struct task_filter *task_filter, struct sink *sink)
{
	return sink__lost(sink,
			  __atomic_exchange_n(&task_filter->state->unfollowed, 0, __ATOMIC_RELAXED),
			  "whole threads, too many to follow");
}
