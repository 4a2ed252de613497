# Lookups in the files of arm64, and refusals of other CPUs. tests/live/arm64.bats makes them fire.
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

@test "32-bit x86 and other CPUs are refused by every action" {
	local action
	for action in -F -D -V -L '--trace -a'; do
		# shellcheck disable=SC2086 # the last has two words
		run ! "$PROBE" -x ./i386.o $action main
		assert_contains "$output" 'is a 32-bit file. Only 64-bit x86-64 and arm64 are supported.'
		# shellcheck disable=SC2086
		run ! "$PROBE" -x ./riscv64.o $action main
		assert_contains "$output" 'is for another CPU. Only x86-64 and arm64 are supported.'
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
