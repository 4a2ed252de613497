/* The running kernel's BTF, and where it keeps the members of its structures. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define KERNEL_BTF_FOLDER "/sys/kernel/btf/"
#define KERNEL_BTF_PATH KERNEL_BTF_FOLDER "vmlinux"

struct btf;

/* The BTF of the running "vmlinux", or of a module on top of @base. NULL if it cannot be read. */
struct btf *kernel_btf__parse(const char *name, struct btf *base);

/*
 * Each of @names is a structure and a member, whose offset in bytes goes to @offsets. False if
 * there is no BTF, or it lacks one.
 */
bool kernel_btf__find_offsets(const char *const names[][2], size_t count, int *offsets);
