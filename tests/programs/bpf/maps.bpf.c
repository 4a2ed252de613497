/* Maps of each kind that --set tells apart. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#define MAP(name, kind, count, value_type) \
	struct { \
		__uint(type, BPF_MAP_TYPE_##kind); \
		__uint(max_entries, count); \
		__type(key, int); \
		__type(value, value_type); \
	} name SEC(".maps")

struct wide {
	long words[3];
};

MAP(table, ARRAY, 6, short);
MAP(wide, ARRAY, 1, struct wide);
MAP(hash, HASH, 1, int);
MAP(events, PERF_EVENT_ARRAY, 1, int);

SEC("syscalls:sys_enter_sync")
int on_sync(void *ctx)
{
	unsigned int bytes = 0x04030201;

	bpf_perf_event_output(ctx, &events, BPF_F_CURRENT_CPU, &bytes, sizeof(bytes));
	return 1;
}

char LICENSE[] SEC("license") = "GPL";
