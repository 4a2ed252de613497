# Runs the examples of the README and the manual. Documentation/testing.md has the rules.
# shellcheck disable=SC2016 # the backquotes are Markdown's
# guests: 6.12
load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$FIXTURES/shop" "$ROOT/build/demo/app" .
	mkdir bin
	ln -s "$PROBE" bin/probe
	PATH=$PWD/bin:$PATH
}

teardown() {
	[[ -z ${server_pid-} ]] || kill "$server_pid"
	remove_all_probes
}

# Hides what differs from run to run.
mask() {
	sed -E 's/[0-9]+\.[0-9]{6} ([^ ]+) [0-9]+/TIME \1 PID/; s/^([a-z]+) [0-9]+$/\1 PID/
		s/[0-9.]+ (ns|us|ms|s)\b/TIME/g; s/0x[0-9a-f]{4,}/ADDRESS/g
		s/[[:space:]]+/ /g; s/^ //; s/ $//'
}

# check_example COMMAND SHOWN
check_example() {
	local status=0 missing
	eval "$1" &>output 3>&- </dev/null || status=$?
	((status < 124)) || fail "\$ $1" "has status $status:" "$(<output)" || return
	missing=$(awk -f "$ROOT/tests/lib/missing-line.awk" <(mask <<<"$2") <(mask <output))
	[[ -z $missing ]] || fail "\$ $1" "lacks: $missing" "$(<output)"
}

# check_sessions PAGE...
check_sessions() {
	local line command='' shown='' count=0 failed=0
	while IFS= read -r line; do
		if [[ $line != '$ '* && $line != '```' ]]; then
			shown+=$line$'\n'
			continue
		fi
		[[ -z $command ]] || { ((++count)) && check_example "$command" "$shown"; } || failed=1
		command=${line#'$ '} shown=''
		[[ $line != '```' ]] || command=''
	done < <(sed -n '/^```console$/,/^```$/p' "$@")
	((count && !failed))
}

@test "the cookbook's sessions go as shown" {
	check_sessions "$ROOT/Documentation/cookbook.md"
}

@test "the sessions of the other pages go as shown" {
	local pages
	mapfile -t pages < <(grep -l '^\$ ' "$ROOT"/*.md "$ROOT"/Documentation/*.md | grep -v cookbook)
	check_sessions "${pages[@]}"
}

@test "the README's commands work" {
	local command commands
	modprobe -a pcspkr evdev
	ln -sf "/dev/input/$(basename /sys/devices/platform/pcspkr/input/input*/event*)" /dev/speaker
	./shop 3>&- &
	server_pid=$!
	mapfile -t commands < <(sed -n '/^```sh$/,/^```$/ s/^probe .*/&/p' "$ROOT/README.md" |
		sed -E "s/--duration [0-9]+/--duration 1/; s/-p 1234/-p $server_pid --duration 1/")
	((${#commands[@]}))
	for command in "${commands[@]}"; do
		check_example "$command" ''
	done
}
