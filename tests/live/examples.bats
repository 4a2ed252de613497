# Runs the examples of the README and the manual. Documentation/testing.md has the rules.
# shellcheck disable=SC2016 # the backquotes are Markdown's
load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$FIXTURES"/{shop,page/prog.o} "$ROOT/build/demo/app" .
	mkdir bin
	ln -s "$PROBE" bin/probe
	export PATH=$PWD/bin:$PATH XDG_CACHE_HOME=$PWD
}

teardown() {
	remove_all_probes
}

# Hides what differs from run to run, or between a terminal and a file.
mask() {
	sed -E 's/[0-9]+\.[0-9]{6} ([^ ]+) [0-9]+/TIME \1 PID/; s/^([a-z]+) [0-9]+$/\1 PID/
		s/[0-9.]+ (ns|us|ms|s)\b/TIME/g; s/0x[0-9a-f]{4,}/ADDRESS/g; s/└─|├─|│//g
		s/[[:space:]]+/ /g; s/^ //; s/ $//' "$1"
}

# Shows and runs the `$ ` lines of ./shown. A traced command may fail, but not as probe does.
play() {
	trap 'kill $(jobs -p) 2>/dev/null' EXIT
	while IFS= read -r -u 4 line; do
		[[ $line != '$ '* ]] || { echo "$line" && eval "${line#$ }"; } || (($? < 124)) || return
	done 4<shown
}

# Takes a session on standard input.
goes_as_shown() {
	local missing
	cat >shown
	grep -q '^\$ probe ' shown
	bash -o pipefail -c "$(declare -f play); play" &>output 3>&- </dev/null ||
		fail 'the last command failed:' "$(<output)"
	missing=$(awk -f "$ROOT/tests/lib/missing-line.awk" <(mask shown) <(mask output))
	[[ -z $missing ]] || fail "there is no line: $missing" "$(<output)"
}

# sessions PAGE...
sessions() {
	sed -n '/^```console$/,/^```$/ { /^```/d; /\\$/ { N; s/\\\n *// }; p }' "$@"
}

# bats test_tags=slow
@test "the cookbook's sessions go as shown" {
	goes_as_shown < <(sessions "$ROOT/Documentation/cookbook.md")
	assert_no_probes
}

# bats test_tags=slow
@test "the sessions of the other pages go as shown" {
	local GLOBIGNORE=$ROOT/Documentation/cookbook.md
	goes_as_shown < <(sessions "$ROOT"/README.md "$ROOT"/Documentation/*.md)
	assert_no_probes
}

@test "the README's commands add their probes, or have hits" {
	modprobe -a pcspkr evdev
	ln -sf "/dev/input/$(basename /sys/devices/platform/pcspkr/input/input*/event*)" /dev/speaker
	goes_as_shown < <(
		echo '$ ./shop &'
		sed -nE '/^```sh$/,/^```$/ { /^probe /!d; s/^/$ /; s/ +#.*//
			s/--duration [0-9]+/--duration 0.1/; s/-p 1234/-p $! --duration 1/; p
			s/.*--trace.*/Attached ...\n... probe:.../p; t
			s/.*--count.*/Attached ...\nCOUNT ...\n... 64/p; t
			s/.*--latency.*/Attached .../p; t
			s/.*/Added new events:/p }' "$ROOT/README.md"
	)
}
