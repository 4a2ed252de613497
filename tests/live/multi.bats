#!/usr/bin/env bats
# guests: (multi)
# One perf_event_open with probe_cnt attaches all sites.

load ../lib/common
load ../lib/live

CALLS=$BATS_TEST_TMPDIR/calls

teardown() {
	end_live_test
}

# traced_probe ARGUMENT...
traced_probe() {
	strace -v -e trace=perf_event_open -o "$CALLS" "$PROBE" -c --by cpu --json -o "$OUT" "$@" 2>"$ERR"
}

# The probe_cnt of each call that made a probe. Only these have a config2.
probe_counts() {
	sed -nE '/config2=0x.* = [0-9]+$/s/.*wakeup_events=([0-9]+).*/\1/p' "$CALLS" | xargs
}

# How many events have hits on each CPU.
events_by_cpu() {
	jq -r 'select(.count > 0) | .by.cpu' "$OUT" | sort | uniq -c | xargs
}

on_both_cpus() {
	echo "taskset -c 0 $1; taskset -c 1 $1"
}

@test "multi: one call attaches 1,000 kprobes, and all fire on both CPUs" {
	local function=blake2s_compress_generic vmlinux start
	vmlinux=$(fetch multi)/vmlinux

	# The rounds of this hash are unrolled, and writing to /dev/urandom runs them.
	objdump --disassemble=$function --no-show-raw-insn "$vmlinux" |
		sed -nE 's/^(f[0-9a-f]{15}):.*/0x\1/p' | sed -n '1p; 101,1100p' >"$BATS_TEST_TMPDIR/sites"
	{
		read -r start
		while read -r address; do
			echo "at$((address - start))=$function+$((address - start))"
		done
	} <"$BATS_TEST_TMPDIR/sites" >"$BATS_TEST_TMPDIR/definitions"
	traced_probe --from "$BATS_TEST_TMPDIR/definitions" \
		-- sh -c "$(on_both_cpus 'head -c 200 /dev/zero >/dev/urandom')"
	assert_equal "$(<"$ERR")" 'Attached 1000 probes (multi)'
	assert_equal "$(probe_counts)" 1000
	assert_equal "$(events_by_cpu)" '1000 0 1000 1'
}

@test "multi: one call attaches the uprobes of two files with the same offsets" {
	cp "$BUSY" "$BATS_TEST_TMPDIR/twin"
	traced_probe -x "$BUSY" -a 'many_1*' -x "$BATS_TEST_TMPDIR/twin" -a 'many_10*' --attach multi \
		-- sh -c "$(on_both_cpus "$BUSY many"); taskset -c 1 $BATS_TEST_TMPDIR/twin many"
	assert_equal "$(probe_counts)" 1100
	assert_equal "$(events_by_cpu)" '1000 0 1100 1'
	assert_equal "$(jq '(.event | .[-4:] | tonumber) % 3 + 1 == .count' "$OUT" | sort -u)" true
}
