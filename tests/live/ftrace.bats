#!/usr/bin/env bats
# The function tracer as a way of attaching, held against kprobes.
# guests: 6.12 (6.1)

load ../lib/common
load ../lib/live

teardown() {
	end_live_test
}

# bats test_tags=slow
@test "ftrace: it gives a command the same hits as kprobes, from the exec on" {
	for way in ftrace stacked; do
		"$PROBE" -a __x64_sys_getpgid -a __x64_sys_execve -a __x64_sys_exit_group -t --json \
			--attach "$way" -o "$OUT" -- "$BUSY" family 20
		assert_in_time_order
		assert_equal "$(grep -c '"comm":"busy"' "$OUT") $(count_hits)" '287 287'
		assert_equal "$(grep -o '"pid":[0-9]*' "$OUT" | sort -u | wc -l)" 7
		assert_equal "$(grep -o '"tid":[0-9]*' "$OUT" | sort -u | wc -l)" 14
	done
	has_no_probes
}

# bats test_tags=slow
@test "ftrace: -p and the whole machine, in time order with a program's probes" {
	start_server 50
	start_probe -a __x64_sys_getpgid -t --json --attach ftrace -p "$server_pid"
	"$BUSY" family 1
	release_server
	wait "$probe_pid"
	assert_equal "$(grep -c "\"pid\":$server_pid," "$OUT") $(count_hits)" '200 200'

	start_probe --no-inlines -a '__x64_sys_[gs]et*' -x "$BUSY" -a work -t --json
	"$BUSY" family 5
	stop_probe
	[[ $GUEST != 6.1 ]] || assert_contains "$(<"$ERR")" '(ftrace '
	assert_in_time_order
	assert_equal "$(grep '"comm":"busy"' "$OUT" | grep -c '_getpgid"')" 70
	assert_equal "$(grep -c ':work"' "$OUT")" 70
}

@test "ftrace: kill -9 leaves no instance" {
	start_probe -a __x64_sys_getpgid -c --attach ftrace
	run ! has_no_probes
	kill -KILL "$probe_pid"
	wait_until has_no_probes
}

@test "ftrace: a module that is unloaded is traced to its end" {
	modprobe pcspkr
	"$PROBE" -m pcspkr -a pcspkr_remove -c --json --attach ftrace -o "$OUT" -- sh -c 'rmmod pcspkr; ls /'
	assert_equal "$(sum_of count) $(sum_of lost)" '1 0'
}

# bats test_tags=slow
@test "ftrace: a glob of over 10,000 kernel functions neither hangs nor miscounts" {
	"$PROBE" --no-inlines -a '[a-i]*' -a __x64_sys_getpgid -c --json -o "$OUT" -- "$BUSY" family 5 2>"$ERR"
	assert_matches "$(<"$ERR")" 'Attached [0-9]{5} probes'
	assert_contains "$(grep '"probe:__x64_sys_getpgid"' "$OUT")" '"count":70'
	has_no_probes
}
