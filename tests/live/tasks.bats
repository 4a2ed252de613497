#!/usr/bin/env bats
# Who is followed. Each call of work() in the program passes libc's getpgid and the kernel's.
# guests: 6.12 (6.1 5.10 newest)

load ../lib/common
load ../lib/live

TASKS=$FIXTURES/tasks
CGROUPS=/sys/fs/cgroup
OWN=(-x "$TASKS" -a work)
LIBC=(-x libc -a 'libc=getpgid')
KERNEL=(--kernel -a __x64_sys_getpgid)
EVENT=(-e syscalls:sys_enter_getpgid)

teardown() {
	end_live_test
}

# The number of hits of each event, in the order of their names, and then that of the losses.
tally() {
	jq -rs '(map(select(.event)) | group_by(.event) | map(map(.count // 1) | add)) +
		[map(select(.type == "lost").count) | add // 0] | join(" ")' "$OUT"
}

# run_server ARGUMENT...: probes the waiting process, beside a stranger, until probe ends.
run_server() {
	start_probe "$@" --json -p "$server_pid"
	"$TASKS" calls 1
	release_server
	wait "$probe_pid"
}

# bats test_tags=slow
@test "tasks: -p follows old and new descendants, and ends after the last" {
	for report in -t -c; do
		start_waiting "$TASKS" serve
		run_server "${OWN[@]}" "${LIBC[@]}" "${KERNEL[@]}" "${EVENT[@]}" "$report"
		assert_equal "$(tally)" '5 5 5 5 0'
	done
	start_waiting "$TASKS" serve
	run_server "${KERNEL[@]}" -c --attach ftrace
	assert_equal "$(tally)" '5 0'
	start_waiting "$TASKS" serve
	run_server -x "$TASKS" -a 'work who:string' -t
	assert_equal "$(jq -r .args.who "$OUT" | xargs)" 'old grandchild master new daemon'
}

# bats test_tags=slow
@test "tasks: --no-children keeps to the process and its threads" {
	start_waiting "$TASKS" serve
	run_server "${OWN[@]}" "${LIBC[@]}" "${KERNEL[@]}" "${EVENT[@]}" -t --no-children
	assert_equal "$(tally)" '1 1 1 1 0'
	"$PROBE" "${OWN[@]}" "${LIBC[@]}" "${KERNEL[@]}" "${EVENT[@]}" -c --json -o "$OUT" --no-children -- "$TASKS" threads 3
	assert_equal "$(tally)" '3 3 3 3 0'
}

@test "tasks: -p of probe's own shell leaves out probe" {
	# shellcheck disable=SC2016 # the inner shell expands them
	sh -c '"$0" -a vfs_write -e syscalls:sys_enter_write -t --duration 0.3 -p $$; :' "$PROBE" >"$OUT"
	assert_lacks "$(<"$OUT")" probe:vfs_write
	assert_lacks "$(<"$OUT")" sys_enter_write
}

# bats test_tags=slow
@test "tasks: --comm follows a process's threads by its name, and --all everything" {
	local script="$TASKS calls 1; $BATS_TEST_TMPDIR/a-name-that-is-too-long threads 3"

	ln -s "$TASKS" "$BATS_TEST_TMPDIR/a-name-that-is-too-long"
	# The child has the name of the thread that forked it.
	"$PROBE" "${OWN[@]}" "${KERNEL[@]}" "${EVENT[@]}" -c --json -o "$OUT" --comm a-name-that-is-too-long -- sh -c "$script"
	assert_equal "$(tally)" '3 3 3 0'
	"$PROBE" "${OWN[@]}" "${KERNEL[@]}" "${EVENT[@]}" -t --json -o "$OUT" --comm '[!b-z]?n*-*t*' -- sh -c "$script"
	assert_equal "$(tally)" '3 3 3 0'
	"$PROBE" "${KERNEL[@]}" -c --json -o "$OUT" --attach ftrace --comm 't*s' -- sh -c "$script"
	assert_equal "$(tally)" '1 0'

	start_waiting "$TASKS" pool 2
	run -3 "$PROBE" "${OWN[@]}" -c --json -o "$OUT" --all -- \
		sh -c "echo >$BATS_TEST_TMPDIR/gate; tail -s 0.05 --pid $server_pid -f /dev/null; exit 3"
	assert_equal "$(tally)" '3 0'
}

# bats test_tags=slow
@test "tasks: --cgroup follows those in and below it, from when they join" {
	local script="$TASKS calls 1; echo \$\$ >$CGROUPS/a/b/cgroup.procs; $TASKS forks 2; echo \$\$ >$CGROUPS/cgroup.procs; $TASKS calls 4"

	mountpoint -q "$CGROUPS" || mount -t cgroup2 none "$CGROUPS"
	mkdir -p "$CGROUPS/a/b"
	"$PROBE" "${OWN[@]}" "${KERNEL[@]}" "${EVENT[@]}" -c --json -o "$OUT" --cgroup /a -- sh -c "$script"
	assert_equal "$(tally)" '2 2 2 0'
	# perf itself knows the cgroups only once some controller is enabled.
	echo +pids >"$CGROUPS/cgroup.subtree_control"
	"$PROBE" "${OWN[@]}" "${KERNEL[@]}" "${EVENT[@]}" -t --json -o "$OUT" --attach stacked --cgroup "$CGROUPS/a" -- sh -c "$script"
	assert_equal "$(tally)" '2 2 2 0'
	echo -pids >"$CGROUPS/cgroup.subtree_control"
	rmdir "$CGROUPS/a/b" "$CGROUPS/a"
	run ! "$PROBE" "${OWN[@]}" -c --cgroup a
	assert_contains "$output" 'There is no cgroup a under'
}

# bats test_tags=slow
@test "tasks: a setgid program is followed, as the command and as a descendant" {
	local program=$BATS_TEST_TMPDIR/setgid

	install -g 65534 -m 2755 "$TASKS" "$program"
	"$PROBE" -x "$program" -a 'work who:string' "${LIBC[@]}" "${KERNEL[@]}" "${EVENT[@]}" -t --json -o "$OUT" -- "$program" forks 2
	assert_equal "$(tally)" '2 2 2 2 0'
	"$PROBE" -x "$program" -a work "${KERNEL[@]}" "${EVENT[@]}" -t --json -o "$OUT" -- sh -c "$program forks 2; :"
	assert_equal "$(tally)" '2 2 2 0'
	# libc is not patched for all, on the chance that a descendant is such a program.
	"$PROBE" "${LIBC[@]}" -c -o "$OUT" -- sh -c "$program calls 2; :"
	assert_contains "$(<"$OUT")" 'the exec of a setuid or setgid program'
}

@test "tasks: forks are followed while probe is stopped" {
	local script="kill -STOP \$PPID; sleep 0.2; $TASKS forks 30; kill -CONT \$PPID"

	"$PROBE" "${OWN[@]}" "${KERNEL[@]}" "${EVENT[@]}" -c --json -o "$OUT" -- sh -c "$script"
	assert_equal "$(tally)" '30 30 30 0'
	"$PROBE" "${LIBC[@]}" -c --json -o "$OUT" -- sh -c "$script"
	if [[ $GUEST == 6.1 || $GUEST == 5.10 ]]; then
		assert_contains "$(<"$OUT")" 'as probe ran late'
	else
		assert_equal "$(tally)" '30 0'
	fi
}

@test "tasks: a library is not patched in other processes" {
	start_waiting "$TASKS" pool 1
	start_probe "${LIBC[@]}" -c -- sleep 1000
	assert_equal "$(grep -A 20 'r-xp.*libc\.so' "/proc/$server_pid/smaps" | awk '/^Anonymous/ { print $2 }')" 0
	stop_probe TERM || :
	release_server
}

# bats test_tags=slow
@test "tasks: more threads than descriptors" {
	start_waiting "$TASKS" pool 400
	(
		ulimit -n 200
		start_probe "${OWN[@]}" "${LIBC[@]}" "${KERNEL[@]}" "${EVENT[@]}" -t --json -p "$server_pid"
		echo >"$BATS_TEST_TMPDIR/gate"
		wait "$probe_pid"
	)
	assert_equal "$(tally)" '401 401 401 401 0'
}

# bats test_tags=slow
@test "tasks: in a PID namespace, the tasks outside it are told apart" {
	for way in $(kernel_ways | sed 's/ single//'); do
		: >"$ERR"
		mkfifo "$BATS_TEST_TMPDIR/$way"
		unshare --pid --kill-child --mount-proc "$PROBE" -a do_nanosleep --latency --by tid --json --attach "$way" \
			--all -o "$OUT" -- cat "$BATS_TEST_TMPDIR/$way" 2>"$ERR" &
		probe_pid=$!
		wait_for_line "$ERR" ^Attached
		"$BUSY" sleepers
		: >"$BATS_TEST_TMPDIR/$way"
		wait "$probe_pid"
		assert_equal "$(jq 'select(.min_ns > 9e8 and .count == 1).by.tid' "$OUT" | sort -u | wc -l)" 64
	done
}

@test "tasks: a copy of a library is shared only once another process runs it" {
	local copy=$BATS_TEST_TMPDIR/libc.so.6 stranger
	cp /lib/x86_64-linux-gnu/libc.so.6 "$copy"
	run -0 "$PROBE" -n -v -x "$copy" -a getpgid -t -- true
	assert_lacks "$output" 'as others map the file'
	LD_PRELOAD=$copy sleep 100 3>&- &
	stranger=$!
	wait_for_line "/proc/$stranger/maps" "r-xp.*$copy"
	run -0 "$PROBE" -n -v -x "$copy" -a getpgid -t -- true
	kill "$stranger"
	assert_contains "$output" 'as others map the file'
}
