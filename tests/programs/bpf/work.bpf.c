/* A program on a file that a test puts in place. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

long sum;

SEC("exec=/mnt/edges;work number")
int on_work(void *ctx, int err, long number)
{
	sum += number;
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
