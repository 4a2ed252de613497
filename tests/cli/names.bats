#!/usr/bin/env bats
# Functions whose debug data lacks the usual entry or declaration.

load ../lib/common

NAMES=$FIXTURES/names

# line_of POINT: the absolute source lines of its sites in the Go program.
line_of() {
	"$PROBE" -x "$NAMES/go" -D "$1" --json | jq -r .line | sort -u
}

@test "names: DW_AT_low_pc 0 beside ranges, as BOLT writes it, is not the entry" {
	run -0 "$PROBE" -x "$NAMES/ranges" -D main
	local entry=${output##*:}

	run -0 "$PROBE" -x "$NAMES/ranges" -D 'main%return'
	assert_equal "$output" "r:probe_ranges/main__return $NAMES/ranges:$entry"
}

@test "names: a Go function's lines count from its declaration" {
	assert_equal "$(line_of main.handle:4)" 10
	assert_equal "$(line_of main.scale:1)" 16
	assert_equal "$(line_of main.leaf:3)" 26
}

@test "names: -L numbers a Go function from its declaration, without what it inlines" {
	run -0 "$PROBE" -x "$NAMES/go" -L main.handle
	assert_matches "$output" $'^<main.handle@[^\n]*\n +0  func handle.* 4  \t\tscaled = os.Getpid'
	assert_lacks "$output" 'n * 7'
	run -0 "$PROBE" -x "$NAMES/go" -L main.scale
	assert_matches "$output" $' 0  func scale[^\n]*\n +1  \tn \\+= len'
}
