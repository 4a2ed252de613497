#!/usr/bin/env bats
# C expressions, held against what the compiler and the kernel make of them.
# guests: 6.12 (6.1)
# shellcheck disable=SC2016 # $retval is probe's

load ../lib/common
load ../lib/live
load ../lib/expressions

setup() {
	cd "$FIXTURES/expressions" || return
}

teardown() {
	end_live_test
}

# bats test_tags=slow
@test "expressions: each has the value that gcc and clang give it" {
	local program
	for program in gcc-O0 clang-O0 clang-O2; do
		agrees "$program"
	done
	agrees gcc-O2 --attach stacked
}

@test "expressions: results and numbered arguments have their types, and a wild pointer faults" {
	assert_equal "$(trace gcc-O2 -a 'measure%return $retval.len' -a 'inspect $arg2->id x=$arg3[$arg4*100000000].id')" \
		'{"id":7,"x":null}
{"len":4}'
	assert_equal "$(trace stripped -a 'inspect total id=*(int*)$arg1')" '{"total":-42,"id":8}'
}

@test "expressions: the kernel's, with BTF alone" {
	run without /usr/lib/debug "$PROBE" -t -a 'vfs_write me=current->tgid parent=current->real_parent->tgid
		same=(container_of(&file->f_path, struct file, f_path) == file) last=((char *)buf)[count-1]@user
		level=current->thread_pid->numbers[PIDTYPE_PID].nr' -- sh -c 'echo "pid $$ $PPID."'
	[[ $output =~ pid\ ([0-9]+)\ ([0-9]+)\. ]]
	assert_contains "$output" "me=${BASH_REMATCH[1]} parent=${BASH_REMATCH[2]} same=1 last=10 level=${BASH_REMATCH[1]}"
}

# bats test_tags=slow
@test "expressions: thread-local variables and errno, in programs and libraries" {
	local program
	for program in gcc-O0 clang-O2 static musl/gcc-O2 musl/static; do
		assert_own_thread_locals "$program"
	done
	assert_equal "$(trace stripped -a 'fail%return errno depth')" '{"errno":9,"depth":6}'
	for program in . descriptors musl; do
		(cd "$program" && assert_library_thread_locals)
	done
	assert_equal "$(trace gcc-O2 -x libc -a 'close%return errno' | head -1)" '{"errno":9}'
}

@test "expressions: a library that is opened again never shows its old thread-local data" {
	assert_not_stale ./libvalues.so
	assert_not_stale descriptors/libvalues.so
}

# bats test_tags=slow
@test "expressions: --if, --sum and --by take formats, @user and @return" {
	assert_equal "$(trace gcc-O2 -a 'inspect n' --if 'n:u8 == 249 && first->name:string == "first" && (enum counter)1 == "USED"')" '{"n":-7}'
	run "$PROBE" -a 'vfs_write count' --if '((char *)buf)[0]@user == 98' -t -- sh -c 'echo a; echo bcd'
	assert_equal "$(grep -o 'count=.*' <<<"$output")" count=4
	run "$PROBE" -a 'vfs_write%return before=*pos' --if 'pos && *pos@return - *pos == 4' -t -- \
		sh -c "{ echo a; echo bcd; } >$BATS_TEST_TMPDIR/file"
	assert_equal "$(grep -o 'before=[0-9]*' <<<"$output")" before=2
	run "$PROBE" -a 'vfs_write%return' --sum '*pos@return' --by '*pos@return' -- sh -c "echo bcd >$BATS_TEST_TMPDIR/file"
	assert_matches "$output" ' 4 .*vfs_write__return +4$'
}

@test "expressions: a numbered argument keeps its number for a name" {
	assert_equal "$(trace gcc-O2 -a 'inspect u $arg4:s32')" '{"u":2,"arg4":-7}'
}

# kallsyms has the offsets of per-CPU variables, and each CPU's copies lie that far apart.
# bats test_tags=slow
@test "expressions: a module's types and per-CPU variables, with DWARF and with BTF alone" {
	local hidden own kernels
	modprobe ext4
	read -r own kernels < <(grep -wE 'runqueues|discard_pa_seq' /proc/kallsyms | sort -k3 | cut -d' ' -f1 | xargs)
	for hidden in /usr/lib/debug /mnt; do
		run without "$hidden" "$PROBE" -t -m ext4 -a 'ext4_get_tree fc->fs_type->name on=runqueues.cpu
			apart=((long)&discard_pa_seq - (long)&runqueues) ((struct ext4_fs_context *)fc->fs_private)->s_stripe' -- \
			taskset -c 1 busybox mount -t ext4 -o stripe=12 /dev/null /mnt
		assert_contains "$output" "name=\"ext4\" on=1 apart=$((0x$own - 0x$kernels)) s_stripe=12"
	done
}

# bats test_tags=slow
@test "expressions: a per-CPU variable is this CPU's, with DWARF and with BTF alone" {
	local hidden
	for hidden in /usr/lib/debug /mnt; do
		run without "$hidden" "$PROBE" -t -a 'vfs_write on=runqueues.cpu same=(runqueues.curr==current)' -- \
			sh -c 'taskset -c 0 echo; taskset -c 1 echo'
		assert_matches "$output" 'on=0 same=1.*on=1 same=1'
	done
}

@test "expressions: --if and --by fetch what they name, live and for a recording" {
	local data=$BATS_TEST_TMPDIR/data
	assert_equal "$(trace gcc-O2 -a find --if 'jobs[index].stat[USED] / 20 == 2 || jobs[index].name == "none"')" '{}
{}'
	assert_equal "$(trace clang-O0 -a 'find%return i=index' --if '$retval->id - i == 7 && $retval - jobs > FREE' | xargs)" \
		'{i:1} {i:2} {i:1} {i:2}'
	assert_equal "$(trace gcc-O2 -a 'fail low=fd:u8' --if 'fd < 0')" '{"low":249}'
	run "$PROBE" -x gcc-O0 -a find --count --by 'jobs[index].name:string,index % 2' --record "$data" -- ./gcc-O0
	assert_matches "$output" '2 .*"second" +1'
	run "$PROBE" --replay "$data" --count --by 'index * 10' --if 'index > 1'
	assert_matches "$output" '2 .* 20'
	run ! "$PROBE" --replay "$data" --count --by total
	assert_contains "$output" "It was not recorded"
	run ! "$PROBE" -x gcc-O2 -a inspect --count --if 'first->idd > 1' -- ./gcc-O2
	assert_contains "$output" "Did you mean id?"
}
