/*
 * A task's uid, ppid and cgroup can change at any time, and no perf sample holds them. So BPF reads
 * them at the hit, and sends them through the rings just ahead of it.
 */
#pragma once

#include "util/bpf/cgroup_paths.h"
#include "util/bpf/task_filter.h"
#include "util/spec/expr.h"

struct task_sampler;

must_check struct error *task_sampler__new(struct task_sampler **ret);
void task_sampler__free(struct task_sampler *sampler);
DEFINE_AUTOFREE(task_sampler)

/* A perf event array, which the sampler's owner fills. */
int task_sampler__outputs(const struct task_sampler *sampler);

/* Leaves EXPR_UID, EXPR_PPID or the ID of EXPR_CGROUP in R0. It spoils 16 bytes at @spare. */
void task_sampler__emit_load(const struct task_sampler *sampler, enum expr_op op, struct code *code,
			     struct slot spare);
/* Sends all three. @context holds the program's, and 32 bytes at @spare are spoiled. */
void task_sampler__emit_send(const struct task_sampler *sampler, struct code *code,
			     enum reg context, struct slot spare);
/* A program that only sends, for an event that has no other. It lasts as long as @sampler. */
must_check struct error *task_sampler__program(struct task_sampler *sampler,
					       struct task_filter *task_filter, bool is_probe,
					       int *ret);

/* Passes on what a program has sent for the task at @origin. */
must_check struct error *task_sampler__decode(const struct task_sampler *sampler, const void *raw,
					      size_t size, const struct origin *origin,
					      struct sink *sink);
/* As cgroup_paths__find(). */
const char *task_sampler__cgroup(const struct task_sampler *sampler, uint64_t id);
