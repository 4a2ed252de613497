#!/usr/bin/env bats
# The forms of the command line, its usage errors, and --from.

load ../lib/common

APP=$FIXTURES/kept

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# refuses PART ARGUMENT...: a usage error that says PART.
refuses() {
	run -129 "$PROBE" "${@:2}"
	assert_contains "$output" "$1"
	assert_contains "$output" 'Usage:'
}

@test "options: every form of perf's gives the same command" {
	local expected
	expected=$("$PROBE" -n -x "$APP" -a 'work number' 2>&1)
	assert_contains "$expected" 'probe_kept:work '
	assert_equal "$("$PROBE" -nfx"$APP" -a'work number' 2>&1)" "$expected"
	assert_equal "$("$PROBE" --dry --exec="$APP" --ad 'work number' --fo 2>&1)" "$expected"
	assert_equal "$("$PROBE" -n --json --no-json "$APP" work number 2>&1)" "$expected"
	assert_equal "$("$PROBE" -n -x "$APP" -- work number 2>&1)" "$expected"
	assert_equal "$("$PROBE" -x "$APP" work number --dry-run 2>&1)" "$expected"
}

@test "options: usage errors name the cause" {
	refuses "switch \`V' cannot be used with switch \`L'" -L f -V g
	refuses "switch \`a' requires a value" -a
	refuses 'Did you mean --latency?' --latnecy
	refuses 'Ambiguous option: de' --de
	refuses 'takes no value' --force=yes
	refuses 'Semantic error :' -a f:x
	refuses 'Filter parse error at 3.' -F 'a&'
	refuses "doesn't accept arguments" -V 'f x'
	refuses 'local variable for kretprobe' -D 'f%return x'
	refuses 'another command except --add' -L f g
	refuses 'Failed to get the absolute path of ./none' -x ./none -D f
	refuses 'needs a live action' -a f -p 1
	refuses 'needs a live action' -a f -- ls
	refuses "switch \`c' cannot be used with switch \`t'" -a f -t -c
	refuses 'seconds above 0' -a f -t --duration -1
	refuses 'nothing to probe' --trace
	refuses 'it found no process' -a f -t -p ''
	refuses "a process ID, not \`x'" -a f -t -p $'1\n2 x'
	refuses 'either -p or --comm' -a f -t -p 1 --comm sh
	refuses 'either --no-children or --all' -a f -t --all --no-children -- true
	refuses 'needs -p or a command' -a f -t --no-children
	refuses 'only once' -a f -t --comm a --comm b
	refuses '--cgroup is for a live run' --replay f --cgroup /
	refuses 'hits above 0' -a f -t --max-hits 0
	refuses 'percentage of one CPU' -a f -t --max-overhead 5x
	refuses 'perf probe'
	refuses 'perf probe' -h
}

@test "options: perf's other statuses" {
	run -234 "$PROBE" -D work -x "$APP"
	assert_contains "$output" 'Error: -x/-m must follow the probe definitions.'
	run -234 "$PROBE" -n f:x
	run -234 "$PROBE" -qv -l
	run "$PROBE" -q -x "$APP" -D none
	assert_equal "$((status > 129)) $output" '1 '
}

@test "options: --help leads with examples, on standard output" {
	run -0 --separate-stderr "$PROBE" --help
	assert_matches "${lines[2]}" '^  probe -a '
	assert_matches "$("$PROBE" --version)" '^probe [0-9]+\.[0-9]+'
}

@test "options: each definition has the target before it" {
	cp "$APP" first
	cp "$APP" second
	run -0 "$PROBE" -x first -D main -D work -x second -D main
	assert_matches "$output" '^p:probe_first/main .*p:probe_first/work .*p:probe_second/main '
	run -0 "$PROBE" -n -x first -a main -x second -a main
	run -239 "$PROBE" -n -x first -a e=main -a e=work
}

@test "options: output that cannot be written is an error" {
	run -228 sh -c "'$PROBE' -x '$APP' -F >/dev/full"
	assert_contains "$output" 'No space left'
}

@test "options: only a terminal gets colour and the pager" {
	export TERM=xterm PERF_PAGER='sed s/^/paged:/'
	assert_contains "$(script -qc "'$PROBE' -x '$APP' -F" /dev/null)" paged:many_150
	assert_lacks "$("$PROBE" -x "$APP" -F)" paged
	assert_contains "$(NO_COLOR='' script -qc "'$PROBE' -a" /dev/null)" $'\e[31m'
	assert_lacks "$(NO_COLOR=1 script -qc "'$PROBE' -a" /dev/null)" $'\e'
}

@test "--from: a file as people save it reads like a clean one" {
	local expected file
	expected=$("$PROBE" -x "$APP" -D 'work number' -D main -D many_100)
	printf '\xef\xbb\xbf# probes\r\n\r\n  work\xc2\xa0number \t# why\r\nmain' >windows
	printf 'work number\rmain\r' >mac
	iconv -f UTF-8 -t UTF-16 windows >wide
	for file in windows mac wide; do
		assert_equal "$("$PROBE" -x "$APP" --from "$file" -D many_100)" "$expected"
	done
	assert_equal "$("$PROBE" -x "$APP" --from - -D many_100 <mac)" "$expected"
}

@test "--from: an error gives the line" {
	printf 'work\r\n\r\nmain:x\r\n' >syntax
	printf '# first\nwrok\n' >lookup
	refuses 'syntax:3: Semantic error' -n --from syntax
	refuses 'not text' -n --from "$APP"
	refuses 'limit of 64 MiB' -n --from /dev/zero
	refuses 'Failed to open none' -n --from none
	run ! "$PROBE" -n -x "$APP" --from lookup
	assert_contains "$output" 'lookup:2: '
}

@test "options: what cannot go with -x fails with perf's words and status" {
	run -234 "$PROBE" -l -x "$APP"
	assert_equal "$output" "  Error: Don't use --list with --exec."
	run -234 "$PROBE" -x "$APP" --bootconfig -D work
	assert_equal "$output" "  Error: --bootconfig doesn't support uprobes."
}

@test "options: a file that is missing or of the wrong kind has perf's status" {
	run -234 "$PROBE" -k none -D vfs_read
	assert_equal "${lines[0]}" 'Invalid file: none'
	refuses 'Failed to get the absolute path of ./none.ko' -m ./none.ko -D f
	echo text >text
	run -254 "$PROBE" -x ./text -D f
	run -254 "$PROBE" -x ./text -L f
	run -255 "$PROBE" -x ./text -F
}

@test "options: a name or an offset that is too large has perf's status" {
	local name
	printf -v name 'e%062d' 0
	run -0 "$PROBE" -x "$APP" -D "$name:$name=work"
	run -249 "$PROBE" -x "$APP" -D "${name}0=work"
	run -249 "$PROBE" -x "$APP" -D "${name}0:e=work"
	run -254 "$PROBE" -x "$APP" -D work+4000
}
