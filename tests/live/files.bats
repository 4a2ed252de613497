#!/usr/bin/env bats
# The files that followed processes run, functions with no target, and runs without hits.
# guests: 6.12 (6.1)

load ../lib/common
load ../lib/live

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir lib
	cp "$FIXTURES/upgrade/ticker" .
	install_library 1
	tickers=()
}

teardown() {
	kill -KILL "${tickers[@]}" 2>/dev/null || :
	end_live_test
	modprobe -r dummy
}

install_library() {
	rm -f lib/libtick.so*
	cp "$FIXTURES/upgrade/libtick.so.1.$1" lib
	ln -s "libtick.so.1.$1" lib/libtick.so.1
}

# start_ticker COUNT [COMMAND...]: adds it to $tickers.
start_ticker() {
	local count=$1 ready=ready.$RANDOM
	shift
	"${@:-./ticker}" "$count" wait >"$ready" 3>&- &
	tickers+=($!)
	wait_for_line "$ready" ready
}

# follow ARGUMENT...: probes the tickers until they have ended.
follow() {
	start_probe "$@" -p "$(tr ' ' , <<<"${tickers[*]}")"
	kill -USR1 "${tickers[@]}"
	wait "$probe_pid" "${tickers[@]}"
	tickers=()
}

# Each row's event and count.
counts() {
	sed -nE 's/.*"event":"([^"]*)".*"count":([0-9]+).*/\1 \2/p' "$OUT" | sort | paste -sd ' '
}

@test "files: each process is probed in its own version of a library, and they share a row" {
	start_ticker 3
	install_library 2
	run ! "$PROBE" -x lib/libtick.so.1 -a only_new -c -p "${tickers[0]}"
	assert_contains "$output" 'that is being run. The one on disk would take the probe.'
	start_ticker 40
	follow -x lib/libtick.so.1 -a tick -a only_new -c --json
	assert_equal "$(counts)" 'probe_libtick:only_new 0 probe_libtick:tick 43'
	assert_contains "$(<"$ERR")" "only_new is not probed in $PWD/lib/libtick.so.1.1:"
}

@test "files: versions share their keys' rows, in a recording too" {
	start_ticker 1
	cp "$FIXTURES/upgrade/libtick.so.1.2" new
	mv new lib/libtick.so.1.1
	start_ticker 2
	follow -x libtick -a 'tick n' -c --by n --json --record calls.data
	assert_equal "$(counts)" 'probe_libtick:tick 1 probe_libtick:tick 2'
	"$PROBE" --replay calls.data -c --json >"$OUT"
	assert_equal "$(counts)" 'probe_libtick:tick 3'
}

# bats test_tags=slow
@test "files: a deleted program goes by its path, its name and its link in /proc, and keeps its debug file" {
	local way
	objcopy --only-keep-debug ticker symbols
	objcopy --strip-all --add-gnu-debuglink=symbols ticker stripped
	for way in auto single; do
		cp stripped ticker
		start_ticker 2
		rm ticker
		follow --attach "$way" -x ./ticker -a 'beat n' -x ticker -a 'b=beat%return' \
			-x libtick.so.1 -a tick -c --json
		assert_equal "$(counts)" 'probe_libtick:tick 2 probe_ticker:b__return 2 probe_ticker:beat 2'
	done
	cp stripped ticker
	start_ticker 2
	rm ticker
	run ! "$PROBE" -x "/proc/${tickers[0]}/exe" -a 'beat:900' -c -p "${tickers[0]}"
	assert_lacks "$output" /proc/
	follow -x "/proc/${tickers[0]}/exe" -a 'beat n' -t --json --stack
	assert_contains "$(<"$OUT")" '"function":"main"'
	assert_equal "$(grep -o '"args":{[^}]*}' "$OUT" | paste -sd ' ')" '"args":{"n":0} "args":{"n":1}'
}

@test "files: a program that was moved aside is still the one of its name" {
	start_ticker 2
	mv ticker ticker.old
	cp "$BUSY" ticker
	follow -x ./ticker -a beat -c --json
	assert_equal "$(counts)" 'probe_ticker:beat 2'
}

# bats test_tags=slow
@test "files: containers of one image count each hit once" {
	local name
	mkdir layers
	mount -t tmpfs none layers
	mkdir layers/lower
	mv ticker lib layers/lower
	for name in first second; do
		start_ticker 2 unshare -m sh -c "mkdir layers/$name layers/$name.work &&
			mount -t overlay none -o lowerdir=layers/lower,upperdir=layers/$name,workdir=layers/$name.work /mnt &&
			exec /mnt/ticker \"\$@\"" sh
	done
	umount -l layers
	run -0 "$PROBE" -x "/proc/${tickers[0]}/root/mnt/ticker" -D beat
	assert_contains "$output" probe_ticker/beat
	follow -x libtick -a tick -x /mnt/ticker -a beat -c --json
	assert_equal "$(counts)" 'probe_libtick:tick 4 probe_ticker:beat 4'
}

# bats test_tags=slow
@test "files: a function with no target is found in the program and its libraries" {
	"$PROBE" -a main -a tick -c --json -- ./ticker 5 >"$OUT"
	assert_equal "$(counts)" 'probe_libtick:tick 5 probe_ticker:main 1'
	mv lib elsewhere
	LD_LIBRARY_PATH=elsewhere "$PROBE" -x libtick -a tick -c --json -- ./ticker 4 >"$OUT"
	assert_equal "$(counts)" 'probe_libtick:tick 4'
	mv elsewhere lib
	start_ticker 3
	install_library 2
	follow -a beat -a tick -c --json
	assert_equal "$(counts)" 'probe_libtick:tick 3 probe_ticker:beat 3'
	run ! "$PROBE" -a no_such_function -c -- ./ticker 1
	assert_contains "$output" "Looked in the kernel, in the loaded modules' symbols, and in $PWD/ticker and"
	run ! "$PROBE" -a 'vfs_rename count' -c -- ./ticker 1
	assert_contains "$output" "For the one in ticker, put -x $PWD/ticker before it."
	run ! "$PROBE" --kernel -a beat -c -- ./ticker 1
	assert_lacks "$output" 'Looked in'
}

# bats test_tags=slow
@test "files: a function with no target is found in the loaded modules" {
	run ! "$PROBE" -D dummy_get_stats64
	assert_contains "$output" "Looked in the kernel and in the loaded modules' symbols."
	modprobe dummy numdummies=1
	assert_equal "$("$PROBE" -D dummy_get_stats64)" "$("$PROBE" -m dummy -D dummy_get_stats64)"
	run -0 "$PROBE" -V dummy_get_stats64
	assert_contains "$output" 'struct net_device*'
	run ! "$PROBE" --kernel -D dummy_get_stats64
	"$PROBE" -a '[dl][uo]*[yk]_get_stats64' -c --json -- cat /proc/net/dev | grep '^{' >"$OUT"
	assert_equal "$(counts)" 'probe:dummy_get_stats64 1 probe:loopback_get_stats64 1'
	without /usr/lib/debug "$PROBE" -a dummy_get_stats64 -c --json -o "$OUT" -- cat /proc/net/dev
	assert_equal "$(counts)" 'probe:dummy_get_stats64 1'
}

@test "files: a run without hits says whom it followed, and only causes that hold" {
	run -0 "$PROBE" -x ./ticker -a 'beat n' --if 'n > 9' -c --json -- ./ticker 3
	assert_contains "$output" $'No hits in ./ticker and its descendants.\nThe probes fired, but --if rejected every hit.'
	run -0 "$PROBE" -x ./ticker -a 'beat n' --if 'n > 9' --attach single -t -- ./ticker 3
	assert_contains "$output" '--if rejected every hit'
	run -0 "$PROBE" -x ./ticker -a 'beat n' --if 'n > 9' -t -- ./ticker 0
	assert_matches "$output" 'No hits in ./ticker and its descendants.$'
	run -0 "$PROBE" -x ./ticker -a 'beat n' --if 'n > 1' -c -- ./ticker 3
	assert_lacks "$output" 'No hits'
	run -0 "$PROBE" -q -x ./ticker -a beat -t -- ./ticker 0
	assert_equal "$output" ''
	run -0 "$PROBE" -a vfs_rename -c -- ./ticker 0
	assert_contains "$output" "For the one in ticker, put -x $PWD/ticker before it."
	assert_contains "$output" 'it takes --all'
	run -0 "$PROBE" -x ./ticker -a beat -c -- true
	assert_contains "$output" "true does not link $PWD/ticker, and may never have loaded it."
	run -0 "$PROBE" -x ./ticker -a beat -c -- env ./ticker 0
	assert_matches "$output" 'No hits in env and its descendants.$'
	start_ticker 1
	follow -x "$FIXTURES/upgrade/libtick.so.1.1" -a tick -c
	assert_contains "$(<"$ERR")" "No followed process mapped $FIXTURES/upgrade/libtick.so.1.1, at the start or at the end. $PWD/lib/libtick.so.1.1 is another file."
}

# bats test_tags=slow
@test "files: --comm and --cgroup cover the version that runs and the one that will" {
	local option group=$BATS_TEST_TMPDIR/cgroup
	mkdir "$group"
	mount -t cgroup2 none "$group"
	mkdir "$group/tickers"
	# shellcheck disable=SC2016
	local join=(sh -c 'echo $$ >"$0/tickers/cgroup.procs" && exec ./ticker "$@"' "$group")
	for option in --comm=ticker --cgroup="$group/tickers"; do
		install_library 1
		start_ticker 3 "${join[@]}"
		install_library 2
		start_probe -x lib/libtick.so.1 -a tick -c --json "$option"
		kill -USR1 "${tickers[@]}"
		wait "${tickers[@]}"
		tickers=()
		"${join[@]}" 40
		stop_probe
		assert_equal "$(counts)" 'probe_libtick:tick 43'
	done
	rmdir "$group/tickers"
	umount "$group"
}

@test "files: a run without hits names --no-children only if there were some, and a name that nothing has" {
	run -0 "$PROBE" -x ./ticker -a beat -c --no-children -- ./ticker 3 fork
	assert_matches "$output" 'No hits in ./ticker\..Process [0-9]+ has had children, which --no-children leaves out.$'
	run -0 "$PROBE" -x ./ticker -a beat -c --no-children -- ./ticker 0
	assert_matches "$output" 'No hits in ./ticker.$'
	run -0 "$PROBE" -x ./ticker -a beat -c --comm tocker --duration 0.1
	assert_contains "$output" $'No hits in the processes named tocker.\nNo such process'
}
