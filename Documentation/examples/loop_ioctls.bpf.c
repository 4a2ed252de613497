/*
 * Counts the commands that the loop module gets, and reports no single hit.
 *
 *	probe --bpf loop_ioctls.bpf.o -- losetup --find disk.img
 */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

/* The map's keys are printed by these names. */
enum command {
	LOOP_SET_FD = 0x4c00,
	LOOP_CLR_FD = 0x4c01,
	LOOP_SET_STATUS64 = 0x4c04,
	LOOP_GET_STATUS64 = 0x4c05,
	LOOP_CONFIGURE = 0x4c0a,
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_HASH);
	__uint(max_entries, 64);
	__type(key, enum command);
	__type(value, long);
} commands SEC(".maps");

SEC("module=loop\nioctl=lo_ioctl cmd")
int on_ioctl(void *ctx, int err, enum command command)
{
	long *count = bpf_map_lookup_elem(&commands, &command);

	if (count)
		++*count;
	else
		bpf_map_update_elem(&commands, &command, &(long){ 1 }, BPF_NOEXIST);
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
