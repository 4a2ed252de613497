/*
 * Reports only the reads of at least a given size, and counts them all.
 *
 *	probe --bpf large_reads.bpf.o --set maps.least.value=65536 -- cat /etc/passwd
 */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, int);
	__type(value, unsigned long);
} least SEC(".maps");

unsigned long all_reads;

SEC("read=vfs_read count file->f_flags")
int on_read(void *ctx, int err, unsigned long count, unsigned int flags)
{
	const unsigned long *size = bpf_map_lookup_elem(&least, &(int){ 0 });

	__sync_fetch_and_add(&all_reads, 1);
	return !err && size && count >= *size;
}

char LICENSE[] SEC("license") = "GPL";
