/* Where the running kernel keeps the members of its structures. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define KERNEL_BTF_PATH "/sys/kernel/btf/vmlinux"

/*
 * Each of @names is a structure and a member, whose offset in bytes goes to @offsets. False if
 * there is no BTF, or it lacks one.
 */
bool kernel_btf__find_offsets(const char *const names[][2], size_t count, int *offsets);
