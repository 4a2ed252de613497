#!/usr/bin/env bats
# --bpf: users' own objects, and the examples of the manual.
# guests: 6.12 (6.1)

load ../lib/common
load ../lib/live

setup() {
	cd "$FIXTURES" || return
}

teardown() {
	end_live_test
}

@test "objects: each site of a glob hands over the variable, and bit 0 of the result decides" {
	for way in $(user_ways); do
		run -0 "$PROBE" --bpf bpf/steps.bpf.o --attach "$way" -- ./orders
		assert_matches "$output" "Attached 3 probes \($way\).*:step_first n=-1.*:step_stack n=300.calls = 3.sum = 319$"
		assert_lacks "$output" n=20
	done
	"$PROBE" --bpf bpf/steps.bpf.o --count --json -o "$OUT" -- ./orders 5
	assert_equal "$(sum_of count)" 10
}

# bats test_tags=slow
@test "objects: a program runs for the followed tasks alone" {
	start_server 1
	start_probe --bpf bpf/kernel_glob.bpf.o -p "$server_pid"
	id
	stop_probe
	assert_equal "$(<"$OUT")" 'calls = 0'
	release_server
}

# bats test_tags=slow
@test "objects: one object mixes a program and the kernel, and reads memory, globals and results" {
	run -3 "$PROBE" --bpf bpf/mixed.bpf.o -- sh -c './orders; exit 3'
	assert_contains "$output" 'seen[0] = {err=0, id=7, state=-2, taken=40}'
	assert_contains "$output" 'seen[1] = {err=1, id=0, state=0, taken=0}'
	assert_contains "$output" 'amount_and_result = [-21, -84]'
	assert_contains "$output" 'exit_code = 768'
	assert_equal "$(grep -c perf_bpf_probe: <<<"$output")" 3
	assert_contains "$output" 'perf_bpf_probe:priced__return amount=-21 ret=-42'
	assert_lacks "$output" ' lost '
	assert_no_probes
}

@test "objects: with --latency, only the calls that the program passes are timed" {
	"$PROBE" --bpf bpf/steps.bpf.o --latency --json -o "$OUT" -- ./orders 3
	assert_equal "$(sum_of latency) $(sum_of lost)" '6 0'
	assert_contains "$(<"$OUT")" '{"type":"map","name":"sum","value":957}'
}

@test "objects: externs are filled in beside a program on a definition" {
	MALLOC_PERTURB_=165 run -0 "$PROBE" --bpf bpf/externs.bpf.o -- ./orders
	assert_contains "$output" "major = $(uname -r | cut -d. -f1)"
}

@test "objects: libbpf's own sections, CO-RE and global data work" {
	run -0 "$PROBE" --bpf bpf/ordinary.bpf.o -- sh -c './orders; sync'
	assert_equal "$(sort <<<"$output")" 'Attached 3 BPF programs
by_kprobe = 3
by_tracepoint = 1
by_uprobe = 2
tgid_is_right = 1'
}

# bats test_tags=slow
@test "objects: --set stores values, and bpf-output is printed and recorded" {
	run -0 "$PROBE" --bpf bpf/maps.bpf.o -e out=bpf-output --set maps.events.event=out \
		--set 'map:table.value=7,map:table.value[0,3...4]=-2' -t --record "$OUT" -- \
		taskset 2 sync
	assert_equal "$(sed -n 's/^table.* = //p' <<<"$output" | xargs)" '-2 7 7 -2 -2 7'
	assert_matches "$output" 'bpf-output:out data=\[0x1, 0x2, 0x3, 0x4\].*syscalls:sys_enter_sync'
	assert_contains "$("$PROBE" --replay "$OUT")" 'bpf-output:out data=[0x1, 0x2, 0x3, 0x4]'
	assert_contains "$(perf script -i "$OUT")" 'BPF output: 0000: 01 02 03 04'
}

@test "objects: a refusal shows the end of the verifier's log, and nothing is attached" {
	run ! "$PROBE" --bpf bpf/unsafe.bpf.o -- touch "$OUT"
	assert_matches "$output" "program on_read .*log ends:.*return \*buf;.*invalid mem access"
	[[ ! -e $OUT ]]
	assert_no_probes
}

# bats test_tags=slow
@test "examples: large_reads" {
	for way in $(kernel_ways); do
		run -0 "$PROBE" --bpf bpf/large_reads.bpf.o --set maps.least.value=65536 --attach "$way" -- \
			dd if=/dev/zero of=/dev/null bs=70000 count=3 status=none
		assert_equal "$(grep -o 'perf_bpf_probe:read count=[0-9]*' <<<"$output" | uniq -c | xargs)" \
			'3 perf_bpf_probe:read count=70000'
		assert_matches "$output" 'least\[0\] = 65536.all_reads = ([4-9]|[0-9]{2})$'
	done
}

@test "examples: loop_ioctls, on a module" {
	modprobe loop
	truncate -s 1M "$OUT"
	run -0 "$PROBE" --bpf bpf/loop_ioctls.bpf.o -- sh -c "losetup /dev/loop0 $OUT && losetup -d /dev/loop0"
	assert_matches "$output" 'commands\[LOOP_CLR_FD\] = 1.*commands\[LOOP_CONFIGURE\] = 1'
}

@test "examples: failed_opens" {
	run -1 "$PROBE" --bpf bpf/failed_opens.bpf.o -e failed=bpf-output --set maps.names.event=failed \
		-o "$OUT" -- env LC_ALL=C cat /etc/passwd /no/such/file
	assert_contains "$(<"$OUT")" 'bpf-output:failed data="/no/such/file"'
	assert_lacks "$(<"$OUT")" passwd
	assert_lacks "$(<"$OUT")" ' lost '
}

@test "examples: write_cost, with a software counter" {
	run -0 "$PROBE" --bpf bpf/write_cost.bpf.o -e clock=cpu-clock --set maps.counter.event=clock -- \
		taskset 1 dd if=/dev/zero of=/dev/null count=20 status=none
	assert_matches "$output" 'total = \{writes=20, cost=[1-9][0-9]+\}'
}

# bats test_tags=slow
@test "objects: a program runs on a glob that is wide enough for the function tracer" {
	start_probe --bpf bpf/wide.bpf.o
	sh -c :
	stop_probe
	# Both of its programs on one tracepoint run too.
	assert_matches "$(<"$OUT")" 'calls = [1-9][0-9]*.first = [1-9][0-9]*.second = [1-9]'
}
