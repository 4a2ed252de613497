/*
 * Makes the adding of a plan's events all or none. Signals that would end the process wait until
 * the events are gone again, and after SIGKILL a helper process deletes them.
 */
#pragma once

#include "util/tracefs/keep.h"

struct transaction;

/* @tracefs must be locked, and the names in @plan free. */
must_check struct error *transaction__begin(struct tracefs *tracefs, const struct plan *plan,
					    struct transaction **ret);
/* Writes a site of @event. Fails with EINTR if a signal is waiting. */
must_check struct error *transaction__write(struct transaction *transaction,
					    const struct event *event, const char *line);
/* Keeps the events if @err is NULL, and deletes them if not. Returns the outcome. */
must_check struct error *transaction__end(struct transaction *transaction, struct error *err);
