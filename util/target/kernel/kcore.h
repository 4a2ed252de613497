/* The running kernel's code, from /proc/kcore, for a target that has no file. */
#pragma once

#include "util/target/internal.h"

struct live_code;

/* Returns NULL if the code cannot be read, or would say nothing on this CPU. */
struct live_code *live_code__open(struct target *target);
void live_code__free(struct live_code *code);

/* Whether the function at the run-time @address opens with an ftrace site. */
enum ftrace_evidence live_code__ftrace_evidence(const struct live_code *code, uint64_t address);
