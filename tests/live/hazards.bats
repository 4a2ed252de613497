#!/usr/bin/env bats
# What would crash the kernel or a process that is running.
# guests: 6.12 (6.1)

load ../lib/common
load ../lib/live

teardown() {
	end_live_test
}

@test "hazards: a module loads with a probe on any line of its init and exit functions" {
	local function line
	modprobe -r dummy
	for function in dummy_init_module dummy_cleanup_module; do
		for line in $("$PROBE" -m dummy -L "$function" | awk '$1 ~ /^[0-9]+$/ { print $1 }' | tail -n 2); do
			run "$PROBE" -m dummy -a "$function:$line"
			((status == 0)) || assert_contains "$output" 'would crash this kernel'
		done
	done
	modprobe dummy
	remove_all_probes
	rmmod dummy
}

@test "hazards: the last init function is refused past its entry, if the kernel would read past it" {
	local size
	size=$(xz -dcf "$(modinfo -n loop)" >"$OUT" && size -A "$OUT" | awk '$1 == ".init.text" { print $2 }')
	modprobe -r loop
	run "$PROBE" -m loop -a loop_init:20
	if [[ $GUEST != 6.1 ]] && ((size % 2)); then
		assert_contains "$output" 'would crash this kernel'
	else
		assert_equal "$status" 0
	fi
	"$PROBE" -m loop -a entry=loop_init -a loop_init%return
	modprobe loop
	remove_all_probes
	rmmod loop
}

@test "hazards: -o spares a file that a followed process has mapped" {
	local pid
	echo table >"$OUT"
	python3 -c 'import mmap, signal, sys
with open(sys.argv[1]) as file:
    kept = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
signal.pause()' "$OUT" &
	pid=$!
	wait_for_line "/proc/$pid/maps" "$OUT"
	run "$PROBE" -x "$BUSY" -a work -t -p "$pid" --duration 1 -o "$OUT"
	kill "$pid"
	assert_contains "$output" 'has mapped'
	assert_equal "$(<"$OUT")" table
}
