#!/usr/bin/env bats
# --replay of stored recordings, which needs no kernel and no root.

load ../lib/common

OWN=$ROOT/tests/recordings/version-1.data
PERF=$ROOT/tests/recordings/perf-6.1.data
PIPE=$ROOT/tests/recordings/perf-6.1-pipe.data
# Of `probe -a 'ksys_syn?' -x orders -a 'take%return amount' -a price -a 'price%return $retval' -g`.
MIXED=$ROOT/tests/recordings/mixed.data

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "replay: a version 1 recording gives what its live run printed" {
	local kept='{event, time_ns, cpu, pid, comm, args, notes, duration_ns, stack}'

	assert_equal "$("$PROBE" --replay "$OWN" -g --json | jq -c "$kept")" \
		"$(jq -c "$kept" "${OWN%.data}.json")"
	run -0 "$PROBE" --replay "$OWN" -g
	assert_contains "$output" 'order={id=7, state=PAID, urgent=1, code="abc"} state=REFUNDED note="two\twords"'
	assert_contains "$output" 'order=(fault) state=NEW note=(fault)'
	assert_matches "$output" 'step_stack n=300[^:]*step_stack[^:]*orders.c:[0-9]+[^:]*main'
}

@test "replay: what 0.1.0 recorded and cached reads as it did there" {
	local old=$ROOT/tests/recordings/0.1.0 name

	for name in graph latency stacks; do
		assert_equal "$("$PROBE" --replay "$old/$name.data" -q -g --json | jq -c 'del(.function)')" \
			"$(jq -c . "$old/$name.json")"
	done
	assert_equal "$("$PROBE" --replay "$old/graph.data" --graph)" "$(<"$old/graph.txt")"
	assert_equal "$(XDG_CACHE_HOME=$old "$PROBE" --cache -l --json)" "$(<"$old/cache.json")"
}

@test "replay: one recording serves every report" {
	assert_matches "$("$PROBE" --replay "$OWN" --graph)" 'take\(.*amount=-21\) = -41[^(]*   price\(amount=-21\) = -42'
	assert_equal "$("$PROBE" --replay "$OWN" --latency --json | jq -c 'select(.mean_ns) | .count' | xargs)" '2 2'
	assert_equal "$("$PROBE" --replay "$OWN" -e 'step_*' --if 'n > 0' --count --by n --json |
		jq -r 'select(.count > 0) | .by.n' | sort -n | xargs)" '20 300'
	assert_equal "$("$PROBE" --replay "$OWN" -p 1)" ''
}

@test "replay: perf's file gives its probes, tracepoints and calls" {
	run -0 "$PROBE" --replay "$PERF"
	assert_matches "$output" 'sched:sched_process_exec filename="/usr/bin/orders".*orders .*probe_orders:price amount=-21.*price__return arg1=-42'
	assert_contains "$("$PROBE" --replay "$PERF" --graph)" 'price(amount=-21) = -42'
	assert_equal "$("$PROBE" --replay "$PERF" --latency --json | jq -c 'select(.mean_ns) | [.event, .count]')" \
		'["probe_orders:price",4]'
}

@test "replay: --dump prints every record" {
	run -0 "$PROBE" --replay "$PERF" --dump
	assert_equal "$(grep -c PERF_RECORD_SAMPLE <<<"$output")" 9
	assert_matches "$output" 'PERF_RECORD_EXIT .*PERF_RECORD_COMM exec [0-9/]+: orders.*PERF_RECORD_MMAP2 .*/usr/bin/orders'
	assert_equal "$("$PROBE" --replay "$OWN" --dump --json | jq -r .record | grep -c PROBE_CALL)" 4
}

@test "replay: a cut file is read up to the cut" {
	head -c -700 "$OWN" >cut.data
	run -0 --separate-stderr "$PROBE" --replay cut.data
	assert_contains "$output" 'price__return amount=-21'
	assert_contains "$("$PROBE" --replay "$OWN")" "$output"
	# shellcheck disable=SC2154 # set by run
	assert_contains "$stderr" 'is cut off'
}

@test "replay: what cannot be read is explained" {
	run ! "$PROBE" --replay /etc/passwd
	assert_contains "$output" 'is damaged: it does not start as a perf.data file does'
	head -c 3000 "$PERF" >cut.data
	run ! "$PROBE" --replay cut.data
	assert_contains "$output" 'The recording cut.data is damaged'
	LC_ALL=C sed 's/"version":1/"version":2/' "$OWN" >newer.data
	run ! "$PROBE" --replay newer.data
	assert_contains "$output" 'format version 2, and this probe reads up to 1'
}

@test "replay: -o does not overwrite the recording, and -e leaves the other events out of a count" {
	cp "$ROOT/tests/recordings/version-1.data" "$BATS_TEST_TMPDIR/data"
	run -129 "$PROBE" --replay "$BATS_TEST_TMPDIR/data" -o "$BATS_TEST_TMPDIR/./data"
	cmp "$ROOT/tests/recordings/version-1.data" "$BATS_TEST_TMPDIR/data"
	run -0 "$PROBE" --replay "$BATS_TEST_TMPDIR/data" -e step_first --count --json -o -
	assert_equal "$(jq -c 'select(.type == "count") | [.event, .count]' <<<"$output")" '["probe_orders:step_first",1]'
}

# rows ARGUMENT...: the event and the count of each JSON row.
rows() {
	"$PROBE" --replay "$@" --json | jq -r '"\(.event // .type) \(.count)"' | sort | xargs
}

@test "replay: F and F__return are paired beside calls that were timed while recording" {
	assert_equal "$(rows "$MIXED" --latency)" 'probe_orders:price 2 probe_orders:take__return 2'
	assert_equal "$(rows "$MIXED" --latency -g)" "$(printf 'probe_orders:%s 1\n' price{,} take__return{,} | xargs)"
	assert_equal "$("$PROBE" --replay "$MIXED" --graph --json | jq -r '.event, .depth, .duration_ns > 0' | xargs)" \
		"$(printf 'probe_orders:take__return 0 true probe_orders:price 1 true %.0s' 1 2 | xargs)"
}

@test "replay: -e keeps or leaves out a pair as a whole" {
	assert_equal "$(rows "$MIXED" --latency -e 'take*')" 'probe_orders:take__return 2'
	assert_equal "$(rows "$MIXED" --latency -e price)" 'probe_orders:price 2'
	assert_equal "$(rows "$PERF" --latency -e price__return)" 'probe_orders:price 4'
	assert_equal "$(rows "$PERF" --count -e 'sched:*')" 'sched:sched_process_exec 1'
	run ! "$PROBE" --replay "$PERF" --latency -e 'sched:*'
	assert_contains "$output" 'sched:sched_process_exec is a moment'
}

@test "replay: a glob's events without hits are only counted, as in the live run" {
	run -0 "$PROBE" --replay "$MIXED" --count
	assert_contains "$output" '1 other event had no hits'
}

@test "replay: asking for stacks that were not recorded says so" {
	assert_contains "$("$PROBE" --replay "$PERF" --count --by stack 2>&1)" 'holds no stacks'
	assert_lacks "$("$PROBE" --replay "$OWN" --count --by stack 2>&1)" 'holds no stacks'
}

# lost_samples MISC: a PERF_RECORD_LOST_SAMPLES of 7.
lost_samples() {
	printf '\x0d\0\0\0\0%b\x38\0\x07' "$1"
	head -c 47 /dev/zero
}

@test "replay: what perf's own filter dropped is not a loss" {
	assert_contains "$(cat "$PIPE" <(lost_samples '\0') | rows - --count)" 'lost 7'
	assert_lacks "$(cat "$PIPE" <(lost_samples '\x80') | rows - --count)" lost
}

@test "replay: a recording that perf made at a frequency is said to skip hits" {
	local flags=$((16 + 8 + 41))
	assert_lacks "$("$PROBE" --replay "$PIPE" 2>&1)" 'only some hits'
	cp "$PIPE" sampled
	printf '%b' "\\x$(printf %x $(($(od -An -tu1 -j$flags -N1 sampled) | 4)))" |
		dd of=sampled bs=1 seek=$flags conv=notrunc status=none
	assert_contains "$("$PROBE" --replay sampled 2>&1)" 'only some hits'
}

@test "replay: a pipe may bring its header in pieces" {
	assert_equal "$({ head -c 5 "$PIPE" && sleep 0.2 && tail -c +6 "$PIPE"; } | rows - --count)" "$(rows "$PIPE" --count)"
}
