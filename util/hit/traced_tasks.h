/* The tasks whose hits a live run takes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

enum traced_kind {
	/* Every process but @pids: probe itself, and those that read its output. */
	TRACED_MACHINE,
	/* @pids[0] from its exec on, and all that it starts. It waits for the probes. */
	TRACED_COMMAND,
	/* @pids with their threads, present and future, but not the processes that they start. */
	TRACED_PROCESSES,
};

struct traced_tasks {
	enum traced_kind kind;
	const pid_t *pids; /* in probe's own PID namespace */
	size_t pid_count;
};

/* False if the process @pid is surely not traced. */
static inline bool traced_tasks__may_include(const struct traced_tasks *traced, pid_t pid)
{
	/* A process's last hits come after it has given up its ID. */
	if (traced->kind == TRACED_COMMAND || pid == -1)
		return true;
	for (size_t i = 0; i < traced->pid_count; i++)
		if (traced->pids[i] == pid)
			return traced->kind == TRACED_PROCESSES;
	return traced->kind == TRACED_MACHINE;
}

/* Each of these returns a new array of pid_t. */

/* The traced threads that exist now. */
GArray *traced_tasks__threads(const struct traced_tasks *traced);
/*
 * Those that are not in the set @seen, to which it adds them. More may begin while a caller deals
 * with these, so it asks again until there are none, or THREAD_ROUNDS times.
 */
GArray *traced_tasks__new_threads(const struct traced_tasks *traced, GHashTable *seen);
enum {
	THREAD_ROUNDS = 8
};
