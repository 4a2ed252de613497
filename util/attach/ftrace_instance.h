/* A run's own ftrace instance, with the function tracer on chosen functions and tasks. */
#pragma once

#include "util/hit/traced_tasks.h"
#include "util/tracefs/live_group.h"

struct ftrace_instance;

/* It traces nothing yet. Each CPU's buffer holds @buffer_size bytes, and keeps the oldest. */
must_check struct error *ftrace_instance__new(struct live_group *group, size_t buffer_size,
					      struct ftrace_instance **ret);
/* All of its files must have been closed. */
void ftrace_instance__free(struct ftrace_instance *instance);

/* Each takes a @file within the instance. */
must_check struct error *ftrace_instance__open(const struct ftrace_instance *instance,
					       const char *file, int flags, int *ret);
must_check struct error *ftrace_instance__read(const struct ftrace_instance *instance,
					       const char *file, GString *out);
must_check struct error *ftrace_instance__write(const struct ftrace_instance *instance,
						const char *file, const char *text);

/* It may trace some other tasks too. */
must_check struct error *ftrace_instance__follow(const struct ftrace_instance *instance,
						 const struct traced_tasks *traced);

/*
 * Puts the tracer on the functions in the set @names, each "NAME" or "NAME [MODULE]", and leaves in
 * the set those that it took. It is an error if that is none.
 */
must_check struct error *ftrace_instance__trace(const struct ftrace_instance *instance,
						GHashTable *names);
