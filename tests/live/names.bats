#!/usr/bin/env bats
# Reports say which function ran: among namesakes, under overlapping definitions, in shared code.

load ../lib/common

NAMES=$FIXTURES/names

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	remove_all_probes
}

# report PROGRAM ARGUMENT...: probes and runs it, and leaves the report in $output.
report() {
	local program=$NAMES/$1
	shift
	run -0 --separate-stderr "$PROBE" -x "$program" "$@" -- "$program"
}

query() {
	jq -crs "$1" <<<"$output"
}

# Each row as FUNCTION=COUNT, with a ~ if it is not exact.
rows() {
	query 'map("\(.function // (.event | sub(".*:"; "")))=\(if .exact == false then "~" else "" end)\(.count)")
		| sort | join("; ")'
}

@test "names: overrides, overloads and instances have rows of their own, under one event" {
	local expected='Circle::area=2; Square::area=1; Square=~1; get(int)=1; get(long)=2; put(char const*)=2; put(int)=1; twice<int>=1; twice<long>=2'

	report cxx -a area -a put -a get -a twice -a Square --count --json --record names.data
	assert_equal "$(rows)" "$expected"
	assert_equal "$(query 'map(.event) | unique | length')" 5
	run -0 "$PROBE" --replay names.data --count --json
	assert_equal "$(rows)" "$expected"
	run -0 "$PROBE" --replay names.data --count
	assert_contains "$output" '2  probe_cxx:area (Circle::area)'
	run -0 "$PROBE" --replay names.data -e area
	assert_matches "$output" 'area \(Square::area\).*area \(Circle::area\)'
}

@test "names: a tree names the override that ran, also if a replay pairs the calls" {
	report cxx -a area -a measure --graph --json
	assert_equal "$(query 'map(select(.depth == 1).function) | join(" ")')" \
		'Square::area Circle::area Circle::area'
	report cxx -a area -a 'area%return' --record names.data
	run -0 "$PROBE" --replay names.data --graph
	assert_matches "$output" 's  Square::area.*s  Circle::area.*s  Circle::area'
}

@test "names: Rust's impls and instances are told apart, and merged functions are marked" {
	report rust -a area -a twice -a left --count --json
	assert_equal "$(rows)" '<shapes::Circle as shapes::Shape>::area=2; <shapes::Square as shapes::Shape>::area=1; left=~2; shapes::twice<f64>=2; shapes::twice<u8>=1'
}

@test "names: static namesakes go by file, and those of two programs by program" {
	report plain -a setup -a clamp --latency --json
	assert_equal "$(rows)" 'clamp=2; setup@disk/util.c=1; setup@net/util.c=2'
	report bare -a setup --count --json
	assert_matches "$(rows)" '^setup@0x[0-9a-f]+=1; setup@0x[0-9a-f]+=2$'
	report plain -a work -x "$NAMES/twin" -a work --graph
	assert_contains "$output" ' plain:work()'
}

@test "names: two lines of one function go by their points" {
	report plain -a main.c:23 -a main.c:24 --count
	assert_matches "$output" 'main \(main.c:23\).*main \(main.c:24\)'
}

@test "names: overlapping definitions give one call, with the arguments of all" {
	report plain -a 'wor* x=m' -a 'work x=n' -a 'work%return' -a labour -a work --graph --json
	assert_equal "$(query 'map([.function, .depth, .args])')" '[["work",0,{"x":3,"x_1":4,"retval":12}]]'
	report plain -a work -a 'wor*' -a labour -a work -a 'work%return' --count --json
	assert_equal "$(rows)" 'work=1; work__return=1'
	report plain -a 'a=work n' -a 'b=work m' --trace --json
	assert_equal "$(query 'map(.event) | sort')" '["probe_plain:a","probe_plain:b"]'
	run ! --separate-stderr "$PROBE" -x "$NAMES/plain" -a work -a 'work missing' --count -- true
	assert_contains "$stderr" missing
}

@test "names: a kernel function that a glob matches too has one row" {
	run -0 --separate-stderr "$PROBE" -a 'ksys_syn?' -a ksys_sync --count --json -- sync
	assert_equal "$(rows)" 'ksys_sync=1'
}

@test "names: folded and merged functions are not exact, and aliases are" {
	report plain -a left -a up -a down -a in -a labour --count --json
	assert_equal "$(rows)" 'down=~2; in=~2; labour=1; left=1; up=~2'
	for program in gold lld; do
		report "$program" -a left -a right -a labour --count --json
		assert_equal "$(rows)" 'labour=1; left=~3; right=~3'
	done
	report lld-bare -a right --count --json
	assert_equal "$(rows)" 'right=~3'
}

@test "names: every report, a replay and a kept add give the other names once" {
	local note='The probe on right is not exact: it shares its code with left.'

	report lld -a right --graph --record names.data
	assert_equal "$(grep -c "$note" <<<"$stderr")" 1
	run -0 "$PROBE" --replay names.data --latency
	assert_matches "$output" $' ~3 .*\n~ probe_lld:right is not exact: it shares its code with left\n'
	run -0 "$PROBE" --replay names.data
	assert_equal "$(grep -c "$note" <<<"$output")" 1
	run -0 "$PROBE" -x "$NAMES/lld" -a right
	assert_contains "$output" "$note"
}

# bats test_tags=slow
@test "names: libc's memcpy counts memmove, while its aliases and the kernel's are exact" {
	run -0 --separate-stderr "$PROBE" -a __x64_sys_getppid -x libc -a memcpy -a malloc -a strchr \
		-a getppid --count --json -- "$NAMES/plain"
	assert_equal "$(query 'map(select(.exact == false) | [.event, .reason])')" \
		'[["probe_libc:memcpy","it shares its code with memmove"]]'
	run -0 --separate-stderr "$PROBE" -x libc -a 'mem[cm][po][yv]*' --count --json -- "$NAMES/plain"
	assert_equal "$(query 'map(select(.count > 0 and .exact == false).event) | sort')" \
		'["probe_libc:memcpy","probe_libc:memmove"]'
}

# bats test_tags=slow
@test "names: what a glob left out is not said to have had no hits" {
	local command=("$PROBE" -a 'rcu_read_unlock_s*' -a 'ksys_syn?' --count)

	run -0 --separate-stderr "${command[@]}" --json --record names.data -- true
	assert_contains "$stderr" 'unsafe to trace'
	assert_equal "$(rows)" 'ksys_sync=0'
	run -0 "$PROBE" --replay names.data --count --json
	assert_equal "$(rows)" 'ksys_sync=0'
	run -0 --separate-stderr "${command[@]}" -- true
	assert_equal "$output" '1 event had no hits'
}

@test "names: a stripped Go program's stacks have lines and inlined calls" {
	local program=$FIXTURES/gopclntab/pie-stripped

	run -0 --separate-stderr "$PROBE" -x "$program" -a main.add --count --stack --json -- "$program"
	assert_equal "$(query '.[0] | [.count, (.by.stack[:4][] | "\(.function):\(.line)")]')" \
		'[3,"main.add:7","main.work:11","main.middle:17","main.main:21"]'
}
