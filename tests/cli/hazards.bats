#!/usr/bin/env bats
# Probes and outputs that would harm a program or the kernel.

load ../lib/common

HAZARDS=$FIXTURES/hazards

# kinds FILE FUNCTION...: prints r for each that keeps a return probe, and p for one probed at its exits.
kinds() {
	local name
	for name in "${@:2}"; do
		"$PROBE" -x "$1" -D "$name%return \$retval" | cut -c 1 | sort -u
	done | tr -d '\n'
}

@test "return probes: a plain C program keeps them all" {
	assert_equal "$(kinds "$HAZARDS/reach-PLAIN" leaf asks_parent allocates has_array prints waits dispatches)" rrrrrrr
}

@test "return probes: beside a danger, only functions whose whole reach is known keep them" {
	local danger
	for danger in SWITCH CONTEXT CANCEL PLUGIN BACKTRACE; do
		assert_equal "$danger $(kinds "$HAZARDS/reach-$danger" leaf asks_parent allocates has_array)" "$danger rrrr"
		assert_equal "$danger $(kinds "$HAZARDS/reach-$danger" danger prints waits dispatches)" "$danger pppp"
	done
}

@test "return probes: with a signal stack, not even a leaf keeps one" {
	assert_equal "$(kinds "$HAZARDS/reach-SIGNAL_STACK" leaf prints)" pp
}

@test "return probes: a library may be in any program" {
	assert_equal "$(kinds "$HAZARDS/libreach.so" leaf asks_parent allocates waits dispatches)" rrrpp
	assert_equal "$(kinds libc malloc free inet_pton getenv read pause fclose)" rrrrppp
}

# lands DEFINITION SYMBOL: the probe goes to that symbol.
lands() {
	run -0 "$PROBE" -x "$HAZARDS/nops" -D "$1"
	assert_matches "$output" ":0x$(nm "$HAZARDS/nops" | sed -n "s/^0*\(.*\) t $2\$/\1/p")\$"
}

@test "no-ops: a uprobe moves off one of five bytes" {
	lands nops.c:10 past_line
	lands %sdt_nops:marker past_marker
	lands at_entry past_entry
	lands at_entry%return past_entry
}

@test "no-ops: with no neighbour, it stays only where the red zone is empty" {
	lands before_loop before_loop
	run ! "$PROBE" -x "$HAZARDS/nops" -D hemmed_in+4
	assert_contains "$output" 'no equivalent one beside it'
}

# is_refused FILE WORDS...: the run is refused, and the file stays as it was.
is_refused() {
	local before
	before=$(cksum <"$1")
	run -129 "$PROBE" -n -x ./app -a leaf --count "${@:2}"
	assert_contains "$output" 'would overwrite'
	assert_equal "$(cksum <"$1")" "$before"
}

@test "outputs: no ELF file is written over, by any name" {
	local option name
	cd "$BATS_TEST_TMPDIR"
	cp "$HAZARDS/reach-PLAIN" app
	cp "$HAZARDS/libreach.so" library
	xz <library >module.ko.xz
	ln app hard
	ln -s app soft
	for option in -o --record; do
		for name in app hard soft /dev/fd/8 library module.ko.xz; do
			is_refused "$name" "$option" "$name" 8<app
		done
	done
	echo earlier >data
	cp app data.old
	is_refused data.old --record data
}

@test "outputs: nor a script, the definitions, or each other" {
	cd "$BATS_TEST_TMPDIR"
	cp "$HAZARDS/reach-PLAIN" app
	echo prints >text
	chmod +x text
	is_refused text -o text -- ./text
	is_refused text -o text -- sh text
	is_refused text -o text --from text
	ln -s new dangling
	is_refused app -o ./new --record new
	is_refused app -o dangling --record new
	[[ ! -e new ]]
	"$PROBE" -n -x ./app -a leaf --count -o text --record new -- ./app
}

@test "return probes: a large compressed debug file is not inflated for an exported function" {
	local file=$BATS_TEST_TMPDIR/large

	head -c 36M /dev/urandom | base64 >"$file.info"
	objcopy --update-section .debug_info="$file.info" "$HAZARDS/reach-PLAIN" "$file"
	objcopy --compress-debug-sections=zstd "$file"
	run -0 "$PROBE" -x "$file" -D 'main%return'
	assert_contains "$output" '--inlines reads the debug data'
	assert_equal "${lines[-1]##*:}" "$("$PROBE" -x "$HAZARDS/reach-PLAIN" -D 'main%return' | sed 's/.*://')"
	run ! "$PROBE" -x "$file" --inlines -D 'main%return'
	assert_contains "$output" 'its debug data is invalid'
}
