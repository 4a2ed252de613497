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
	# The place of the probe, plus the distance to the data.
	local sum='s/.*:(0x[0-9a-f]+) arg1=([-+][0-9]+)\(%ip\).*/\1\2/p'
	first=$("$PROBE" -x "$FIXTURES/values/markers-gcc" -D %first | sed -nE "$sum")
	second=$("$PROBE" -x "$FIXTURES/values/markers-gcc" -D %second | sed -nE "$sum")
	((first && second && first != second))
}

@test "a kept %return reads a global by the program counter, and not by the @+ that kernels misread" {
	run -0 "$PROBE" -x "$FIXTURES/orders" -D 'price%return @orders_taken:s64'
	assert_matches "$output" '^p:.* arg1=\+[0-9]+\(%ip\):s64$'
	run -0 "$PROBE" -x "$FIXTURES/orders" -D 'price%return @orders_taken:s64' --return-probes
	assert_matches "$output" '^r:.* arg1=@\+0x'
}
