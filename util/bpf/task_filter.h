/*
 * A BPF program runs for every task that hits its sites. The task filter lets through those of the
 * traced tasks, between its opening and its closing.
 */
#pragma once

#include "util/bpf/code.h"
#include "util/hit/hit.h"
#include "util/hit/traced_tasks.h"

struct task_filter;

/* It is closed at first. */
must_check struct error *task_filter__new(const struct traced_tasks *traced,
					  struct task_filter **ret);
void task_filter__free(struct task_filter *task_filter);
DEFINE_AUTOFREE(task_filter)

/* Readies it for task_filter__emit(). A traced command must not have reached its exec yet. */
must_check struct error *task_filter__learn_tasks(struct task_filter *task_filter);

/* Goes to @outside unless the hit counts. It spoils R0 to R5. */
void task_filter__emit(const struct task_filter *task_filter, struct code *code,
		       struct label outside);
/* The same for a program that only traced tasks reach. */
void task_filter__emit_switch(const struct task_filter *task_filter, struct code *code,
			      struct label closed);

void task_filter__set_open(struct task_filter *task_filter, bool is_open);

/* Reports the tasks that found no room in the table. */
must_check struct error *task_filter__collect(struct task_filter *task_filter, struct sink *sink);
