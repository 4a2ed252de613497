#!/usr/bin/env bats
# How a live run begins and ends, and that nothing is left of it.
# guests: 6.12 (6.1)

load ../lib/common
load ../lib/live

teardown() {
	end_live_test
}

@test "lifetime: one command traces the kernel, a program and a module" {
	modprobe pcspkr
	"$PROBE" -a icmp_rcv -x "$BUSY" -a main -m pcspkr -a pcspkr_event --trace -o "$OUT" -- \
		sh -c "$BUSY calls 1; ping -c 1 127.0.0.1; rmmod pcspkr"
	assert_matches "$(<"$OUT")" 'busy.*main.*ping.*icmp_rcv.*rmmod.*pcspkr_event'
	assert_no_probes
}

@test "lifetime: a command is followed from its first instruction, and its status is passed on" {
	run -7 "$PROBE" -x /lib64/ld-linux-x86-64.so.2 -a _dl_debug_state -t -- sh -c 'exit 7'
	assert_contains "$output" _dl_debug_state
	run -139 "$PROBE" -x "$BUSY" -a work -t -- sh -c 'kill -SEGV $$'
}

@test "lifetime: a command inherits no blocked signal, descriptor or raised limit" {
	local report='grep -E "^Sig(Blk|Ign)" /proc/self/status; ls /proc/self/fd; ulimit -n'

	assert_equal "$("$PROBE" -q -x "$BUSY" -a work -t -- sh -c "$report")" "$(sh -c "$report")"
}

@test "lifetime: a command that cannot be run is an error" {
	run ! "$PROBE" -x "$BUSY" -a work -t -- no-such-command
	assert_equal "$output" 'Cannot run no-such-command: No such file or directory'
	echo '#!/no/such/shell' >"$OUT"
	chmod +x "$OUT"
	run ! "$PROBE" -x "$BUSY" -a work -t --attach stacked -- "$OUT"
	assert_contains "$output" "Cannot run $OUT"
	assert_no_probes
}

@test "lifetime: SIGINT and SIGTERM print the results and leave nothing" {
	for signal in INT TERM; do
		start_probe -x "$BUSY" -a work -c --json --attach stacked
		"$BUSY" calls 5
		stop_probe "$signal"
		assert_equal "$(sum_of count)" 5
		assert_no_probes
	done
}

@test "lifetime: --duration ends the run and its command" {
	run -0 timeout 60 "$PROBE" -x "$BUSY" -a work -t --duration 0.3 -- sleep 1000
	run ! pgrep -f '^sleep 1000'
	assert_no_probes
}

@test "lifetime: a closed pipe ends the run quietly" {
	"$PROBE" -x "$BUSY" -a work -t --attach stacked -- "$BUSY" calls 1000000000 2>"$ERR" | head -1 >"$OUT"
	assert_contains "$(<"$OUT")" work
	assert_equal "$(<"$ERR")" 'Attached 1 probe (stacked)'
	assert_no_probes
}

@test "lifetime: once probe has left, a program runs unpatched and its mount is free" {
	local folder=$BATS_TEST_TMPDIR/mounted
	mkdir "$folder"
	mount -t tmpfs none "$folder"
	cp "$BUSY" "$folder"
	"$PROBE" -x "$folder/busy" -a 'many_1*' -c -- "$folder/busy" calls 1
	umount "$folder"

	start_server 1
	read -r start end < <(awk -F '[- ]' '$3 == "r" && $4 == "xp" { print $1, $2; exit }' "/proc/$server_pid/maps")
	code() { dd if="/proc/$server_pid/mem" bs=4096 skip=$((0x$start / 4096)) count=$(((0x$end - 0x$start) / 4096)) status=none; }
	code >"$OUT.before"
	start_probe -x "$BUSY" -a 'many_*' -c
	code >"$OUT.during"
	stop_probe
	code | cmp - "$OUT.before"
	run ! cmp -s "$OUT.during" "$OUT.before"
	release_server
}

@test "lifetime: nothing is left after kill -9 of the whole process group" {
	setsid "$PROBE" -a vfs_read -x "$BUSY" -a 'many_1*' -t --attach stacked -- sleep 1000 >"$OUT" 2>"$ERR" 3>&- &
	probe_pid=$!
	wait_for_line "$ERR" ^Attached
	run ! has_no_probes
	kill -KILL -- "-$probe_pid"
	wait_until has_no_probes
}

@test "lifetime: the next run deletes what one left that died with its guardian" {
	start_probe -x "$BUSY" -a work -t --attach stacked
	pkill -KILL -P "$probe_pid"
	kill -KILL "$probe_pid"
	wait "$probe_pid" || :
	run ! has_no_probes
	"$PROBE" -x "$BUSY" -a work -t --attach stacked -- true
	assert_no_probes
}

@test "lifetime: a signal during a slow attach leaves nothing" {
	"$PROBE" -x "$BUSY" -a 'many_1*' -t --attach single >"$OUT" 2>"$ERR" 3>&- &
	probe_pid=$!
	until [[ $(head -c 1 "$TRACEFS/uprobe_events") ]]; do :; done
	stop_probe TERM || (($? == 143))
	assert_equal "$(<"$ERR")" ''
	assert_no_probes
}

@test "lifetime: two runs and a kept probe do not disturb each other" {
	"$PROBE" -x "$BUSY" -a work
	kept=$(<"$TRACEFS/dynamic_events")
	start_probe -x "$BUSY" -a work -t --json --attach stacked
	assert_equal "$("$PROBE" -x "$BUSY" -a work -t --attach stacked -- "$BUSY" calls 3 | wc -l)" 3
	"$BUSY" calls 4
	stop_probe
	assert_equal "$(count_hits)" 7
	assert_equal "$(<"$TRACEFS/dynamic_events")" "$kept"
}

@test "lifetime: other processes of the same file get no breakpoint" {
	start_server 1
	start_probe -x "$BUSY" -a work -c -- sleep 1000
	assert_equal "$(grep -A 20 "r-xp.*$BUSY" "/proc/$server_pid/smaps" | awk '/^Anonymous/ { print $2 }')" 0
	stop_probe TERM || :
	release_server
}

@test "lifetime: the whole machine leaves out probe and those that carry its output" {
	"$PROBE" -a vfs_write -t --json 2>"$ERR" 3>&- | cat | cat >"$OUT" &
	wait_for_line "$ERR" ^Attached
	for _ in {1..100}; do echo; done >/dev/null
	/bin/echo >/dev/null
	wait_until test -s "$OUT"
	sleep 0.3
	kill -INT "$(jobs -p %%)"
	wait $!
	assert_contains "$(<"$OUT")" '"comm":"echo"'
	run ! grep -E '"comm":"(probe|cat)"' "$OUT"
}

# bats test_tags=slow
@test "lifetime: a terminal's reader is left out too, and a slow removal shows progress" {
	script -qec "$PROBE -x libc -a write -a 'read' -x $BUSY -a 'many_10[0-6]*' -t --attach single --duration 0.5" /dev/null >"$OUT"
	run ! grep -w script "$OUT"
	assert_matches "$(<"$OUT")" 'Removing probes: [0-9]+ of 7[0-9]'
}
