#!/usr/bin/env bats
# --record and --replay, held against the live reports and against perf.
# guests: 6.12 (6.1)
# shellcheck disable=SC2016 # $retval is for probe

load ../lib/common
load ../lib/live

ORDERS=$FIXTURES/orders
TAKE='take%return *order state note:string amount ret=$retval'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	PERFS=(/usr/bin/perf "$(fetch perf)")
}

teardown() {
	end_live_test
}

# bats test_tags=slow
@test "record: a replay repeats the live report, whichever way it was attached" {
	for way in $(user_ways); do
		scattered "$PROBE" -x "$ORDERS" -a "$TAKE" -a 'step_* n' --attach "$way" -g -t --json -o live \
			--record data -- "$ORDERS"
		assert_equal "$(count_hits live)" 5
		assert_equal "$("$PROBE" --replay data -g --json)" "$(<live)"
	done
	run -0 "$PROBE" --replay data
	assert_contains "$output" 'order={id=7, state=PAID, urgent=1, code="abc"} state=REFUNDED note="two\twords" amount=-21 ret=-41 <'
	assert_contains "$output" 'order=(fault) state=NEW note=(fault)'
}

@test "record: --graph and --latency replay as they were, with or without --if" {
	"$PROBE" -x "$ORDERS" -a take -a price --graph -o live --record data -- "$ORDERS" 3
	assert_equal "$("$PROBE" --replay data --graph)" "$(<live)"
	"$PROBE" -x "$ORDERS" -a 'price amount' --latency --if 'amount < 0' -o live --record data -- "$ORDERS" 3
	assert_equal "$("$PROBE" --replay data --latency)" "$(<live)"
	assert_equal "$("$PROBE" --replay data | grep -c .)" 3
}

# bats test_tags=slow
@test "record: both perfs show names, arguments, commands, symbols and stacks" {
	scattered "$PROBE" -a ksys_sync -x "$ORDERS" -a "$TAKE" -a 'price amount' -g --record data -- \
		sh -c "$ORDERS; sync"
	for perf in "${PERFS[@]}"; do
		run -0 "$perf" script -i data --no-inline
		assert_matches "$output" 'orders +[0-9]+ .*probe_orders:price: \([0-9a-f]+\) amount=-21[^:]* price\+0x0 [^:]* take\+[^:]* main\+'
		assert_matches "$output" 'probe_orders:take__return: .* state=REFUNDED note="two.words" amount=-21 ret=-41 duration_ns=[0-9]+'
		assert_contains "$output" 'order=(fault){} state=NEW note="(fault)" amount=0 ret=1'
		assert_matches "$output" 'sync +[0-9]+ .*probe:ksys_sync: [^:]* ksys_sync\+[^:]* do_syscall_64\+'
		run -0 "$perf" report -i data --stdio --sort comm,sym --no-children -g none
		assert_matches "$output" 'orders +\[\.\] price'
		assert_matches "$output" 'sync +\[k\] ksys_sync'
	done
}

@test "record: a running process has its name and symbols" {
	start_server 3
	start_probe -x "$BUSY" -a work --record data -p "$server_pid"
	release_server
	wait "$probe_pid"
	assert_matches "$(perf script -i data -F comm,ip,sym | sort -u)" '^ *busy +[0-9a-f]+ work$'
}

# bats test_tags=slow
@test "record: Ctrl-C and kill -9 leave a file that reads, and the old one is kept" {
	echo precious >data
	run ! "$PROBE" -x "$ORDERS" -a price --attach multi --record data -- "$ORDERS"
	assert_equal "$(<data)" precious
	start_probe -x "$ORDERS" -a price --record data
	"$ORDERS" 5
	stop_probe INT
	assert_equal "$(<data.old) $(stat -c %a data)" 'precious 600'
	assert_equal "$(perf script -i data | grep -c price)" 10

	start_probe -x "$ORDERS" -a price --record data -t --json
	"$ORDERS" 4
	wait_until has_recorded 8
	stop_probe KILL || :
	assert_equal "$("$PROBE" --replay data | grep -c price)" 8
	assert_equal "$(perf script -i data | grep -c price)" 8
	wait_until has_no_probes
}

# The header is written last, and perf cannot read a file whose writer is killed just before.
has_recorded() {
	(($(perf script -i data | grep -c price) == $1))
}

@test "record: a full disk ends the run, and leaves a valid file with what fitted" {
	mkdir small
	mount -t tmpfs -o size=64k none small
	run ! "$PROBE" -x "$ORDERS" -a price --record small/data -- "$ORDERS" 2000
	cp small/data data
	umount small
	assert_matches "$output" 'No space left on device.*holds the first ([0-9]{3}) hits'
	local count=${BASH_REMATCH[1]}
	assert_equal "$("$PROBE" --replay data 2>&1 | grep -c .)" "$count"
	assert_equal "$(perf script -i data | grep -c price)" "$count"
	assert_no_probes
}

@test "record: --bpf-event has programs loaded earlier and meanwhile" {
	local load=("$PROBE" -q --bpf "$FIXTURES/bpf/ordinary.bpf.o" -o /dev/null -- true)

	cd "$FIXTURES"
	"$PROBE" --bpf bpf/maps.bpf.o -o /dev/null -- \
		"$PROBE" --bpf-event -t -o "$OUT" --record "$OUT.data" -- "${load[@]}"
	assert_matches "$(<"$OUT")" 'PERF_RECORD_KSYMBOL .* flags 0x0 name bpf_prog_[0-9a-f]{16}_on_price.PERF_RECORD_BPF_EVENT bpf event with type 1, flags 0, id [0-9]+'
	run -0 "$PROBE" --replay "$OUT.data" --dump
	assert_matches "$output" ' 0\.000000000 PERF_RECORD_KSYMBOL [^_]* bpf_prog_[0-9a-f]{16}_on_sync'
	assert_matches "$output" 'PERF_RECORD_BPF_EVENT bpf event with type 1, flags 0, id [0-9]+'
	for perf in "${PERFS[@]}"; do
		assert_matches "$("$perf" script -i "$OUT.data" --show-bpf-events)" '_on_price.*PERF_RECORD_BPF_EVENT type 1'
	done
}

@test "record: attribute bits that the kernel refuses go off, newest first" {
	local command=("$PROBE" -vv -x "$ORDERS" -a price --bpf-event -c --record data -- "$ORDERS")

	export LD_PRELOAD=$FIXTURES/old_attrs.so ASAN_OPTIONS=verify_asan_link_order=0
	REFUSED_BITS=bpf_event run -0 "${command[@]}"
	assert_matches "$output" 'perf_event_attr:.*bpf_event +1.*switching off bpf_event.*ksymbol +1.*Recorded 2 hits'
	assert_lacks "$output" 'switching off ksymbol'
	REFUSED_BITS=bpf_event,ksymbol run -0 "${command[@]}"
	assert_matches "$output" 'switching off bpf_event.*switching off ksymbol.*Recorded 2 hits'
}

# perf first walks all of /lib/modules, which takes minutes over 9p. Without -a, the kernel may take
# its uprobes out of one child when the other exits.
perf_record() {
	unshare -m sh -c 'mount -t tmpfs none /lib/modules && exec perf record "$@"' - \
		-a -q -B -N --no-bpf-event -e 'probe_orders:*' -e sched:sched_process_exec "$@"
}

# bats test_tags=slow
@test "replay: perf record's file, pipe and compressed forms read as perf script does" {
	local work=(sh -c "$ORDERS 200 & $ORDERS 200; wait")

	"$PROBE" -x "$ORDERS" -a 'price amount' -a 'price%return $retval'
	perf_record -z -o packed "${work[@]}"
	perf_record -o - "${work[@]}" >pipe
	perf_record -o file "${work[@]}"
	for form in file pipe packed; do
		"$PROBE" --replay "$form" --json >"$OUT"
		assert_equal "$(count_hits)" 1603
		assert_equal "$(jq -r '"\(.comm) \(.tid) \(.time_ns) \(.event):"' "$OUT" | sort)" \
			"$(perf script -i "$form" --ns -F comm,tid,time,event 2>/dev/null |
				awk '{ gsub(/[.:]/, "", $3); print $1, $2, $3, $4 }' | sort)"
		assert_in_time_order
	done
	assert_contains "$("$PROBE" --replay - --graph < <(cat pipe))" 'price(amount=-21) = 0xffffffd6'
	"$PROBE" --replay file -e 'price*' --latency --json >"$OUT"
	assert_equal "$(sum_of latency)" 800
	"$PROBE" -e 'probe_orders:price*' --latency -o live --record data -- "$ORDERS"
	assert_equal "$("$PROBE" --replay data --latency)" "$(<live)"
	assert_equal "$("$PROBE" --replay data --count | xargs)" 'COUNT EVENT 2 probe_orders:price'
}

@test "record: a wide run that fails before it starts puts the old file back" {
	echo precious >data
	run ! "$PROBE" --no-inlines -a 'acpi_*' -a 'x*' -x "$ORDERS" -a price --attach ftrace --record data -- true
	assert_contains "$output" 'cannot serve'
	assert_equal "$(<data)" precious
}
