#!/usr/bin/env bats
# An error names its cause, and the spelling that it advises works.

load ../lib/common

@test "advice: a function of a file, in another tool's spelling" {
	local point words
	for point in "$FIXTURES/busy:work" "uprobe:$FIXTURES/busy:work" "uretprobe:$FIXTURES/busy:work" libc:malloc; do
		run ! "$PROBE" -D "$point"
		assert_lacks "$output" 'line number'
		read -ra words < <(sed -n 's/.*use: //; T; s/ -a / -D /p' <<<"$output")
		run -0 "$PROBE" "${words[@]}"
		assert_matches "$output" '^[pr]:probe_(busy|libc)/(work|malloc)'
	done
	run ! "$PROBE" -D busy.c:work
	assert_contains "$output" 'line number'
}

@test "advice: a system call goes by the name that the kernel uses" {
	run ! "$PROBE" -k "$(fetch 6.12)/vmlinux" -D sys_stat%return
	assert_contains "$output" 'use: -a __x64_sys_newstat%return'
	assert_contains "$output" 'use: -e syscalls:sys_exit_newstat -t'
}

@test "advice: names are demangled, unless they were typed or are asked for mangled" {
	local mangled=_ZNSt6locale7classicEv
	run ! "$PROBE" -x libstdc++ -D std::locale::classic+1
	assert_contains "$output" 'start at std::locale::classic()+0 and'
	run -0 "$PROBE" -x libstdc++ -D 'std::locale::classic()+0'
	run ! "$PROBE" -x libstdc++ -D "$mangled+1"
	assert_contains "$output" "start at $mangled+0 and"
	run ! "$PROBE" -x libstdc++ --no-demangle -D std::locale::classic+1
	assert_contains "$output" "start at $mangled+0 and"
}

@test "advice: pasted look-alikes are named, and other scripts are left alone" {
	run ! "$PROBE" -x "$FIXTURES/busy" -D $'work\xc2\xa0number'
	assert_contains "$output" 'In work<U+00A0>number, U+00A0 is not a plain space.'
	run ! "$PROBE" -x "$FIXTURES/busy" $'--tra\xe2\x80\x93ce'
	assert_contains "$output" 'In --tra<U+2013>ce, U+2013 is not a plain -.'
	run ! "$PROBE" -x "$FIXTURES/busy" -D $'\xe2\x80\x98wo\xe2\x80\x8brk'
	assert_contains "$output" "U+2018 is not a plain ', U+200B is invisible."
	run ! "$PROBE" -x "$FIXTURES/busy" -D $'w\xd0\xberk'
	assert_contains "$output" 'U+043E is not a plain o.'
	run ! "$PROBE" -x "$FIXTURES/busy" -D работа
	assert_lacks "$output" U+
}
