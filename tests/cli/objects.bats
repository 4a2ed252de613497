#!/usr/bin/env bats
# What --bpf checks before it touches the kernel. -n ends each run there.

load ../lib/common

setup() {
	cd "$FIXTURES" || return
}

# refuses SETTING MESSAGE
refuses() {
	run ! "$PROBE" -n --bpf "$BATS_TEST_TMPDIR/maps.o" -e out=bpf-output --set "$1"
	assert_contains "$output" "--set $1: $2"
}

# with_section NAME: builds $BATS_TEST_TMPDIR/section.o
with_section() {
	clang -O2 -target bpf -xc -c -o "$BATS_TEST_TMPDIR/section.o" - <<-EOF
		__attribute__((section("$1"))) int first(void) { return 1; }
		__attribute__((section("${2:-kprobe/vfs_read}"))) int second(void) { return 1; }
	EOF
	run "$PROBE" -n --bpf "$BATS_TEST_TMPDIR/section.o"
}

@test "objects: each fault of a --set has its own message" {
	cp bpf/maps.bpf.o "$BATS_TEST_TMPDIR/maps.o"
	refuses table.value=1 'Invalid config option'
	refuses maps.table.colour=1 "Invalid map option 'colour'"
	refuses map:tabel.value=1 "Target map 'tabel' doesn't exist."$'\nDid you mean table?'
	refuses maps.table.value 'Config value not set'
	refuses maps.hash.value=1 "Wrong map type: 'hash' has the type hash"
	refuses maps.table.event=out "Wrong map type: 'table' has the type array"
	refuses maps.wide.value=1 'Incorrect map value size: 24 bytes'
	refuses maps.events.event=other "Event not found: no -e has the alias 'other'"
	refuses maps.table.value=many "Invalid value: 'many' is not a number"
	refuses maps.table.value=65536 'Invalid value: 65536 does not fit in 16 bits'
	refuses 'maps.table.value[2...6]=1' 'Index too large: 6'
	refuses 'maps.table.value[3...1]=1' 'Invalid indexes'
}

@test "objects: terms end at a semicolon or a newline, and a pattern is no term" {
	with_section 'exec=./orders;inlines=off\nat=take;orders_taken++*'
	assert_equal "$status $output" '0 '
	with_section 'exec=./orders\ncolour=red\nprice'
	assert_matches "$output" "program first in SEC.*There is no term 'colour'"
	with_section 'exec=./orders;inlines=perhaps;price'
	assert_contains "$output" "inlines takes yes or no, not 'perhaps'"
	with_section 'exec=./orders;prize'
	assert_matches "$output" 'program first in SEC.*prize'
}

@test "objects: an event's name is taken twice only with force" {
	with_section 'exec=./orders;one=price' 'exec=./orders;one=take'
	assert_contains "$output" "The event name 'one' is taken"
	with_section 'exec=./orders;one=price' 'exec=./orders;force=yes;one=take'
	assert_equal "$status $output" '0 '
}

@test "objects: legacy maps, other files and cut files are explained" {
	run ! "$PROBE" -n --bpf bpf/legacy.bpf.o
	assert_matches "$output" 'legacy "maps" section.*SEC\("\.maps"\)'
	run ! "$PROBE" -n --bpf orders
	assert_contains "$output" 'not a BPF object'
	head -c 900 bpf/maps.bpf.o >"$BATS_TEST_TMPDIR/cut.o"
	run ! "$PROBE" -n --bpf "$BATS_TEST_TMPDIR/cut.o"
	assert_contains "$output" damaged
}

@test "objects: BTF that refers to no type is damage, and no crash" {
	local btf file=$BATS_TEST_TMPDIR/bad.o

	# The first type is the pointer that a map's first member is. Its third word is its target.
	cp bpf/maps.bpf.o "$file"
	btf=$(readelf -SW "$file" | sed -nE 's/.* \.BTF +PROGBITS +[0-9a-f]+ ([0-9a-f]+) .*/\1/p')
	printf '\377\377' | dd of="$file" bs=1 seek=$((0x$btf + 24 + 8)) conv=notrunc status=none
	run -182 "$PROBE" -n --bpf "$file"
	assert_contains "$output" 'bad.o is damaged'
}
