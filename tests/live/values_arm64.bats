# Results, SDT operands and expressions on arm64.
# guests: (arm64)
load ../lib/common
load ../lib/live
load ../lib/values
load ../lib/expressions

@test "a C or C++ result follows AAPCS64, or is unavailable" {
	assert_equal "$(results_of results-arm64 'r_*')" "\
r_short() = -3
r_two() = {a=4, b=5}
r_three() = {a=3, b=-3, c=6}
r_mixed() = {i=3, f=1.5}
r_apart() = {l=3, d=1.5}
r_point() = (unavailable)
r_big() = (unavailable)
r_odd() = {c='d', i=3}
r_wide() = [0x5, 0x3]
r_long_double() = (unavailable)
r_double() = (unavailable)
r_void()
r_unused() = (unavailable)
r_used() = 33"
	assert_equal "$(results_of classes-arm64 'r_*')" "\
r_plain() = {v=2}
r_owner() = (unavailable)
r_holder() = (unavailable)
r_mover() = {v=5}
r_pinned() = (unavailable)"
}

@test "Go's results take arm64's registers in turn" {
	assert_go_results go-arm64
}

@test "SDT operands with a scaled or extended index, or of floating type" {
	assert_operands markers-arm64
}

@test "expressions have the values that gcc gives them, and thread-local ones the thread's" {
	cd "$FIXTURES/expressions/arm64"
	agrees gcc-O2
	assert_own_thread_locals gcc-O2
	assert_own_thread_locals static
	assert_library_thread_locals
	assert_not_stale ./libvalues.so
}

@test "current and per-CPU variables" {
	run "$PROBE" -t -a 'vfs_write on=runqueues.cpu same=(runqueues.curr==current)' -- taskset -c 1 echo
	assert_contains "$output" 'on=1 same=1'
}
