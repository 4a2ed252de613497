#!/usr/bin/env bats
# tests/lib/run-live must fail whatever bats would, or the live tests would check nothing.

load ../lib/common

# run_live BODY...: runs a file that has a test for each body, and leaves the verdicts in $output.
run_live() {
	local file=$BATS_TEST_TMPDIR/inner.bats body
	{
		declare -f fail
		# shellcheck disable=SC2016
		echo 'teardown() { [[ -z ${broken-} ]]; }; helper() { false; true; }'
		for body; do
			printf '@test "%s" {\n%s\n}\n' one "$body"
		done
	} >"$file"
	output=$(TMPDIR=$BATS_TEST_TMPDIR "$ROOT/tests/lib/run-live" . "$file" | grep -oE '^(1\.\..*|ok|not ok)' | xargs)
}

@test "the live runner fails a test at any command that fails" {
	# shellcheck disable=SC2016
	run_live 'false; true' 'helper; true' '[[ a == b ]]; true' 'x=$(false); true' 'false && true' \
		'run -0 false; true' 'run ! true; true' 'broken=1' 'kill -KILL $BASHPID'
	assert_equal "$output" "1..9$(printf ' not ok%.0s' {1..9})"
}

@test "the live runner gives each test its own folder, and what run captured" {
	# shellcheck disable=SC2016
	run_live 'touch "$BATS_TEST_TMPDIR/left"' '[[ ! -e $BATS_TEST_TMPDIR/left ]]' \
		'run -3 sh -c "echo a; echo; echo b >&2; exit 3"; [[ ${lines[1]} == b ]]' \
		'run --separate-stderr sh -c "echo e >&2; echo o"; [[ $output$stderr == oe ]]'
	assert_equal "$output" '1..4 ok ok ok ok'
}
