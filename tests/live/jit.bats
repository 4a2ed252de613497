#!/usr/bin/env bats
# Names from perf maps, and :symbol in programs.

load ../lib/common
load ../lib/live

JIT=$FIXTURES/jit

teardown() {
	end_live_test
}

# Lets the program go on after each hit that has been reported.
step() {
	for name in first odd reused; do
		wait_for_line "$OUT" "$name" >&2 || return 0
		echo
	done
}

# bats test_tags=slow
@test "a perf map is read as it grows, in a container too" {
	: >"$OUT"
	# shellcheck disable=SC2016
	step | "$PROBE" -x "$JIT" -a leaf -t -g --json -o "$OUT" -- \
		unshare -pfm sh -c 'exec 3<"$0"; mount -t tmpfs none /tmp; exec /dev/fd/3' "$JIT"
	jq -se 'map(.stack[1].function) == ["JS:*first app.js:1", "odd;\u001b[2J\"name", "reused"]' "$OUT"
	jq -se 'all(.stack[1].object == "[jit]" and .stack[2].function == "main")' "$OUT"
}

@test "a map that is older than its process is not believed" {
	run -0 "$PROBE" -x "$JIT" -a leaf --count --folded -- "$JIT" stale </dev/null
	assert_contains "$output" 'main;[anon];leaf 3'
}

@test "the map that a JVM writes at its exit names the table, live and replayed" {
	local jvm=$BATS_TEST_TMPDIR/libjvm.so data=$BATS_TEST_TMPDIR/data
	cp "$JIT" "$jvm"
	run -0 "$PROBE" -x "$jvm" -a leaf --count --folded --record "$data" -- "$jvm" late </dev/null
	assert_contains "$output" 'main;void App.run();leaf 3'
	run -0 "$PROBE" --replay "$data" --count --folded
	assert_contains "$output" 'main;void App.run();leaf 3'
}

@test ":symbol names functions and variables, wherever each process has them" {
	local data=$BATS_TEST_TMPDIR/data point='leaf function:symbol variable:symbol'
	# shellcheck disable=SC2016
	run -0 scattered "$PROBE" -x "$JIT" -a "$point" --count --by function,variable -- \
		sh -c '"$0"; "$0"' "$JIT" </dev/null
	assert_matches "$output" ' 6 [^'$'\n'']*leaf +table\+0x8'
	"$PROBE" -x "$JIT" -a "$point" --record "$data" -- "$JIT" </dev/null
	assert_contains "$("$PROBE" --replay "$data" -t)" 'function=leaf variable=table+0x8'
}
