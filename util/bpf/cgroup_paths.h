/* The paths of cgroups (v2) by their IDs, also of those that have come and gone meanwhile. */
#pragma once

#include <stdint.h>

#include "util/base/error.h"
#include "util/base/scope.h"

struct cgroup_paths;

must_check struct error *cgroup_paths__new(struct cgroup_paths **ret);
void cgroup_paths__free(struct cgroup_paths *paths);
DEFINE_AUTOFREE(cgroup_paths)

/* As /proc/PID/cgroup has it, or NULL for one that no mount shows. It lasts as long as @paths. */
const char *cgroup_paths__find(struct cgroup_paths *paths, uint64_t id);
