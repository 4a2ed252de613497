/*
 * Which processes descend from a command or from those of -p, kept current from the whole machine's
 * sideband. Hits come after a task's EXIT record, which the exec of a setuid program sends too. So
 * an ID keeps its state until a FORK record gives it to another.
 */
#pragma once

#include "util/hit/hit.h"
#include "util/hit/traced_tasks.h"

enum task_state {
	TASK_UNKNOWN, /* the record of its fork was lost, and it has ended */
	TASK_STRANGER,
	TASK_HELD, /* a command before its exec */
	TASK_TRACED,
};

struct task_table *task_table__new(const struct traced_tasks *traced);
void task_table__free(struct task_table *table);

/* Takes in the descendants that /proc shows. Returns the pid_t of those that have not ended. */
GArray *task_table__scan(struct task_table *table);

/* These take all sideband, in time order, and the places where some was lost. */
void task_table__update(struct task_table *table, const struct sideband *sideband);
void task_table__note_gap(struct task_table *table);

/* It leaves the tests of a name and a cgroup to its caller. */
enum task_state task_table__find(struct task_table *table, uint32_t pid);
void task_table__add_thread(struct task_table *table, uint32_t pid, uint32_t tid);
/* The process of a thread, or the thread itself if that is not known. */
uint32_t task_table__process_of(struct task_table *table, uint32_t tid);
/* Whether a traced process that it knows of runs. It forgets those that it finds have ended. */
bool task_table__has_living(struct task_table *table);
/* Whether it has any that it has not forgotten. */
bool task_table__has_members(const struct task_table *table);
