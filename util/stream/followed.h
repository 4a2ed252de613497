/* Whose hits a live run takes. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

enum followed_kind {
	/* Every process but @pids: probe itself, and those that carry its output. */
	FOLLOW_MACHINE,
	/* @pids[0] from its exec on, and all that it starts. It waits until the probes are armed.
	 */
	FOLLOW_COMMAND,
	/* @pids with their threads, present and future, but not the processes that they start. */
	FOLLOW_PROCESSES,
};

struct followed {
	enum followed_kind kind;
	const pid_t *pids; /* in probe's own PID namespace */
	size_t pid_count;
};
