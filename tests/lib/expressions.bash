# Shared by the live tests of expressions on each CPU, in a folder of $FIXTURES/expressions.
# shellcheck disable=SC2016 # $retval is probe's

# trace PROGRAM ARGUMENT...: prints each hit's arguments.
trace() {
	local program=$1
	shift
	"$PROBE" -x "$program" "$@" --trace --json -o "$OUT" -- "./$program" >/dev/null || return
	jq -c 'select(.type == "hit") | .args' "$OUT"
}

# agrees PROGRAM [OPTION...]
agrees() {
	local definition=inspect expected='' expression value n=0
	while IFS=$'\t' read -r expression value; do
		definition+=" e$((++n))=$expression"
		expected+="\"e$n\":$value,"
	done < <("./$1")
	((n > 30))
	assert_equal "$(trace "$@" -a "$definition" | sed 's/"c"/99/')" "{${expected%,}}"
}

assert_own_thread_locals() {
	assert_equal "$1 $(trace "$1" -a 'fail%return errno depth nested[1]')" "$1"' {"errno":9,"depth":6,"nested":-7}'
}

assert_library_thread_locals() {
	assert_equal "$(trace gcc-O2 -x ./libvalues.so -a 'library_call%return errno exported own')" \
		'{"errno":28,"exported":102,"own":202}'
}

# assert_not_stale LIBRARY: at each first call the thread has no block yet, or that of the closed library.
assert_not_stale() {
	GLIBC_TUNABLES=glibc.rtld.optional_static_tls=0 "$PROBE" -x "$1" -a 'library_call%return own exported' \
		-a 'library_call own exported' --trace --json -o "$OUT" -- ./reopen "$1"
	assert_equal "$(jq -c 'select(.type == "hit") | [.args.own, .args.exported]' "$OUT" | xargs)" \
		'[null,null] [201,101] [null,null] [202,102]'
}
