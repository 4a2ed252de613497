# What `make portable` builds, on Linux 5.10 in a root that has only busybox.
# guests: 5.10
load ../lib/common

@test "the portable copy does the main job with none of the machine's libraries" {
	local root=$BATS_TEST_TMPDIR
	mkdir -p "$root"/{bin,proc,sys,dev,'some where'}
	cp /bin/busybox "$root/bin"
	ln -s busybox "$root/bin/sh"
	cp "$FIXTURES/install/static-busy" "$root/busy"
	tar -xf "$FIXTURES/install/portable.tar.gz" -C "$root/some where"
	ln -s '../some where/probe/probe' "$root/bin/probe"
	# shellcheck disable=SC2016 # the inner shell expands these
	run -0 unshare -m sh -c 'for folder in proc sys dev; do mount --rbind /$folder "$0/$folder"; done
		exec chroot "$0" "$@"' "$root" /bin/sh -ec '
		probe -a "ksys_write count" --trace -- sh -c "echo \$LD_LIBRARY_PATH.1234567"
		probe -x /busy -a work --latency --max-overhead 100 -- /busy calls 5
		probe -x /busy -D "work number"'
	assert_matches "$output" 'ksys_write count=9'
	assert_matches "$output" $'\n +5 [^\n]*probe_busy:work.*p:probe_busy/work /busy:0x[0-9a-f]+ number=%di:s64'
	assert_no_probes
}
