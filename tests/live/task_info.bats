#!/usr/bin/env bats
# uid, ppid and cgroup are those of the moment of the hit, in a process and a cgroup that are soon gone.
# Options are split into words on purpose, and a $ in quotes is for probe.
# guests: 6.12 (6.1)
# shellcheck disable=SC2016,SC2086,SC2089,SC2090

load ../lib/common
load ../lib/live

SUBJECT=$FIXTURES/subject
CGROUPS=/sys/fs/cgroup

setup_file() {
	mountpoint -q "$CGROUPS" || mount -t cgroup2 none "$CGROUPS"
	mkdir -p "$CGROUPS/old one"
}

teardown() {
	end_live_test
}

# Each row of the JSON table as COUNT and its keys.
rows() {
	sed -nE 's/.*"count":([0-9]+),"by":\{([^}]*)\}.*/\1 \2/p' "$OUT" | sort
}

# changes OPTION...: runs `subject change`, and sets $parent.
changes() {
	parent=$("$PROBE" --json -o "$OUT" "$@" -- "$SUBJECT" change "$CGROUPS/old one/brief")
}

assert_all_rows() {
	assert_equal "$1 $(rows)" "$1 1 \"uid\":0,\"ppid\":$parent,\"cgroup\":\"$(sed -n 's/^0:://p' /proc/self/cgroup)\"
2 \"uid\":0,\"ppid\":$parent,\"cgroup\":\"/old one/brief\"
3 \"uid\":1234,\"ppid\":$parent,\"cgroup\":\"/old one/brief\""
}

# bats test_tags=slow
@test "task info: as keys, in programs and in the kernel, added up by either side" {
	local point more
	for point in "-x $SUBJECT -a mark" '-a __x64_sys_getpgid'; do
		for more in --count --latency '--count --if comm~"*u*"'; do
			changes $point $more --by uid,ppid,cgroup
			assert_all_rows "$point $more"
		done
	done
}

@test "task info: at a tracepoint, in a recording, and not in one that did not ask" {
	local file=$BATS_TEST_TMPDIR/recording
	changes -e syscalls:sys_enter_getpgid --count --by uid,ppid,cgroup
	assert_all_rows tracepoint
	changes -x "$SUBJECT" -a mark --record "$file" --if 'uid >= 0'
	"$PROBE" --replay "$file" --count --by uid,ppid,cgroup --json -o "$OUT"
	assert_all_rows recording
	changes -x "$SUBJECT" -a mark --record "$file"
	run ! "$PROBE" --replay "$file" --count --by uid
	assert_contains "$output" 'holds no uid'
}

@test "task info: in conditions, where a \$ passes over an argument of the same name" {
	changes -x "$SUBJECT" -a 'mark uid=n' --count --by 'uid,$uid' --if '$uid != 0 || uid == 1'
	assert_equal "$(rows)" '1 "uid":1,"$uid":0
3 "uid":3,"$uid":1234'
	changes -x "$SUBJECT" -a 'mark n' --count --by n --if 'cgroup ~ "*/brief" && uid == 0 && ppid > 1'
	assert_equal "$(rows)" '2 "n":2'
}

@test "task info: ppid is as a PID namespace sees it" {
	parent=$(unshare -pf --mount-proc "$PROBE" --json -o "$OUT" -x "$SUBJECT" -a mark --count \
		--by uid,ppid,cgroup -- "$SUBJECT" change "$CGROUPS/old one/brief")
	((parent < 20))
	assert_all_rows namespace
}
