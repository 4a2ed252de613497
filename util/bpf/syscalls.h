/* Runs the programs for syscalls:* from raw_syscalls:*, where the kernel cannot preempt them. */
#pragma once

#include "util/bpf/code.h"

enum {
	SYSCALL_LIMIT = 1024 /* of the numbers */
};

/* Whether the running kernel lets a program on syscalls:* be preempted. */
bool running_kernel__preempts_syscall_programs(void);

/* The number of the system call of a @tracepoint such as syscalls:sys_exit_read, or -1. */
int syscall_tracepoint__number(const char *tracepoint, bool *is_exit);

/*
 * Makes a program for raw_syscalls:sys_enter or sys_exit. It goes on to the one that *@table has at
 * the number of the call.
 */
must_check struct error *syscall_dispatcher__load(int *table, int *ret);
