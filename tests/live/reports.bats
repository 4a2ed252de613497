#!/usr/bin/env bats
# What each report shows of known work. Documentation/live.md, timing.md and json.md describe them.
# guests: 6.12 (6.1)

load ../lib/common

APP=$FIXTURES/reports

teardown() {
	remove_all_probes
}

# report ARGUMENT...: leaves the report in $output.
report() {
	run -0 --separate-stderr scattered "$PROBE" -x "$APP" "$@"
}

# query FILTER: runs jq over the array of the report's objects.
query() {
	jq -crs "$1" <<<"$output"
}

# The report without times, PIDs and the spaces that align them.
steady() {
	sed -E 's/^ +[0-9]+\.[0-9]{6} //; s/^ +[0-9.]+ [num]?s  //; s/^ {11}//; s/^reports [0-9/]+ */reports /
		s/ <[0-9.]+ [num]?s>$//; s/ $//' <<<"$output"
}

# line_of MARK: the line of the program that is marked "at MARK".
line_of() {
	grep -n "/\* at $1 \*/" "$ROOT/tests/programs/reports.c" | cut -d: -f1
}

@test "reports: typed values, faults and hostile bytes, in text and JSON" {
	local definition="typed%return delta state flag text:string job=*job \$retval"
	report -a "$definition" -t -- "$APP" typed
	assert_equal "$(steady)" 'reports probe_reports:typed__return delta=-3 state=BUSY flag=true text="a\"b\n\x1b[2J\xff" job={id=7, state=BUSY, delta=-2, urgent=1, name="gc", sizes=[1, -1]} retval=-6
reports probe_reports:typed__return delta=4 state=9 flag=false text=(fault) job=(fault) retval=8'
	report -a "$definition" -t --json -- "$APP" typed
	assert_equal "$(query '.[] | .args, .notes')" '{"delta":-3,"state":"BUSY","flag":true,"text":"a\"b\n\u001b[2J\\xff","job":{"id":7,"state":"BUSY","delta":-2,"urgent":1,"name":"gc","sizes":[1,-1]},"retval":-6}
null
{"delta":4,"state":9,"flag":false,"text":null,"job":null,"retval":8}
{"text":"fault","job":"fault"}'
}

@test "reports: --if finds the open that fails, with its error's name" {
	report --kernel -a "do_sys_openat2%return filename:ustring \$retval" -t \
		--if 'retval == -ENOENT && filename ~ "/no*"' -- "$APP" open /nowhere
	assert_equal "$(steady)" 'reports probe:do_sys_openat2__return filename="/nowhere" retval=-2 (ENOENT)'
}

@test "reports: counts by key over threads, with an event that has no hits" {
	report -a 'item size' -a fib --count --by size,comm -- "$APP" items 100
	assert_equal "$output" 'COUNT  EVENT               size  comm
  270  probe_reports:item  16    reports
   30  probe_reports:item  4096  reports
    0  probe_reports:fib'
	report -a 'item size' --count --by size --if 'size > 16' --json -- "$APP" items 100
	assert_equal "$output" '{"type":"count","event":"probe_reports:item","count":30,"by":{"size":4096}}'
}

@test "reports: an unknown name is refused before the command runs or -o is touched" {
	echo kept >"$BATS_TEST_TMPDIR/out"
	run ! "$PROBE" -x "$APP" -a 'item size' -c --by siez -o "$BATS_TEST_TMPDIR/out" -- echo ran
	assert_contains "$output" 'Did you mean size?'
	assert_lacks "$output" ran
	assert_equal "$(<"$BATS_TEST_TMPDIR/out")" kept
}

@test "reports: latency is right under recursion and threads" {
	report -a 'fib n' --latency --by n --json -- "$APP" fibs 6
	assert_equal "$(query 'sort_by(.by.n) | map(.count)')" '[15,24,15,9,6,3,3]'
	assert_equal "$(query 'map(.count == ([.buckets[].count] | add)) | all')" true
	# Each fib(6) holds a fib(5) and a fib(4).
	assert_equal "$(query 'sort_by(.by.n) | .[6].total_ns > .[5].total_ns + 3 * .[4].min_ns')" true
}

@test "reports: percentiles tell the one slow call from the rest" {
	report -a nap --latency --json -- "$APP" naps 900
	assert_equal "$(query '.[] | [.count, .min_ns >= 20e6, .p50_ns < 400e6, .p99_ns >= 900e6]')" '[10,true,true,true]'
}

@test "reports: a tree holds the program's and the kernel's calls, and marks the failure" {
	report -a 'middle n' -a 'leaf n' --kernel -a __x64_sys_close --graph --if 'n == 1' -- "$APP" stack
	assert_equal "$(steady)" 'reports
middle(n=1) = -2
  leaf(n=1) = -1'
	report -a middle -a leaf --kernel -a __x64_sys_close --graph -- "$APP" stack
	assert_contains "$(steady)" 'middle() = -2
  leaf() = -1
    __x64_sys_close() = -9 (EBADF)  <- fails here'
}

@test "reports: a call left by longjmp is a missed return, and the others keep their values" {
	report -a 'guard n' -a 'leap n' --graph -- "$APP" leaps
	assert_equal "$(steady)" 'reports
guard(n=0) = 0
  leap(n=0)
guard(n=1) = -1
  leap(n=1) (no return)
guard(n=2) = 2
  leap(n=2)
Lost 1 hit: missed return'
}

@test "reports: a stack at an entry, without frame pointers, has its caller and inlined frames" {
	report -a leaf -t -g --json -- "$APP" stack
	assert_equal "$(query '.[0].stack[1:4][] | "\(.function) \(.line) \(.inlined)"')" "tucked $(line_of tucked) true
middle $(line_of middle) null
main $(line_of main) null"
	assert_equal "$(query '.[0].stack | .[0].function, .[-1].function')" $'leaf\n_start'
}

@test "reports: stacks pass through signal handlers and other return probes" {
	report -a leaf -c --by comm,stack --folded -- "$APP" signal
	assert_matches "$output" '^reports;_start;.*;main;.*;<signal>;on_signal;middle;tucked;leaf 1$'
	report -a "fib%return n \$retval" -c -g --folded --if 'n == 0' -- "$APP" fib 3
	assert_matches "$output" '^_start;.*;main;fib;fib;fib 1$'
}

# bats test_tags=slow
@test "reports: one run has stacks from the kernel, a module and a program" {
	modprobe dummy
	report -a leaf --kernel -a do_sys_openat2 -m dummy -a dummy_setup -c -g --json -- \
		sh -c "'$APP' stack; '$APP' open /nowhere; busybox ip link add dummy9 type dummy"
	rmmod dummy
	local stacks
	stacks=$(query '.[] | [.by.stack[] | "\(.function)@\(.file // .object | sub(".*/"; ""))"] | join(" ")')
	assert_contains "$stacks" 'leaf@reports.c tucked@reports.c middle@reports.c main@reports.c'
	assert_matches "$stacks" $'do_sys_openat2@open.c [^\n]*__x64_sys_openat@open.c [^\n]* main@reports.c'
	assert_contains "$stacks" 'dummy_setup@dummy.c alloc_netdev_mqs@dev.c'
}

# bats test_tags=slow
@test "reports: a terminal gets colour and a table that refreshes, and NO_COLOR is honoured" {
	local command="'$PROBE' -x '$APP' -a nap --latency -- '$APP' naps 2500"
	run -0 env TERM=xterm LANG=C.UTF-8 LC_ALL= script -qec "$command" /dev/null
	(($(grep -c COUNT <<<"$output") >= 2))
	assert_contains "$output" $'\e[36mprobe_reports:nap'
	assert_contains "$output" '█'
	run -0 env TERM=xterm NO_COLOR=1 script -qec "${command/2500/1}" /dev/null
	assert_lacks "$output" $'\e[36m'
}

@test "reports: a full disk is an error" {
	run ! "$PROBE" -x "$APP" -a item -c -o /dev/full -- "$APP" items
	assert_contains "$output" 'Cannot write the report to /dev/full: No space left on device'
}
