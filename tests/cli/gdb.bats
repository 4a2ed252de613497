#!/usr/bin/env bats
# The sites of a seeded sample of functions and lines, against gdb's. SEED and SAMPLE draw others.

load ../lib/common
load ../lib/gdb

# bats test_tags=slow
@test 'sites agree with gdb in vmlinux' {
	hold_against_gdb sites "$(fetch 6.12)/vmlinux"
}

@test 'sites agree with gdb in libc' {
	hold_against_gdb sites /lib/x86_64-linux-gnu/libc.so.6
}

@test 'sites agree with gdb in python3.11' {
	hold_against_gdb sites /usr/bin/python3.11
}

@test 'sites agree with gdb in libstdc++' {
	hold_against_gdb sites /usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6
}
