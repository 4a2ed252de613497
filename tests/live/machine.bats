#!/usr/bin/env bats
# A machine that changes during a run, or that is not as the kernel sees it.
# guests: 6.12 (6.1)

load ../lib/common
load ../lib/live

CPU1=/sys/devices/system/cpu/cpu1/online
FTRACE=/proc/sys/kernel/ftrace_enabled
KPROBES=/sys/kernel/debug/kprobes/enabled
WRITER=(dd if=/dev/zero of=/dev/null bs=77 count=3 status=none)

teardown() {
	end_live_test
	echo 1 | tee "$CPU1" "$FTRACE" "$KPROBES" >/dev/null
}

has_gaps() {
	(($(grep -c '"reason":"a CPU came online' "$OUT") == $1))
}

@test "machine: a CPU that comes online, and one that returns, is followed and its gap reported" {
	local way
	for way in $(user_ways | sed "s| single||"); do
		echo 0 >"$CPU1"
		start_probe -x "$BUSY" -a 'work number' -t --json --attach "$way"
		echo 1 >"$CPU1"
		wait_until has_gaps 1
		taskset -c 1 "$BUSY" calls 3
		echo 0 >"$CPU1"
		echo 1 >"$CPU1"
		wait_until has_gaps 2
		taskset -c 1 "$BUSY" calls 4
		stop_probe
		assert_equal "$way $(count_hits) $(sum_of lost)" "$way 7 2"
		assert_equal "$(grep -c '"cpu":1.*"comm":"busy"\|"comm":"busy".*"cpu":1' "$OUT")" 7
	done
}

@test "machine: a CPU that came and went while probe was stopped is a loss" {
	echo 0 >"$CPU1"
	start_probe -x "$BUSY" -a work -t --attach stacked
	kill -STOP "$probe_pid"
	echo 1 >"$CPU1"
	taskset -c 1 "$BUSY" calls 3
	echo 0 >"$CPU1"
	kill -CONT "$probe_pid"
	stop_probe
	assert_contains "$(<"$OUT")" 'Lost an unknown number of hits, if any: a CPU came online'
}

@test "machine: a CPU that only goes offline is no loss" {
	start_probe -x "$BUSY" -a work -t --json
	taskset -c 1 "$BUSY" calls 3
	echo 0 >"$CPU1"
	stop_probe
	assert_equal "$(count_hits) $(sum_of lost)" '3 0'
}

@test "machine: a time namespace holds no output back" {
	local offset
	for offset in -3 100000; do
		unshare --time --fork --monotonic "$offset" "$PROBE" -x "$BUSY" -a work -t --json -o "$OUT" -- \
			timeout 2 sh -c "$BUSY calls 1; until grep -q hit $OUT; do sleep 0.1; done" ||
			fail "offset $offset"
		rm "$OUT"
	done
}

@test "machine: with ftrace off, entries and returns are probed beside it, or refused with the way out" {
	echo 0 >"$FTRACE"
	"$PROBE" -a 'vfs_write count' -a "ksys_write%return \$retval fd" -t --json -o "$OUT" -- "${WRITER[@]}"
	assert_equal "$(grep -c '"count":77' "$OUT") $(grep -c '"retval":77,"fd":1' "$OUT")" '3 3'
	assert_equal "$(sum_of lost)" 0
	run ! "$PROBE" -a __x64_sys_write%return -c -- true
	assert_contains "$output" 'sysctl kernel.ftrace_enabled=1'
	run -0 "$PROBE" -a vfs_write
	assert_contains "$output" 'Warning: ftrace is switched off'
	run ! "$PROBE" -e probe:vfs_write -c -- true
	assert_contains "$output" 'sysctl kernel.ftrace_enabled=1'
	run -0 "$PROBE" --check --json
	assert_contains "$output" '"kept_kernel","available":false,"reason":"ftrace is switched off'
}

@test "machine: with kprobes disarmed, ftrace gives the entries, and the rest is refused with the way out" {
	echo 0 >"$KPROBES"
	"$PROBE" -a vfs_write --no-inlines -t --json -o "$OUT" -- "${WRITER[@]}"
	assert_equal "$(count_hits) $(sum_of lost)" '3 0'
	run ! unshare -m sh -c "umount -l /sys/kernel/debug; $PROBE -a vfs_write --attach stacked -c -- true"
	assert_contains "$output" "echo 1 >$KPROBES"
	run -0 "$PROBE" -a vfs_write
	assert_contains "$output" 'Warning: All kprobes are disarmed'
	run -0 "$PROBE" --check --json
	assert_contains "$output" '"stacked_kernel","available":false,"reason":"All kprobes are disarmed'
}

@test "machine: a switch that is thrown and thrown back during a run is a loss" {
	run -0 "$PROBE" -a vfs_read -c --attach stacked -- sh -c "for on in 0 1; do echo \$on >$FTRACE; done
		for on in 0 1; do echo \$on >$KPROBES; done"
	assert_contains "$output" 'if any: kernel.ftrace_enabled was off'
	assert_contains "$output" "if any: debugfs's kprobes/enabled was off"
}
