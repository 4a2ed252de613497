#!/usr/bin/env bats
# Rings and kernel return probes take memory by the CPUs, so these boot guests that have many.

load ../lib/common

# bats test_tags=slow
@test "many CPUs: return probes take the cheaper links, or are refused with the figures" {
	local taken
	GUEST_POSSIBLE_CPUS=100 GUEST_MEMORY=1500M run -0 "$ROOT/tests/guest" 6.12 "
		used='/^VmallocUsed/ { print int(\$2 / 1024) - before }'
		before=\$(awk \"\$used\" /proc/meminfo)
		'$PROBE' -q -a 'tcp_*' --latency -o /dev/null -- awk -v before=\$before \"\$used\" /proc/meminfo
		! '$PROBE' -a 'tcp_*' -a 'ip*' --latency -- true && ! '$PROBE' -a 'tcp_*%return' &&
			! grep . /sys/kernel/tracing/kprobe_events"
	# Nearly 400 functions take about 70 MiB, and over 100 in one link.
	taken=$(grep -xE '[0-9]+' <<<"$output")
	((taken > 40 && taken < 90)) || fail "$output"
	assert_equal "$(grep -cE 'would take [0-9]+ MiB.* 100 possible CPUs' <<<"$output")" 2
}

# bats test_tags=slow
@test "many CPUs: the rings of eight fit a container's limit, for two runs at once" {
	local confined="setpriv --bounding-set -ipc_lock '$PROBE' -q -x '$FIXTURES/busy' -a work -t --json"
	GUEST_CPUS=8 run -0 "$ROOT/tests/guest" 6.1 "
		nproc
		ulimit -Sl 64
		$confined -o /tmp/outer -- $confined -o /tmp/inner -- \
			sh -c 'for cpu in 0 1 2 3 4 5 6 7; do taskset -c \$cpu $FIXTURES/busy calls 2; done'
		ulimit -Sl 8192
		$confined --stack -o /tmp/stacks -- taskset -c 7 '$FIXTURES/busy' calls 5
		for file in outer inner stacks; do grep -c '\"type\":\"hit\"' /tmp/\$file; done"
	assert_equal "${lines[*]}" '8 16 16 5'
}

# bats test_tags=slow
@test "many CPUs: offline ones take little memory, and are followed once they are online" {
	GUEST_POSSIBLE_CPUS=100 GUEST_MEMORY=1500M run -0 "$ROOT/tests/guest" 6.12 "
		'$PROBE' -q -a do_exit --no-inlines -t --json --attach ftrace -o /tmp/out -- sh -c '
			grep -F perf_event /proc/\$PPID/maps | cut -d\" \" -f1 >/tmp/rings
			echo 1 >/sys/devices/system/cpu/cpu50/online
			taskset -c 50 sh -c :'
		while IFS=- read -r start end; do ((size += 0x\$end - 0x\$start)); done </tmp/rings
		echo \$((size >> 20)) \$(grep -c '\"cpu\":50' /tmp/out)"
	# ftrace brings the hits, so the rings of those that are online need only 1 MiB each.
	assert_equal "$output" '5 1'
}
