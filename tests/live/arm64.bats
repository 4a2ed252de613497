# Probes that fire on arm64, and x86-64's files read from there.
# guests: arm64
# shellcheck disable=SC2016 # $retval is probe's
load ../lib/common
load ../lib/live
load ../lib/portable

setup() {
	cd "$FIXTURES/portable" || return
}

teardown() {
	end_live_test
}

@test "a program's arguments, locals, results, markers, IFUNC and C++ exits, by BPF" {
	traces_values arm64 --attach link
}

@test "the same through tracefs, and without optimisation" {
	traces_values arm64-O0 --attach stacked
}

@test "every instruction of an atomic add can be asked for, and the program still ends" {
	local offset probes=()
	for offset in 4 8 12 16 20 24; do
		probes+=(-a "at$offset=bump+$offset")
	done
	run -0 timeout 60 "$PROBE" -x ./arm64 "${probes[@]}" --count --json -o "$OUT" -- ./arm64
	assert_contains "$output" '42 1007 109'
	assert_equal "$(jq -s 'map(select(.count > 0)) | length' "$OUT")" 6
}

@test "calls are counted and timed once each, with patchable entries too" {
	run -0 "$PROBE" -x ./arm64-patchable -a weigh -a parse -a framed --latency --json -o "$OUT" -- ./arm64-patchable
	assert_equal "$(jq -r 'select(.type == "latency" and .min_ns > 0) | "\(.event) \(.count)"' "$OUT" |
		cut -d: -f2 | sort | xargs)" 'framed 1 parse 2 weigh 2'
}

@test "a stack is unwound through signed return addresses" {
	run -0 "$PROBE" -x ./arm64 -a 'weigh factor' --if 'factor == 1' --trace --stack -- ./arm64
	assert_matches "$output" 'weigh at [^ ]*main.c.*framed at [^ ]*main.c.*main at [^ ]*main.c'
}

@test "the kernel's entries and returns have right values, once a call" {
	run -0 "$PROBE" -a 'do_sys_openat2%return dfd filename:ustring $retval' -a 'vfs_write count' \
		--if 'filename == "/nowhere" || count == 12' --trace --json -o "$OUT" -- \
		sh -c 'echo 12345678901 >/dev/null; true 2>/dev/null </nowhere || :'
	assert_equal "$(values)" $'vfs_write count:12\ndo_sys_openat2__return dfd:-100,filename:/nowhere,retval:-2'
	run -0 "$PROBE" -a __arm64_sys_sync -a ksys_sync --latency --json -o "$OUT" -- sh -c 'sync; sync'
	assert_equal "$(jq -r 'select(.type == "latency") | .count' "$OUT" | xargs)" '2 2'
}

@test "inlined copies where the kernel would refuse a probe are foreseen" {
	run -0 "$PROBE" -v -a vfs_setpos -a vfs_fileattr_get --count -- true
	assert_lacks "$output" 'Left out'
	assert_matches "$output" 'Attached [0-9]+ probes'
}

@test "kept probes on the kernel, a module and a program fire, and are listed" {
	modprobe dummy numdummies=1
	"$PROBE" -q -a 'ksys_write fd count' -m dummy -a 'dummy_change_carrier new_carrier' \
		-x ./arm64 -a 'ten i j' -a 'parse%return r=$retval:s32'
	: >"$TRACEFS/trace"
	echo 1 | tee "$TRACEFS"/events/probe{,_arm64}/enable
	./arm64 >/dev/null
	busybox ip link set dummy0 up
	echo 1 >/sys/class/net/dummy0/carrier
	echo 0 >"$TRACEFS/events/enable"
	assert_matches "$(<"$TRACEFS/trace")" \
		'ten: [^ ]* i=-9 j=10.* r=4.* r=5.*ksys_write: [^ ]* fd=(0x)?1 count=(0xc|12).*new_carrier=(0x)?1'
	assert_matches "$("$PROBE" -l ksys_write)" '\(on ksys_write@[^ ]*read_write.c with fd count\)'
}

@test "x86-64's files are read from here" {
	assert_matches "$("$PROBE" -x ./x86_64 -D 'ten a i')" ' a=%di:s64 i=\+24\(%sp\):s32$'
	assert_contains "$("$PROBE" -x ./x86_64 -V weigh:4)" $'long int\tarea'
	assert_matches "$("$PROBE" -x ./x86_64 -L weigh)" $'\n +4 +\tsink = area;'
	assert_equal "$("$PROBE" -k ../small/vmlinux -F 'ta*')" take
	assert_equal "$("$PROBE" -k ../small/vmlinux -D 'take amount')" 'p:probe/take take+0 amount=%cx:s32'
	assert_equal "$("$PROBE" -m "$(find "$(fetch 6.12)/usr/lib/debug" -name loop.ko)" -D 'lo_ioctl cmd')" \
		'p:probe/lo_ioctl loop:lo_ioctl+0 cmd=%dx:x32'
}

@test "--depth finds the callees of a kernel function and of a program's" {
	"$PROBE" -a __arm64_sys_getppid --graph --depth 1 --json -o "$OUT" -- sh -c :
	assert_contains "$(jq -c '[.depth, .function]' "$OUT" | xargs)" '[0,__arm64_sys_getppid] [1,'
	"$PROBE" -x ./arm64 -a main --graph --depth 1 --json -o "$OUT" -- ./arm64
	assert_contains "$(jq -c '[.depth, .function]' "$OUT" | xargs)" '[1,ten]'
}
