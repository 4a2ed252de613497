#!/usr/bin/env bats
# Sums, histograms, intervals, spans, lines and timelines, on workloads whose answers are known.
# guests: 6.12 (6.1)
# shellcheck disable=SC2016 # $retval is probe's

load ../lib/common
load ../lib/live

QUESTIONS=$FIXTURES/questions

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	end_live_test
}

# ask WORKLOAD ARGUMENT...: leaves the report in $OUT.
ask() {
	local workload=$1
	shift
	"$PROBE" -x "$QUESTIONS" "$@" -o "$OUT" -- "$QUESTIONS" "$workload" 2>"$ERR" || fail "$(<"$ERR")"
}

replay() {
	"$PROBE" --replay "$@" -o "$OUT"
}

answer() {
	jq -crs "$1" "$OUT"
}

# bats test_tags=slow
@test "questions: a sum by key, its largest rows and the rest, in the kernel and from a recording" {
	local expected='[[0,25,1276],[3,25,1255],[null,50,2409]]' way

	for way in $(user_ways); do
		ask values -a take --sum value --by kind --top 2 --json --attach "$way"
		assert_equal "$(answer 'map([.by.kind, .count, .sum])')" "$expected"
	done
	ask values -a 'take kind value' --record values.data
	replay values.data --sum value --by kind --top 2 --json
	assert_equal "$(answer 'map([.by.kind, .count, .sum])')" "$expected"
	replay values.data --sum 'value * 2 + kind' --top 1
	assert_matches "$(<"$OUT")" '100 +10030 +100 +probe_questions:take'
}

# bats test_tags=slow
@test "questions: a histogram of negative and of huge values is the same in the kernel and outside" {
	local value

	for value in size value; do
		ask values -a take --hist "$value" --json
		mv "$OUT" "$value"
		ask values -a take --hist "$value" --json --max-hits 100
		assert_equal "$(<"$OUT")" "$(<"$value")"
	done
	assert_contains "$(<size)" '"sum":55340232221129052157,"mean":553402322211290521,"min":4096,"p50":4096,'
	assert_equal "$(answer '.[0] | [.sum, .min, .max, .buckets[0], (.buckets | map(.count) | add)]')" \
		'[4940,-10,100,{"from":-10,"to":-9,"count":1},100]'
	ask values -a take --hist value
	assert_matches "$(<"$OUT")" ' -15 - +-8 +3 #+.* -7 - +-1 +7 #+.* 0 - +7 +0.* 64 - +127 +37 #+'
}

# bats test_tags=slow
@test "questions: each interval starts afresh, and together they lose nothing" {
	local wanted='map(select(.count > 0) | [.count, .min, .max])'

	ask slow -a take --hist value -i 0.5 --json
	assert_equal "$(answer "$wanted")" '[[1,1001,1001],[1,1002,1002],[1,1003,1003]]'
	assert_equal "$(answer 'map(.interval) == [range(length)] and length >= 5')" true
	ask slow -a 'take value' --record slow.data
	replay slow.data --hist value -i 1 --json
	assert_equal "$(answer "$wanted")" '[[1,1001,1001],[1,1002,1002],[1,1003,1003]]'
	ask flood -a take --sum value --by kind -i 0.1 --json
	assert_equal "$(answer '[(map(.count) | add), (map(.sum) | add), (map(.type) | unique)]')" '[50000,1250025000,["sum"]]'
}

# bats test_tags=slow
@test "questions: spans pair by key across threads, and a recording has those left open" {
	ask requests -a submit --until 'complete status' --key id=request -t --if 'id < 9' --json --record spans.data
	assert_equal "$(answer 'map([.args.status, .pid == .tid]) + [.[1].duration_ns - .[0].duration_ns > 3e8]')" \
		'[[200,true],[500,true],true]'
	assert_contains "$(<"$ERR")" '1 span had not ended'
	replay spans.data --open --count --by id --json
	assert_equal "$(answer 'map([.by.id, .count])')" '[[3,1]]'
	ask requests -a submit --until complete --key id=request --latency --by name --if 'status == 500' --json
	assert_equal "$(answer 'map([.by.name, .count, .min_ns > 3e8])')" '[["slow",1,true]]'
}

@test "questions: --open does not take spans that all ended for no hits" {
	ask calls -a handle --until check --open --count
	assert_contains "$(<"$ERR")" 'No open spans in'
}

# bats test_tags=slow
@test "questions: without a key, a span ends in its own thread" {
	ask requests -a submit --until complete --count --json
	assert_equal "$(answer 'map([.type, .count])')" '[["count",0],["lost",2]]'
	ask lines -a parse --until parse:5 --count --by number --json
	assert_equal "$(answer 'map(select(.by) | .by.number)')" '[5,10]'
}

# bats test_tags=slow
@test "questions: what is allocated and not freed, by stack" {
	ask leaks -a 'allocate%return' --until release --key '$retval=memory' --open --sum bytes --by stack --json
	assert_equal "$(answer 'map([.count, .sum, .by.stack[1].function])')" '[[10,55,"leak"]]'
	"$PROBE" -x libc -a 'malloc%return bytes=$arg1:u64' --until free --key '$retval=$arg1' --open --sum bytes \
		--if 'bytes < 4096' --json -o "$OUT" -- "$QUESTIONS" leaks
	assert_equal "$(answer 'map([.count, .sum])')" '[[10,55]]'
}

# bats test_tags=slow
@test "questions: one tracepoint is both ends of the time off a CPU" {
	"$PROBE" -e sched:sched_switch --until sched:sched_switch --key prev_pid=next_pid --latency \
		--if 'prev_comm == "questions" && duration > 1.4s' --json -o "$OUT" --all -- "$QUESTIONS" slow
	assert_equal "$(sum_of latency)" 3
}

@test "questions: kernel sums, and a glob's events without hits in one line" {
	local copy=(dd if=/dev/zero of=/dev/null bs=3000 count=7 status=none)

	"$PROBE" -a 'vfs_write%return' --sum '$retval' --if 'duration > 0' --json -o "$OUT" -- "${copy[@]}"
	assert_equal "$(answer 'map([.count, .sum])')" '[[7,21000]]'
	"$PROBE" -e 'syscalls:sys_enter_write*' --count -o "$OUT" -- "${copy[@]}"
	assert_matches "$(<"$OUT")" $' 7  syscalls:sys_enter_write\n1 other event had no hits$'
}

@test "questions: what has no duration or is no number is refused, with a way out" {
	run ! "$PROBE" -e sched:sched_switch --latency -- true
	assert_contains "$output" '--until POINT'
	run ! "$PROBE" -x "$QUESTIONS" -a parse:2 --latency -- true
	assert_contains "$output" '--until'
	run ! "$PROBE" -x "$QUESTIONS" -a submit --sum name -- true
	assert_contains "$output" 'name is not an integer'
	run ! "$PROBE" -x "$QUESTIONS" -a submit --until complete --key id -t -- true
	assert_contains "$output" 'START=END'
	run -129 "$PROBE" -x "$QUESTIONS" -a submit --timeline "$QUESTIONS" -- true
	assert_contains "$output" 'would overwrite'
}

# bats test_tags=slow
@test "questions: the source with counts, live and from a recording" {
	local wanted='map(select(.count) | [.relative_line, .count]) | map(select(.[0] | IN(2, 4, 5, 8)))'

	ask lines -L parse --count --json --record lines.data
	assert_equal "$(answer "$wanted")" '[[2,10],[4,2],[5,2],[8,7]]'
	replay lines.data -x "$QUESTIONS" -L parse --count --json
	assert_equal "$(answer "$wanted")" '[[2,10],[4,2],[5,2],[8,7]]'
	ask lines -L parse:4-5 --count
	assert_contains "$(<"$ERR")" 'Attached 2 probes'
	assert_matches "$(<"$OUT")" ' 2 +5 +[[:space:]]+return -EINVAL;'
}

# bats test_tags=slow
@test "questions: a tree shows the lines of the calls that fail, and only those" {
	local line way
	line=$(grep -n 'return -EINVAL' "$ROOT/tests/programs/questions.c" | cut -d: -f1)

	ask lines -a 'parse number' -a 'parse:*' --graph --if 'retval < 0' --json
	assert_equal "$(answer 'map(select(.depth == 0) | .args.number)')" '[5,10]'
	assert_equal "$(answer "map(select(.line == $line) | .depth)")" '[1,1]'
	assert_equal "$(answer "map(select(.line > $line))")" '[]'
	for way in $(user_ways | sed 's/ single//'); do
		ask lines -a 'parse number' -a 'parse:*' --graph --json --attach "$way"
		assert_equal "$(answer 'map(select(.depth == 0)) | length')" 10
	done
	ask lines -a 'parse:*' --count --by line --if "line == $line" --json
	assert_equal "$(answer 'map([.by.line, .count])')" "[[$line,2]]"
	ask lines -a 'parse:* number' -t --if 'number == 5'
	assert_contains "$(<"$OUT")" "probe_questions:parse_L5 (questions.c:$line) number=5"
}

@test "questions: a terminal's table is cut to the screen, and a file's is whole" {
	local command="$PROBE -x $QUESTIONS -a take --count --by value -- $QUESTIONS values"

	script -qec "stty rows 20; $command" /dev/null >"$OUT"
	assert_matches "$(<"$OUT")" '8[0-9] more rows, with 8[0-9] hits'
	assert_equal "$($command | grep -c :take)" 100
}

@test "questions: a glob of source files" {
	ask lines -a '*@programs/q*.c' --count --json
	assert_equal "$(answer 'map(select(.count > 0) | [.event, .count])')" '[["probe_questions:parse",10],["probe_questions:main",1]]'
}

# bats test_tags=slow
@test "questions: a timeline has calls, spans and hits, and --time the wall clock" {
	local before=$EPOCHSECONDS time

	ask requests -a main -a submit:2 -a submit --until complete --key id=request --timeline timeline.json --record all.data
	assert_equal "$(jq -c 'map(.ph) | group_by(.) | map([.[0], length])' timeline.json)" '[["M",2],["X",1],["b",2],["e",2],["i",3]]'
	assert_equal "$(jq 'map(select(.ph == "X"))[0].dur > 3e5' timeline.json)" true
	replay all.data --timeline again.json
	assert_equal "$(<again.json)" "$(<timeline.json)"
	TZ=XYZ-5:30 replay all.data --time --json
	assert_matches "$(answer '.[0].time')" '\+05:30$'
	time=$(date -d "$(answer '.[0].time')" +%s)
	((before <= time && time <= EPOCHSECONDS))
}

# bats test_tags=slow
@test "questions: --depth finds a program's callees, in libraries too, and shows only the calls below" {
	local calls='map("\(.depth) \(.event | sub(".*:"; ""))") | join(", ")'

	ask calls -a handle --graph --depth 2 --json --record calls.data
	assert_equal "$(answer "$calls")" '0 handle, 1 check, 2 parse, 2 getpid, 0 handle, 1 check, 2 parse, 2 getpid'
	replay calls.data --graph --depth 1 --json
	assert_equal "$(answer "$calls")" '0 handle, 1 check, 0 handle, 1 check'
	ask calls -a handle --graph --depth 2 --if 'retval < 0' --json
	assert_equal "$(answer "$calls")" '0 handle, 1 check, 2 parse'
	ask calls -a handle --graph --depth 2 --if 'number == 4' --json
	assert_equal "$(answer "$calls")" '0 handle, 1 check, 2 parse, 2 getpid'
	ask calls -a 'handle wanted=number' -a parse --graph --depth 2 --if 'wanted == 4 && pid > 0' --json
	assert_equal "$(answer "$calls")" '0 handle, 1 check, 2 parse, 2 getpid'
	ask calls -a handle --latency --depth 2 --json
	assert_equal "$(answer 'map(select(.event == "probe_questions:parse").count)')" '[2]'
	run -129 "$PROBE" -x "$QUESTIONS" -a handle --count --depth 2 -- true
	assert_contains "$output" '--graph'
}

@test "questions: --depth follows the kernel's pointers into a module" {
	modprobe loop
	"$PROBE" -a blkdev_ioctl --graph --depth 1 --json -o "$OUT" -- losetup /dev/loop0 /etc/passwd
	losetup -d /dev/loop0
	assert_equal "$(answer 'map(select(.function == "lo_ioctl").depth) | unique')" '[1]'
}

@test "questions: a tracepoint's sum needs no reader" {
	start_probe -e syscalls:sys_enter_write --sum count --comm dd --json
	kill -STOP "$probe_pid"
	dd if=/dev/zero of=/dev/null bs=3 count=150000 status=none
	kill -CONT "$probe_pid"
	stop_probe
	assert_equal "$(answer 'map([.count, .sum])')" '[[150000,450000]]'
}
