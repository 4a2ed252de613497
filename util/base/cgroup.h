/* The cgroup2 file system. */
#pragma once

#include "util/base/error.h"

/*
 * Finds the folder of the cgroup @path, which is a path of the file system or one from the root of
 * the hierarchy, as /proc/PID/cgroup has it. The caller frees *@ret.
 */
must_check struct error *cgroup__find_folder(const char *path, char **ret);
