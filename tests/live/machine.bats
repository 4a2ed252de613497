#!/usr/bin/env bats
# A machine that changes during a run, or that is not as the kernel sees it.

load ../lib/common
load ../lib/live

CPU1=/sys/devices/system/cpu/cpu1/online

teardown() {
	echo 1 >"$CPU1"
	end_live_test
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
