# Every action and way, on each kernel. 5.10 and the newest have no debug files, only BTF.
# guests: 5.10 newest (6.1)
# shellcheck disable=SC2016 # these dollars are probe's
load ../lib/common
load ../lib/live

setup() {
	cd "$FIXTURES" || return
}

teardown() {
	end_live_test
}

# json ARGUMENT...: leaves the report in $OUT.
json() {
	run -0 "$PROBE" --json -o "$OUT" "$@"
}

@test "kernels: each way counts the entries and times the calls of a command's family" {
	for way in $(kernel_ways) ftrace; do
		json -a __x64_sys_getpgid --count --attach "$way" -- ./busy family 2
		assert_equal "$way $(sum_of count) $(sum_of lost)" "$way 28 0"
	done
	for way in $(kernel_ways); do
		json -a __x64_sys_getpgid -a __x64_sys_sched_yield --latency --attach "$way" -- ./busy family 2
		assert_equal "$way $(sum_of latency) $(sum_of lost)" "$way 56 0"
	done
	for way in $(user_ways); do
		json -x ./busy -a work --latency --attach "$way" -- ./busy family 2
		assert_equal "$way $(sum_of latency) $(sum_of lost)" "$way 28 0"
	done
	assert_no_probes
}

@test "kernels: threads that preempt each other inside a probe's program lose nothing" {
	run -0 taskset 1 "$PROBE" -x ./busy -a work --latency --by tid --json -o "$OUT" -- sh -c 'for _ in 1 2 3 4; do ./busy calls 2500 & done; wait'
	assert_equal "$(grep -c '"count":2500,' "$OUT") $(wc -l <"$OUT")" '4 4'
}

@test "kernels: nor do those at a system call's tracepoints, which leave out 32-bit calls" {
	run -0 taskset 1 "$PROBE" -e syscalls:sys_enter_getpgid -e 'again=syscalls:sys_enter_getpgid pid' \
		-e 'syscalls:sys_exit_getpgid ret' --count --json -o "$OUT" -- sh -c 'for _ in 1 2 3 4; do ./tasks calls 20000 & done; wait'
	assert_equal "$(grep -c '"count":80000' "$OUT") $(wc -l <"$OUT")" '3 3'
	# On i386, brk has the number of recvfrom.
	json -e raw_syscalls:sys_enter --if 'id == 45' --count -- portable/narrow-i386 word
	(($(sum_of count) > 0))
	json -e syscalls:sys_enter_recvfrom --count -- portable/narrow-i386 word
	assert_equal "$(sum_of count)" 0
}

@test "kernels: nor when a system call's hits are chosen by user, or tables are read meanwhile" {
	local calls='for _ in 1 2 3 4; do ./tasks calls 5000 & done; wait'
	run -0 taskset 1 "$PROBE" -e syscalls:sys_enter_getpgid --if 'uid == 0' --trace --json -o "$OUT" -- sh -c "$calls"
	assert_equal "$(grep -c '"type":"hit"' "$OUT") $(wc -l <"$OUT")" '20000 20000'
	run -0 taskset 1 "$PROBE" -a __x64_sys_getpgid --count --by pid -i 0.1 --json -o "$OUT" -- sh -c "$calls"
	assert_equal "$(sum_of count) $(sum_of lost)" '20000 0'
}

@test "kernels: sums and extremes are added up in the kernel, for a running process" {
	start_server 10
	start_probe -v -x ./busy -a work --hist number --if 'number > 2 && uid == 0' --json -p "$server_pid"
	release_server
	wait "$probe_pid"
	assert_lacks "$(<"$ERR")" 'No stacked'
	assert_matches "$(<"$OUT")" '"count":28,.*"sum":168,.*"min":3,.*"max":9'
}

@test "kernels: a glob, which is sought in modules too, can read the kernel's globals" {
	json -a '__x64_sys_getpgi* pages=@max_pfn:u64' --trace -- ./tasks calls 1
	assert_equal "$(jq '.args.pages > 1000' "$OUT")" true
}

@test "kernels: strings of any length, bad pointers, globals and cold pages" {
	json -x ./busy -a 'take pair->small first:string second:string rounds' --trace -- ./busy values 7
	run sed -E 's/x{4096}/X/' < <(hit_values)
	assert_contains "${lines[0]}" '{"small":-7,"first":"one","second":"two","rounds":7}'
	assert_contains "${lines[2]}" '{"small":0,"first":"X","second":"after","rounds":7}'
	assert_contains "${lines[3]}" '{"small":null,"first":null,"second":"end","rounds":7}'
	json -x ./buffers-gcc -a 'put buf[:len]' --trace -- ./buffers-gcc buffers
	assert_contains "$(<"$OUT")" '"buf":"cold,pages"'
}

@test "kernels: a kept event takes a program's strings only where they cannot overrun the kernel's buffer" {
	local add=("$PROBE" -x ./busy -a 'take first:string')
	if [[ $GUEST == 5.10 ]]; then
		run ! "${add[@]}"
		assert_contains "$output" CVE-2024-50067
		assert_no_probes
		add+=(--force)
	fi
	run -0 "${add[@]}"
	run -0 "$PROBE" -x ./busy -a 'work $comm' -a 'other=take first'
	run -0 "$PROBE" -d 'probe_busy:*'
}

@test "kernels: a tree of the kernel's calls has values from BTF, and replays" {
	json -a 'do_sys_openat2%return filename:ustring $retval' -a 'vfs_read%return count' --graph \
		--record "$BATS_TEST_TMPDIR/data" -- ./reports open /nowhere
	assert_contains "$(<"$OUT")" '"filename":"/nowhere","retval":-2'
	assert_equal "$(sum_of lost)" 0
	assert_equal "$("$PROBE" --replay "$BATS_TEST_TMPDIR/data" --graph --json)" "$(<"$OUT")"
}

@test "kernels: stacks lead from the kernel to main, at an entry and at a return" {
	json -a do_sys_openat2 -a do_sys_openat2%return --count --by stack -- ./reports open /nowhere
	assert_equal "$(grep -c '"do_sys_openat2".*"main"' "$OUT") $(sum_of lost)" '2 0'
	# That kernel's own walk ends at a return probe.
	[[ $GUEST == 5.10 ]] && caller=truncated || caller=__x64_sys_openat
	assert_equal "$(grep -c "$caller"'.*"main"' "$OUT")" "$(grep -c '"main"' "$OUT")"
}

@test "kernels: a register that links do not save is read by a kprobe" {
	json -a '__x64_sys_getpgid %di' -a '__x64_sys_sched_yield %r12' --trace -- ./busy family 1
	[[ $GUEST == newest ]] && ways='link 1, stacked 1' || ways=stacked
	assert_contains "$output" "Attached 2 probes ($ways)"
}

@test "kernels: spans between tracepoints, with a timeline" {
	json -e syscalls:sys_enter_getpgid --until syscalls:sys_exit_getpgid --latency --by comm \
		--timeline "$BATS_TEST_TMPDIR/timeline" -- ./busy family 2
	assert_matches "$(<"$OUT")" '"count":28,.*"comm":"busy"'
	assert_equal "$(grep -c '"ph": *"[Xb]"' "$BATS_TEST_TMPDIR/timeline")" 28
}

@test "kernels: a BPF object runs, and a refusal shows its cause" {
	run -0 "$PROBE" --bpf bpf/mixed.bpf.o -- ./orders
	assert_contains "$output" 'amount_and_result = [-21, -84]'
	run ! "$PROBE" --bpf bpf/unsafe.bpf.o -- true
	assert_contains "$output" 'invalid mem access'
}

@test "kernels: kept probes on the kernel, a module and a program's global fire, and are deleted" {
	modprobe dummy numdummies=0
	"$PROBE" -q -a 'ksys_write count=count:u32' -m dummy -a dummy_setup -x ./busy -a 'work rounds'
	echo 1 | tee "$TRACEFS"/events/probe{,_busy}/enable
	./busy calls 3
	busybox ip link add type dummy
	echo 1234567 >/dev/null
	echo 0 >"$TRACEFS/events/enable"
	assert_matches "$(<"$TRACEFS/trace")" 'work: [^ ]* rounds=3.*dummy_setup: .*count=8'
	assert_contains "$("$PROBE" -l)" '(on dummy_setup'
	"$PROBE" -q -d '*'
	assert_no_probes
}

@test "kernels: a 32-bit program has its values" {
	json -x portable/narrow-i386 -a 'scale%return amount list->next->weight $retval' --trace -- portable/narrow-i386 word
	assert_contains "$(<"$OUT")" '{"amount":12884901888,"weight":-1099511627776,"retval":-38654705664}'
}
