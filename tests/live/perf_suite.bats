#!/usr/bin/env bats
# perf's own tests of `perf probe`, run unchanged from the kernel's source package.

load ../lib/common

setup() {
	local shim=$BATS_TEST_TMPDIR/bin/perf
	mkdir "${shim%/*}"
	cat >"$shim" <<-SHIM
		#!/bin/sh
		[ "\$1" = probe ] || exec '$(fetch perf)' "\$@"
		shift
		exec '$PROBE' "\$@"
	SHIM
	chmod +x "$shim"
	export PATH=${shim%/*}:$PATH PERFSUITE_RUN_DIR=$BATS_TEST_TMPDIR
	cd "$(fetch linux-source)/tools/perf/tests/shell/base_probe" || return
}

teardown() {
	remove_all_probes
}

# The scripts exit with 0 when they skip, so their summary is checked too.
passes() {
	run "./$1"
	assert_contains "$output" '## [ PASS ] ##'
	assert_equal "$status" 0
	assert_lacks "$output" 'missing debuginfo'
}

@test "perf's suite: test_basic" {
	passes test_basic.sh
}

# bats test_tags=slow
@test "perf's suite: test_invalid_options" {
	passes test_invalid_options.sh
}

# bats test_tags=slow
@test "perf's suite: test_line_semantics" {
	passes test_line_semantics.sh
}

# bats test_tags=slow
@test "perf's suite: test_adding_blacklisted" {
	passes test_adding_blacklisted.sh
}

# bats test_tags=slow
@test "perf's suite: test_adding_kernel" {
	passes test_adding_kernel.sh
}
