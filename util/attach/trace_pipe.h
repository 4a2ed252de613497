/* One CPU's buffer of an ftrace instance, read as a queue. */
#pragma once

#include "util/perf/cpu_queue.h"

typedef struct error *trace_record_handler(void *context, const struct cpu_queue *queue,
					   const void *record, size_t size, struct sink *sink);

/* Takes over @fd, the CPU's trace_pipe_raw, which must not block. */
struct cpu_queue *trace_pipe__new(int fd, int cpu, trace_record_handler *handle, void *context);
void trace_pipe__free(struct cpu_queue *queue);
