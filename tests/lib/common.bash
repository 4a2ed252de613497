# Shared by all bats files, which start with `load ../lib/common`.

bats_require_minimum_version 1.5.0

export ROOT=${BATS_TEST_DIRNAME%/tests/*}
export PROBE=${PROBE:-$ROOT/probe}
export FIXTURES=$ROOT/build/fixtures
export TRACEFS=/sys/kernel/tracing

# Probes on the kernel belong in a guest, never on the machine that runs the tests.
if [[ $BATS_TEST_DIRNAME == */live && -z ${GUEST-} ]]; then
	echo "Live tests run only in a guest: use tests/run $BATS_TEST_FILENAME" >&2
	exit 1
fi

# fetch NAME: prints the path of a cached kernel root, source tree or perf; see tests/setup/fetch.
fetch() {
	"$ROOT/tests/setup/fetch" "$1"
}

# fail LINE...
fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ $1 == "$2" ]] || fail 'expected:' "$2" 'but got:' "$1"
}

# assert_contains TEXT PART
assert_contains() {
	[[ $1 == *"$2"* ]] || fail 'expected to find:' "$2" 'in:' "$1"
}

# assert_lacks TEXT PART
assert_lacks() {
	[[ $1 != *"$2"* ]] || fail 'did not expect to find:' "$2" 'in:' "$1"
}

# assert_matches TEXT REGEX: ^ and $ stand for the ends of the whole text.
assert_matches() {
	[[ $1 =~ $2 ]] || fail 'expected a match for:' "$2" 'in:' "$1"
}

assert_no_probes() {
	local left
	left=$(<"$TRACEFS/dynamic_events") || return
	[[ -z $left ]] || fail 'probes are left:' "$left"
}

# For teardown, so that one test's failure does not spread to the next.
remove_all_probes() {
	[[ -n ${GUEST-} ]] || fail 'remove_all_probes is for guests only' || return
	[[ -n $(<"$TRACEFS/dynamic_events") ]] || return 0
	echo 0 >"$TRACEFS/events/enable"
	: >"$TRACEFS/dynamic_events"
}

# wait_until COMMAND...: retries for up to $PATIENCE seconds.
wait_until() {
	local deadline=$((SECONDS + ${PATIENCE:-60}))
	until "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
		sleep 0.1
	done
}

# wait_for_line FILE REGEX
wait_for_line() {
	wait_until grep -qsE -- "$2" "$1" || fail 'the file holds:' "$(cat "$1")"
}

# without FOLDERS COMMAND...: runs a command that finds those folders empty.
without() {
	# shellcheck disable=SC2016
	unshare -m sh -c 'for folder in $0; do mount -t tmpfs none "$folder"; done; exec "$@"' "$@"
}

# scattered COMMAND...: runs it at random addresses, which tests/run turns off in a guest.
scattered() {
	setarch "$HOSTTYPE" "$@"
}
