#!/usr/bin/env bats
# Probes that stay: -a, -l and -d.
# shellcheck disable=SC2016 # $retval is for probe, not for the shell
# guests: 6.12 (6.1)

load ../lib/common

APP=$FIXTURES/kept

teardown() {
	remove_all_probes
	rmmod pcspkr 2>/dev/null || :
}

# hits_of COMMAND...: runs it with all probes enabled, and prints the hits.
hits_of() {
	local switch
	: >"$TRACEFS/trace"
	for switch in "$TRACEFS"/events/{probe,sdt_}*/enable; do
		[[ ! -e $switch ]] || echo 1 >"$switch"
	done
	"$@" >/dev/null
	echo 0 >"$TRACEFS/events/enable"
	grep -v '^#' "$TRACEFS/trace"
}

events() {
	sed -E 's/^[^:]*:([^ ]*) .*/\1/' "$TRACEFS/dynamic_events" | sort -u | xargs
}

fire_all_three() {
	ping -c 1 127.0.0.1 && "$APP" && rmmod pcspkr
}

@test "kept: one command probes the kernel, a binary and a module" {
	modprobe pcspkr
	"$PROBE" -a icmp_rcv -x "$APP" -a main -m pcspkr.ko -a pcspkr_event
	assert_equal "$(events)" 'probe/icmp_rcv probe/pcspkr_event probe_kept/main'
	run -0 "$PROBE" -l
	assert_matches "$output" 'probe:icmp_rcv       \(on icmp_rcv@[a-z4/]*icmp\.c\)'
	assert_matches "$output" 'probe:pcspkr_event   \(on pcspkr_event@[a-z/]*pcspkr\.c in pcspkr\)'
	assert_contains "${lines[-1]}" "probe_kept:main      (on main@tests/programs/kept.c in $APP)"
	run -0 hits_of fire_all_three
	assert_equal "$(grep -c ' icmp_rcv:' <<<"$output")" 2
	assert_equal "$(grep -c ' main:' <<<"$output")" 1
	assert_equal "$(grep -c ' pcspkr_event:' <<<"$output")" 1
	run -0 "$PROBE" -d '*'
	assert_equal "$output" "$(printf 'Removed event: %s\n' probe:{icmp_rcv,pcspkr_event} probe_kept:main)"
	assert_no_probes
}

@test "kept: a module is probed by name or compressed file before it loads" {
	local module
	xz -dcf "$(modinfo -n pcspkr)" | xz >"$BATS_TEST_TMPDIR/speaker.ko.xz"
	for module in pcspkr "$BATS_TEST_TMPDIR/speaker.ko.xz"; do
		"$PROBE" -m "$module" -a pcspkr_event
		assert_contains "$("$PROBE" -l)" '(on pcspkr_event@'
		modprobe pcspkr
		assert_contains "$(hits_of rmmod pcspkr)" ' pcspkr_event:'
		"$PROBE" -d pcspkr_event
	done
}

@test "kept: arguments and results are fetched, and listed by name" {
	"$PROBE" -x "$APP" -a 'work number' -a 'work%return $retval:s32' -a 'work:3' -a %tick
	run -0 hits_of "$APP"
	assert_matches "$output" 'tick: .* arg1=7.*work: .* number=21.*work_L3: .*work__return: .* arg1=42'
	run -0 "$PROBE" -l 'work*'
	assert_equal "$output" "  probe_kept:work      (on work@tests/programs/kept.c in $APP with number)
  probe_kept:work_L3   (on work:3@tests/programs/kept.c in $APP)
  probe_kept:work__return (on work%return@tests/programs/kept.c in $APP with arg1)"
	run -0 "$PROBE" -l work_L3 --json
	assert_equal "$(jq -c '[.type, .event, .function, .line, .return]' <<<"$output")" \
		'["site","probe_kept:work_L3","work",11,false]'
}

@test "kept: a taken name is refused, or numbered with -f within 63 characters" {
	local long=a_name_of_sixty_three_characters_which_is_all_the_kernel_allows
	"$PROBE" -x "$APP" -a work -a work%return -a "$long"
	run -239 "$PROBE" -x "$APP" -a main -a other:work=main
	assert_contains "$output" 'Error: event "work" already exists.'
	"$PROBE" -f -x "$APP" -a work -a work -a work%return -a "$long"
	assert_equal "$(events | tr ' ' '\n' | LC_ALL=C sort | xargs)" \
		"$(echo probe_kept/{"${long:0:61}_1","$long",work,work_1,work_1__return,work_2,work__return})"
}

@test "kept: a refusal by the kernel gives its reason, and undoes the whole command" {
	echo 'p:theirs/main vfs_read' >>"$TRACEFS/kprobe_events"
	run -234 "$PROBE" -a icmp_rcv -x "$APP" -a 'many_*' -a 'main common_pid=%di' --kernel -a vfs_write
	assert_contains "$output" 'Failed to write event: Invalid argument'
	assert_contains "$output" 'The kernel says: This argument name is already used'
	assert_lacks "$output" Added
	assert_equal "$(events)" theirs/main
}

# bats test_tags=slow
@test "kept: a signal half-way leaves nothing, not even SIGKILL to the whole group" {
	local signal pid status
	for signal in TERM KILL; do
		setsid "$PROBE" -q -a 'tcp_*' 3>&- &
		pid=$!
		until read -r _ <"$TRACEFS/kprobe_events"; do kill -0 "$pid"; done
		kill "-$signal" -- "-$pid"
		status=0
		wait "$pid" || status=$?
		assert_equal "$(kill -l "$status")" "$signal"
		[[ $signal == KILL ]] || assert_no_probes
		assert_equal "$("$PROBE" -l)" ''
		assert_no_probes
	done
}

@test "kept: of 20 runs that want one name, one gets it" {
	local n pid pids=() added=0
	for n in {100..119}; do
		"$PROBE" -q -x "$APP" -a "own_$n=work" -a "shared=many_$n" 3>&- &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		! wait "$pid" || ((++added))
	done
	assert_equal "$added" 1
	assert_matches "$(events)" '^probe_kept/own_1.. probe_kept/shared$'
	assert_equal "$(wc -l <"$TRACEFS/uprobe_events")" 2
}

# bats test_tags=slow
@test "kept: 20 runs add and delete at once, each its own" {
	local n pid pids=()
	for n in {100..119}; do
		("$PROBE" -q -f -x "$APP" -a "own_$n=many_$n" -a work && "$PROBE" -q -d "own_$n") 3>&- &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
	done
	assert_equal "$(events | wc -w) $(grep -c /work "$TRACEFS/uprobe_events")" '20 20'
}

@test "kept: -n changes nothing" {
	"$PROBE" -x "$APP" -a work
	run -0 "$PROBE" -nf -x "$APP" -a work
	assert_contains "$output" probe_kept:work_1
	run -0 "$PROBE" -n -d work
	assert_equal "$output" 'Removed event: probe_kept:work'
	assert_equal "$(events)" probe_kept/work
}

@test "kept: -d names a busy event, deletes the rest, and suggests names" {
	"$PROBE" -x "$APP" -a 'many_*' -a work
	echo 1 >"$TRACEFS/events/probe_kept/many_150/enable"
	run -240 "$PROBE" -d 'probe_kept:* & !work'
	assert_contains "$output" 'Failed to delete event probe_kept:many_150: Device or resource busy'
	assert_equal "$(events)" 'probe_kept/many_150 probe_kept/work'
	run -254 "$PROBE" -d wrok
	assert_equal "$output" '"wrok" does not hit any event.
Did you mean work?
  Error: Failed to delete events.'
}

@test "kept: a path with a space, a # or a newline is one probe, listed under that path" {
	local path=$BATS_TEST_TMPDIR/$'my à#app\np:evil vfs_read'
	cp "$APP" "$path"
	"$PROBE" -x "$path" -a 'work number'
	assert_equal "$(wc -l <"$TRACEFS/dynamic_events")" 1
	assert_contains "$(hits_of "$path")" number=21
	assert_contains "$("$PROBE" -l)" "(on work@tests/programs/kept.c in ${path/$'\n'/\\n} with number)"
}

@test "kept: -l copes with files that are gone or stripped, and with others' probes" {
	cd "$BATS_TEST_TMPDIR"
	cp "$APP" gone
	strip --strip-debug -o bare "$APP"
	"$PROBE" -x ./gone -a one=work -x ./bare -a two=work+6
	rm gone
	echo 'p:theirs/three vfs_read' >>"$TRACEFS/kprobe_events"
	echo 'r:theirs/four no_such_module:f' >>"$TRACEFS/kprobe_events"
	run -0 "$PROBE" -l
	assert_matches "${lines[0]}" 'theirs:three +\(on vfs_read@[a-z/]*read_write\.c\)'
	assert_matches "${lines[1]}" 'theirs:four +\(on f%return in no_such_module\)'
	assert_matches "${lines[2]}" "probe_bare:two +\\(on work\\+6 in $PWD/bare\\)"
	assert_matches "${lines[3]}" "probe_gone:one +\\(on 0x[0-9a-f]+ in $PWD/gone\\)"
}

@test "kept: --cache stores definitions, which are resolved anew by name" {
	export XDG_CACHE_HOME=$BATS_TEST_TMPDIR
	"$PROBE" --cache -x "$APP" -a 'mine=work number'
	"$PROBE" -d mine
	run -0 "$PROBE" --cache -l
	assert_matches "$output" "^$APP \\([0-9a-f]{40}\\):"$'\nmine=work number\nsdt_demo:tick=tick$'
	"$PROBE" -a %mine -a %sdt_demo:tick
	assert_matches "$(hits_of "$APP")" 'tick: .*mine: .* number=21'
	assert_equal "$("$PROBE" -x "$APP" -D mine=main)" "$(XDG_CACHE_HOME=/none "$PROBE" -x "$APP" -D mine=main)"
	run -0 "$PROBE" --cache -d mine
	assert_equal "$output" 'Removed cached event: mine=work number'
	assert_equal "$("$PROBE" --cache -l)$(events)" 'probe_kept/mine sdt_demo/tick'
}

@test "kept: it works with no tracefs mounted, and mounts none that stays" {
	run -0 unshare -m sh -ec "umount -l $TRACEFS /sys/kernel/debug
		'$PROBE' -q -x '$APP' -a work; '$PROBE' -l; ! grep tracefs /proc/mounts"
	assert_contains "$output" probe_kept:work
	assert_equal "$(events)" probe_kept/work
}

@test "kept: a user without rights is told so, and can still look up" {
	local folder=/tmp/unprivileged nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	install -D -m 755 -t "$folder" "$PROBE" "$APP"
	cd "$folder"
	run -243 "${nobody[@]}" ./probe -x ./kept -a work
	assert_matches "$output" 'No permission .*Run this as root'
	run -243 "${nobody[@]}" ./probe -l
	run -0 "${nobody[@]}" ./probe -n -x ./kept -a work
	run -255 unshare -m sh -c "umount -l $TRACEFS /sys/kernel/debug; ${nobody[*]} ./probe -l"
	assert_contains "$output" 'mount -t tracefs'
	assert_no_probes
}

# bats test_tags=slow
@test "kept: the kernel takes a spread of the names that -F prints" {
	"$PROBE" -F | awk 'NR % 1500 == 0 { print "e" NR "=" $0 }' >"$BATS_TEST_TMPDIR/names"
	"$PROBE" --no-inlines --from "$BATS_TEST_TMPDIR/names"
	assert_equal "$(events | wc -w)" "$(wc -l <"$BATS_TEST_TMPDIR/names")"
	(($(events | wc -w) > 15))
}
