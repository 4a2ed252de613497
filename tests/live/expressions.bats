#!/usr/bin/env bats
# C expressions, held against what the compiler and the kernel make of them.
# shellcheck disable=SC2016 # $retval is probe's

load ../lib/common
load ../lib/live

setup() {
	cd "$FIXTURES/expressions" || return
}

teardown() {
	end_live_test
}

# trace PROGRAM ARGUMENT...: prints each hit's arguments.
trace() {
	local program=$1
	shift
	"$PROBE" -x "$program" "$@" --trace --json -o "$OUT" -- "./$program" >/dev/null
	jq -c 'select(.type == "hit") | .args' "$OUT"
}

# agrees PROGRAM [OPTION...]
agrees() {
	local definition=inspect expected='' expression value n=0
	while IFS=$'\t' read -r expression value; do
		definition+=" e$((++n))=$expression"
		expected+="\"e$n\":$value,"
	done < <("./$1")
	((n > 30))
	assert_equal "$(trace "$@" -a "$definition" | sed 's/"c"/99/')" "{${expected%,}}"
}

@test "expressions: each has the value that gcc and clang give it" {
	local program
	for program in gcc-O0 clang-O0 clang-O2; do
		agrees "$program"
	done
	agrees gcc-O2 --attach stacked
}

@test "expressions: results and numbered arguments have their types, and a wild pointer faults" {
	assert_equal "$(trace gcc-O2 -a 'measure%return $retval.len' -a 'inspect $arg2->id x=$arg3[$arg4*100000000].id')" \
		'{"id":7,"x":null}
{"len":4,"retval":{"start":2,"len":4}}'
	assert_equal "$(trace stripped -a 'inspect total id=*(int*)$arg1')" '{"total":-42,"id":8}'
}

@test "expressions: the kernel's, with BTF alone" {
	run without /usr/lib/debug "$PROBE" -t -a 'vfs_write me=current->tgid parent=current->real_parent->tgid
		same=(container_of(&file->f_path, struct file, f_path) == file) last=((char *)buf)[count-1]@user
		level=current->thread_pid->numbers[PIDTYPE_PID].nr' -- sh -c 'echo "pid $$ $PPID."'
	[[ $output =~ pid\ ([0-9]+)\ ([0-9]+)\. ]]
	assert_contains "$output" "me=${BASH_REMATCH[1]} parent=${BASH_REMATCH[2]} same=1 last='\\n' level=${BASH_REMATCH[1]}"
}
