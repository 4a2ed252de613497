#!/usr/bin/env bats
# -e: events that exist already.
# guests: 6.12 (6.1)

load ../lib/common
load ../lib/live

ORDERS=$FIXTURES/orders

teardown() {
	end_live_test
}

@test "-e: a tracepoint is decoded by its format, beside a new probe" {
	run -0 "$PROBE" -e sched:sched_process_exec -e 'syscalls:sys_e*_close' \
		-x "$ORDERS" -a 'price amount' -t -- "$ORDERS"
	assert_matches "$output" 'Attached 1 probe \([a-z]+\), 3 existing events'
	assert_matches "$output" "sched:sched_process_exec filename=\"$ORDERS\" pid=[0-9]+ .*price amount=-21"
	assert_matches "$output" 'sys_enter_close fd=[0-9].*sys_exit_close ret=0'
}

@test "-e: errors, enums and symbols have names" {
	run "$PROBE" -e sys_exit_chdir,skb:kfree_skb -t -- bash -c 'cd /no/such; echo >/dev/udp/127.0.0.1/9'
	assert_contains "$output" 'sys_exit_chdir ret=-2 (ENOENT)'
	assert_contains "$output" reason=NO_SOCKET
	# 6.1's format gives the location as a plain pointer.
	[[ $GUEST == 6.1 ]] || assert_matches "$output" 'location=[a-z0-9_]*udp[a-z0-9_]*\+0x'
}

@test "-e: a kept probe is followed under an alias, and stays" {
	"$PROBE" -x "$ORDERS" -a 'take note:string amount'
	run -0 "$PROBE" -e taken=probe_orders:take -t -- "$ORDERS"
	assert_matches "$output" ':taken note(_string)?="two\\twords" amount=-21.*:taken note(_string)?=\(fault\) amount=0'
	assert_contains "$("$PROBE" -l)" probe_orders:take
}

@test "-e: the two ends of a system call are timed as one" {
	"$PROBE" -e 'sys_e*_clock_nanosleep' --latency --json -o "$OUT" -- sleep 0.2
	jq -se 'length == 1 and (.[0] | .event == "syscalls:clock_nanosleep" and .count == 1 and .min_ns >= 2e8)' "$OUT"
}

@test "-e: the format of every tracepoint is understood" {
	"$PROBE" -n -e '*:*' -t
}

@test "-e: a wrong name, alias or counter is explained" {
	run ! "$PROBE" -e sched:sched_swich -t -- true
	assert_contains "$output" 'Did you mean sched:sched_switch'
	run ! "$PROBE" -e 'all=sched:*' -t -- true
	assert_contains "$output" 'an alias names one'
	run ! "$PROBE" -e clock=cpu-clock -t -- true
	assert_contains "$output" '--set maps.NAME.event=clock'
}
