#!/usr/bin/env bats
# Live user probes go to instructions that the kernel emulates, and still report the same.
# guests: 6.12 (arm64)
# shellcheck disable=SC2016 # $retval is probe's

load ../lib/common
load ../lib/live

MOVED=$FIXTURES/moved
[[ $GUEST != arm64 ]] || MOVED+=-arm64

teardown() {
	end_live_test
}

ask() {
	"$PROBE" -vv -x "$MOVED" "$@" --json -o "$OUT" -- "$MOVED" >"$OUT.program" 2>"$ERR" || fail "$(<"$ERR")"
}

answer() {
	jq -crs "$1" "$OUT"
}

@test "moved: arguments, registers and globals are those of the entry" {
	local way start registers='%di %sp %ip'

	[[ $GUEST != arm64 ]] || registers='%x0 %sp %pc'
	for way in link stacked; do
		ask -a "framed first text total \$arg1:s64 $registers" --count --by "first,text,total,${registers// /,}" --attach "$way"
		assert_contains "$(<"$ERR")" 'Moved framed+0 to'
		mv "$OUT" "$OUT.moved"
		start=$("$PROBE" -x "$MOVED" -D framed | sed 's/.*://')
		ask -a "framed first text total \$arg1:s64 $registers" --count --by "first,text,total,${registers// /,}" \
			-a "0x$(printf %x $((start + 4)))" --max-hits 2 --attach "$way" --record "$OUT.data"
		assert_lacks "$(<"$ERR")" 'Moved framed+0 to'
		assert_equal "$(grep framed "$OUT.moved" | jq -c '[.by[]]')" "$(grep -m1 '"first":41' "$OUT" | jq -c '[.by[]]')"
		assert_contains "$(<"$OUT.moved")" '"first":41,"text":"text","total":77'
	done
}

@test "moved: no probe passes a store to what it reads" {
	ask -a stores --count --by '*slot'
	assert_equal "$(answer 'map([.by[], .count])')" '[[5,1]]'
	ask -a stores --count
	assert_contains "$(<"$ERR")" 'Moved stores+0 to'
}

@test "moved: a trace shows the call that crashes" {
	run -139 "$PROBE" -x "$MOVED" -a 'loads pointer' -t -- "$MOVED" crash
	assert_contains "$output" 'loads pointer=0x0'
}

@test "moved: a stack starts at the entry" {
	local line

	line=$(($(grep -n '^PROBED long framed' "$ROOT/tests/programs/moved.c" | cut -d: -f1) + 1))
	ask -a framed -t -g
	assert_equal "$(answer '.[0].stack[0:2] | map(.function) + [.[0].line]')" "[\"framed\",\"main\",$line]"
}

# bats test_tags=slow
@test "moved: on x86-64, returns are counted at each kind of branch, and other entries and loops are not" {
	local way

	[[ $GUEST != arm64 ]] || {
		ask -a 'framed%return $retval' -t
		assert_equal "$(answer 'map(.args.retval)')" '[234]'
		return
	}
	for way in link 'stacked' 'stacked --max-hits 1000'; do
		# shellcheck disable=SC2086
		ask -a 'if_*%return $retval:s64' --sum '$retval' --attach $way
		assert_equal "$(grep -c '^Moved if_.* to' "$ERR")" 32
		assert_equal "$(answer 'map(.count) | unique')" '[36]'
		assert_equal "$(answer '.[] | "\(.event | sub(".*:"; "") | sub("__return"; "")) \(.sum)"' | sort)" "$(sort "$OUT.program")"
	done
	ask -a 'if_*' --latency
	assert_equal "$(answer 'map(.count) | unique')" '[36]'
	ask -a rounds -a outer -a 'shuffle $arg1:s64' --count --by arg1
	assert_equal "$(answer 'map([.count, .by.arg1]) | sort')" '[[1,null],[1,null],[1,11]]'
	assert_contains "$(<"$ERR")" 'Moved shuffle+0 to'
	ask -a 'shuffle $arg2:s64' --count --by arg2
	assert_equal "$(answer 'map(.by.arg2)')" '[12]'
}

# bats test_tags=slow
@test "moved: a return with nothing emulated before it is seen in the callers, if all are known" {
	local way

	for way in link stacked; do
		ask -a 'measures%return depth $retval' -a 'pointed_at%return text $retval' -t --attach $way
		assert_equal "$(answer 'map([.args[]])')" '[[0,12],[1,25],[2,36],[-1,-1],["a",2],["bc",3]]'
		[[ $GUEST == arm64 ]] || assert_matches "$(<"$ERR")" 'Moved measures\+[0-9]+ to main\+'
		assert_lacks "$(grep '^Moved pointed_at' "$ERR")" ' to main'
		ask -a measures --latency --attach $way
		assert_equal "$(answer 'map(.count)')" '[4]'
		ask -a '*_jumper' --latency --attach $way
		assert_equal "$(answer 'map(.count) | sort')" '[0,1]'
	done
}
