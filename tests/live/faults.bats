#!/usr/bin/env bats
# What can go wrong around a live run: each gives a clear error, or the right hits.
# guests: 6.12 (6.1)

load ../lib/common
load ../lib/live

teardown() {
	echo 1 >/sys/devices/system/cpu/cpu1/online
	echo 0 >/proc/sys/kernel/panic_on_warn
	end_live_test
}

# Makes the kernel refuse many_1500, which cannot have two different SDT counters.
occupy_a_site() {
	local place
	place=$("$PROBE" -x "$BUSY" -D many_1500 | cut -d' ' -f2)
	echo "p:other/marker $place(0x2000)" >>"$TRACEFS/uprobe_events"
	echo 1 >"$TRACEFS/events/other/marker/enable"
}

@test "faults: a named site that the kernel refuses fails the command, by its name" {
	occupy_a_site
	for way in auto $(user_ways); do
		run ! "$PROBE" -x "$BUSY" -a work -a many_1500 -a main -c --attach "$way" -- touch "$OUT"
		assert_contains "$output" 'Cannot attach probe_busy:many_1500 at many_1500+0'
		[[ ! -e $OUT ]]
		assert_equal "$(wc -l <"$TRACEFS/dynamic_events")" 1
	done
}

@test "faults: a glob goes on without the sites that the kernel refuses" {
	occupy_a_site
	for way in $(user_ways); do
		"$PROBE" -x "$BUSY" -a 'many_150*' -c --json --attach "$way" -o "$OUT" -- "$BUSY" many 2>"$ERR"
		assert_matches "$(<"$ERR")" "^Left out 1 site that the kernel refused.*Attached 9 probes \($way\)"
		assert_equal "$(sum_of count)" 18
		assert_equal "$(grep -c . "$OUT")" 9
	done
}

# bats test_tags=slow
@test "faults: a kernel glob leaves out what is unsafe to trace" {
	run -0 "$PROBE" -a 'perf_swevent_in*' -a __x64_sys_getpgid -c -- true
	assert_matches "$output" 'Left out [0-9]+ sites? that (is|are) unsafe to trace.*Attached 1 probe '
}

@test "faults: a path with a space and a # is probed" {
	local odd="$BATS_TEST_TMPDIR/a b#c"

	cp "$BUSY" "$odd"
	"$PROBE" -x "$odd" -a work -t --json --attach stacked -o "$OUT" -- "$odd" calls 3
	assert_equal "$(count_hits)" 3
	assert_no_probes
}

@test "faults: a binary that is replaced goes on being probed where it runs" {
	local copy=$BATS_TEST_TMPDIR/copy

	cp "$BUSY" "$copy"
	start_server 5 "$copy"
	start_probe -x "$copy" -a work -t --json --attach stacked -p "$server_pid"
	rm "$copy"
	cp /bin/true "$copy"
	"$copy"
	release_server
	wait "$probe_pid"
	assert_equal "$(count_hits)" 20
	assert_contains "$(<"$ERR")" 'was replaced during the run'
	assert_no_probes
}

@test "faults: a binary that is written over ends the run, with the results so far" {
	local copy=$BATS_TEST_TMPDIR/copy

	cp "$BUSY" "$copy"
	start_probe -x "$copy" -a work -c --json
	touch "$copy"
	"$copy" calls 3
	cp /bin/true "$copy"
	wait "$probe_pid" && fail 'it succeeded'
	assert_contains "$(<"$ERR")" 'was written over'
	assert_equal "$(sum_of count)" 3
	assert_no_probes
}

# bats test_tags=slow
@test "faults: -p finds the file of a process in a container" {
	local inside=$BATS_TEST_TMPDIR/inside

	mkdir "$inside"
	# shellcheck disable=SC2016 # the inner shell expands them
	start_server 5 unshare -mpf sh -c 'mount -t tmpfs none "$0"; cp "$BUSY" "$0"; exec "$0/busy" "$@"' "$inside"
	pid=$(pgrep -P "$server_pid")
	start_probe -x "$inside/busy" -a work -t --json -p "$pid"
	release_server
	wait "$probe_pid"
	assert_equal "$(grep -c "\"pid\":$pid," "$OUT")" 20
}

@test "faults: a target that exits during the attach ends the run" {
	start_server 1
	"$PROBE" -x "$BUSY" -a 'many_10[0-2]*' -t --attach single -p "$server_pid" 2>"$ERR" 3>&- &
	probe_pid=$!
	until [[ $(head -c 1 "$TRACEFS/uprobe_events") ]]; do :; done
	kill -KILL "$server_pid"
	wait "$probe_pid"
	assert_no_probes
	run ! "$PROBE" -x "$BUSY" -a work -t -p "$server_pid"
	assert_equal "$output" "Cannot follow process $server_pid: No such process"
}

@test "faults: too few descriptors, at whichever step, is an error that leaves nothing" {
	local limit=6

	until run prlimit --nofile="$limit" "$PROBE" -x "$BUSY" -a work -t --attach stacked -- "$BUSY" calls 1 &&
		((status == 0)); do
		assert_contains "$output" 'Too many open files'
		assert_no_probes
		(((limit += 2) < 60))
	done
	assert_contains "$output" work
}

@test "faults: a CPU that is offline at the start is followed once it comes online" {
	local online=/sys/devices/system/cpu/cpu1/online

	echo 0 >"$online"
	start_probe -x "$BUSY" -a work -t --json
	"$BUSY" calls 3
	stop_probe
	assert_equal "$(count_hits)" 3
	"$PROBE" -x "$BUSY" -a work -t --json -o "$OUT" -- sh -c "echo 1 >$online; taskset -c 1 $BUSY calls 4"
	assert_equal "$(grep -c '"cpu":1' "$OUT")" 4
}

@test "faults: where warnings are fatal, a program's strings cause none" {
	echo 1 >/proc/sys/kernel/panic_on_warn
	"$PROBE" -x "$BUSY" -a 'take a=first:string near_page=+1910(%dx):string second:string' -t -o "$OUT" -- "$BUSY" values
	assert_matches "$(<"$OUT")" 'a="one".*a=\(fault\).*near_page="x{4090}" second="after"'
}

@test "faults: a user without rights is told so" {
	cp "$PROBE" /tmp/probe
	cp "$BUSY" /tmp/busy
	run ! setpriv --reuid 65534 /tmp/probe -x /tmp/busy -a work -t -- true
	assert_contains "$output" sudo
	run -0 setpriv --reuid 65534 /tmp/probe --check
	assert_matches "$output" 'reading hits +no'
}
