#!/usr/bin/env bats
# The values in a running program, against gdb's. SEED and SAMPLE draw other sites.

load ../lib/common
load ../lib/gdb

# bats test_tags=slow
@test 'values agree with gdb in a running python3.11' {
	SAMPLE=${SAMPLE:-150} hold_against_gdb values /usr/bin/python3.11
}
