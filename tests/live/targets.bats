#!/usr/bin/env bats
# Finding the running kernel, its modules and the files of another mount namespace.
# guests: 6.12 (6.1)

load ../lib/common

teardown() {
	remove_all_probes
	[[ -z ${inside-} ]] || kill "$inside"
	echo 0 >/proc/sys/kernel/kptr_restrict
	modprobe -r pcspkr
}

module_file() {
	echo "/lib/modules/$(uname -r)/kernel/drivers/input/misc/pcspkr.ko"*
}

# bats test_tags=slow
@test "targets: a module gives one place by name or by file, loaded or not, with files or without" {
	local expected name
	expected=$("$PROBE" -m pcspkr --no-inlines -D pcspkr_event)
	assert_matches "$expected" ' pcspkr:pcspkr_event\+0$'
	modprobe pcspkr
	for name in pcspkr pcspkr.ko "$(module_file)"; do
		assert_equal "$("$PROBE" -m "$name" --no-inlines -D pcspkr_event)" "$expected"
	done
	assert_equal "$(without /usr/lib/debug "$PROBE" -m pcspkr -D pcspkr_event)" "$expected"
	assert_equal "$(without '/usr/lib/debug /lib/modules' "$PROBE" -m pcspkr -D pcspkr_event)" "$expected"
}

@test "targets: a module's name takes - and _ alike, and a misspelt one gets a suggestion" {
	run -0 "$PROBE" -m snd-pcm -D snd_pcm_new
	assert_contains "$output" ' snd_pcm:snd_pcm_new+'
	run ! "$PROBE" -m pcspk -D pcspkr_event
	assert_contains "$output" 'Did you mean pcspkr'
}

@test "targets: files from another build than the running one are refused" {
	local other
	if [[ $GUEST == 6.1 ]]; then other=$(fetch 6.12); else other=$(fetch 6.1); fi
	modprobe pcspkr
	run ! "$PROBE" -m "$other"/lib/modules/*/kernel/drivers/input/misc/pcspkr.ko* -a pcspkr_event
	assert_contains "$output" 'is not the pcspkr that is loaded'
	run ! "$PROBE" -k "$other/vmlinux" -a vfs_read
	assert_contains "$output" 'is not the running kernel'
	assert_no_probes
}

# bats test_tags=slow
@test "targets: kallsyms gives the place that vmlinux gives, or the name if addresses are hidden" {
	assert_equal "$(without /usr/lib/debug "$PROBE" -D icmp_rcv)" "$("$PROBE" -D icmp_rcv)"
	echo 2 >/proc/sys/kernel/kptr_restrict
	without /usr/lib/debug "$PROBE" -a icmp_rcv -a __x64_sys_getppid
	assert_matches "$(<"$TRACEFS/kprobe_events")" ' icmp_rcv.* __x64_sys_getppid'
}

# agrees_with_kernel FUNCTION [COMMAND...]: COMMAND runs probe.
agrees_with_kernel() {
	local kernels=no ours=no
	if echo "p:check/$1 $1" 2>/dev/null >>"$TRACEFS/kprobe_events"; then kernels=yes; fi
	if "${@:2}" "$PROBE" -n -f --no-inlines -a "$1"; then ours=yes; fi
	assert_equal "$1 $ours" "$1 $kernels"
}

# bats test_tags=slow
@test "targets: a function is refused exactly if the kernel refuses it" {
	agrees_with_kernel vfs_read
	agrees_with_kernel notify_die
	agrees_with_kernel ring_buffer_lock_reserve
	agrees_with_kernel ct_nmi_enter without /usr/lib/debug
	agrees_with_kernel ring_buffer_write without /usr/lib/debug
}

# skipped_live [COMMAND...]: the sites of a glob that a live run without vmlinux would skip.
skipped_live() {
	without /usr/lib/debug "$@" "$PROBE" -n -v -a '*[rs]ing_*' --count 2>&1 | grep 'skip it'
}

# bats test_tags=slow
@test "targets: without vmlinux, the code and tracefs's list agree on what takes a probe, even while it is traced" {
	local listed
	# shellcheck disable=SC2016
	listed=$(skipped_live sh -c 'mount --bind /dev/null /proc/kcore && exec "$0" "$@"')
	assert_contains "$listed" 'ring_buffer_write is in a notrace function'
	assert_lacks "$listed" 'ring_buffer_get '
	assert_equal "$(skipped_live)" "$listed"
	"$PROBE" --no-inlines -a ring_buffer_get
	echo 1 >"$TRACEFS/events/probe/enable"
	run -0 skipped_live
	echo 0 >"$TRACEFS/events/probe/enable"
	assert_equal "$output" "$listed"
}

# bats test_tags=slow
@test "targets: without vmlinux, a live run finds the symbols past the kernel's lasting code too" {
	run ! without /usr/lib/debug "$PROBE" -a start_kernel --count -- true
	assert_contains "$output" 'out of .text'
	run ! without /usr/lib/debug "$PROBE" -a jiffies_64 --count -- true
	assert_contains "$output" 'is a variable'
	run -0 without /usr/lib/debug "$PROBE" -a '__x64_sys_getppid @pid_max_min:s32' -t -- sh -c :
	assert_contains "$output" '=301'
}

@test "targets: --target-ns follows links and finds debug files inside the namespace" {
	local files=$BATS_TEST_TMPDIR
	mkdir "$files/.debug"
	objcopy --only-keep-debug "$FIXTURES/lookup/gcc" "$files/.debug/app"
	strip -o "$files/app" "$FIXTURES/lookup/gcc"
	ln -s /mnt/app "$files/link"
	unshare -m sh -c "mount --bind $files /mnt && exec sleep 600" 3>&- &
	inside=$!
	wait_until test -e "/proc/$inside/root/mnt/app"
	run -0 "$PROBE" --target-ns "$inside" -x /mnt/link -D 'work value'
	assert_matches "$output" '/mnt/app:0x[0-9a-f]+ value=%di:s64$'
	run -129 "$PROBE" -x /mnt/link -D work
}
