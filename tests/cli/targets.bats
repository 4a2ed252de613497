#!/usr/bin/env bats
# How -x, -m and -k find their files, and how debug files are found and checked.

load ../lib/common

setup() {
	unset DEBUGINFOD_URLS
	cd "$BATS_TEST_TMPDIR" || return
	cp "$FIXTURES/lookup/gcc" app
}

teardown() {
	[[ -z ${server-} ]] || kill "$server"
}

build_id() {
	readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

# split_off PROGRAM DEBUG_FILE
split_off() {
	mkdir -p "$(dirname "$2")"
	objcopy --only-keep-debug "$1" "$2"
	strip "$1"
}

# finds_argument OPTION...: only DWARF knows where the argument is.
finds_argument() {
	run -0 "$PROBE" "$@" -D 'work value'
	assert_contains "$output" 'value=%di:s64'
}

lacks_debug_data() {
	run -195 "$PROBE" "$@" -D 'work value'
	assert_contains "$output" 'has no debug information'
}

installed_module() {
	local kernel
	kernel=$(fetch "$1")
	echo "$kernel/lib/modules/$(<"$kernel/release")/kernel/drivers/input/misc/pcspkr.ko"*
}

@test "targets: -x takes a command from PATH, and a file here comes first" {
	mkdir bin
	cp app bin/tool
	PATH=$PWD/bin:$PATH run -0 "$PROBE" -x tool -D work
	assert_contains "$output" " $PWD/bin/tool:0x"
	cp app tool
	PATH=$PWD/bin:$PATH run -0 "$PROBE" -x tool -D work
	assert_contains "$output" " $PWD/tool:0x"
}

@test "targets: -x takes a library's short name" {
	for name in libc libc.so libc.so.6; do
		run -0 "$PROBE" -x "$name" -D malloc
		assert_matches "$output" ' /usr/lib/x86_64-linux-gnu/libc\.so\.6:0x'
	done
	run -0 "$PROBE" -x libstdc++ -D __cxa_throw
	assert_contains "$output" '/libstdc++.so.6.'
}

@test "targets: a missing -x file is a usage error" {
	run -129 "$PROBE" -x ./nothing -D work
	assert_contains "$output" 'No such file or directory'
	run -129 "$PROBE" -x nothing -D work
	assert_contains "$output" 'No command in PATH'
}

# refuses OPTION FILE TEXT
refuses() {
	run ! timeout 20 "$PROBE" "$1" "$2" -D work
	assert_contains "$output" "$3"
}

@test "targets: a file of the wrong kind is named as such" {
	mkfifo fifo
	printf '#!/bin/sh\ntrue\n' >script
	: >empty
	head -c 3000 app >short
	objcopy --only-keep-debug app app.debug
	echo 'int work;' | gcc -c -xc - -o object
	echo 'int work;' | gcc -mx32 -c -xc - -o x32
	echo 'int work;' | clang --target=riscv64 -c -xc - -o riscv
	refuses -x ./fifo 'is a special file'
	refuses -x /usr 'is a directory'
	refuses -x ./script 'is a script'
	refuses -x ./empty 'is not an ELF file'
	refuses -x ./short 'is damaged: it is cut off'
	refuses -x ./app.debug 'holds only debug data'
	refuses -x ./object 'is an object file'
	refuses -x ./x32 'is for x86-64 with 32-bit pointers'
	refuses -x ./riscv 'is for another CPU'
	refuses -m ./app 'is not a kernel module'
	refuses -k ./object 'is not a kernel image'
}

@test "targets: missing debug data names the build ID and what supplies it" {
	objcopy --strip-debug app
	lacks_debug_data -x ./app
	assert_contains "$output" "$(build_id app)"
	assert_contains "$output" 'DEBUGINFOD_URLS=https://'
}

@test "targets: a debug file is found at each usual place" {
	local id place
	id=$(build_id app)
	split_off app kept
	for place in ".build-id/${id:0:2}/${id:2}.debug" "$PWD/app.debug" "$PWD/app"; do
		install -D kept "root/usr/lib/debug/$place"
		finds_argument --symfs root -x ./app
		rm -r root
	done
	install -D kept .debug/app
	finds_argument -x ./app
}

@test "targets: a debug file from another build is not used" {
	strip --strip-debug app
	objcopy --only-keep-debug "$FIXTURES/lookup/gcc-dwarf4" app.debug
	objcopy --add-gnu-debuglink=app.debug app
	lacks_debug_data -x ./app
	assert_contains "$output" 'app.debug is from another build'
}

@test "targets: without a build ID, the debug link's checksum decides" {
	objcopy --remove-section=.note.gnu.build-id app
	split_off app symbols
	cp "$FIXTURES/lookup/gcc" app
	objcopy --strip-debug --remove-section=.note.gnu.build-id --add-gnu-debuglink=symbols app
	finds_argument -x ./app
	echo >>symbols
	lacks_debug_data -x ./app
}

@test "targets: a damaged debug file is reported, and symbols still work" {
	objcopy --only-keep-debug app whole
	strip --strip-debug app
	head -c 2000 whole >app.debug
	run -0 "$PROBE" -x ./app -D work
	assert_contains "$output" 'app.debug is damaged'
}

@test "targets: MiniDebugInfo names the functions of a stripped program" {
	local expected
	expected=$("$PROBE" -x ./app -D second_work)
	split_off app mini
	strip --strip-debug mini
	xz mini
	objcopy --add-section .gnu_debugdata=mini.xz app
	run -0 "$PROBE" -x ./app -D second_work
	assert_equal "$output" "$expected"
}

@test "targets: a missing dwz file is named" {
	cp "$FIXTURES/lookup/dwz" app
	lacks_debug_data -x ./app
	assert_contains "$output" 'dwz.shared'
	cp "$FIXTURES/lookup/dwz.shared" .
	finds_argument -x ./app
}

@test "targets: missing .dwo files are named, and a FIFO in their place is not opened" {
	gcc -O2 -g -gsplit-dwarf "$ROOT"/tests/programs/lookup/{first,second}.c -o app
	finds_argument -x ./app
	rm app-first.dwo app-second.dwo
	mkfifo app-first.dwo
	lacks_debug_data -x ./app
	assert_contains "$output" 'app-first.dwo'
}

@test "targets: debuginfod supplies a debug file" {
	local port=$((20000 + RANDOM % 10000)) id
	id=$(build_id app)
	split_off app "served/buildid/$id/debuginfo"
	/usr/bin/python3.11 -m http.server --bind 127.0.0.1 --directory served "$port" &>log 3>&- &
	server=$!
	wait_until bash -c ": </dev/tcp/127.0.0.1/$port" 2>/dev/null
	export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
	strip -o bare app
	"$PROBE" --complete -x ./bare -a ma
	assert_lacks "$(<log)" GET
	finds_argument -x ./app
	objcopy --strip-debug "$FIXTURES/lookup/gcc-dwarf4" other
	lacks_debug_data -x ./other
	assert_contains "$output" 'No server in DEBUGINFOD_URLS has it'
}

@test "targets: a module reads the same however it is compressed" {
	local expected suffix
	cp "$(installed_module 6.1)" sound.ko
	expected=$("$PROBE" --symfs "$(fetch 6.1)" -m sound.ko -D 'pcspkr_event value')
	assert_matches "$expected" ' pcspkr:pcspkr_event\+[0-9]+ value='
	xz -k sound.ko
	gzip -k sound.ko
	zstd -q sound.ko
	for suffix in xz gz zst; do
		run -0 "$PROBE" --symfs "$(fetch 6.1)" -m "sound.ko.$suffix" -D 'pcspkr_event value'
		assert_equal "$output" "$expected"
		truncate -s 500 "sound.ko.$suffix"
		refuses -m "sound.ko.$suffix" 'is damaged'
	done
}

@test "a CPU without AVX2 finds the same sites" {
	local names command
	GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 "$ROOT/${O:-build}/tests/unit/target_names"
	for names in 'vfs_read' 'fls icmp_rcv' 'put_pid vfs_read kfree tcp_v4_*'; do
		read -ra names <<<"$names"
		command=("$PROBE" -k "$(fetch 6.12)/vmlinux" --max-probes 5000 "${names[@]/#/-D}")
		run -0 env GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 "${command[@]}"
		assert_equal "$output" "$("${command[@]}" 2>&1)"
	done
}
