#!/usr/bin/env bats
# guests: 6.12 (multi 6.1 5.10 newest)
# Every way of attaching gives the same hits, values and counts.

load ../lib/common
load ../lib/live

teardown() {
	end_live_test
}

# bats test_tags=slow
@test "ways: a command's threads, children and grandchildren are all seen, in time order" {
	for way in $(user_ways); do
		scattered "$PROBE" -x "$BUSY" -a 'work number' -t --json --attach "$way" -o "$OUT" \
			-- "$BUSY" family 20 2>"$ERR"
		assert_equal "$(<"$ERR")" "Attached 1 probe ($way)"
		assert_equal "$(hit_values | sort | uniq -c | awk '{ print $1 }' | uniq -c | xargs)" '20 14'
		assert_equal "$(grep -o '"pid":[0-9]*' "$OUT" | sort -u | wc -l)" 7
		assert_equal "$(grep -o '"tid":[0-9]*' "$OUT" | sort -u | wc -l)" 14
		assert_equal "$(grep -vc '"comm":"busy"' "$OUT")" 0
		assert_in_time_order
	done
	assert_no_probes
}

@test "ways: a failed read in the kernel is a fault, and a zero is not" {
	local reads='seconds=+u0(%si):u32 empty=+u0(%si):ustring bad=+0(\8192):u32 deep=+0(+0(\8192)):u64 text=+0(+0(\8192)):string'

	for way in $(kernel_ways); do
		"$PROBE" -a "get_timespec64 $reads name=\$comm" -t --attach "$way" -o "$OUT" -- sleep 0.01
		assert_contains "$(<"$OUT")" 'seconds=0 empty="" bad=(fault) deep=(fault) text=(fault) name="sleep"'
	done
}

# bats test_tags=slow
@test "ways: kernel entries and returns count the same, and only the command's" {
	mkfifo "$BATS_TEST_TMPDIR/gate"
	for way in $(kernel_ways); do
		start_probe -a __x64_sys_getpgid -a '__x64_sys_getpgid%return' -c --json --attach "$way" \
			-- sh -c "read -r go <$BATS_TEST_TMPDIR/gate; $BUSY family 20"
		"$BUSY" family 1
		echo >"$BATS_TEST_TMPDIR/gate"
		wait "$probe_pid"
		assert_equal "$(grep -c '"count":280[,}]' "$OUT") $(wc -l <"$OUT")" '2 2'
	done
}

@test "ways: -p covers the threads that exist and those that begin, and ends with the process" {
	for way in $(user_ways); do
		start_server 50
		start_probe -x "$BUSY" -a work -t --json --attach "$way" -p "$server_pid"
		"$BUSY" calls 10
		release_server
		wait "$probe_pid"
		assert_equal "$(count_hits)" 200
	done
}

@test "ways: values, faults and strings read the same" {
	local take='take pair->small pair->next->large last[0] first:string second:string pair->name:string'

	for way in $(user_ways); do
		"$PROBE" -x "$BUSY" -a "$take" -t --attach "$way" -o "$OUT" -- "$BUSY" values
		run sed -E 's/.*take //; s/x{100,}/XXX/' "$OUT"
		assert_equal "${lines[0]}" 'small=-7 large=0 last=42 first="one" second="two" name="outer"'
		assert_equal "${lines[1]}" 'small=(fault) large=(fault) last=(fault) first=(fault) second="" name=(fault)'
		assert_matches "${lines[2]}" '^small=0 large=\(fault\) last=41 first="XXX"\.\.\. second="after" name="inner"'
		assert_equal "${lines[3]}" 'small=(fault) large=(fault) last=(fault) first=(fault) second="end" name=(fault)'
	done
}

@test "ways: probes with different arguments share one stack" {
	local sizes

	start_probe -x "$BUSY" -a 'work number' -a 'take *pair' -a main -t --attach stacked
	# On 5.10 only BPF may read a program's memory, so that probe has an event of its own.
	[[ $GUEST == 5.10 ]] && sizes='1 2' || sizes=3
	assert_equal "$(cut -d' ' -f1 "$TRACEFS/uprobe_events" | uniq -c | awk '{ print $1 }' | sort | xargs)" "$sizes"
	"$BUSY" values
	"$BUSY" calls 2
	stop_probe
	assert_matches "$(<"$OUT")" 'take pair=\{small=-7, large=1099511627776, '
	assert_contains "$(<"$OUT")" 'take pair=(fault)'
	assert_contains "$(<"$OUT")" 'work number=1'
}

# bats test_tags=slow
@test "ways: a glob of 1,000 functions counts exactly" {
	for way in auto $(user_ways | sed 's/ single//'); do
		scattered "$PROBE" -x "$BUSY" -a 'many_1*' -c --json --attach "$way" -o "$OUT" -- "$BUSY" many 2>"$ERR"
		assert_contains "$(<"$ERR")" 'Attached 1000 probes'
		assert_equal "$(sed -E 's/.*many_([0-9]+)".*"count":([0-9]+).*/\1 \2/' "$OUT" |
			awk '$2 == $1 % 3 + 1' | sort -u | wc -l)" 1000
	done
	assert_no_probes
}

@test "ways: a process keeps its probes when a child that it took turns with exits" {
	"$PROBE" -x "$BUSY" -a work -t --json --attach stacked -o "$OUT" -- "$BUSY" relay 6
	assert_equal "$(count_hits)" 6
}

@test "ways: the returns of 64 sleepers are all caught" {
	"$PROBE" -a 'do_nanosleep%return' -c --json --attach stacked -o "$OUT" -- "$BUSY" sleepers
	assert_equal "$(sum_of count) $(sum_of lost)" '64 0'
}

# bats test_tags=slow
@test "ways: hits shown and hits lost add up under a reader that stalls" {
	local done=$BATS_TEST_TMPDIR/done

	for way in $(kernel_ways | sed 's/ single//'); do
		rm -f "$done"
		scattered "$PROBE" -a __x64_sys_getpgid -t -g --json --attach "$way" -- \
			sh -c "$BUSY family 400; touch $done" | {
			wait_until test -e "$done"
			cat >"$OUT"
		}
		(($(sum_of lost) > 0))
		assert_equal $(($(count_hits) + $(sum_of lost))) 5600
		assert_in_time_order
	done
}

# bats test_tags=slow
@test "ways: the same holds for a program's hits without stacks" {
	local done=$BATS_TEST_TMPDIR/done

	"$PROBE" -x "$BUSY" -a work -t --json -- taskset -c 0 sh -c "$BUSY family 11000; touch $done" | {
		PATIENCE=600 wait_until test -e "$done"
		cat >"$OUT"
	}
	(($(sum_of lost) > 0))
	assert_equal $(($(count_hits) + $(sum_of lost))) 154000
	assert_in_time_order
}

@test "ways: one that cannot serve is an error when it is named" {
	[[ $GUEST == multi ]] && way='link' || way=multi
	run ! "$PROBE" -a __x64_sys_getpgid -c --attach "$way" -- true
	assert_contains "$output" "--attach $way cannot serve probe:__x64_sys_getpgid"
}

@test "ways: --check names those that this kernel has" {
	run -0 "$PROBE" --check --json
	assert_equal "$(sed -nE '/kept/d; s/.*"(.*)_user","available":true.*/\1/p' <<<"$output" | xargs)" "$(user_ways)"
	assert_equal "$(sed -nE '/kept|ftrace/d; s/.*"(.*)_kernel","available":true.*/\1/p' <<<"$output" | xargs)" "$(kernel_ways)"
}
