/*
 * Nothing here needs to know how the kernel lays out its structures. Processes that were named go
 * by their IDs, in a namespace where a helper can tell them. A command's tasks go by the addresses
 * of their task_structs, which raw tracepoints hand over as each is made and freed.
 */
#include "util/bpf/task_filter.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/bpf/load.h"

enum {
	TASK_LIMIT = 16384,
	KERNEL_MINOR_BITS = 20,
	NO_PROCESS = INT32_MAX,
};

struct state {
	uint64_t is_open;
	uint64_t unfollowed, thread_execs;
	uint64_t first_task; /* a command's, while it lives: found without a lookup */
	uint32_t ids[]; /* one for each traced pid; NO_PROCESS once it no longer applies */
};

/* With @inode 0, the initial one. */
struct namespace_id {
	uint64_t device, inode;
};

struct task_filter {
	const struct traced_tasks *traced;
	struct namespace_id *namespaces; /* one for each traced pid */
	struct shared_memory memory;
	struct state *state;
	int tasks; /* a command's */
	GArray *hooks;
	bool watches_execs;
	GArray *watched; /* of struct pollfd: one for each pid, and then the watcher's stop */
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

static struct error *identify(struct task_filter *task_filter)
{
	const bool is_initial = pid_namespace__is_initial();

	for (size_t i = 0; i < task_filter->traced->pid_count; i++) {
		const pid_t pid = task_filter->traced->pids[i];

		task_filter->state->ids[i] = pid;
		if (!is_initial && !identify_innermost(pid, &task_filter->namespaces[i],
						       &task_filter->state->ids[i]))
			return error__new(ERROR_NOT_FOUND,
					  "Cannot find the PID namespace of process %d.", pid);
	}
	return NULL;
}

static struct slot ids_slot(size_t index)
{
	return slot__at(R1, offsetof(struct state, ids) + index * sizeof(uint32_t));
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
			  struct label named)
{
	const struct slot buffer = code__reserve(code, sizeof(struct bpf_pidns_info));

	for (size_t i = 0; i < task_filter->traced->pid_count; i++) {
		if (!i ||
		    task_filter->namespaces[i].inode != task_filter->namespaces[i - 1].inode) {
			emit_process_id(code, task_filter->namespaces[i], buffer);
			code__map_value(code, R1, task_filter->memory.map, 0);
		}
		code__load(code, R2, ids_slot(i), sizeof(uint32_t));
		code__if_reg(code, R0, BPF_JEQ, R2, named);
	}
}

static struct slot first_task_slot(const struct task_filter *task_filter, struct code *code)
{
	code__map_value(code, R1, task_filter->memory.map, 0);
	return slot__at(R1, offsetof(struct state, first_task));
}

static void emit_unless_descendant(const struct task_filter *task_filter, struct code *code,
				   struct label outside)
{
	const struct slot task = code__reserve(code, 8);
	const struct label inside = code__label(code);

	code__call(code, BPF_FUNC_get_current_task);
	code__load(code, R2, first_task_slot(task_filter, code), 8);
	code__if_reg(code, R0, BPF_JEQ, R2, inside);
	code__store(code, task, R0, 8);
	code__lookup(code, task_filter->tasks, task, outside);
	code__place(code, inside);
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
	const struct label inside = code__label(code);

	task_filter__emit_switch(task_filter, code, outside);
	switch (task_filter->traced->kind) {
	case TRACED_MACHINE:
		emit_if_named(task_filter, code, outside);
		break;
	case TRACED_PROCESSES:
		emit_if_named(task_filter, code, inside);
		code__goto(code, outside);
		break;
	case TRACED_COMMAND:
		emit_unless_descendant(task_filter, code, outside);
		break;
	}
	code__place(code, inside);
}

/* The hooks of a command. Each gets its tracepoint's arguments at R6, and ends at @done. */

/* An exec renames the task right after it has enabled its perf events, so both start together. */
static void on_rename(const struct task_filter *task_filter, struct code *code, struct label done)
{
	const struct label named = code__label(code);

	emit_if_named(task_filter, code, named);
	code__goto(code, done);
	code__place(code, named);
	code__store_number(code, ids_slot(0), NO_PROCESS, sizeof(uint32_t));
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
	const struct label stranger = code__label(code);

	emit_unless_descendant(task_filter, code, stranger);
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
	/* Unlike sched_process_fork, this one sees the threads that io_uring makes. */
	TRY(hook(task_filter, "task_newtask", on_fork));
	return hook(task_filter, "task_rename", on_rename);
}

struct error *task_filter__learn_tasks(struct task_filter *task_filter)
{
	struct error *err;

	if (task_filter->traced->kind != TRACED_COMMAND || task_filter->tasks >= 0)
		return NULL;
	err = hook_tasks(task_filter);
	if (err) {
		g_array_set_size(task_filter->hooks, 0);
		fd__close(&task_filter->tasks);
	}
	return err;
}

/* Its second argument is the ID that the thread had before. */
static void on_exec(const struct task_filter *task_filter, struct code *code, struct label done)
{
	code__call(code, BPF_FUNC_get_current_pid_tgid);
	code__load(code, R1, slot__at(R6, 8), 8);
	code__alu_reg(code, R0, BPF_XOR, R1);
	code__alu(code, R0, BPF_LSH, 32);
	code__if(code, R0, BPF_JEQ, 0, done);
	task_filter__emit(task_filter, code, done);
	shared_memory__emit_increment(&task_filter->memory, code,
				      offsetof(struct state, thread_execs));
}

struct error *task_filter__watch_thread_execs(struct task_filter *task_filter)
{
	if (!task_filter->watches_execs)
		TRY(hook(task_filter, "sched_process_exec", on_exec));
	task_filter->watches_execs = true;
	return NULL;
}

/* Forgets each process as it ends, since the run goes on and another may get its ID. */
static void *watch(void *context)
{
	struct task_filter *task_filter = context;
	struct pollfd *fds = (void *)task_filter->watched->data;
	const size_t count = task_filter->traced->pid_count;

	while (!fds[count].revents) {
		poll(fds, count + 1, -1);
		for (size_t i = 0; i < count; i++) {
			if (!fds[i].revents)
				continue;
			g_atomic_int_set(&task_filter->state->ids[i], NO_PROCESS);
			fd__close(&fds[i].fd);
		}
	}
	return NULL;
}

static struct error *start_watcher(struct task_filter *task_filter)
{
	const size_t count = task_filter->traced->pid_count;

	for (size_t i = 0; i <= count; i++) {
		struct pollfd entry = { .events = POLLIN };

		entry.fd = i < count ? pidfd_open(task_filter->traced->pids[i], 0)
				     : eventfd(0, EFD_CLOEXEC);
		if (entry.fd < 0 && (i == count || errno != ESRCH))
			return error__system(errno, "Cannot watch the processes");
		if (entry.fd < 0)
			task_filter->state->ids[i] = NO_PROCESS;
		g_array_append_val(task_filter->watched, entry);
	}
	task_filter->watcher = g_thread_new("gate", watch, task_filter);
	return NULL;
}

struct error *task_filter__new(const struct traced_tasks *traced, struct task_filter **ret)
{
	autofree(task_filter) task_filter = g_new0(struct task_filter, 1);

	task_filter->traced = traced;
	task_filter->namespaces = g_new0(struct namespace_id, traced->pid_count);
	task_filter->tasks = -1;
	task_filter->hooks = fd_list__new();
	task_filter->watched = array__new(struct pollfd);
	TRY(shared_memory__init(&task_filter->memory,
				sizeof(struct state) + traced->pid_count * sizeof(uint32_t)));
	task_filter->state = task_filter->memory.data;
	TRY(identify(task_filter));
	if (traced->kind == TRACED_PROCESSES && traced->pid_count > 1)
		TRY(start_watcher(task_filter));
	*ret = g_steal_pointer(&task_filter);
	return NULL;
}

void task_filter__free(struct task_filter *task_filter)
{
	if (!task_filter)
		return;
	if (task_filter->watcher) {
		eventfd_write(g_array_index(task_filter->watched, struct pollfd,
					    task_filter->watched->len - 1)
				      .fd,
			      1);
		g_thread_join(task_filter->watcher);
	}
	array_for_each (struct pollfd, entry, task_filter->watched)
		fd__close(&entry->fd);
	g_array_unref(task_filter->watched);
	g_array_unref(task_filter->hooks);
	fd__close(&task_filter->tasks);
	shared_memory__exit(&task_filter->memory);
	g_free(task_filter->namespaces);
	g_free(task_filter);
}

void task_filter__set_open(struct task_filter *task_filter, bool is_open)
{
	__atomic_store_n(&task_filter->state->is_open, is_open, __ATOMIC_SEQ_CST);
}

static uint64_t take(uint64_t *counter)
{
	return __atomic_exchange_n(counter, 0, __ATOMIC_RELAXED);
}

struct error *task_filter__collect(struct task_filter *task_filter, struct sink *sink)
{
	TRY(sink__lost(sink, take(&task_filter->state->unfollowed),
		       "whole threads, too many to follow"));
	return sink__lost(sink, take(&task_filter->state->thread_execs),
			  "all after a thread's exec");
}
