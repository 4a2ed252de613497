/* One program on many functions of the kernel. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

long calls;

SEC("__x64_sys_get*id")
int on_call(void *ctx)
{
	__sync_fetch_and_add(&calls, 1);
	return 1;
}

char LICENSE[] SEC("license") = "GPL";
