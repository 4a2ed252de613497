#!/usr/bin/env bats
# Calls keep their pairing and their place in a tree when a thread switches stacks.
# shellcheck disable=SC2016 # these dollars are not this shell's

load ../lib/common
load ../lib/live

FIBERS=$FIXTURES/returns/fibers

teardown() {
	end_live_test
}

# bats test_tags=slow
@test "fibers: each return has its own call's values, in whichever thread it comes" {
	local how way
	for how in up down 'up move'; do
		# shellcheck disable=SC2086
		"$PROBE" -x "$FIBERS" -a 'handle%return id $retval' -t --json -o "$OUT" -- "$FIBERS" $how
		assert_equal "$how $(jq -cs 'map([.args.id, .args.retval])' "$OUT")" "$how [[1,10],[2,20]]"
	done
	for way in link stacked; do
		"$PROBE" -x "$FIBERS" -a handle -a pause_fiber --latency --attach "$way" --json -o "$OUT" -- "$FIBERS" down move
		assert_equal "$way $(jq -cs 'map([.type, .count])' "$OUT")" "$way [[\"latency\",2],[\"latency\",2]]"
	done
}

@test "fibers: each has a tree of its own, live and replayed" {
	local how tree='map("\(.depth)\(.event | sub(".*:"; ""))\(.args.id)\(if .duration_ns then "" else "?" end)") | join(" ")'
	local expected='0handle1 1step1 1pause_fiber1 1step1 0handle2 1step2 1pause_fiber2 1step2'
	for how in up down; do
		"$PROBE" -x "$FIBERS" -a 'handle id' -a 'step id' -a 'pause_fiber id' --graph --json -o "$OUT" \
			--record "$OUT.data" -- "$FIBERS" "$how"
		assert_equal "$how $(jq -rs "$tree" "$OUT")" "$how $expected"
		assert_equal "$how $("$PROBE" --replay "$OUT.data" --graph --json | jq -rs "$tree")" "$how $expected"
	done
}

# Each greenlet runs its function in the same frame of the interpreter, on the same stack.
# bats test_tags=slow
@test "fibers: greenlets that share a frame's address keep their own arguments" {
	start_waiting /usr/bin/python3 "$ROOT/tests/programs/returns/greenlets.py"
	start_probe -x /usr/bin/python3 -a '_PyEval_EvalFrameDefault%return frame=$arg2 $retval' -t --json -p "$server_pid"
	release_server || (($? == 3))
	wait "$probe_pid"
	# They end in the order in which they began, and each began later than the one before.
	assert_equal "$(jq -cs 'map(select(.duration_ns) | .time_ns - .duration_ns)[-4:-1] | [length, . == sort]' "$OUT")" '[3,true]'
}
