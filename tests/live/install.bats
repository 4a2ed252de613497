# The installed program, on a machine that has no checkout.
load ../lib/common

setup_file() {
	cp "$FIXTURES/install/probe.deb" "$BATS_FILE_TMPDIR"
	cp "$ROOT/build/demo/app" "$BATS_FILE_TMPDIR"
	modprobe -a pcspkr evdev
	ln -sf "/dev/input/$(basename /sys/devices/platform/pcspkr/input/input*/event*)" /dev/speaker
}

teardown() {
	remove_all_probes
}

# Runs a command with empty folders over the checkout and the debug files, as in production.
without_checkout() {
	cd "$BATS_FILE_TMPDIR" || return
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare -m sh -c 'mount -t tmpfs none "$ROOT" && mount -t tmpfs none /usr/lib/debug && exec "$@"' sh "$@"
}

does_the_main_job() {
	local probes=(-a icmp_rcv -x ./app -a main -m pcspkr.ko -a pcspkr_event)
	run -0 without_checkout "$1" "${probes[@]}" --trace -- ./app
	assert_matches "$output" 'probe_app:main.*probe:icmp_rcv.*probe:pcspkr_event'
	assert_no_probes
	run -0 without_checkout "$1" "${probes[@]}"
	assert_equal "$(cut -d' ' -f1 "$TRACEFS/dynamic_events" | sort -u | xargs)" \
		'p:probe/icmp_rcv p:probe/pcspkr_event p:probe_app/main'
}

# bats test_tags=slow
@test "the Debian package installs, does the main job, and goes away again" {
	# A database of its own spares dpkg the reading of every other package's file list.
	local dpkg=(dpkg --admindir "$BATS_TEST_TMPDIR" --no-triggers --force-unsafe-io)
	assert_matches "$(dpkg-deb -f "$BATS_FILE_TMPDIR/probe.deb" Depends)" 'libbpf1 \(>= .*libdw1 \(>= '
	cp /var/lib/dpkg/status "$BATS_TEST_TMPDIR"
	mkdir "$BATS_TEST_TMPDIR"/{info,updates}
	echo 1 >"$BATS_TEST_TMPDIR/info/format"
	run -0 "${dpkg[@]}" -i "$BATS_FILE_TMPDIR/probe.deb"
	does_the_main_job /usr/bin/probe
	assert_equal "$(without_checkout /usr/bin/probe --complete --)" "$("$PROBE" --complete --)"
	dpkg-deb -x "$BATS_FILE_TMPDIR/probe.deb" "$BATS_TEST_TMPDIR/files"
	zcmp "$BATS_TEST_TMPDIR/files/usr/share/man/man1/probe.1.gz" "$ROOT/perf-probe.1"
	run -0 "${dpkg[@]}" -r probe
	[[ ! -e /usr/bin/probe ]]
}

# bats test_tags=slow
@test "an install from a clone does the main job" {
	cp "$FIXTURES/install/root/usr/local/bin/probe" "$BATS_TEST_TMPDIR"
	does_the_main_job "$BATS_TEST_TMPDIR/probe"
}

@test "completion knows the kernel's functions, modules and events" {
	"$PROBE" -q -a opened=do_sys_openat2
	assert_equal "$("$PROBE" --complete -a icmp_rc)" $'words\nicmp_rcv'
	assert_equal "$("$PROBE" --complete -m pcspk)" $'words\npcspkr'
	assert_equal "$("$PROBE" --complete -m pcspkr -a pcspkr_ev)" $'words\npcspkr_event'
	assert_equal "$("$PROBE" --complete -d '')" $'words\nprobe:opened'
	assert_equal "$("$PROBE" --complete -l ope)" $'words\nopened'
	assert_equal "$("$PROBE" --complete -e s=sched:sched_swi)" $'words\ns=sched:sched_switch'
	assert_equal "$("$PROBE" --complete --until sched:sched_swi)" $'words\nsched:sched_switch'
	assert_equal "$("$PROBE" --complete --until icmp_rc)" $'words\nicmp_rcv'
}
