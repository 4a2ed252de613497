# Files that are cut off, corrupt or of the wrong kind. The damage is the same on every run.
# shellcheck disable=SC2016 # $params and $vars are probe's
load ../lib/common

RECORDING=$ROOT/tests/recordings/version-1.data

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# try KIND FILE: sets $status and $output. A crash or a hang fails the test.
try() {
	local words
	case $1 in
	binary) words=(-x "$2" -D 'take $params order->id orders_taken' -D 'main:5 $vars' -D 'step_*') ;;
	lines) words=(-x "$2" -L take) ;;
	source) words=(-x "$2" -D '.c;*order*') ;;
	marker) words=(-x "$2" -D %sdt_portable:marked) ;;
	module) words=(-m "$2" -D 'take order->id orders_taken') ;;
	kernel) words=(-k "$2" -D 'take $params order->id') ;;
	recording) words=(--replay "$2" --stack) ;;
	object) words=(--bpf "$2" --set maps.none.value=1) ;;
	esac
	status=0
	output=$(timeout 60 "$PROBE" "${words[@]}" 2>&1) || status=$?
	((status == 0 || status == 129 || status > 160)) || fail "status $status: ${words[*]}" "$output"
}

is_called_damaged() {
	try "$@"
	[[ $status != 0 && $output == *damaged* ]] || fail "not called damaged: $*" "$output"
}

# extent FILE SECTION: prints its offset and size.
extent() {
	local offset size
	read -r offset size < <(readelf -SW "$1" | sed 's/^.*\] //' | awk -v name="$2" '$1 == name { print $4, $5 }')
	echo $((16#$offset)) $((16#$size))
}

# survives KIND FILE COUNT SECTION...: "all" stands for the whole file.
survives() {
	local section start size copy changed=0 intact
	try "$1" "$2"
	intact=$status
	for section in "${@:4}"; do
		start=0 size=$(stat -c %s "$2")
		[[ $section == all ]] || read -r start size < <(extent "$2" "$section")
		"$FIXTURES/mangle" "$2" "$3" "./bad$section" "$start" "$size"
	done
	for copy in ./bad*; do
		try "$1" "$copy"
		((status == intact)) || changed=1
	done
	((changed)) || fail "no damage to $2 was noticed"
}

# garbled_is_damaged KIND FILE SECTION...
garbled_is_damaged() {
	local section start size
	for section in "${@:3}"; do
		read -r start size < <(extent "$2" "$section")
		cp "$2" "garbled$section"
		head -c "$size" /dev/zero | tr '\0' '\367' |
			dd of="garbled$section" oflag=seek_bytes seek="$start" conv=notrunc status=none
		is_called_damaged "$1" "./garbled$section"
	done
}

# cut_is_damaged KIND FILE
cut_is_damaged() {
	local size length
	size=$(stat -c %s "$2")
	for length in 5 63 200 $((size / 3)) $((size / 2)) $((size - 1)); do
		head -c $length "$2" >"cut-$length${3-}"
		is_called_damaged "$1" "./cut-$length${3-}"
	done
}

@test "a file that is cut off is called damaged" {
	cut_is_damaged binary "$FIXTURES/orders"
	cut_is_damaged module "$FIXTURES/small/module.ko" .ko
	cut_is_damaged kernel "$FIXTURES/small/vmlinux"
	cut_is_damaged object "$FIXTURES/bpf/maps.bpf.o"
}

@test "a compressed module that is cut off is called damaged" {
	xz -c "$FIXTURES/small/module.ko" >small.xz
	cut_is_damaged module small.xz .ko.xz
	gzip -c "$FIXTURES/small/module.ko" >small.gz
	cut_is_damaged module small.gz .ko.gz
}

@test "a recording that is cut off is replayed up to the cut, or called damaged" {
	local length
	for ((length = 1; length < $(stat -c %s "$RECORDING"); length += 1 + length / 3)); do
		head -c $length "$RECORDING" >cut.data
		try recording cut.data
		assert_matches "$output" 'damaged|cut (off|short)'
	done
}

@test "a section of garbage is called damaged" {
	garbled_is_damaged binary "$FIXTURES/orders" .debug_info .debug_abbrev .debug_line .debug_str .shstrtab
	garbled_is_damaged lines "$FIXTURES/orders" .debug_info .debug_line
	garbled_is_damaged marker "$FIXTURES/portable/x86_64" .note.stapsdt
	garbled_is_damaged module "$FIXTURES/small/module.ko" .rela.debug_info .debug_info .symtab
	garbled_is_damaged kernel "$FIXTURES/small/vmlinux" .BTF .symtab .strtab
	garbled_is_damaged object "$FIXTURES/bpf/maps.bpf.o" .BTF .symtab
	objcopy --compress-debug-sections "$FIXTURES/orders" packed
	garbled_is_damaged binary packed .debug_info
}

@test "a corrupt program neither crashes nor hangs probe" {
	survives binary "$FIXTURES/orders" 10 all .debug_{info,abbrev,line,loclists,aranges} .symtab .eh_frame
}

@test "a corrupt line table neither crashes nor hangs a lookup by file" {
	survives source "$FIXTURES/orders" 40 .debug_line .debug_line_str
}

@test "a line table with an invalid header is called damaged" {
	local start size field
	read -r start size < <(extent "$FIXTURES/orders" .debug_line)
	cp "$FIXTURES/orders" unknown-form
	printf '\177' | dd of=unknown-form bs=1 seek=$((start + 32)) conv=notrunc status=none
	is_called_damaged source ./unknown-form
	# In DWARF 5: the address size, the operations an instruction, and the form of the folders' names.
	for field in 6 13 32; do
		cp "$FIXTURES/orders" "zero-$field"
		dd if=/dev/zero of="zero-$field" bs=1 count=1 seek=$((start + field)) conv=notrunc status=none
		is_called_damaged source "./zero-$field"
	done
}

@test "a corrupt marker, module or BTF neither crashes nor hangs probe" {
	survives marker "$FIXTURES/portable/arm64" 10 .note.stapsdt
	rm bad*
	survives module "$FIXTURES/small/module.ko" 15 all .rela.debug_info
	rm bad*
	survives kernel "$FIXTURES/small/vmlinux" 25 .BTF
}

@test "a corrupt recording or BPF object neither crashes nor hangs probe" {
	survives recording "$RECORDING" 40 all
	rm bad*
	survives object "$FIXTURES/bpf/maps.bpf.o" 15 all .BTF
}

@test "a file of the wrong kind is refused by name, without waiting on it" {
	local kind file
	echo 'Some text that is long enough to be taken for the header of one format or another.' >text
	: >empty
	mkdir folder
	mkfifo pipe
	for kind in binary module kernel object recording; do
		for file in ./text ./empty ./folder ./pipe /dev/zero; do
			[[ $kind$file != recording./pipe ]] || continue
			try $kind $file
			((status)) || fail "$kind took $file"
			assert_contains "$output" "${file#.}"
		done
	done
}

@test "a source file that is a pipe or has no end is not waited for" {
	mkdir -p tests/programs
	mkfifo tests/programs/orders.c
	run timeout 20 "$PROBE" -x "$FIXTURES/orders" -s . -L take
	((status != 124))
	ln -sf /dev/zero tests/programs/orders.c
	run timeout 20 "$PROBE" -x "$FIXTURES/orders" -s . -L take
	((status == 0 || status > 160))
}

# refused_at_once REGEX ARGUMENT...: with 5 s of CPU and 1 GB, which ASan's shadow would exceed.
refused_at_once() {
	local memory=1000000
	! grep -q __asan_init "$PROBE" || memory=unlimited
	run bash -c 'ulimit -t 5 -v "$0" && exec "$@"' $memory "$PROBE" "${@:2}"
	((status == 129 || status > 160)) || fail "status $status" "${output:0:300}"
	assert_matches "${output:0:200000}" "$1"
}

# repeat COUNT TEXT
repeat() {
	yes -- "$2" | head -n "$1" | tr -d '\n'
}

@test "input past a limit is refused at once, under caps on memory and time" {
	local orders=(-x "$FIXTURES/orders")
	refused_at_once 65536 -D "$(repeat 70000 a)"
	refused_at_once 128 -D "take$(repeat 129 ' amount')"
	refused_at_once 32 -D "take order$(repeat 33 '->id')"
	refused_at_once 4094 "${orders[@]}" -D "take $(repeat 15000 '+0(')%di$(repeat 15000 ')')"
	refused_at_once 64 "${orders[@]}" -F "$(repeat 50000 '(')a$(repeat 50000 ')')"
	refused_at_once 64 "${orders[@]}" -F "$(repeat 100000 '!')a"
	refused_at_once 256 --replay "$RECORDING" --if "$(repeat 50000 '(')1$(repeat 50000 ')')"
	refused_at_once 256 --replay "$RECORDING" --if "$(repeat 10000 'pid || ')1"
	refused_at_once 'Too many' "${orders[@]}" --max-probes 2 -D 'step_*'
	refused_at_once 100000 --from <(yes take | head -n 100001)
	refused_at_once 'larger|limit|at most|more than' --from /dev/zero
	refused_at_once 'larger|limit|at most|more than' --from <(yes)
}

@test "a glob with many stars does not take long" {
	objcopy --redefine-sym "take=$(repeat 200 a)" "$FIXTURES/orders" long
	refused_at_once 'not found' -x ./long -D "$(repeat 60 '*a')b"
}

# Renames a function, a parameter and the source file, in the symbols and the debug data alike.
make_hostile() {
	LC_ALL=C sed 's/step_first/s\x1b[2J\np:x"/g; s/amount/a\x1b\n#\xff\\/g; s/orders\.c/o\x1b[1m\n.c/g' \
		"$FIXTURES/orders" >hostile
}

@test "a target's names cannot send escapes to the terminal, or add a line" {
	local words
	make_hostile
	for words in '-F' '-V take' '-V s*' '-L take' '-D s*' '-v -D s*' '-D s_step' '-D take:99' '-n -a s*'; do
		set -f
		# shellcheck disable=SC2086 # several words
		run "$PROBE" -x ./hostile $words
		[[ $output && $output != *[$'\e\xff']* && $output != *$'\np:x'* ]] || fail "$words:" "${output@Q}"
	done
	run -0 "$PROBE" -x ./hostile -D 's*2J*' -D 'take $params'
	assert_matches "$output" $'^(p:probe_hostile/[A-Za-z0-9_]+ /[^ ]+( [a-z0-9_]+=[^ #]+)*(\n|$)){2}$'
}

@test "a target's names cannot break the JSON" {
	make_hostile
	"$PROBE" -x ./hostile --json -F | jq -e -s 'map(.name) | any(contains("s\u001b[2J\np:x"))'
	"$PROBE" -x ./hostile --json -V take >json
	"$PROBE" -x ./hostile --json -D 's*' -D 'take $params' >>json
	iconv -f UTF-8 -t UTF-8 json | jq -e -s --argjson lines "$(wc -l <json)" 'length == $lines'
	run ! grep -q $'\e' json
}
