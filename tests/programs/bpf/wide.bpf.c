/* Over 32 plain entries of the kernel, and two programs on one tracepoint. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

long calls, first, second;

SEC("inlines=no;__x64_sys_?et*")
int on_call(void *ctx)
{
	calls++;
	return 0;
}

SEC("syscalls:sys_enter_getppid")
int on_start(void *ctx)
{
	first++;
	return 0;
}

SEC("syscalls:sys_enter_getpp*")
int on_any(void *ctx)
{
	second++;
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
