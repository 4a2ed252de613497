#!/usr/bin/env bats
# -e: the print formats and the arguments of tracepoints.
# guests: 6.12 (6.1)

load ../lib/common
load ../lib/live

CONNECT=(bash -c ': 2>/dev/null >/dev/tcp/127.0.0.1/9 || :')

teardown() {
	end_live_test
}

@test "-F and -V list tracepoints and their fields" {
	assert_equal "$("$PROBE" -F 'sched:sched_wakeup*')" $'sched:sched_wakeup\nsched:sched_wakeup_new'
	assert_contains "$("$PROBE" -V syscalls:sys_enter_execve)" $'const char *\tfilename'
}

@test "addresses, flags and strings show as the print format has them, and are recorded so" {
	local data=$BATS_TEST_TMPDIR/data
	run -0 "$PROBE" -e sock:inet_sock_set_state,kmem:kmalloc,maple_tree:ma_read -t --record "$data" -- "${CONNECT[@]}"
	assert_matches "$output" 'newstate=TCP_CLOSE sport=[0-9]+ dport=9 .* daddr=127.0.0.1 '
	assert_contains "$output" 'gfp_flags=GFP_KERNEL|__GFP_ZERO '
	assert_matches "$output" 'ma_read fn=m[a-z_]+ '
	run -0 "$PROBE" --replay "$data" --count --by daddr --json --if 'daddr ~ "127.*" && newstate == "TCP_SYN_SENT"'
	assert_contains "$output" '"daddr":"127.0.0.1"'
}

@test "a tracepoint takes arguments, and hides no hit from other users" {
	run -0 "$PROBE" -e 'syscalls:sys_enter_execve filename:ustring argv:ustring[]' --if 'filename ~ "/bin/true"' \
		-t -- "$PROBE" -e sys_enter_execve --count --json -- sh -c '/bin/true a b; /bin/echo'
	assert_contains "$output" 'sys_enter_execve filename="/bin/true" argv=["/bin/true", "a", "b"]'
	assert_lacks "$output" /bin/echo
	assert_contains "$output" '"count":2'
}

@test "its fields are cast, followed and added up" {
	run -0 "$PROBE" -e 'sock:inet_sock_set_state newstate daddr ((struct sock *)skaddr)->__sk_common.skc_dport next=(dport + 1) daddr[0]' \
		-e 'sched:sched_process_exec filename current->comm' -t -- "${CONNECT[@]}"
	assert_contains "$output" 'newstate=TCP_CLOSE daddr=127.0.0.1 skc_dport=9 next=10 daddr_1=127'
	assert_matches "$output" 'filename="/[a-z/]*bash" comm="bash"'
	run -0 "$PROBE" -e 'sys_enter_chdir filename:ustring' --count --by filename --json -- bash -c 'cd /; cd /'
	assert_matches "$output" '"count":2.*"filename":"/"|"filename":"/".*"count":2'
}

@test "what --if and --by name is fetched unasked" {
	run -0 "$PROBE" -e sock:inet_sock_set_state -e 'sys_enter_connect fd' --count --json \
		--by '((struct sock *)skaddr)->sk_mark,current->comm' \
		--if '(daddr == "127.0.0.1" && newstate == TCP_SYN_SENT) || uservaddr->sa_family == 2' -- "${CONNECT[@]}"
	assert_matches "$output" 'inet_sock_set_state","count":1,[^}]*sk_mark":0,"current->comm":"bash"'
	assert_contains "$output" 'sys_enter_connect","count":1,'
}

@test "a system call with arguments is still timed" {
	"$PROBE" -e 'sys_enter_clock_nanosleep ns=rqtp->tv_nsec,sys_exit_clock_nanosleep' --latency --by ns \
		--json -o "$OUT" -- sleep 0.2
	jq -se 'length == 1 and (.[0] | .count == 1 and .by.ns == 2e8 and .min_ns >= 2e8)' "$OUT"
}

@test "what a tracepoint lacks is explained" {
	run ! "$PROBE" -n -t -e 'sched:sched_switch nosuch'
	assert_contains "$output" 'Its fields are: prev_comm, prev_pid'
	run ! "$PROBE" -n -t -e 'sched:sched_switch %di'
	assert_contains "$output" 'no registers'
}
