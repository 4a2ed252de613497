#!/usr/bin/env bats
# With a probe on every function, under each report, real programs print and exit as they do without.
# shellcheck disable=SC2016 # these dollars are not this shell's

load ../lib/common
load ../lib/live

RETURNS=$FIXTURES/returns

# Copies, which keep the thousands of probes out of the other processes.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp /bin/bash /lib/x86_64-linux-gnu/{libc.so.6,libgcc_s.so.1} .
}

teardown() {
	end_live_test
}

# Lets the waiting command go on, and leaves its output and status in $result.
outcome() {
	local status=0
	release_server || status=$?
	result="$(<"$BATS_TEST_TMPDIR/gate.out") status $status"
}

# unharmed 'TARGET...' COMMAND...: the command says "ready" and waits for a line.
unharmed() {
	local target report plain result words=()
	for target in $1; do
		words+=(-x "$target" -a '*')
	done
	shift
	start_waiting "$@"
	outcome
	plain=$result
	assert_contains "$plain" 'status 3'
	for report in --count --trace --latency --graph; do
		start_waiting "$@"
		PATIENCE=900 start_probe "${words[@]}" --no-inlines "$report" --json -p "$server_pid"
		outcome
		wait "$probe_pid"
		assert_equal "$report $result" "$report $plain"
		grep -qE '"count":[1-9].*"event"|"event".*"(count":[1-9]|time_ns)' "$OUT"
	done
}

# bats test_tags=slow
@test "harmless: Python with greenlets" {
	unharmed /usr/bin/python3 /usr/bin/python3 "$ROOT/tests/programs/returns/greenlets.py"
}

# bats test_tags=slow
@test "harmless: bash, which leaves functions by longjmp, and its libc" {
	unharmed './bash ./libc.so.6' env LD_LIBRARY_PATH=. ./bash -c 'f() { return 2; }; echo ready; read -r; f; echo "$? $((6 * 7)) $(echo sub)"; exit 3'
}

# bats test_tags=slow
@test "harmless: C++ with exceptions, a cancelled thread, backtrace() and a signal stack, and its libraries" {
	unharmed "$RETURNS/unwinds ./libgcc_s.so.1 ./libc.so.6" env LD_LIBRARY_PATH=. "$RETURNS/unwinds"
}

# bats test_tags=slow
@test "harmless: Go" {
	unharmed "$RETURNS/go" "$RETURNS/go"
}

# bats test_tags=slow
@test "harmless: Rust" {
	unharmed "$RETURNS/rust" "$RETURNS/rust"
}
