# Completion, typed into real shells. tests/live/install.bats has what needs a kernel.
load ../lib/common

completes_in() {
	cd "$FIXTURES" || return
	run timeout 120 "$ROOT/tests/lib/type-into" "$1" 'probe --late' 'probe --attach sta' \
		'probe --attach=si' 'probe -x ./orde' 'probe -x ./orders -a step_f' \
		"probe -x ./orders -a 'step_se" 'probe --exec=./orders -L pric' \
		'probe -x ./orders -a name=pric' 'probe -x ./orders -a take -x lookup/g++ -V shapes::Box::ar' \
		'probe -k small/vmlinux -D step_st' 'probe -s porta' "probe -p 1,$$" 'probe -t -- sha256su'
	assert_equal "$(tr -d "'" <<<"$output" | sed 's/ $//')" "\
probe --latency
probe --attach stacked
probe --attach=single
probe -x ./orders
probe -x ./orders -a step_first
probe -x ./orders -a step_second
probe --exec=./orders -L price
probe -x ./orders -a name=price
probe -x ./orders -a take -x lookup/g++ -V shapes::Box::area
probe -k small/vmlinux -D step_stack
probe -s portable/
probe -p 1,$$
probe -t -- sha256sum"
}

@test "bash completes options, files, functions and commands" {
	completes_in bash
}

@test "zsh completes options, files, functions and commands" {
	completes_in zsh
}

@test "process IDs are offered, after a comma too" {
	"$PROBE" --complete -p 1, | grep -qx "1,$$"
}

@test "--comm offers the names of running processes" {
	cp "$PROBE" "$BATS_TEST_TMPDIR/odd-name"
	assert_equal "$("$BATS_TEST_TMPDIR/odd-name" --complete --comm odd-n)" $'words\nodd-name'
}

@test "a name that a shell would act on is not offered" {
	# shellcheck disable=SC2016 # it must stay text
	objcopy --redefine-sym 'step_first=step_$(id)' --redefine-sym $'step_stack=step_\nx' \
		"$FIXTURES/orders" "$BATS_TEST_TMPDIR/odd"
	assert_equal "$("$PROBE" --complete -x "$BATS_TEST_TMPDIR/odd" -a step_)" $'words\nstep_second'
}

@test "a target that cannot be opened gives no candidates and no message" {
	run "$PROBE" --complete -x /nowhere -a ma
	assert_equal "$status $output" '0 words'
}
