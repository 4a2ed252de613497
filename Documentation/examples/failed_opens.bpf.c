/*
 * Sends the name of each file that could not be opened to a bpf-output event.
 *
 *	probe --bpf failed_opens.bpf.o -e failed=bpf-output --set maps.names.event=failed -- ls
 * /none
 */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, int);
	__type(value, int);
} names SEC(".maps");

SEC("open=do_sys_openat2%return filename $retval")
int on_open(void *ctx, int err, const char *filename, long result)
{
	char name[256];
	long size;

	if (err || result >= 0)
		return 0;
	size = bpf_probe_read_user_str(name, sizeof(name), filename);
	if (size > 0)
		bpf_perf_event_output(ctx, &names, BPF_F_CURRENT_CPU, name, size);
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
