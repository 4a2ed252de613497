/* A program and the kernel in one object, with memory, globals, faults and a large stack. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

struct seen {
	long err, id, state, taken;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 4);
	__type(key, int);
	__type(value, struct seen);
} seen SEC(".maps");

int takes, exit_code = -1;
long amount_and_result[2];

__attribute__((noinline)) int twice(int number)
{
	return 2 * number;
}

SEC("exec=./orders\ninlines=no\ntake=take order->id state orders_taken")
int on_take(void *ctx, int err, long id, long state, long taken)
{
	volatile char room[400];
	int key = takes++;

	room[0] = room[sizeof(room) - 1] = 0;
	bpf_map_update_elem(&seen, &key, &(struct seen){ err, id, state, taken }, BPF_ANY);
	return room[0];
}

SEC("exec=./orders;priced=price%return amount ret=$retval")
int on_price(void *ctx, int err, long amount, long result)
{
	if (!amount)
		return 0;
	amount_and_result[0] = amount;
	amount_and_result[1] = twice((int)result);
	return 1;
}

SEC("leave=do_exit code")
int on_exit(void *ctx, int err, long code)
{
	exit_code = (int)code;
	return 1;
}

char LICENSE[] SEC("license") = "GPL";
