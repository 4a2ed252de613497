# Probes that fire in 32-bit x86 programs.
# shellcheck disable=SC2016 # these dollars are probe's
load ../lib/common
load ../lib/live
load ../lib/portable

setup() {
	cd "$FIXTURES/portable" || return
}

teardown() {
	end_live_test
}

@test "i386: arguments, locals, results, markers, IFUNC and C++ exits" {
	traces_values i386
	traces_values i386 --attach link
	traces_values i386-O0
}

@test "i386: wide numbers, chains of pointers, arrays of strings and arguments in registers" {
	local program
	for program in narrow-i386{,-O0,-clang}; do
		run -0 "$PROBE" -x "./$program" -a 'scale%return factor:s8 amount unit list->next->name list->next->weight $retval' \
			-a 'local second' -a 'count words:string[]' -a 'measure +0($arg1):string' \
			--trace --json -o "$OUT" -- "./$program" word
		assert_equal "$(values)" "\
scale__return factor:-3,amount:12884901888,unit:5,name:last,weight:-1099511627776,retval:-38654705664
local second:3
count words:[./$program,word]
measure arg1:word"
	done
}

@test "i386: calls are timed once each, with a struct for a result and with return probes too" {
	local option
	for option in --no-inlines --return-probes; do
		run -0 "$PROBE" -x ./i386 -a weigh -a by_value -a framed "$option" --latency --json -o "$OUT" -- ./i386
		assert_equal "$(jq -r '"\(.event) \(.count)"' "$OUT" | cut -d: -f2 | sort | xargs)" 'by_value 1 framed 1 weigh 2'
	done
}

@test "i386: stacks unwind from the program, and from the kernel through the vDSO" {
	# Linux warns if it samples a 32-bit stack near the end of memory, where fixed addresses put it.
	printf -v PADDING %20000s '' && export PADDING
	run -0 "$PROBE" -x ./i386 -a 'weigh factor' --if 'factor == 1' --trace --stack -- ./i386
	assert_matches "$output" 'weigh at [^ ]*main.c.*framed at [^ ]*main.c.*main at [^ ]*main.c.*_start'
	run -0 "$PROBE" -a do_nanosleep --trace --stack -- ./narrow-i386 word
	assert_matches "$output" 'do_nanosleep.*usleep.*sleeps at [^ ]*narrow.c.*main at [^ ]*narrow.c'
}

@test "i386: libc is the command's own, and a call that jumps into it is timed" {
	run -0 "$PROBE" -x libc -a 'malloc size=$arg1:u32' --if 'size == 12345' --count --json -o "$OUT" -- ./narrow-i386 word
	assert_equal "$(sum_of count)" 1
	run -0 "$PROBE" -x ./narrow-i386-O0 -a measure -x libc -a usleep -a strlen --latency --json -o "$OUT" -- ./narrow-i386-O0 word
	assert_equal "$(jq -r 'select(.count > 0) | .event' "$OUT" | cut -d: -f2 | sort -u | xargs)" 'measure strlen usleep'
}

@test "i386: kept probes fire" {
	"$PROBE" -q -x ./i386 -a 'ten a i s=$stack10:s32' -a 'parse%return r=$retval:s32'
	: >"$TRACEFS/trace"
	echo 1 >"$TRACEFS/events/probe_i386/enable"
	run -0 ./i386
	assert_matches "$(<"$TRACEFS/trace")" 'ten: [^ ]* a=1 i=-9 s=10.* r=4.* r=5'
	assert_contains "$("$PROBE" -l ten)" 'main.c in'
}
