/* One program on a glob whose sites keep n in different places. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

long calls, sum;

SEC("exec=./orders;step_* n")
int on_step(void *ctx, int err, long n)
{
	calls++;
	sum += n;
	return n == 20 ? 2 : 1; /* only bit 0 counts */
}

char LICENSE[] SEC("license") = "GPL";
