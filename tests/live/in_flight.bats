#!/usr/bin/env bats
# Calls that are under way when a run or a task begins or ends are no loss.
# Options are split into words on purpose, and a $ in quotes is for probe.
# guests: 6.12 (6.1)
# shellcheck disable=SC2016,SC2086,SC2089,SC2090

load ../lib/common
load ../lib/live

SUBJECT=$FIXTURES/subject

teardown() {
	end_live_test
}

counts() {
	sed -nE 's/.*"event":"[^:]*:([a-z_0-9]*)","count":([1-9][0-9]*).*/\1=\2/p' "$OUT" | sort | xargs
}

@test "in flight: at the start, over a fork, and at an exec, an exit or a thread's end" {
	local more
	# A glob on a string keeps the pairing out of the kernel.
	for more in '' '--return-probes' '--if comm~"*u*"'; do
		start_waiting "$SUBJECT" fly
		wait_until grep -q pipe_read "/proc/$server_pid/stack"
		start_probe -x "$SUBJECT" -a await -a split -a linger -a replace -a quit --latency --json $more
		release_server
		stop_probe
		assert_matches "$more $(counts)" '.* await=1 split=[12]'
		assert_lacks "$(cat "$OUT" "$ERR")" ost
	done
}

# bats test_tags=slow
@test "in flight: kernel calls that sleep until after the end, or never return" {
	local way nap=$BATS_TEST_TMPDIR/nap
	ln -s "$(command -v sleep)" "$nap"
	for way in $(kernel_ways); do
		start_probe -a do_exit -a do_nanosleep --latency --attach "$way" --if 'comm == "nap"' --json
		"$nap" 0.01
		"$nap" 100 3>&- &
		server_pid=$!
		wait_until grep -q nanosleep "/proc/$server_pid/stack"
		stop_probe
		kill "$server_pid"
		assert_equal "$way $(counts)" "$way do_nanosleep=1"
		assert_lacks "$(<"$OUT")" '"reason":"missed return'
		assert_lacks "$(<"$OUT")" 'before the end'
	done
}

@test "in flight: a call that longjmp has left is still a loss, whoever pairs" {
	local more
	for more in '' '--if comm~"*u*"'; do
		"$PROBE" -x "$SUBJECT" -a guard -a leap --latency --json -o "$OUT" $more -- "$SUBJECT" leap
		assert_equal "$(counts)" guard=1
		assert_contains "$(<"$OUT")" '"count":1,"reason":"missed return"'
	done
}
