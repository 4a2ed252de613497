/*
 * Adds up what a counter advances by during write(2), as long as the call stays on its CPU.
 *
 *	probe --bpf write_cost.bpf.o -e clock=cycles --set maps.counter.event=clock -- COMMAND
 */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, int);
	__type(value, int);
} counter SEC(".maps");

struct {
	__u64 writes, cost;
} total;

struct start {
	__u64 task, reading;
};

/* By CPU. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1024);
	__type(key, __u32);
	__type(value, struct start);
} starts SEC(".maps");

static __u64 read_counter(void)
{
	return bpf_perf_event_read(&counter, BPF_F_CURRENT_CPU);
}

SEC("syscalls:sys_enter_write")
int on_enter(void *ctx)
{
	const struct start start = { bpf_get_current_pid_tgid(), read_counter() };

	bpf_map_update_elem(&starts, &(__u32){ bpf_get_smp_processor_id() }, &start, BPF_ANY);
	return 0;
}

SEC("syscalls:sys_exit_write")
int on_exit(void *ctx)
{
	const __u32 cpu = bpf_get_smp_processor_id();
	const struct start *start = bpf_map_lookup_elem(&starts, &cpu);

	if (start && start->task == bpf_get_current_pid_tgid()) {
		__sync_fetch_and_add(&total.writes, 1);
		__sync_fetch_and_add(&total.cost, read_counter() - start->reading);
	}
	bpf_map_delete_elem(&starts, &cpu);
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
