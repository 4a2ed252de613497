#!/usr/bin/env bats
# What an error advises for the kernel gives hits.

load ../lib/common
load ../lib/live

teardown() {
	end_live_test
}

# follow_advice POINT LINE COMMAND...: runs what the error for POINT says on the line with LINE.
follow_advice() {
	local words
	run ! "$PROBE" -a "$1"
	read -ra words < <(sed -n "/$2/s/.*use: //p" <<<"$output")
	"$PROBE" "${words[@]}" -t --json -o "$OUT" -- "${@:3}"
	(($(count_hits) > 0)) || fail "no hits with ${words[*]}"
}

# bats test_tags=slow
@test "advice: tracepoints, system calls and a module's functions" {
	follow_advice syscalls:sys_enter_openat tracepoint cat /dev/null
	follow_advice sys_openat function cat /dev/null
	follow_advice sys_openat tracepoint cat /dev/null
	modprobe loop
	follow_advice loop:lo_open module cat /dev/loop0
}

# bats test_tags=slow
@test "advice: without vmlinux, a clone's variables are put down to the clone" {
	local clone
	clone=$(grep -m1 -E '^[a-z_]+\.isra\.0$' "$TRACEFS/available_filter_functions")
	run ! unshare -m sh -c "mount -t tmpfs none /usr/lib/debug; $PROBE -D '$clone \$params'"
	assert_matches "$output" "^BTF cannot describe $clone: the compiler made it.*such as %di"
	run -0 "$PROBE" -D "$clone %di"
}
