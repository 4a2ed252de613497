#!/usr/bin/env bats
# Variables of the kernel, of libc and of Go, as probes really fetch them.
# guests: 6.12 (6.1)
# shellcheck disable=SC2016

load ../lib/common

teardown() {
	remove_all_probes
}

# bats test_tags=slow
@test "source: with no debug files, BTF names the arguments of the kernel and of a module" {
	local file=$BATS_TEST_TMPDIR/written
	modprobe loop
	run without /usr/lib/debug "$PROBE" -a 'vfs_write count file->f_path.dentry->d_name.name:string' \
		-m loop -a 'loop_control_ioctl cmd' -t -- sh -c "printf hello >$file; losetup -f >/dev/null"
	assert_contains "$output" 'probe:vfs_write count=5 name="written"'
	assert_contains "$output" "probe:loop_control_ioctl cmd=$((0x4c82))"
	without /usr/lib/debug "$PROBE" -a 'vfs_write count file->f_path.dentry->d_name.name:string'
	assert_matches "$(<"$TRACEFS/kprobe_events")" ' count=%dx:x64 name=\+0\(\+40\(\+[0-9]+\(%di\)\)\):string$'
}

# bats test_tags=slow
@test "source: a kernel global has its value, kept and live" {
	local definition='__do_sys_getppid limit=pid_max:s32' limit
	limit=$(</proc/sys/kernel/pid_max)
	assert_contains "$("$PROBE" -a "$definition" -t -- sh -c :)" "limit=$limit"
	"$PROBE" -a "$definition"
	echo 1 >"$TRACEFS/events/probe/enable"
	sh -c :
	assert_contains "$(<"$TRACEFS/trace")" "limit=$limit"
}

@test "source: an IFUNC of libc counts real calls" {
	run --separate-stderr scattered "$PROBE" -x libc -a 'strlen text=+0(%di):string' -t --if 'text == "three"' -- "$FIXTURES/lengths" three
	assert_equal "${#lines[@]}" 3
}

@test "source: a Go call meets its return although the stack moves" {
	local app=$FIXTURES/cases/go-return/app
	run --separate-stderr "$PROBE" -x "$app" -a 'main.climb%return n $retval' -t --json -- "$app"
	assert_equal "$(jq -c '[.args[]]' <<<"$output" | xargs)" '[0,100] [1,101] [2,103] [3,106]'
}

# bats test_tags=slow
@test "source: memory stays flat while hits go by" {
	local hits peaks=()
	# Huge pages would grow it in steps of 2 MB. The smallest leak at each hit adds over 2 MB.
	echo never >/sys/kernel/mm/transparent_hugepage/enabled
	for hits in 20000 100000; do
		"$PROBE" -x "$FIXTURES/lengths" -a 'note n' -t -o /dev/null -- \
			sh -c "$FIXTURES/lengths x $hits; grep RssAnon /proc/\$PPID/status" >"$BATS_TEST_TMPDIR/peak"
		peaks+=("$(tr -dc 0-9 <"$BATS_TEST_TMPDIR/peak")")
	done
	((peaks[0] > 0 && peaks[1] - peaks[0] < 1024)) || fail "it grew from ${peaks[0]} to ${peaks[1]} kB"
}

# bats test_tags=slow
@test "source: the entries that symbols give are those that the debug data gives" {
	local by_symbols
	by_symbols=$("$PROBE" --no-inlines -a 'ip_r*' -a link_path_walk -c --json -- true 2>/dev/null | jq -r .event | sort)
	assert_contains "$by_symbols" probe:link_path_walk
	assert_equal "$by_symbols" \
		"$("$PROBE" --no-inlines -a 'ip_r* %ip' -a 'link_path_walk %ip' -c --json -- true 2>/dev/null | jq -r .event | sort)"
}

# bats test_tags=slow
@test "source: a module's global is its own, although a later module has one of that name" {
	modprobe -r loop
	modprobe loop max_part=7
	modprobe brd max_part=2 rd_nr=0
	"$PROBE" -m loop -a 'loop_control_ioctl max_part' -t -o "$BATS_TEST_TMPDIR/hits" -- losetup -f
	"$PROBE" -m loop -a 'loop_control_ioctl max_part'
	echo 1 >"$TRACEFS/events/probe/enable"
	losetup -f
	assert_contains "$(<"$BATS_TEST_TMPDIR/hits")" 'max_part=7'
	assert_contains "$(<"$TRACEFS/trace")" 'max_part=7'
}
