/* One CPU's buffer of an ftrace instance, read as a lane. */
#pragma once

#include "util/perf/lanes.h"

typedef struct error *trace_record_handler(void *context, const struct lane *lane,
					   const void *record, size_t size, struct sink *sink);

/* Takes over @fd, the CPU's trace_pipe_raw, which must not block. */
struct lane *trace_lane__new(int fd, int cpu, trace_record_handler *handle, void *context);
void trace_lane__free(struct lane *lane);
