#!/usr/bin/env bats
# guests: (multi)
# BPF objects on a kernel that has probe_cnt.

load ../lib/common
load ../lib/live

setup() {
	cd "$FIXTURES" || return
}

teardown() {
	end_live_test
}

@test "objects: a glob in the kernel takes a single probe_cnt call" {
	run -0 strace -v -o "$OUT" -e trace=perf_event_open "$PROBE" --bpf bpf/kernel_glob.bpf.o -- id -u
	assert_matches "$output" 'Attached ([0-9]+) probes \(multi\).*sys_geteuid.*calls = [1-9]'
	((BASH_REMATCH[1] > 5))
	assert_equal "$(sed -nE '/config2=0x.* = [0-9]+$/s/.*wakeup_events=([0-9]+).*/\1/p' "$OUT")" "${BASH_REMATCH[1]}"
}

@test "objects: each site of a probe_cnt call hands over its own variable" {
	run -0 "$PROBE" --bpf bpf/steps.bpf.o --attach multi -t --record "$OUT" -- ./orders
	assert_matches "$output" 'Attached 3 probes \(multi\).*:step_first n=-1.*:step_stack n=300.calls = 3.sum = 319'
	assert_equal "$(perf script -i "$OUT" | grep -o ' n=.*' | xargs)" 'n=-1 n=300'
}
