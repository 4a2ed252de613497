#!/usr/bin/env bats
# Kernel return probes take memory by the possible CPUs, so this boots a guest that has many.

load ../lib/common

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
