#!/usr/bin/env bats
# The check of `make lint` that keeps the folders in layers.

load ../lib/common

setup() {
	TREE=$BATS_TEST_TMPDIR/tree
	LINT=$BATS_TEST_DIRNAME/../lint-layers
	mkdir -p "$TREE/arch"
	include cmd/main.c util/target/target.h
	include util/target/dwarf/units.c util/target/target.h
}

# include FILE HEADER
include() {
	mkdir -p "$(dirname "$TREE/$1")"
	echo "#include \"$2\"" >>"$TREE/$1"
}

@test "lint-layers: includes that go down pass" {
	run -0 "$LINT" "$TREE"
	assert_equal "$output" ''
}

@test "lint-layers: an include that goes up fails" {
	include util/base/log.c util/report/output.h
	run -1 "$LINT" "$TREE"
	assert_equal "$output" 'util/base/log.c:1: base is below report, but includes util/report/output.h'
}

@test "lint-layers: a circle through subfolders fails" {
	include util/target/target.c util/target/file/elf_file.h
	run -0 "$LINT" "$TREE"
	include util/target/file/elf_file.c util/target/dwarf/units.h
	run -1 "$LINT" "$TREE"
	assert_contains "$output" 'util/target/dwarf leads back to util/target/file'
}

@test "lint-layers: a folder without a rank fails" {
	include util/misc/misc.c util/base/log.h
	run -1 "$LINT" "$TREE"
	assert_contains "$output" 'util/misc: not a layer'
}
