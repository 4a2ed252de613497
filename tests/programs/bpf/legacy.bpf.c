/* A map as it was written before BTF. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

struct {
	unsigned int type, key_size, value_size, max_entries;
} counts SEC("maps") = { BPF_MAP_TYPE_ARRAY, 4, 8, 1 };

SEC("read=vfs_read")
int on_read(void *ctx)
{
	return !!bpf_map_lookup_elem(&counts, &(int){ 0 });
}

char LICENSE[] SEC("license") = "GPL";
