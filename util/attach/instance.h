/* A run's own ftrace instance, with the function tracer on chosen functions and tasks. */
#pragma once

#include "util/attach/live_group.h"
#include "util/hit/traced_tasks.h"

struct instance;

/* It traces nothing yet. Each CPU's buffer holds @buffer_size bytes, and keeps the oldest. */
must_check struct error *instance__new(struct live_group *group, size_t buffer_size,
				       struct instance **ret);
/* All of its files must have been closed. */
void instance__free(struct instance *instance);

/* Each takes a @file within the instance. */
must_check struct error *instance__open(const struct instance *instance, const char *file,
					int flags, int *ret);
must_check struct error *instance__read(const struct instance *instance, const char *file,
					GString *out);
must_check struct error *instance__write(const struct instance *instance, const char *file,
					 const char *text);

/* With -p it traces their children too, and with a command, also before the exec. */
must_check struct error *instance__follow(const struct instance *instance,
					  const struct traced_tasks *traced);
must_check struct error *instance__add_thread(const struct instance *instance, pid_t tid);

/*
 * Puts the tracer on the functions in the set @names, each "NAME" or "NAME [MODULE]", and leaves in
 * the set those that it took. It is an error if that is none.
 */
must_check struct error *instance__trace(const struct instance *instance, GHashTable *names);
