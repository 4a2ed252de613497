/* The names of threads, kept current from sideband records. Threads that ended are forgotten. */
#pragma once

#include "util/hit/hit.h"

struct comm_table;

/* With @is_live, a thread that no record has named is looked up in /proc. */
struct comm_table *comm_table__new(struct arena *arena, bool is_live);

/* Takes any sideband record, in time order. */
void comm_table__update(struct comm_table *comms, const struct sideband *sideband);

/* Returns ":TID" for an unknown thread, as perf does. The name lasts until the next update. */
const char *comm_table__lookup(struct comm_table *comms, uint32_t tid);
