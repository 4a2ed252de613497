#!/usr/bin/env bats
# Lockdown cannot be undone, so each of these boots a guest of its own.

load ../lib/common

# is_explained COMMAND: after it, adding and listing both fail and name the cause.
is_explained() {
	run -0 "$ROOT/tests/guest" 6.12 "$1 && ! '$PROBE' -x '$FIXTURES/kept' -a work && ! '$PROBE' -l"
	assert_equal "$(grep -c 'The kernel is in lockdown' <<<"$output")" 2
}

@test "lockdown: from boot" {
	GUEST_CMDLINE=lockdown=confidentiality is_explained true
}

@test "lockdown: switched on later" {
	is_explained 'mount -t securityfs none /mnt && echo confidentiality >/mnt/lockdown && umount /mnt'
}
