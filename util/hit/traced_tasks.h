/* The tasks whose hits a live run takes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

enum traced_kind {
	/* Every process, or those that have @comm and are in @cgroup. */
	TRACED_MACHINE,
	/* @pids[0] from its exec on, and its descendants. It waits for the probes. */
	TRACED_COMMAND,
	/* @pids and their descendants, present and future. */
	TRACED_PROCESSES,
};

/* IDs are those of probe's own PID namespace. */
struct traced_tasks {
	enum traced_kind kind;
	const pid_t *pids;
	size_t pid_count;
	bool no_children; /* @pids with their threads, and no descendants */
	bool is_privileged; /* the command is a setuid program, or the like */
	const char *comm; /* a glob for the name of a process's first thread, or NULL */
	const char *cgroup; /* a folder of the cgroup2 file system, or NULL */
	const pid_t *own; /* left out: probe itself, and those that read its output */
	size_t own_count;
	struct task_table *table; /* for the main thread alone */
};

/* Whether the exec of @path takes a process's perf events away, as that of a setuid program does.
 */
bool program__is_privileged(const char *path);

/*
 * Whether probes in the file at @path should and can be kept to the traced processes: another
 * process runs or maps it now, and no exec is known to take their events away.
 */
bool traced_tasks__share_file(const struct traced_tasks *traced, const char *path);

/* Each of these returns a new array of pid_t. */

/* The traced processes that exist now. */
GArray *traced_tasks__processes(const struct traced_tasks *traced);
/* Their threads. */
GArray *traced_tasks__threads(const struct traced_tasks *traced);
/*
 * Those that are not in the set @seen, to which it adds them. More may begin while a caller deals
 * with these, so it asks again until there are none, or THREAD_ROUNDS times.
 */
GArray *traced_tasks__new_threads(const struct traced_tasks *traced, GHashTable *seen);
enum {
	THREAD_ROUNDS = 8
};
