#!/usr/bin/env bats
# A stripped Go program gives the answers of the same program with its debug data.
# shellcheck disable=SC2016 # these dollars are not this shell's

load ../lib/common

PROGRAMS=$FIXTURES/gopclntab

# sites PROGRAM: where some functions, inlined calls and lines are, and their exits.
sites() {
	"$PROBE" -x "$PROGRAMS/$1" --json -D main.work -D main.add -D main.middle -D main.work:3 \
		-D app.go:21 -D 'main.work%return' -D 'strings.*' -D 'runtime.gcM*' -D runtime.args |
		jq -c '[.function, .file, .line, .offset, .point]' | sort
}

@test "gopclntab: functions, inlined calls and lines are where DWARF has them" {
	for kind in plain pie external arm64; do
		assert_lacks "$(readelf -S "$PROGRAMS/$kind-stripped")" debug_info
		run -0 sites "$kind"
		assert_contains "$output" '"main.add"'
		assert_equal "$(sites "$kind-stripped")" "$output"
	done
}

@test "gopclntab: -L and -F" {
	run -0 "$PROBE" -x "$PROGRAMS/plain" -L main.work
	assert_matches "$output" ' 3 [[:space:]]+sink'
	assert_equal "$("$PROBE" -x "$PROGRAMS/plain-stripped" -L main.work)" "$output"
	run -0 "$PROBE" -x "$PROGRAMS/plain-stripped" -F 'main.*'
	assert_equal "$output" $'main.main\nmain.work'
}

@test "gopclntab: a variable's name is refused, with a spelling that works" {
	run ! "$PROBE" -x "$PROGRAMS/plain-stripped" -D 'main.work n'
	assert_contains "$output" 'such as $arg1'
	run -0 "$PROBE" -x "$PROGRAMS/plain-stripped" -D 'main.work $arg1'
	assert_contains "$output" '%ax'
}

@test "gopclntab: a call through the wrapper for assembly counts once" {
	for program in plain plain-stripped; do
		run -0 "$PROBE" -x "$PROGRAMS/$program" -D runtime.args
		assert_equal "${#lines[@]}" 1
	done
}
