/*
 * Linux 7.3 may preempt a program on a system call's own tracepoint, and then skips it for all
 * other tasks of that CPU until it has gone on. On a busy machine that loses half of the hits. The
 * raw tracepoints have the number, the arguments and the result at the same offsets, so the same
 * programs can run there.
 */
#include "util/bpf/syscalls.h"

#include <string.h>

#include "arch/arch.h"
#include "util/bpf/load.h"
#include "util/target/kernel_btf.h"

enum {
	NUMBER_IN_METADATA = 8, /* of struct syscall_metadata, after the name */
	NUMBER_IN_EVENT = 8, /* after the common fields */
};

bool running_kernel__preempts_syscall_programs(void)
{
	return running_kernel__has_symbol("trace_call_bpf_faultable");
}

int syscall_tracepoint__number(const char *tracepoint, bool *is_exit)
{
	g_autofree char *metadata = NULL;
	const char *prefix;
	int number;

	*is_exit = g_str_has_prefix(tracepoint, "syscalls:sys_exit_");
	prefix = *is_exit ? "syscalls:sys_exit_" : "syscalls:sys_enter_";
	if (!g_str_has_prefix(tracepoint, prefix))
		return -1;
	metadata = g_strconcat("__syscall_meta__", tracepoint + strlen(prefix), NULL);
	number = running_kernel__read_int(metadata, NUMBER_IN_METADATA);
	return number < SYSCALL_LIMIT ? number : -1;
}

struct error *syscall_dispatcher__load(int *table, int *ret)
{
	const struct kernel_traits *kernel = &arch__of_running_kernel()->kernel;
	const char *const names[][2] = { { "task_struct", "thread_info" },
					 { "thread_info", kernel->compat_member } };
	autofree(code) code = code__new();
	const struct label done = code__label(code);
	int offsets[G_N_ELEMENTS(names)];

	if (!kernel->compat_member ||
	    !kernel_btf__find_offsets(names, G_N_ELEMENTS(names), offsets))
		return error__new(ERROR_UNSUPPORTED, "32-bit system calls cannot be told apart.");
	TRY(kernel_map__create(BPF_MAP_TYPE_PROG_ARRAY, sizeof(uint32_t), sizeof(int),
			       SYSCALL_LIMIT, table));
	code__move(code, R6, R1);
	/* 32-bit calls have other numbers, and syscalls:* leaves them out. */
	code__call(code, BPF_FUNC_get_current_task);
	code__follow(code, offsets[0] + offsets[1], sizeof(uint32_t), code__reserve(code, 8));
	code__if(code, R0, BPF_JSET, (int32_t)kernel->compat_flag, done);
	code__move(code, R1, R6);
	code__map(code, R2, *table);
	code__load(code, R3, slot__at(R6, NUMBER_IN_EVENT), sizeof(uint32_t));
	code__call(code, BPF_FUNC_tail_call);
	code__place(code, done);
	code__return(code, 1);
	return code__load_program(code, BPF_PROG_TYPE_TRACEPOINT, 0, ret);
}
