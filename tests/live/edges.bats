#!/usr/bin/env bats
# Memory and tasks that are easy to lose track of. The two kernels differ in their back ends.
# guests: 6.12 (6.1)

load ../lib/common
load ../lib/live

EDGES=$FIXTURES/edges

teardown() {
	end_live_test
	rm -f /mnt/edges
}

# count_server ARGUMENT...: counts in the waiting process until it ends.
count_server() {
	start_probe "$@" -c --json -p "$server_pid"
	release_server
	wait "$probe_pid"
}

@test "edges: a byte behind a bad pointer is a fault, and bytes of a long text harm no string" {
	"$PROBE" -x "$EDGES" -a 'peek a=bytes[0] b=bytes[1] c=bytes[2] text:string' -t -o "$OUT" -- "$EDGES" peeks
	assert_equal "$(sed -E 's/.*peek //; s/x{200}/X/' "$OUT")" 'a=0 b=0 c=0 text=""
a=(fault) b=(fault) c=(fault) text=""
a=120 b=120 c=120 text=""
a=120 b=120 c=120 text="X"'
}

@test "edges: zeros in the kernel are no fault, with BPF and on an idle module without it" {
	local reads='dev->mem_start dev->if_port bad=+0(\0xffff800000000000):u64 text=+0(\0xffff800000000000):string'

	modprobe dummy numdummies=0
	"$PROBE" -a 'get_timespec64 seconds=+u0(%si):u64' -m dummy -a "dummy_setup $reads" -t --attach stacked \
		-o "$OUT" -- sh -c 'sleep 0.01; busybox ip link add type dummy'
	rmmod dummy
	assert_matches "$(<"$OUT")" 'seconds=0.*mem_start=0 if_port=0 bad=\(fault\) text=\(fault\)'
}

@test "edges: without BPF, a kernel site tells zeros in user memory from faults" {
	# busybox is not position-independent, so this is its ELF header and the padding in it.
	local reads='magic=+u0(\0x400000):x32 zero=+u0(\0x40000c):u32 empty=+u0(\0x400009):ustring'

	modprobe dummy numdummies=0
	"$PROBE" -m dummy -a "dummy_setup $reads bad=+u0(\8192):u8 next=+u1(\8192):u8 text=+u0(\8192):ustring" \
		-t -o "$OUT" -- busybox ip link add type dummy
	rmmod dummy
	assert_contains "$(<"$OUT")" 'magic=0x464c457f zero=0 empty="" bad=(fault) next=(fault) text=(fault)'
}

@test "edges: hits at which the kernel runs no BPF program are reported, once" {
	"$PROBE" -a htab_map_update_elem -c --json --attach stacked -o "$OUT" -- "$EDGES" updates 5
	assert_equal "$(sum_of count) $(sum_of lost)" '0 5'
}

@test "edges: a command's io_uring threads are followed" {
	"$PROBE" -a io_wq_submit_work -c --json -o "$OUT" -- "$EDGES" submits 5
	assert_equal "$(sum_of count) $(sum_of lost)" '5 0'
	"$PROBE" -a io_wq_submit_work -c --json --attach ftrace -o "$OUT" -- "$EDGES" submits 5
	assert_equal "$(sum_of count) $(sum_of lost)" '5 0'
}

@test "edges: ftrace accounts for the hits of a thread whose fork a full ring lost" {
	# shellcheck disable=SC2016 # the inner shell expands them
	"$PROBE" -a __x64_sys_getpgid -c --json --attach ftrace -o "$OUT" \
		-- sh -c 'kill -STOP $PPID; taskset 1 "$0" floods 5; kill -CONT $PPID' "$EDGES"
	assert_equal "$(sum_of count) $(sum_of lost)" '0 5'
}

# bats test_tags=slow
@test "edges: a thread that execs is followed under the leader's ID" {
	"$PROBE" -x "$EDGES" -a work -c --json -o "$OUT" -- "$EDGES" exec "$EDGES" calls 5
	assert_equal "$(sum_of count)" 6

	start_waiting taskset -c 0 "$EDGES" serve exec "$EDGES" calls 5
	start_probe -x "$EDGES" -a work -t --json --attach stacked -p "$server_pid"
	release_server
	wait "$probe_pid"
	assert_equal "$(grep -c "\"tid\":$server_pid," "$OUT") $(count_hits)" '6 6'

	# The function tracer learns the new ID only at a context switch, so a gap is reported.
	start_waiting "$EDGES" serve exec /bin/sleep 0.1
	count_server -a __x64_sys_exit_group --attach ftrace
	assert_equal "$(sum_of count) $(sum_of lost)" '1 1'
	assert_contains "$(<"$OUT")" "a thread's exec hid it"
	"$PROBE" -a __x64_sys_exit_group -c --json --attach ftrace -o "$OUT" -- env /bin/true
	assert_equal "$(sum_of count) $(sum_of lost)" '1 0'

	[[ $(user_ways) == link* ]] || return 0
	start_waiting "$EDGES" serve exec "$EDGES" calls 5
	count_server -x "$EDGES" -a work --attach link
	assert_equal "$(sum_of count) $(sum_of lost)" '6 0'
}

@test "edges: a process whose first thread has ended is still probed" {
	start_waiting "$EDGES" headless 5
	count_server -x "$EDGES" -a work
	assert_equal "$(sum_of count)" 5
}

@test "edges: a kept probe stays in a process when a child that it took turns with exits" {
	"$PROBE" -x "$BUSY" -a read=work
	"$PROBE" -e read -c --json -o "$OUT" -- "$BUSY" relay 6
	assert_equal "$(sum_of count)" 6
}

@test "edges: the two ends of existing events are timed around and inside a new probe" {
	"$PROBE" -x "$EDGES" -a main -a 'main%return'
	"$PROBE" -e 'probe_edges:main*,sys_e*_getpgid' -x "$EDGES" -a work --latency --json -o "$OUT" -- "$EDGES" calls 3
	assert_equal "$(sed -E 's/.*"event":"[^:]*:([^"]*)".*"count":([0-9]+),"(sum|total).*/\1 \2/' "$OUT" | xargs)" \
		'main 1 work 3 getpgid 3'
}

@test "edges: a tracepoint's array of bytes is no string" {
	"$PROBE" -e sock:inet_sock_set_state -t -o "$OUT" -- "$EDGES" listens
	assert_contains "$(<"$OUT")" 'saddr=127.0.0.1 daddr=0.0.0.0'
}

@test "edges: a BPF section's file is found in a container, and watched" {
	# shellcheck disable=SC2016 # the inner shell expands it
	start_waiting unshare -m sh -c 'mount -t tmpfs none /mnt; cp "$0" /mnt; exec /mnt/edges serve calls 5' "$EDGES"
	start_probe --bpf "$FIXTURES/bpf/work.bpf.o" -p "$server_pid"
	release_server
	wait "$probe_pid"
	assert_equal "$(<"$OUT")" 'sum = 10'

	cp "$EDGES" /mnt
	run ! "$PROBE" --bpf "$FIXTURES/bpf/work.bpf.o" -- sh -c "cp $BUSY /mnt/edges; exec sleep 60"
	assert_contains "$output" '/mnt/edges was written over'
}

# garble SECTION OFFSET: loads an object with a bad number there. A negative offset is from the end.
garble() {
	local start size file=$BATS_TEST_TMPDIR/bad.o

	cp "$FIXTURES/bpf/ordinary.bpf.o" "$file"
	read -r start size < <(readelf -SW "$file" | sed -nE "s/.* $1 +PROGBITS +\w+ (\w+) (\w+) .*/\1 \2/p")
	printf '\370\377' | dd of="$file" bs=1 seek=$((0x$start + (0x$size + $2) % 0x$size)) conv=notrunc status=none
	run -182 "$PROBE" --bpf "$file" -- true
}

@test "edges: a damaged CO-RE relocation is called damaged, and is no crash" {
	garble .BTF 100 # the type of task_struct's member, at which libbpf crashes
	assert_equal "$output" "$BATS_TEST_TMPDIR/bad.o is damaged."
	garble .BTF.ext -8 # the path to that member
	assert_contains "$output" 'bad.o is damaged'
}
