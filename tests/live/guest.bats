#!/usr/bin/env bats
# guests: 6.12 (6.1 multi)
# What the other live tests assume of a guest, checked without probe, to tell its faults from ours.

load ../lib/common

teardown() {
	remove_all_probes
}

@test "guest: a ping of the loopback address fires a kprobe" {
	echo 'p:guest/ping icmp_rcv' >>"$TRACEFS/kprobe_events"
	echo 1 >"$TRACEFS/events/guest/ping/enable"
	ping -c 1 127.0.0.1
	assert_matches "$(<"$TRACEFS/kprobe_profile")" '^ +ping +2 +0$'
}

@test "guest: it has two CPUs, BTF, modules and debug files" {
	assert_equal "$(nproc)" 2
	[[ -s /sys/kernel/btf/vmlinux && -s /usr/lib/debug/boot/vmlinux-$(uname -r) ]]
	modprobe pcspkr
	rmmod pcspkr
}
