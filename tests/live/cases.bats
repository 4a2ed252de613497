#!/usr/bin/env bats
# Programs whose hits and values follow from their source; see tests/cases/README.md.
# shellcheck disable=SC2153

load ../lib/common

teardown() {
	remove_all_probes
}

# expect_hits FILE: the file has a line of NAME=VALUE words for each hit.
expect_hits() {
	local value rest
	assert_equal "$(wc -l <"$1") hits" "$hits hits" || return
	rest=" $(tr '\n' ' ' <"$1")"
	for value in $values; do
		assert_contains "$rest" " $value " || return
		rest=" ${rest#*" $value "}"
	done
}

check_kept() {
	local group
	"$PROBE" -x "$target" -a "$probe" || return
	read -r group _ <"$TRACEFS/uprobe_events"
	group=${group#*:}
	: >"$TRACEFS/trace"
	echo 1 >"$TRACEFS/events/${group%/*}/enable" && eval "$run" || return
	sed -E '/^#/d; s/^[^(]*\(0x[^)]*\)//' "$TRACEFS/trace" >"$BATS_TEST_TMPDIR/hits"
	expect_hits "$BATS_TEST_TMPDIR/hits"
}

check_traced() {
	eval '"$PROBE" -x "$target" -a "$probe" --trace -o "$BATS_TEST_TMPDIR/hits" --' "$run" || return
	expect_hits "$BATS_TEST_TMPDIR/hits"
}

check_all() {
	local folder failed=''
	for folder in "$ROOT"/tests/cases/*/; do
		local probe='' run=./app target=./app hits='' values=''
		cd "$FIXTURES/cases/$(basename "$folder")" || return
		# shellcheck source=/dev/null
		source ./case
		"$1" &>"$BATS_TEST_TMPDIR/log" || failed+="${PWD##*/}: $(<"$BATS_TEST_TMPDIR/log")"$'\n'
		remove_all_probes
	done
	assert_equal "$failed" ''
}

# bats test_tags=slow
@test 'every case gives its hits and values as a kept event' {
	check_all check_kept
}

# bats test_tags=slow
@test 'every case gives its hits and values with --trace' {
	check_all check_traced
}
