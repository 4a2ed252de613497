# What the programs of tests/programs/values must show, on either CPU. Load it after live.bash.

setup() {
	cd "$FIXTURES/values" || return
}

# results_of PROGRAM GLOB [OPTION...]: the calls that --graph shows, without their times.
results_of() {
	"$PROBE" -x "./$1" -a "$2" --no-inlines --graph -o "$OUT" "${@:3}" -- "./$1" 2>"$ERR"
	grep -oE '\br_[a-z_]+\(.*' "$OUT"
}

# hits_of PROGRAM OPTION...: the events and values that --trace shows.
hits_of() {
	"$PROBE" -x "./$1" "${@:2}" --trace -o "$OUT" -- "./$1" 2>"$ERR"
	sed -E 's/^[^:]*://' "$OUT"
}

assert_go_results() {
	assert_equal "$(results_of "$1" 'main.r_*')" "\
r_pair() = retval=4, retval2=true
r_struct() = retval={low=-3, high=3}, retval2=9
r_float() = retval=(unavailable), retval2=5
r_array() = retval=(unavailable), retval2=6
r_defers() = retval=3, retval2=4, retval3=5
r_void()
r_inlined() = retval=-1, retval2=3, retval3=true"
}

assert_operands() {
	assert_equal "$(hits_of "$1" -a %first -a %second -a %indexed -a %real)" "\
first arg1=11
second arg1=22
indexed arg1=-7 arg2=5
real arg1=2.5 arg2=-0.25 arg3=(unavailable)"
}
