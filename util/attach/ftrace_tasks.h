/*
 * Which threads are traced, and in which processes. The function tracer's records name only a
 * thread, and it also traces a command before its exec, and the children of the processes of -p.
 */
#pragma once

#include "util/hit/hit.h"
#include "util/hit/traced_tasks.h"

enum task_state {
	TASK_TRACED,
	TASK_STRANGER,
	TASK_UNKNOWN, /* no record told of it, and it has ended */
};

struct ftrace_tasks;

/* Call it once sideband is being recorded. */
struct ftrace_tasks *ftrace_tasks__new(const struct traced_tasks *traced);
void ftrace_tasks__free(struct ftrace_tasks *ftrace_tasks);

/* These two take all sideband and the tracer's records, in time order. */
void ftrace_tasks__update(struct ftrace_tasks *ftrace_tasks, const struct sideband *sideband);
/* Sets the pid of @origin, by its tid and time. */
enum task_state ftrace_tasks__find(struct ftrace_tasks *ftrace_tasks, struct origin *origin);
