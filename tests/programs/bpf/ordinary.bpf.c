/* libbpf's own sections, with CO-RE and constants. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

struct task_struct {
	int tgid;
} __attribute__((preserve_access_index));

const volatile int step = 3;
int by_kprobe, by_tracepoint, by_uprobe, tgid_is_right;

SEC("kprobe/ksys_sync")
int on_sync(void *ctx)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	int tgid = 0;

	bpf_probe_read_kernel(&tgid, sizeof(tgid), &task->tgid);
	tgid_is_right = tgid == bpf_get_current_pid_tgid() >> 32;
	by_kprobe += step;
	return 0;
}

SEC("tracepoint/syscalls/sys_enter_sync")
int on_enter(void *ctx)
{
	by_tracepoint++;
	return 0;
}

SEC("uprobe/./orders:price")
int on_price(void *ctx)
{
	by_uprobe++;
	return 0;
}

char LICENSE[] SEC("license") = "GPL";
