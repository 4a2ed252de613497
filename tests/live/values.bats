# Results by their ABI, Rust enums, keys of --by, and SDT operands.
# guests: 6.12 (6.1)
# shellcheck disable=SC2016 # $retval is probe's
load ../lib/common
load ../lib/live
load ../lib/values

@test "a C result follows the System V ABI, or is unavailable" {
	local program
	for program in results-gcc results-clang; do
		assert_equal "$(results_of "$program" 'r_*')" "\
r_short() = -3
r_two() = {a=4, b=5}
r_three() = {a=3, b=-3, c=6}
r_mixed() = {i=3, f=1.5}
r_apart() = (unavailable)
r_point() = (unavailable)
r_big() = {words=[3, 4, 5]}
r_odd() = {c='d', i=3}
r_wide() = [0x5, 0x3]
r_long_double() = (unavailable)
r_double() = (unavailable)
r_void()
r_unused() = (unavailable)
r_used() = 33"
	done
}

@test "a cast applies to the result, and without types the result is the register" {
	assert_equal "$(hits_of results-gcc -a 'r_short%return $retval:s64' -a 'r_big%return third=+16($retval):u64')" \
		$'r_short__return retval=-3\nr_big__return third=5'
	assert_equal "$(results_of results-untyped r_two)" 'r_two() = 0x4'
}

@test "a result that is not there is an error by name, and unavailable under a glob" {
	run ! "$PROBE" -x ./results-gcc -a 'r_void%return $retval' -t -- ./results-gcc
	assert_contains "$output" 'the function returns nothing'
	run ! "$PROBE" -x ./results-gcc -a 'r_double%return $retval:x64' -t -- ./results-gcc
	assert_contains "$output" 'floating-point'
	assert_equal "$(hits_of results-gcc -a 'r_voi*%return $retval')" 'r_void__return retval=(unavailable)'
	assert_equal "$(results_of results-gcc 'r_*' --if 'retval < 0')" 'r_short() = -3'
}

@test "a C++ class that is not trivial to copy is returned in memory" {
	local program
	for program in classes-gcc classes-clang; do
		assert_equal "$(results_of "$program" 'r_*')" "\
r_plain() = {v=2}
r_owner() = {v=3}
r_holder() = {inner=[{v=4}]}
r_mover() = {v=5}
r_pinned() = {v=6}"
	done
}

@test "Go's results take registers in turn" {
	assert_go_results go-amd64
	assert_equal "$(hits_of go-amd64 -a 'main.r_float%return $retval2' | cut -d' ' -f2)" retval2=5
}

@test "a Rust result is shown only where it is certain" {
	assert_matches "$(results_of enums 'enums::r_*')" '^r_number\(\) = -2
r_option\(\) = Some\(4\)
r_option\(\) = None
r_niche\(\) = Some\([{_0=]+6}+\)
r_pair\(\) = \{__0=7, __1=8}
r_large\(\) = \(unavailable\)
r_unused\(\) = \(unavailable\)
r_known\(\) = (\(unavailable\)|42)$'
}

@test "a Rust enum shows its active variant, live and replayed" {
	local data=$BATS_TEST_TMPDIR/data live
	live=$(hits_of enums -a 'enums::show *all')
	assert_contains "$live" 'shapes=[Dot, Pair(1, -2), Move{x=3, y=4}, Tinted(Green)], nested=[None, Some(None), Some(Some(true))], niche=[None, Some({'
	assert_contains "$live" 'wide=[None, Some([0x7, 0x0])], letter=None, sure=Ok(8), doomed=Err(9), unit=Ok, only=It(10)}'
	"$PROBE" -x ./enums -a 'enums::show *all' --record "$data" -- ./enums
	assert_contains "$("$PROBE" --replay "$data")" "$live"
	assert_contains "$("$PROBE" --replay "$data" --json)" \
		'"shapes":["Dot",{"Pair":[1,-2]},{"Move":{"x":3,"y":4}},{"Tinted":"Green"}],"nested":["None",{"Some":"None"},{"Some":{"Some":true}}]'
}

@test "each instance of a generic function has its own enum" {
	assert_equal "$(hits_of enums -a 'enums::generic *n' | awk '{ print $NF }')" $'n=Some(-1)\nn=Some(0.5)'
}

# rows_of PROGRAM DEFINITION KEY OPTION
rows_of() {
	"$PROBE" -x "./$1" -a "$2" --by "$3" "$4" --json -- "./$1" | jq -c "select(.by) | [.count, .by.$3]"
}

# bats test_tags=slow
@test "--by tells values apart, and not their text, padding or inactive variants" {
	local report
	assert_equal "$(rows_of enums 'enums::pick *n' n --count)" $'[2,"None"]\n[2,{"Some":4}]\n[1,{"Some":5}]'
	for report in --count --latency; do
		assert_equal "$(rows_of results-gcc 'keyed *padded' padded "$report")" '[2,{"c":107,"i":7}]'
		assert_equal "$(rows_of results-gcc 'keyed text:string' text "$report" | cut -c2)" $'1\n1'
	done
}

@test "SDT operands with an index, of floating type, or that name one of two statics" {
	assert_operands markers-gcc
	assert_operands markers-untyped
}
