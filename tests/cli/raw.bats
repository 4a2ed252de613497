# Arguments in tracefs's own syntax.
# shellcheck disable=SC2016 # $arg1 and $stack are probe's
load ../lib/common

# Where a probe with these arguments goes, in a program without optimisation.
place_with() {
	"$PROBE" -x "$FIXTURES/portable/arm64-O0" -D "weigh factor $1" | cut -d' ' -f2
}

@test "a register keeps a probe at the entry, and text that looks like one does not" {
	local text body entry
	body=$(place_with '')
	entry=$(place_with '+8(%x0)')
	[[ $body != "$entry" ]]
	assert_equal "$(place_with '$arg1')" "$entry"
	for text in 50% '$arg1' '$stack'; do
		assert_equal "$(place_with "s=\\\"$text\"")" "$body"
	done
}

@test "a kept event takes a marker's static from the marker's own file" {
	local first second
	first=$("$PROBE" -x "$FIXTURES/values/markers-gcc" -D %first | grep -o 'arg1=@.*')
	second=$("$PROBE" -x "$FIXTURES/values/markers-gcc" -D %second | grep -o 'arg1=@.*')
	[[ $first != "$second" ]]
}
