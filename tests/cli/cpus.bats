# Lookups in the files of arm64 and 32-bit x86, and refusals of other CPUs. tests/live makes them fire.
# shellcheck disable=SC2016 # these dollars are probe's
load ../lib/common

setup() {
	cd "$FIXTURES/portable" || return
}

# arguments_of FILE DEFINITION
arguments_of() {
	"$PROBE" -x "./$1" -D "$2" | cut -d' ' -f3-
}

# offsets_of FILE FUNCTION POINT: the distances of the point's sites from the function's symbol.
offsets_of() {
	local start place
	start=$(nm "$1" | awk -v name="$2" '$3 == name { print $1 }')
	"$PROBE" -x "./$1" -D "$3" | while read -r _ place _; do
		echo $((${place##*:} - 16#$start))
	done
}

@test "arm64: arguments come from its registers and its stack" {
	assert_equal "$(arguments_of arm64 'ten a h i j')" 'a=%x0:s64 h=%x7:s64 i=+0(%sp):s32 j=+8(%sp):s64'
	assert_equal "$(arguments_of arm64 'by_value pair.right big.words[2] last')" \
		'right=%x1:s64 words=+16(%x2):s64 last=%x3:s32'
	assert_equal "$(arguments_of arm64 %sdt_portable:marked)" \
		'arg1=%x0:s32 arg2=+24(%x1):s64 arg3=\-5:s32 arg4=+0(%x1):s16'
}

@test "arm64: -F, -L and -V read a program" {
	assert_equal "$("$PROBE" -x ./arm64 -F 'pars*' | cat)" $'parse\nparse_all'
	assert_matches "$("$PROBE" -x ./arm64 -L weigh)" $'\n +4 +\tsink = area;'
	assert_contains "$("$PROBE" -x ./arm64 -V weigh:4)" $'long int\tarea'
}

@test "arm64: no probe goes inside an instruction, or inside an atomic sequence" {
	run ! "$PROBE" -x ./arm64 -D bump+2
	assert_contains "$output" 'not an instruction boundary'
	# bti, mov, ldaxr, add, stlxr, cbnz
	assert_equal "$(offsets_of arm64 bump bump+12)" 20
}

@test "arm64: a function with patchable no-ops has one entry, at its symbol" {
	assert_equal "$(offsets_of arm64-patchable weigh 'weigh factor')" 0
	assert_equal "$(offsets_of arm64-patchable weigh weigh%return)" 0
	assert_equal "$(offsets_of arm64-patchable weigh weigh+8)" 8
}

@test "arm64: -D, -V, -L and -F read Debian's kernel and a module" {
	local kernel
	kernel=$(fetch arm64)
	assert_equal "$("$PROBE" -k "$kernel/vmlinux" -D 'vfs_read count' -D 'do_sys_openat2%return')" "\
p:probe/vfs_read vfs_read+0 count=%x2:x64
r:probe/do_sys_openat2__return do_sys_openat2+0"
	assert_matches "$("$PROBE" -k "$kernel/vmlinux" -V vfs_read)" $'^[^@]*@<vfs_read\\+0>[^@]*size_t\tcount[^@]*$'
	assert_contains "$("$PROBE" -k "$kernel/vmlinux" -s "$(fetch linux-source)" -L vfs_read:0-4)" \
		$'4  \tif (!(file->f_mode & FMODE_READ))'
	assert_equal "$("$PROBE" -k "$kernel/vmlinux" -F '__arm64_sys_openat?')" __arm64_sys_openat2
	assert_equal "$("$PROBE" -m "$(find "$kernel/usr/lib/debug" -name loop.ko)" -D 'lo_ioctl cmd')" \
		'p:probe/lo_ioctl loop:lo_ioctl+0 cmd=%x2:x32'
}

@test "i386: arguments come from the stack, after the address of a result" {
	assert_equal "$(arguments_of i386 'ten a j $arg2 $stack3')" 'a=+4(%sp):s32 j=+40(%sp):s32 arg3=+8(%sp):x32 arg4=+12(%sp):x32'
	assert_equal "$(arguments_of i386 'by_value pair.right last')" 'right=+12(%sp):s32 last=+32(%sp):s32'
	assert_contains "$("$PROBE" -x ./i386-O0 -V weigh:4)" $'long int\tarea'
	assert_matches "$("$PROBE" -x ./i386-clang -L weigh)" $'\n +4 +\tsink = area;'
}

@test "i386: what would give a wrong value is refused, and a thunk keeps its return address" {
	run ! "$PROBE" -x ./i386 -D 'weigh item->id'
	assert_contains "$output" 'cannot follow a 32-bit pointer'
	run ! "$PROBE" -x ./narrow-i386 -D 'local $arg1'
	assert_contains "$output" 'in registers'
	assert_matches "$("$PROBE" -x ./i386 -D __x86.get_pc_thunk.bx%return --return-probes)" '^p:'
	run ! "$PROBE" -k ./i386 -D main
}

@test "other CPUs are refused by every action" {
	local action
	for action in -F -D -V -L '--trace -a'; do
		# shellcheck disable=SC2086 # the last has two words
		run ! "$PROBE" -x ./riscv64.o $action main
		assert_contains "$output" 'is for another CPU. Only x86-64, arm64 and 32-bit x86 programs are supported.'
	done
}

@test "no return probe goes on code that is not called, where it would overwrite argc" {
	local program
	for program in x86_64 arm64; do
		run ! "$PROBE" -x "./$program" -D _start%return
		assert_contains "$output" 'not safe to probe at its return'
		run -0 "$PROBE" -x "./$program" -D '[_t]*%return'
		assert_lacks "$output" _start__return
		assert_contains "$output" ten__return
	done
	objcopy --redefine-sym _start=begin "$FIXTURES/orders" "$BATS_TEST_TMPDIR/renamed"
	run ! "$PROBE" -x "$BATS_TEST_TMPDIR/renamed" -D begin%return
	assert_contains "$output" 'not safe to probe at its return'
}
