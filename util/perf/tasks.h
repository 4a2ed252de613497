/* The names of threads, kept current from sideband records. Threads that ended are forgotten. */
#pragma once

#include "util/hit/hit.h"

struct tasks;

/* With @is_live, a thread that no record has named is looked up in /proc. */
struct tasks *tasks__new(bool is_live);
void tasks__free(struct tasks *tasks);
DEFINE_AUTOFREE(tasks)

/* Takes any sideband record, in time order. */
void tasks__update(struct tasks *tasks, const struct sideband *sideband);

/* Returns ":TID" for an unknown thread, as perf does. The name lasts until the next update. */
const char *tasks__comm(struct tasks *tasks, uint32_t tid);
