#!/usr/bin/env bats
# -F and -V on SDT markers.

load ../lib/common

MARKERS=$FIXTURES/values/markers-gcc

@test "-F lists markers, in each form that -a takes" {
	run -0 "$PROBE" -x "$MARKERS" -F '%*'
	assert_equal "$output" "$(printf '%%sdt_values:%s\n' first indexed real second)"
	for filter in '%re*' '%values:real' '%sdt_values:r*' 'sdt_*:real' 'values:real'; do
		assert_equal "$("$PROBE" -x "$MARKERS" -F "$filter")" '%sdt_values:real'
	done
	assert_equal "$("$PROBE" -x "$MARKERS" -F 'values::*|real')" real
	run ! "$PROBE" -F '%*'
	assert_contains "$output" 'name one with -x'
}

@test "-V lists a marker's operands, without debug data too" {
	strip -o "$BATS_TEST_TMPDIR/bare" "$MARKERS"
	run -0 "$PROBE" -x "$BATS_TEST_TMPDIR/bare" -V %indexed --json
	assert_matches "$output" '"name":"arg1","ctype":"s32".*"name":"arg2","ctype":"s32"'
}
