/* The verifier refuses this. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

SEC("read=vfs_read buf")
int on_read(void *ctx, int err, const char *buf)
{
	return *buf;
}

char LICENSE[] SEC("license") = "GPL";
