/* A program on a definition, in an object whose externs libbpf fills in. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

extern int LINUX_KERNEL_VERSION __kconfig;

int major;

SEC("exec=./orders;step_first n")
int on_step(void *ctx, int err, long n)
{
	major = LINUX_KERNEL_VERSION >> 16;
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
