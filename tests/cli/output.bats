#!/usr/bin/env bats
# What -a -n, -D, -F and --cache print.
# shellcheck disable=SC2016 # $retval is for probe, not for the shell

load ../lib/common

APP=$FIXTURES/kept

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# takes_back BINARY [STRIDE]: -D takes the names that -F prints, or every STRIDEth one.
takes_back() {
	"$PROBE" -x "$1" -F '*' | awk -v stride="${2:-1}" 'NR % stride == 0' >names
	(($(wc -l <names) > 5))
	"$PROBE" -x "$1" --from names -D "$(head -n 1 names)" >/dev/null
}

@test "-a: the report is perf's, on standard error" {
	"$PROBE" -n -x "$APP" -a 'work number' -a 'e=work%return $retval' >out 2>err
	assert_equal "$(<out)" ''
	assert_equal "$(head -n -5 err)" "Added new events:
  probe_kept:work      (on work in $APP with number)
  probe_kept:e__return (on work%return in $APP with \$retval)"
	assert_contains "$(<err)" $'\tperf record -e probe_kept:e__return -aR sleep 1'
}

@test "-D: tracefs lines, JSON and boot configuration" {
	local vmlinux
	vmlinux=$(fetch 6.12)/vmlinux
	assert_matches "$("$PROBE" -x "$APP" -D 'work%return $retval')" \
		"^r:probe_kept/work__return $APP:0x[0-9a-f]+ [$]retval$"
	assert_equal "$("$PROBE" -x "$APP" -D 'work number %di' --json |
		jq -c '[.type, .event, .function, .offset, .return, .args]')" \
		'["site","probe_kept:work","work",0,false,["number","arg2"]]'
	assert_equal "$("$PROBE" -k "$vmlinux" --bootconfig -D 'vfs_read count' -D vfs_read%return)" \
		"ftrace.event.kprobes.vfs_read.probe = 'vfs_read+0 count=%dx:x64'
ftrace.event.kprobes.vfs_read__return.probe = 'vfs_read+0%return'"
	run -234 "$PROBE" -x "$APP" --bootconfig -D work
}

@test "-D: a path cannot add a line or reach the terminal" {
	local path=$'./a b#\e[2J\np:evil vfs_read'
	cp "$APP" "$path"
	run -0 --separate-stderr "$PROBE" -x "$path" -D work
	assert_matches "$output" '^p:probe_a/work /[A-Za-z0-9%/._-]+:0x[0-9a-f]+$'
	run -0 "$PROBE" -n -x "$path" -a work
	assert_lacks "$output" $'\e'
	assert_equal "$("$PROBE" -x "$path" -D work --json | jq -r .target)" "$PWD/${path#./}"
}

@test "-F: filters narrow a sorted list of functions" {
	assert_equal "$("$PROBE" -F 'many_10[12] | w*' -x "$APP" | xargs)" 'many_101 many_102 work'
	assert_equal "$("$PROBE" -x "$APP" -F --filter 'w*' --filter main | xargs)" 'main work'
	assert_equal "$("$PROBE" -x "$APP" -F 'total | none')" ''
	assert_equal "$("$PROBE" -x "$APP" -F work --json)" '{"type":"function","name":"work"}'
	assert_lacks "$("$PROBE" -x "$APP" -F)" _start
}

@test "-F: names are demangled, and versions shown where they differ" {
	assert_equal "$("$PROBE" -x "$FIXTURES/odd_names" -F 'ns::K::get')" 'ns::K::get'
	assert_equal "$("$PROBE" -x "$FIXTURES/odd_names" --no-demangle -F '_ZNK2ns1K3get*')" _ZNK2ns1K3getEi
	assert_equal "$("$PROBE" -x libc -F 'realpath* | malloc | malloc@*' | xargs)" \
		'malloc realpath realpath@@GLIBC_2.3 realpath@GLIBC_2.2.5'
}

@test "-F: -D takes back every C++ name" {
	takes_back "$FIXTURES/odd_names"
}

@test "-F: -D takes back Rust names" {
	takes_back "$FIXTURES/lookup/rust" 20
}

@test "-F: -D takes back Go names" {
	takes_back "$FIXTURES/lookup/go" 20
}

@test "-F: -D takes back libc's names" {
	takes_back libc 20
}

# store BUILD_ID: a cache with one definition for $APP.
store() {
	export XDG_CACHE_HOME=$PWD/cache
	mkdir -p cache/probe
	printf 'probe-cache 1\nbinary\t%s\t%s\tprobe_kept\tmine\tmine=work number\n' "$APP" "$1" \
		>cache/probe/definitions
}

@test "--cache: an entry serves only the build that it was made for" {
	local id
	id=$(readelf -n "$APP" | sed -n 's/.*Build ID: //p')
	store "$id"
	assert_equal "$("$PROBE" -D %mine)" "$("$PROBE" -x "$APP" -D 'mine=work number')"
	assert_equal "$("$PROBE" -D "%tick@$id")" "$("$PROBE" -x "$APP" -D %tick)"
	assert_equal "$("$PROBE" -D "%tick@$APP")" "$("$PROBE" -x "$APP" -D %tick)"
	store "00$id"
	run -254 "$PROBE" -D %mine
}

@test "--cache: the file reads the same after an editor has saved it" {
	store 00
	local clean
	clean=$("$PROBE" --cache -l --json)
	assert_equal "$(jq -r .event <<<"$clean")" probe_kept:mine
	sed -i 's/$/ \r\n\r/' cache/probe/definitions
	truncate -s -4 cache/probe/definitions
	assert_equal "$("$PROBE" --cache -l --json)" "$clean"
	: >cache/probe/definitions
	"$PROBE" --cache -l
}

@test "--cache: a damaged or newer file is named, and spoils nothing else" {
	store 00
	echo junk >>cache/probe/definitions
	run ! "$PROBE" --cache -l
	assert_contains "$output" 'definitions:3 is damaged'
	echo 'probe-cache 2' >cache/probe/definitions
	run ! "$PROBE" --cache -d '*'
	assert_contains "$output" 'newer version'
	"$PROBE" -x "$APP" -D %tick -D work
}

@test "a point is echoed as perf spells it" {
	local app=$FIXTURES/cases/line-locals/app
	assert_contains "$("$PROBE" -n -x "$app" app.c:16 2>&1)" '(on @app.c:16 in '
	assert_contains "$("$PROBE" -x "$app" -V add_up@app.c:0x8)" $'Available variables at add_up:8@app.c\n'
	assert_contains "$("$PROBE" -n -x "$app" 'add_up items[1] $params' 2>&1)" ' with items=items[1] $params)'
	run -254 "$PROBE" -x "$app" -L add_up:500
	run -161 "$PROBE" -x "$app" -L app.c:500
	run -254 "$PROBE" -x "$app" -V nosuch
	assert_equal "${lines[0]}" 'Failed to find the address of nosuch'
	run -237 "$PROBE" -x "$app" -D app.c:1000
	assert_equal "${lines[0]}" "Probe point '@app.c:1000' not found."
}
