/* The processes that a live run follows: a command of its own, those of -p, or others. */
#pragma once

#include "cmd/options.h"
#include "util/hit/traced_tasks.h"

enum {
	STATUS_SIGNALLED = 128 /* plus the signal, as a shell has it */
};

struct subjects {
	struct traced_tasks traced;
	GArray *pids, *own; /* of pid_t */
	char *comm, *cgroup;

	/* With a command: */
	const char *name;
	pid_t pid;
	int pidfd; /* it polls readable once the command has ended; or -1 */
	int start_socket; /* it waits on this socket until released, and answers if its exec fails
			   */
	bool is_running; /* released and not yet reaped */
};

/*
 * A command is started and held before its exec. Call this first, while there is one thread, and
 * the signals and limits that the command should inherit.
 */
must_check struct error *subjects__new(const struct options *options, struct subjects **ret);
/* Ends a command that was never released. */
void subjects__free(struct subjects *subjects);
DEFINE_AUTOFREE(subjects)

/* Lets the command run, if there is one. */
must_check struct error *subjects__release(struct subjects *subjects);

/* Sends @signal to a command that is running. Any thread may call it. */
void subjects__signal(const struct subjects *subjects, int signal);

/*
 * Returns the command's exit status as a shell would give it, or 0 if there is no command, or -1
 * if it does not end within @patience_ms.
 */
int subjects__reap(struct subjects *subjects, int patience_ms);
