# Shared by the live tests of attaching, after common.bash.

export BUSY=$FIXTURES/busy
export OUT=$BATS_TEST_TMPDIR/out
export ERR=$BATS_TEST_TMPDIR/err

# The ways that this guest has: user_ways for programs, kernel_ways for function entries.
user_ways() {
	case $GUEST in
	5.10 | 6.1) echo stacked single ;;
	multi) echo multi link stacked single ;;
	*) echo link stacked single ;;
	esac
}

kernel_ways() {
	case $GUEST in
	5.10 | 6.1) echo stacked single ;;
	multi) echo multi stacked single ;;
	*) echo link stacked single ;;
	esac
}

# start_probe ARGUMENT...: runs probe in the background, as $probe_pid, until it has attached.
start_probe() {
	: >"$ERR"
	"$PROBE" "$@" >"$OUT" 2>"$ERR" 3>&- &
	probe_pid=$!
	wait_until has_attached_or_ended
	PATIENCE=0 wait_for_line "$ERR" '^Attached'
}

has_attached_or_ended() {
	[[ $'\n'$(<"$ERR") == *$'\nAttached'* || ! -e /proc/$probe_pid ]]
}

# stop_probe [SIGNAL]
stop_probe() {
	kill "-${1:-INT}" "$probe_pid"
	wait "$probe_pid"
}

# start_waiting COMMAND...: runs it as $server_pid, until it says "ready". It waits for release_server.
start_waiting() {
	local gate=$BATS_TEST_TMPDIR/gate
	rm -f "$gate" "$gate.out"
	mkfifo "$gate"
	"$@" <>"$gate" >"$gate.out" 3>&- &
	server_pid=$!
	wait_for_line "$gate.out" ready
}

# start_server ROUNDS [COMMAND...]: the same for `busy serve`.
start_server() {
	local rounds=$1
	shift
	start_waiting "${@:-$BUSY}" serve "$rounds"
}

release_server() {
	echo >"$BATS_TEST_TMPDIR/gate"
	wait "$server_pid"
}

# sum_of TYPE [FILE]: adds up the counts in the JSON lines of a type.
sum_of() {
	awk -v type="\"type\":\"$1\"" 'index($0, type) && match($0, /"count":[0-9]+/) {
		sum += substr($0, RSTART + 8, RLENGTH - 8)
	} END { print sum + 0 }' "${2:-$OUT}"
}

count_hits() {
	grep -c '"type":"hit"' "${1:-$OUT}" || :
}

# The event and the arguments of each JSON hit.
hit_values() {
	sed -nE 's/.*"event":"([^"]*)".*"args":(\{.*\})\}$/\1 \2/p' "${1:-$OUT}"
}

assert_in_time_order() {
	grep -o '"time_ns":[0-9]*' "${1:-$OUT}" | cut -d: -f2 | sort -nc
}

has_no_probes() {
	[[ -z $(<"$TRACEFS/dynamic_events")$(ls "$TRACEFS/instances") ]]
}

# For teardown: ends what a failed test left running.
end_live_test() {
	local pid
	for pid in ${probe_pid-} ${server_pid-}; do
		kill -KILL "$pid" 2>/dev/null || :
	done
	PATIENCE=5 wait_until remove_all_probes
}
