/* Hardware and software counters, by the names that perf gives them. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include "util/base/suggest.h"

/* Sets the type and config of @attr. @name may be `rNNN`, a raw code in hex. */
bool counter__find(const char *name, struct perf_event_attr *attr);
void counters__suggest(struct suggestions *suggestions);

/* Appends a descriptor for each possible CPU, or -1 if it is offline. They count all tasks. */
must_check struct error *counter__open(const struct perf_event_attr *attr, GArray *fds);
