/* Whose hits a live run takes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

enum followed_kind {
	/* Every process but @pids: probe itself, and those that carry its output. */
	FOLLOW_MACHINE,
	/* @pids[0] from its exec on, and all that it starts. It waits for the probes. */
	FOLLOW_COMMAND,
	/* @pids with their threads, present and future, but not the processes that they start. */
	FOLLOW_PROCESSES,
};

struct followed {
	enum followed_kind kind;
	const pid_t *pids; /* in probe's own PID namespace */
	size_t pid_count;
};

/* False if the process @pid is surely not followed. */
static inline bool followed__may_hold(const struct followed *followed, pid_t pid)
{
	/* A process's last hits come after it has given up its ID. */
	if (followed->kind == FOLLOW_COMMAND || pid == -1)
		return true;
	for (size_t i = 0; i < followed->pid_count; i++)
		if (followed->pids[i] == pid)
			return followed->kind == FOLLOW_PROCESSES;
	return followed->kind == FOLLOW_MACHINE;
}

/* Each of these returns a new array of pid_t. */

/* The followed threads that exist now. */
GArray *followed__threads(const struct followed *followed);
/*
 * Those that are not in the set @seen, to which it adds them. More may begin while a caller deals
 * with these, so it asks again until there are none, or THREAD_ROUNDS times.
 */
GArray *followed__new_threads(const struct followed *followed, GHashTable *seen);
enum {
	THREAD_ROUNDS = 8
};

/* The numbered entries of a folder in /proc: processes, threads or descriptors. */
GArray *proc__list(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The number on the line "@key:" of a file in /proc, or -1. A leading 0 makes it octal. */
long proc__field(const char *key, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Names probe's PID namespace. It is 0 if that is not known. */
ino_t pids__namespace(void);
/* Whether that is the first one, whose IDs trace events hold. */
bool pids__are_the_kernels(void);
