#!/usr/bin/env bats
# guests: 6.12 (multi 6.1 newest)
# What BPF programs do at the sites: fetching, testing and adding up.

load ../lib/common
load ../lib/live

SUMS=$FIXTURES/sums
TEXT=$BATS_TEST_TMPDIR/text
ASK='ask=__x64_sys_getpgid number=+112(%di):s64'

setup() {
	printf /no/such/cold/file >"$TEXT"
}

teardown() {
	end_live_test
}

# The ways that differ in how a program is attached.
bpf_ways() {
	"$1_ways" | sed 's/ single//'
}

# Prints KEY=COUNT for each line of a report with --by, sorted, with long keys cut.
counts() {
	jq -r 'select(.type == "count") | "\(.by[])=\(.count)"' "$OUT" | sed -E 's/a{300}/LONG/' |
		LC_ALL=C sort | xargs
}

@test "bpf: compiled fetches give what their trees mean" {
	run -0 "$FIXTURES/bpf_fetches"
	assert_equal "$output" '150 of 150 agree, with faults'
}

# bats test_tags=slow
@test "bpf: counts are exact while probe is stopped and reads nothing" {
	for way in $(bpf_ways kernel); do
		"$PROBE" -a "$ASK" --if 'number != 7' -c --by comm --json --attach "$way" -o "$OUT" -- \
			sh -c "kill -STOP \$PPID; $SUMS asks 25000; kill -CONT \$PPID"
		assert_equal "$(counts)" 'sums=99996'
	done
}

# bats test_tags=slow
@test "bpf: keys that overflow the kernel's table are still counted" {
	"$PROBE" -a "$ASK" --if 'comm == "sums"' -c --by number --json -o "$OUT" -- "$SUMS" asks 44000
	assert_equal $(($(sum_of count) + $(sum_of lost))) 176000
	(($(grep -c '"type":"count"' "$OUT") > 43700))
}

@test "bpf: string keys may be long, bad, or not paged in" {
	"$PROBE" -x "$SUMS" -a 'pick word:string' -c --by word --json -o "$OUT" -- "$SUMS" picks "$TEXT"
	assert_equal "$(counts)" '/no/such/cold/file=2 LONG=2 apple=2 apricot=2 null=2'
}

@test "bpf: --if counts the hits that it shows" {
	local -A expected=(
		['number < 0 || number & 4 && number <= 5']=5
		['word ~ "ap*" && !(word == "apple")']=2
		['word != "apricot" && number >= -2 && pid == tid && comm ~ "su*"']=5
		['word ~ "*cold*"']=2
	)

	for test in "${!expected[@]}"; do
		"$PROBE" -x "$SUMS" -a 'pick number word:string' --if "$test" -c --json -o "$OUT" \
			-- "$SUMS" picks "$TEXT"
		assert_equal "$test: $(sum_of count)" "$test: ${expected[$test]}"
	done
}

# bats test_tags=slow
@test "bpf: latencies pair each return with its call, under recursion and threads" {
	for way in $(bpf_ways user); do
		"$PROBE" -x "$SUMS" -a 'descend level' --latency --by level --json --attach "$way" \
			-o "$OUT" -- "$SUMS" descends 0
		run jq -r '[.by.level, .count, .min_ns >= 2e7 * (.by.level + 1),
			.min_ns <= .p50_ns and .p50_ns <= .max_ns] | @csv' "$OUT"
		assert_equal "$(sort <<<"$output" | xargs)" '0,4,true,true 1,4,true,true 2,4,true,true'
	done
}

# bats test_tags=slow
@test "bpf: kernel calls are timed, and tested on both their sides" {
	for way in $(bpf_ways kernel); do
		"$PROBE" -a "__x64_sys_getpgid%return number=+112(\$arg1):s64 result=\$retval:s64" --latency --json --attach "$way" \
			--if 'number >= 1000 && result == -ESRCH && duration > 0' -o "$OUT" \
			-- unshare --pid --fork "$SUMS" asks 1100
		assert_equal "$(sum_of latency) $(sum_of lost)" '400 0'
	done
}

@test "bpf: tail calls all return, and calls left by longjmp are reported" {
	"$PROBE" -x "$SUMS" -a ping -a pong --latency --json -o "$OUT" -- "$SUMS" bounces 5
	assert_equal "$(sum_of latency) $(sum_of lost)" '11 0'
	"$PROBE" -x "$SUMS" -a leave --latency --json -o "$OUT" -- "$SUMS" leaves 0
	assert_equal "$(sum_of latency) $(sum_of lost)" '3 2'
}

@test "bpf: the returns of 64 sleepers are caught, or else reported" {
	"$PROBE" -a 'do_nanosleep%return' -c --json -o "$OUT" -- "$BUSY" sleepers
	assert_equal "$(sum_of count) $(sum_of lost)" '64 0'
	if [[ $GUEST == multi ]]; then
		"$PROBE" -a 'do_nanosleep%return' -c --json --attach multi -o "$OUT" -- "$BUSY" sleepers
		(($(sum_of lost) > 0))
		assert_equal $(($(sum_of count) + $(sum_of lost))) 64
	fi
}

@test "bpf: a string that was not paged in at the entry is read at the return" {
	# shellcheck disable=SC2016
	"$PROBE" -a 'do_sys_openat2%return filename:ustring $retval' -t -o "$OUT" \
		-- "$SUMS" opens "$TEXT"
	assert_contains "$(<"$OUT")" 'filename="/no/such/cold/file"'
	assert_lacks "$(<"$OUT")" '(fault)'
}

@test "bpf: an empty user string is empty, at the entry and at the return" {
	printf '\0' >"$TEXT"
	"$PROBE" -a 'do_sys_openat2%return filename:ustring' -a 'do_sys_openat2 filename:ustring' \
		-t -o "$OUT" -- sh -c "cat ''; $SUMS opens $TEXT; true"
	assert_equal "$(grep -c '__return filename=""' "$OUT")" 2
	assert_contains "$(<"$OUT")" 'do_sys_openat2 filename=""'
}

@test "bpf: two events at one place each get their hits" {
	for way in $(bpf_ways kernel); do
		"$PROBE" -a one=__x64_sys_getpgid -a "$ASK" -a __x64_sys_getsid -c --json \
			--attach "$way" -o "$OUT" -- "$SUMS" asks 5
		assert_equal "$(grep -c '"count":20[,}]' "$OUT") $(sum_of count)" '2 40'
	done
}

@test "bpf: processes are followed from inside a PID namespace, and into a deeper one" {
	unshare --pid --fork --mount-proc "$PROBE" -a "$ASK" -c --json -o "$OUT" \
		-- unshare --pid --fork "$SUMS" asks 5
	assert_equal "$(sum_of count)" 20
}

@test "bpf: a probed module can still be unloaded" {
	modprobe pcspkr
	"$PROBE" -m pcspkr -a pcspkr_remove -c --json -o "$OUT" \
		-- sh -c 'rmmod pcspkr && modprobe pcspkr && rmmod pcspkr'
	assert_equal "$(sum_of count)" 2
}

# bats test_tags=slow
@test "bpf: a command's count leaves out strangers at another run's probes, and probe's own exec" {
	mkfifo "$BATS_TEST_TMPDIR/gate"
	start_probe -x "$BUSY" -a work -a main -a work%return -x libc -a execve -c --json --attach stacked \
		-- sh -c "read -r go <$BATS_TEST_TMPDIR/gate; $BUSY calls 3; true"
	"$PROBE" -q -x "$BUSY" -a work -a work%return -c --attach stacked -- "$BUSY" calls 5
	echo >"$BATS_TEST_TMPDIR/gate"
	wait "$probe_pid"
	assert_equal "$(jq -r '"\(.event | sub(".*:"; ""))=\(.count)"' "$OUT" | LC_ALL=C sort | xargs)" \
		'execve=1 main=1 work=3 work__return=3'
}

# bats test_tags=slow
@test "bpf: sites at the same offset within their pages are told apart, and so are those that differ" {
	cp "$BUSY" "$BATS_TEST_TMPDIR/twin"
	for other in work main; do
		scattered "$PROBE" -x "$BUSY" -a work -x "$BATS_TEST_TMPDIR/twin" -a "other=$other" -c --json --attach stacked \
			-o "$OUT" -- sh -c "$BUSY calls 3; $BATS_TEST_TMPDIR/twin calls 1"
		assert_equal "$(jq -r '"\(.event)=\(.count)"' "$OUT" | xargs)" 'probe_busy:work=3 probe_twin:other=1'
	done
}
