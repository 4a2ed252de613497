# The sign of a result or an argument, where there is no debug data.
# guests: 6.12 (arm64)
# shellcheck disable=SC2016 # these dollars are probe's
load ../lib/common
load ../lib/live

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	[[ $GUEST == arm64 ]] && builds=(arm64) || builds=(gcc clang)
}

teardown() {
	end_live_test
}

# ask BUILD ARGUMENT...: leaves the report in $OUT.
ask() {
	run -0 "$PROBE" -x "$FIXTURES/signs-$1" "${@:2}" --json -o "$OUT" -- "$FIXTURES/signs-$1"
}

# by_event FIELD
by_event() {
	sed -E "s/.*:(\\w+)__return\".*\"$1\":(-?[0-9]+).*/\\1=\\2/" "$OUT" | sort | xargs
}

@test "signs: a negative int is below 0, and a long of 2 or 3 GB is not" {
	for build in "${builds[@]}"; do
		ask "$build" -a{status,difference,offset,wrapped_offset,lseek,close}%return --count --if '$retval < 0'
		assert_equal "$build $(by_event count)" "$build close=10 difference=3 lseek=2 offset=2 status=2 wrapped_offset=2"
	done
}

@test "signs: each way and a replay add up and compare the same" {
	for way in $(user_ways); do
		ask "${builds[0]}" -a{status,offset}%return --sum '$retval' --if '$retval < 0x7fffffff' --attach "$way"
		assert_equal "$way $(by_event sum)" "$way offset=1073741822 status=-4"
	done
	ask "${builds[0]}" -a 'status%return $retval' --trace --record data
	assert_contains "$(<"$OUT")" '"retval":4294967274'
	for condition in 'retval == -EINVAL' '0 >= retval' 'retval == 0xffffffea' 'retval > 0x80000000'; do
		"$PROBE" --replay data --count --if "$condition" --json -o "$OUT"
		assert_equal "$condition: $(sum_of count)" "$condition: 2"
	done
}

@test "signs: an argument is negative in a test of its sign" {
	ask "${builds[0]}" -a difference --count --if '$arg1 < -3 && $arg2 < 0 && $arg1 != -10'
	assert_equal "$(sum_of count)" 6
}
