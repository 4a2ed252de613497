#!/usr/bin/env bats
# --max-hits and --max-overhead, on a program that calls one function flat out.
# guests: 6.12 (6.1)

load ../lib/common
load ../lib/live

SUBJECT=$FIXTURES/subject

teardown() {
	end_live_test
}

# Lets `subject spin` run until its breakpoint has gone. Its ms allow for a host that stalls the guest.
assert_spin_is_freed() {
	echo >"$BATS_TEST_TMPDIR/gate"
	wait_for_line "$BATS_TEST_TMPDIR/gate.out" '^[0-9]+$'
	(($(tail -1 "$BATS_TEST_TMPDIR/gate.out") < 5000))
	wait_for_line "$ERR" '^Removed the probes after .* --max-overhead is 20'
}

@test "limits: exactly N hits that pass --if, in a trace, a table and a recording" {
	local file=$BATS_TEST_TMPDIR/recording
	"$PROBE" -x "$SUBJECT" -a 'hot n' -t --if 'n & 1' --max-hits 3 --json -o "$OUT" -- "$SUBJECT" hot
	assert_equal "$(hit_values | cut -d' ' -f2 | xargs)" '{n:1} {n:3} {n:5}'
	"$PROBE" -a __x64_sys_getpgid --count --max-hits 777 --json -o "$OUT" -- "$SUBJECT" mark
	assert_equal "$(sum_of count) $(sum_of lost)" '777 0'
	"$PROBE" -x "$SUBJECT" -a hot --latency --max-hits 50 --record "$file" --json -o "$OUT" -- "$SUBJECT" hot
	assert_equal "$(sum_of latency) $(sum_of lost)" '50 0'
	"$PROBE" --replay "$file" -t --json -o "$OUT"
	assert_equal "$(count_hits)" 50
	"$PROBE" --replay "$file" -t --max-hits 7 --json -o "$OUT"
	assert_equal "$(count_hits)" 7
}

@test "limits: traps count as overhead although --if drops their hits" {
	local way
	for way in $(user_ways | cut -d' ' -f1,2); do
		start_waiting "$SUBJECT" spin
		start_probe -x "$SUBJECT" -a 'hot n' --count --if 'n < 0' --max-overhead 20 --attach "$way" -p "$server_pid"
		assert_spin_is_freed
		wait "$probe_pid"
		assert_no_probes
	done
}

@test "limits: the probes go while nothing reads the report" {
	local pipe=$BATS_TEST_TMPDIR/pipe
	# It must not inherit the pipe, since readers of the output are not followed.
	start_waiting "$SUBJECT" spin
	mkfifo "$pipe"
	exec 7<>"$pipe"
	dd if=/dev/zero of="$pipe" oflag=nonblock bs=4096 2>/dev/null || :
	OUT=$pipe start_probe -x "$SUBJECT" -a 'hot n' -t --max-overhead 20 -p "$server_pid"
	assert_spin_is_freed
	kill -0 "$probe_pid"
}

# bats test_tags=slow
@test "limits: the hits of tasks that are not followed count too, and a command goes on" {
	"$SUBJECT" mark 3>&- &
	server_pid=$!
	# shellcheck disable=SC2016
	run -7 "$PROBE" -a __x64_sys_getpgid --count --max-overhead 5 --duration 60 -o "$OUT" -- \
		bash -c 'until [[ -s $OUT ]]; do sleep 0.2; done; exit 7'
	assert_contains "$output" 'Removed the probes'
	run -0 "$PROBE" -a __x64_sys_getpgid --attach ftrace --count --max-overhead 5 --duration 60
	assert_contains "$output" 'Removed the probes'
}

@test "limits: a light run keeps its probes, and a heavy one says what it took" {
	run -0 "$PROBE" -x "$SUBJECT" -a hot --count --max-overhead 50 --json -o "$OUT" -- \
		sh -c "sleep 0.5; $SUBJECT hot 10; sleep 0.5; $SUBJECT hot 10"
	assert_equal "$(sum_of count)" 20
	assert_lacks "$output" 'of a CPU'
	run -0 "$PROBE" -x "$SUBJECT" -a hot --count -o "$OUT" -- \
		sh -c "timeout 1 $SUBJECT hot; $SUBJECT hot 20000"
	assert_matches "$output" '.*took up to [0-9]+% of a CPU\. --max-overhead sets a limit\.'
}
