#!/usr/bin/env bats
# guests: 6.12 (6.1 arm64)
# Calls in programs are timed to their real end, and their return addresses are left alone.
# shellcheck disable=SC2016 # these dollars are not this shell's

load ../lib/common
load ../lib/live

RETURNS=$FIXTURES/returns

teardown() {
	end_live_test
}

jumps() {
	if [[ $GUEST == arm64 ]]; then echo "$RETURNS/jumps-arm64"; else echo "$RETURNS/jumps-${1:-gcc}"; fi
}

# Each return as NAME(N)=RESULT, with "!" if it took less than the 20 ms that come after its jump.
returns() {
	sed -nE 's/.*"event":"[^:]*:([a-z_]*)__return".*"args":\{"n":(-?[0-9]+),"r":(-?[0-9]+)\}.*"duration_ns":([0-9]+).*/\1 \2 \3 \4/p' "$OUT" |
		awk '{ printf "%s%s(%s)=%s%s", (NR > 1 ? " " : ""), $1, $2, $3, ($4 < 20000000 ? "!" : "") }'
}

losses() {
	sed -nE 's/.*"type":"lost","count":([0-9]+),"reason":"([^"]*)".*/\1 \2/p' "$OUT"
}

# bats test_tags=slow
@test "returns: a call that ends in a jump is timed to its end, wherever that is" {
	local build name builds='gcc clang no-plt stripped' words
	[[ $GUEST == 6.12 ]] || builds=gcc
	for name in thunk chain to_library to_libc dispatcher callback library_callback ping checked; do
		words+=(-a "$name%return n=\$arg1:s32 r=\$retval:s32")
	done
	for build in $builds; do
		"$PROBE" -x "$(jumps "$build")" "${words[@]}" -t --json -o "$OUT" -- "$(jumps "$build")"
		assert_equal "$build $(returns)" "$build thunk(1)=101 thunk(3)=103 chain(2)=103 to_library(3)=303 to_libc(4)=0 \
dispatcher(5)=105 dispatcher(6)=206 callback(7)=207 ping(0)=100 ping(1)=100 library_callback(8)=308 checked(0)=100"
		# The one that longjmp left is not ended by the next call in its frame.
		assert_equal "$(losses)" '1 missed return'
	done
}

@test "returns: a library's function is timed where the program's call resumes" {
	local library=$RETURNS/libjumps-gcc.so
	[[ $GUEST != arm64 ]] || library=$RETURNS/libjumps-arm64.so
	"$PROBE" -x "$library" -a 'library_dispatch%return n r=$retval' -t --json -o "$OUT" -- "$(jumps)"
	assert_equal "$(returns)" 'library_dispatch(9)=109'
	# With no program named, no caller is known.
	run -237 "$PROBE" -x "$library" -a library_dispatch --latency --duration 0.1
	assert_contains "$output" 'it ends by jumping through a pointer'
	assert_contains "$output" --return-probes
	"$PROBE" -x "$library" -a 'library_dispatch%return n r=$retval' --return-probes -t --json -o "$OUT" -- "$(jumps)"
	assert_equal "$(returns)" 'library_dispatch(9)=109'
}

# bats test_tags=slow
@test "returns: each way times every call once, and none uses a return probe" {
	local way
	for way in $(user_ways); do
		run -0 "$PROBE" -vv -x "$(jumps)" -a nap -a thunk -a to_ifunc -a nothing --latency --attach "$way" \
			--json -o "$OUT" -- "$(jumps)"
		assert_lacks "$output" 'Writing event: r'
		assert_equal "$way $(sed -nE 's/.*"event":"[^:]*:([a-z_]*)","count":([0-9]+).*/\1=\2/p' "$OUT" | sort | xargs)" \
			"$way nap=8 nothing=1 thunk=2 to_ifunc=1"
		assert_equal "$(losses)" ''
	done
}

@test "returns: a run on the whole machine puts no probe in a library that was not named" {
	start_probe -x "$(jumps)" -a to_libc -a library_callback --latency --attach stacked --json
	assert_lacks "$(<"$TRACEFS/dynamic_events")" .so
	"$(jumps)"
	stop_probe
	assert_equal "$(sum_of latency)" 2
}
