#!/usr/bin/env bats
# Optimised Lua against gcov's counts of a plain build: the quick part of `make bench-counts`.
# shellcheck disable=SC2016

load ../lib/common

# on_lua BUILD ARG...: leaves the report in $REPORT.
on_lua() {
	REPORT=$BATS_TEST_TMPDIR/report
	cd "$FIXTURES/lua/$1" || return
	"$PROBE" -x ./app -o "$REPORT" "${@:2}" -- ./app "$ROOT/bench/counts/work.lua" >/dev/null
}

# Runs a jq filter on the report's rows, with gcov's counts in $truth.
query() {
	jq -cs --slurpfile all "$FIXTURES/lua/truth.json" "\$all[0] as \$truth | $1" "$REPORT"
}

# bats test_tags=slow
@test "counts: a call with no one entry, a line with two markers, and one with no row are right" {
	local build
	for build in gcc clang; do
		on_lua $build -q -a call=simpleexp -a twice=lapi.c:549 -a rowless=lparser.c:1014 --count --json
		assert_equal "$(query 'sort_by(.event) | map(.count)')" "$(query '[$truth.functions.simpleexp,
			($truth.statements + $truth.others | .["source-lua5.4/src/" + ("lparser.c:1014", "lapi.c:549")])]')"
	done
}

@test "counts: a statement with no code is counted at a neighbour, and has no values" {
	on_lua clang -a lparser.c:1690 --count --json 2>"$BATS_TEST_TMPDIR/notes"
	assert_contains "$(<"$BATS_TEST_TMPDIR/notes")" 'lparser.c:1690 has no code of its own, so it is probed at line'
	assert_equal "$(query 'map(.count)')" "$(query '[($truth.statements + $truth.others)["source-lua5.4/src/lparser.c:1690"]]')"
	run ! on_lua clang -a 'lparser.c:1690 ls' --trace
	assert_contains "$output" 'That line has no code of its own. The nearest'
}

@test "counts: a call that has left no code is counted at its statement, for the class of its object" {
	local app
	for app in "$FIXTURES"/erased-{g++,clang++}; do
		run -0 "$PROBE" -x "$app" -a box=Box::sides -a ring=Ring::sides --count --json -o "$BATS_TEST_TMPDIR/report" -- "$app"
		assert_equal "$(jq -cs 'map([.count, .exact])' "$BATS_TEST_TMPDIR/report")" '[[15,false],[5,false]]'
	done
	on_lua gcc -a checklimit -a getlocalvardesc --count --json
	assert_equal "$(query 'map(.count)')" "$(query '[$truth.functions | .getlocalvardesc, .checklimit]')"
}

@test "counts: such a call is not guessed from a condition, a macro or a source that has changed" {
	local app=$FIXTURES/erased-g++ name
	run -0 "$PROBE" -x "$app" -a version --count -- "$app"
	assert_matches "$output" '~6 +probe_erased:version.*counted at the statements'
	for name in sometimes unchecked 'version %di'; do
		run ! "$PROBE" -x "$app" -a "$name" --count -n
		assert_contains "$output" 'not found'
	done
	sed 's/^int main/\n&/' "$ROOT/tests/programs/erased.cc" >"$BATS_TEST_TMPDIR/erased.cc"
	run ! "$PROBE" -x "$app" -s "$BATS_TEST_TMPDIR" -a version --count -n
	cp "$ROOT/tests/programs/erased.cc" "$BATS_TEST_TMPDIR"
	run -0 "$PROBE" -x "$app" -s "$BATS_TEST_TMPDIR" -a version --count -n
}

@test "counts: a value is unavailable if the debug data has missed a store to it" {
	run -0 "$PROBE" -x "$FIXTURES/stale" -D 'stale.c:18 count' -D 'stale.c:21 untouched'
	assert_matches "$output" 'count=\\0.*untouched=\\9'
	run ! "$PROBE" -x "$FIXTURES/stale" -D 'stale.c:21 count'
	assert_contains "$output" 'changed it through a pointer'
	run "$PROBE" -x "$FIXTURES/libpugixml.so" -D 'zero_terminate_buffer size'
	assert_lacks "$output" 'size=\0'
	assert_contains "$output" 'size is unavailable'
	run ! "$PROBE" -x "$FIXTURES/lua/lto/app" -D 'luaK_settablesize asize'
	assert_contains "$output" 'has dropped the store'
}

# bats test_tags=slow
@test "counts: a parameter has the plain build's values, or is unavailable" {
	local build values=() known='map(select(.by.b | numbers) | {(.by.b | tostring): .count}) | add'
	for build in plain gcc clang; do
		on_lua $build -q -a 'luaK_codeABCk b' --count --by b --json
		values+=("$(query "$known")")
	done
	assert_equal "$(jq -cs '.[0] as $true | .[1:] | map([add > 50, all(to_entries[]; .value <= $true[.key])])' \
		<<<"${values[*]}")" '[[true,true],[true,true]]'
}

# bats test_tags=slow
@test "counts: the parser's statements are right or marked, and most of the right ones are not marked" {
	local build
	for build in gcc clang; do
		on_lua $build -q -L lparser.c --count --json
		assert_equal "$(query 'map(.true = $truth.statements["source-lua5.4/src/lparser.c:\(.line)"] | select(.true)) |
			map(select(.count == .true)) as $right |
			{ enough: (length > 300), right: (($right | length) > 0.88 * length),
			  silent: map(select(.count and .count != .true and .exact != false).line),
			  few_marks: (($right | map(select(.exact == false)) | length) < 0.45 * ($right | length)) }')" \
			'{"enough":true,"right":true,"silent":[],"few_marks":true}'
	done
}

@test "counts: rounds that the optimiser has merged are marked, and a plain loop's are not" {
	local app=$FIXTURES/merged_rounds
	run -0 --separate-stderr "$PROBE" -x "$app" -a vectorised=add:3 -a memset=clear:3 -a recursion=factorial \
		-a plain=print:3 -a opening=length --count --json -- "$app"
	assert_equal "$(jq -sc 'map(objects | {(.event | sub(".*:"; "")): (if .exact == false then "~" else .count end)}) |
		add | [.vectorised, .memset, .recursion, .plain, .opening]' <<<"$output")" '["~","~","~",5,1]'
}

@test "counts: a mark is said once by a trace and by a kept add, and is replayed" {
	local file=$BATS_TEST_TMPDIR/recording reason='is not exact: the optimiser has split it over several paths'
	run -0 on_lua gcc -a simpleexp -a luaY_parser --trace --record "$file"
	assert_equal "$(grep 'not exact' <<<"$output" | cut -d, -f1)" "The probe on simpleexp $reason"
	run -0 "$PROBE" --replay "$file" --count
	assert_matches "$output" $' ~[0-9]+  probe_app:simpleexp\n +[0-9]+  probe_app:luaY_parser\n'"~ probe_app:simpleexp $reason"
	run -0 --separate-stderr "$PROBE" --replay "$file" --count --json
	assert_equal "$(jq -sc 'map(.exact)' <<<"$output")" '[false,null]'
	run -0 "$PROBE" -n -x "$FIXTURES/lua/gcc/app" -a simpleexp -a luaY_parser
	assert_equal "$(grep 'not exact' <<<"$output" | cut -d, -f1)" "The probe on simpleexp $reason"
}

@test "counts: functions that gcc has merged are marked, and so is a setter whose store may be dead" {
	local app marks='map(objects | {(.event | sub(".*:"; "")): .reason}) | add'
	run -0 --separate-stderr "$PROBE" -x "$FIXTURES/traceless-gcc" -a one_twin -a 'other_twin %di' --count --json -o "$BATS_TEST_TMPDIR/report" -- "$FIXTURES/traceless-gcc"
	assert_equal "$(jq -sr "$marks | .one_twin" "$BATS_TEST_TMPDIR/report")" 'it shares its code with other_twin'
	assert_contains "$(jq -sr "$marks | .other_twin" "$BATS_TEST_TMPDIR/report")" 'gcc has merged it'
	run -0 "$PROBE" -x "$FIXTURES/traceless-gcc" -a other_twin --count -- "$FIXTURES/traceless-gcc"
	assert_matches "$output" '~2 +probe_traceless:other_twin'
	for app in "$FIXTURES"/traceless-{gcc,clang}; do
		run -0 "$PROBE" -x "$app" -a 'set_first n' --count -- "$app"
		assert_contains "$output" 'set_first is not exact: its function only stores'
		run -0 "$PROBE" -x "$app" -a set_first --count -- "$app"
		assert_matches "$output" '~2 +probe_traceless:set_first'
	done
}

@test "counts: a parameter that an inlined function assigns at once is the argument, or unavailable" {
	local app=$FIXTURES/traceless-gcc definition
	run -0 "$PROBE" -x "$app" -a 'skip steps' -a 'limit_to limit' --trace -- "$app"
	assert_matches "$output" 'steps=2.*limit=1024'
	for definition in 'skip steps' 'limit_to limit'; do
		run ! "$PROBE" -x "$FIXTURES/traceless-clang" -D "$definition"
		assert_contains "$output" 'may have assigned to it before its first instruction'
	done
}

@test "counts: a stack slot is no value if it is not yet stored, or if the debug data lacks its load" {
	run -0 "$PROBE" -x "$FIXTURES/traceless-gcc" -a 'widened wide' --trace -- "$FIXTURES/traceless-gcc"
	assert_contains "$output" 'wide=1'
	run ! "$PROBE" -x "$FIXTURES/traceless-clang" -a 'widened wide' --trace -- "$FIXTURES/traceless-clang"
	assert_contains "$output" 'may mistake a stack slot for the value in it'
	run ! "$PROBE" -x "$FIXTURES/jimsh" -D 'Jim_FormatString objc'
	assert_contains "$output" 'has not been stored yet'
}

@test "counts: the lines after a local class are not those of its method" {
	run -0 --separate-stderr "$PROBE" -x "$FIXTURES/local_class" -a local_class.cc:13 --count --json \
		-o "$BATS_TEST_TMPDIR/report" -- "$FIXTURES/local_class" </dev/null
	assert_equal "$(jq -sc 'map([.event, .count])' "$BATS_TEST_TMPDIR/report")" '[["probe_local_class:main",3]]'
}

@test "counts: a call that falls into an equal one, which gcc has merged it with, counts once" {
	echo 'for (var i = 0; i < 5; i++) Object("a literal");' >"$BATS_TEST_TMPDIR/five.js"
	run -0 --separate-stderr "$PROBE" -x "$FIXTURES/mujs" -a jsV_newstring --count --json -- \
		"$FIXTURES/mujs" "$BATS_TEST_TMPDIR/five.js"
	assert_equal "$(jq .count <<<"$output")" 5
}

@test "counts: with no source, a parameter that the debug data computes is unavailable" {
	run ! "$PROBE" -x "$FIXTURES/sourceless" -a 'count_down left' --trace -- "$FIXTURES/sourceless"
	assert_contains "$output" 'may have assigned to it before its first instruction'
}

@test "counts: a parameter is read past an instruction that was hoisted ahead of the argument" {
	local level values=()
	cd "$BATS_TEST_TMPDIR"
	for level in O0 O2; do
		run -0 --separate-stderr "$PROBE" -x "$FIXTURES/byacc/$level" -a 'get_state symbol' --count --by symbol \
			--json -- "$FIXTURES/byacc/$level" "$FIXTURES/byacc/grammar.y"
		values+=("$(jq -sc 'map([.by.symbol, .count]) | sort' <<<"$output")")
	done
	assert_equal "$(jq 'map(.[1]) | add' <<<"${values[0]}")" 250
	assert_equal "${values[1]}" "${values[0]}"
}
